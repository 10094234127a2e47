"""Read every provider that has inventory, with its members, quickly enough for a whole cloud.

This module selects columns, because loading ORM rows takes ten times as long. Providers with the
same hardware in the same state share one kind, so a caller need only count each kind once.
"""

import functools
import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
import sqlalchemy as sa
from sqlalchemy.orm import Session

from accel_agent import units
from accel_agent.common import names
from accel_agent.db import products, queries, types
from accel_agent.db.listings import Condition
from accel_agent.db.models import Attachment, Attribute, DeviceRow, Host
from accel_agent.records.holds import Hold, State
from accel_agent.units import Member, Use
from accel_drivers.model import Link, Shape

_SEPARATOR = "\x1f"
#: An attachment's class, its first slice, and "bound" if it is a binding with an allocation.
_AttachmentColumns = tuple[str, str, str]


class ProviderKind:
    """The hardware and the state that several providers share. Kinds are compared by identity."""

    def __init__(self, device: "_Device", members: Sequence[Member]) -> None:
        self.model, self.product, self.members = device.model, device.product or None, members
        self._vgpu = products.Vgpu(device.vgpu_type or None, device.mdev_type or None)
        self.classes = units.available(members)
        self.traits = units.shared_traits(members) | {names.MANAGED}

    def largest(self, resource_class: str, claimed: Mapping[str, int]) -> int:
        """The most units that one instance could get, beside the units that are `claimed`."""
        now, turns = self.classes[resource_class], self.classes.get(names.TURN)
        most = min(now.offered - claimed.get(resource_class, 0), now.max_unit)
        return min(most, turns.offered - claimed.get(names.TURN, 0)) if turns else most

    @functools.cached_property
    def vgpus(self) -> dict[str, products.Vgpu]:
        """The vGPU type of each resource class. In a pool, each size has a type of its own."""
        found = dict.fromkeys(self.classes, self._vgpu)
        shapes = (shape for member in self.members for shape in member.shapes)
        # A shape has no handles on a card where it cannot be read now. Sort the shapes that have
        # handles last, so that their mdev type is the one that stays.
        for shape in sorted(shapes, key=lambda shape: bool(shape.handles)):
            mdev_type = shape.handles[0].mdev_type if shape.handles else None
            found[shape.resource_class] = products.of_size(shape.resource_class, mdev_type)
        return found


class RecordedProvider(NamedTuple):
    uuid: str
    host: str
    root_uuid: str | None
    kind: ProviderKind


class _Device(NamedTuple):
    """The columns that describe a device and decide what is free on it, as text."""

    resource_class: str
    traits: str
    model: str
    total: str
    blocked_units: str
    product: str
    vgpu_type: str
    mdev_type: str
    uses: tuple[_AttachmentColumns, ...]


class _Layout(msgspec.Struct, frozen=True):
    """The fields of a device's spec that also decide what is free, if the device is in a group."""

    bus: str = ""
    address: str = ""
    path: str | None = None
    numa_node: int | None = None
    link: Link | None = None
    shapes: tuple[Shape, ...] = ()


def read(session: Session, *conditions: Condition) -> list[RecordedProvider]:
    """Read the providers. Conditions are on devices or hosts, and must not split a group."""
    reader = _Reader(session, conditions)
    return [*_singles(reader), *_groups(reader)]


class _Reader:
    def __init__(self, session: Session, conditions: Sequence[Condition]) -> None:
        self._connection, self._conditions = session.connection(), conditions
        self._added: dict[str, dict[str, str]] = defaultdict(dict)
        columns = Attribute.device_id, Attribute.key, Attribute.value
        query = sa.select(*columns).join(DeviceRow).join(Host)
        for row in self._connection.execute(query.where(Attribute.by_operator, *conditions)):
            self._added[str(row.device_id)][row.key] = row.value

        self._uses: dict[str, tuple[_AttachmentColumns, ...]] = defaultdict(tuple)
        bound = sa.case((Attachment.request_id.is_not(None) & ~Attachment.unallocated, "bound"))
        use = Attachment.device_id, Attachment.start, bound, Attachment.resource_class
        # `device_id > 0` is redundant, but lets an index skip the attachments that have ended.
        current = (Attachment.device_id == DeviceRow.id) & (Attachment.device_id > 0)
        for text in self._rows(current, *use):
            number, start, is_bound, name = text.split(_SEPARATOR)
            self._uses[number] += ((name, start, is_bound),)

    def devices(self, which: Condition, *more: Any) -> Iterator[tuple[_Device, list[str]]]:
        """Yields each device with a list of its `more` columns, root UUID and host name."""
        own = (
            *(DeviceRow.resource_class, DeviceRow.traits, DeviceRow.model_name, DeviceRow.total),
            *(DeviceRow.blocked_units, DeviceRow.product, DeviceRow.vgpu_type, DeviceRow.mdev_type),
        )

        @functools.cache
        def describe(text: str, uses: tuple[_AttachmentColumns, ...]) -> _Device:
            return _Device._make((*text.split(_SEPARATOR), uses))

        first = DeviceRow.id, *more, Host.root_uuid, Host.name
        for row in self._rows(which, *first, *own):
            # Most devices have the same `own` columns as many others, so those are split only once.
            number, *rest, text = row.split(_SEPARATOR, len(first))
            device = describe(text, self._uses.get(number, ()))
            if added := self._added.get(number):
                offer = queries.offer_of(device.resource_class, device.traits.split(), added)
                traits = " ".join(offer.traits)
                device = device._replace(resource_class=offer.resource_class, traits=traits)
            yield device, rest

    def _rows(self, which: Condition, *columns: Any) -> Sequence[str]:
        """Select each row as one string, because PyMySQL decodes fields slowly."""
        row = functools.reduce(lambda left, right: left + _SEPARATOR + right, map(_text, columns))
        query = sa.select(row).join_from(DeviceRow, Host).where(which, *self._conditions)
        return self._connection.scalars(query).all()


def _text(column: Any) -> sa.ColumnElement[str]:
    """The column as text without the separator. NULL becomes the empty string."""
    # Casting and searching each copy the value, which is much of the database's work. Only plain
    # text can have the separator: JSON, such as a long spec, has it escaped.
    if isinstance(column.type, sa.Integer):
        column = sa.cast(column, sa.Text)
    elif isinstance(column.type, sa.String):
        column = sa.func.replace(column, _SEPARATOR, " ")
    return sa.func.coalesce(sa.type_coerce(column, sa.Text), "", type_=sa.Text)


def _singles(reader: _Reader) -> Iterator[RecordedProvider]:
    @functools.cache
    def kind(device: _Device, held: str) -> ProviderKind:
        return ProviderKind(device, [_member(device, withheld=bool(held))])

    single = DeviceRow.group_uuid.is_(None) & (DeviceRow.total > 0)
    has_holds = sa.case((sa.type_coerce(DeviceRow.holds, sa.Text) != "{}", "held"))
    for device, (uuid, held, root, host) in reader.devices(single, DeviceRow.uuid, has_holds):
        yield RecordedProvider(uuid, host, root or None, kind(device, held))


def _groups(reader: _Reader) -> Iterator[RecordedProvider]:
    groups, hold_names = defaultdict(list), functools.cache(lambda t: frozenset(json.loads(t)))
    columns = DeviceRow.group_uuid, DeviceRow.resource_class, DeviceRow.holds, DeviceRow.spec
    for device, rest in reader.devices(DeviceRow.group_uuid > "", *columns, DeviceRow.stale_turns):
        uuid, name, holds, spec, stale_turns, root, host = rest
        # A class that an operator has set with the attribute `rc` does not apply in a group.
        own = device if name == device.resource_class else device._replace(resource_class=name)
        facts = own, types.parse(spec, _Layout), hold_names(holds), int(stale_turns)
        groups[uuid, host, root or None].append(facts)

    @functools.cache
    def kind(*members: tuple[_Device, _Layout, frozenset[str], int]) -> ProviderKind:
        return ProviderKind(members[0][0], [_group_member(*each) for each in members])

    for place, members in groups.items():
        yield RecordedProvider(*place, kind(*sorted(members, key=lambda member: member[1].address)))


def _member(device: _Device, **more: Any) -> Member:
    return Member(
        resource_class=device.resource_class,
        total=int(device.total),
        traits=tuple(device.traits.split()),
        bound=tuple(name or device.resource_class for name, _, bound in device.uses if bound),
        blocked_units=int(device.blocked_units),
        **more,
    )


def _group_member(
    device: _Device, layout: _Layout, holds: frozenset[str], stale_turns: int
) -> Member:
    return _member(
        device,
        withheld=bool(holds - {Hold.MOVING}),
        moving=Hold.MOVING in holds,
        grouped=True,
        key=f"{layout.bus}:{layout.address}",
        missing=Hold.MISSING in holds,
        link=layout.link,
        path=layout.path,
        numa_node=layout.numa_node,
        shapes=layout.shapes,
        uses=tuple(
            Use(resource_class=name, start=int(start) if start else None)
            for name, start, _ in device.uses
        ),
        stale_turns=stale_turns,
    )


def on_boards(session: Session, *conditions: Condition) -> dict[str, tuple[str, int | None]]:
    """The caveat and the board's size, by the UUID of each GPU on a board that is not pooled."""
    query = sa.select(DeviceRow.uuid, DeviceRow.board_caveat, DeviceRow.board_size).join(Host)
    rows = session.execute(query.where(DeviceRow.board_caveat.is_not(None), *conditions))
    return {uuid: (caveat or "", size) for uuid, caveat, size in rows}


class Withheld(NamedTuple):
    provider_uuid: str
    #: The device's name, with its host.
    device: str
    hold: str
    reason: str


def withheld(session: Session) -> list[Withheld]:
    """The holds that keep free units from the cloud. Those of a card that a guest fills do not."""
    is_bound = DeviceRow.attachments.any(
        Attachment.request_id.is_not(None) & ~Attachment.unallocated
    )
    is_shared = (DeviceRow.total > 1) | (DeviceRow.shape_classes > "")
    provider = sa.func.coalesce(DeviceRow.group_uuid, DeviceRow.uuid)
    query = sa.select(provider, DeviceRow.name, Host.name, DeviceRow.holds, is_bound).join(Host)
    query = query.where(DeviceRow.state != State.AVAILABLE, is_shared | ~is_bound)
    return [
        Withheld(uuid, f"{name}@{host}", hold, reason)
        for uuid, name, host, holds, has_guest in session.execute(query.order_by(DeviceRow.id))
        for hold, reason in holds.items()
        if not (has_guest and hold == Hold.DIRTY)
    ]
