"""Runs cel-spec's conformance cases as the rules of a CRD.

The argument is the folder tests/simple/testdata of a copy of google/cel-spec.
"""

import argparse
import ast
import collections
import re
import sys
from pathlib import Path

import kubedelta

#: Files for protobuf, for the type checker and for libraries that Kubernetes does not have.
OTHER_FILES = {"dynamic", "enums", "proto2", "proto2_ext", "proto3", "wrappers", "type_deduction", "unknowns"}
OTHER_FILES |= {"bindings_ext", "block_ext", "encoders_ext", "math_ext"}
PROTOBUF = re.compile(r"TestAllTypes|google\.protobuf\.\w+\s*\{|cel\.expr\.")
TOKEN = re.compile(r"""#.*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\[[\w./]+\]|[\w.+-]+|[{}<>]""")


class OutOfScopeError(Exception):
    pass


def unquote(token):
    """The bytes of a string in protobuf's text format."""

    def escaped(match):
        if match[0][1] in "uU":
            return chr(int(match[0][2:], 16)).encode()
        return match[0][1].encode() if match[0][1] == "?" else ast.literal_eval(f"b'{match[0]}'")

    pieces = re.finditer(r"\\(?:u\w{4}|U\w{8}|x\w{2}|[0-7]{1,3}|.)|[^\\]+", token[1:-1])
    return b"".join(escaped(piece) if piece[0].startswith("\\") else piece[0].encode() for piece in pieces)


def read_message(tokens):
    """Takes a message's fields off a stack of tokens. Each field has a list of values."""
    message = collections.defaultdict(list)
    while tokens and (name := tokens.pop()) not in "}>":
        value = tokens.pop()
        if value in "{<":
            value = read_message(tokens)
        elif value[0] in "\"'":
            value = unquote(value)
            while tokens and tokens[-1][0] in "\"'":
                value += unquote(tokens.pop())
        message[name].append(value)
    return message


def literal(value):
    """A `cel.expr.Value` as an expression."""
    [(kind, [content])] = value.items()
    if kind in ("list_value", "map_value"):
        items = [literal(item) for item in content["values"]]
        items += [f"{literal(entry['key'][0])}: {literal(entry['value'][0])}" for entry in content["entries"]]
        return ("[{}]" if kind == "list_value" else "{{{}}}").format(", ".join(items))
    if kind in ("string_value", "bytes_value"):
        escaped = "b'" + "".join(f"\\x{byte:02x}" for byte in content) + "'"
        return escaped if kind == "bytes_value" else f"string({escaped})"
    if kind == "type_value":
        return content.decode()
    forms = {
        "null_value": "null",
        "bool_value": "{}",
        "int64_value": "{}",
        "uint64_value": "{}u",
        "double_value": "double('{}')",
    }
    if kind not in forms:
        raise OutOfScopeError
    return forms[kind].format(content.lower())


def rule_of(case):
    """A rule that is true if the expression has the expected type and value."""
    expression = case["expr"][0].decode()
    if PROTOBUF.search(expression) or case["container"] or case["check_only"]:
        raise OutOfScopeError
    for binding in case["bindings"]:
        name = binding["key"][0].decode()
        if "." in name or name in ("true", "false", "null") or f".{name}" in expression:
            raise OutOfScopeError
        expression = f"[{literal(binding['value'][0]['value'][0])}].map({name}, {expression}\n)[0]"
    expected = literal(case["value"][0]) if case["value"] else "true"
    is_expected = f"type(r) == type({expected}) && (r == {expected} || r != r && {expected} != {expected})"
    return f"[{expression}\n].all(r, {is_expected})"


def outcome(rule, *, checks_names):
    spec = {"type": "object", "x-kubernetes-validations": [{"rule": rule, "message": "is false"}]}
    schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}
    crd = {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "cases.example.com"},
    }
    crd["spec"] = {"group": "example.com", "names": {"plural": "cases", "kind": "Case"}, "scope": "Cluster"}
    crd["spec"]["versions"] = [{"name": "v1", "served": True, "storage": True, "schema": schema}]
    case = {"apiVersion": "example.com/v1", "kind": "Case", "metadata": {"name": "case"}, "spec": {}}
    differ = kubedelta.Differ(kubernetes_version="1.37", schemas=[crd])
    report = differ.diff([crd, case] if checks_names else [case], []).to_dict()
    found = report["diagnostics"] + [it for resource in report["resources"] for it in resource["diagnostics"]]
    said = " ".join(it["message"] for it in found if it["severity"] == "error")
    if "is not valid CEL" in said or "undeclared reference" in said or "evaluating rule" in said:
        return "error"
    if any(it["code"] == "cel-not-evaluated" for it in found):
        return "unknown"
    return "another value" if said else "expected value"


def results(folder):
    for path in sorted(folder.glob("*.textproto")):
        if path.stem in OTHER_FILES:
            continue
        tokens = [token for token in TOKEN.findall(path.read_text()) if not token.startswith("#")]
        for section in read_message(tokens[::-1])["section"]:
            for case in section["test"]:
                name = f"{path.stem}/{section['name'][0].decode()}: {case['expr'][0].decode()}"
                wanted = "error" if case["eval_error"] or case["any_eval_errors"] else "expected value"
                try:
                    # Unchecked, a name that does not exist is an error that `|| true` can absorb.
                    got = outcome(rule_of(case), checks_names=wanted == "error" or not case["disable_check"])
                except OutOfScopeError:
                    yield "out of scope", name
                    continue
                yield (
                    "passed" if got == wanted else "unknown" if got == "unknown" else "different",
                    f"{name} gives {got}",
                )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    counts = collections.Counter()
    for verdict, case in results(parser.parse_args().folder):
        counts[verdict] += 1
        if verdict in ("unknown", "different"):
            sys.stdout.write(f"{verdict}: {case}\n")
    sys.stdout.writelines(f"{verdict}: {count}\n" for verdict, count in counts.items())


if __name__ == "__main__":
    main()
