"""`accel-conductor`: the service that owns the database."""

import random
import threading
from collections.abc import Sequence

from accel_agent import metrics, service
from accel_agent.cli import entry
from accel_agent.conductor import gauges
from accel_agent.conductor.conductor import Conductor
from accel_agent.db import schema
from accel_agent.db.database import Database
from accel_agent.errors import Unavailable
from accel_agent.placement.client import Placement
from accel_agent.rpc.transport import Broker, Server

PROG = "accel-conductor"
#: What is cut off after this is retried by its caller, or finished by a sweep.
_DRAIN_TIME = 2
_CHECK_INTERVAL = 5


class _Serving:
    """Serves once the database answers with this release's schema, and then watches the broker."""

    def __init__(
        self, conductor: Conductor, database: Database, broker: Broker, api_broker: Broker
    ) -> None:
        self._conductor = conductor
        self._database = database
        self._broker = broker
        self._api_broker = api_broker
        self._stopped = threading.Event()
        self._servers: list[Server] = []
        self._neighbours = service.Condition("Checking the database")
        self._fatal: Exception | None = None
        threading.Thread(target=self._run, daemon=True, name="neighbours").start()

    def _run(self) -> None:
        while error := service.attempt(lambda: schema.require_current(self._database)):
            if not isinstance(error, Unavailable):
                self._fatal = error
                return
            self._neighbours.update(error)
            self._pause()
        self._neighbours.update(None)
        # Each has its own thread pool, so binds that wait for a pass cannot starve its report.
        self._servers = [
            self._api_broker.serve_operations(self._conductor.operations),
            self._broker.serve_reports(self._conductor.reports),
        ]
        sweeps = self._conductor.run_sweeps
        threading.Thread(target=sweeps, args=[self._stopped], daemon=True, name="sweeps").start()
        # The servers reconnect in silence, so only this tells that the broker is lost.
        self._neighbours = service.Condition("Reaching the broker")
        while not self._stopped.is_set():
            self._neighbours.update(service.attempt(self._broker.check))
            self._pause()

    def _pause(self) -> None:
        self._stopped.wait(random.uniform(0.5, 1) * _CHECK_INTERVAL)

    def tick(self) -> bool:
        if self._fatal:
            raise self._fatal
        return self._conductor.is_progressing()

    def is_listening(self) -> bool:
        return bool(self._servers) and all(server.listening.is_set() for server in self._servers)

    def status(self) -> str:
        if error := self._neighbours.error:
            return f"waiting: {error}"
        return self._conductor.status() if self.is_listening() else "starting"

    def stop(self) -> None:
        self._stopped.set()
        for server in self._servers:
            server.stop(_DRAIN_TIME)


@entry.command(PROG)
def main(argv: Sequence[str]) -> int:
    conf = entry.configure(PROG, argv)
    database = Database(conf)
    broker = Broker(conf)
    exporter = metrics.Exporter(conf.metrics.bind_host, conf.metrics.conductor_port)
    exporter.collect(lambda: gauges.read(database))
    timer = exporter.timer("accel_bind_seconds", "How long this conductor's binds take.")
    conductor = Conductor(conf, database, Placement(conf), broker.agent, timer)
    serving = _Serving(conductor, database, broker, Broker(conf, for_api=True))
    service.run_until_stopped(serving.tick, serving.status, is_ready=serving.is_listening)
    serving.stop()
    return 0
