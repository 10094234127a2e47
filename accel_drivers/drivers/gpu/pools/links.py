"""Link the cards of one model into a pool, and say which of them are wired to each other."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from accel_drivers import linked
from accel_drivers.drivers.gpu import nvml
from accel_drivers.drivers.gpu.pools import fabric
from accel_drivers.errors import NoAnswer
from accel_drivers.model import Device, Link
from accel_drivers.pci import Bus, Function
from accel_drivers.sysfs import Sysfs


def nearby(bus: Bus, members: Sequence[Device], known: Mapping[str, nvml.Gpu]) -> Iterator[Device]:
    gpus = [gpu for device in members if (gpu := bus.get(device.address))]
    for device, gpu in zip(members, gpus, strict=True):
        peers = known[gpu.address].peers if gpu.address in known else _hive(bus, gpu)
        if peers is not None:
            # Keep only peers of the same model. On POWER machines, an NVLink also leads to the CPU.
            peers = tuple(p for p in peers if (far := bus.get(p)) and far.ids == gpu.ids)
        yield replace(device, link=Link(_group(device), linked.NEARBY, len(members), peers=peers))


def listed(
    sysfs: Sysfs, members: Sequence[Device], known: Mapping[str, nvml.Gpu]
) -> Iterator[Device]:
    try:
        sets, problem = fabric.sets(sysfs), None
    except NoAnswer as error:
        sets, problem = (), str(error)
    modules = {d.address: known.get(d.address, nvml.Gpu()).module or 0 for d in members}
    counts = Counter(modules.values())
    indices = {
        address: module - 1
        for address, module in modules.items()
        if 0 < module <= fabric.MOST_GPUS and counts[module] == 1
    }
    in_sets = {index for each in sets for index in each}
    size = max(len(members), *(index + 1 for index in (0, *in_sets, *indices.values())))
    for device in members:
        module, index = modules[device.address], indices.get(device.address)
        own = None
        if module and counts[module] > 1:
            own = f"another GPU also has the module ID {module}, so its partitions are unknown"
        elif module and index not in in_sets:
            own = f"no partition of Fabric Manager has its module ID, {module}"
        yield replace(
            device.withholding(problem or own),
            link=Link(_group(device), linked.LISTED, size, index, sets),
            driver_work=True,
            release_erases=False,
        )


def _group(device: Device) -> str:
    return f"{device.driver}_group_{device.vendor_id}_{device.product_id}"


def _hive(bus: Bus, gpu: Function) -> tuple[str, ...] | None:
    def hive(function: Function) -> str | None:
        return function.text("xgmi_hive_info/xgmi_hive_id") if function.ids == gpu.ids else None

    if gpu.driver != "amdgpu":
        return None
    ours = hive(gpu)
    if ours in (None, "0"):
        return ()
    return tuple(other.address for other in bus if other is not gpu and hive(other) == ours)
