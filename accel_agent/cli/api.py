"""The `accel-api` command."""

from collections.abc import Sequence

from oslo_log import log

from accel_agent.api.http.server import ApiServer
from accel_agent.api.loader import load
from accel_agent.cli import entry
from accel_agent.common import service
from accel_agent.config import startup

LOG = log.getLogger(__name__)


@entry.command("accel-api")
def main(argv: Sequence[str]) -> int:
    conf = startup.configure("accel-api", argv)
    server = ApiServer(conf, load(conf))
    server.start()
    status = f"serving at {server.url}/v2"
    LOG.info("The API is %s", status)
    service.run_until_stopped(lambda: server.running, lambda: status)
    server.stop()
    return 0
