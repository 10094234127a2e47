"""Keep each bound USB device in its instance's running domain, and in no other."""

import logging
import threading
from collections.abc import Callable

from accel_agent.errors import AccelError, Conflict, Unavailable
from accel_agent.hardware.hypervisor import Hostdev, Hypervisor
from accel_agent.hardware.state import Slot, Slots
from accel_drivers.actions import Refused, usb_numbers
from accel_drivers.model import Device

LOG = logging.getLogger(__name__)

Domains = dict[str, list[Hostdev]]


def is_usb(slot: Slot) -> bool:
    return slot.directive.key.startswith("usb:")


def alias(slot: Slot) -> str:
    """Marks a hostdev as ours. libvirt keeps the aliases that begin with `ua-`."""
    return f"ua-accel-{slot.directive.uuid}"


def plan(slot: Slot, domains: Domains) -> tuple[list[Hostdev], Hostdev | None]:
    """What to detach, and then what to attach."""
    bindings = slot.directive.bindings
    if slot.directive.awaits_release and not bindings:
        # It has an allocation, and the conductor has lost the record of whose.
        return [], None
    ours = [each for held in domains.values() for each in held if each.alias == alias(slot)]
    holder = next((each.instance_uuid.lower() for each in bindings), None)
    if slot.device is None:
        # The holder may well still have it, as after a mistake in a selector.
        return [each for each in ours if each.domain != holder], None
    wanted = None
    if holder and holder in domains and not bindings[0].pending:
        wanted = Hostdev(holder, alias(slot), _numbers(slot.device))
    return [each for each in ours if each != wanted], None if wanted in ours else wanted


def _numbers(device: Device) -> tuple[int, int]:
    try:
        return usb_numbers(device)
    except Refused as error:
        raise Conflict(str(error)) from None


class UsbAttacher:
    def __init__(self, hypervisor: Hypervisor, latest: Callable[[], Slots]) -> None:
        self._hypervisor = hypervisor
        self._latest = latest
        self._working = threading.Lock()

    def sync(self) -> None:
        problems = []
        with self._working:
            domains = self._hypervisor.running()
            for slot in filter(is_usb, self._latest().values()):
                try:
                    self._apply(slot, domains)
                except AccelError as error:
                    problems.append(f"{slot.directive.name}: {error}")
        if problems:
            raise Unavailable("; ".join(problems))

    def take_back(self, slot: Slot) -> None:
        """Return once no guest has the device but the one that it is bound to."""
        with self._working:
            domains = self._hypervisor.running()
            self._apply(slot, domains)
        holders = {each.instance_uuid.lower() for each in slot.directive.bindings}
        numbers = _numbers(slot.device) if slot.device else None
        for domain in domains.keys() - holders:
            for each in domains[domain]:
                if numbers and each.numbers == numbers and each.alias != alias(slot):
                    raise Conflict(
                        f"something other than the agent attached {slot.directive.name} to the "
                        f"domain {domain}"
                    )

    def _apply(self, slot: Slot, domains: Domains) -> None:
        stale, wanted = plan(slot, domains)
        for hostdev in stale:
            self._hypervisor.detach(hostdev)
            LOG.info("Detached %s from instance %s", slot.directive.name, hostdev.domain)
        if wanted:
            self._hypervisor.attach(wanted)
            LOG.info("Attached %s to instance %s", slot.directive.name, wanted.domain)
