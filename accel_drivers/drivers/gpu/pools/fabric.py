"""NVSwitch fabrics: the partitions that Fabric Manager lists, and their activation.

fmpm's exit statuses for "active already" and "not active" differ between releases, so only
`isActive` tells whether a change worked.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

import msgspec

from accel_drivers import commands, linked
from accel_drivers.actions import NotReady, Refused, Unit
from accel_drivers.drivers.gpu import boards, host_tools
from accel_drivers.errors import NoAnswer
from accel_drivers.pci import Bus
from accel_drivers.sysfs import Sysfs

MOST_GPUS = 64

_LIST_SECONDS = 5
#: fmpm's exit status while Fabric Manager starts, or waits for the list of active partitions.
_NOT_CONFIGURED = 248
#: fmpm's exit status when it cannot connect to Fabric Manager.
_NO_CONNECTION = 247


class _NotConfigured(NotReady):
    """Fabric Manager is starting, or waits for the list of activated partitions."""


class _Gpu(msgspec.Struct, frozen=True, rename="camel"):
    physical_id: int


class Partition(msgspec.Struct, frozen=True, rename="camel"):
    partition_id: int
    is_active: bool
    gpu_info: tuple[_Gpu, ...]

    @property
    def indices(self) -> frozenset[int]:
        return frozenset(gpu.physical_id - 1 for gpu in self.gpu_info)


class _Listing(msgspec.Struct, rename="camel"):
    partition_info: list[Partition]


def sets(sysfs: Sysfs) -> tuple[tuple[int, ...], ...]:
    """The indices of each partition. NoAnswer says why the fabric cannot be offered."""
    try:
        found = sorted({tuple(sorted(each.indices)) for each in _read(sysfs) if each.indices})
    except NoAnswer as error:
        raise NoAnswer(
            "a pool on NVSwitches needs the partitions from Fabric Manager, running with "
            f"FABRIC_MODE=1, and {error}"
        ) from None
    if not found:
        raise NoAnswer("Fabric Manager lists no partitions")
    if not all(0 <= index < MOST_GPUS for each in found for index in each):
        raise NoAnswer(f"Fabric Manager lists module IDs outside 1 to {MOST_GPUS}")
    if problem := linked.sets_problem([[index + 1 for index in each] for each in found]):
        raise NoAnswer(f"Fabric Manager's partitions cannot be scheduled: by module ID, {problem}")
    return tuple(found)


def is_active(root: Path, units: Sequence[Unit]) -> bool:
    """Whether the units' partitions are known to be active, and `activate` has nothing to do."""
    try:
        partitions = _read(Sysfs(root))
    except NoAnswer:
        return not units and not _is_waiting(root)
    inactive = {each.indices for each in partitions if not each.is_active}
    return inactive.isdisjoint(_by_instance(units))


def _is_waiting(root: Path) -> bool:
    """Whether Fabric Manager refuses to list because it waits for the activated partitions."""
    try:
        _list(root)
    except (Refused, host_tools.Failed) as error:
        return isinstance(error, _NotConfigured)
    return False


def activate(root: Path, units: Sequence[Unit]) -> None:
    """Activate the partition of each instance."""
    open_gpus = _open_gpus(root)
    try:
        partitions = _list(root)
    except _NotConfigured:
        _tell_activated(root, [], open_gpus)
        partitions = _list(root)

    by_indices = {each.indices: each for each in partitions}
    wanted = _by_instance(units)
    if unknown := wanted - by_indices.keys():
        modules = sorted(index + 1 for index in unknown.pop())
        raise Refused(f"Fabric Manager has no partition of exactly the modules {modules}")
    _, inactive = _switch_on(root, partitions, wanted)
    if inactive:
        # Fabric Manager may have restarted, and be waiting for the list of active partitions. List
        # those that it shows as active, and the wanted ones whose guest is running. Any other
        # wanted partition may have lost its setup, so it is activated anew.
        running = {unit.index for unit in units if unit.device.address in open_gpus}
        live = [
            p for p in _list(root) if p.is_active or (p.indices in wanted and p.indices & running)
        ]
        _tell_activated(root, live, open_gpus)
        words, inactive = _switch_on(root, _list(root), wanted)
        if inactive:
            raise host_tools.Failed(f"the fabric partition {inactive[0]} is not active: {words}")


def deactivate(root: Path, units: Sequence[Unit]) -> None:
    indices = {unit.index for unit in units}

    def holding() -> list[int]:
        return [p.partition_id for p in _list(root) if p.is_active and p.indices & indices]

    said = {each: _fmpm(root, "-d", each) for each in holding()}
    if left := said and holding():
        raise host_tools.Failed(
            f"the fabric partition {left[0]} is still active: {said.get(left[0])}"
        )


def _switch_on(
    root: Path, partitions: Sequence[Partition], wanted: Collection[frozenset[int]]
) -> tuple[str, list[int]]:
    """Returns what fmpm said last, and the IDs of the wanted partitions that are not active."""
    absent = [each for each in partitions if each.indices in wanted and not each.is_active]
    if not absent:
        return "", []
    # Deactivate any partition that overlaps a wanted one. Its GPUs have a new instance, so the
    # partition's own instance is gone.
    for stale in partitions:
        if stale.is_active and any(stale.indices & each.indices for each in absent):
            _fmpm(root, "-d", stale.partition_id)
    said = {each.partition_id: _fmpm(root, "-a", each.partition_id) for each in absent}
    left = [p.partition_id for p in _list(root) if p.partition_id in said and not p.is_active]
    return said[left[0]] if left else "", left


def _tell_activated(root: Path, live: Sequence[Partition], open_gpus: Collection[str]) -> None:
    """Tell a restarted Fabric Manager which partitions are active.

    Fabric Manager takes an unlisted partition from its guest. So this raises Refused if guests have
    more GPUs open than `live` covers.
    """
    if len(open_gpus) > sum(len(each.indices) for each in live):
        raise Refused(
            "Fabric Manager may be waiting for its activated partitions, and those of some running "
            "guests are unknown: give their IDs to fmpm --set-activated-list"
        )
    _fmpm(root, "--set-activated-list", ",".join(str(each.partition_id) for each in live))


def _by_instance(units: Iterable[Unit]) -> set[frozenset[int]]:
    found = defaultdict(set)
    for unit in units:
        if unit.index is not None:
            found[unit.instance_uuid].add(unit.index)
    return set(map(frozenset, found.values()))


def _open_gpus(root: Path) -> set[str]:
    bus = Bus(Sysfs(root))
    switched = boards.models(bus)
    return {gpu.address for gpu in bus if gpu.ids in switched and gpu.is_open}


def _read(sysfs: Sysfs) -> list[Partition]:
    def ask() -> str:
        return commands.output_of("fmpm", ["fmpm", "-l"], _LIST_SECONDS)

    return _parse(sysfs.ask("fmpm", ask, unless_here=host_tools.NVIDIA_DRIVER))


def _list(root: Path) -> list[Partition]:
    """List the partitions, or raise NotReady so that the work is tried again later.

    A retry is safe even between two changes: `activate` and `deactivate` go by what is active, and
    `activate` ends partitions that were left behind.
    """
    result = host_tools.run(root, "fmpm", "-l")
    if result.failure:
        raise _unanswered(result)
    try:
        return _parse(result.output)
    except NoAnswer as error:
        raise NotReady(str(error)) from None


def _fmpm(root: Path, option: str, value: object) -> str:
    result = host_tools.run(root, "fmpm", option, str(value))
    if result.status == _NO_CONNECTION:
        raise _unanswered(result)
    return result.failure or "fmpm reported success"


def _unanswered(result: commands.Result) -> NotReady:
    kind = _NotConfigured if result.status == _NOT_CONFIGURED else NotReady
    return kind(
        "Fabric Manager does not answer, so a guest may lack its NVLink partition: "
        f"{result.failure}"
    )


def _parse(text: str) -> list[Partition]:
    try:
        return msgspec.json.decode(text, type=_Listing, strict=False).partition_info
    except (msgspec.DecodeError, RecursionError):
        raise NoAnswer("fmpm's answer is malformed") from None
