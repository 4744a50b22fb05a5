"""Reading a report as plain data."""

from samples import diagnostics


def resource(report, name):
    return next(each for each in report["resources"] if each["name"] == name)


def said(report):
    return " ".join(each["message"] for each in diagnostics(report))


def codes(holder):
    """Of a report's or a resource's own diagnostics."""
    return {each["code"] for each in holder["diagnostics"]}


def changes(report):
    """The new value of each changed field, by the resource's name and the path."""
    return {(each["name"], one["path"]): one.get("after") for each in report["resources"] for one in each["changes"]}
