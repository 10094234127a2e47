"""The mediated devices of one card, whether its PF or its VFs are their parents."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from accel_drivers.pci import Function

_TYPES = "mdev_supported_types"
_TYPE_NAME = r"[\w.+-]+"
_UUID = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
#: No card comes near this, so a larger count is garbage.
_MAX_INSTANCES = 4096


@dataclass(frozen=True)
class Pool:
    """What a card can hold of one type."""

    type: str
    #: The vendor's name for the type, such as `GRID T4-2B`.
    name: str
    #: The functions that support the type.
    parents: Sequence[Function]
    available: int
    #: The most instances that fit the whole card, where the vendor says.
    limit: int | None


def types(function: Function) -> list[str]:
    return function.sysfs.names(f"{function.directory}/{_TYPES}", _TYPE_NAME)


def instances(functions: Sequence[Function]) -> dict[str, tuple[str, str | None]]:
    """Each existing mdev's UUID, with its parent's address and its type."""
    found = {}
    for function in functions:
        sysfs = function.sysfs
        for path in function.find(_UUID):
            found[path.rpartition("/")[2]] = function.address, sysfs.link_name(f"{path}/mdev_type")
        for kind in types(function):
            for uuid in sysfs.names(f"{function.directory}/{_TYPES}/{kind}/devices", _UUID):
                found[uuid] = function.address, kind
    return found


def pool(functions: Sequence[Function], wanted: str) -> Pool | None:
    """`wanted` is a type (`nvidia-222`) or the last word of its name (`T4-2B`), in any case."""
    offered = {function: types(function) for function in functions}
    holders = {kind: function for function, kinds in offered.items() for kind in kinds}
    wanted = wanted.lower()
    kind = next((kind for kind in holders if kind.lower() == wanted), None) or next(
        (k for k, f in holders.items() if type_name(f, k).lower().split()[-1] == wanted), None
    )
    if kind is None:
        return None
    parents = [function for function, kinds in offered.items() if kind in kinds]
    counts = (parent.number(f"{_TYPES}/{kind}/available_instances") or 0 for parent in parents)
    descriptions = (parent.text(f"{_TYPES}/{kind}/description") or "" for parent in parents)
    limits = (re.search(r"\bmax_instances?[=:] *([0-9]{1,3})\b", text) for text in descriptions)
    names = (type_name(parent, kind) for parent in parents)
    return Pool(
        type=kind,
        name=next((name for name in names if name != kind), kind),
        parents=parents,
        available=sum(count for count in counts if 0 < count <= _MAX_INSTANCES),
        limit=next((int(found[1]) for found in limits if found), None) or None,
    )


def type_name(function: Function, kind: str) -> str:
    return " ".join((function.text(f"{_TYPES}/{kind}/name") or "").split()) or kind
