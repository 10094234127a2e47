"""The mediated devices of one card, whether its PF or its VFs are their parents."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from accel_drivers.model import Handle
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
    #: The card's mdevs of every type, as `instances` gives them.
    existing: Mapping[str, tuple[str, str | None]]
    #: Each parent is then a VF, and holds one mdev.
    on_vfs: bool

    @property
    def blocked(self) -> str | None:
        """Set if the card neither has nor can get an mdev of this type."""
        if self.available or any(kind == self.type for _, kind in self.existing.values()):
            return None
        return f"it has no room for {self.type}"

    @property
    def total(self) -> int:
        """The units to offer. Every mdev that exists takes one, which leaves `available` free."""
        counted = self.available + len(self.existing)
        return max(1, self._capped((self.limit or counted) if self.blocked else counted))

    @property
    def capacity(self) -> int | None:
        """How many fit an empty card. None if mdevs of other types hide that."""
        if not self.limit and any(kind != self.type for _, kind in self.existing.values()):
            return None
        return self._capped(self.limit or self.available + len(self.existing))

    @property
    def room(self) -> int:
        """How many more fit now."""
        return min(self.available, max(0, self.total - len(self.existing)))

    @property
    def handles(self) -> tuple[Handle, ...]:
        slots = self.parents if self.on_vfs else [self.parents[0]] * self.total
        return tuple(Handle("MDEV", slot.address, self.type) for slot in slots)

    def _capped(self, count: int) -> int:
        return min(count, self.limit or count, len(self.parents) if self.on_vfs else count)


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


def parents(functions: Sequence[Function]) -> dict[str, str]:
    """For `Device.instances`: each existing mdev's UUID, with its parent's address."""
    return {uuid: parent for uuid, (parent, _) in instances(functions).items()}


def spelling(name: str) -> str:
    """The same for `T4-2B`, `t4-2b` and a trait's `T4_2B`."""
    return re.sub(r"[\s_]+", "-", name.lower())


def pool(
    functions: Sequence[Function], wanted: str, *, card: Sequence[Function] = ()
) -> Pool | None:
    """`wanted` is a type (`nvidia-222`), its name (`GRID T4-2B`) or the last word of that.

    `functions` are the PF and then the VFs that may be used. `card` adds those that may not.
    """
    offered = {function: types(function) for function in functions}
    holders = {kind: function for function, kinds in offered.items() for kind in kinds}
    wanted = spelling(wanted)

    def is_named(kind: str) -> bool:
        name = type_name(holders[kind], kind)
        return wanted in (spelling(name), spelling(name.split()[-1]))

    kind = next((kind for kind in holders if spelling(kind) == wanted), None)
    kind = kind or next(filter(is_named, holders), None)
    return _pool(offered, kind, instances(card or functions)) if kind else None


def pools(functions: Sequence[Function]) -> list[Pool]:
    """One for each type. `functions` are the PF and then its VFs."""
    offered = {function: types(function) for function in functions}
    every = sorted({kind for kinds in offered.values() for kind in kinds})
    existing = instances(functions) if every else {}
    return [_pool(offered, kind, existing) for kind in every]


def _pool(
    offered: Mapping[Function, Sequence[str]],
    kind: str,
    existing: Mapping[str, tuple[str, str | None]],
) -> Pool:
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
        existing=existing,
        on_vfs=parents[0] is not next(iter(offered)),
    )


def type_name(function: Function, kind: str) -> str:
    return " ".join((function.text(f"{_TYPES}/{kind}/name") or "").split()) or kind
