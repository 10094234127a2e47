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
#: Seconds that calls in progress get to finish at shutdown. A call that is cut off is retried by
#: its caller, or finished by a sweep.
_DRAIN_TIME = 2


class _Heartbeat:
    """This conductor's row in the database, by which the API knows that it takes calls."""

    def __init__(self, database: Database) -> None:
        self._database, self._name = database, str(uuid4())
        self._condition = service.Condition("Writing the heartbeat")

    def beat(self) -> None:
        write = partial(heartbeats.beat, self._name)
        # Keep the timeout short. The same thread checks the broker, and a long gap between those
        # checks counts as an outage of the broker.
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
    """Keep checking the broker, and write the heartbeat while it answers.

    oslo.messaging's servers reconnect without telling us, so nothing else shows an outage.
    """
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
    exporter.collect(lambda: gauges.read(database, has_broker=True))
    timer = exporter.timer(*metrics.BINDS)
    conductor = Conductor(conf, database, Placement(conf), broker.agent, timer)

    signatures = calls.signatures(database)
    api_broker = Broker(conf, for_api=True)
    # Write a heartbeat before taking any call. Otherwise agents could be counted as silent for the
    # time in which no conductor was running.
    heartbeat = _Heartbeat(database)
    heartbeat.beat()
    # Each server has its own threads. So binds, which wait for an agent's pass, cannot use up the
    # threads that the pass's report needs.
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
