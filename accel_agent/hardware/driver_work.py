"""Call drivers' `prepare`: at the bind, and again whenever its effect may have been lost.

`release` is called here only to undo a failed bind. After a guest it is a part of `cleaning`.
"""

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path

from accel_agent.common.errors import Conflict
from accel_agent.common.service import attempt
from accel_agent.hardware.bind_steps import Step
from accel_agent.hardware.bindings import needs_work
from accel_agent.hardware.jobs import BackgroundJobs
from accel_agent.hardware.privileged import hooks
from accel_agent.hardware.privileged.hooks import Uses
from accel_agent.hardware.privileged.operations import CallHook
from accel_agent.hardware.privileged.orders import Writer
from accel_agent.hardware.state import HostState, Slot, Slots
from accel_agent.rpc.messages import Binding
from accel_drivers import Driver, Scanner
from accel_drivers.actions import Prepares, Verifies
from accel_drivers.model import Device
from accel_drivers.names import printable

LOG = logging.getLogger(__name__)


def with_obstacle(device: Device, listed: Collection[str], drivers: Mapping[str, Driver]) -> Device:
    """Withhold a device that needs its driver's work if that work is off or not implemented."""
    name = device.driver
    if not device.driver_work:
        return device
    if not isinstance(drivers.get(name), Prepares):
        reason = f"the {name} driver says that it needs work, but lacks `prepare` or `release`"
    elif name not in listed:
        reason = (
            f"the agent must set it up for each instance, and may not: add {name} to [hardware] "
            "driver_work, which needs the drop-in hardware.conf"
        )
    else:
        return device
    return device.withholding(reason)


class DriverWork:
    def __init__(
        self,
        state: HostState,
        jobs: BackgroundJobs,
        writer: Writer,
        root: Path,
        scanner: Callable[[], Scanner],
        listed: Collection[str],
        seconds: float,
        wake: Callable[[], None],
    ) -> None:
        self._state = state
        self._jobs = jobs
        self._writer = writer
        self._root = root
        self._scanner = scanner
        self._listed = listed
        self._seconds = seconds
        self._wake = wake
        #: The UUIDs of the attachments that this process has prepared.
        self._prepared: set[str] = set()
        #: By binding UUID, why repeating its driver's `prepare` failed, as after a reboot.
        self._failures: dict[str, str] = {}

    def steps(self, slots: Slots, token: str) -> Iterator[Step]:
        devices = defaultdict(list)
        for uuid, slot in slots.items():
            if self._pending(slot, token):
                devices[slot.directive.driver].append(uuid)
        for driver, uuids in devices.items():
            if self._verifier(driver):
                yield Step([], partial(self._verify_for_bind, driver))
            yield Step(
                uuids, partial(self._prepare, driver, token), partial(self._release, driver, token)
            )

    def reconcile(self) -> None:
        slots = self._state.slots
        # A card that was unplugged has lost what was prepared on it.
        held = {b.uuid for s in slots.values() if not s.directive.missing for b in self._work(s)}
        self._prepared &= held
        for uuid in self._failures.keys() - held:
            self._failures.pop(uuid, None)
        for driver in {
            slot.directive.driver
            for slot in slots.values()
            if slot.device and (slot.device.driver_work or self._work(slot))
        }:
            if self._verifier(driver):
                name = f"prepare the {driver} devices again"
                self._jobs.ask(driver, name, partial(self._verify, driver))
                continue
            for instance, uses in self._instances(slots, driver).items():
                if not _attachments(uses) <= self._prepared:
                    name = f"prepare the {driver} devices of instance {instance}"
                    self._jobs.ask(driver, name, partial(self._restore, driver, instance))

    def failures(self) -> dict[str, str]:
        """Why a bound device could not be prepared again, by device key."""
        return {
            slot.directive.key: failure
            for slot in self._state.slots.values()
            for binding in slot.directive.bindings
            if (failure := self._failures.get(binding.uuid))
        }

    def has_failed(self, binding: Binding) -> bool:
        return binding.uuid in self._failures

    def _work(self, slot: Slot) -> list[Binding]:
        """The bindings that need work. If the scan lacks the device, all that may need it."""
        device, listed = slot.device, slot.directive.driver in self._listed
        return [b for b in slot.directive.bindings if (needs_work(device, b) if device else listed)]

    def _pending(self, slot: Slot, token: str) -> list[Binding]:
        return [binding for binding in self._work(slot) if binding.pending == token]

    def _instances(self, slots: Slots, driver: str) -> dict[str, Uses]:
        """The bound units of one driver, by instance.

        A driver gets all of an instance's units or none, so the result omits an instance that has a
        missing card. The hold `missing` already tells the operator about that card.
        """
        found: dict[str, dict[str, list[Binding]]] = defaultdict(dict)
        incomplete = set()
        for slot in slots.values():
            for each in self._work(slot) if slot.directive.driver == driver else ():
                if not each.pending:
                    found[each.instance_uuid].setdefault(slot.directive.key, []).append(each)
                    if not slot.device:
                        incomplete.add(each.instance_uuid)
        return {instance: uses for instance, uses in found.items() if instance not in incomplete}

    def _prepare(self, driver: str, token: str, slots: Slots, deadline: float) -> bool:
        uses = {slot.present().key: self._pending(slot, token) for slot in slots.values()}
        self._writer.carry_out(CallHook(driver, "prepare", uses, deadline - time.monotonic()))
        self._prepared |= _attachments(uses)
        return True

    def _release(self, driver: str, token: str, slots: Slots, deadline: float) -> None:
        uses = {slot.directive.key: self._pending(slot, token) for slot in slots.values()}
        self._writer.carry_out(CallHook(driver, "release", uses, deadline - time.monotonic()))

    def _restore(self, driver: str, instance: str) -> None:
        with self._state.locked(self._holders(driver, instance)) as slots:
            uses = self._instances(slots, driver).get(instance, {})
            if _attachments(uses) <= self._prepared:
                return
            order = CallHook(driver, "prepare", uses, self._seconds)
            error = attempt(lambda: self._writer.carry_out(order))
            self._record(uses, error)
        if error:
            raise error
        LOG.info("Prepared the %s devices of instance %s again", driver, instance)

    def _verifier(self, driver: str) -> Verifies | None:
        owner = self._scanner().drivers.get(driver) if driver in self._listed else None
        return owner if isinstance(owner, Verifies) else None

    def _verify(self, driver: str) -> None:
        """Prepare all instances' units again, in one call, if `is_prepared` returns False."""

        def is_prepared(slots: Slots, uses: Uses) -> bool:
            owner = self._verifier(driver)
            devices = [slot.present() for slot in slots.values() if slot.directive.key in uses]
            return not owner or owner.is_prepared(self._root, hooks.units(devices, uses))

        def prepare(slots: Slots, uses: Uses) -> None:
            if not is_prepared(slots, uses):
                self._writer.carry_out(CallHook(driver, "prepare", uses, self._seconds))
                if not is_prepared(slots, uses):
                    raise Conflict(
                        f"the {driver} driver prepared its devices, but finds that work lost"
                    )
                LOG.info("Prepared the %s devices again", driver)
                self._wake()

        # Usually nothing is lost. That is checked without locks, so that it holds up no bind.
        seen = self._state.slots
        every = _merged(self._instances(seen, driver).values())
        if is_prepared(seen, every):
            self._record(every, None)
            return
        with self._state.locked(self._holders(driver)) as slots:
            # While this thread waited for the locks, a bind may have given an instance devices that
            # are not locked here. Such an instance is skipped, and the next pass checks it.
            keys = {slot.directive.key for slot in slots.values() if slot.device}
            latest = self._instances(self._state.slots, driver).values()
            instances = [uses for uses in latest if uses.keys() <= keys]
            error = attempt(partial(prepare, slots, _merged(instances)))
            for uses in instances:
                # If the joint call failed, try each instance alone, so that one instance's fault
                # does not keep the others from their devices.
                self._record(uses, error and attempt(partial(prepare, slots, uses)))
        if error:
            raise error

    def _verify_for_bind(self, driver: str, slots: Slots, deadline: float) -> bool:
        """Redo lost `prepare` work before a bind: a restarted Fabric Manager needs that first."""
        if not self._failures:
            attempt(partial(self._verify, driver))
        return False

    def _holders(self, driver: str, instance: str | None = None) -> list[str]:
        """The UUIDs of the devices with bound units."""
        return [
            uuid
            for uuid, slot in self._state.slots.items()
            if slot.directive.driver == driver
            for each in self._work(slot)
            if not each.pending and instance in (None, each.instance_uuid)
        ]

    def _record(self, uses: Uses, error: Exception | None) -> None:
        before = self.failures()
        for uuid in _attachments(uses):
            if error:
                # Keep the first error message, because each new one costs a pass and a report.
                self._failures.setdefault(uuid, printable(error))
            else:
                self._failures.pop(uuid, None)
                self._prepared.add(uuid)
        if self.failures() != before:
            self._wake()


def _merged(instances: Iterable[Uses]) -> Uses:
    every: dict[str, list[Binding]] = {}
    for uses in instances:
        for key, bindings in uses.items():
            every.setdefault(key, []).extend(bindings)
    return every


def _attachments(uses: Uses) -> set[str]:
    return {binding.uuid for bindings in uses.values() for binding in bindings}
