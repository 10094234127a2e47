"""Every route, with the policy rule that guards it. Each is served with and without `/v2`."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial

from accel_agent.api import health, versions
from accel_agent.api.accel import (
    audit,
    capacity,
    history,
    hosts,
    inventory,
    maintenance,
    profile_check,
    profile_writer,
    usage,
)
from accel_agent.api.http.call import Json
from accel_agent.api.v2 import attributes, deployables, devices, profiles, requests


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    #: Takes the Call, and the fields of the path by name.
    handler: Callable[..., Json | None]
    #: None for the few that need no token.
    rule: str | None
    status: int = 200
    #: The query parameters that it takes.
    query: Collection[str] = ()


def _read(path: str, handler: Callable[..., Json], rule: str, *filters: str) -> Route:
    return Route("GET", path, handler, rule, query=filters)


def _list(path: str, handler: Callable[..., Json], rule: str, *filters: str) -> Route:
    return _read(path, handler, rule, *filters, "limit", "marker")


def _switch(path: str, handler: Callable[..., Json], rule: str) -> list[Route]:
    """The handler is first told whether to disable."""
    actions = ("disable", "enable")
    return [Route("POST", f"{path}/{a}", partial(handler, a == "disable"), rule) for a in actions]


PUBLIC = [
    Route("GET", "/", versions.root, None),
    Route("GET", "/v2", versions.version, None),
    Route("GET", "/healthcheck", health.check, None),
    Route("HEAD", "/healthcheck", health.check, None),
]

_DEPLOYABLE = "/deployables/{device}"
_PROFILES = "/device_profiles"
_REQUESTS = "/accelerator_requests"

GUARDED = [
    # Cyborg's v2 API.
    _list("/devices", devices.index, "device:read", *devices.FILTERS),
    Route("GET", "/devices/{device}", devices.show, "device:read"),
    Route("POST", "/devices/{device}/disable", devices.disable, "device:disable", 204),
    Route("POST", "/devices/{device}/enable", devices.enable, "device:disable", 204),
    _list("/deployables", deployables.index, "deployable:read", *deployables.FILTERS),
    Route("GET", _DEPLOYABLE, deployables.show, "deployable:read"),
    Route("PATCH", _DEPLOYABLE + "/program", deployables.program, "deployable:program"),
    Route("PATCH", _DEPLOYABLE + "/program/{repeated}", deployables.program, "deployable:program"),
    _list("/attributes", attributes.index, "attribute:read", *attributes.FILTERS),
    Route("POST", "/attributes", attributes.create, "attribute:write", 201),
    Route("GET", "/attributes/{attribute}", attributes.show, "attribute:read"),
    Route("DELETE", "/attributes/{attribute}", attributes.delete, "attribute:write", 204),
    _list(_PROFILES, profiles.index, "profile:read", "name"),
    Route("POST", _PROFILES, profiles.create, "profile:write", 201),
    Route("DELETE", _PROFILES, profiles.delete_many, "profile:write", 204, ["value", "force"]),
    Route("GET", _PROFILES + "/{profile}", profiles.show, "profile:read"),
    Route("DELETE", _PROFILES + "/{profile}", profiles.delete, "profile:write", 204, ["force"]),
    _list(_REQUESTS, requests.index, "request:read", *requests.FILTERS),
    Route("POST", _REQUESTS, requests.create, "request:write", 201),
    Route("PATCH", _REQUESTS, requests.patch, "request:bind", 202),
    Route("DELETE", _REQUESTS, requests.delete_many, "request:write", 204, ["arqs", "instance"]),
    Route("GET", _REQUESTS + "/{request}", requests.show, "request:read"),
    Route("PATCH", _REQUESTS + "/{request}", requests.patch, "request:bind", 202),
    Route("DELETE", _REQUESTS + "/{request}", requests.delete, "request:write", 204),
    # Ours, for `openstack accel`.
    _list("/accel/devices", inventory.list_devices, "inventory:read", *inventory.DEVICE_FILTERS),
    Route("GET", "/accel/devices/{device}", inventory.show_device, "inventory:read"),
    Route("DELETE", "/accel/devices/{device}", inventory.purge, "device:purge"),
    *_switch("/accel/devices/{device}", maintenance.change_device, "device:disable"),
    *_switch("/accel/maintenance", maintenance.change_many, "device:disable"),
    _read("/accel/devices/{device}/history", history.of_device, "history:read", *history.FILTERS),
    Route("POST", "/accel/devices/{device}/clear", maintenance.clear_device, "device:clear"),
    Route("POST", "/accel/devices/{device}/clean", maintenance.clean_device, "device:clean"),
    Route("POST", "/accel/maintenance/clear", maintenance.clear_many, "device:clear"),
    Route("POST", "/accel/maintenance/clean", maintenance.clean_many, "device:clean"),
    _list("/accel/hosts", hosts.index, "inventory:read"),
    Route("GET", "/accel/hosts/{host}", hosts.show, "inventory:read"),
    Route("DELETE", "/accel/hosts/{host}", hosts.delete, "host:delete"),
    *_switch("/accel/hosts/{host}", maintenance.change_host, "host:disable"),
    Route("POST", "/accel/hosts/{host}/clear", hosts.clear, "host:clear"),
    Route("POST", "/accel/hosts/{host}/identify", hosts.identify, "host:clear"),
    Route("POST", "/accel/hosts/{host}/sync", hosts.sync, "host:sync"),
    _list("/accel/capacity", capacity.index, "inventory:read", *capacity.FILTERS),
    _list("/accel/requests", inventory.list_requests, "inventory:read", *inventory.REQUEST_FILTERS),
    _list("/accel/audit", audit.index, "inventory:read", "host"),
    Route("POST", "/accel/audit/free", audit.free, "audit:free"),
    _list("/accel/profiles", profile_check.index, "profile:check"),
    Route("POST", "/accel/profiles", profile_writer.create, "profile:write", 201),
    Route(
        "DELETE",
        "/accel/profiles/{profile}",
        profiles.delete_and_tell,
        "profile:write",
        200,
        ["force"],
    ),
    Route("GET", "/accel/profiles/{profile}/fit", profile_check.show, "profile:check"),
    _list("/accel/instances", usage.held, "usage:read", "project"),
    Route("GET", "/accel/instances/{instance}", history.of_instance, "history:read"),
    _read("/accel/usage", usage.index, "usage:read", *usage.FILTERS),
]
