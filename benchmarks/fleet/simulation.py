"""Take a fleet through a cold start, the steady state and four faults."""

import random
import time
from collections import Counter
from dataclasses import dataclass, field

from benchmarks.fleet import checks
from benchmarks.fleet.cloud import DEVICES, device_name
from benchmarks.fleet.traffic import PATIENCE, Traffic
from benchmarks.output import progress
from benchmarks.stack import gpu_address

IDLE = "Steady, idle"
#: What may follow the cold start, in order. A conductor counts silence only after it has listened
#: for three intervals, so that phase comes before the faults that make it start counting again.
PHASES = ("steady", "agents", "silence", "conductor", "broker")
_POLL = 0.5
#: Seconds between samples of the queues, and more for a large fleet, whose listing is costly.
_SAMPLE_INTERVAL, _SAMPLE_INTERVAL_A_HOST = 5, 0.005
_ANALYSE_INTERVAL = 30
#: A phase fails once it has come no nearer to its end for this long, beyond two intervals.
_STALL_TIME = 240


class Stalled(Exception):
    pass


@dataclass
class Phase:
    name: str
    start: float
    end: float = 0
    #: Seconds until the last host had made a whole pass, where the phase waits for that.
    recovery: float | None = None
    cost: Counter = field(default_factory=Counter)
    peak_messages: int = 0
    peak_queues: int = 0


class Simulation:
    def __init__(self, fleet, rollout=None):
        """With `rollout`, only about that many hosts at a time make their first passes."""
        self.fleet = fleet
        self.phases = []
        self.traffic = Traffic(fleet)
        fleet.stack.callback(self.traffic.close)
        self.violations = {}
        self.memory = {}
        self._rollout = rollout or len(fleet.hosts)
        self._pulled, self._plugged = [], []
        self._unchanged = random.Random(0).sample(fleet.hosts, len(fleet.hosts))
        self._lost_reports = []
        self._next_sample = 0

    def run(self, phases=PHASES):
        stalls = []
        try:
            self._run_phase("Cold start", self._start_fleet)
            if "steady" in phases:
                self._run_phase(IDLE, self._idle, traffic=False)
                self._run_phase("Steady, in use", self._in_use)
            if "agents" in phases:
                self._run_phase("All agents restart", self._restart_agents)
            if "silence" in phases:
                self._run_phase("All hosts are withheld for silence", self._silence, traffic=False)
                self._run_phase("All hosts return from silence", self._start_fleet)
            if "conductor" in phases:
                self._run_phase("A conductor dies", self._lose_conductor)
                self.fleet.start_conductor("conductor-1")
            if "broker" in phases:
                self._run_phase("The broker restarts", self._restart_broker)
        except Stalled as error:
            stalls.append(str(error))
        self._check(stalls)

    def _run_phase(self, name, work, traffic=True):
        progress(name)
        before = self.fleet.read_meters()
        self.phases.append(phase := Phase(name, time.monotonic()))
        self.traffic.phase = name if traffic else None
        try:
            work(phase)
        finally:
            self.traffic.phase = None
            phase.end, phase.cost = time.monotonic(), self.fleet.read_meters() - before
        self._sample_queues()
        self._wait("operations in progress", self.traffic.busy, PATIENCE)

    def _start_fleet(self, phase):
        """Start all agents or, in a rollout, more of them whenever there is room."""
        waiting, started, analysed = list(self.fleet.batches), 0, time.monotonic()

        def unfinished():
            nonlocal started, analysed
            if time.monotonic() - analysed > _ANALYSE_INTERVAL:
                self.fleet.stack.analyse(self.fleet.database_url)
                analysed = time.monotonic()
            done = self.fleet.passed_since(phase.start)
            self.traffic.open_hosts = set(done)
            while waiting and started - len(done) <= max(0, self._rollout - len(waiting[0])):
                started += len(waiting[0])
                self.fleet.start_agents(waiting.pop(0))
            return len(self.fleet.hosts) - len(done)

        self._wait("hosts without a first pass", unfinished, _STALL_TIME + self._rollout / 2)
        self.fleet.stack.analyse(self.fleet.database_url)
        self._await_passes(phase, phase.start)

    def _idle(self, phase):
        time.sleep(self.fleet.interval)  # Samples would be counted as the broker's work.
        self.memory = {role: meter.memory()["rss"] for role, meter in self.fleet.meters.items()}

    def _in_use(self, phase):
        time.sleep(self.fleet.interval / 3)

    def _restart_agents(self, phase):
        self.fleet.kill_agents()
        changed = self._change_hardware()
        for batch in self.fleet.batches:
            self.fleet.start_agents(batch)
        self._await_passes(phase, changed)

    def _silence(self, phase):
        self.fleet.kill_agents()
        self.traffic.open_hosts = set()
        time.sleep(2)  # The conductors may still be storing the last reports.
        self.fleet.skip_to_silence()
        patience = _STALL_TIME + self.fleet.interval
        self._wait("hosts yet to be withheld", self.fleet.count_unwithheld, patience, pause=2)
        self._change_hardware()

    def _lose_conductor(self, phase):
        changed = self._change_hardware()
        self.fleet.kill_conductor("conductor-1")
        self._await_passes(phase, changed)

    def _restart_broker(self, phase):
        self._change_hardware()
        self.fleet.restart_broker()
        progress(f"  the broker is back after {time.monotonic() - phase.start:.0f} s")
        self._await_passes(phase, time.monotonic())

    def _change_hardware(self):
        """On one host in fifty, pull a card and plug in another. No event announces it."""
        for _ in range(min(len(self._unchanged), 1 + len(self.fleet.hosts) // 50)):
            host = self._unchanged.pop()
            old, new = host.cards[-1], gpu_address(DEVICES)
            host.tree.remove(old)
            host.cards.append(host.tree.add_gpu(new))
            self._pulled.append((host.name, device_name(old)))
            self._plugged.append((host.name, device_name(new)))
        return time.monotonic()

    def _await_passes(self, phase, since):
        """One pass of each host must be enough for every change made before it."""
        fleet = self.fleet
        self._wait("hosts yet to pass", lambda: len(fleet.hosts) - len(fleet.passed_since(since)))
        phase.recovery = max(fleet.passed_since(since).values()) - phase.start
        lost = checks.lost_reports(checks.Records(fleet), self._pulled, self._plugged)
        self._lost_reports += [f"after '{phase.name}', {problem}" for problem in lost]
        self._wait("agents not listening", lambda: len(checks.deaf_agents(fleet)), pause=2)

    def _wait(self, what, count_remaining, patience=_STALL_TIME, pause=_POLL):
        fewest, moved = None, time.monotonic()
        while remaining := count_remaining():
            now = time.monotonic()
            if fewest is None or remaining < fewest:
                fewest, moved = remaining, now
            if now - moved > patience + 2 * self.fleet.interval:
                raise Stalled(f"'{self.phases[-1].name}' stalled with {remaining} {what}")
            if now >= self._next_sample:
                progress(f"  {remaining} {what}, {self._sample_queues()} messages queued")
                more = _SAMPLE_INTERVAL_A_HOST * len(self.fleet.hosts)
                self._next_sample = time.monotonic() + _SAMPLE_INTERVAL + more
            time.sleep(pause)

    def _sample_queues(self):
        phase, queues = self.phases[-1], self.fleet.queues()
        phase.peak_queues = max(phase.peak_queues, len(queues))
        phase.peak_messages = max(phase.peak_messages, checks.queued(queues))
        return checks.queued(queues)

    def _check(self, stalls):
        progress("Checking")
        fleet, operations = self.fleet, self.traffic.operations
        fleet.passed_since(0)  # Reads the last passes.
        records = checks.Records(fleet)
        peak = max(phase.peak_messages for phase in self.phases)
        # An agent has one call in flight, and may have left one behind. So has each operation.
        limit = 2 * len(fleet.hosts) + 2 * sum(op.tries > 1 for op in operations) + 10
        self.violations = {
            "Every host recovers, and listens again": stalls,
            "No report is lost": self._lost_reports,
            "No disable is lost": checks.lost_disables(records, operations),
            "Every bind and disable succeeds": checks.failed_operations(operations),
            "The bindings are exactly those made": checks.wrong_bindings(records, operations),
            "No device is duplicated or missing": checks.duplicates(records, fleet.hosts),
            "No other device is withheld": checks.wrongly_withheld(
                records, fleet.hosts, self._pulled, operations
            ),
            "Queues stay bounded": checks.unbounded_queues(fleet, peak, limit),
        }
