"""The `[hardware]` options, checked and frozen."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass

from oslo_config import cfg

from accel_agent.common.clients import is_configured
from accel_drivers import ConfigError


@dataclass(frozen=True, kw_only=True)
class Settings:
    manage_mdevs: bool
    program_fpgas: bool
    max_image_bytes: int
    image_owners: tuple[str, ...]
    reset_drivers: frozenset[str]
    clean_commands: Mapping[str, tuple[str, ...]]
    driver_work: frozenset[str]
    clean_timeout: float
    libvirt_uri: str | None

    @property
    def cleaned_drivers(self) -> tuple[str, ...]:
        return tuple(sorted({*self.reset_drivers, *self.clean_commands}))

    @property
    def needs_privilege(self) -> bool:
        work = self.manage_mdevs, self.program_fpgas, self.cleaned_drivers, self.driver_work
        return any(work)


def read_settings(conf: cfg.ConfigOpts) -> Settings:
    group = conf.hardware
    settings = Settings(
        manage_mdevs=group.manage_mdevs,
        program_fpgas=group.program_fpgas,
        max_image_bytes=group.max_image_size << 20,
        image_owners=tuple(filter(None, group.image_owners)),
        reset_drivers=frozenset(name.lower() for name in group.reset_drivers if name),
        clean_commands=_commands(group.clean_command),
        driver_work=frozenset(name.lower() for name in group.driver_work if name),
        clean_timeout=group.clean_timeout,
        libvirt_uri=group.libvirt_uri or None,
    )
    # With a misspelt driver's name, its devices would silently go to the next tenant uncleaned.
    enabled = [name.lower() for name in conf.agent.enabled_drivers]
    if unknown := sorted({*settings.cleaned_drivers, *settings.driver_work} - {*enabled}):
        raise ConfigError(
            f"[hardware] asks for work on the devices of {unknown[0]!r}, which is not among "
            f"[agent] enabled_drivers ({', '.join(enabled)})"
        )
    if settings.program_fpgas and not is_configured(conf, "glance"):
        raise ConfigError("[hardware] program_fpgas needs the credentials for Glance in [glance]")
    return settings


def _commands(entries: list[str]) -> dict[str, tuple[str, ...]]:
    commands = {}
    # One `clean_command` option may hold several entries, on indented lines.
    each = (entry for value in entries for entry in re.split(r",?\n(?=[\w-]+=)", value))
    for entry in filter(None, each):
        name, _, line = entry.partition("=")
        driver = name.strip().lower()
        try:
            words = tuple(shlex.split(line))
        except ValueError as error:
            raise ConfigError(f"[hardware] clean_command {entry!r}: {error}") from None
        if not driver or not words:
            raise ConfigError(f"[hardware] clean_command {entry!r} is not `driver=command`")
        if driver in commands:
            raise ConfigError(f"[hardware] clean_command is given twice for {driver!r}")
        commands[driver] = words
    return commands
