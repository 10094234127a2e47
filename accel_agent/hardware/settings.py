"""The `[hardware]` options, checked and frozen."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from oslo_config import cfg

from accel_agent.common.clients import is_configured
from accel_agent.config.file_reader import COMMAND_ENTRY
from accel_drivers import ConfigError, Device, selection, usb
from accel_drivers.gpu_names import refuse_model_as_vendor
from accel_drivers.selection import Precision, Selector, Target


@dataclass(frozen=True)
class Scope:
    """The devices that an option names: by their driver, by a selector, or by both."""

    driver: str | None
    selector: Selector | None = None

    @property
    def closeness(self) -> tuple[tuple[int, bool], bool]:
        return self.selector.closeness if self.selector else (0, False), bool(self.driver)

    def matches(self, device: Device) -> bool:
        if self.driver not in (None, device.driver):
            return False
        return self.selector is None or self.selector.matches(Target.of(device))


@dataclass(frozen=True, kw_only=True)
class Settings:
    manage_mdevs: bool
    program_fpgas: bool
    max_image_bytes: int
    image_owners: tuple[str, ...]
    reset_scopes: tuple[Scope, ...]
    clean_commands: Mapping[Scope, tuple[str, ...]]
    driver_work: frozenset[str]
    clean_timeout: float
    libvirt_uri: str | None

    @property
    def needs_privilege(self) -> bool:
        cleans = self.reset_scopes or self.clean_commands
        return any((self.manage_mdevs, self.program_fpgas, cleans, self.driver_work))

    def command_for(self, device: Device) -> tuple[str, ...]:
        """The command of the entry that names the device most closely. Of equals, the first's."""
        scopes = [scope for scope in self.clean_commands if scope.matches(device)]
        return self.clean_commands[max(scopes, key=lambda s: s.closeness)] if scopes else ()

    def resets(self, device: Device) -> bool:
        return any(scope.matches(device) for scope in self.reset_scopes)

    def cleans(self, device: Device) -> bool:
        return self.resets(device) or bool(self.command_for(device))


def read_settings(conf: cfg.ConfigOpts) -> Settings:
    group = conf.hardware
    enabled = [name.lower() for name in conf.agent.enabled_drivers]
    resets = selection.words(group.reset_drivers)
    settings = Settings(
        manage_mdevs=group.manage_mdevs,
        program_fpgas=group.program_fpgas,
        max_image_bytes=group.max_image_size << 20,
        image_owners=tuple(filter(None, group.image_owners)),
        reset_scopes=tuple(_scope("reset_drivers", word, enabled) for word in resets),
        clean_commands=_commands(group.clean_command, enabled),
        driver_work=frozenset(name.lower() for name in group.driver_work if name),
        clean_timeout=group.clean_timeout,
        libvirt_uri=group.libvirt_uri or None,
    )
    if unknown := sorted(settings.driver_work - {*enabled}):
        raise ConfigError(_not_enabled("driver_work", unknown[0], enabled))
    if settings.program_fpgas and not is_configured(conf, "glance"):
        raise ConfigError("[hardware] program_fpgas needs the credentials for Glance in [glance]")
    return settings


def _commands(entries: list[str], enabled: Sequence[str]) -> dict[Scope, tuple[str, ...]]:
    commands = {}
    # One `clean_command` option may hold several entries, on indented lines.
    each = (entry for value in entries for entry in re.split(rf",?\n(?={COMMAND_ENTRY})", value))
    for entry in filter(None, each):
        devices, _, line = entry.partition("=")
        try:
            words = _split(line)
        except ValueError as error:
            raise ConfigError(f"[hardware] clean_command {entry!r}: {error}") from None
        if not (names := selection.words([devices])) or not words:
            raise ConfigError(f"[hardware] clean_command {entry!r} is not `devices=command`")
        for name in names:
            if (scope := _scope("clean_command", name, enabled)) in commands:
                raise ConfigError(f"[hardware] clean_command is given twice for {name.lower()!r}")
            commands[scope] = words
    return commands


def _split(line: str) -> tuple[str, ...]:
    """`shlex.split`, but no-break spaces separate words too, as in a command from a web page."""
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    lexer.whitespace += "\u00a0\u202f"
    return tuple(lexer)


def _scope(option: str, text: str, enabled: Sequence[str]) -> Scope:
    """Read `gpu`, `10de:2684` or `gpu:10de`.

    Anything else is refused, since with a misspelt name the devices would go uncleaned.
    """
    lower = text.lower()
    if lower in enabled:
        return Scope(lower)
    driver = next((name for name in enabled if lower.startswith((f"{name}:", f"{name}_"))), None)
    rest = text[len(driver) + 1 :] if driver else text
    try:
        selector = selection.selector(option, rest, _address)
    except ConfigError:
        raise ConfigError(
            f"{_not_enabled(option, text, enabled)}, and is not a selector: give a driver (gpu), "
            "vendor:product (10de:2684), an address (0000:3b:00.0), or a driver and a selector "
            "(gpu:10de)"
        ) from None
    if driver in (None, "gpu"):
        refuse_model_as_vendor(f"[hardware] {option}", rest)
    # In a key such as pci:0000:3b:00.0, "pci" is the bus, and the device may be any driver's.
    is_key = driver == "pci" and selector.precision is Precision.ADDRESS
    return Scope(None if is_key else driver, selector)


def _address(text: str) -> str:
    """A PCI address, or a USB address below a PCI controller. Raises ValueError for other text."""
    try:
        return selection.pci_address(text)
    except ValueError:
        address = usb.parse_address(text)
        # Any word can name a controller that is not on PCI, so `10de-2684` would pass for a port.
        selection.pci_address(address.rpartition("-")[0])
        return address


def _not_enabled(option: str, name: str, enabled: Sequence[str]) -> str:
    return (
        f"[hardware] {option} names {name!r}, which is not among [agent] enabled_drivers "
        f"({', '.join(enabled)})"
    )
