"""The one way in which a card's offer changes: its class, its kind of unit, or its group.

A card's terms are the fields of its spec that say how it is offered. When they change, the card
gets the hold `moving` and keeps the old terms until it is free and no allocation waits for a bind.
So no allocation has to be rewritten, and one that Placement has granted can still be bound.
"""

from dataclasses import replace

from accel_agent.db.models import UNKNOWN_CARD, DeviceRow
from accel_drivers.model import Device

#: The fields of a spec that say how a card is offered and handed out.
_TERMS = (
    *("link", "shapes", "resource_class", "total", "traits", "handles", "attributes"),
    *("driver_work", "release_erases", "unknown_total"),
)


def group_of(spec: Device, operators_class: str | None) -> str | None:
    """The device's group by name. None if it has no link, or an operator gave it another class."""
    in_group = spec.link and operators_class in (None, spec.resource_class)
    return spec.link.group if spec.link and in_group else None


def record(row: DeviceRow, spec: Device) -> None:
    """Store a new scan of the same card. If its terms changed, they wait in `next_spec`."""
    old, chosen = row.spec, row.operators_class
    offered = {shape.resource_class for shape in spec.shapes}
    dropped = any(shape.total and shape.resource_class not in offered for shape in old.shapes)
    # The scan's terms apply at once in two cases: the record came from Cyborg or Placement and has
    # no complete old terms to keep, or nothing changes on which an allocation depends.
    if old.identity == UNKNOWN_CARD or (
        _offer(old, chosen) == _offer(spec, chosen) and not dropped
    ):
        adopt(row, spec)
        return
    # While the old terms give the card to tenants whole, a tenant can turn its ECC off. So if the
    # scan says that the card keeps data, that applies at once.
    whole = all(handle.whole_card for handle in old.handles)
    row.next_spec = spec
    row.describe(
        replace(
            spec,
            keeps_data=True if whole and spec.keeps_data else old.keeps_data,
            # What blocks the new terms, such as an existing vGPU of the old type, is no reason to
            # withhold the card on its old terms.
            withheld=old.withheld if spec.handles else spec.withheld,
            **{name: getattr(old, name) for name in _TERMS},
        )
    )


def adopt(row: DeviceRow, spec: Device) -> None:
    """Offer the card on these terms at once."""
    if group_of(row.spec, row.operators_class) != group_of(spec, row.operators_class):
        row.group_uuid = None
    row.next_spec = None
    row.describe(spec)


def note_class(row: DeviceRow, wanted_class: str | None) -> None:
    """Store the class from the attribute `rc`. If that changes the offer, it waits for `move`."""
    if wanted_class == row.operators_class:
        if row.next_class is not None:
            row.next_class = None
        return
    row.next_class = wanted_class or ""
    if not row.next_spec and _offer(row.spec, wanted_class) == _offer(
        row.spec, row.operators_class
    ):
        move(row)


def move(row: DeviceRow) -> None:
    """Put the new terms in force."""
    spec, wanted_class = _next_terms(row)
    if group_of(row.spec, row.operators_class) != group_of(spec, wanted_class):
        row.group_uuid = None
    row.operators_class, row.next_spec, row.next_class = wanted_class, None, None
    row.describe(spec)


def describe(row: DeviceRow) -> str | None:
    """The reason for the hold `moving`, or None if no change waits."""
    if row.next_spec is None and row.next_class is None:
        return None
    return (
        "its configuration has changed, so no new instance gets it for now: it "
        f"{_change(row, *_next_terms(row))} once it is free, which means that no instance has it "
        "or is being built with it"
    )


def _next_terms(row: DeviceRow) -> tuple[Device, str | None]:
    wanted_class = row.operators_class if row.next_class is None else row.next_class or None
    return row.next_spec or row.spec, wanted_class


def _offer(spec: Device, operators_class: str | None) -> object:
    """The parts of the terms on which allocations and guests depend, for comparing two specs.

    Totals and traits are not among them, so a change to those applies at once.
    """
    place = group_of(spec, operators_class), spec.link and spec.link.topology
    kinds = {(handle.type, handle.mdev_type) for handle in spec.handles}
    return operators_class or spec.resource_class, place, kinds, bool(spec.shapes)


def _change(row: DeviceRow, spec: Device, wanted_class: str | None) -> str:
    if group := group_of(spec, wanted_class):
        if group == group_of(row.spec, row.operators_class):
            return f"is offered by {group} with its new resource classes or vGPU sizes"
        return f"joins {group}"
    resource_class = wanted_class or spec.resource_class
    types = sorted({handle.mdev_type for handle in spec.handles if handle.mdev_type})
    offer = f"is offered as {resource_class}" + (f" of the type {types[0]}" if types else "")
    return f"leaves its group and {offer}" if row.group_uuid else offer
