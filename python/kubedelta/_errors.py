"""What the package raises. Bad input to a diff is a diagnostic in the report instead."""

from collections.abc import Sequence


class Error(ValueError):
    """A bad option, input that `load` or `normalize` cannot read, or a report that cannot be used."""

    __module__ = "kubedelta"

    #: For a bad option, the keywords that the message names.
    options: Sequence[str] = ()


class UnknownOptionError(Error, TypeError):
    """Python raises TypeError for an unknown keyword, so callers may catch either."""
