"""Each permanent error code in the source is in the manual's table, and a test expects it."""

import ast
import functools
import re
from http import HTTPStatus
from pathlib import Path

from accel_agent.api.http.errors import error_body
from tests.support.processes import CHECKOUT

#: An error's own code, or the copy of it in `Change.refusal`.
PASSED_ON = re.compile(r"error_code|\.refusal$")


def nodes(tree, kind):
    return [node for node in ast.walk(tree) if isinstance(node, kind)]


def name_of(node):
    """The last word of `Conflict` or `errors.Conflict`."""
    return getattr(node, "id", None) or getattr(node, "attr", None)


def definitions(tree):
    return {
        each.name: each for each in tree.body if isinstance(each, (ast.FunctionDef, ast.ClassDef))
    }


def position(definition, known):
    """Which argument of a function or class is `error_code`, or None."""
    if isinstance(definition, ast.FunctionDef):
        names = [argument.arg for argument in definition.args.args if argument.arg != "self"]
        return names.index("error_code") if "error_code" in names else None
    if definition is None:
        return None
    if init := definitions(definition).get("__init__"):
        return position(init, known)
    bases = (known.get(name_of(base)) for base in definition.bases)
    inherited = (position(base, known) for base in bases if base is not definition)
    return next((each for each in inherited if each is not None), None)


def code_arguments(tree, known):
    """The expressions that a module passes as an `error_code`."""
    # Two modules may each have a private class or function of one name.
    known = known | definitions(tree)
    calls = [(call, call.func) for call in nodes(tree, ast.Call)]
    for subclass in nodes(tree, ast.ClassDef):
        inits = [call for call in nodes(subclass, ast.Call) if name_of(call.func) == "__init__"]
        calls += [(call, base) for call in inits for base in subclass.bases]
    for call, callee in calls:
        yield from (each.value for each in call.keywords if each.arg == "error_code")
        if (index := position(known.get(name_of(callee)), known)) is not None:
            yield from call.args[index : index + 1]


@functools.cache
def codes_in_source():
    bodies = "".join(error_body(status, "").decode() for status in HTTPStatus)
    codes = set(re.findall(r'"accel\.(\w+)"', bodies))
    modules = {p: ast.parse(p.read_text()) for p in (CHECKOUT / "accel_agent").rglob("*.py")}
    known = {name: each for tree in modules.values() for name, each in definitions(tree).items()}
    for path, tree in modules.items():
        constants = {name_of(a.targets[0]): a.value for a in tree.body if isinstance(a, ast.Assign)}
        for argument in code_arguments(tree, known):
            value = constants.get(name_of(argument) or "", argument)
            if isinstance(value, ast.Constant):
                codes.add(value.value)
            else:
                # Anything but another error's code, passed on, would hide a code from this test.
                assert PASSED_ON.search(ast.unparse(value)), f"{path}:{value.lineno}: unknown code"
    return codes - {None}


def codes_in_tests():
    """Those written as `"accel.duplicate"`, or compared with an exception's `error_code`."""
    codes = set()
    for path in (CHECKOUT / "tests").rglob("test_*.py"):
        if path.name != Path(__file__).name:
            text = path.read_text()
            codes.update(re.findall(r'"accel\.(\w+)"', text))
            for comparison in re.findall(r"assert .*\berror_code\b.*==(.*)", text):
                codes.update(re.findall(r'"(\w+)"', comparison))
    return codes


def test_the_search_finds_each_way_to_give_a_code():
    # By status, as an argument, in a subclass's __init__, and through a module's constant.
    assert {"not_found", "already_bound", "no_free_unit", "bad_signature"} <= codes_in_source()


def test_a_test_expects_each_code():
    assert codes_in_source() - codes_in_tests() == set()


def test_the_manual_lists_each_code():
    section = (CHECKOUT / "docs/api.md").read_text().split("## Error codes")[1].split("\n## ")[0]
    table = "".join(line for line in section.splitlines() if line.startswith("|"))
    assert codes_in_source() - set(re.findall(r"`(\w+)`", table)) == set()
