"""Find the running guests that Nova has started without a device that is bound to them."""

from collections.abc import Mapping

from accel_agent.hardware.libvirt.domain_xml import Domain, mdev_label, pci_labels
from accel_agent.hardware.state import Slots
from accel_agent.rpc.messages import Binding


def find_omissions(slots: Slots, domains: Mapping[str, Domain]) -> dict[str, str]:
    """By device key, which running guests lack the device. A `missing` device is skipped."""
    found = {}
    for slot in slots.values():
        lacking = {b.instance_uuid for b in slot.directive.bindings if is_omitted(b, domains)}
        if slot.device and lacking:
            found[slot.directive.key] = (
                f"the running guest of {' and '.join(sorted(lacking))} does not have it, as during "
                "a rescue or after Nova resumed it at the host's boot: unless it is being rescued, "
                "hard reboot it"
            )
    return found


def is_omitted(binding: Binding, domains: Mapping[str, Domain]) -> bool:
    domain = domains.get(binding.instance_uuid.lower())
    if binding.pending or not (domain and domain.running):
        return False
    if binding.handle.is_mdev:
        return mdev_label(binding.handle_uuid) not in domain.attached
    # Nova attaches only mdevs and PCI functions, so it cannot have omitted anything else.
    return (
        binding.handle.is_function and not pci_labels([binding.handle.address]) <= domain.attached
    )
