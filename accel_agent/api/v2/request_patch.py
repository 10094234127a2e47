"""Read the body of a PATCH of accelerator requests."""

from typing import Annotated, Any, Literal

from msgspec import Meta

from accel_agent.api.http import bodies
from accel_agent.api.http.call import Call
from accel_agent.api.http.errors import NotAcceptable
from accel_agent.common import inputs
from accel_agent.common.errors import Invalid
from accel_agent.rpc.messages import Target
from accel_agent.units.profile_groups import MAX_UNITS

_PLACE = ("/hostname", "/device_rp_uuid", "/instance_uuid")
_PROJECT = "/project_id"


class PatchOperation(bodies.Body):
    """`add` binds, and `remove` unbinds. `/project_id` needs microversion 2.1."""

    op: Literal["add", "remove"]
    path: Literal["/hostname", "/device_rp_uuid", "/instance_uuid", "/project_id"]
    #: What the value must be depends on the path. The op `remove` ignores it.
    value: Any = None


_Patch = Annotated[list[PatchOperation], Meta(min_length=1, max_length=len(_PLACE) + 1)]
#: The keys are the requests' UUIDs.
Patches = Annotated[
    dict[str, _Patch],
    Meta(
        min_length=1, max_length=MAX_UNITS, extra_json_schema={"propertyNames": {"format": "uuid"}}
    ),
]


def targets(call: Call, patches: Patches, only: str | None) -> dict[str, Target | None]:
    """For each request's UUID, where to bind it, or None to unbind it.

    `only` is the request that the path names, if it names one.
    """
    found = {}
    for key, patch in patches.items():
        uuid = inputs.uuid(key, "each key of the body")
        if only is not None and uuid != only.lower():
            raise Invalid(f"the body names {uuid}, which is not the request in the path")
        if uuid in found:
            raise Invalid(f"the body names {uuid} twice")
        found[uuid] = _target(call, uuid, patch)
    if len({target is None for target in found.values()}) > 1:
        raise Invalid("one PATCH must bind all of its requests, or unbind them all")
    return found


def _target(call: Call, uuid: str, patch: _Patch) -> Target | None:
    what = f"the patch of {uuid}"
    values: dict[str, Any] = {}
    for operation in patch:
        path = operation.path
        if path in values:
            raise Invalid(f"{what} gives {path} twice")
        if path == _PROJECT and call.minor < 1:
            raise NotAcceptable(f"{_PROJECT} needs microversion 2.1")
        values[path] = operation.value
    ops = {operation.op for operation in patch}
    if len(ops) > 1:
        raise Invalid(f"{what} both adds and removes")
    if missing := [path for path in _PLACE if path not in values]:
        raise Invalid(f"{what} lacks {' and '.join(missing)}")
    if ops == {"remove"}:
        return None
    project = inputs.line(values[_PROJECT], _PROJECT) if _PROJECT in values else None
    if project not in (None, call.context.project_id):
        call.require("request:any_project")
    return Target(
        request_uuid=uuid,
        instance_uuid=inputs.uuid(values["/instance_uuid"], "/instance_uuid"),
        provider_uuid=inputs.uuid(values["/device_rp_uuid"], "/device_rp_uuid"),
        hostname=inputs.line(values["/hostname"], "/hostname"),
        project_id=project,
        by_admin=call.may("request:any_project") or "service" in call.context.roles,
    )
