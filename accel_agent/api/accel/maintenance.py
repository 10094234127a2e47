"""Disable, enable, clear and clean devices: one, several by name, or all that filters choose."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from sqlalchemy.orm import Session

from accel_agent.api.accel import device_filters, inventory
from accel_agent.api.holders import Holders, Reader
from accel_agent.api.http import device_lookup, parameters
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
#: What filters hold devices under, so that they neither overwrite nor end a hold on one card.
BULK_TAG = "bulk"
_CHOICE_FIELDS = ("devices", "filters", "dry_run")


def change_device(disable: bool, call: Call, device: str) -> Json:
    reason, tag, _ = _read(call, disable)
    return asdict(call.operations.set_devices_disabled((call.device_uuid(device),), reason, tag)[0])


def change_host(disable: bool, call: Call, host: str) -> Json:
    reason, tag, _ = _read(call, disable)
    if tag is None:
        return asdict(call.operations.set_host_disabled(host, reason))
    name = call.transact(lambda session: listings.host_named(session, host).name)
    uuids = tuple(each.device.uuid for each in _select(call, {"host": name}, []))
    effects = call.operations.set_devices_disabled(uuids, reason, tag)
    notes = dict.fromkeys(effect.note for effect in effects if effect.note)
    return asdict(Effect(applied=all(e.applied for e in effects), note="; ".join(notes)))


def change_many(disable: bool, call: Call) -> Json:
    reason, tag, body = _read(call, disable, *_CHOICE_FIELDS)
    choice = _choose(call, body)
    if tag is None and choice.filters:
        tag = BULK_TAG if disable else parameters.tag(choice.filters.get("tagged", BULK_TAG))
    if choice.dry_run or not choice.devices:
        effects = (Effect(applied=False, note="nothing was changed"),) * len(choice.devices)
    else:
        effects = call.operations.set_devices_disabled(choice.uuids, reason, tag)
    views = [
        {"name": each.name, "uuid": each.device.uuid, "former_reason": _reason(each.device, tag)}
        | asdict(effect)
        for each, effect in zip(choice.devices, effects, strict=True)
    ]
    return {"devices": views, "tag": tag, "unknown": choice.unknown}


def clear_device(call: Call, device: str) -> Json:
    body = _body(call, "data_erased", "dry_run")
    flags = _flag(body, "data_erased"), True, _flag(body, "dry_run")
    return _only(call.operations.clear_devices((call.device_uuid(device),), *flags))


def clean_device(call: Call, device: str) -> Json:
    dry_run = _flag(_body(call, "dry_run"), "dry_run")
    return _only(call.operations.clean_devices((call.device_uuid(device),), True, dry_run))


def clear_many(call: Call) -> Json:
    body = _body(call, "data_erased", *_CHOICE_FIELDS)
    data_erased = _flag(body, "data_erased")
    choice = _choose(call, body)
    by_name = not choice.filters
    # Filters pass over the devices that have nothing to end, so that a repeated call is empty.
    ending = {Hold.NEW} if data_erased else CLEARABLE - {Hold.CHANGED, Hold.ALLOCATED}
    choice.devices = [d for d in choice.devices if by_name or ending & d.device.holds.keys()]
    changes = choice.uuids and call.operations.clear_devices(
        choice.uuids, data_erased, by_name, choice.dry_run
    )
    return _changes(choice, changes or ())


def clean_many(call: Call) -> Json:
    choice = _choose(call, _body(call, *_CHOICE_FIELDS))
    by_name = not choice.filters
    choice.devices = [d for d in choice.devices if by_name or Hold.NEW in d.device.holds]
    changes = choice.uuids and call.operations.clean_devices(choice.uuids, by_name, choice.dry_run)
    return _changes(choice, changes or ())


@dataclass
class _Choice:
    """The devices that a body's names and filters choose together."""

    devices: list[Listed]
    filters: dict[str, str]
    #: Name to why no device has it.
    unknown: dict[str, str]
    dry_run: bool

    @property
    def uuids(self) -> tuple[str, ...]:
        return tuple(each.device.uuid for each in self.devices)


def _choose(call: Call, body: Json) -> _Choice:
    given = inputs.fields(body.get("filters") or {}, "filters", [], device_filters.FILTERS)
    filters = {
        name: str(value) if isinstance(value, bool) else inputs.line(value, name, 4000)
        for name, value in given.items()
    }
    names = inputs.items(body["devices"], "devices", MAX_DEVICES) if body.get("devices") else []
    if not (names or filters):
        raise Invalid("name devices, or give a filter; the host `*` chooses all")
    uuids, unknown = [], {}

    def identify(session: Session) -> None:
        for name in (inputs.line(name, "each device", 1000) for name in names):
            try:
                uuids.append(device_lookup.identify(session, name))
            except NotFound as error:
                unknown[name] = str(error)

    call.transact(identify)
    chosen = _select(call, filters, uuids) if uuids or not names else []
    return _Choice(chosen, filters, unknown, _flag(body, "dry_run"))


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


def _body(call: Call, *known: str) -> Json:
    return inputs.fields(call.body(if_empty={}) or {}, "the body", [], known)


def _flag(body: Json, name: str) -> bool:
    return parameters.flag(body.get(name, False), name)


def _reason(device: DeviceRow, tag: str | None) -> str | None:
    return (device.tags or {}).get(tag) if tag else device.holds.get(Hold.DISABLED)


def _read(call: Call, disable: bool, *more: str) -> tuple[str | None, str | None, Json]:
    known = ["reason", "tag", *more] if disable else ["tag", *more]
    body = _body(call, *known)
    tag = None if body.get("tag") is None else parameters.tag(body["tag"])
    if body.get("reason") is None:
        return devices.default_reason(call) if disable else None, tag, body
    return inputs.line(body["reason"], "reason", MAX_REASON_LENGTH), tag, body


def _select(call: Call, filters: dict[str, str], uuids: list[str]) -> list[Listed]:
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
