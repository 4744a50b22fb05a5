"""A recorded case as a file for tests/fixtures."""

import json

from .scorer import ALLOCATED, Scorer, essence, has_owners, true_status

LINE_LENGTH = 110


def written(value, indent=""):
    """JSON in which whatever fits a line stays on one."""
    flat = json.dumps(value)
    if len(indent) + len(flat) <= LINE_LENGTH or not isinstance(value, dict | list):
        return flat if indent else f"{flat}\n"
    inner = f"{indent}  "
    if isinstance(value, list):
        parts = [inner + written(item, inner) for item in value]
    else:
        parts = [f"{inner}{json.dumps(key)}: {written(item, inner)}" for key, item in value.items()]
    return flat[0] + "\n" + ",\n".join(parts) + f"\n{indent}{flat[-1]}" + ("" if indent else "\n")


def with_placeholders(stored, predicted):
    """What the server stored, but for the values that it picked at random."""
    if isinstance(stored, dict) and isinstance(predicted, dict):
        return {key: with_placeholders(value, predicted.get(key)) for key, value in stored.items()}
    if isinstance(stored, list) and isinstance(predicted, list) and len(stored) == len(predicted):
        return list(map(with_placeholders, stored, predicted))
    return ALLOCATED if predicted == ALLOCATED else stored


def fixture(case, about):
    """The case in the form of tests/fixtures, expecting what the server did."""
    inputs = {"desired": case["desired"]} | ({"live": case["live"]} if case["live"] else {})
    options = case["options"] | ({"schemas": [case["crd"]]} if "crd" in case else {})
    if "refused" in case:
        expect = {"status": "modified", "diagnostics": ["immutable-field"]}
    else:
        stored = with_placeholders(essence(case["applied"]), Scorer({}).predict(case).get("predicted"))
        expect = {"status": true_status(case), "noDiagnostics": ["immutable-field"], "stored": stored}
        if "conflicts" in case and has_owners(case):
            expect["conflicts"] = [{"manager": manager, "path": path} for manager, path in case["conflicts"]]
    if case["desired"]["kind"] == "Secret":
        options["revealSecrets"] = True
    return {"about": about, "options": options, "input": inputs, "expect": expect}
