"""Disable, enable, clear and clean devices: one, several by name, or all that filters choose."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Annotated

from msgspec import Meta
from sqlalchemy.orm import Session

from accel_agent.api.accel import device_filters, inventory
from accel_agent.api.holders import Holders, Reader
from accel_agent.api.http import bodies, device_lookup, parameters
from accel_agent.api.http.call import Call, Json
from accel_agent.api.v2 import devices
from accel_agent.common import inputs
from accel_agent.common.errors import Conflict, Invalid, NotFound, Unavailable
from accel_agent.db import listings
from accel_agent.db.listings import Listed
from accel_agent.db.models import DeviceRow
from accel_agent.db.paging import Page
from accel_agent.records.holds import CLEARABLE, Hold
from accel_agent.rpc.messages import Change, Effect

MAX_REASON_LENGTH = 1000
MAX_DEVICES = 2000
#: The default tag when filters choose the devices. With it, enabling a whole rack does not enable
#: a card that an operator disabled by name, and disabling the rack keeps that card's reason.
BULK_TAG = "bulk"

_Reason = Annotated[str, bodies.line(MAX_REASON_LENGTH)]
_Tag = Annotated[
    str,
    bodies.checked_by(lambda tag, _: parameters.tag(tag), pattern=f"^{parameters.TAG.pattern}$"),
]
_DeviceName = Annotated[str, bodies.line(1000)]


class EnableOne(bodies.Body):
    tag: _Tag | None = None


class DisableOne(EnableOne):
    reason: _Reason | None = None


class CleanOne(bodies.Body):
    dry_run: bodies.Flag = False


class ClearOne(CleanOne):
    data_erased: bodies.Flag = False


class ManyDevices(bodies.Body):
    """Give `devices`, `filters` or both. With both, a device must be named and fit the filters."""

    devices: Annotated[list[_DeviceName], Meta(max_length=MAX_DEVICES)] | None = None
    filters: device_filters.DeviceFilters | None = None
    dry_run: bodies.Flag = False


class EnableMany(ManyDevices):
    tag: _Tag | None = None


class DisableMany(EnableMany):
    reason: _Reason | None = None


class ClearMany(ManyDevices):
    data_erased: bodies.Flag = False


def disable_device(call: Call, device: str, body: DisableOne) -> Json:
    return _set_device(call, device, body.reason or devices.default_reason(call), body.tag)


def enable_device(call: Call, device: str, body: EnableOne) -> Json:
    return _set_device(call, device, None, body.tag)


def disable_host(call: Call, host: str, body: DisableOne) -> Json:
    return _set_host(call, host, body.reason or devices.default_reason(call), body.tag)


def enable_host(call: Call, host: str, body: EnableOne) -> Json:
    return _set_host(call, host, None, body.tag)


def disable_many(call: Call, body: DisableMany) -> Json:
    return _set_many(call, body, body.reason or devices.default_reason(call))


def enable_many(call: Call, body: EnableMany) -> Json:
    return _set_many(call, body, None)


def _set_device(call: Call, device: str, reason: str | None, tag: str | None) -> Json:
    """A reason disables, and None enables. The same goes for `_set_host` and `_set_many`."""
    return asdict(call.operations.set_devices_disabled((call.device_uuid(device),), reason, tag)[0])


def _set_host(call: Call, host: str, reason: str | None, tag: str | None) -> Json:
    if tag is None:
        return asdict(call.operations.set_host_disabled(host, reason))
    name = call.transact(lambda session: listings.host_named(session, host).name)
    uuids = tuple(each.device.uuid for each in _select(call, {"host": name}, []))
    effects = call.operations.set_devices_disabled(uuids, reason, tag)
    notes = dict.fromkeys(effect.note for effect in effects if effect.note)
    return asdict(Effect(applied=all(e.applied for e in effects), note="; ".join(notes)))


def _set_many(call: Call, body: EnableMany, reason: str | None) -> Json:
    choice, tag = _choose(call, body), body.tag
    if tag is None and choice.filters:
        tag = BULK_TAG if reason else parameters.tag(choice.filters.get("tagged", BULK_TAG))
    if body.dry_run or not choice.devices:
        effects = (Effect(applied=False, note="nothing was changed"),) * len(choice.devices)
    else:
        effects = call.operations.set_devices_disabled(choice.uuids, reason, tag)
    views = [
        {"name": each.name, "uuid": each.device.uuid, "former_reason": _reason(each.device, tag)}
        | asdict(effect)
        for each, effect in zip(choice.devices, effects, strict=True)
    ]
    return {"devices": views, "tag": tag, "unknown": choice.unknown}


def clear_device(call: Call, device: str, body: ClearOne) -> Json:
    uuids = (call.device_uuid(device),)
    return _only(call.operations.clear_devices(uuids, body.data_erased, True, body.dry_run))


def clean_device(call: Call, device: str, body: CleanOne) -> Json:
    return _only(call.operations.clean_devices((call.device_uuid(device),), True, body.dry_run))


def clear_many(call: Call, body: ClearMany) -> Json:
    choice = _choose(call, body)
    by_name = not choice.filters
    # With filters, skip devices that have no hold for this call to end, so a repeat lists none.
    ending = {Hold.NEW} if body.data_erased else CLEARABLE - {Hold.CHANGED, Hold.ALLOCATED}
    choice.devices = [d for d in choice.devices if by_name or ending & d.device.holds.keys()]
    changes = choice.uuids and call.operations.clear_devices(
        choice.uuids, body.data_erased, by_name, body.dry_run
    )
    return _changes(choice, changes or ())


def clean_many(call: Call, body: ManyDevices) -> Json:
    choice = _choose(call, body)
    by_name = not choice.filters
    choice.devices = [d for d in choice.devices if by_name or Hold.NEW in d.device.holds]
    changes = choice.uuids and call.operations.clean_devices(choice.uuids, by_name, body.dry_run)
    return _changes(choice, changes or ())


@dataclass
class _Choice:
    """The devices that a body's names and filters choose together."""

    devices: list[Listed]
    filters: dict[str, str]
    #: The given names that match no device, each with the error's message.
    unknown: dict[str, str]

    @property
    def uuids(self) -> tuple[str, ...]:
        return tuple(each.device.uuid for each in self.devices)


def _choose(call: Call, body: ManyDevices) -> _Choice:
    names, filters = body.devices or [], body.filters.as_query() if body.filters else {}
    if not (names or filters):
        raise Invalid("name devices, or give a filter; the host `*` chooses all")
    uuids, unknown = [], {}

    def identify(session: Session) -> None:
        for name in names:
            try:
                uuids.append(device_lookup.identify(session, name))
            except NotFound as error:
                unknown[name] = str(error)

    call.transact(identify)
    chosen = _select(call, filters, uuids) if uuids or not names else []
    return _Choice(chosen, filters, unknown)


def _only(changes: Sequence[Change]) -> Json:
    [change] = changes
    if change.refusal:
        raise Conflict(change.effect.note, change.refusal)
    return _view(change)


def _changes(choice: _Choice, changes: Sequence[Change]) -> Json:
    views = [
        {
            "name": each.name,
            "uuid": each.device.uuid,
            "model": each.device.model_name,
            "serial": each.device.spec.serial,
            "reason": each.device.reasons(),
            "error_code": change.refusal and f"accel.{change.refusal}",
        }
        | _view(change)
        for each, change in zip(choice.devices, changes, strict=True)
    ]
    return {"devices": views, "unknown": choice.unknown}


def _view(change: Change) -> Json:
    return asdict(change.effect) | {"changed": change.changed, "ended": change.ended}


def _reason(device: DeviceRow, tag: str | None) -> str | None:
    return (device.tags or {}).get(tag) if tag else device.holds.get(Hold.DISABLED)


def _select(call: Call, filters: dict[str, str], uuids: list[str]) -> list[Listed]:
    filters = device_filters.with_project_id(call, filters)

    def read(session: Session) -> listings.Listing:
        named = [DeviceRow.uuid.in_(uuids)] if uuids else []
        conditions = device_filters.conditions(filters, session)
        return listings.devices(session, Page(MAX_DEVICES), *named, *conditions)

    listing = call.transact(read)
    if listing.next_marker is not None:
        raise Invalid(f"the filters choose more than the limit of {MAX_DEVICES} devices")
    chosen = listing.devices
    if inventory.wants_free(filters):
        held, reader = Holders(listing), Reader()
        held.read(call.placement, reader)
        if reader.problem:
            raise Unavailable(f"only Placement knows which are free: {reader.problem}")
        chosen = [each for each in chosen if not held.of(each)]
    if not chosen:
        shown = ", ".join(f"{name} {inputs.shown(value)}" for name, value in filters.items())
        raise NotFound(f"no device fits all of these filters: {shown}")
    return sorted(chosen, key=lambda each: (each.host, each.name))
