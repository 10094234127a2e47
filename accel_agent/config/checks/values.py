"""Refuse bad values, and bad `$name` references in them, before any service uses them."""

import graphlib
import logging
import math
import re
from collections.abc import Collection, Iterator, Sequence

from oslo_config import cfg

from accel_agent.config.file_reader import MAX_BYTES, Setting
from accel_drivers import ConfigError
from accel_drivers.names import printable

LOG = logging.getLogger(__name__)

_VARIABLE = re.compile(r"\$\$|\$\{?([A-Za-z_][\w.]*)")


def check_variables(settings: Sequence[Setting], defined: Collection[str]) -> None:
    """Refuse a `$name` that names no option, as in the password `pa$sword`.

    oslo.config would refuse it too, but its message would quote a part of the secret.
    """
    names = {*defined, *(setting.name for setting in settings)}
    for setting in settings:
        for variable in _variables(setting):
            if not names.intersection(variable.split(".")):
                raise ConfigError(f"{setting} has a $ that names no option: write $$ for a $")
    check_expansion(settings)


def check_expansion(written: Sequence[Setting]) -> None:
    """Refuse `$name` references that form a cycle, or that expand to too much text.

    A few options that each repeat the previous one many times could fill the memory.
    """
    settings = {(setting.section, setting.name): setting for setting in written}

    def named(setting: Setting) -> Iterator[Setting]:
        for variable in _variables(setting):
            group, _, name = variable.rpartition(".")
            places = (group or setting.section, name), ("DEFAULT", variable.partition(".")[0])
            yield from [settings[place] for place in places if place in settings][:1]

    graph = {setting: list(named(setting)) for setting in settings.values()}
    sizes: dict[Setting, int] = {}
    try:
        for setting in graphlib.TopologicalSorter(graph).static_order():
            sizes[setting] = len(setting.value) + sum(sizes[part] for part in graph[setting])
            if sizes[setting] > MAX_BYTES:
                raise ConfigError(f"{setting} is too long once each $name is filled in")
    except graphlib.CycleError as error:
        raise ConfigError(f"{error.args[1][0]} has a $name that leads back to it") from None


def check_values(conf: cfg.ConfigOpts, settings: Sequence[Setting]) -> None:
    """Refuse bad values now. oslo.config would find each only when it is first used."""
    latest: dict[tuple[object, ...], Setting] = {}
    for setting in reversed(settings):
        values = conf if setting.section == "DEFAULT" else conf[setting.section]
        try:
            value = values[setting.name]
        except (cfg.Error, ValueError) as error:
            cause = str(error).rpartition(" is not valid: ")[2]
            raise ConfigError(f"{setting} is not valid: {cause}") from None
        if isinstance(value, float) and not math.isfinite(value):
            raise ConfigError(f"{setting} is not valid: give a number")
        last = latest.setdefault((setting.file, setting.section, setting.name), setting)
        if last.value == setting.value:
            continue
        if not isinstance(value, list):
            LOG.warning("%s is set again on line %d, which wins", printable(setting), last.line)
        elif setting.value not in ("", *value):
            raise ConfigError(f"{setting} is set again on line {last.line}: make them one list")


def _variables(setting: Setting) -> Iterator[str]:
    """The option names that the value refers to as `$name`. `$$` is a plain dollar sign."""
    return filter(None, _VARIABLE.findall(setting.value))
