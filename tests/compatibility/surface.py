"""The RPC objects and methods, and the notifications' payloads, as text: one promise a line."""

import dataclasses
import inspect

from accel_agent.conductor.telemetry import notifications
from accel_agent.rpc import interfaces, objects


def describe():
    lines = []
    for plain, twin in objects.OBJECTS.items():
        for name, field in twin.fields.items():
            default = twin.defaults[name]
            lines.append(
                f"{twin.obj_name()}.{name}: {_type(field)}"
                + ("" if default is dataclasses.MISSING else f" = {_default(default)}")
                + " since {}.{}".format(*twin.since[name])
            )
        assert {member.name for member in dataclasses.fields(plain)} == set(twin.fields)
    for interface in (interfaces.Reports, interfaces.Operations, interfaces.Agent):
        for name, method in inspect.getmembers(interface, inspect.isfunction):
            if not name.startswith("_"):
                lines.append(f"{interface.__name__}.{name}{inspect.signature(method)}")
    return sorted(lines)


def describe_payloads():
    return sorted(
        f"{payload.obj_name()}.{name}: {_type(field)} in {payload.VERSION}"
        for payload in notifications._Payload.__subclasses__()
        for name, field in payload.fields.items()
    )


def _default(value):
    return f"{type(value).__name__}()" if dataclasses.is_dataclass(value) else repr(value)


def _type(field):
    kind = field._type
    name = getattr(kind, "_obj_name", None) or type(kind).__name__
    if element := getattr(kind, "_element_type", None):
        name += f"[{_type(element)}]"
    return name + ("?" if field.nullable else "")
