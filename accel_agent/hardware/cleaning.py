"""Clean the devices that the conductor asks for, once for each request, and report the result."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from accel_agent.common.errors import NotFound, Unavailable
from accel_agent.common.service import attempt
from accel_agent.hardware.bindings import is_carved_by_driver, named_by_domain
from accel_agent.hardware.jobs import BackgroundJobs, log_failure
from accel_agent.hardware.privileged import locks
from accel_agent.hardware.privileged.checks import InUse, refuse_if_host_uses
from accel_agent.hardware.privileged.clean_order import Clean
from accel_agent.hardware.privileged.orders import Writer
from accel_agent.hardware.state import HostState, Slot, Slots
from accel_agent.rpc.messages import Binding
from accel_drivers.model import PROCESS, Device
from accel_drivers.names import printable

LOG = logging.getLogger(__name__)

#: Tells the conductor that a cleaning has ended. It takes the device's UUID, the cleaning's token,
#: the error or None, and what the cleaner said that it did.
Report = Callable[[str, str, str | None, str], None]


@dataclass(frozen=True)
class _Task:
    """One cleaning that the conductor asks for."""

    #: The name of the background job. Tasks that share it go to the driver in one call.
    job: str
    slot: Slot
    device: Device
    token: str
    released: Sequence[Binding]

    @property
    def id(self) -> tuple[str, str]:
        return self.slot.directive.uuid, self.token


@dataclass
class _Outcome:
    error: str | None
    summary: str
    reported: bool = False


def _tasks(slots: Slots) -> Iterator[_Task]:
    for slot in slots.values():
        directive, device = slot.directive, slot.device
        if device and directive.cleaning:
            job = f"finish cleaning {device.name}"
            yield _Task(job, slot, device, directive.cleaning, directive.released)
        elif device:
            for each in directive.released:
                units = f"the {device.driver} devices of instance {each.instance_uuid}"
                job = f"release {units if each.instance_uuid else device.name}"
                yield _Task(job, slot, device, each.uuid, [each])


def _require_unused(task: _Task) -> None:
    refuse_if_host_uses(task.device)
    for each in task.released:
        if unit := named_by_domain(task.device, each):
            raise InUse(f"a libvirt domain still names the {unit}")


class Cleaner:
    """Runs the cleanings that the directives ask for, as background jobs.

    A pass that began before a cleaning ended still asks for that cleaning, although the device may
    belong to the next tenant by then. So a success is remembered until no directive asks for it.
    """

    def __init__(
        self,
        root: Path,
        state: HostState,
        jobs: BackgroundJobs,
        writer: Writer,
        report: Report,
        take_back: Callable[[Slot], None],
        undefine_mdev: Callable[[str], None],
        wake: Callable[[], None],
    ) -> None:
        self._root = root
        self._state = state
        self._jobs = jobs
        self._writer = writer
        self._report = report
        self._take_back = take_back
        self._undefine_mdev = undefine_mdev
        self._wake = wake
        self._outcomes: dict[tuple[str, str], _Outcome] = {}

    def reconcile(self) -> None:
        asked = {
            (uuid, token)
            for uuid, slot in self._state.slots.items()
            for token in (slot.directive.cleaning, *(b.uuid for b in slot.directive.released))
        }
        for key, outcome in list(self._outcomes.items()):
            # Forget a failure once it is reported: when an operator clears it, the conductor asks
            # again with the same token.
            if key not in asked or (outcome.error and outcome.reported):
                del self._outcomes[key]
        for job, driver in {(t.job, t.device.driver) for t in _tasks(self._state.slots)}:
            self._jobs.ask(driver, job, partial(self._run, job))

    def overlook(self, devices: Sequence[Device]) -> list[Device]:
        """Do not report the cleaner's own process as a user of the device that it cleans.

        A scan can reach the conductor after the cleaning's result. The conductor would then take
        the process for a stranger, and hold the clean device as `new`. Likewise, it would take a
        VF whose type is being cleared for another tool's vGPU.
        """
        tasks = list(_tasks(self._state.slots))
        cleaned = {task.device.key for task in tasks}
        released = (each for task in tasks for each in task.released if each.instance_uuid)
        vfs = {each.handle.address for each in released if each.handle.is_typed_vf}
        return [
            replace(
                device,
                users=tuple(user for user in device.users if user != PROCESS),
                instances={key: at for key, at in device.instances.items() if key not in vfs},
            )
            if device.key in cleaned
            else device
            for device in devices
        ]

    def _run(self, job: str) -> None:
        uuids = [t.slot.directive.uuid for t in _tasks(self._state.slots) if t.job == job]
        with self._state.locked(uuids) as slots:
            tasks = [task for task in _tasks(slots) if task.job == job]
            new = [task for task in tasks if task.id not in self._outcomes]
            # A drive that the host has mounted does not hold up the instance's other drives.
            waits = {t.id: error for t in new if (error := attempt(partial(_require_unused, t)))}
            if ready := [task for task in new if task.id not in waits]:
                self._clean(ready)
            for task in tasks:
                if self._is_still_running(task):
                    name = task.device.name
                    waits[task.id] = InUse(f"a process that cleaning {name} started still runs")
        for task in (task for task in tasks if task.id not in waits):
            outcome = self._outcomes.get(task.id)
            if outcome and not (outcome.error and outcome.reported):
                self._report(*task.id, outcome.error, outcome.summary)
                if not outcome.reported:
                    outcome.reported = True
                    self._wake()
        if waits:
            raise next(iter(waits.values()))

    def _is_still_running(self, task: _Task) -> bool:
        """Whether a successful command has left a child process, which still locks the device."""
        outcome = self._outcomes.get(task.id)
        succeeded = outcome is not None and not (outcome.error or outcome.reported)
        return succeeded and locks.is_held(self._root, task.device.key)

    def _clean(self, tasks: Sequence[_Task]) -> None:
        """Record each task's outcome, or raise if the work must wait, as for a running guest."""
        uses: dict[str, list[Binding]] = defaultdict(list)
        for task in tasks:
            self._take_back(task.slot)
            # Check `in_use` here, because the helper's scan does not see libvirt's domains. Skip
            # the check while other units of the card are bound: their guests set `in_use`.
            if task.device.in_use and not task.slot.directive.bindings:
                raise InUse(f"{task.device.name} is in use: {task.device.in_use}")
            # If Nova ever found this mdev missing, it defined the mdev in libvirt, which would then
            # create it again at each boot of the host.
            for each in task.released:
                if each.handle.is_mdev and is_carved_by_driver(task.device, each):
                    self._undefine_mdev(each.handle_uuid)
            uses[task.device.key] += task.released
        result = attempt(lambda: self._writer.carry_out(Clean(tasks[0].device.driver, uses)))
        if isinstance(result, InUse | NotFound | Unavailable):
            raise result
        if isinstance(result, Exception):
            log_failure(f"Cannot {tasks[0].job}", result)
            result = dict.fromkeys(uses, str(result) or repr(result)), {}
        failures, summaries = result
        for task in tasks:
            if error := printable(failures.get(task.device.key, "")):
                LOG.warning("Cleaning %s failed: %s", task.device.name, error)
            else:
                LOG.info("Cleaned %s", task.device.name)
            self._outcomes[task.id] = _Outcome(error or None, summaries.get(task.device.key, ""))
