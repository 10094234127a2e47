"""Run all checks on a configuration that oslo.config has loaded."""

import contextlib
import logging
from collections.abc import Sequence

from oslo_config import cfg

import accel_drivers
from accel_agent.config import options
from accel_agent.config.checks import exclusions, spelling, values
from accel_agent.config.file_reader import Setting
from accel_drivers import ConfigError
from accel_drivers.names import printable

LOG = logging.getLogger(__name__)

#: The programs that do not scan for devices. They may share a file with compute nodes, so an
#: exclusion that would have no effect is only a warning for them.
_CONTROLLERS = ("accel-api", "accel-conductor", "accel-manage")


def check(conf: cfg.ConfigOpts, settings: Sequence[Setting], prog: str) -> None:
    """Raise ConfigError for the first serious mistake, and log a warning for each other one."""
    if not conf.agent.enabled_drivers:
        raise ConfigError("[agent] enabled_drivers is empty: name a driver, or leave it out")
    enabled = {setting.section for setting in settings}.intersection(conf.agent.enabled_drivers)
    selecting = {setting.section for setting in settings if setting.name in exclusions.LISTS}
    drivers = []
    for driver in sorted({*accel_drivers.BUILT_IN, *enabled, *selecting}):
        # Skip a driver that is not installed, as on a controller that shares the file. An agent
        # reports the missing driver later, when it loads the drivers.
        with contextlib.suppress(ConfigError):
            accel_drivers.register_options(conf, [driver])
            drivers.append(driver)
    ours = {group: [opt.dest for opt in opts] for group, opts in options.GROUPS.items()}
    ours |= {driver: list(conf[driver]) for driver in drivers}
    missing = enabled.difference(drivers)
    unknown = [s for s in spelling.check_names(settings, ours) if s.section not in missing]
    values.check_values(conf, [s for s in settings if s.name in ours.get(s.section, ())])
    for problem in exclusions.lost(settings, unknown, [*drivers, *sorted(missing)]):
        if prog not in _CONTROLLERS:
            raise ConfigError(problem)
        LOG.warning("An agent would refuse this: %s", printable(problem))
    spelling.warn_of(unknown, ours)
    for group in ("placement", "nova", "glance"):
        spelling.check_credentials(settings, group)
