"""The privileged helper: the process that carries out the orders of `operations`.

The agent forks the helper before it connects to anything, and then gives up every capability. The
helper keeps the `[hardware]` settings of that moment, so the agent cannot change them.
"""

import contextlib
import ctypes
import errno
import logging
import os
import signal
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import cast

import msgspec
from oslo_config import cfg
from oslo_privsep import capabilities, priv_context

from accel_agent.common.errors import Unavailable
from accel_agent.config import loading
from accel_agent.hardware.privileged import operations
from accel_agent.hardware.privileged.orders import LocalWriter, Order, Result
from accel_agent.hardware.settings import Settings
from accel_drivers import ConfigError, Scanner

LOG = logging.getLogger(__name__)

_CAPABILITY = capabilities.CAP_DAC_OVERRIDE
_PR_CAPBSET_DROP, _PR_SET_NO_NEW_PRIVS = 24, 38
_PR_CAP_AMBIENT, _PR_CAP_AMBIENT_RAISE = 47, 2
_SECTION = "accel_agent_privsep"


class _Context(priv_context.PrivContext):
    def start(self, method: priv_context.Method = priv_context.Method.ROOTWRAP) -> None:
        if method is priv_context.Method.FORK:
            super().start(method)
            return
        # privsep would replace a dead helper through sudo, which we do not allow. This agent has
        # dropped its capabilities, so only a restarted agent can fork a new helper.
        LOG.error("The privileged helper has exited; stopping, so that systemd starts both again")
        os.kill(os.getpid(), signal.SIGTERM)
        raise Unavailable("the agent's privileged helper has exited")


_context = _Context(__name__, cfg_section=_SECTION, capabilities=[_CAPABILITY])
# privsep reads only the global configuration. With its default of one thread for each CPU, a few
# slow cleanings would hold up a bind.
cfg.CONF.set_override("thread_pool_size", 256, _SECTION)
_writer: LocalWriter
_kept = [_CAPABILITY]


def start(conf: cfg.ConfigOpts, settings: Settings) -> None:
    global _writer
    granted = capabilities.get_caps()[1]
    if _CAPABILITY not in granted:
        raise ConfigError(
            "[hardware] enables work that needs CAP_DAC_OVERRIDE: copy the drop-in "
            "etc/systemd/hardware.conf to /etc/systemd/system/accel-agent.service.d/"
        )
    if settings.driver_work and capabilities.CAP_SYS_ADMIN in granted:
        _kept.append(capabilities.CAP_SYS_ADMIN)
    # `_confine` needs CAP_SETPCAP, which only an agent that is started as root has.
    confining = [each for each in granted if each == capabilities.CAP_SETPCAP]
    cfg.CONF.set_override("capabilities", [*_kept, *confining], _SECTION)
    scanner, directory = _scanner(conf), Path.cwd()

    def current_scanner() -> Scanner:
        """Reread the drivers' options, as the agent does at SIGHUP. Bad files are ignored."""
        nonlocal scanner
        with contextlib.suppress(ConfigError, cfg.Error):
            files, _ = loading.split_sources(sys.argv[1:])
            scanner = _scanner(loading.read_files([str(directory / file) for file in files]))
        return scanner

    _writer = LocalWriter(settings, conf.agent.root.resolve(), current_scanner)
    # Capabilities belong to threads. Right after the fork, privsep starts a thread in the agent, so
    # the agent must drop its capabilities before that thread inherits them.
    agent = os.getpid()
    os.register_at_fork(
        after_in_parent=lambda: drop_capabilities() if os.getpid() == agent else None
    )
    _context.start(priv_context.Method.FORK)
    # Python ignores an error in a fork hook. Drop the capabilities again, where an error is fatal.
    drop_capabilities()


def is_started() -> bool:
    return _context.channel is not None


def privilege() -> Sequence[int]:
    return _kept


def drop_capabilities() -> None:
    _confine([])
    capabilities.drop_all_caps_except([], [], [])


def _confine(allowed: Sequence[int]) -> None:
    """Keep the programs that this thread runs from gaining capabilities. This cannot be undone.

    Linux gives a program that root runs the whole bounding set, whatever its parent has given up.
    The systemd unit prevents that, but a privileged container does not.
    """
    _prctl(_PR_SET_NO_NEW_PRIVS, 1)
    if capabilities.CAP_SETPCAP in capabilities.get_caps()[0]:
        for capability in set(range(64)).difference(allowed):
            try:
                _prctl(_PR_CAPBSET_DROP, capability)
            except OSError as error:
                if error.errno != errno.EINVAL:  # The kernel has fewer than 64 capabilities.
                    raise


def _prctl(option: int, first: int, second: int = 0) -> None:
    if ctypes.CDLL(None, use_errno=True).prctl(option, *map(ctypes.c_ulong, (first, second, 0, 0))):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def _scanner(conf: cfg.ConfigOpts) -> Scanner:
    return Scanner(conf, conf.agent.enabled_drivers, timeout=conf.agent.scan_timeout)


def _set_privilege(of_tools: str) -> None:
    """Give the programs that this thread runs the capabilities of an order's `tool_privilege`.

    Such programs open root's device nodes, and privsep by itself lets no capability survive exec.
    With "all" they are not confined, since an operator's command may use sudo.
    """
    passed_on = {"none": [], "files": [_CAPABILITY], "all": _kept}[of_tools]
    own = _kept if of_tools == "all" else [_CAPABILITY]
    try:
        if of_tools != "all":
            _confine(passed_on)
        capabilities.drop_all_caps_except(own, own, passed_on)
        for capability in passed_on:
            _prctl(_PR_CAP_AMBIENT, _PR_CAP_AMBIENT_RAISE, capability)
    except OSError as error:
        raise Unavailable(f"the tools' privilege cannot be set: {error.strerror}") from None


def carry_out(order: Order[Result], /) -> Result:
    """Runs in the agent: send the order to the helper, and wait for its result."""
    try:
        return cast(Result, _receive(msgspec.json.encode(order)))
    except OSError as error:
        raise order.cut_off(error) from None


@_context.entrypoint
def _receive(data: bytes, /) -> object:
    """Runs in the helper, and is the only function there that the agent can call."""
    order = operations.decode(data)

    def run() -> object:
        _set_privilege(order.tool_privilege)
        return order.run(_writer)

    # Each order gets a thread of its own, since a thread never regains what it has given up.
    with ThreadPoolExecutor(1, "order") as thread:
        return thread.submit(run).result()
