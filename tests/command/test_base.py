"""`--base` and `--render`, on real git histories."""

import json
import os
import re
import signal
import subprocess
import time

import pytest
from command.repository import CLAIM, SHOP
from samples import config_map, deployment
from server.programs import flux_program

EDITED = {"plain/settings.yaml": config_map(mode="off")}


@pytest.fixture
def shop(repository):
    return repository.create(SHOP)


@pytest.mark.parametrize(
    "source", [("-k", "shop", "-f", "../plain"), ("--render", "kubectl kustomize shop", "--render", "cat ../plain/*")]
)
def test_the_checkout_is_compared_with_the_merge_base_and_left_as_it_was(shop, source):
    shop.commit({"apps/shop/web.yaml": deployment(replicas=3)})
    shop.git("switch", "main")
    shop.commit({"plain/later.yaml": config_map("later")})
    shop.git("switch", "change")
    shop.git("config", "core.splitIndex", "true")
    shop.write(EDITED | {"apps/shop/kustomization.yaml": {"resources": ["web.yaml"]}})
    before = shop.fingerprint()
    assert shop.changes("diff", *source, folder="apps") == {
        "web": "modified",
        "orders": "pruned",
        "settings": "modified",
    }
    assert shop.fingerprint() == before
    assert not list(shop.temporary.iterdir())


def test_an_application_on_one_side_only(shop):
    shop.git("rm", "-r", "apps/shop")
    shop.write({"new/kustomization.yaml": {"resources": ["a.yaml"]}, "new/a.yaml": config_map("a")})
    shop.write({"plain/settings.yaml": None})
    assert shop.changes("diff", "-k", "apps/shop") == {"web": "pruned", "orders": "pruned"}
    assert shop.changes("diff", "-f", "plain") == {"settings": "pruned"}
    assert shop.changes("diff", "-k", "new") == shop.changes("diff", "-f", "new/a.yaml") == {"a": "created"}
    assert shop.changes("diff", "--render", "cat a.yaml", folder="new") == {"a": "created"}
    assert "either in the checkout or in" in shop.failure("diff", "-k", "apps/shpo")

    assert "test ! -e FOLDER" in shop.failure("diff", "--render", "cat new/a.yaml")
    guarded = ("diff", "--render", "test ! -e new || cat new/a.yaml")
    assert "--allow-empty" in shop.failure(*guarded)
    assert shop.changes(*guarded, "--allow-empty") == {"a": "created"}


def test_a_folder_that_was_moved_or_gained_a_kustomization_is_followed(shop):
    shop.git("mv", "apps/shop", "apps/store")
    shop.commit({"apps/store/kustomization.yaml": {"resources": ["web.yaml"]}})
    assert shop.changes("diff", "-k", "apps/store") == {"orders": "pruned"}
    shop.write({"plain/kustomization.yaml": {"resources": ["settings.yaml"]}})
    assert shop.changes("diff", "-k", "plain") == {}


def test_a_move_is_followed_before_git_is_told_and_into_a_subfolder(shop):
    (shop.root / "apps/shop").rename(shop.root / "apps/store")
    shop.write({"apps/store/kustomization.yaml": {"resources": ["web.yaml"]}, "apps/store/claim.yaml": None})
    assert shop.changes("diff", "-k", "apps/store") == {"orders": "pruned"}
    (shop.root / "apps/shop").mkdir()
    (shop.root / "apps/store").rename(shop.root / "apps/shop/base")
    shop.commit({"apps/shop/prod/kustomization.yaml": {"resources": ["../base"]}})
    assert shop.changes("diff", "-k", "apps/shop/base") == {"orders": "pruned"}
    # No file was moved to the overlay, but its objects were.
    assert "apps/shop/web.yaml" in shop.unchecked("diff", "-k", "apps/shop/prod")["deletions"]
    shop.write({"new/a.yaml": config_map("a")})
    done = shop.preview("diff", "-f", "new", "--fail-on=loses-data")
    assert (done.returncode, "deleted elsewhere" in done.stderr) == (0, True)


def test_what_a_shell_pattern_no_longer_matches_is_unchecked(repository):
    repository.create({f"apps/{name}/it.yaml": config_map(name) for name in "abc"} | {"apps/a/claim.yaml": CLAIM})
    repository.git("mv", "apps/a/claim.yaml", "apps/a/renamed.yaml")
    assert "deletions" not in repository.unchecked("diff", "-f", "apps/a/it.yaml", "apps/a/renamed.yaml")
    repository.git("rm", "-rf", "apps/a/renamed.yaml", "apps/c")
    assert "apps/a/claim.yaml" in repository.unchecked("diff", "-f", "apps/a/it.yaml")["deletions"]
    assert "apps/c/it.yaml" in repository.unchecked("diff", "-f", "apps/a", "apps/b")["deletions"]
    for alone in ["apps/b", "apps/b/it.yaml"]:
        assert "deletions" not in repository.unchecked("diff", "-f", alone)


def test_a_mistake_is_named(shop):
    assert "as in --base main" in shop.failure("diff", "-f", "plain", base="main...HEAD")
    assert "there is no chart shpo" in shop.failure("helm", "shop", "shpo")
    generator = {"secretGenerator": [{"name": "login", "envs": ["login.env"]}]}
    shop.commit({".gitignore": "*.env", "app/kustomization.yaml": generator, "app/login.env": "a=b"})
    said = shop.failure("diff", "-k", "app", base="HEAD")
    assert "lacks what git ignores" in said
    assert str(shop.temporary) not in said
    shop.write({"chart/Chart.yaml": {"apiVersion": "v2", "name": "shop", "version": "1.0.0"}})
    done = shop.preview("diff", "-f", "chart", "--fail-on=loses-data")
    assert (done.returncode, "--allow-unchecked" in done.stderr) == (2, False)
    shop.git("sparse-checkout", "set", "plain")
    for source in [("-k", "apps/shop"), ("-f", ".")]:
        assert "sparse checkout leaves out" in shop.failure("diff", *source)


def test_what_has_no_earlier_revision_never_reads_as_new(shop, tmp_path):
    shop.commit({".gitignore": "built/\n", "built/all.yaml": config_map()})
    (tmp_path / "outside.yaml").write_text(json.dumps(config_map()))
    shop.write({"plain/built/all.yaml": config_map("built")})
    for path in ["built", "built/all.yaml", "plain", "../outside.yaml", "-"]:
        assert "--render" in shop.failure("diff", "-f", path)


@pytest.mark.parametrize(
    "script",
    [
        "cat plain/* gone",
        "cat gone | cat - plain/*",
        "cat gone; cat plain/*",
        'echo "$(cat gone)"; cat plain/*',
        "cat plain/* <(cat gone)",
    ],
)
def test_a_renderer_that_fails_in_either_revision_gives_no_report(shop, script):
    assert "gone: No such file" in shop.failure("diff", "--render", script, "--allow-empty")
    shop.write({"gone": "# nothing\n"})
    said = shop.failure("diff", "--render", script, "--allow-empty")
    assert "gone: No such file" in said
    assert f"failed in {shop.git('rev-parse', '--short=7', 'main')}" in said


def test_a_renderer_may_handle_its_own_failures(shop):
    script = 'a=$(false) || :; if [ "$(false)" ]; then :; fi; (false) || :; echo "$(false || :)"; cat plain/*'
    assert shop.changes("diff", "--render", script) == {}


def test_a_renderer_finds_the_base_revision_however_it_names_the_checkout(shop):
    shop.commit(EDITED)
    for root in [
        shop.root,
        "$PWD",
        "$WORKSPACE",
        "~/checkout",
        '"${HOME}"/checkout',
        "$(git rev-parse --show-toplevel)",
    ]:
        environment = {"WORKSPACE": str(shop.root), "GIT_DIR": str(shop.root / ".git")}
        assert shop.changes("diff", "--render", f"cat {root}/plain/*", **environment) == {"settings": "modified"}
    assert shop.changes("diff", "-f", shop.root / "plain") == {"settings": "modified"}


def test_attributes_links_and_sparse_checkouts_hide_nothing(repository):
    repository.create(SHOP | {".gitattributes": "plain/** export-ignore filter=swap\n"})
    repository.git("config", "filter.swap.clean", "sed s/plaintext/ciphertext/")
    repository.git("config", "filter.swap.smudge", "sed s/ciphertext/plaintext/")
    (repository.root / "relative").symlink_to("plain")
    (repository.root / "absolute").symlink_to(repository.root / "plain")
    repository.commit({"plain/filtered.yaml": config_map("filtered", mode="plaintext")})
    repository.git("sparse-checkout", "set", "plain")
    repository.write(EDITED)
    (repository.root / "untracked").symlink_to("plain")
    for path in ["plain", "relative", "absolute", "untracked"]:
        assert repository.changes("diff", "-f", path, base="HEAD") == {"settings": "modified"}


def test_a_submodule_is_read_at_its_own_commit(shop):
    library = shop.beside("library").create({"shared.yaml": config_map("shared")})
    shop.git("submodule", "add", library.root.as_uri(), "plain/library")
    shop.commit()
    library.commit({"shared.yaml": config_map("shared", mode="off")})
    shop.git("submodule", "update", "--remote")
    shop.commit()
    before = shop.fingerprint()
    assert shop.changes("diff", "-f", "plain", base="HEAD~") == {"shared": "modified"}
    assert shop.fingerprint() == before

    shop.git("clone", ".", "../clone")
    assert "git submodule update --init" in shop.beside("clone").failure("diff", "-f", "plain", base="HEAD~")
    assert "has no manifests" in shop.beside("clone").failure("diff", "-f", "plain/library", base="HEAD")
    shop.git("rm", "plain/library")
    assert shop.changes("diff", "-f", "plain", base="HEAD") == {"shared": "pruned"}


@pytest.mark.parametrize("branches", ["--single-branch", "--no-single-branch"])
def test_a_shallow_clone_is_told_what_to_fetch(shop, branches):
    shop.commit(EDITED)
    shop.git("clone", "--depth=1", branches, shop.root.as_uri(), "../clone")
    clone = shop.beside("clone")
    advice = re.search("`git (fetch .*?)`", clone.failure("diff", "-f", "plain", base="origin/main"))[1]
    clone.git(*advice.split())
    assert clone.changes("diff", "-f", "plain", base="origin/main") == {"settings": "modified"}
    assert "did you mean origin/main" in clone.failure("diff", "-f", "plain")


def test_a_partial_clone_and_a_linked_worktree_are_not_written_to(shop):
    shop.commit(EDITED)
    shop.git("config", "uploadpack.allowFilter", "true")
    shop.git("clone", "--filter=blob:none", shop.root.as_uri(), "../clone")
    clone = shop.beside("clone")
    clone.git("worktree", "add", "--detach", "../linked")
    before = clone.fingerprint()
    for checkout in [clone, shop.beside("linked")]:
        assert checkout.changes("diff", "-f", "plain", base="origin/main") == {"settings": "modified"}
    assert clone.fingerprint() == before


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize(("send", "number"), [(os.kill, signal.SIGTERM), (os.killpg, signal.SIGKILL)])
def test_an_interrupt_leaves_nothing_behind(shop, tmp_path, send, number):
    shop.write({"only-here": ""})
    before, started = shop.fingerprint(), tmp_path / "started"
    script = f"test -e only-here || {{ touch {started}; sleep 100; }}; cat plain/*"
    command = ["kubedelta", "diff", "--render", script, "--base=main", "--no-cluster"]
    with subprocess.Popen(command, cwd=shop.root, env=shop.environment, start_new_session=True) as running:
        wait_until(started.exists)
        send(running.pid, number)
    wait_until(lambda: not list(shop.temporary.iterdir()))
    assert shop.fingerprint() == before


def test_kustomize_takes_its_own_flags_in_both_revisions(repository, helm):
    chart = {
        "app/kustomization.yaml": {"helmCharts": [{"name": "shop", "releaseName": "shop"}]},
        "app/charts/shop/Chart.yaml": {"apiVersion": "v2", "name": "shop", "version": "1.0.0"},
        "app/charts/shop/values.yaml": {"password": "Zq7-in-values"},
        "app/charts/shop/templates/a.yaml": config_map(),
    }
    repository.create(chart).write({"app/charts/shop/templates/a.yaml": config_map(mode="off")})
    assert "--enable-helm" in repository.failure("diff", "-k", "app")
    with_helm = ("-k", "app", "--enable-helm", f"--helm-command={helm(3)}")
    assert repository.changes("diff", *with_helm) == {"settings": "modified"}

    repository.write({"app/charts/shop/templates/a.yaml": "{{ fail .Values.password }}"})
    for source in [with_helm, ("--render", "helm template app/charts/shop")]:
        said = repository.failure("diff", *source)
        assert "templates/a.yaml" in said
        assert "Zq7" not in said


def flux_kustomization(name, path, **spec):
    spec = {"interval": "1h", "path": path, "prune": True, "sourceRef": {"kind": "GitRepository", "name": "git"}} | spec
    metadata = {"name": name, "namespace": "flux-system"}
    return {"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization", "metadata": metadata, "spec": spec}


def encrypted_secret(ciphertext):
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "login", "namespace": "shop"}}
    return secret | {"stringData": {"password": f"ENC[{ciphertext}]"}, "sops": {"mac": f"ENC[{ciphertext}]"}}


def test_each_object_of_a_recursive_flux_build_goes_by_its_own_kustomization(repository, require):
    def release(version):
        chart = {"spec": {"chart": "db", "version": version, "sourceRef": {"kind": "HelmRepository", "name": "charts"}}}
        metadata = {"name": "db", "namespace": "shop"}
        spec = {"interval": "1h", "chart": chart}
        return {"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "metadata": metadata, "spec": spec}

    repository.create(
        {
            "root.yaml": flux_kustomization("root", "./cluster"),
            "cluster/pruning.yaml": flux_kustomization("pruning", "./pruning", decryption={"provider": "sops"}),
            "cluster/keeping.yaml": flux_kustomization("keeping", "./keeping", prune=False),
            "pruning/gone.yaml": config_map("gone"),
            "pruning/db.yaml": release("1.0.0"),
            "pruning/login.yaml": encrypted_secret("old"),
            "keeping/kept.yaml": config_map("kept"),
            "keeping/other.yaml": config_map("other"),
        }
    )
    repository.write({"pruning/gone.yaml": None, "keeping/kept.yaml": None})
    repository.write({"pruning/db.yaml": release("2.0.0"), "pruning/login.yaml": encrypted_secret("new")})
    build = (
        f"{require(flux_program)} build kustomization root --path cluster --kustomization-file root.yaml"
        " --dry-run --recursive --local-sources GitRepository/flux-system/git=."
    )
    report = json.loads(repository.preview("diff", "--render", build).stdout)
    changes = {it["name"]: it["status"] for it in report["resources"] if it["status"] != "unchanged"}
    assert changes == {"gone": "pruned", "db": "modified"}
    unchecked = {it["topic"]: it["message"] for it in report["unchecked"]}
    assert "shop/db" in unchecked["children"]
    assert "has changed, and" not in unchecked["children"], "the Kustomizations' folders were rendered"
    assert "shop/login" in unchecked["encrypted"], "flux build masks the ciphertext that has changed"


def test_a_config_that_changes_its_variables_closes_the_gate(repository):
    def config(mode):
        return {"ks.yaml": flux_kustomization("shop", "./plain", postBuild={"substitute": {"MODE": mode}})}

    repository.create(config("old") | {"plain/a.yaml": config_map(mode="${MODE}")})
    gate = ("diff", "-f", "plain", "--config", "ks.yaml", "--fail-on=stale-config")
    assert repository.preview(*gate).returncode == 0
    repository.write(config("new"))
    done = repository.preview(*gate)
    assert done.returncode == 2
    assert "--allow-unchecked rendering" in done.stderr


def application(name, path, **source):
    source = {"repoURL": "https://git.example/other", "targetRevision": "main", "path": path} | source
    spec = {"project": "default", "destination": {"namespace": "shop"}, "source": source}
    metadata = {"name": name, "namespace": "argocd"}
    return {"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": metadata, "spec": spec}


@pytest.mark.parametrize(
    ("old", "new", "is_unchecked"),
    [
        (application("shop", "plain"), application("shop", "other"), True),
        (application("shop", "plain"), application("store", "plain", targetRevision="v1"), True),
        (flux_kustomization("shop", "./plain"), flux_kustomization("shop", "./other"), True),
        (flux_kustomization("shop", "./plain"), flux_kustomization("shop", "./plain", interval="1m"), False),
    ],
)
def test_a_config_that_changes_its_source_leaves_the_rendering_unchecked(repository, old, new, is_unchecked):
    repository.create(SHOP | {"config.yaml": old}).write({"config.yaml": new})
    assert ("rendering" in repository.unchecked("diff", "-f", "plain", "--config=config.yaml")) == is_unchecked


CHART_FROM_GIT = {
    "apiVersion": "helm.toolkit.fluxcd.io/v2",
    "kind": "HelmRelease",
    "metadata": {"name": "db", "namespace": "shop"},
    "spec": {"chart": {"spec": {"chart": "./apps/shop", "sourceRef": {"kind": "GitRepository", "name": "git"}}}},
}


@pytest.mark.parametrize(
    "parent", [CHART_FROM_GIT, application("shop", "apps/prod"), flux_kustomization("shop", "./apps/shop")]
)
def test_an_edit_of_what_a_parent_deploys_from_the_repository_is_unchecked(repository, parent):
    parents = {"cluster/parent.yaml": parent, "cluster/foreign.yaml": application("foreign", ".")}
    repository.create(SHOP | parents | {"apps/prod/kustomization.yaml": {"resources": ["../shop"]}})
    repository.write(EDITED | {"apps/shop/web.yaml": deployment()})
    assert "children" not in repository.unchecked("diff", "-f", "cluster")
    repository.write({"apps/shop/web.yaml": deployment(replicas=3)})
    assert "apps/shop/web.yaml" in repository.unchecked("diff", "-f", "cluster")["children"]
    assert "children" not in repository.unchecked("diff", "-f", "cluster", "-k", "apps/shop", "-k", "apps/prod")
