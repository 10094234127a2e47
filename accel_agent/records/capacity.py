"""Every provider that has inventory, as `units` takes it. Made to read a whole cloud at once.

It reads columns, and loads no records. Providers that are alike in all that counts share one
kind, so that a caller can work out each kind once.
"""

import functools
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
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
from accel_agent.rpc.messages import Directive, Use
from accel_drivers.model import Link, Shape

_SEPARATOR = "\x1f"
#: An attachment's class, its first slice, and whether it is bound under an allocation.
_Use = tuple[str, str, str]
_binding = functools.lru_cache(units.anonymous_binding)


class Kind:
    """What providers that are alike have in common. It is compared by identity."""

    def __init__(self, device: "_Device", members: Sequence[Directive]) -> None:
        self.model, self.product, self.members = device.model, device.product or None, members
        self._vgpu = products.Vgpu(device.vgpu_type or None, device.mdev_type or None)
        self.classes = units.available(members)
        self.traits = units.shared_traits(members) | {names.MANAGED}

    @functools.cached_property
    def vgpus(self) -> dict[str, products.Vgpu]:
        """By resource class, since each size of a pool has its own type."""
        found = dict.fromkeys(self.classes, self._vgpu)
        shapes = (shape for member in self.members for shape in member.shapes)
        # A size that cannot be read on one card has no handles there, so those that have come last.
        for shape in sorted(shapes, key=lambda shape: bool(shape.handles)):
            mdev_type = shape.handles[0].mdev_type if shape.handles else None
            found[shape.resource_class] = products.of_size(shape.resource_class, mdev_type)
        return found


class Provider(NamedTuple):
    uuid: str
    host: str
    root_uuid: str | None
    kind: Kind


class _Device(NamedTuple):
    """All that counts of a device outside a group."""

    resource_class: str
    traits: str
    model: str
    total: str
    blocked_units: str
    product: str
    vgpu_type: str
    mdev_type: str
    uses: tuple[_Use, ...]


class _Layout(msgspec.Struct, frozen=True):
    """What also counts in a group. These are fields of a spec."""

    bus: str = ""
    address: str = ""
    path: str | None = None
    numa_node: int | None = None
    link: Link | None = None
    shapes: tuple[Shape, ...] = ()


def read(session: Session, *conditions: Condition) -> list[Provider]:
    """The conditions may be on devices and hosts, and must not split a group."""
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

        self._uses: dict[str, tuple[_Use, ...]] = defaultdict(tuple)
        bound = sa.case((Attachment.request_id.is_not(None) & ~Attachment.unallocated, "bound"))
        use = Attachment.device_id, Attachment.start, bound, Attachment.resource_class
        # The range lets an index pass over those that have ended.
        current = (Attachment.device_id == DeviceRow.id) & (Attachment.device_id > 0)
        for number, start, is_bound, name in self._rows(current, *use):
            self._uses[number] += ((name, start, is_bound),)

    def devices(self, which: Condition, *more: Any) -> Iterator[tuple[_Device, list[str]]]:
        """Each with the other columns, and then its host's root and name."""
        own = (
            *(DeviceRow.model_name, DeviceRow.total, DeviceRow.blocked_units),
            *(DeviceRow.product, DeviceRow.vgpu_type, DeviceRow.mdev_type),
        )
        first = DeviceRow.id, DeviceRow.resource_class, DeviceRow.traits
        rows = self._rows(which, *first, *own, *more, Host.root_uuid, Host.name)
        for number, name, traits, model, total, blocked, product, vgpu, mdev, *rest in rows:
            if number in self._added:
                offer = queries.offer_of(name, traits.split(), self._added[number])
                name, traits = offer.resource_class, " ".join(offer.traits)
            uses = self._uses.get(number, ())
            yield _Device(name, traits, model, total, blocked, product, vgpu, mdev, uses), rest

    def _rows(self, which: Condition, *columns: Any) -> Iterator[list[str]]:
        """A row comes as one field, since PyMySQL's cost for each would be most of a read."""
        row = functools.reduce(lambda left, right: left + _SEPARATOR + right, map(_text, columns))
        query = sa.select(row).join_from(DeviceRow, Host).where(which, *self._conditions)
        for text in self._connection.scalars(query).all():
            yield text.split(_SEPARATOR)


def _text(column: Any) -> sa.ColumnElement[str]:
    """NULL becomes empty."""
    text = sa.func.replace(sa.cast(column, sa.Text), _SEPARATOR, " ")
    return sa.func.coalesce(text, "", type_=sa.Text)


def _singles(reader: _Reader) -> Iterator[Provider]:
    @functools.cache
    def kind(device: _Device, state: str) -> Kind:
        return Kind(device, [_directive(device, state != State.AVAILABLE)])

    single = DeviceRow.group_uuid.is_(None) & (DeviceRow.total > 0)
    rows = reader.devices(single, DeviceRow.uuid, DeviceRow.state)
    for device, (uuid, state, root, host) in rows:
        yield Provider(uuid, host, root or None, kind(device, state))


def _groups(reader: _Reader) -> Iterator[Provider]:
    groups = defaultdict(list)
    columns = DeviceRow.group_uuid, DeviceRow.resource_class, DeviceRow.holds, DeviceRow.spec
    for device, rest in reader.devices(DeviceRow.group_uuid > "", *columns, DeviceRow.stale_turns):
        uuid, name, holds, spec, stale_turns, root, host = rest
        # An operator's class does not apply in a group.
        own = device._replace(resource_class=name)
        facts = own, types.parse(spec, _Layout), frozenset(json.loads(holds)), int(stale_turns)
        groups[uuid, host, root or None].append(facts)

    @functools.cache
    def kind(*members: tuple[_Device, _Layout, frozenset[str], int]) -> Kind:
        return Kind(members[0][0], [_member(*each) for each in members])

    for place, members in groups.items():
        yield Provider(*place, kind(*sorted(members, key=lambda member: member[1].address)))


def _directive(device: _Device, withheld: bool, key: str = "", **more: Any) -> Directive:
    name = device.resource_class
    return Directive(
        key=key,
        name="",
        uuid=key,
        driver="",
        identity="",
        resource_class=name,
        traits=tuple(device.traits.split()),
        total=int(device.total),
        foreign_units=int(device.blocked_units),
        withheld=State.WITHHELD if withheld else None,
        bindings=tuple(_binding(of or name) for of, _, bound in device.uses if bound),
        **more,
    )


def _member(device: _Device, layout: _Layout, holds: frozenset[str], stale_turns: int) -> Directive:
    return _directive(
        device,
        bool(holds - {Hold.MOVING}),
        f"{layout.bus}:{layout.address}",
        group_uuid="group",
        missing=Hold.MISSING in holds,
        moving=Hold.MOVING in holds,
        stale_turns=stale_turns,
        path=layout.path,
        numa_node=layout.numa_node,
        link=layout.link,
        shapes=layout.shapes,
        uses=tuple(
            Use(resource_class=name, start=int(start) if start else None)
            for name, start, _ in device.uses
        ),
    )
