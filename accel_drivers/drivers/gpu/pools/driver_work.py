"""The gpu driver's `prepare`, `release` and `is_prepared`, for fabrics, shapes and typed VFs.

They go by the units and the hardware, because the configuration may have changed since the bind.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from accel_drivers import linked
from accel_drivers.actions import NotReady, Refused, Unit
from accel_drivers.drivers.gpu import boards, host_tools
from accel_drivers.drivers.gpu.pools import fabric
from accel_drivers.drivers.gpu.pools.card_setup import CardSetup
from accel_drivers.pci import Bus
from accel_drivers.selection import Selector
from accel_drivers.sysfs import Sysfs


def is_prepared(root: Path, units: Sequence[Unit], pool: Sequence[Selector]) -> bool:
    on_fabric, others = _split_by_fabric(units)
    if not all(CardSetup(root, unit.device.address).is_set_up(unit) for unit in others):
        return False
    return not _concerns_fabric(root, on_fabric, pool) or fabric.is_active(root, on_fabric)


def prepare(root: Path, units: Sequence[Unit], pool: Sequence[Selector]) -> None:
    on_fabric, others = _split_by_fabric(units)
    for unit in on_fabric:
        if unit.index is None:
            raise Refused(f"the module ID of {unit.device.address} is unknown")
    for unit in others:
        CardSetup(root, unit.device.address).check(unit)
    # A call with no units is for a restarted Fabric Manager, which waits for the list of active
    # partitions even if that list is empty.
    if _concerns_fabric(root, on_fabric, () if units else pool):
        with host_tools.sole_lock(root):
            fabric.activate(root, on_fabric)
    touched = bool(on_fabric)
    for done, unit in enumerate(others):
        try:
            with host_tools.sole_lock(root):
                CardSetup(root, unit.device.address).set_up(unit)
        except NotReady as error:
            # NotReady would tell the agent that nothing was touched, but earlier units were set up.
            raise (host_tools.Failed(error) if touched else error) from None
        except Refused as error:
            # The vGPU does not fit, and has left nothing. The card is sound, so take back the
            # bind's earlier units too, and let the bind fail without a fault.
            try:
                release(root, [each for each in (*others[:done], *on_fabric) if each.never_bound])
            except Refused as second:
                raise host_tools.Failed(f"{error}, and {second}") from None
            raise
        touched = True


def release(root: Path, units: Sequence[Unit]) -> None:
    on_fabric, others = _split_by_fabric(units)
    for unit in others:
        with host_tools.sole_lock(root):
            CardSetup(root, unit.device.address).undo(unit)
    if on_fabric:
        with host_tools.sole_lock(root):
            fabric.deactivate(root, on_fabric)


def _split_by_fabric(units: Sequence[Unit]) -> tuple[list[Unit], list[Unit]]:
    """Split the units into whole GPUs behind NVSwitches, and all others."""
    on_fabric, others = [], []
    for unit in units:
        link = unit.device.link
        if unit.handle.whole_card and unit.index is not None:
            on_fabric.append(unit)
        elif unit.handle.whole_card and link and link.topology == linked.LISTED:
            on_fabric.append(replace(unit, index=link.index))
        else:
            others.append(unit)
    return on_fabric, others


def _concerns_fabric(root: Path, on_fabric: Sequence[Unit], pool: Sequence[Selector]) -> bool:
    if on_fabric or not pool:
        return bool(on_fabric)
    switched = boards.models(bus := Bus(Sysfs(root)))
    poolable = switched - boards.unpoolable(bus, switched)
    return any(each.matches(gpu.target) for gpu in bus if gpu.ids in poolable for each in pool)
