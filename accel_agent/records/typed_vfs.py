"""What the conductor adds to the scans of a card whose vGPUs are typed VFs."""

from dataclasses import replace

from accel_agent.db.models import Attachment, DeviceRow, Host
from accel_drivers import mdev
from accel_drivers.model import Device

_REMEMBERED = ("vgpu_type", "vgpu_name", "vgpu_capacity")


def completed(spec: Device, old: Device) -> Device:
    """The scanned card with its type and count from its record, if it cannot tell them now.

    That is so after a reboot until NVML answers, and without NVML while the card is full.
    """
    kind, name, capacity = (old.attributes.get(each, "") for each in _REMEMBERED)
    is_same_type = mdev.is_called(spec.attributes.get("vgpu_type", ""), kind, name)
    if not (spec.unknown_total and capacity.isdecimal() and is_same_type):
        return spec
    handles = tuple(replace(handle, mdev_type=kind) for handle in spec.handles) or old.handles
    # Another tool's larger vGPU can fill the card. The scan's total then has only what exists.
    is_full = spec.total <= len(spec.instances)
    return replace(
        spec,
        unknown_total=None,
        total=min(int(capacity), spec.total if is_full else len(handles)),
        handles=handles,
        traits=old.traits,
        attributes={**spec.attributes, **{each: old.attributes[each] for each in _REMEMBERED}},
        driver_work=True,
        release_erases=False,
    )


def note_cleared(host: Host, row: DeviceRow, attachment: Attachment) -> None:
    """Take a released VF's vGPU out of the last scan, where it would look like another tool's."""
    if attachment.handle.is_typed_vf and attachment.instance_uuid:
        vf = attachment.handle.address
        others = {key: parent for key, parent in row.spec.instances.items() if key != vf}
        row.describe(replace(row.spec, instances=others))
        host.digest = None
