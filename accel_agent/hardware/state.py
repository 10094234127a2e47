"""The latest pass's scan and directives, side by side, and a lock for each device."""

import contextlib
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from accel_agent.common.errors import Conflict
from accel_agent.rpc.messages import Directive
from accel_drivers.model import Device, Scan


@dataclass(frozen=True)
class Slot:
    """One device: what the conductor says about it, and what the scan found there."""

    directive: Directive
    #: None if the scan lacks the device, or if the card at its address may be a different one.
    device: Device | None
    #: The driver's scan failed, so it is unknown what is at the device's address.
    driver_failed: bool = False

    def present(self) -> Device:
        if self.device is None:
            state = "is missing"
            if self.directive.changed:
                state = "may have been replaced by another card"
            elif self.driver_failed:
                state = f"was not seen, because the {self.directive.driver} driver could not look"
            raise Conflict(f"{self.directive.name} {state}", "device_withheld")
        return self.device


#: The directive and the scan's result for each device, by the device's UUID.
Slots = Mapping[str, Slot]


def _slot(directive: Directive, devices: Mapping[str, Device], driver_failed: bool) -> Slot:
    device = None if directive.changed else devices.get(directive.seen_at or directive.key)
    if device and directive.seen_at:
        # A cleaner checks each handle against the device, so it needs the present address.
        released = (replace(each, handle=device.handles[0]) for each in directive.released)
        directive = replace(directive, released=tuple(released))
    return Slot(directive, device, driver_failed)


class HostState:
    def __init__(self) -> None:
        self.slots: Slots = {}
        self._locks: dict[str, threading.Lock] = {}

    def update(self, scan: Scan, directives: Sequence[Directive]) -> None:
        devices = {device.key: device for device in scan.devices}
        failed = scan.failed_drivers
        self.slots = {d.uuid: _slot(d, devices, d.driver in failed) for d in directives}

    @contextlib.contextmanager
    def locked(self, uuids: Iterable[str], deadline: float | None = None) -> Iterator[Slots]:
        """Lock these devices against this agent's other threads, and yield their latest state.

        Use only what is yielded: while the caller waited, a device may have gone to another
        instance.
        """
        # Locks are taken in sorted order, so that two callers cannot deadlock.
        ordered = sorted(set(uuids))
        with contextlib.ExitStack() as held:
            for uuid in ordered:
                lock = self._locks.setdefault(uuid, threading.Lock())
                seconds = -1 if deadline is None else max(0, deadline - time.monotonic())
                if not lock.acquire(timeout=seconds):
                    raise Conflict("earlier work on the device has not ended")
                held.callback(lock.release)
            latest = self.slots
            yield {uuid: latest[uuid] for uuid in ordered if uuid in latest}
