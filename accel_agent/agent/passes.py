"""The pass: scan, list the tree, report, write the difference, tell the outcome."""

import hashlib
import math
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

from oslo_config import cfg

import accel_agent
from accel_agent.agent import machine, presence, providers
from accel_agent.agent.pass_lock import Unlocked
from accel_agent.agent.prober import Task
from accel_agent.agent.reading import Reading
from accel_agent.agent.tree_writer import TreeWriter
from accel_agent.common.errors import Conflict, Unavailable
from accel_agent.hardware.manager import Hardware
from accel_agent.placement.client import Placement, Provider
from accel_agent.rpc.interfaces import Reports
from accel_agent.rpc.messages import (
    PROTOCOL,
    Directive,
    Directives,
    Inventory,
    Outcome,
    ProbeOrder,
    Report,
    Sender,
)
from accel_drivers.model import Scan
from accel_drivers.probes import Answer, Probe

#: The most tries of one pass. It starts over when, for example, someone else wrote first.
_ATTEMPTS = 8
_RESCAN_PAUSE = 0.1


@dataclass(frozen=True)
class PassResult:
    scan: Scan
    devices: tuple[Directive, ...]
    #: The number of devices that are not offered, apart from healthy ones that guests have.
    withheld: int
    #: Why each provider that could not be written failed, by the provider's name.
    failures: Mapping[str, str]
    #: The probes that the drivers use, by name.
    tasks: Mapping[str, Task]


@dataclass
class Pass:
    """One pass. Each pass is a new object, so no state can leak into the next."""

    conf: cfg.ConfigOpts
    placement: Placement
    conductor: Reports
    look: Callable[[], Reading]
    hardware: Hardware
    #: Called at each step, for the watchdog.
    progress: Callable[[], None]
    unlocked: Unlocked
    #: Starts probes that have never answered, and returns the answers that come quickly.
    ask_first: Callable[[Iterable[Task]], Iterable[Answer]]
    #: The answers that the conductor may not have yet, by the probe's name.
    fresh: dict[str, Answer] = field(default_factory=dict)
    #: Whether the conductor may end this pass with MustWait. See `Report.may_wait`.
    may_wait: bool = False
    #: The probes that any reply in this pass has ordered. The conductor orders a run only once.
    _due: set[str] = field(default_factory=set)

    def run(self, audit: bool) -> PassResult:
        host = self.conf.host
        reading, by_operator = self.look(), audit
        for _ in range(_ATTEMPTS):
            self.progress()
            root, tree = providers.find_tree(
                self.placement, host, self.conf.agent.root_provider, reading.bare
            )
            try:
                reading, scan, directives = self._report(reading, root, tree)
            except Unavailable:
                providers.withhold_unusable(self.placement, host, root.uuid, tree, reading.bare)
                raise
            if directives.needs_inventory:
                continue
            self._due.update(order.answer.name for order in directives.probes if order.due)
            audit = audit or directives.audit
            writer = TreeWriter(self.placement, host, tree, directives, audit, self.progress)
            writer.write(root, scan)
            outcome = self._confirm(directives, writer, audit)
            if outcome is None:
                continue
            if not (writer.outdated or outcome.released or outcome.taken or outcome.movable):
                tasks = self._tasks(reading, directives, by_operator)
                devices = tuple(
                    replace(d, cleaning=None, released=(), spare_mdevs=())
                    if d.uuid in writer.held or _waits_for_probe(d, tasks.values())
                    else d
                    for d in directives.devices
                )
                withheld = sum(
                    bool(d.withheld and not d.in_service) or d.uuid in writer.problems
                    for d in devices
                )
                return PassResult(scan, devices, withheld, writer.failures, tasks)
        raise Conflict(f"this host's providers or records changed during each of {_ATTEMPTS} tries")

    def _report(
        self, reading: Reading, root: Provider, tree: Mapping[str, Provider]
    ) -> tuple[Reading, Scan, Directives]:
        """Report the digest and, if the conductor's records are out of date, the whole scan."""
        report = Report(
            sender=sender(self.conf),
            root_uuid=root.uuid,
            root_name=root.name,
            digest=self._digest(reading.bare, *_probes(reading)),
            may_wait=self.may_wait,
        )
        with self.unlocked():
            known = self.conductor.report(report)
        self.progress()
        self._due.update(order.answer.name for order in known.probes if order.due)
        if known.needs_inventory:
            reading = self._settled(reading, known)
        news = self._news(reading, known)
        # The conductor orders a run until it has the answer, which this pass is about to send.
        self._due -= news.keys()
        scan = reading.completed({order.answer.name: order.answer for order in known.probes} | news)
        completed = self._digest(scan) if reading.questions else None
        if not (known.needs_inventory or news) and completed == known.completed_digest:
            return reading, scan, known
        found = []
        for provider in providers.unknown_providers(self.placement, tree, known):
            found.append(provider)
            self.progress()
        inventory = Inventory(
            ticket=known.ticket,
            scan=scan,
            failed_attachments=self.hardware.failed_attachments(),
            failed_bindings=self.hardware.failed_bindings(),
            allocated=providers.allocated_changes(self.placement, scan, known),
            found=tuple(found),
            deleted_roots=tuple(u for u in known.former_roots if not self.placement.find(uuid=u)),
            probes=_probes(reading),
            answers=tuple(news.values()),
            completed_digest=completed,
        )
        digest = self._digest(reading.bare, *_probes(reading))
        with self.unlocked():
            answer = self.conductor.report(replace(report, digest=digest, inventory=inventory))
        return reading, scan, answer

    def _digest(self, scan: Scan, *probes: Probe) -> str:
        hardware = self.hardware
        failures = hardware.failed_attachments(), hardware.failed_bindings()
        return hashlib.sha256(ascii((scan, failures, *probes)).encode()).hexdigest()

    def _settled(self, reading: Reading, known: Directives) -> Reading:
        """Rescan for up to `settle_time`, until the devices that are expected back have returned.

        An Edge TPU, for example, leaves the USB bus for a moment while it loads its firmware.
        """
        expected = {d.key for d in known.devices if d.reenumerates and not d.missing}
        deadline = time.monotonic() + self.conf.agent.settle_time
        while expected - {d.key for d in reading.bare.devices} and time.monotonic() < deadline:
            time.sleep(_RESCAN_PAUSE)
            reading = self.look()
        return reading

    def _news(self, reading: Reading, known: Directives) -> dict[str, Answer]:
        """The fresh answers that still apply, and differ from those that the conductor keeps."""
        orders = {order.answer.name: order for order in known.probes}
        # Wait a moment for a probe that the conductor has not heard of, as on a new host. Its cards
        # would otherwise be recorded as withheld, only to be offered right afterwards.
        taken = {
            b.handle.address for d in known.devices for b in d.bindings if b.handle.is_function
        }
        unheard = (
            Task(question, Answer(name=name), known.ticket)
            for name, question in reading.questions.items()
            if name not in orders and name not in self.fresh
            if taken.isdisjoint(question.probe.cards)
        )
        self.fresh |= {answer.name: answer for answer in self.ask_first(unheard)}
        news = {}
        for name in self.fresh.keys() & reading.questions.keys():
            order = orders.get(name) or ProbeOrder(answer=Answer(name=name))
            answer = self.fresh[name].about(reading.questions[name].probe.cards)
            if (answer := answer.unless_older(order.earliest)) != order.answer:
                news[name] = answer
        return news

    def _tasks(self, reading: Reading, directives: Directives, forced: bool) -> dict[str, Task]:
        """With `forced`, as for `host sync --full`, each probe is due unless it would hinder."""
        binding = [d for d in directives.devices if any(each.pending for each in d.bindings)]
        tasks = {}
        for order in directives.probes:
            if question := reading.questions.get(name := order.answer.name):
                task = Task(question, order.answer, directives.ticket, barred=order.barred)
                is_free = not (order.barred or any(map(task.concerns, binding)))
                tasks[name] = replace(task, due=is_free and (forced or name in self._due))
        return tasks

    def _confirm(self, directives: Directives, writer: TreeWriter, audit: bool) -> Outcome | None:
        """Tell the conductor the outcome of the pass, if there is anything new in it.

        Returns None if the conductor refused the outcome because another report came in between.
        The pass then starts over, since a bind that waits for it must learn of any problem.
        """
        awaiting = {d.uuid: d.group_uuid or d.uuid for d in directives.devices if d.awaits_release}
        free = {uuid for uuid in set(awaiting.values()) if not self.placement.allocations(uuid)}
        sought = [d for d in directives.devices if d.sought_ids is not None]
        leftovers = {
            b.instance_uuid for d in directives.devices for b in d.bindings if b.unallocated
        }
        movable = providers.movable(self.placement, directives.devices, writer.confirmed)
        before = Outcome(
            host=self.conf.host,
            ticket=directives.ticket,
            confirmed=directives.confirmed,
            problems={d.uuid: d.problem for d in directives.devices if d.problem},
            in_place={d.uuid: d.in_place for d in sought if d.in_place is not None},
        )
        outcome = replace(
            before,
            confirmed=writer.confirmed,
            # If the writer stopped early, it did not check every provider. Keep the old problems.
            problems={**(before.problems if writer.outdated else {}), **writer.problems},
            released=tuple(uuid for uuid, provider in awaiting.items() if provider in free),
            taken=tuple(writer.taken),
            ahead=tuple(writer.ahead),
            movable=tuple(uuid for uuid in movable if uuid not in writer.held),
            audited=audit and not writer.outdated,
            in_place={d.uuid: presence.is_in_place(self.conf.agent.root, d) for d in sought},
            gone_instances=tuple(sorted(leftovers and self.hardware.without_domain(leftovers))),
        )
        # A leftover is a binding whose instance has no allocation. The conductor measures how long
        # a leftover has had no libvirt domain, so it needs every pass's answer, changed or not.
        if outcome != before or leftovers:
            signed = replace(outcome, machine_id=machine.identity(self.conf.agent.root))
            try:
                with self.unlocked():
                    self.conductor.confirm(signed)
            except Conflict:
                return None
        return outcome


def _probes(reading: Reading) -> tuple[Probe, ...]:
    return tuple(reading.questions[name].probe for name in sorted(reading.questions))


def _waits_for_probe(device: Directive, tasks: Iterable[Task]) -> bool:
    """Whether the cleaning of a whole card must wait for its probe, or until that may run again.

    The privileged helper runs the probe too, and a card must not be reset while a run has it open.
    """
    return any(each.handle.is_whole_function for each in device.released) and any(
        task.barred or device.address not in task.last.cards
        for task in tasks
        if device.address in task.question.probe.cards and not task.last.absent
    )


def sender(conf: cfg.ConfigOpts) -> Sender:
    return Sender(
        host=conf.host,
        machine_id=machine.identity(conf.agent.root),
        version=accel_agent.__version__,
        protocol=PROTOCOL,
        interval=math.ceil(conf.agent.interval),
        sent_at=time.time(),
    )
