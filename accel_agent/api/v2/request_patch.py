"""Read the body of a PATCH of accelerator requests."""

from accel_agent.api.http.call import Call
from accel_agent.api.http.errors import NotAcceptable
from accel_agent.common import inputs
from accel_agent.common.errors import Invalid
from accel_agent.rpc.messages import Target
from accel_agent.units.profile_groups import MAX_UNITS

_PLACE = ("/hostname", "/device_rp_uuid", "/instance_uuid")
_PROJECT = "/project_id"


def read(call: Call, only: str | None) -> dict[str, Target | None]:
    """By request UUID, where to bind it, or None to unbind it."""
    patches = inputs.mapping(call.body(), "the body")
    inputs.items(list(patches), "the body", MAX_UNITS)
    targets = {}
    for key, patch in patches.items():
        uuid = inputs.uuid(key, "each key of the body")
        if only is not None and uuid != only.lower():
            raise Invalid(f"the body names {uuid}, which is not the request in the path")
        if uuid in targets:
            raise Invalid(f"the body names {uuid} twice")
        targets[uuid] = _target(call, uuid, patch)
    if len({target is None for target in targets.values()}) > 1:
        raise Invalid("one PATCH must bind all of its requests, or unbind them all")
    return targets


def _target(call: Call, uuid: str, patch: object) -> Target | None:
    what = f"the patch of {uuid}"
    values, ops = {}, set()
    for change in inputs.items(patch, what, len(_PLACE) + 1):
        change = inputs.fields(change, what, ["op", "path"], ["value"])
        op, path = change["op"], change["path"]
        if op not in ("add", "remove"):
            raise Invalid(f"{what} has the op {inputs.shown(op)}: add binds, and remove unbinds")
        if path not in (*_PLACE, _PROJECT):
            raise Invalid(f"{what} has the path {inputs.shown(path)}: use {', '.join(_PLACE)}")
        if path in values:
            raise Invalid(f"{what} gives {path} twice")
        if path == _PROJECT and call.minor < 1:
            raise NotAcceptable(f"{_PROJECT} needs microversion 2.1")
        ops.add(op)
        values[path] = change.get("value")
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
