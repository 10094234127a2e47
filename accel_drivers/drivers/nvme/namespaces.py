"""Give a drive namespaces that cover all of its capacity, so that an erase reaches all of it.

A guest owns the controller. It can detach or delete a namespace, whose data then outlives a format
of all the others.

Drives allocate capacity in steps, often of 1 GiB, and few say how large a step is. What is left
after the last whole step stays unallocated for ever, and nobody can write to it.
"""

import math
from collections.abc import Collection

from accel_drivers.drivers.nvme.cli import ALL_NAMESPACES, CommandFailed, Controller, Identity
from accel_drivers.drivers.nvme.tool import DriveError

_USUAL_STEP = 1 << 30
_LEAST_STEP = 1 << 16
#: Guesses at a drive's step.
_STEPS = [1 << bits for bits in range(16, 48)]
_DECIMAL_STEPS = [10**digits for digits in range(6, 13)]
_NAMESPACE_MANAGEMENT, _DELETE = 0x0D, 1
_INVALID_FIELD = 0x002
#: The NVMe statuses of a drive that makes no namespace of some size: Invalid Command Opcode,
#: Invalid Field in Command, and Namespace Insufficient Capacity.
_REFUSALS = (0x001, _INVALID_FIELD, 0x115)
#: The status of a drive that allows no further namespace, whatever its size.
_NO_IDENTIFIER = 0x116


def cover_drive(controller: Controller, *, erased: bool = False) -> list[int]:
    """Returns attached namespaces that together hold all that a guest could have written.

    `erased` says that the unallocated capacity holds no data, as after a sanitize.
    """
    identity = controller.identify()
    if identity.manages_namespaces:
        # A drive that reports no capacity cannot create namespaces, and can only attach them.
        if identity.tnvmcap:
            _merge(controller, identity, erased)
        _attach_all(controller, identity)
        controller.run("ns-rescan")
    if not (attached := controller.listing("list-ns")):
        raise DriveError(f"{controller.address} has no namespace")
    return attached


def _merge(controller: Controller, identity: Identity, erased: bool) -> None:
    """Leave one namespace that is as large as the drive allows.

    The first namespace is kept unless there is room beside it, since not every drive can make again
    the namespace that it came with.
    """
    if not controller.listing("list-ns", "--all"):
        _replace(controller, *_plain_format(controller))
    every = controller.listing("list-ns", "--all")
    _delete(controller, identity, every[1:])
    if not (every and controller.identify().unvmcap):
        return
    # Try the block format that is in use, since some drives allow only one at a time.
    _attach_all(controller, identity)
    namespace = controller.namespace(every[0])
    block, metadata = namespace.formats[namespace.format]
    if _may_have_room(controller, namespace.flbas, block, erased):
        flbas, block = _plain_format(controller) if metadata else (namespace.flbas, block)
        _replace(controller, flbas, block)
        # If the guessed size was too small, a second namespace covers the rest.
        _fill_room(controller, flbas, block)


def _replace(controller: Controller, flbas: int, block: int) -> None:
    """Replace all namespaces by the largest one that the drive takes."""
    identity = controller.identify()
    _delete(controller, identity, controller.listing("list-ns", "--all"))
    allocated = identity.tnvmcap - identity.unvmcap
    if refusal := _create_largest(controller, identity.tnvmcap, allocated, flbas, block):
        raise refusal


def _may_have_room(controller: Controller, flbas: int, block: int, erased: bool) -> bool:
    """Whether a guest could have written outside the drive's only namespace."""
    if (filled := _fill_room(controller, flbas, block)) is not None:
        return filled
    room, steps = controller.identify().unvmcap, controller.steps()
    if room >= min(steps, default=_USUAL_STEP):
        return True
    if steps or erased:
        return False
    # The drive may have smaller steps than is usual, and only replacing its namespace shows that.
    # That is safe for a drive which refuses a second namespace merely for want of an ID, since it
    # can create namespaces.
    refusal = _create(controller, room // block, flbas)
    return refusal is None or refusal.status == _NO_IDENTIFIER


def _fill_room(controller: Controller, flbas: int, block: int) -> bool | None:
    """Make a namespace of the unallocated capacity, and return whether the drive took any size.

    Returns None for a drive that cannot be tried, because it allows only one namespace.
    """
    identity = controller.identify()
    if identity.unvmcap < block:
        return False
    if identity.nn == 1:
        return None
    allocated = identity.tnvmcap - identity.unvmcap
    if not (refusal := _create_largest(controller, identity.unvmcap, allocated, flbas, block)):
        return True
    # A failure without a status may be nvme-cli's own, and so does not prove that a large room is
    # out of a guest's reach.
    if refusal.status is None and identity.unvmcap >= _USUAL_STEP:
        raise refusal
    return None if refusal.status == _NO_IDENTIFIER else False


def _create_largest(
    controller: Controller, room: int, allocated: int, flbas: int, block: int
) -> CommandFailed | None:
    """Try ever smaller sizes until the drive takes one. If it takes none, return its last refusal.

    Most drives round a size up to the next step. Others take only whole steps, and call any other
    size invalid. Their step divides the size that is or was `allocated`, so each divisor is tried.
    """
    steps = [*_STEPS, *controller.steps()]
    sizes = (room, allocated, *(room // s * s for s in steps), *(room - s for s in steps))
    usual = {size // block for size in sizes}
    exact = {room // s * s // block for s in (*_DECIMAL_STEPS, *_divisors(allocated, block))}
    refusal, is_exacting = None, False
    for blocks in sorted(usual | exact, reverse=True):
        if 0 < blocks <= room // block and (blocks in usual or is_exacting):
            refusal = _create(controller, blocks, flbas)
            if refusal is None or refusal.status == _NO_IDENTIFIER:
                return refusal
            if refusal.status not in (*_REFUSALS, None):
                raise refusal
            is_exacting |= refusal.status == _INVALID_FIELD
    return refusal


def _divisors(size: int, block: int) -> list[int]:
    """The steps, in bytes, of which `size` could be a multiple."""
    blocks = size // block
    small = [each for each in range(1, math.isqrt(blocks) + 1) if blocks % each == 0]
    steps = (each * block for each in (*small, *(blocks // each for each in small)))
    return [step for step in steps if step >= _LEAST_STEP]


def _create(controller: Controller, blocks: int, flbas: int) -> CommandFailed | None:
    try:
        controller.run("create-ns", f"--nsze={blocks}", f"--ncap={blocks}", f"--flbas={flbas}")
    except CommandFailed as error:
        return error
    return None


def _plain_format(controller: Controller) -> tuple[int, int]:
    """The index and block size of the drive's first block format that has no metadata."""
    for index, (size, metadata) in enumerate(controller.namespace(ALL_NAMESPACES).formats[:16]):
        if size >= 512 and not metadata:
            return index, size
    raise DriveError(f"{controller.address} has no block format without metadata")


def _delete(controller: Controller, identity: Identity, nsids: Collection[int]) -> None:
    attached = controller.listing("list-ns") if nsids else []
    for nsid in nsids:
        if nsid in attached:
            own = f"--controllers={identity.cntlid}"
            controller.run("detach-ns", f"--namespace-id={nsid}", own)
        controller.send_slow("delete-ns", _NAMESPACE_MANAGEMENT, nsid, _DELETE)


def _attach_all(controller: Controller, identity: Identity) -> None:
    every = {*controller.listing("list-ns", "--all")}
    detached = sorted(every - {*controller.listing("list-ns")})
    for nsid in detached:
        controller.run("attach-ns", f"--namespace-id={nsid}", f"--controllers={identity.cntlid}")
    if detached and (left := every - {*controller.listing("list-ns")}):
        raise DriveError(f"namespace {min(left)} of {controller.address} stays detached")
