"""The command on saved files."""

import json
import os
import re
import subprocess

import kubedelta
import pytest
from samples import (
    ROOT,
    applied,
    config_map,
    deployment,
    diagnostics,
    listed,
    secret,
    statuses,
    widget,
    widget_definition,
)

FILES = ("-f", "web.json", "--live", "live.json")


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))

    save("web.json", deployment())
    save("live.json", applied(deployment(replicas=5)))
    return save


@pytest.fixture
def diff(program, tmp_path, save):
    def diff(*arguments, stdin="", **environment):
        """With nothing on PATH, so that no mistake can reach a cluster."""
        options = {"cwd": tmp_path, "env": {"PATH": str(tmp_path), **environment}, "capture_output": True, "text": True}
        return subprocess.run([program, "diff", *arguments], input=stdin, check=False, timeout=120, **options)

    return diff


@pytest.fixture
def report(diff):
    return lambda *arguments, **options: json.loads(diff(*arguments, "-o", "json", **options).stdout)


def test_exit_codes_are_those_of_kubectl_diff(diff, save):
    save("same.json", applied(deployment()))
    save("broken.yaml", "a: [")
    for live, plain, lenient in [("same.json", 0, 0), ("live.json", 1, 0), ("broken.yaml", 2, 2), ("none", 2, 2)]:
        assert diff("-f", "web.json", "--live", live).returncode == plain
        assert diff("-f", "web.json", "--live", live, "--exit-zero").returncode == lenient


def test_fail_on_passes_other_changes_and_names_what_trips_it(diff, save):
    passed = diff(*FILES, "--fail-on", "restarts,grants")
    assert (passed.returncode, passed.stderr) == (0, "")
    for flags in [("--fail-on", "deletes,scales"), ("--fail-on=scales", "--fail-on=deletes", "--exit-zero")]:
        tripped = diff(*FILES, *flags)
        assert (tripped.returncode, tripped.stdout) == (1, passed.stdout)
        assert re.fullmatch(r"kubedelta: --fail-on: Deployment \S*web: scales: 5 → \d\n", tripped.stderr)

    save("bare.json", deployment())
    assert diff("-f", "web.json", "--live", "bare.json", "--fail-on", "removals-unknown").returncode == 1
    save("broken.yaml", "a: [")
    assert diff("-f", "web.json", "--live", "broken.yaml", "--fail-on", "deletes").returncode == 2
    misspelt = diff(*FILES, "--fail-on", "scales,delete")
    assert (misspelt.returncode, misspelt.stdout) == (2, "")
    assert "did you mean deletes?" in misspelt.stderr


def test_a_gate_on_deletions_closes_when_none_were_looked_for(diff):
    gate = (*FILES, "--deployer=argocd", "--fail-on=deletes")
    blind = diff(*gate)
    assert blind.returncode == 2
    assert all(part in blind.stderr for part in ("deletions were not looked for", "--previous", "--allow-unchecked"))
    assert diff(*gate, "--fail-on=deletions-unknown").returncode == 1
    for flag in ("--prune", "--prune=false", "--allow-unchecked=deletions"):
        done = diff(*gate, flag)
        assert (done.returncode, done.stderr) == (0, ""), flag


@pytest.mark.parametrize("flag", ["--previous", "--config", "--mask"])
def test_an_empty_file_is_an_error_unless_it_is_meant(diff, save, flag):
    save("empty.yaml", "# nothing\n")
    assert diff(*FILES, flag, "empty.yaml").returncode == 2
    assert diff(*FILES, flag, "empty.yaml", "--allow-empty").returncode == 1


def test_one_empty_previous_among_several_is_an_error(diff, save, tmp_path):
    (tmp_path / "nothing").mkdir()
    save("empty.yaml", "")
    for name in ("empty.yaml", "nothing"):
        done = diff(*FILES, "--previous", "web.json", "--previous", name)
        assert (done.returncode, name in done.stdout + done.stderr) == (2, True)


def test_an_empty_pipe_among_the_manifests_is_an_error(diff):
    assert diff(*FILES, "-f", "-", stdin="").returncode == 2
    assert diff(*FILES, "-f", "-", "--allow-empty", stdin="").returncode == 1


def test_a_successful_build_of_nothing_lists_its_deletions(report, save, tmp_path):
    save("app/kustomization.yaml", "resources: []\n")
    save("kubectl", "#!/bin/sh\n")
    (tmp_path / "kubectl").chmod(0o755)
    got = report("-k", "app", "--previous", "web.json", "--no-cluster")
    assert (got["ok"], [resource["status"] for resource in got["resources"]]) == (True, ["pruned"])


def test_each_format_is_the_librarys(diff, report, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    expected = kubedelta.diff(*(tmp_path.joinpath(name).relative_to(tmp_path) for name in FILES[1::2]), objects=True)
    assert report(*FILES, "--objects") == expected.to_dict()
    for name in ("text", "summary", "unified", "markdown", "html"):
        shown = diff(*FILES, "-o", name, "-U1").stdout
        assert shown.replace("--deployer", "`deployer`") == expected.render(name, context=1)


def test_help_names_flags_that_exist(diff, program):
    source = (ROOT / "core" / "src" / "report" / "option_names.rs").read_text()
    names = re.findall(r"\w+", re.search(r"const NAMES: .*? = \[(.*?)\]", source, re.DOTALL)[1])
    usage = subprocess.run([program, "diff", "--help"], capture_output=True, text=True, check=True).stdout
    flags = {"--" + re.sub("[A-Z]", r"-\g<0>", name).lower() for name in names}
    assert len(flags) > 20
    assert flags <= set(re.findall(r"--[a-z-]+", usage))
    assert "set --deployer to helm4" in diff(*FILES, "--deployer=helm3", "--server-side").stderr


def test_invisible_characters_are_escaped_in_json(diff, save):
    odd = "a\x9b\u202e\U000e0041"
    save("odd.json", config_map("odd") | {"data": {"key": odd}})
    shown = diff("-f", "odd.json", *FILES[2:], "--objects", "-o", "json").stdout
    assert shown.isascii()
    assert json.loads(shown)["resources"][0]["predicted"]["data"] == {"key": odd}


def test_files_folders_and_stdin_add_up(report, save):
    save("deep/er/b.YML", config_map("b"))
    save("notes.txt", config_map("notes"))
    save("deep/notes.txt", "{")
    save("deep/.hidden.yaml", "{")
    got = report("-f", "deep", "-f", "-", "-f", "notes.txt", *FILES, stdin=json.dumps(config_map("piped")))
    assert statuses(got) == {"b": "created", "piped": "created", "notes": "created", "web": "modified"}
    assert got["ok"]


def test_a_bad_file_is_named_and_loses_no_other(diff, save):
    save("chart.yaml", "kind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}-x\n")
    done = diff("-f", "chart.yaml", "-f", "gone.yaml", *FILES)
    assert done.returncode == 2
    for part in ("chart.yaml:3", "gone.yaml", "modified Deployment.apps shop/web"):
        assert part in done.stdout


def test_a_pipe_in_a_folder_is_an_error_but_one_that_is_named_is_read(report, save, tmp_path):
    save("folder/a.yaml", config_map("a"))
    os.mkfifo(tmp_path / "folder" / "pipe.yaml")
    got = report("-f", "folder", "-f", "/dev/stdin", "--live", "live.json", stdin=json.dumps(config_map("piped")))
    assert (got["ok"], statuses(got)) == (False, {"a": "created", "piped": "created"})
    assert "not a regular file" in got["diagnostics"][0]["message"]


def test_two_revisions_need_no_cluster(report, save):
    save("old.json", listed(deployment(replicas=5), config_map("dropped"), secret("hunter2")))
    flags = ("-f", "web.json", "--previous", "old.json", "--no-cluster")
    assert statuses(report(*flags)) == {"web": "modified", "dropped": "pruned", "login": "pruned"}
    got = report(*flags, "--exclude", "{kind: Secret}", "--deployer=helm4", "--kubernetes-version=1.31")
    assert statuses(got) == {"web": "modified", "dropped": "pruned"}
    assert (got["kubernetesVersion"], got["resources"][0]["deployer"]) == ("1.31", "helm4")


def test_a_saved_dry_run_is_the_prediction(report, save):
    mutated = applied(deployment())
    mutated["spec"]["replicas"] = 7
    save("dry-run.txt", f"Warning: mind the gap\n{json.dumps(mutated)}")
    got = report(*FILES, "--dry-run", "dry-run.txt")
    assert (got["resources"][0]["method"], got["resources"][0]["changes"][0]["after"]) == ("dry-run", 7)
    assert any("mind the gap" in each["message"] for each in diagnostics(got))


RULE = "{group: apps, kind: Deployment, jsonPointers: [/spec/replicas]}"


@pytest.mark.parametrize(
    "flags",
    [
        ("--ignore", ".spec.replicas"),
        ("--ignore-differences", RULE),
        ("--ignore-differences", "rules.yaml"),
        ("--config", "options.yaml"),
    ],
)
def test_rules_come_from_flags_and_files(report, save, flags):
    save("rules.yaml", f"- {RULE}")
    save("options.yaml", f"ignoreDifferences: [{RULE}]")
    (resource,) = report(*FILES, *flags)["resources"]
    assert (resource["status"], resource["ignored"][0]["path"]) == ("unchanged", ".spec.replicas")


def test_every_option_is_a_flag(diff):
    flags = set(re.findall(r"^ +(?:-\w, )?--([\w-]+)", diff("--help").stdout, re.MULTILINE))
    assert {name.replace("_", "-") for name in kubedelta.Options.__annotations__} <= flags


def test_flags_reach_the_core_and_override_the_config(report, save):
    save("crd.json", widget_definition("a.test"))
    save("knob.json", widget("a.test", namespace=None))
    save("options.yaml", "prune: true")
    knob = ("-f", "knob.json", "--live", "live.json", "--config", "options.yaml")
    assert statuses(report(*knob)) == {"knob": "created", "web": "pruned"}
    flags = ("--prune=false", "-n", "lab", "--schemas", "crd.json", "--objects", "--server-side", "--field-manager=ci")
    (got,) = report(*knob, *flags)["resources"]
    assert (got["namespace"], got["apply"], got["fieldManager"]) == ("lab", "server", "ci")
    assert got["predicted"]["spec"] == {"size": 3}


def test_secrets_are_masked_until_revealed(diff, save):
    save("web.json", listed(secret("hunter2"), config_map(token="swordfish")))
    masked = diff(*FILES, "-o", "unified", "--mask", ".data.token").stdout
    assert re.findall(r"(password|token): \W*masked", masked) == ["password", "token"]
    revealed = diff(*FILES, "-o", "unified", "--reveal-secrets").stdout
    assert re.findall("aHVudGVyMg==|swordfish", revealed) == ["aHVudGVyMg==", "swordfish"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("-f", "-", "--live", "-"), "only once"),
        (("-f", "web.json"), "cannot run kubectl"),
        (("-f", "web.json", "--no-cluster"), "--previous"),
        ((*FILES, "--previous", "web.json", "--no-cluster"), "cannot be used with"),
        (("-f", "web.json", "--request-timeout=soon"), "--request-timeout"),
        (("-f", "web.json", "--dry-run", "live.json"), "--live"),
        ((*FILES, "--server-dry-run"), "cannot be used with"),
        ((*FILES, "--config", "no\x1bne"), "no\\u{1b}ne: cannot be read"),
        ((*FILES, "--mask", "./masks.yaml"), "masks.yaml"),
        ((*FILES, "--ignore-differences", "{jsonPointer: []}"), "jsonPointers"),
        ((*FILES, "--feature-gates", "A"), "NAME=true"),
    ],
)
def test_misuse_is_trouble_with_a_reason(diff, arguments, message):
    done = diff(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_colour_is_for_terminals_that_want_it(program, diff, tmp_path):
    def on_a_terminal(**environment):
        screen, terminal = os.openpty()
        command = [program, "diff", *FILES]
        subprocess.run(command, cwd=tmp_path, env={"TERM": "xterm", **environment}, stdout=terminal, check=False)
        shown = os.read(screen, 4096).decode()
        os.close(screen)
        os.close(terminal)
        return shown

    assert "\x1b[32m" in on_a_terminal()
    assert "\x1b" not in on_a_terminal(NO_COLOR="1")
    assert "\x1b" not in diff(*FILES).stdout
    assert "\x1b[32m" in diff(*FILES, "--color=always", NO_COLOR="1").stdout


def test_a_closed_pipe_is_no_trouble(program, save, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([program, "diff", *FILES], cwd=tmp_path, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")
