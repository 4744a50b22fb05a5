"""The recipe in examples/ci, and the guide that leads to it. GitHub and GitLab are a stand-in on loopback."""

import http.server
import json
import re
import subprocess
import threading
from urllib.parse import parse_qs, urlsplit

import pytest
import yaml
from command.repository import SHOP
from samples import ROOT, config_map, deployment
from server.programs import actionlint_program, flux_program

RECIPE = ROOT / "examples" / "ci"
TOKEN = "token-of-the-job"
BOT = "github-actions[bot]"
DELETION = {"apps/shop/kustomization.yaml": {"resources": ["web.yaml"]}}
POLICY = """\
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: few-replicas}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [UPDATE], resources: [deployments]}]
  validations: [{expression: "object.spec.replicas < 10", message: too many replicas}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: few-replicas}
spec: {policyName: few-replicas, validationActions: [Deny]}
"""


class Api(http.server.BaseHTTPRequestHandler):
    """The calls of both APIs that the script makes, each only by its own method and path."""

    def answer(self):
        url, comments = urlsplit(self.path), self.server.comments
        request = f"{self.command} {url.path}"
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}").get("body")
        collection = "(/repos/shop/deploy/issues/7/comments|/v4/projects/3/merge_requests/7/notes)"
        edit = r"(?:PATCH /repos/shop/deploy/issues/comments|PUT /v4/projects/3/merge_requests/7/notes)/(\d+)"
        if self.headers["Authorization"] != f"Bearer {TOKEN}" or request == "GET /user":
            return 403, {}
        if request == "GET /v4/user":
            return 200, {"username": BOT}
        if re.fullmatch(f"GET {collection}", request):
            size, page = (int(parse_qs(url.query)[name][0]) for name in ("per_page", "page"))
            return 200, comments[size * (page - 1) : size * page]
        if re.fullmatch(f"POST {collection}", request):
            return 201, self.server.add(BOT, body)
        if found := re.fullmatch(edit, request):
            comments[int(found[1])]["body"] = body
            return 200, {}
        return 404, {}

    def respond(self):
        status, content = self.answer()
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def log_message(self, *_):
        pass

    do_GET = do_POST = do_PATCH = do_PUT = respond


class Forge(http.server.HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Api)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.comments = []

    def add(self, author, body):
        number = len(self.comments)
        url = f"{self.url}/repos/shop/deploy/issues/comments/{number}"
        comment = {"id": number, "url": url, "body": body, "user": {"login": author}, "author": {"username": author}}
        self.comments.append(comment)
        return comment


@pytest.fixture
def forge():
    with Forge() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(params=["github", "gitlab"])
def job(request, repository, forge, tmp_path):
    """Commits some files to the pull request, and runs the last step of the recipe as it is written."""
    repository.create(SHOP | {"ci/preview.py": (RECIPE / "preview.py").read_text(), "ci/state.yaml": POLICY})
    recipe = yaml.safe_load((RECIPE / f"{request.param}.yml").read_text())
    if request.param == "github":
        branch = "main$(touch${IFS}injected)"
        repository.git("update-ref", f"refs/remotes/origin/{branch}", "main")
        (tmp_path / "event.json").write_text('{"number": 7}')
        script = recipe["jobs"]["preview"]["steps"][-1]["run"]
        environment = {
            "GITHUB_API_URL": forge.url,
            "GITHUB_BASE_REF": branch,
            "GITHUB_EVENT_PATH": str(tmp_path / "event.json"),
            "GITHUB_REPOSITORY": "shop/deploy",
        }
    else:
        (script,) = recipe["preview"]["script"]
        environment = {
            "CI_API_V4_URL": f"{forge.url}/v4",
            "CI_MERGE_REQUEST_DIFF_BASE_SHA": repository.git("rev-parse", "main"),
            "CI_MERGE_REQUEST_IID": "7",
            "CI_MERGE_REQUEST_PROJECT_ID": "3",
        }

    def job(files, token=TOKEN, more=""):
        repository.commit(files)
        done = repository.run("sh", "-c", script + more, PREVIEW_TOKEN=token, **environment)
        assert not (repository.root / "injected").exists()
        return done

    return job


def test_one_comment_follows_the_pull_request_and_the_job_gates_it(job, forge):
    copied_marker = "<!-- kubedelta preview: default -->\nAll is well."
    for _ in range(101):
        forge.add("someone", copied_marker)

    def outcome(files):
        done = job(files)
        *others, own = forge.comments
        assert [it["body"] for it in others] == [copied_marker] * 101, done.stderr
        return done.returncode, own["body"]

    code, comment = outcome({"apps/shop/web.yaml": deployment(image="nginx:1.28")})
    assert (code, "check passed" in comment, "nginx:1.28" in comment) == (0, True, True)
    code, comment = outcome(DELETION)
    assert (code, "check failed" in comment, "loses-data" in comment) == (1, True, True)
    code, comment = outcome(SHOP | {"apps/shop/web.yaml": deployment(replicas=20)})
    assert (code, "too many replicas" in comment) == (2, True)
    code, comment = outcome({"apps/shop/kustomization.yaml": {"resources": ["$(touch injected).yaml"]}})
    assert (code, "preview failed" in comment, "too many replicas" in comment) == (2, True, False)


def test_the_gate_holds_for_a_fork_that_may_not_comment(job, forge):
    done = job(DELETION, token="read-only")
    assert (done.returncode, forge.comments) == (1, [])
    assert "was not posted" in done.stderr


def test_a_renderer_does_not_inherit_the_token(job, forge):
    done = job({}, more=""" --render 'test -z "$PREVIEW_TOKEN"; cat plain/*'""")
    assert (done.returncode, len(forge.comments)) == (0, 1), done.stderr


def test_the_workflows_pass_actionlint_and_put_no_expression_in_a_script(require):
    workflows = [RECIPE / "github.yml", *ROOT.glob(".github/workflows/*.yml")]
    subprocess.run([require(actionlint_program), *workflows], check=True)
    for workflow in workflows:
        for each in yaml.safe_load(workflow.read_text())["jobs"].values():
            assert not [step for step in each["steps"] if "${{" in step.get("run", "")]


def test_the_commands_of_the_guide(repository, require):
    guide = (ROOT / "docs" / "guides" / "preview-a-pull-request.md").read_text()
    source = {"kind": "GitRepository", "name": "flux-system"}
    sync = {
        "apiVersion": "kustomize.toolkit.fluxcd.io/v1",
        "kind": "Kustomization",
        "metadata": {"name": "flux-system", "namespace": "flux-system"},
        "spec": {"interval": "1h", "path": "./clusters/production", "prune": True, "sourceRef": source},
    }
    apps = sync | {
        "metadata": {"name": "shop", "namespace": "flux-system"},
        "spec": sync["spec"] | {"path": "./apps/shop"},
    }
    files = {
        "clusters/production/flux-system/gotk-sync.yaml": sync,
        "clusters/production/shop.yaml": apps,
        "charts/shop/Chart.yaml": {"apiVersion": "v2", "name": "shop", "version": "1.0.0"},
        "charts/shop/templates/claim.yaml": SHOP["apps/shop/claim.yaml"],
        "charts/shop/templates/settings.yaml": config_map(),
        "values/production.yaml": {},
        "manifests/claim.yaml": SHOP["apps/shop/claim.yaml"],
        "manifests/settings.yaml": config_map(),
        "argocd/shop.yaml": {
            "apiVersion": "argoproj.io/v1alpha1",
            "kind": "Application",
            "metadata": {"name": "shop", "namespace": "argocd"},
            "spec": {"destination": {"namespace": "shop"}, "syncPolicy": {"automated": {"prune": True}}},
        },
        "ci/state.yaml": POLICY,
    }
    repository.create(SHOP | files)
    repository.commit(DELETION | {"charts/shop/templates/claim.yaml": None, "manifests/claim.yaml": None})
    repository.write({"apps/shop/web.yaml": deployment(image="nginx:1.28")})
    path = f"{require(flux_program).parent}:{repository.environment['PATH']}"

    blocks = re.findall(r"^```sh\n(.*?)^```(?:\n\n```text\n(.*?)^```)?", guide, re.DOTALL | re.MULTILINE)
    previews = [(command, sample) for command, sample in blocks if "--base" in command]
    assert len(previews) == 6
    for command, sample in previews:
        done = repository.run("sh", "-c", command, PATH=path)
        assert (done.returncode, "loses-data" in done.stdout) == (1, True), command + done.stdout + done.stderr
        assert done.stdout.startswith(sample)


def test_the_snapshot_of_the_guide(repository, cluster):
    guide = (ROOT / "docs" / "guides" / "preview-a-pull-request.md").read_text()
    (command,) = re.findall("^kubedelta snapshot .*", guide, re.MULTILINE)
    repository.create(SHOP | {"ci/state.yaml": ""})
    kubeconfig = cluster.environment(read_only=True)["KUBECONFIG"]
    assert repository.run("sh", "-c", command, KUBECONFIG=str(kubeconfig)).returncode == 0
    assert repository.changes("diff", "-k", "apps/shop", "--cluster-state=ci/state.yaml") == {}
