"""Merges kubeconfig files as kubectl does, in client-go's `ClientConfigLoadingRules.Load`.

The official client's own merge takes the current context from the last file, and fails on an empty file.
"""

import os
import urllib.parse
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml  # type: ignore[import-untyped]  # The official client depends on it.

Settings = dict[str, Any]

_SECTIONS = ("cluster", "context", "user")
_PATH_SETTINGS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")


class KubeconfigError(Exception):
    """Why a kubeconfig cannot be used. The message never quotes a credential."""


@dataclass(repr=False)
class File:
    path: Path
    content: Settings

    def save(self) -> None:
        self.path.write_text(yaml.safe_dump(self.content), encoding="utf-8")


@dataclass(repr=False)
class Context:
    """One context, with the settings of its cluster and its user. File paths in them are absolute."""

    namespace: str | None = None
    cluster: Settings = field(default_factory=dict)
    user: Settings = field(default_factory=dict)
    #: The file that defines the user, to which an `auth-provider` writes the tokens that it refreshes.
    user_file: File | None = None

    def impersonation_headers(self) -> list[tuple[str, str]]:
        """What client-go's `impersonatingRoundTripper` sends. The official client ignores `as` and its companions."""
        user = self.user
        headers = []
        if user.get("as"):
            headers.append(("Impersonate-User", str(user["as"])))
        if user.get("as-uid"):
            headers.append(("Impersonate-Uid", str(user["as-uid"])))
        for group in user.get("as-groups") or ():
            headers.append(("Impersonate-Group", str(group)))
        for key, values in (user.get("as-user-extra") or {}).items():
            for value in values:
                headers.append((f"Impersonate-Extra-{urllib.parse.quote(key, safe='')}", str(value)))
        return headers


@dataclass(repr=False)
class Kubeconfig:
    files: list[File] = field(default_factory=list)
    current_context: str = ""
    #: Each cluster, context and user, by section and name, with the file that defines it.
    entries: dict[tuple[str, str], tuple[Settings, File]] = field(default_factory=dict)

    def add(self, file: File) -> None:
        """The first file to set the current context wins, and so does the first to define a name."""
        self.files.append(file)
        self.current_context = self.current_context or str(file.content.get("current-context") or "")
        for section in _SECTIONS:
            for name, settings in _named_entries(file, section).items():
                self.entries.setdefault((section, name), (_with_absolute_paths(settings, file), file))

    def context(self, name: str | None) -> Context:
        """The context of that name, or else the current context."""
        if not self.files:
            raise KubeconfigError("there is no such file")
        name = name or self.current_context
        if not name:
            raise KubeconfigError("it has no current context; choose one with `context`")
        context = self._required("context", name)
        cluster = self._required("cluster", str(context.get("cluster") or ""))
        if not cluster.get("server"):
            raise KubeconfigError(f'the cluster of the context "{name}" has no server')
        user, user_file = self.entries.get(("user", str(context.get("user") or "")), ({}, None))
        return Context(str(context.get("namespace") or "") or None, cluster, user, user_file)

    def _required(self, section: str, name: str) -> Settings:
        if (section, name) not in self.entries:
            raise KubeconfigError(f'it has no {section} "{name}"')
        settings, _ = self.entries[section, name]
        return settings


def load(paths: str) -> Kubeconfig:
    """Merges a list of files in the form of `KUBECONFIG`. Files that do not exist are skipped."""
    merged = Kubeconfig()
    for path in filter(None, paths.split(os.pathsep)):
        if file := _read(Path(path).expanduser().absolute()):
            merged.add(file)
    return merged


def _read(path: Path) -> File | None:
    try:
        content = yaml.safe_load(path.read_bytes())
    except FileNotFoundError:
        return None
    except OSError as error:
        raise KubeconfigError(f"{path} cannot be read: {error.strerror}") from None
    except yaml.YAMLError as error:
        # The parser's own message quotes the text around the error, which may be a token.
        mark = getattr(error, "problem_mark", None)
        raise KubeconfigError(f"{path} is not valid YAML" + (f" near line {mark.line + 1}" if mark else "")) from None
    if content is None:
        content = {}
    if not isinstance(content, dict) or (content.get("kind") or "Config") != "Config":
        raise KubeconfigError(f"{path} is not a kubeconfig")
    return File(path, content)


def _named_entries(file: File, section: str) -> dict[str, Settings]:
    entries = file.content.get(f"{section}s") or []
    malformed = KubeconfigError(f"the {section}s in {file.path} are not a list of named entries")
    if not isinstance(entries, list):
        raise malformed
    by_name: dict[str, Settings] = {}
    for entry in entries:
        if not isinstance(entry, dict) or not isinstance(entry.get(section) or {}, dict):
            raise malformed
        name = str(entry.get("name") or "")
        if name in by_name:
            raise KubeconfigError(f'{file.path} defines the {section} "{name}" twice')
        by_name[name] = entry.get(section) or {}
    return by_name


def _with_absolute_paths(settings: Settings, file: File) -> Settings:
    """A path is relative to the file that has it. A command with no folder in it is looked for on PATH."""

    def absolute(path: object) -> str:
        return os.path.normpath(file.path.parent / str(path))

    # To client-go an empty string is a setting that is not set.
    resolved = {name: value for name, value in settings.items() if value not in (None, "")}
    for name in _PATH_SETTINGS:
        if name in resolved:
            resolved[name] = absolute(resolved[name])
    plugin = resolved.get("exec")
    if isinstance(plugin, dict) and os.sep in str(plugin.get("command")):
        resolved["exec"] = {**plugin, "command": absolute(plugin["command"])}
    return resolved
