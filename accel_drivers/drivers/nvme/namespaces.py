"""Give a drive namespaces that cover all of its capacity, so that an erase reaches all of it.

A guest owns the controller. It can detach or delete a namespace, whose data then outlives a format
of all the others.

Drives allocate capacity in steps, often of 1 GiB, and few say how large a step is. What is left
after the last whole step stays unallocated for ever, and nobody can write to it.
"""

from collections.abc import Collection

from accel_drivers.drivers.nvme.cli import ALL_NAMESPACES, CommandFailed, Controller, Identity
from accel_drivers.drivers.nvme.tool import DriveError

_USUAL_STEP = 1 << 30
#: Powers of two from 1 MiB, as guesses at a drive's step.
_STEPS = [1 << bits for bits in range(20, 48)]
_NAMESPACE_MANAGEMENT, _DELETE = 0x0D, 1
#: The NVMe statuses of a drive that makes no namespace of some size: Invalid Command Opcode,
#: Invalid Field in Command, and Namespace Insufficient Capacity.
_REFUSALS = (0x001, 0x002, 0x115)
#: The status of a drive that allows no further namespace, whatever its size.
_NO_IDENTIFIER = 0x116


def cover_drive(controller: Controller) -> list[int]:
    """Returns attached namespaces that together hold all that a guest could have written."""
    identity = controller.identify()
    if identity.manages_namespaces:
        # A drive that reports no capacity cannot create namespaces, and can only attach them.
        if identity.tnvmcap:
            _merge(controller, identity)
        _attach_all(controller, identity)
        controller.run("ns-rescan")
    if not (attached := controller.listing("list-ns")):
        raise DriveError(f"{controller.address} has no namespace")
    return attached


def _merge(controller: Controller, identity: Identity) -> None:
    """Leave one namespace that is as large as the drive allows.

    The first namespace is kept unless there is room beside it, since not every drive can make again
    the namespace that it came with.
    """
    every = controller.listing("list-ns", "--all")
    _delete(controller, identity, every[1:])
    if every and not _has_room(controller, every[0]):
        return
    flbas, block = _plain_format(controller)
    _delete(controller, identity, controller.listing("list-ns", "--all"))
    allocated = identity.tnvmcap - identity.unvmcap
    if refusal := _create_largest(controller, identity.tnvmcap, flbas, block, [allocated]):
        raise refusal
    # If the guessed size was too small, a second namespace covers the rest.
    _fill_room(controller, flbas, block)


def _has_room(controller: Controller, nsid: int) -> bool:
    """Whether a guest could have written outside this, the drive's only namespace."""
    identity = controller.identify()
    if not identity.unvmcap:
        return False
    # Try the block format that is in use, since some drives allow only one at a time.
    _attach_all(controller, identity)
    namespace = controller.namespace(nsid)
    filled = _fill_room(controller, namespace.flbas, namespace.formats[namespace.format][0])
    if filled is None:
        return identity.unvmcap >= min(controller.steps(), default=_USUAL_STEP)
    return filled


def _fill_room(controller: Controller, flbas: int, block: int) -> bool | None:
    """Make a namespace of the unallocated capacity, and return whether the drive took any size.

    Returns None for a drive that cannot be tried, because it allows only one namespace.
    """
    identity = controller.identify()
    if identity.unvmcap < block:
        return False
    if identity.nn == 1:
        return None
    if not (refusal := _create_largest(controller, identity.unvmcap, flbas, block)):
        return True
    # A failure without a status may be nvme-cli's own, and so does not prove that a large room is
    # out of a guest's reach.
    if refusal.status is None and identity.unvmcap >= _USUAL_STEP:
        raise refusal
    return None if refusal.status == _NO_IDENTIFIER else False


def _create_largest(
    controller: Controller, room: int, flbas: int, block: int, known_sizes: Collection[int] = ()
) -> CommandFailed | None:
    """Try ever smaller sizes until the drive takes one. If it takes none, return its last refusal.

    Some drives take only whole steps, and others round a size up to the next step.
    """
    steps = [*_STEPS, *controller.steps()]
    sizes = {room, *known_sizes, *(room // s * s for s in steps), *(room - s for s in steps)}
    refusal = None
    for blocks in sorted({size // block for size in sizes if size >= block}, reverse=True):
        try:
            controller.run("create-ns", f"--nsze={blocks}", f"--ncap={blocks}", f"--flbas={flbas}")
            return None
        except CommandFailed as error:
            if error.status == _NO_IDENTIFIER:
                return error
            if error.status not in (*_REFUSALS, None):
                raise
            refusal = error
    return refusal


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
