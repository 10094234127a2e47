"""Decide who writes to hardware: the privileged helper, or this process on a made-up tree.

`helper_process` is imported only where it is needed, because it loads oslo.privsep.
"""

import contextlib
import re
from collections.abc import Callable
from pathlib import Path

from oslo_config import cfg

from accel_agent.hardware.privileged.orders import LocalWriter, Writer
from accel_agent.hardware.settings import Settings, read_settings
from accel_drivers import ConfigError, Scanner


def start(conf: cfg.ConfigOpts) -> None:
    """Fork the helper if the settings need one. Call this before any thread starts."""
    settings = read_settings(conf)
    if settings.needs_privilege and is_this_machine(conf.agent.root):
        from accel_agent.hardware.privileged import helper_process

        helper_process.start(conf, settings)
    elif _has_ambient_capability():
        # The drop-in hardware.conf has granted a capability, but no helper is needed, so give it
        # up.
        from accel_agent.hardware.privileged import helper_process

        helper_process.drop_capabilities()


def writer_for(settings: Settings, root: Path, scanner: Callable[[], Scanner]) -> Writer:
    if not (settings.needs_privilege and is_this_machine(root)):
        return LocalWriter(settings, root, scanner)
    from accel_agent.hardware.privileged import helper_process

    if not helper_process.is_started():
        raise ConfigError(
            "[hardware] enables writes to this machine's cards, which only the service accel-agent "
            "makes: to try those options, scan a copy of a sysfs tree instead, as with "
            "`accel standalone --host NAME=DIR`"
        )
    return helper_process


def is_this_machine(root: Path) -> bool:
    return Path(root).resolve() == Path("/")


def _has_ambient_capability() -> bool:
    with contextlib.suppress(OSError):
        return bool(re.search(r"CapAmb:\s0*[1-9a-f]", Path("/proc/self/status").read_text()))
    return False
