"""Every option, for oslo-config-generator."""

from typing import Any

from keystoneauth1 import loading
from oslo_config import cfg

import accel_drivers
from accel_agent.api import app
from accel_agent.common import clients
from accel_agent.config import options


def list_opts() -> list[tuple[Any, list[cfg.Opt]]]:
    credentials = loading.get_auth_plugin_conf_options("password")
    return [
        *options.GROUPS.items(),
        *accel_drivers.list_options(),
        *app.list_opts(),
        *((group, [*clients.options(group), *credentials]) for group in clients.SERVICE_TYPES),
    ]
