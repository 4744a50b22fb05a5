"""What applying Kubernetes manifests will change in a cluster, and why.

report = kubedelta.diff(Path("manifests"), live_objects)
if report.changed:
    print(report)
"""

from ._differ import Differ, diff, diff_cluster, load, normalize, to_yaml
from ._errors import Error
from ._inputs import Input
from ._native import VERSION as _VERSION
from ._options import Options
from ._report import (
    Change,
    Conflict,
    Diagnostic,
    Effect,
    InnerChange,
    Match,
    Position,
    Range,
    Report,
    Resource,
    Sides,
    SourceChange,
    SourceUser,
    Unchecked,
)
from ._requests import Reply, Request
from ._session import Session
from ._words import Topic

__version__ = _VERSION

__all__ = [
    "Change",
    "Conflict",
    "Diagnostic",
    "Differ",
    "Effect",
    "Error",
    "InnerChange",
    "Input",
    "Match",
    "Options",
    "Position",
    "Range",
    "Reply",
    "Report",
    "Request",
    "Resource",
    "Session",
    "Sides",
    "SourceChange",
    "SourceUser",
    "Topic",
    "Unchecked",
    "diff",
    "diff_cluster",
    "load",
    "normalize",
    "to_yaml",
]
