"""The agent: runs passes one at a time, on a timer, on events and when the conductor asks."""

import contextlib
import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, wait
from dataclasses import replace
from functools import partial

from oslo_config import cfg
from oslo_context import context
from oslo_log import log

import accel_drivers
from accel_agent.agent import passes, presence
from accel_agent.agent.pass_lock import Overtaken, PassLock, Unlocked
from accel_agent.agent.prechecker import Prechecker
from accel_agent.agent.prober import Prober
from accel_agent.agent.reading import Reading
from accel_agent.agent.schedule import Schedule
from accel_agent.common.errors import (
    AccelError,
    HostRefused,
    MustWait,
    NoAnswer,
    NotSent,
    PartlyDone,
)
from accel_agent.common.metrics import Timer
from accel_agent.common.service import Condition, attempt
from accel_agent.hardware.manager import Hardware
from accel_agent.placement.client import Placement
from accel_agent.rpc.interfaces import Reports
from accel_agent.rpc.messages import Admission, Directive, Sighting
from accel_drivers.model import Scan, Verdict
from accel_drivers.names import counted, printable
from accel_drivers.probes import Answer

LOG = log.getLogger(__name__)

#: Seconds, on top of the scan's timeout, after which a pass that is still in one step counts as
#: stuck. No call to Placement or the conductor waits that long.
_STALL_TIME = 300
#: Seconds after which the agent takes RPC calls even if its first pass has not ended. A bind waits
#: only 20 s for the agent to listen.
LISTEN_AFTER = 15
#: Seconds for which a call from the conductor waits for a probe or a precheck, and a host's first
#: pass for a probe. A bind waits for neither of these.
_PROBE_WAIT = 2.0
#: How often the agent asks for leave if the broker does not take the call. When a whole fleet
#: connects at once, the broker lets some of the first handshakes time out.
_TRIES_TO_ASK = 3

#: A pass's result, with a future for each probe and precheck that it found due. One that finds
#: something new makes another pass, and gives that pass's result.
_Passed = tuple[passes.PassResult, list[Future[passes.PassResult | None]]]


class Agent:
    """Runs a host's passes.

    What the agent keeps between passes is for the logs, the status line and the time of the next
    pass. Nothing that a pass does depends on it.
    """

    def __init__(
        self,
        conf: cfg.ConfigOpts,
        placement: Placement,
        conductor: Reports,
        timer: Timer = contextlib.nullcontext,
        *,
        guests: bool = True,
    ) -> None:
        """With `guests` off, as in `accel standalone`, USB devices are bound without libvirt."""
        self._conf = conf
        self._timer = timer
        self._placement = placement
        self._conductor = conductor
        self.load_drivers(conf)
        self.schedule = Schedule(conf.host, conf.agent.interval)
        self._hardware = Hardware(
            conf,
            conf.agent.root,
            lambda: self._scanner,
            self._report_cleaned,
            self.schedule.wake,
            guests,
        )
        self._pass_lock = PassLock()
        self._prober = Prober(self._report_answer)
        self._prechecker = Prechecker(self._precheck)
        #: The passes that callers are waiting for and that have not started: at most one audit
        #: (True) and one plain pass (False).
        self._next_passes: dict[bool, Future[_Passed]] = {}
        self._last_step: float | None = None
        self._condition = Condition(f"The pass of {conf.host}")
        self._verdicts: tuple[Verdict, ...] = ()
        self._summary = "starting"
        #: Whether the timer's next pass needs the conductor's leave. It does from the start, when a
        #: whole fleet may be starting, and after MustWait, until any pass has run.
        self._needs_leave = True
        #: Set once the first pass has succeeded or failed, or the agent has been told to wait.
        self.tried = threading.Event()
        #: Whether the conductor refuses this machine, as when another machine has its host name.
        self.refused = False
        #: Whether a driver's scan failed in the last pass that finished.
        self.driver_failed = False

    def load_drivers(self, conf: cfg.ConfigOpts) -> None:
        """Take the drivers and their selectors from `conf`. If they are bad, nothing changes."""
        self._scanner = accel_drivers.Scanner(
            conf, conf.agent.enabled_drivers, timeout=conf.agent.scan_timeout
        )

    def sync(self, audit: bool, /) -> None:
        if failures := self.run_pass(audit, _PROBE_WAIT).failures:
            raise PartlyDone(_describe(failures))

    def prepare(self, token: str, /) -> None:
        with self._prober.bind_waiting(token):
            result, _ = self._shared_pass(False)
        cards = [d for d in result.devices if any(b.pending == token for b in d.bindings)]
        tasks = [task for task in result.tasks.values() if any(map(task.concerns, cards))]
        self._prober.ask_for_bind(tasks, self._conf.agent.bind_probe_timeout)
        # A second pass reports the result of the hardware work. If that pass fails, it is retried
        # in the background: an error from here would tell the conductor that the work was not done.
        again = partial(self._shared_pass, False)
        if self._hardware.prepare(token):
            with self._prober.bind_waiting(token):
                if isinstance(attempt(again), Exception):
                    self.schedule.wake()

    def run_pass(self, audit: bool = False, probe_wait: float | None = None) -> passes.PassResult:
        """Run a pass that starts after this call, and wait for its probes and prechecks.

        After `probe_wait` seconds those go on in the background.
        """
        result, runs = self._shared_pass(audit)
        for done in wait(runs, probe_wait).done:
            result = done.result() or result
        return result

    def _shared_pass(self, audit: bool) -> _Passed:
        """Run a pass, which callers that wait at the same time share.

        Without the sharing, each call that is retried during an overload would add another pass,
        and make the overload worse.
        """
        shared = self._next_passes.setdefault(audit, Future())
        with self._pass_lock.urgent() as unlocked:
            if not shared.done():
                del self._next_passes[audit]
                try:
                    shared.set_result(self._observed_pass(audit, unlocked))
                except BaseException as error:
                    shared.set_exception(error)
        return shared.result()

    def _report_answer(self, answer: Answer) -> passes.PassResult:
        with self._pass_lock.urgent() as unlocked:
            return self._observed_pass(False, unlocked, answer)[0]

    def _precheck(self, driver: str, devices: Sequence[Directive]) -> passes.PassResult | None:
        results = self._hardware.precheck(driver, devices)
        if self.schedule.is_stopped or not self._conductor.prechecked(
            passes.sender(self._conf), results
        ):
            return None
        return self._shared_pass(False)[0]

    def _observed_pass(
        self, audit: bool, unlocked: Unlocked, *fresh: Answer, may_wait: bool = False
    ) -> _Passed:
        with self._timer():
            try:
                result = attempt(lambda: self._pass(audit, unlocked, fresh, may_wait))
                self._needs_leave = isinstance(result, MustWait)
                if isinstance(result, MustWait):
                    raise result
                if isinstance(result, Exception):
                    self.refused |= isinstance(result, HostRefused)
                    self._complain(result, unlocked)
                    raise result
                self._condition.update(_describe(result.failures) if result.failures else None)
                self.refused = False
                self._summarise(result)
                runs = [run.result for run in self._prober.follow(result.tasks)]
                return result, runs + self._prechecker.follow(result.devices, forced=audit)
            finally:
                self._last_step = None
                if not self._needs_leave:
                    self.tried.set()

    def _pass(
        self, audit: bool, unlocked: Unlocked, fresh: Sequence[Answer], may_wait: bool
    ) -> passes.PassResult:
        while True:
            self._step()
            with contextlib.suppress(Overtaken):
                result = passes.Pass(
                    self._conf,
                    self._placement,
                    self._conductor,
                    self._read,
                    self._hardware,
                    self._step,
                    unlocked,
                    partial(self._prober.first_answers, seconds=_PROBE_WAIT),
                    {answer.name: answer for answer in fresh},
                    may_wait,
                ).run(audit)
                self._log_verdicts(result.scan)
                self._hardware.reconcile(result.scan, result.devices)
                return result

    def run(self) -> None:
        """Run routine passes until `stop`. A failed pass is retried, after a delay that grows."""
        failures = 0
        while True:
            context.RequestContext()
            started = time.monotonic()
            try:
                result = self.run_routine_pass()
                failures = failures + 1 if result and result.failures else 0
            except Exception:
                failures += 1
            if not self.schedule.wait(failures, time.monotonic() - started):
                return

    def run_routine_pass(self) -> passes.PassResult | None:
        """Run the pass that the timer or an event has started. Returns None if the host must wait.

        A pass for an event, such as a hot-plug, does not ask for leave. Neither is a pass held back
        because the conductor does not answer, since it may have something to withhold.
        """

        def run(may_wait: bool) -> passes.PassResult:
            with self._pass_lock.routine() as unlocked:
                return self._observed_pass(False, unlocked, may_wait=may_wait)[0]

        must_ask = self._needs_leave and not self.schedule.was_woken
        admission = attempt(self._ask_leave) if must_ask else None
        if not isinstance(admission, Admission):
            with contextlib.suppress(MustWait):
                return run(may_wait=True)
            admission = self._ask_leave()
        if admission.granted:
            return run(may_wait=False)
        LOG.info("Many hosts are starting. The conductor will call when this one may pass")
        if admission.has_guests:
            with self._pass_lock.routine() as unlocked, contextlib.suppress(AccelError, Overtaken):
                self._keep_guests_startable(unlocked)
        self.tried.set()
        return None

    def _ask_leave(self) -> Admission:
        for _ in range(_TRIES_TO_ASK - 1):
            answer = attempt(lambda: self._conductor.admit(passes.sender(self._conf)))
            if isinstance(answer, Admission):
                return answer
            self._condition.update(answer)
            if not isinstance(answer, NotSent):
                raise answer
        return self._conductor.admit(passes.sender(self._conf))

    def stop(self) -> None:
        self.schedule.stop()
        self._prober.close()
        self._hardware.close()

    def is_progressing(self) -> bool:
        since = self._last_step
        limit = _STALL_TIME + self._conf.agent.scan_timeout
        return since is None or time.monotonic() - since < limit

    def status(self) -> str:
        is_in_line = self._needs_leave and self.tried.is_set()
        error = "the conductor has many hosts to admit" if is_in_line else self._condition.error
        return f"{self._summary}; waiting: {error}" if error else self._summary

    def _step(self) -> None:
        self._last_step = time.monotonic()

    def _read(self) -> Reading:
        reading = Reading(self._scanner, self._conf.agent.root, self._hardware)
        # A pass that fails logs nothing more. The verdicts of a scan that lacks its probes' answers
        # are not logged, since they would alternate with the completed ones.
        if not reading.questions:
            self._log_verdicts(reading.bare)
        return reading

    def _log_verdicts(self, scan: Scan) -> None:
        for verdict in scan.verdicts:
            if verdict not in self._verdicts:
                level = log.INFO if verdict.status == "ok" else log.WARNING
                LOG.log(level, "Driver %s: %s", verdict.driver, printable(verdict.detail))
                for warning in verdict.warnings:
                    LOG.warning("Driver %s: %s", verdict.driver, printable(warning))
        self._verdicts = scan.verdicts

    def _report_cleaned(self, uuid: str, token: str, error: str | None, summary: str) -> None:
        self._conductor.cleaning_ended(passes.sender(self._conf), uuid, token, error, summary)

    def _summarise(self, result: passes.PassResult) -> None:
        self.driver_failed = bool(result.scan.failed_drivers)
        failed = (f"driver {name} failed" for name in sorted(result.scan.failed_drivers))
        devices = counted(len(result.devices), "device")
        self._summary = ", ".join([devices, f"{result.withheld} withheld", *failed])

    def _complain(self, error: Exception, unlocked: Unlocked) -> None:
        """Log a failed pass, and send the error to the conductor for `host show` to display."""
        self._condition.update(error)
        if not isinstance(error, NoAnswer | NotSent | HostRefused):
            self._step()
            words = self._condition.error or ""
            with contextlib.suppress(AccelError, Overtaken):
                with unlocked():
                    self._conductor.complain(passes.sender(self._conf), words)
                self._keep_guests_startable(unlocked)

    def _keep_guests_startable(self, unlocked: Unlocked) -> None:
        """Check and prepare the bound cards without a pass, as when Placement is down.

        The API lets a guest start only while its agent confirms that the guest's card is there.
        """
        with unlocked():
            bound = self._conductor.sight(Sighting(sender=passes.sender(self._conf)))
        if not bound:
            return
        scan = self._read().bare
        in_place = presence.sighted(self._conf.agent.root, scan, bound)
        devices = [replace(d, changed=d.changed or not in_place[d.uuid]) for d in bound]
        self._hardware.reconcile(scan, devices)
        with unlocked():
            self._conductor.sight(Sighting(sender=passes.sender(self._conf), in_place=in_place))


def _describe(failures: Mapping[str, str]) -> str:
    (name, reason), *others = failures.items()
    return f"{name}: {reason}" + (f" (and {len(others)} more)" if others else "")
