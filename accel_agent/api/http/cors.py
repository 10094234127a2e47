"""Let pages from the origins in `[cors] allowed_origin` call the API from a browser."""

import copy
import re
from typing import cast
from wsgiref.types import WSGIApplication

from oslo_config import cfg
from oslo_middleware import cors

from accel_agent.api.http.microversions import VERSION_HEADER
from accel_drivers import ConfigError
from accel_drivers.names import printable

_GROUP = "cors"
_DEFAULTS = {
    "allow_methods": ["GET", "HEAD", "POST", "PATCH", "DELETE"],
    "allow_headers": ["X-Auth-Token", "X-OpenStack-Request-ID", VERSION_HEADER],
    "expose_headers": [
        "X-OpenStack-Request-ID",
        VERSION_HEADER,
        "OpenStack-API-Minimum-Version",
        "OpenStack-API-Maximum-Version",
    ],
}
_ORIGIN = re.compile(r"\*|[a-z][a-z0-9+.-]*://[^/\s]+")


def options() -> tuple[str, list[cfg.Opt]]:
    opts = copy.deepcopy(cors.CORS_OPTS)
    cfg.set_defaults(opts, **_DEFAULTS)
    return _GROUP, opts


def allowing(conf: cfg.ConfigOpts, app: WSGIApplication) -> WSGIApplication:
    conf.register_opts(cors.CORS_OPTS, _GROUP)
    for name, default in _DEFAULTS.items():
        conf.set_default(name, default, _GROUP)
    origins = conf[_GROUP].allowed_origin or []
    for origin in origins:
        if not _ORIGIN.fullmatch(origin):
            raise ConfigError(
                f"[{_GROUP}] allowed_origin has {printable(origin)}, which no browser sends: "
                "give the scheme and the host, and no path, as in https://horizon.example.com"
            )
    return cast(WSGIApplication, cors.CORS(app, conf)) if origins else app
