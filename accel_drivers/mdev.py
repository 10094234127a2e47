"""Mediated devices (mdevs): read a card's types, describe the card, and create and remove mdevs.

An mdev's parent is the card's PF or, on cards with SR-IOV, one of its VFs.
"""

import errno
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from accel_drivers import actions
from accel_drivers.model import Device, Handle
from accel_drivers.pci import Function

_TYPES = "mdev_supported_types"
_TYPE_NAME = r"[\w.+-]+"
_UUID = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
#: No card holds this many mdevs, so a larger count in sysfs is garbage.
_MAX_INSTANCES = 4096
#: NVIDIA's MIG-backed types have their slices before their size, as in `GRID A100-1-5C`.
_MIG_BACKED = re.compile(r"(GRID|NVIDIA) .*\w-[1-8]-[0-9]+[A-Z]+")


@dataclass(frozen=True)
class MdevType:
    """One mdev type of one card, and how many mdevs of that type the card can hold."""

    type: str
    #: The vendor's name for the type, such as `GRID T4-2B`.
    name: str
    #: The functions that support the type.
    parents: Sequence[Function]
    available: int
    #: The most instances that fit the whole card, where the vendor says.
    limit: int | None
    #: The card's mdevs of every type: for each UUID, its parent's address and its type.
    existing: Mapping[str, tuple[str, str | None]]
    #: The parents are VFs, each of which holds one mdev. Otherwise the PF holds them all.
    on_vfs: bool
    #: The card has no mdevs, and each VF is itself a vGPU once it has the type. `existing` then
    #: has the address of each such VF in place of a UUID.
    typed_vfs: bool = False

    @property
    def is_mig_backed(self) -> bool:
        return bool(_MIG_BACKED.fullmatch(self.name))

    def with_gpu_instances(self, count: int = 0) -> "MdevType":
        """The type as far as the card's MIG GPU instances allow, `count` of which are known to fit.

        Each empty VF shows one mdev as available while any one instance is free. So without the
        count, one more mdev is all that is sure to fit.
        """
        free = count - sum(kind == self.type for _, kind in self.existing.values())
        return replace(self, available=self.available and max(1, free))

    @property
    def blocked(self) -> str | None:
        """Why the card neither has nor can get an mdev of this type, or None."""
        if self.available or any(kind == self.type for _, kind in self.existing.values()):
            return None
        if self.is_mig_backed:
            return (
                f"it has no free GPU instance for {self.type}; at each boot, turn MIG on, run "
                "sriov-manage -e, and create the instances with nvidia-smi mig -cgi"
            )
        return f"it has no room for {self.type}"

    @property
    def total(self) -> int:
        """The units to offer: those that are available, plus one for each existing mdev."""
        counted = self.available + len(self.existing)
        return max(1, self._capped((self.limit or counted) if self.blocked else counted))

    @property
    def capacity(self) -> int | None:
        """How many fit an empty card. None if mdevs of other types make that unknown."""
        if not self.limit and any(kind != self.type for _, kind in self.existing.values()):
            return None
        return self._capped(self.limit or self.available + len(self.existing))

    @property
    def room(self) -> int:
        """How many more fit now."""
        return min(self.available, max(0, self.total - len(self.existing)))

    def handles(self, total: int) -> tuple[Handle, ...]:
        """A handle for each VF or, where the PF is the parent, `total` equal ones."""
        slots = self.parents if self.on_vfs else [self.parents[0]] * total
        if self.typed_vfs:
            return tuple(Handle("PCI", vf.address, self.type, managed=False) for vf in slots)
        return tuple(Handle("MDEV", slot.address, self.type) for slot in slots)

    def _capped(self, count: int) -> int:
        return min(count, self.limit or count, len(self.parents) if self.on_vfs else count)


def describe(
    device: Device, card: Sequence[Function], found: MdevType | None, problem: str | None = None
) -> Device:
    """Turn a card's Device into one with a unit for each mdev of the type that fits.

    `card` is the PF and all its VFs. `found` is None if the card lacks the configured type; the
    card then has no handles, and the caller must withhold it. A `problem` withholds it.
    """
    existing = found.existing if found else instances(card)
    return replace(
        device.withholding(problem or (found.blocked if found else None)),
        total=found.total if found else 1,
        handles=found.handles(found.total) if found else (),
        instances={uuid: parent for uuid, (parent, _) in existing.items()},
        # Each tenant gets an mdev that its host driver has cleared or made anew.
        keeps_data=False,
    )


def is_uuid(text: str) -> bool:
    return bool(re.fullmatch(_UUID, text))


def require_valid(kind: str, uuid: str) -> None:
    """Raise Refused unless both names are safe to use in a path of sysfs."""
    if not (is_uuid(uuid) and re.fullmatch(_TYPE_NAME, kind, re.ASCII) and kind.strip(".")):
        raise actions.Refused(f"{uuid!r} of type {kind!r} is not a valid mdev")


def create(root: Path, parent: str, kind: str, uuid: str) -> None:
    """Create an mdev on the PCI function `parent`, or raise Refused with the kernel's reason."""
    require_valid(kind, uuid)
    try:
        actions.write_attribute(actions.pci_path(root, parent) / _TYPES / kind / "create", uuid)
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EUSERS)
        why = "it has no room for another" if full else error.strerror
        raise actions.Refused(f"cannot create an mdev of type {kind} on {parent}: {why}") from None


def remove(root: Path, parent: str, uuid: str) -> None:
    """Remove an mdev that a scan found, or raise Refused. It blocks while a guest has the mdev."""
    try:
        actions.write_attribute(actions.pci_path(root, parent) / uuid / "remove", "1")
    except OSError as error:
        raise actions.Refused(f"cannot remove the mdev {uuid}: {error.strerror}") from None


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
    """A normal form of a type's name, equal for `T4-2B`, `t4-2b` and a trait's `T4_2B`."""
    return re.sub(r"[\s_]+", "-", name.lower())


def is_called(wanted: str, kind: str, name: str) -> bool:
    """Whether an operator's word is the type's directory, its name, or the last word of that."""
    return spelling(wanted) in map(spelling, (kind, name, *name.split()[-1:]))


def find_type(
    functions: Sequence[Function], wanted: str, *, card: Sequence[Function] = ()
) -> MdevType | None:
    """Find a type by its directory (`nvidia-222`), its name (`GRID T4-2B`) or its last word.

    `functions` are the PF and then the VFs that may be used. `card` also has the excluded VFs,
    whose mdevs take room too.
    """
    offered = {function: types(function) for function in functions}
    holders = {kind: function for function, kinds in offered.items() for kind in kinds}
    wanted = spelling(wanted)

    def is_named(kind: str) -> bool:
        return is_called(wanted, kind, type_name(holders[kind], kind))

    kind = next((kind for kind in holders if spelling(kind) == wanted), None)
    kind = kind or next(filter(is_named, holders), None)
    return _read_type(offered, kind, instances(card or functions)) if kind else None


def all_types(functions: Sequence[Function]) -> list[MdevType]:
    """All of a card's types. `functions` are the PF and then its VFs."""
    offered = {function: types(function) for function in functions}
    every = sorted({kind for kinds in offered.values() for kind in kinds})
    existing = instances(functions) if every else {}
    return [_read_type(offered, kind, existing) for kind in every]


def _read_type(
    offered: Mapping[Function, Sequence[str]],
    kind: str,
    existing: Mapping[str, tuple[str, str | None]],
) -> MdevType:
    parents = [function for function, kinds in offered.items() if kind in kinds]
    counts = (parent.number(f"{_TYPES}/{kind}/available_instances") or 0 for parent in parents)
    descriptions = (parent.text(f"{_TYPES}/{kind}/description") or "" for parent in parents)
    limits = (re.search(r"\bmax_instances?[=:] *([0-9]{1,3})\b", text) for text in descriptions)
    names = (type_name(parent, kind) for parent in parents)
    found = MdevType(
        type=kind,
        name=next((name for name in names if name != kind), kind),
        parents=parents,
        available=sum(count for count in counts if 0 < count <= _MAX_INSTANCES),
        limit=next((int(found[1]) for found in limits if found), None) or None,
        existing=existing,
        on_vfs=parents[0] is not next(iter(offered)),
    )
    return found.with_gpu_instances() if found.is_mig_backed else found


def type_name(function: Function, kind: str) -> str:
    return " ".join((function.text(f"{_TYPES}/{kind}/name") or "").split()) or kind
