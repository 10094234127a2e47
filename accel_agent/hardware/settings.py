"""The `[hardware]` options. Everything is off until it is enabled."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass

from oslo_config import cfg

from accel_agent.errors import ConfigError
from accel_agent.neighbours import is_configured

_NEEDS_DROP_IN = "Needs the systemd drop-in `hardware.conf`."

OPTIONS: list[cfg.Opt] = [
    cfg.BoolOpt(
        "manage_mdevs",
        default=False,
        help="Create an mdev for each bound vGPU, again after a reboot, and remove it after the "
        f"unbind. Otherwise Nova creates mdevs, and nothing removes them. {_NEEDS_DROP_IN}",
    ),
    cfg.BoolOpt(
        "program_fpgas",
        default=False,
        help=f"Load images from Glance into FPGAs. Set `[glance]` too. {_NEEDS_DROP_IN}",
    ),
    cfg.IntOpt("max_image_size", default=1024, min=1, help="The largest FPGA image, in MiB."),
    cfg.ListOpt(
        "image_owners",
        default=[],
        help="The IDs of projects whose images may be chosen by `accel:function_id`. Public "
        "images always may.",
    ),
    cfg.ListOpt(
        "reset_drivers",
        default=[],
        help=f"The drivers whose devices are reset between tenants. {_NEEDS_DROP_IN}",
    ),
    cfg.MultiStrOpt(
        "clean_command",
        default=[],
        help="`driver=command`: a command that cleans that driver's devices between tenants, "
        "before any reset. It runs without a shell, with the address as its last argument, and "
        f"exits with 0 if the device is clean. Give it once for each driver. {_NEEDS_DROP_IN}",
    ),
    cfg.FloatOpt(
        "clean_timeout",
        default=600,
        min=0.1,
        help="Seconds after which a cleaning command is killed, and counts as failed.",
    ),
    cfg.StrOpt(
        "libvirt_uri",
        sample_default="qemu:///system",
        help="If set, the agent attaches bound USB devices to their guests, and removes the "
        "definitions that Nova leaves for mdevs. Unset by default, and then USB binds fail.",
    ),
]


@dataclass(frozen=True, kw_only=True)
class Settings:
    manage_mdevs: bool
    program_fpgas: bool
    max_image_bytes: int
    image_owners: tuple[str, ...]
    reset_drivers: frozenset[str]
    clean_commands: Mapping[str, tuple[str, ...]]
    clean_timeout: float
    libvirt_uri: str | None

    @property
    def cleaned_drivers(self) -> tuple[str, ...]:
        return tuple(sorted({*self.reset_drivers, *self.clean_commands}))

    @property
    def needs_privilege(self) -> bool:
        return self.manage_mdevs or self.program_fpgas or bool(self.cleaned_drivers)


def read_settings(conf: cfg.ConfigOpts) -> Settings:
    if "hardware" not in conf:
        conf.register_opts(OPTIONS, "hardware")
    group = conf.hardware
    try:
        settings = Settings(
            manage_mdevs=group.manage_mdevs,
            program_fpgas=group.program_fpgas,
            max_image_bytes=group.max_image_size << 20,
            image_owners=tuple(filter(None, group.image_owners)),
            reset_drivers=frozenset(name.lower() for name in group.reset_drivers if name),
            clean_commands=_commands(group.clean_command),
            clean_timeout=group.clean_timeout,
            libvirt_uri=group.libvirt_uri or None,
        )
    except cfg.Error as error:
        raise ConfigError(f"[hardware]: {error}") from None
    # A misspelt name would silently hand one tenant's data to the next.
    enabled = [name.lower() for name in conf.agent.enabled_drivers]
    if unknown := [name for name in settings.cleaned_drivers if name not in enabled]:
        raise ConfigError(
            f"[hardware] asks to clean the devices of {unknown[0]!r}, which is not among "
            f"[agent] enabled_drivers ({', '.join(enabled)})"
        )
    if settings.program_fpgas and not is_configured(conf, "glance"):
        raise ConfigError("[hardware] program_fpgas needs the credentials for Glance in [glance]")
    return settings


def _commands(entries: list[str]) -> dict[str, tuple[str, ...]]:
    commands = {}
    for entry in filter(None, entries):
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
