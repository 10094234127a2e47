"""Connect the API to the database, the conductor and Placement."""

import gc
from wsgiref.types import WSGIApplication

from oslo_config import cfg
from oslo_log import log

from accel_agent.api.app import create_app
from accel_agent.common.errors import Unavailable
from accel_agent.db import calls, schema
from accel_agent.db.database import Database
from accel_agent.placement.client import Placement
from accel_agent.rpc.transport import Broker

LOG = log.getLogger(__name__)


def load(conf: cfg.ConfigOpts) -> WSGIApplication:
    """A service that is down does not stop the API, but a wrong configuration or schema does."""
    database = Database(conf)
    broker = Broker(conf, for_api=True)
    operations = broker.operations(calls.signatures(database))
    app = create_app(
        conf,
        database,
        operations,
        Placement(conf),
        remote_conductor=True,
        check_broker=broker.check,
    )
    try:
        schema.require_current(database)
    except Unavailable as error:
        LOG.warning("Starting, although %s", error)
    # Building a long list of devices triggers full garbage collections. After this, they skip
    # the many objects that the libraries made when they were imported.
    gc.freeze()
    # Reading a large cloud makes many objects and no garbage. At Python's default threshold, the
    # collector would look through them again and again.
    gc.set_threshold(50_000)
    return app
