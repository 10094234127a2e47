"""Telling the same card from one that replaced it, and from one that moved."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from accel_agent.db import products
from accel_agent.db.models import UNKNOWN_CARD, Attachment, DeviceRow, model_name
from accel_drivers import model


def is_same(before: model.Device | Attachment, after: model.Device) -> bool:
    """Whether the two may be one card: the model matches, and no serial or path differs."""
    if before.identity not in (after.identity, UNKNOWN_CARD):
        return False
    if before.serial and after.serial:
        return before.serial == after.serial
    return not (before.path and after.path) or before.path == after.path


def moves(rows: Sequence[DeviceRow], scanned: Mapping[str, model.Device]) -> dict[str, DeviceRow]:
    """For each key whose card came from another address, the record that it left.

    Only a serial or a physical path proves a move. A card of the same model at a new address, with
    neither of them, is taken to be a new card.
    """
    stayed = {
        row.key
        for row in rows
        if not row.missing and row.key in scanned and is_same(row.spec, scanned[row.key])
    }
    left = defaultdict(list)
    for row in rows:
        if row.key not in stayed:
            for mark in _marks(row.spec):
                left[mark].append(row)
    # Some vendors give every card the same serial, so a serial or path counts only if just one
    # scanned card has it.
    uses = Counter(mark for spec in scanned.values() for mark in _marks(spec))
    return {
        key: row
        for key, spec in scanned.items()
        if key not in stayed
        for mark in _marks(spec)
        if uses[mark] == 1
        for row in left[mark]
        if row.key != key and is_same(row.spec, spec)
    }


def describe(spec: model.Device) -> str:
    marks = (f"{kind} {value}" for kind, value in _marks(spec))
    name, ids = model_name(spec), products.product(spec)
    return ", ".join([name if ids in name else f"{name} {ids}", *marks])


def _marks(spec: model.Device) -> list[tuple[str, str]]:
    marks = (("path", spec.path), ("serial", spec.serial))
    return [(kind, value) for kind, value in marks if value]
