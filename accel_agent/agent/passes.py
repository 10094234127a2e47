"""The pass: scan, list the tree, report, write the difference, tell the outcome."""

import hashlib
import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from oslo_config import cfg

import accel_agent
from accel_agent.agent import machine, presence, providers
from accel_agent.agent.pass_lock import Unlocked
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
    Report,
    Sender,
)
from accel_drivers.model import Scan

#: The most tries of one pass. It starts over when, for example, someone else wrote first.
_ATTEMPTS = 8
_RESCAN_PAUSE = 0.1


@dataclass(frozen=True)
class PassResult:
    scan: Scan
    devices: tuple[Directive, ...]
    #: The number of devices that are not offered.
    withheld: int
    #: Why each provider that could not be written failed, by the provider's name.
    failures: Mapping[str, str]


@dataclass
class Pass:
    """One pass. Each pass is a new object, so no state can leak into the next."""

    conf: cfg.ConfigOpts
    placement: Placement
    conductor: Reports
    look: Callable[[], Scan]
    hardware: Hardware
    #: Called at each step, for the watchdog.
    progress: Callable[[], None]
    unlocked: Unlocked

    def run(self, audit: bool) -> PassResult:
        host = self.conf.host
        scan = self.look()
        for _ in range(_ATTEMPTS):
            self.progress()
            root, tree = providers.find_tree(
                self.placement, host, self.conf.agent.root_provider, scan
            )
            try:
                scan, directives = self._report(scan, root, tree)
            except Unavailable:
                providers.withhold_unusable(self.placement, host, root.uuid, tree, scan)
                raise
            if directives.needs_inventory:
                continue
            audit = audit or directives.audit
            writer = TreeWriter(self.placement, host, tree, directives, audit, self.progress)
            writer.write(root, scan)
            outcome = self._confirm(directives, writer, audit)
            if outcome is None:
                continue
            if not (writer.outdated or outcome.released or outcome.taken or outcome.movable):
                devices = tuple(
                    replace(d, cleaning=None, released=(), spare_mdevs=())
                    if d.uuid in writer.held
                    else d
                    for d in directives.devices
                )
                withheld = sum(1 for d in devices if d.withheld or d.uuid in writer.problems)
                return PassResult(scan, devices, withheld, writer.failures)
        raise Conflict(f"this host's providers or records changed during each of {_ATTEMPTS} tries")

    def _report(
        self, scan: Scan, root: Provider, tree: Mapping[str, Provider]
    ) -> tuple[Scan, Directives]:
        report = Report(
            sender=sender(self.conf),
            root_uuid=root.uuid,
            root_name=root.name,
            digest=self._digest(scan),
        )
        with self.unlocked():
            known = self.conductor.report(report)
        self.progress()
        if not known.needs_inventory:
            return scan, known
        scan = self._settled(scan, known)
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
        )
        report = replace(report, digest=self._digest(scan), inventory=inventory)
        with self.unlocked():
            return scan, self.conductor.report(report)

    def _digest(self, scan: Scan) -> str:
        hardware = self.hardware
        failures = hardware.failed_attachments(), hardware.failed_bindings()
        return hashlib.sha256(ascii((scan, failures)).encode()).hexdigest()

    def _settled(self, scan: Scan, known: Directives) -> Scan:
        """Rescan for up to `settle_time`, until the devices that are expected back have returned.

        An Edge TPU, for example, leaves the USB bus for a moment while it loads its firmware.
        """
        expected = {d.key for d in known.devices if d.reenumerates and not d.missing}
        deadline = time.monotonic() + self.conf.agent.settle_time
        while expected - {device.key for device in scan.devices} and time.monotonic() < deadline:
            time.sleep(_RESCAN_PAUSE)
            scan = self.look()
        return scan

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


def sender(conf: cfg.ConfigOpts) -> Sender:
    return Sender(
        host=conf.host,
        machine_id=machine.identity(conf.agent.root),
        version=accel_agent.__version__,
        protocol=PROTOCOL,
        interval=math.ceil(conf.agent.interval),
        sent_at=time.time(),
    )
