"""Check single values that come from outside, such as a name in a request to the API.

Each check returns the tidied value, or raises Invalid. `what` is the value's name in the error.
"""

import json
import re
from typing import Any

from accel_agent.common.errors import Invalid
from accel_agent.common.names import MANAGED
from accel_drivers.names import class_problem, control_in, printable, trait_problem

MAX_NAME_LENGTH = 255
MAX_TEXT_LENGTH = 4000
#: The largest integer that every database takes as an ID.
MAX_ID = 2**31 - 1

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_DIGITS = re.compile(r"[0-9]{1,18}")


def shown(value: object) -> str:
    """A caller's value, fit to be quoted in an error."""
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "an object"
    return printable(json.dumps(value, ensure_ascii=False), 80)


def mapping(value: object, what: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise Invalid(f"{what} must be an object, not {shown(value)}")
    return value


def items(value: object, what: str, most: int) -> list[Any]:
    if not isinstance(value, list):
        raise Invalid(f"{what} must be a list, not {shown(value)}")
    if not value:
        raise Invalid(f"{what} must not be empty")
    if len(value) > most:
        raise Invalid(f"{what} has {len(value)} entries, and the limit is {most}")
    return value


def line(value: object, what: str, most: int = MAX_NAME_LENGTH, *, empty: bool = False) -> str:
    """One line of text, without the spaces around it."""
    text = prose(value, what, most)
    if control_in(text):
        raise Invalid(f"{what} must be on one line")
    if not text and not empty:
        raise Invalid(f"{what} must not be empty")
    return text


def prose(value: object, what: str, most: int = MAX_TEXT_LENGTH) -> str:
    """Text that may have line breaks and tabs, but no other control characters."""
    if not isinstance(value, str):
        raise Invalid(f"{what} must be a string, not {shown(value)}")
    if len(value) > most:
        raise Invalid(f"{what} has {len(value)} characters, and the limit is {most}")
    text = value.replace("\r\n", "\n").strip()
    if control := control_in(text.replace("\n", "").replace("\t", "")):
        raise Invalid(f"{what} must not hold control characters, such as {control}")
    return text


def is_uuid(text: str) -> bool:
    return bool(_UUID.fullmatch(text.lower()))


def uuid(value: object, what: str) -> str:
    if not isinstance(value, str) or not is_uuid(value.strip()):
        raise Invalid(f"{what} must be a UUID, not {shown(value)}")
    return value.strip().lower()


def is_number(value: object) -> bool:
    """Both 2 and "2" count, because clients send numbers as strings too."""
    return isinstance(value, int | str) and bool(_DIGITS.fullmatch(str(value).strip()))


def number(value: Any, what: str, most: int = MAX_ID) -> int:
    if not is_number(value) or not 1 <= int(str(value).strip()) <= most:
        raise Invalid(f"{what} must be a whole number from 1 to {most}, not {shown(value)}")
    return int(str(value).strip())


def names(value: str, what: str, most: int) -> list[str]:
    """The distinct entries of a comma-separated list."""
    return items(list(dict.fromkeys(filter(None, map(str.strip, value.split(","))))), what, most)


def resource_class(value: object) -> str:
    name = line(value, "the resource class").upper()
    if problem := class_problem(name):
        raise Invalid(problem)
    return name


def trait(value: object) -> str:
    """Of our own traits only MANAGED is allowed: profiles require it to avoid Nova's own GPUs."""
    name = line(value, "the trait").upper()
    if name != MANAGED and (problem := trait_problem(name)):
        raise Invalid(problem)
    return name
