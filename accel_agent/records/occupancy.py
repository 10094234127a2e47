"""Work out which of a device's units are free, from its attachments and its last scan."""

from collections.abc import Sequence

from accel_agent import units
from accel_agent.db.models import DeviceRow


def blocked_units(row: DeviceRow) -> int:
    """How many units are neither free nor bound under an allocation, such as dirty ones."""
    bound = sum(not each.unallocated for each in row.bindings)
    return max(row.spec.total - bound - len(free_units(row)), 0)


def free_units(row: DeviceRow) -> Sequence[int]:
    taken = {a.unit: a.handle.address for a in row.attachments if a.unit is not None}
    # A deleted server's domain can outlive its request, with its mdev still open.
    for unit, handle in enumerate(row.spec.handles if row.spec.open_mdevs else ()):
        if row.handle_uuid(unit) in row.spec.open_mdevs:
            taken.setdefault(unit, handle.address)
    return units.free_units(row.spec, taken, foreign_mdevs(row).values())


def foreign_mdevs(row: DeviceRow) -> dict[str, str]:
    """Other tools' mdevs and typed VFs on a device, in the form of `Device.instances`.

    A VF is ours only while it has an attachment. One that a domain names counts as typed.
    """
    spec = row.spec
    ours, found = own_mdevs(row), dict(spec.instances)
    if spec.vgpu_vfs:
        ours |= {each.handle.address for each in row.attachments}
        found |= {vf: vf for vf in spec.vgpu_vfs if vf in spec.open_mdevs}
    return {key: parent for key, parent in found.items() if key not in ours}


def taken_addresses(row: DeviceRow) -> set[str]:
    """The addresses at which the device has an attachment, or another tool has a vGPU."""
    return {each.handle.address for each in row.attachments}.union(foreign_mdevs(row).values())


def own_mdevs(row: DeviceRow) -> set[str]:
    """The UUIDs of the mdevs on a device that this project made, or took over from Cyborg."""
    spec = row.spec
    if not spec.instances:
        return set()
    most = max(len(spec.handles), len(spec.instances), *(len(s.handles) for s in spec.shapes))
    ours = set(map(row.handle_uuid, range(most)))
    ours.update(row.adopted_mdevs.values(), (each.handle_uuid or "" for each in row.attachments))
    return ours & spec.instances.keys()
