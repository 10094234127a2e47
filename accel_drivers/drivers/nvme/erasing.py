"""Erase all of a drive by the strongest method that it has. A failure never tries a weaker one."""

import enum
from collections.abc import Callable
from pathlib import Path

from accel_drivers.drivers.nvme import namespaces
from accel_drivers.drivers.nvme.cli import ALL_NAMESPACES, Controller, Identity, SanitizeLog
from accel_drivers.drivers.nvme.polling import ERASE_SECONDS, ticks
from accel_drivers.drivers.nvme.tool import DriveError

#: How long a drive may take to put a new sanitize in its log.
LOG_SECONDS = 10

_OACS_FORMAT = 1 << 1
_FNA_ALL_AT_ONCE, _FNA_CRYPTO, _FNA_NO_BROADCAST = 1 << 0, 1 << 2, 1 << 3
_FORMAT_OPCODE = 0x80
_SANITIZE_FAILED = 3
_ONCS_WRITE_ZEROES = 1 << 3
_MOST_BLOCKS_ZEROED = 65536


class Method(enum.Enum):
    """The command, with a sanitize's options or a format's erase setting. Strongest first."""

    SANITIZE_CRYPTO = ("sanitize", "--sanact=4")
    SANITIZE_BLOCK = ("sanitize", "--sanact=2")
    SANITIZE_OVERWRITE = ("sanitize", "--sanact=3", "--owpass=1")
    FORMAT_CRYPTO = ("format", "2")
    FORMAT_USER_DATA = ("format", "1")
    WRITE_ZEROES = ("write-zeroes",)


def strongest_method(identity: Identity) -> Method:
    formats = identity.oacs & _OACS_FORMAT
    supported = {
        Method.SANITIZE_CRYPTO: identity.sanicap & 1,
        Method.SANITIZE_BLOCK: identity.sanicap & 2,
        Method.SANITIZE_OVERWRITE: identity.sanicap & 4,
        Method.FORMAT_CRYPTO: formats and identity.fna & _FNA_CRYPTO,
        Method.FORMAT_USER_DATA: formats,
        Method.WRITE_ZEROES: identity.oncs & _ONCS_WRITE_ZEROES,
    }
    for method in Method:
        if supported[method]:
            return method
    raise DriveError(
        "the drive cannot be erased, since it has neither Sanitize, Format nor Write Zeroes: "
        "name it in [nvme] exclude"
    )


def require_erasable(controller: Controller) -> None:
    """Read all that an erase reads, and fail if the drive could not be used and then erased."""
    identity = controller.identify()
    erase_it = "erase it with `openstack accel device clean`"
    if strongest_method(identity).value[0] == "sanitize":
        log = controller.sanitize_log()
        if log.running:
            raise DriveError("the drive is being sanitized: wait until that ends")
        if log.status == _SANITIZE_FAILED:
            raise DriveError(f"the drive's last sanitize failed: {erase_it}")
    if not (attached := controller.listing("list-ns")):
        raise DriveError(f"the drive has no attached namespace: {erase_it}, which makes one")
    controller.namespace(attached[0])
    if identity.manages_namespaces:
        controller.listing("list-ns", "--all")


def erase(controller: Controller, disk_of: Callable[[int], Path]) -> None:
    """`disk_of` gives the device node of a namespace."""
    identity = controller.identify()
    method = strongest_method(identity)
    if method.value[0] == "sanitize":
        # A sanitize covers detached namespaces and spare capacity too, so attaching can come after.
        _sanitize(controller, method)
        namespaces.cover_drive(controller, erased=True)
        return
    # A drive that formats all of its namespaces at once may refuse a command that names one.
    at_once = identity.fna & (_FNA_ALL_AT_ONCE | _FNA_NO_BROADCAST) == _FNA_ALL_AT_ONCE
    for nsid in namespaces.cover_drive(controller):
        namespace = controller.namespace(nsid)
        if method is Method.WRITE_ZEROES:
            _write_zeroes(controller, disk_of(nsid), namespace.blocks)
        else:
            # The command has the low bits of the block format in bits 0 to 3, the erase setting in
            # bits 9 to 11, and the format's high bits after that.
            cdw10 = (
                namespace.format & 0x0F | int(method.value[1]) << 9 | namespace.format >> 4 << 12
            )
            controller.send_slow(
                "format", _FORMAT_OPCODE, ALL_NAMESPACES if at_once else nsid, cdw10
            )


def _sanitize(controller: Controller, method: Method) -> None:
    # Wait out a running sanitize, and then start our own. The running one cannot be stopped, and
    # proves nothing, since a tenant may have started it.
    before = _log_when_idle(controller)
    controller.run(*method.value)
    # Wait for the log to change. Until then it may still describe the earlier sanitize.
    changed = any(controller.sanitize_log() != before for _ in ticks(LOG_SECONDS))
    after = _log_when_idle(controller)
    if not after.succeeded:
        raise DriveError(
            f"the sanitize of {controller.address} ended with the status {after.status}"
        )
    if not (changed or after.unwritten):
        raise DriveError(f"{controller.address} accepted a sanitize, but its log does not show it")


def _log_when_idle(controller: Controller) -> SanitizeLog:
    for _ in ticks(ERASE_SECONDS):
        if not (log := controller.sanitize_log()).running:
            return log
    raise DriveError(f"the sanitize of {controller.address} does not end")


def _write_zeroes(controller: Controller, disk: Path, blocks: int) -> None:
    for first in range(0, blocks, _MOST_BLOCKS_ZEROED):
        # The count is zero-based.
        count = min(blocks - first, _MOST_BLOCKS_ZEROED) - 1
        controller.run(
            "write-zeroes", f"--start-block={first}", f"--block-count={count}", node=disk
        )
    controller.run("flush", node=disk)
