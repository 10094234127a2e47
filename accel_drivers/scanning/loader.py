"""Find installed drivers, and give each its option group."""

import copy
from collections.abc import Mapping, Sequence
from importlib.metadata import EntryPoint
from types import MappingProxyType
from typing import Any

import stevedore
from oslo_config import cfg

from accel_drivers.driver import Driver
from accel_drivers.errors import CannotLook, ConfigError
from accel_drivers.scanning.deadline import start_plugin

NAMESPACE = "accel_drivers.drivers"
#: In order of precedence. `mdev` is first, so that a card that it slices is not offered whole too.
BUILT_IN = ("mdev", "gpu", "fpga", "usb", "inferentia", "nvme", "nic", "pci")

_IMPORT_TIMEOUT = 30.0
_SELECTORS = (
    "A selector is a vendor (10de), vendor:product (10de:1eb8), an address or a pattern "
    "(10de@*:3b:*.*)."
)
EXCLUDE = cfg.ListOpt(
    "exclude", default=[], help="Selectors of devices never to offer. They win over include."
)
_COMMON_OPTIONS = (
    cfg.ListOpt(
        "include",
        default=[],
        help="Selectors that replace the driver's built-in list of devices. What the host "
        f"itself uses is withheld unless it is named here by address. {_SELECTORS}",
    ),
    EXCLUDE,
    cfg.ListOpt(
        "traits",
        default=[],
        help="Traits to add, as selector=CUSTOM_NAME pairs. Repeat a selector to add several.",
    ),
    cfg.ListOpt(
        "resource_classes",
        default=[],
        help="Resource classes to use instead of the driver's, as selector=CUSTOM_NAME pairs. "
        "An address wins over vendor:product, and that over a vendor.",
    ),
    cfg.ListOpt(
        "reuse_uncleaned",
        default=[],
        help="Selectors of devices that may go to the next instance with the last one's data "
        "still on them. Only for a site with one tenant.",
    ),
)


def register_options(conf: cfg.ConfigOpts, names: Sequence[str]) -> None:
    """Register the option group of each named driver. Raises ConfigError for an unknown name."""
    for name in names:
        conf.register_opts(_installed_options(name), group=name)


def list_options() -> list[tuple[str, list[cfg.Opt]]]:
    """The option groups of all installed drivers, for oslo-config-generator."""
    return [(name, copy.deepcopy(_installed_options(name))) for name in sorted(installed())]


def load(name: str, timeout: float) -> type[Driver]:
    """The driver's class. Raises ConfigError if none is installed, CannotLook if it is broken."""
    points = installed()
    if name not in points:
        raise ConfigError(
            f"there is no driver named {name!r}; install its package, or set "
            f"[agent] enabled_drivers to some of: {', '.join(sorted(points))}"
        )
    loaded = start_plugin(("import", name), points[name].load, start_limit(name, timeout)).result()
    if not (isinstance(loaded, type) and issubclass(loaded, Driver)):
        raise CannotLook(f"{points[name].value} is not a subclass of accel_drivers.Driver")
    options_of(loaded)
    return loaded


def start_limit(name: str, timeout: float) -> float:
    """The timeout for loading a driver. Built-in ones get longer, in case the disk is slow."""
    return max(timeout, _IMPORT_TIMEOUT) if name in BUILT_IN else timeout


def options_of(driver: type[Driver]) -> list[cfg.Opt]:
    own = driver.options
    if not isinstance(own, list | tuple) or not all(isinstance(o, cfg.Opt) for o in own):
        raise CannotLook("its options are not a list of oslo.config options")
    options = [*_COMMON_OPTIONS, *own]
    if len({option.dest for option in options}) < len(options):
        raise CannotLook("it declares an option twice, or one that every driver has")
    return options


def read_settings(conf: cfg.ConfigOpts, name: str, driver: type[Driver]) -> Mapping[str, Any]:
    """A copy of the driver's option values, which a reload of `conf` leaves alone."""
    settings = {}
    for option in options_of(driver):
        try:
            conf.register_opt(option, group=name)
            settings[option.dest] = copy.deepcopy(conf[name][option.dest])
        except (cfg.Error, ValueError) as error:
            raise ConfigError(f"[{name}] {option.dest}: {error}") from None
    return MappingProxyType(settings)


def _installed_options(name: str) -> list[cfg.Opt]:
    try:
        return options_of(load(name, _IMPORT_TIMEOUT))
    except CannotLook:
        return list(_COMMON_OPTIONS)  # The scan reports the fault.


def installed() -> dict[str, EntryPoint]:
    # With no names stevedore imports nothing, so a broken plug-in that is not enabled is harmless.
    manager: stevedore.NamedExtensionManager[Driver] = stevedore.NamedExtensionManager(
        NAMESPACE, names=[]
    )
    # Sort the built-in drivers last, so that they win if a plug-in uses the same name.
    points = sorted(manager.list_entry_points(), key=lambda p: p.value.startswith(NAMESPACE + "."))
    return {point.name: point for point in points}
