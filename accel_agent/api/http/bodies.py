"""Turn a request's body into the msgspec type that its route names.

msgspec checks the structure: fields, types and lengths. A field's type may also name a function
of `common.inputs`, which tidies the value or refuses it. That is how "  a " becomes "a".
"""

import contextlib
import functools
import json
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import falcon
import msgspec
from msgspec import Meta, inspect

from accel_agent.api.http import parameters
from accel_agent.api.http.errors import TooLarge
from accel_agent.common import inputs
from accel_agent.common.errors import Invalid
from accel_drivers.names import control_in, printable

MAX_BYTES = 1024 * 1024
#: How deeply lists and objects may be nested. The deepest valid body has 4 levels.
MAX_DEPTH = 32

_type_info = functools.cache(inspect.type_info)


def checked_by(check: Callable[[Any, str], Any], **schema: Any) -> Meta:
    """Replace the field's value with `check(value, field's name)`, which may raise Invalid.

    `schema` has JSON Schema keywords that say in the OpenAPI description what `check` accepts.
    """
    return Meta(extra={"check": check}, extra_json_schema=schema)


def line(most: int, *, empty: bool = False) -> Meta:
    """For a string of one line, which is taken without the spaces around it."""
    check = functools.partial(inputs.line, most=most, empty=empty)
    return checked_by(check, minLength=0 if empty else 1, maxLength=most)


Name = Annotated[str, line(inputs.MAX_NAME_LENGTH)]
Prose = Annotated[str, checked_by(inputs.prose, maxLength=inputs.MAX_TEXT_LENGTH)]
Uuid = Annotated[str, checked_by(inputs.uuid, format="uuid")]
if TYPE_CHECKING:
    Flag = bool
else:
    # Callers may also send "true" and "false". Handlers always get a bool.
    Flag = Annotated[bool | str, checked_by(parameters.flag, pattern="^(true|false)$")]


class Body(msgspec.Struct, forbid_unknown_fields=True):
    """The base of every object in a request's body."""

    #: If set, `{wrapper: {...}}` is accepted in place of `{...}`.
    wrapper: ClassVar[str | None] = None

    def __post_init__(self) -> None:
        for name, kind in _fields(_type_info(type(self))).items():
            setattr(self, name, _checked(getattr(self, name), kind, name))


def is_optional(body_type: Any) -> bool:
    """A body whose fields are all optional may be left out."""
    kind = _type_info(body_type)
    return isinstance(kind, inspect.StructType) and not any(f.required for f in kind.fields)


def read(http: falcon.Request, body_type: Any) -> Any:
    length = http.content_length
    if length is None and http.env.get("wsgi.input_terminated"):
        try:
            data = http.stream.read(MAX_BYTES + 1)
        except ValueError:
            raise Invalid("the body's chunks are malformed") from None
    else:
        data = http.bounded_stream.read() if (length or 0) <= MAX_BYTES else b""
    if (length or len(data)) > MAX_BYTES:
        raise TooLarge(f"the body is larger than the limit of {MAX_BYTES} bytes")
    return decode(data, body_type)


def decode(data: bytes, body_type: Any) -> Any:
    value = ((data and _parse(data)) or {}) if is_optional(body_type) else _parse(data)
    wrapper = getattr(body_type, "wrapper", None)
    if isinstance(value, dict) and list(value) == [wrapper]:
        value = value[wrapper]
    try:
        return msgspec.convert(value, body_type)
    except msgspec.ValidationError as error:
        raise Invalid(_in_plain_words(str(error), _type_info(body_type))) from None
    except UnicodeEncodeError as error:
        # msgspec cannot look up a field's name that holds a lone surrogate, such as "\ud800".
        control = control_in(error.object)
        raise Invalid(f"the body must not hold control characters, such as {control}") from None


def _parse(data: bytes) -> Any:
    """Parse with `json`, since msgspec would accept a repeated key and refuse a byte order mark."""
    try:
        value = json.loads(data, object_pairs_hook=_without_repeats)
        if _is_shallow(value):
            return value
    except RecursionError:
        pass
    except ValueError as error:
        raise Invalid(f"the body is not JSON: {printable(error, 100)}") from None
    raise Invalid(f"the body is nested too deeply: the limit is {MAX_DEPTH} levels")


def _is_shallow(value: object, levels: int = MAX_DEPTH) -> bool:
    if not isinstance(value, list | dict):
        return True
    members = value.values() if isinstance(value, dict) else value
    return levels > 0 and all(_is_shallow(member, levels - 1) for member in members)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members:
            raise Invalid(f"the body gives {inputs.shown(key)} twice in one object")
        members[key] = value
    return members


def _checked(value: Any, kind: inspect.Type, name: str) -> Any:
    """Apply each `checked_by` in a field's type, also within `X | None` and `list[X]`."""
    if value is None or value is msgspec.UNSET:
        return value
    match kind:
        case inspect.Metadata(type=inner, extra=extra):
            value = _checked(value, inner, name)
            return extra["check"](value, name) if extra else value
        case inspect.UnionType(types=choices):
            return functools.reduce(lambda given, each: _checked(given, each, name), choices, value)
        case inspect.ListType(item_type=inner):
            return [_checked(each, inner, f"entry {n} of {name}") for n, each in enumerate(value)]
    return value


def _fields(kind: Any) -> dict[str, inspect.Type]:
    return {field.name: field.type for field in kind.fields}


#: msgspec's errors have no fields, only text such as "Expected `str`, got `int` - at `$[0].name`".
#: The rest of this module rewords that text. An error that it does not know keeps msgspec's words.
_ERROR = re.compile(r"(?P<problem>.*?)( - at `\$(?P<path>[\w.\[\]]*)`)?", re.DOTALL)
_STEP = re.compile(r"\.(\w+)|\[(\d+|\.\.\.)\]")
_JSON_TYPES = {
    "object": "an object",
    "array": "a list",
    "str": "a string",
    "int": "a whole number",
    "float": "a decimal number",
    "bool": "true or false",
}


def _in_plain_words(error: str, body: inspect.Type) -> str:
    # `_follow` can fail: an unknown field's name may look like a path, which the type then lacks.
    with contextlib.suppress(LookupError, AttributeError):
        if parts := _ERROR.fullmatch(error):
            place, kind = _follow(parts["path"] or "", body)
            return f"{place} {_reworded(parts['problem'], kind)}"
    return f"the body is not valid: {printable(error, 200)}"


def _follow(path: str, kind: Any) -> tuple[str, Any]:
    """The name of the place in the body that the path leads to, and the type that belongs there."""
    place = "the body"
    for field, index in _STEP.findall(path):
        if field:
            place, kind = field, _fields(_within(kind, inspect.StructType))[field]
        elif index == "...":
            place, kind = f"a value of {place}", _within(kind, inspect.DictType).value_type
        else:
            place, kind = f"entry {index} of {place}", _within(kind, inspect.ListType).item_type
    return place, kind


def _within(kind: Any, wanted: type) -> Any:
    """Look through annotations and unions: the list within `list[X] | None`, for example."""
    if isinstance(kind, inspect.Metadata):
        return _within(kind.type, wanted)
    if isinstance(kind, inspect.UnionType):
        return next(filter(None, (_within(each, wanted) for each in kind.types)), None)
    return kind if isinstance(kind, wanted) else None


def _reworded(problem: str, kind: Any) -> str:
    if found := re.fullmatch(r"Object contains unknown field `(.*)`", problem, re.DOTALL):
        known = ", ".join(_fields(_within(kind, inspect.StructType)))
        return f"has the unknown field {inputs.shown(found[1])}; it takes {known}"
    if found := re.fullmatch(r"Object missing required field `(\w+)`", problem):
        return f"lacks {found[1]}"
    if found := re.fullmatch(r"Invalid enum value (.*)", problem):
        allowed = " or ".join(_within(kind, inspect.LiteralType).values)
        return f"must be {allowed}, not {printable(found[1], 80)}"
    if found := re.fullmatch(r"Expected `(.*)`, got `(\w+)`", problem):
        # The only strings that a Flag takes are "true" and "false", so they need no mention.
        names = found[1].replace("bool | str", "bool").removesuffix(" | null").split(" | ")
        wanted = " or ".join(_JSON_TYPES[name] for name in names)
        return f"must be {wanted}, not {_JSON_TYPES.get(found[2], found[2])}"
    if re.fullmatch(r"Expected `(array|object)` of length >= 1", problem):
        return "must not be empty"
    if found := re.fullmatch(r"Expected `(?:array|object)` of length <= (\d+)", problem):
        return f"has too many entries: the limit is {found[1]}"
    raise LookupError(problem)
