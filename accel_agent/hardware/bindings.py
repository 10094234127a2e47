"""Which work a binding needs, and whether the agent or the device's driver does it."""

from accel_agent.rpc.messages import Binding
from accel_drivers import linked
from accel_drivers.model import Device


def needs_work(device: Device, binding: Binding) -> bool:
    """Whether the driver's `prepare` and `release` run for this unit.

    In a pool only the binding decides, because a guest that was bound before its card joined the
    pool was never prepared, and a guest that was prepared must be released after its card has left.
    """
    pooled = device.link and device.link.topology in linked.POOLS
    return binding.driver_work or (device.driver_work and not pooled)


def is_carved_by_driver(device: Device, binding: Binding) -> bool:
    """Whether the unit is a part of a card that `prepare` makes, such as a vGPU of a chosen size.

    A typed VF always is. An mdev is if its card has shapes. If the operator has removed those since
    the bind, the sign is that the binding has `driver_work` and the device does not.
    """
    if binding.handle.is_typed_vf:
        return True
    has_or_had_shapes = bool(device.shapes) or not device.driver_work
    return not binding.handle.whole_card and binding.driver_work and has_or_had_shapes


def named_by_domain(device: Device, binding: Binding) -> str | None:
    """The unit in words, if it is an mdev or a typed VF that a libvirt domain names."""
    if (key := binding.handle.instance_key(binding.handle_uuid)) not in device.open_mdevs:
        return None
    return f"VF {key}" if binding.handle.is_typed_vf else f"mdev {key}"


def had_guest(binding: Binding) -> bool:
    """Whether the unit needs a full cleaning. Otherwise only the driver's `prepare` is undone.

    A cleaning that an operator ordered counts as if a guest had used the unit.
    """
    return binding.ordered or not binding.never_bound
