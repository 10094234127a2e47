"""Erase all of a drive by the strongest method that it has. A failure never tries a weaker one."""

import enum
from collections.abc import Callable
from pathlib import Path

from accel_drivers.drivers.nvme.cli import (
    ALL_NAMESPACES,
    Controller,
    DriveError,
    Identity,
    SanitizeLog,
)
from accel_drivers.drivers.nvme.polling import ERASE_SECONDS, ticks

#: How long a drive may take to put a new sanitize in its log.
LOG_SECONDS = 10

_OACS_FORMAT, _OACS_NAMESPACES = 1 << 1, 1 << 3
_FNA_CRYPTO = 1 << 2
_ONCS_WRITE_ZEROES = 1 << 3
_MOST_BLOCKS_ZEROED = 65536


class Method(enum.Enum):
    """nvme-cli's command and its options, strongest first."""

    SANITIZE_CRYPTO = ("sanitize", "--sanact=4")
    SANITIZE_BLOCK = ("sanitize", "--sanact=2")
    SANITIZE_OVERWRITE = ("sanitize", "--sanact=3", "--owpass=1")
    FORMAT_CRYPTO = ("format", "--ses=2")
    FORMAT_USER_DATA = ("format", "--ses=1")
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
    raise DriveError("the drive cannot be erased: it has neither Sanitize, Format nor Write Zeroes")


def erase(controller: Controller, disk_of: Callable[[int], Path]) -> None:
    """`disk_of` gives the device node of a namespace."""
    method = strongest_method(controller.identify())
    if method.value[0] == "sanitize":
        # A sanitize covers detached namespaces and spare capacity too, so attaching can come after.
        _sanitize(controller, method)
        _attach_all_capacity(controller)
        return
    for nsid in _attach_all_capacity(controller):
        namespace = controller.namespace(nsid)
        if method is Method.WRITE_ZEROES:
            _write_zeroes(controller, disk_of(nsid), namespace.blocks)
        else:
            # Pass a long timeout, since the kernel resets a controller whose command times out.
            options = f"--lbaf={namespace.format}", "--force", f"--timeout={ERASE_SECONDS * 1000}"
            controller.run(*method.value, f"--namespace-id={nsid}", *options)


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


def _attach_all_capacity(controller: Controller) -> list[int]:
    """Returns namespaces that together cover the drive.

    A guest owns the controller. It can detach or delete a namespace, whose data then outlives a
    format of all the others.
    """
    identity = controller.identify()
    attached = controller.listing("list-ns")
    if identity.oacs & _OACS_NAMESPACES:
        own = f"--controllers={identity.cntlid}"
        every = controller.listing("list-ns", "--all")
        # Rebuild the namespaces unless one already covers the drive. A drive that reports no
        # capacity cannot create namespaces, and can only attach and detach them.
        if identity.tnvmcap and (identity.unvmcap or len(every) != 1):
            _replace_namespaces(controller, identity, every, attached)
            every, attached = controller.listing("list-ns", "--all"), []
        for nsid in sorted({*every} - {*attached}):
            controller.run("attach-ns", f"--namespace-id={nsid}", own)
        controller.run("ns-rescan")
        attached = controller.listing("list-ns")
        if detached := sorted({*every} - {*attached}):
            raise DriveError(f"namespace {detached[0]} of {controller.address} stays detached")
    if not attached:
        raise DriveError(f"{controller.address} has no namespace")
    return attached


def _replace_namespaces(
    controller: Controller, identity: Identity, every: list[int], attached: list[int]
) -> None:
    """Leave one namespace, detached, that has the drive's whole capacity."""
    formats = controller.namespace(ALL_NAMESPACES).formats[:16]
    plain = [
        index for index, (size, metadata) in enumerate(formats) if size >= 512 and not metadata
    ]
    if not plain:
        raise DriveError(f"{controller.address} has no block format without metadata")
    for nsid in every:
        if nsid in attached:
            controller.run(
                "detach-ns", f"--namespace-id={nsid}", f"--controllers={identity.cntlid}"
            )
        controller.run("delete-ns", f"--namespace-id={nsid}")
    blocks = identity.tnvmcap // formats[plain[0]][0]
    controller.run("create-ns", f"--nsze={blocks}", f"--ncap={blocks}", f"--flbas={plain[0]}")


def _write_zeroes(controller: Controller, disk: Path, blocks: int) -> None:
    for first in range(0, blocks, _MOST_BLOCKS_ZEROED):
        # The count is zero-based.
        count = min(blocks - first, _MOST_BLOCKS_ZEROED) - 1
        controller.run(
            "write-zeroes", f"--start-block={first}", f"--block-count={count}", node=disk
        )
    controller.run("flush", node=disk)
