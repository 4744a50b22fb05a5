"""What the package raises. Bad input to a diff is a diagnostic in the report instead."""


class Error(ValueError):
    """A bad option, input that `load` or `normalize` cannot read, or a report that cannot be used."""

    __module__ = "kubedelta"


class UnknownOptionError(Error, TypeError):
    """Python raises TypeError for an unknown keyword, so callers may catch either."""
