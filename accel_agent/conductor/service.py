"""The conductor, put together. Any number may run: all that they share is the database."""

import contextlib
import threading
import time
from collections.abc import Callable, Collection
from datetime import timedelta
from functools import partial

from oslo_config import cfg
from oslo_context import context

from accel_agent.common.errors import AccelError, Unavailable
from accel_agent.common.metrics import Timer
from accel_agent.common.service import Condition, attempt
from accel_agent.conductor import expiry
from accel_agent.conductor.allocation_binding import AllocationBinder
from accel_agent.conductor.allocations import AllocationChecker
from accel_agent.conductor.binding import Binder
from accel_agent.conductor.compute_driver import ComputeDrivers
from accel_agent.conductor.nova import Nova
from accel_agent.conductor.operator import Operator
from accel_agent.conductor.publishing import Publisher
from accel_agent.conductor.reports.handler import ReportHandler
from accel_agent.conductor.reports.pacing import Pacer
from accel_agent.conductor.silence import Silence
from accel_agent.conductor.telemetry import hourly_usage
from accel_agent.conductor.telemetry.notifications import Notifier
from accel_agent.conductor.transactions import RecordedDatabase
from accel_agent.db import calls
from accel_agent.db.database import Database
from accel_agent.placement.client import Placement, PlacementError
from accel_agent.rpc.interfaces import Agents, Operations, Reports
from accel_agent.rpc.messages import Target

SWEEP_INTERVAL = 10
#: Seconds beyond `bind_timeout` after which an unfinished bind counts as abandoned. A conductor
#: that is alive records the end of its bind well within this time.
_BIND_GRACE = 60
#: Seconds without progress in the sweep before the conductor counts as stuck. One step never waits
#: this long for the database, Placement or an agent.
_STALL_TIME = 600


class _Operations:
    """Implements the RPC interface Operations, by passing each call to its owner."""

    def __init__(
        self,
        binder: Binder,
        allocation_binder: AllocationBinder,
        drivers: ComputeDrivers,
        operator: Operator,
        bind_timer: Timer,
    ) -> None:
        self._allocation_binder = allocation_binder
        self.note_compute_driver = drivers.note
        self._binder, self._bind_timer = binder, bind_timer
        self.unbind, self.program = binder.unbind, binder.program
        self.set_device_disabled = operator.set_device_disabled
        self.set_devices_disabled = operator.set_devices_disabled
        self.set_host_disabled = operator.set_host_disabled
        self.clear_device, self.clear_host = operator.clear_device, operator.clear_host
        self.clear_devices, self.clean_devices = operator.clear_devices, operator.clean_devices
        self.purge_device, self.delete_host = operator.purge_device, operator.delete_host
        self.sync_host, self.identify_host = operator.sync_host, operator.identify_host

    def bind(self, targets: tuple[Target, ...], /) -> None:
        with self._bind_timer():
            self._binder.bind(targets)

    def bind_allocation(
        self, node: str, instance: str, profile: str | None, migration: str | None, /
    ) -> None:
        with self._bind_timer() if profile else contextlib.nullcontext():
            self._allocation_binder.bind(node, instance, profile, migration)


class Conductor:
    def __init__(
        self,
        conf: cfg.ConfigOpts,
        database: Database,
        placement: Placement,
        agents: Agents,
        bind_timer: Timer = contextlib.nullcontext,
        clock: Callable[[], float] = time.time,
    ) -> None:
        """`clock` measures how long an agent has been silent, or an allocation unbound."""
        self._notifier = Notifier(conf, database)
        self._database = database = RecordedDatabase(database, self._notifier)
        self._placement = placement
        self._build_time = conf.bind_timeout + _BIND_GRACE
        self._retention = timedelta(days=conf.conductor.history_days)
        self._publisher = Publisher(database, placement, agents)
        self._checker = AllocationChecker(database, placement, self._build_time, clock)
        by_node = conf.conductor.pools_by_numa_node
        self._binder = Binder(
            database, placement, self._publisher, self._checker, Nova(conf), by_node
        )
        self.silence = Silence(database, placement, clock)
        pacer = Pacer(database, placement, agents, clock)
        self.reports: Reports = ReportHandler(conf, database, placement, self._checker, pacer)
        operator = Operator(database, placement, self._publisher, self._checker)
        self._drivers = ComputeDrivers(database, placement, self._publisher)
        binders = self._binder, AllocationBinder(database, placement, self._publisher, self._binder)
        self.operations: Operations = _Operations(*binders, self._drivers, operator, bind_timer)
        self._condition = Condition("Finishing stored changes")
        self._last_step = time.monotonic()

    def sweep(self) -> None:
        """Finish what an outage or a dead conductor left undone, and withhold doubtful devices."""
        self._notifier.wake()
        try:
            # Deletions that were asked for while no conductor answered come first. Nova has deleted
            # these requests' allocations, so Placement is already offering their units.
            if due := self._database.transact(calls.due_deletions):
                self._binder.unbind(due, True)
            self._binder.end_abandoned(self._build_time)
            self._database.transact(calls.expire_nonces)
            self._database.transact(partial(expiry.expire, self._retention))
            # Publish twice: now for the changes that are already stored, and again below for the
            # devices that the checks between have just withheld.
            waiting = self._publish(self._publisher.unpublished_hosts())
            for host_id in self.silence.mark_silent():
                waiting |= self._publish([host_id])
            self._drivers.end_replaced()
            unchecked = self._check_allocations()
            waiting |= self._publish(set(self._publisher.unpublished_hosts()) - waiting.keys())
            if not unchecked:
                hourly_usage.announce_exists(self._database, self._placement, self._notifier)
        except Unavailable:
            self.silence.note_outage()
            raise
        self._condition.update(unchecked or next(iter(waiting.values()), None))

    def _publish(self, host_ids: Collection[int]) -> dict[int, str]:
        """Publish each host. Returns the hosts on which that did not finish, with the reasons."""
        waiting = {}
        # Withhold the disabled devices of all hosts before calling any agent, because a frozen
        # agent would delay every host after it.
        for host_id in host_ids:
            self._last_step = time.monotonic()
            try:
                self._publisher.close_disabled(host_id)
            except AccelError as error:
                waiting[host_id] = f"stored; it takes effect later, because {error}"
        for host_id in (each for each in host_ids if each not in waiting):
            self._last_step = time.monotonic()
            if not (effect := self._publisher.publish(host_id)).applied:
                waiting[host_id] = effect.note
        return waiting

    def _check_allocations(self) -> str | None:
        problem = None
        for host_id in self._checker.next_hosts():
            self._last_step = time.monotonic()
            try:
                self._checker.check(host_id)
            except AccelError as error:
                problem = f"allocations cannot be checked: {error}"
                if isinstance(error, Unavailable) and not isinstance(error, PlacementError):
                    self.silence.note_outage()
                    break
        return problem

    def run_sweeps(self, stopped: threading.Event) -> None:
        while not stopped.is_set():
            context.RequestContext()
            self._last_step = time.monotonic()
            if error := attempt(self.sweep):
                self._condition.update(error)
            stopped.wait(SWEEP_INTERVAL)

    def is_progressing(self) -> bool:
        return time.monotonic() - self._last_step < _STALL_TIME

    def status(self) -> str:
        return f"waiting: {self._condition.error}" if self._condition.error else "serving"
