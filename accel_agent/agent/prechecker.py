"""Run the prechecks that the conductor orders, apart from the passes, so that none waits."""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Generic, TypeVar

from accel_agent.hardware.jobs import log_failure
from accel_agent.rpc.messages import Directive

_Result = TypeVar("_Result")


class Prechecker(Generic[_Result]):
    """Holds the checks that are under way, which each reply orders again until they have ended.

    `check` takes a driver and its devices, checks them, and tells the conductor.
    """

    def __init__(self, check: Callable[[str, Sequence[Directive]], _Result | None]) -> None:
        self._check = check
        self._lock = threading.Lock()
        self._runs: dict[tuple[str, str | None], Future[_Result | None]] = {}

    def follow(self, devices: Sequence[Directive], forced: bool) -> list[Future[_Result | None]]:
        """Start the checks that are due, or with `forced` all, and return their future results."""
        due = {
            (d.uuid, d.precheck): d for d in devices if d.precheck and (d.precheck_due or forced)
        }
        with self._lock:
            by_driver = defaultdict(list)
            for device in (device for key, device in due.items() if key not in self._runs):
                by_driver[device.driver].append(device)
            for driver, batch in by_driver.items():
                run = Future[_Result | None]()
                threading.Thread(
                    target=self._run, args=[driver, batch, run], daemon=True, name="job-precheck"
                ).start()
                self._runs |= {(device.uuid, device.precheck): run for device in batch}
            return [self._runs[key] for key in due]

    def _run(self, driver: str, devices: Sequence[Directive], run: Future[_Result | None]) -> None:
        failure, result = None, None
        try:
            result = self._check(driver, devices)
        except Exception as error:
            log_failure(f"Cannot finish the check of the {driver} devices", failure := error)
        with self._lock:
            self._runs = {key: other for key, other in self._runs.items() if other is not run}
        if failure:
            run.set_exception(failure)
        else:
            run.set_result(result)
