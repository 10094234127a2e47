"""Keep each bound USB device in its instance's running domain, and in no other."""

import logging
import threading
from collections.abc import Callable, Iterator, Mapping
from functools import partial

from accel_agent.common.errors import AccelError, Conflict, Unavailable
from accel_agent.hardware.bind_steps import Step, pending
from accel_agent.hardware.jobs import BackgroundJobs
from accel_agent.hardware.libvirt.connection import Hypervisor
from accel_agent.hardware.libvirt.domain_xml import OUR_ALIAS, Domain, Hostdev
from accel_agent.hardware.libvirt.domains import Domains
from accel_agent.hardware.state import HostState, Slot, Slots
from accel_drivers.actions import Refused, usb_numbers
from accel_drivers.model import Device

LOG = logging.getLogger(__name__)

#: The running domains, by UUID.
Running = Mapping[str, Domain]

_NO_XHCI = (
    "the guest has no USB 3 (xHCI) controller, and libvirt cannot add one while it runs: "
    "use the machine type q35 and hw:usb_model=qemu-xhci"
)


def _is_usb(slot: Slot) -> bool:
    return slot.directive.key.startswith("usb:")


def _alias(slot: Slot) -> str:
    return OUR_ALIAS + slot.directive.uuid


def _holder(slot: Slot) -> str | None:
    """The instance that the device is bound to, once the bind has succeeded."""
    return next((b.instance_uuid.lower() for b in slot.directive.bindings if not b.pending), None)


def _plan(slot: Slot, domains: Running) -> tuple[list[Hostdev], Hostdev | None]:
    """What to detach, and then what to attach."""
    if slot.directive.awaits_release and not slot.directive.bindings:
        # Placement has an allocation for the device, but the conductor has lost the binding, as
        # after a restored database. Whichever guest has the device keeps it.
        return [], None
    ours = [each for d in domains.values() for each in d.usb if each.alias == _alias(slot)]
    holder = _holder(slot)
    if slot.device is None:
        # The scan lacks the device, perhaps only through a wrong `include`, so its guest keeps it.
        return [each for each in ours if each.domain != holder], None
    wanted = None
    if holder and holder in domains:
        wanted = Hostdev(holder, _alias(slot), _numbers(slot.device))
    return [each for each in ours if each != wanted], None if wanted in ours else wanted


def _numbers(device: Device) -> tuple[int, int]:
    try:
        return usb_numbers(device)
    except Refused as error:
        raise Conflict(str(error)) from None


class UsbAttacher:
    def __init__(
        self,
        state: HostState,
        jobs: BackgroundJobs,
        hypervisor: Hypervisor,
        domains: Domains,
        wake: Callable[[], None],
    ) -> None:
        self._state = state
        self._jobs = jobs
        self._hypervisor = hypervisor
        self._domains = domains
        self._wake = wake
        self._working = threading.Lock()
        #: Why an attachment failed, by device key and instance.
        self._failures: dict[tuple[str, str | None], str] = {}

    def steps(self, slots: Slots, token: str) -> Iterator[Step]:
        for uuid, slot in slots.items():
            if any(binding.handle.is_usb for binding in pending(slot, token)):
                yield Step([uuid], self._prepare)

    def reconcile(self) -> None:
        if (slots := self._slots()) and not self._domains.absent:
            self._jobs.ask(slots[0].directive.driver, "update the guests' USB devices", self._sync)

    def failures(self) -> dict[str, str]:
        """Why a bound USB device is not usable in its guest, by device key."""
        held = {(slot.directive.key, _holder(slot)) for slot in self._slots()}
        return {use[0]: failure for use, failure in self._failures.items() if use in held}

    def domain_changed(self, domain: str | None) -> None:
        bindings = [binding for slot in self._slots() for binding in slot.directive.bindings]
        if affected := any(binding.instance_uuid.lower() == domain for binding in bindings):
            # Ask for a pass: the last directives may still show this guest's bind as pending.
            self._wake()
        if affected or domain is None:
            self.reconcile()

    def take_back(self, slot: Slot) -> None:
        """Detach a USB device from every guest but the one that it is bound to, and wait."""
        if _is_usb(slot) and not self._domains.absent:
            self._domains.call(partial(self._take_back, slot))

    def _slots(self) -> list[Slot]:
        return list(filter(_is_usb, self._state.slots.values()))

    def _running(self) -> Running:
        return {uuid: d for uuid, d in self._hypervisor.domains().items() if d.running}

    def _prepare(self, slots: Slots, deadline: float) -> bool:
        [slot] = slots.values()
        self.take_back(slot)
        return False

    def _sync(self) -> None:
        problems, failures = [], {}
        with self._working:
            domains = self._running()
            for slot in self._slots():
                holder = _holder(slot)
                guest = domains.get(holder or "") if slot.device else None
                try:
                    self._apply(slot, domains)
                except AccelError as error:
                    problems.append(f"{slot.directive.name}: {error}")
                    if guest:
                        # Keep the first error message, because each new one costs a report.
                        use = slot.directive.key, holder
                        failures[use] = self._failures.get(use, str(error))
                if guest and not guest.has_xhci:
                    failures[slot.directive.key, holder] = _NO_XHCI
            changed, self._failures = failures != self._failures, failures
        if changed:
            self._wake()
        if problems:
            raise Unavailable("; ".join(problems))

    def _take_back(self, slot: Slot) -> None:
        with self._working:
            domains = self._running()
            self._apply(slot, domains)
        holders = {each.instance_uuid.lower() for each in slot.directive.bindings}
        numbers = _numbers(slot.device) if slot.device else None
        for domain in domains.keys() - holders:
            for each in domains[domain].usb:
                if numbers and each.numbers == numbers and each.alias != _alias(slot):
                    raise Conflict(
                        f"something other than the agent attached {slot.directive.name} to the "
                        f"domain {domain}"
                    )

    def _apply(self, slot: Slot, domains: Running) -> None:
        stale, wanted = _plan(slot, domains)
        for hostdev in stale:
            self._hypervisor.detach(hostdev)
            LOG.info("Detached %s from instance %s", slot.directive.name, hostdev.domain)
        if wanted:
            self._hypervisor.attach(wanted)
            LOG.info("Attached %s to instance %s", slot.directive.name, wanted.domain)
