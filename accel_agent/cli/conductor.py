"""`accel-conductor`: the service that owns the database."""

import threading
from collections.abc import Callable, Sequence
from functools import partial
from uuid import uuid4

from accel_agent.cli import entry
from accel_agent.common import metrics, service
from accel_agent.conductor.service import Conductor
from accel_agent.conductor.silence import Silence
from accel_agent.conductor.telemetry import gauges
from accel_agent.config import startup
from accel_agent.db import calls, heartbeats, schema
from accel_agent.db.database import Database
from accel_agent.placement.client import Placement
from accel_agent.rpc.transport import Broker

PROG = "accel-conductor"
#: What is cut off after this is retried by its caller, or finished by a sweep.
_DRAIN_TIME = 2


class _Heartbeat:
    """Tells the API that this conductor takes calls."""

    def __init__(self, database: Database) -> None:
        self._database, self._name = database, str(uuid4())
        self._condition = service.Condition("Writing the heartbeat")

    def beat(self) -> None:
        write = partial(heartbeats.beat, self._name)
        # The wait is short, because a gap between the checks of the broker counts as an outage.
        self._condition.update(
            service.attempt(lambda: self._database.transact(write, heartbeats.INTERVAL))
        )

    def end(self) -> None:
        erase = partial(heartbeats.end, self._name)
        service.attempt(lambda: self._database.transact(erase, _DRAIN_TIME))


def _watch(
    broker: Broker,
    condition: service.Condition,
    silence: Silence,
    heartbeat: _Heartbeat,
    listening: Callable[[], bool],
    stopped: threading.Event,
) -> None:
    """The servers reconnect in silence, so only this tells that the broker is lost."""
    while not stopped.is_set():
        condition.update(service.attempt(broker.check))
        silence.note_broker(answered=not condition.error)
        if listening() and not (condition.error or stopped.is_set()):
            heartbeat.beat()
        stopped.wait(heartbeats.INTERVAL)


@entry.command(PROG)
def main(argv: Sequence[str]) -> int:
    conf = startup.configure(PROG, argv)
    database = Database(conf)
    schema.require_current(database)
    broker = Broker(conf)
    exporter = metrics.Exporter(conf.metrics.bind_host, conf.metrics.conductor_port)
    exporter.collect(lambda: gauges.read(database))
    timer = exporter.timer(*metrics.BINDS)
    conductor = Conductor(conf, database, Placement(conf), broker.agent, timer)

    signatures = calls.signatures(database)
    api_broker = Broker(conf, for_api=True)
    # Before the first call, which must not find the agents silent for our own absence.
    heartbeat = _Heartbeat(database)
    heartbeat.beat()
    # Two servers have two thread pools, so binds that wait for a pass cannot starve its report.
    servers = [
        api_broker.serve_operations(conductor.operations, signatures),
        broker.serve_reports(conductor.reports),
    ]

    def listening() -> bool:
        return all(server.listening.is_set() for server in servers)

    stopped = threading.Event()
    reaching = service.Condition("Reaching the broker")
    threading.Thread(target=conductor.run_sweeps, args=[stopped], daemon=True).start()
    watched = [broker, reaching, conductor.silence, heartbeat, listening, stopped]
    threading.Thread(target=_watch, args=watched, daemon=True).start()

    def status() -> str:
        if reaching.error:
            return f"waiting: {reaching.error}"
        return conductor.status() if listening() else "starting"

    service.run_until_stopped(conductor.is_progressing, status, is_ready=listening)
    stopped.set()
    for server in servers:
        server.stop(_DRAIN_TIME)
    heartbeat.end()
    return 0
