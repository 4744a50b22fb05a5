"""A throwaway etcd and kube-apiserver on loopback.

    python tests/server/cluster.py [--release 1.34] [--emulate 1.33] -- COMMAND...

runs COMMAND with KUBECONFIG (an admin), KUBECONFIG_READ_ONLY and kubectl on PATH, then stops the server.
Where no server can be had it says why and exits 0 without running COMMAND, or 1 under CI.
"""

import argparse
import contextlib
import dataclasses
import http.client
import json
import os
import secrets
import shutil
import signal
import socket
import ssl
import subprocess
import sys
import tempfile
import time
import urllib.parse
from pathlib import Path

if __package__:
    from .programs import NEWEST_PACKAGED, UnavailableError, etcd_program, kubernetes_folder
else:
    from programs import NEWEST_PACKAGED, UnavailableError, etcd_program, kubernetes_folder

#: The release of the server, where a test names none.
DEFAULT_RELEASE = os.environ.get("KUBERNETES_RELEASE", NEWEST_PACKAGED)
HOST = "127.0.0.1"
START_SECONDS = 240
# The webhook plugins would dial whatever address a configuration names. ServiceAccount needs a controller.
DISABLED_ADMISSION = "ServiceAccount,MutatingAdmissionWebhook,ValidatingAdmissionWebhook"


def under_ci():
    return os.environ.get("CI", "").lower() in ("true", "1")


@dataclasses.dataclass
class Reply:
    status: int
    text: str
    warnings: list

    @property
    def ok(self):
        return self.status < http.HTTPStatus.MULTIPLE_CHOICES

    @property
    def body(self):
        return json.loads(self.text)

    def expect(self):
        """The body of a request that had to succeed."""
        if not self.ok:
            raise RuntimeError(f"the server answered {self.status}: {self.text}")
        return self.body


class Client:
    """One keep-alive connection. Methods that take a manifest find its URL by discovery."""

    def __init__(self, port, token, certificate):
        context = ssl.create_default_context(cafile=certificate)
        self.connection = http.client.HTTPSConnection(HOST, port, context=context, timeout=60)
        self.token = token
        self.resources = {}

    def request(self, method, path, body=None, content_type="application/json", **query):
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": content_type, "Accept": "application/json"}
        query = urllib.parse.urlencode({key: value for key, value in query.items() if value is not None})
        arguments = (method, f"{path}?{query}" if query else path, None if body is None else compact(body), headers)
        try:
            return self.send(*arguments)
        except (ConnectionError, ssl.SSLEOFError):  # The server closes idle connections.
            self.connection.close()
            return self.send(*arguments)

    def send(self, *arguments):
        self.connection.request(*arguments)
        response = self.connection.getresponse()
        return Reply(response.status, response.read().decode(), response.headers.get_all("Warning", []))

    def collection(self, manifest):
        api_version, kind = manifest["apiVersion"], manifest["kind"]
        root = f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"

        def discovered():
            if (api_version, kind) not in self.resources and (reply := self.request("GET", root)).ok:
                served = (resource for resource in reply.body["resources"] if "/" not in resource["name"])
                self.resources.update({(api_version, resource["kind"]): resource for resource in served})
            return self.resources.get((api_version, kind))

        resource = wait_for(discovered, f"{kind} to be served in {api_version}")
        if resource["namespaced"]:
            root += f"/namespaces/{manifest['metadata'].get('namespace', 'default')}"
        return f"{root}/{resource['name']}"

    def url(self, manifest, subresource=None):
        name = urllib.parse.quote(manifest["metadata"]["name"])
        return "/".join(filter(None, (self.collection(manifest), name, subresource)))

    def get(self, manifest):
        return self.request("GET", self.url(manifest))

    def delete(self, manifest):
        return self.request("DELETE", self.url(manifest), gracePeriodSeconds=0, propagationPolicy="Background")

    def create(self, manifest, manager="test", *, dry_run=False):
        return self.request("POST", self.collection(manifest), manifest, **write_query(manager, dry_run))

    def update(self, manifest, manager, *, dry_run=False):
        return self.request("PUT", self.url(manifest), manifest, **write_query(manager, dry_run))

    def patch(self, manifest, patch, manager, *, subresource=None):
        """A JSON merge patch of the object that `manifest` names."""
        url = self.url(manifest, subresource)
        return self.request("PATCH", url, patch, "application/merge-patch+json", fieldManager=manager)

    def apply(self, manifest, manager, *, force=False, dry_run=False):
        """A server-side apply."""
        query = write_query(manager, dry_run) | {"force": "true" if force else None}
        return self.request("PATCH", self.url(manifest), manifest, "application/apply-patch+yaml", **query)

    def namespace(self, prefix="test"):
        """The name of a new, empty namespace."""
        manifest = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"generateName": f"{prefix}-"}}
        return self.create(manifest).expect()["metadata"]["name"]


def compact(body):
    """As kubectl writes JSON. The server compares raw fields, such as a ControllerRevision's data, byte for byte."""
    return json.dumps(body, sort_keys=True, separators=(",", ":"))


def write_query(manager, dry_run):
    return {"fieldManager": manager, "dryRun": "All" if dry_run else None}


@dataclasses.dataclass
class Cluster:
    client: Client
    kubeconfig: Path
    read_only_kubeconfig: Path
    kubectl_program: Path
    #: Such as "1.34". It is what the option `kubernetesVersion` takes.
    release: str

    def environment(self, *, read_only=False):
        """The environment in which kubectl, Helm and client libraries reach this server and no other."""
        return os.environ | {
            "KUBECONFIG": str(self.read_only_kubeconfig if read_only else self.kubeconfig),
            "KUBECONFIG_READ_ONLY": str(self.read_only_kubeconfig),
            "KUBERNETES_RELEASE": self.release,
            "KUBECACHEDIR": str(self.kubeconfig.parent / "cache"),
            "PATH": f"{self.kubectl_program.parent}{os.pathsep}{os.environ['PATH']}",
            "GOGC": "400",  # kubectl otherwise spends half its time collecting parsed OpenAPI documents.
            "NO_PROXY": HOST,
            "no_proxy": HOST,
        }

    def run(self, *command, stdin=None, check=True, read_only=False):
        """Runs a program against this server. `stdin` is text, or a value to send as JSON."""
        text = stdin if stdin is None or isinstance(stdin, str) else json.dumps(stdin)
        environment = self.environment(read_only=read_only)
        done = subprocess.run(command, input=text, env=environment, capture_output=True, text=True, check=False)
        if check and done.returncode:
            raise RuntimeError(f"{' '.join(map(str, command))} exited with {done.returncode}: {done.stderr}")
        return done

    def kubectl(self, *arguments, **options):
        return self.run(self.kubectl_program, *arguments, **options)


def wait_for(condition, what, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.1)
    return result


def free_ports(count):
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server((HOST, 0))).getsockname()[1] for _ in range(count)]


@contextlib.contextmanager
def background(program, flags, folder):
    """Yields a function that raises, with the end of the log, once the program has died."""
    log = folder / f"{program.name}.log"
    with log.open("w") as output:
        command = [program, *(f"--{flag}={value}" for flag, value in flags.items())]
        process = subprocess.Popen(command, stdout=output, stderr=output, cwd=folder)

    def check_alive():
        if process.poll() is not None:
            raise RuntimeError(f"{program.name} stopped: {log.read_text()[-2000:]}")

    try:
        yield check_alive
    finally:
        process.kill()  # Its data is thrown away, and a graceful stop takes seconds.
        process.wait()


def etcd_flags(client_port, peer_port):
    client, peer = f"http://{HOST}:{client_port}", f"http://{HOST}:{peer_port}"
    return {
        "data-dir": "etcd",
        "listen-client-urls": client,
        "advertise-client-urls": client,
        "listen-peer-urls": peer,
        "initial-advertise-peer-urls": peer,
        "initial-cluster": f"default={peer}",
        "unsafe-no-fsync": "true",
    }


def server_flags(port, etcd_port):
    return {
        "etcd-servers": f"http://{HOST}:{etcd_port}",
        "bind-address": HOST,
        "advertise-address": HOST,
        "secure-port": port,
        "cert-dir": "certs",
        "token-auth-file": "tokens.csv",
        "authorization-mode": "RBAC",
        "service-account-key-file": "accounts.key",
        "service-account-signing-key-file": "accounts.key",
        "service-account-issuer": f"https://{HOST}:{port}",
        "service-cluster-ip-range": "10.96.0.0/16",
        "endpoint-reconciler-type": "none",
        "disable-admission-plugins": DISABLED_ADMISSION,
        "allow-privileged": "true",
        "enable-priority-and-fairness": "false",
    }


def write_kubeconfig(path, port, token, certificate):
    server = {"server": f"https://{HOST}:{port}", "certificate-authority": str(certificate)}
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "test",
        "clusters": [{"name": "test", "cluster": server}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
    }
    path.touch(mode=0o600)
    path.write_text(json.dumps(config))
    return path


def allow_reading(client, user):
    group = "rbac.authorization.k8s.io"
    head = {"apiVersion": f"{group}/v1", "metadata": {"name": user}}
    rule = {"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list", "watch"]}
    binding = {"roleRef": {"kind": "ClusterRole", "name": user}, "subjects": [{"kind": "User", "name": user}]}
    client.create(head | {"kind": "ClusterRole", "rules": [rule]}).expect()
    client.create(head | {"kind": "ClusterRoleBinding"} | binding).expect()


def connect(port, token, certificate):
    """A client, once the server is ready and has made the default namespace."""
    with contextlib.suppress(OSError):
        client = Client(port, token, certificate)
        if all(client.request("GET", path).ok for path in ("/readyz", "/api/v1/namespaces/default")):
            return client
        client.connection.close()
    return None


@contextlib.contextmanager
def start(release=DEFAULT_RELEASE, emulate=None, extra_flags=None):
    """Yields a running Cluster. Raises UnavailableError where the programs cannot be had.

    With `emulate`, the server has the kinds and feature gates of that earlier release.
    """
    etcd, programs = etcd_program(), kubernetes_folder(release)
    if not shutil.which("openssl"):
        raise UnavailableError("openssl, which makes the server's signing key, is not on PATH")
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="kubedelta-cluster-")))
        admin, reader = secrets.token_hex(), secrets.token_hex()
        (folder / "tokens.csv").write_text(f"{admin},admin,1,system:masters\n{reader},reader,2\n")
        subprocess.run(["openssl", "genrsa", "-out", folder / "accounts.key", "2048"], capture_output=True, check=True)
        port, etcd_port, peer_port = free_ports(3)
        certificate = folder / "certs" / "apiserver.crt"
        check_etcd = stack.enter_context(background(etcd, etcd_flags(etcd_port, peer_port), folder))
        flags = server_flags(port, etcd_port) | ({"emulated-version": emulate} if emulate else {}) | (extra_flags or {})
        check_server = stack.enter_context(background(programs / "kube-apiserver", flags, folder))

        def ready():
            check_etcd()
            check_server()
            return connect(port, admin, certificate)

        client = wait_for(ready, "kube-apiserver to start", START_SECONDS)
        stack.callback(client.connection.close)
        allow_reading(client, "reader")
        yield Cluster(
            client,
            write_kubeconfig(folder / "admin.json", port, admin, certificate),
            write_kubeconfig(folder / "reader.json", port, reader, certificate),
            programs / "kubectl",
            emulate or release,
        )


def unwind_when_terminated():
    """For commands, so that the server stops with them."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))


def add_release_arguments(parser):
    parser.add_argument("--release", default=DEFAULT_RELEASE, help="the server's, such as %(default)s")
    parser.add_argument("--emulate", help="an earlier release for that server to act as")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_release_arguments(parser)
    parser.add_argument("command", nargs="+")
    arguments = parser.parse_args()
    command = arguments.command
    unwind_when_terminated()
    try:
        with start(arguments.release, arguments.emulate) as cluster:
            return subprocess.run(command, env=cluster.environment(), check=False).returncode
    except UnavailableError as error:
        sys.stderr.write(f"{'cannot run' if under_ci() else 'skipped'} {' '.join(command)}: {error}\n")
        return int(under_ci())


if __name__ == "__main__":
    sys.exit(main())
