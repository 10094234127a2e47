"""Make each driver obey the other drivers' `exclude` too.

Only a scan can tell that `[pci] exclude` names a GPU, or that the `pci` driver would take the card
that a disabled driver excludes.
"""

import contextlib
import dataclasses
from collections.abc import Collection, Iterator

from oslo_config import cfg

from accel_drivers import catalog, selection
from accel_drivers.driver import Driver
from accel_drivers.errors import ConfigError
from accel_drivers.scanning import loader
from accel_drivers.selection import Precision, Rules, Selector, words

#: Vendors that make several kinds of device, so excluding the vendor affects only that driver.
#: `[gpu] exclude = 8086` is about Intel's GPUs, and not about its FPGAs or QuickAssist.
_VENDORS_OF_SEVERAL_KINDS = (catalog.INTEL, catalog.AMAZON, catalog.INSPUR)


def shared(rules: Rules, driver: Driver, conf: cfg.ConfigOpts, enabled: Collection[str]) -> Rules:
    """The driver's rules plus the other drivers' `exclude`, except what its own `include` names."""
    included = {selector.value for selector in rules.include}
    borrowed = []
    for group in sorted(loader.installed().keys() - {rules.group}):
        conf.register_opt(loader.EXCLUDE, group=group)
        takes_over = driver.fallback and group not in enabled
        for selector in _excluded(conf, group, driver):
            if selector.precision is Precision.VENDOR:
                applies = not included and (
                    takes_over or selector.value not in _VENDORS_OF_SEVERAL_KINDS
                )
            else:
                applies = selector.value not in included
            if applies:
                borrowed.append(selector)
    return dataclasses.replace(rules, excluded_elsewhere=tuple(borrowed))


def _excluded(conf: cfg.ConfigOpts, group: str, driver: Driver) -> Iterator[Selector]:
    for word in words(conf[group].exclude):
        with contextlib.suppress(ConfigError):  # The address is for another driver's bus.
            yield selection.selector(f"[{group}] exclude", word, driver.parse_address)
