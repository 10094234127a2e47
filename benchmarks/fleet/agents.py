"""Several hosts' agents in one process. Arguments: PASS_LOG CONFIG_FILE...

Each is put together as `accel-agent` does it, with connections and an RPC queue of its own. Only
udev and systemd are left out. Every pass appends `host start end ok|failed` to PASS_LOG,
unless it is told to wait.
"""

import contextlib
import functools
import os
import sys
import threading
import time

from accel_agent.agent.agent import LISTEN_AFTER, Agent
from accel_agent.common.errors import MustWait
from accel_agent.config import startup
from accel_agent.placement.client import Placement
from accel_agent.rpc.transport import Broker


@contextlib.contextmanager
def logged(pass_log, host):
    started, result = time.monotonic(), "failed"
    try:
        yield
        result = "ok"
    except MustWait:
        result = None
        raise
    finally:
        if result:
            os.write(pass_log, f"{host} {started} {time.monotonic()} {result}\n".encode())


def listen(broker, agent):
    agent.tried.wait(LISTEN_AFTER)
    broker.serve_agent(agent)


def main(pass_log_path, *config_files):
    # Each of hundreds of threads would wake every 5 ms to ask for the interpreter's lock.
    sys.setswitchinterval(1)
    pass_log = os.open(pass_log_path, os.O_WRONLY | os.O_APPEND)
    startup.configure("accel-agent", ["--config-file", config_files[0]])
    hosts = []
    for file in config_files:
        conf = startup.read_options("accel-agent", ["--config-file", file])
        broker, timer = Broker(conf), functools.partial(logged, pass_log, conf.host)
        broker.spread_reconnections()
        hosts.append((broker, Agent(conf, Placement(conf), broker.reports(), timer)))
    for broker, agent in hosts:
        threading.Thread(target=agent.run, daemon=True).start()
        threading.Thread(target=listen, args=[broker, agent], daemon=True).start()
    threading.Event().wait()


if __name__ == "__main__":
    main(*sys.argv[1:])
