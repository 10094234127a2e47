"""Versioned objects for the wire, derived from the dataclasses so that the two cannot drift."""

import dataclasses
import functools
import types
import typing
from collections.abc import Mapping
from typing import Any

from oslo_utils import versionutils
from oslo_versionedobjects import base, fields

from accel_agent.rpc import messages

_PREFIX = "accel"
_SCALARS = {str: fields.String, int: fields.Integer, float: fields.Float, bool: fields.Boolean}


class WireObject(base.VersionedObject):
    """A field that has its default value is left unset, and so is not sent."""

    OBJ_PROJECT_NAMESPACE = "accel_agent"
    OBJ_SERIAL_NAMESPACE = _PREFIX
    plain: typing.ClassVar[type[Any]]
    defaults: typing.ClassVar[dict[str, object]]
    since: typing.ClassVar[dict[str, tuple[int, ...]]]
    #: Each field's name, by the attribute in which the library keeps the field's value.
    stored: typing.ClassVar[dict[str, str]]


OBJECTS: dict[type, type[WireObject]] = {}


def register(plain: type[Any]) -> type[WireObject]:
    """Make the versioned object for a dataclass, and for the dataclasses in its fields."""
    hints = typing.get_type_hints(plain)
    members = dataclasses.fields(plain)
    body = {
        "VERSION": messages.PROTOCOL,
        "fields": {member.name: _field(hints[member.name]) for member in members},
        "plain": plain,
        "defaults": {
            member.name: member.default_factory()
            if callable(member.default_factory)
            else member.default
            for member in members
        },
        "since": {member.name: _numbers(member.metadata.get("since", "1.0")) for member in members},
        "stored": {base._get_attrname(member.name): member.name for member in members},
    }
    OBJECTS[plain] = type(f"Accel{plain.__name__}", (WireObject,), body)
    base.VersionedObjectRegistry.register(OBJECTS[plain])
    return OBJECTS[plain]


def to_wire(value: object, version: str) -> Any:
    """JSON-ready data that a peer of this protocol version can read.

    This is what the versioned object's `obj_to_primitive` would give. Building the objects first
    would take a seventh of the conductor's time, and the receiver checks every field anyway.
    """
    if isinstance(value, tuple):
        return [to_wire(item, version) for item in value]
    if (twin := OBJECTS.get(type(value))) is None:
        return dict(value) if isinstance(value, Mapping) else value
    limit = _numbers(version)
    data = {
        name: to_wire(member, version)
        for name, default in twin.defaults.items()
        if (member := getattr(value, name)) != default and twin.since[name] <= limit
    }
    return {
        f"{_PREFIX}.name": twin.obj_name(),
        f"{_PREFIX}.namespace": twin.OBJ_PROJECT_NAMESPACE,
        f"{_PREFIX}.version": version,
        f"{_PREFIX}.data": data,
    }


def from_wire(value: object) -> Any:
    if isinstance(value, list):
        return tuple(from_wire(item) for item in value)
    if isinstance(value, dict):
        return _to_plain(WireObject.obj_from_primitive(value))
    return value


def is_served(version: str) -> bool:
    return _numbers(version) >= _numbers(messages.OLDEST_PROTOCOL)


@functools.lru_cache(maxsize=8)
def _numbers(version: str) -> tuple[int, ...]:
    return versionutils.convert_version_to_tuple(version)


def _field(hint: Any) -> "fields.Field[Any]":  # Generic from oslo.versionedobjects 3.10.
    nullable = typing.get_origin(hint) in (types.UnionType, typing.Union)
    return fields.Field(_field_type(typing.get_args(hint)[0] if nullable else hint), nullable)


def _field_type(hint: Any) -> "fields.FieldType[Any]":
    origin = typing.get_origin(hint)
    if origin is typing.Literal:
        return fields.String()
    if origin is tuple:
        return fields.List(_field_type(typing.get_args(hint)[0]))
    if origin is Mapping:
        return fields.Dict(_field_type(typing.get_args(hint)[1]))
    if hint in _SCALARS:
        return typing.cast("fields.FieldType[Any]", _SCALARS[hint]())
    return fields.Object((OBJECTS.get(hint) or register(hint)).obj_name())


def _to_plain(value: Any) -> Any:
    if isinstance(value, WireObject):
        # Most fields are unset, and asking the library about each would double a message's cost.
        names, attributes = value.stored, vars(value).items()
        return value.plain(**{names[at]: _to_plain(each) for at, each in attributes if at in names})
    if isinstance(value, list):
        return tuple(_to_plain(item) for item in value)
    return dict(value) if isinstance(value, dict) else value


for _message in (
    messages.Report,
    messages.Admission,
    messages.Directives,
    messages.Outcome,
    messages.Target,
    messages.Change,
    messages.Sighting,
    messages.PrecheckResult,
):
    register(_message)
