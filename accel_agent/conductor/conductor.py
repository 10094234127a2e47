"""The conductor, put together. Any number may run: all that they share is the database."""

import contextlib
import threading
import time

from oslo_config import cfg
from oslo_context import context

from accel_agent.conductor.binding import Binder
from accel_agent.conductor.nova import Nova
from accel_agent.conductor.operator import Operator
from accel_agent.conductor.reports import ReportHandler
from accel_agent.conductor.settling import Settler
from accel_agent.db.database import Database
from accel_agent.metrics import Timer
from accel_agent.placement.client import Placement
from accel_agent.rpc.interfaces import Agents, Operations, Reports
from accel_agent.rpc.messages import Target
from accel_agent.service import Condition, attempt

SWEEP_INTERVAL = 10
#: Longer than a living conductor can take, after `bind_timeout`, to record a bind's end.
_BIND_GRACE = 60
#: Longer than one step of a sweep can wait for its neighbours.
_STALL_TIME = 600


class _Operations:
    """The Operations interface, which the binder and the operator share."""

    def __init__(self, binder: Binder, operator: Operator, bind_timer: Timer) -> None:
        self._binder, self._bind_timer = binder, bind_timer
        self.unbind, self.program = binder.unbind, binder.program
        self.set_device_disabled = operator.set_device_disabled
        self.set_host_disabled = operator.set_host_disabled
        self.clear_device, self.clear_host = operator.clear_device, operator.clear_host
        self.purge_device, self.delete_host = operator.purge_device, operator.delete_host
        self.sync_host = operator.sync_host

    def bind(self, targets: tuple[Target, ...], /) -> None:
        with self._bind_timer():
            self._binder.bind(targets)


class Conductor:
    def __init__(
        self,
        conf: cfg.ConfigOpts,
        database: Database,
        placement: Placement,
        agents: Agents,
        bind_timer: Timer = contextlib.nullcontext,
    ) -> None:
        self._bind_timeout = conf.bind_timeout
        self._settler = Settler(database, placement, agents)
        self._binder = Binder(database, placement, self._settler, Nova(conf))
        self.reports: Reports = ReportHandler(conf, database)
        operator = Operator(database, placement, self._settler)
        self.operations: Operations = _Operations(self._binder, operator, bind_timer)
        self._condition = Condition("Finishing stored changes")
        self._last_step = time.monotonic()

    def sweep(self) -> None:
        """Finish what an outage or a dead conductor left undone."""
        self._binder.end_abandoned(self._bind_timeout + _BIND_GRACE)
        waiting = None
        for host_id in self._settler.unsettled_hosts():
            self._last_step = time.monotonic()
            effect = self._settler.settle(host_id)
            waiting = waiting or (None if effect.applied else effect.note)
        self._condition.update(waiting)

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
