"""Ask drivers whether their work on a free device would succeed, before a tenant finds out.

A check needs privilege and starts processes, so it does not run at each pass. It runs when the
agent first sees a device, when the device or its driver's tools change, after each use, and hourly.
A check that failed is repeated after each pass.
"""

import threading
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial

from accel_agent.common.service import attempt
from accel_agent.hardware.jobs import BackgroundJobs
from accel_agent.hardware.privileged.operations import Precheck, Writer
from accel_agent.hardware.state import HostState
from accel_drivers import Scanner
from accel_drivers.actions import Prechecks
from accel_drivers.model import Device, Health
from accel_drivers.names import printable

#: How long a pass waits for the check of a device that is new or has changed.
WAIT_SECONDS = 10.0
_VALID_SECONDS = 3600
_PENDING = Health("unknown", "its driver has not checked it yet")

#: What an answer is about: the device as it was scanned, and the stamp of its driver's tools.
_Subject = tuple[Device, object]


@dataclass
class _Answer:
    subject: _Subject
    result: Health
    #: When the check is due again, by `time.monotonic`.
    expires: float


class Prechecker:
    def __init__(
        self,
        state: HostState,
        jobs: BackgroundJobs,
        writer: Writer,
        scanner: Callable[[], Scanner],
        listed: Collection[str],
        wake: Callable[[], None],
    ) -> None:
        self._state = state
        self._jobs = jobs
        self._writer = writer
        self._scanner = scanner
        self._listed = listed
        self._wake = wake
        self._answered = threading.Condition()
        self._pass_waits = False
        # Both are by device key.
        self._subjects: dict[str, _Subject] = {}
        self._answers: dict[str, _Answer] = {}

    def mark(self, devices: Sequence[Device]) -> list[Device]:
        """Set `precheck` on the devices that have one, after waiting for those that changed."""
        stamps = {
            name: driver.tools_stamp()
            for name, driver in self._scanner().drivers.items()
            if name in self._listed and isinstance(driver, Prechecks)
        }
        subjects = {
            d.key: (d, stamps[d.driver]) for d in devices if d.driver_work and d.driver in stamps
        }
        with self._answered:
            changed = {key for key in subjects if subjects[key] != self._subjects.get(key)}
            self._subjects = subjects
            self._answers = {k: a for k, a in self._answers.items() if a.subject == subjects.get(k)}
            if awaited := changed - self._busy():
                self.reconcile()
                self._pass_waits = True
                self._answered.wait_for(lambda: awaited <= self._answers.keys(), WAIT_SECONDS)
                self._pass_waits = False
            results = {key: answer.result for key, answer in self._answers.items()}
        return [
            d.but(precheck=results.get(d.key, _PENDING)) if d.key in subjects else d
            for d in devices
        ]

    def reconcile(self) -> None:
        for driver in {device.driver for device, _ in self._due().values()}:
            self._jobs.ask(driver, f"check the {driver} devices", partial(self._check, driver))

    def _busy(self) -> set[str]:
        """The keys of the devices that are bound or being cleaned. A check could disturb those."""
        directives = (slot.directive for slot in self._state.slots.values())
        return {each.key for each in directives if each.bindings or each.released}

    def _due(self) -> dict[str, _Subject]:
        with self._answered:
            busy, answers = self._busy() if self._subjects else set(), self._answers
            # A tenant can change what a check finds, so the check is due once the use has ended.
            for key in busy & answers.keys():
                answers[key].expires = 0
            return {
                key: subject
                for key, subject in self._subjects.items()
                if key not in busy
                if key not in answers or answers[key].expires <= time.monotonic()
            }

    def _check(self, driver: str) -> None:
        due = {key: each for key, each in self._due().items() if each[0].driver == driver}
        if not due:
            return
        found = attempt(lambda: self._writer.carry_out(Precheck(driver, list(due))))
        with self._answered:
            has_news = False
            # A bind that began meanwhile may have disturbed the check of its device.
            for key in due.keys() - self._busy():
                if due[key] != self._subjects.get(key):
                    continue
                if isinstance(found, Exception):
                    result = Health("unknown", f"it cannot be checked: {printable(found)}")
                else:
                    result = Health(*found[key])
                has_news |= key not in self._answers or self._answers[key].result != result
                repeat = isinstance(found, Exception) or result.state == "failed"
                expires = 0 if repeat else time.monotonic() + _VALID_SECONDS
                self._answers[key] = _Answer(due[key], result, expires)
            self._answered.notify_all()
            if has_news and not self._pass_waits:
                self._wake()
