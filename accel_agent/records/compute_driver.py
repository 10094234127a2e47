"""What needs our compute driver, which is `accel.Driver` of the wheel accel-agent-nova."""

from datetime import timedelta

from accel_agent.db.models import Attachment, DeviceRow, Host, now

#: The driver calls every 60 s. A late call takes nothing away, so little slack is needed.
CALL_DUE = timedelta(seconds=75)
#: Older releases of libvirt take a function off any driver but vfio-pci, or refuse the function.
_OLDEST_LIBVIRT = 10
_INSTALL = "install accel-agent-nova beside nova-compute, and set compute_driver = accel.Driver"


def is_overdue(host: Host) -> bool:
    """Whether the driver has stopped, or its call is late. A wrong clock's time counts as late."""
    due = host.driver_due_at
    return host.has_our_driver and not (due and now() < due <= now() + 2 * CALL_DUE)


def is_silent(host: Host) -> bool:
    """Whether the driver is so late that a restart of nova-compute or the API is not the cause."""
    due = host.driver_due_at
    return host.has_our_driver and not (due and abs(now() - due) <= 2 * CALL_DUE)


def why_withheld(host: Host, row: DeviceRow) -> str | None:
    """The reason for the hold `compute-driver`, or None if the device does not have it."""
    spec = row.spec
    handles = (*spec.handles, *(handle for shape in spec.shapes for handle in shape.handles))
    # A size whose count is unknown has no handles, but its remedies should all show at once.
    if all(handle.managed for handle in handles) and not (spec.shapes and spec.vgpu_vfs):
        return None
    harm = "would take its functions off their kernel driver, which ruins them"
    if host.libvirt_version is None:
        return (
            f"Nova's own compute driver {harm}: {_INSTALL}, with libvirt {_OLDEST_LIBVIRT} or newer"
        )
    if int(host.libvirt_version.partition(".")[0]) < _OLDEST_LIBVIRT:
        return (
            f"libvirt {host.libvirt_version} cannot give a guest a function that stays on its "
            f"kernel driver: upgrade libvirt to {_OLDEST_LIBVIRT} or newer"
        )
    return None


def needs_driver(binding: Attachment) -> bool:
    return binding.from_allocation or binding.unmanaged


def why_stranded(binding: Attachment) -> str:
    """What happens to a guest that needs our driver, on a host that has gone back to Nova's."""
    outcome = "start without" if binding.from_allocation else "fail to start with"
    return (
        f"the host runs Nova's own compute driver, so {binding.instance_uuid} would {outcome} "
        f"{binding.device_name}: {_INSTALL}, or shelve and unshelve the instance"
    )
