"""Diffs a release of 5,000 objects in ten namespaces against a throwaway server, and prints one JSON object.

    cluster.py COMMAND

One Deployment in each namespace changes. The command and `kubectl diff` are each timed once, after a run that has
filled kubectl's caches.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import kubedelta

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from samples import config_map, deployment, listed
from server.cluster import start, unwind_when_terminated

NAMESPACES = 10
APPLICATIONS = 100


def application(namespace, name, image):
    objects = [
        deployment(image=image),
        config_map(name),
        {"apiVersion": "v1", "kind": "Secret", "stringData": {"token": f"{name}-in-{namespace}"}},
        {"apiVersion": "v1", "kind": "ServiceAccount"},
        {"apiVersion": "v1", "kind": "Service", "spec": {"clusterIP": "None", "selector": {"app": name}}},
    ]
    return [each | {"metadata": {"name": name, "namespace": namespace}} for each in objects]


def release(namespaces, first_image):
    places = ((namespace, number) for namespace in namespaces for number in range(APPLICATIONS))
    return [
        each
        for namespace, number in places
        for each in application(namespace, f"app-{number}", "app:1" if number else first_image)
    ]


def count_requests(client, desired):
    differ, replies = kubedelta.Differ(apply="server", field_manager="kubectl"), []
    while requests := differ.requests(desired, replies):
        for request in requests:
            reply = client.request("GET", request.url)
            replies.append(request.reply(reply.status, reply.text))
    modified = sum(resource.status == "modified" for resource in differ.diff_replies(desired, replies).resources)
    if modified != NAMESPACES:
        sys.exit(f"{modified} resources are modified")
    return len(replies)


def seconds(cluster, *command):
    started = time.perf_counter()
    done = cluster.run(*command, check=False)
    if done.returncode != 1:
        sys.exit(f"{command[0]} found no changes: {done.stderr}")
    return time.perf_counter() - started


def main(program):
    unwind_when_terminated()
    with start() as cluster, tempfile.TemporaryDirectory() as folder:
        namespaces = [cluster.client.namespace() for _ in range(NAMESPACES)]
        for manifest in release(namespaces, "app:1"):
            cluster.client.apply(manifest, "kubectl").expect()
        desired, file = release(namespaces, "app:2"), Path(folder, "release.json")
        file.write_text(json.dumps(listed(desired[0])))
        theirs = (cluster.kubectl_program, "diff", "--server-side", "-f", file)
        seconds(cluster, *theirs)
        file.write_text(json.dumps(listed(*desired)))
        figures = {
            "objects": len(desired),
            "requests": count_requests(cluster.client, desired),
            "seconds": seconds(cluster, program, "diff", "--server-side", "-f", file),
            "kubectlSeconds": seconds(cluster, *theirs),
        }
    print(json.dumps(figures))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
