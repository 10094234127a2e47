"""The NVSwitches of an HGX or DGX board, for a guest that takes all of its GPUs.

sysfs does not show what a switch is wired to, so the board is told by its IDs and its counts.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence, Set
from typing import NamedTuple

from accel_drivers import cards, catalog
from accel_drivers.driver import Machine
from accel_drivers.model import Board
from accel_drivers.pci import Bus, Function

_GPUS_A_BOARD = 8
#: Either file shows that Fabric Manager runs. The second is systemd's, and needs no privilege.
_FABRIC_MANAGER = (
    "run/nvidia-fabricmanager/nv-fabricmanager.pid",
    "run/systemd/units/invocation:nvidia-fabricmanager.service",
)


class _Design(NamedTuple):
    switches: int
    #: The products that are SXM modules. The same chip on a PCIe card has another ID.
    gpus: str
    #: A guest's reset of a GPU undoes the NVLink training that the host's Fabric Manager did. So
    #: only a guest that has the switches gets links. From the H100 on, the links train themselves.
    whole_only: bool = False


#: By the switch's IDs. The counts are from NVIDIA's Fabric Manager guide, and the IDs from the
#: PCI ID database. Later boards show no switch on PCI.
_DESIGNS = {
    "10de:1ac2": _Design(6, "1db8", whole_only=True),
    "10de:1af1": _Design(6, "20b0 20b2 20bd 20f3", whole_only=True),
    "10de:22a3": _Design(4, "2324 2329 232c 2330 2335 2339"),
}
#: B200 and B300 boards, whose switches lie behind a network adapter and not on PCI.
_HIDDEN_SWITCHES = frozenset({"10de:2901", "10de:2909", "10de:3182"})


def _modules(designs: Iterable[_Design]) -> set[str]:
    return {f"{catalog.NVIDIA}:{product}" for design in designs for product in design.gpus.split()}


def models(bus: Bus) -> set[str]:
    """The `vendor:product` of the GPUs that lie behind NVSwitches, whatever driver has them."""
    nvidia = [function for function in bus if function.vendor == catalog.NVIDIA]
    gpus = Counter(f.ids for f in nvidia if catalog.is_gpu(f) and not f.physfn)
    found = gpus.keys() & _HIDDEN_SWITCHES
    if any(map(catalog.is_nvswitch, nvidia)):
        # On an unknown board, the model is the commonest: its 8 or 16 GPUs outnumber other cards.
        known = gpus.keys() & _modules(_DESIGNS.values())
        found |= known or {ids for ids, _ in gpus.most_common(1)}
    return found


def unpoolable(bus: Bus, switched: Set[str]) -> set[str]:
    """Those of the `switched` models whose NVLinks would be dead in a pool's guests."""
    old = {switch: design for switch, design in _DESIGNS.items() if design.whole_only}
    if switched and any(function.ids in old for function in bus):
        return set(switched)
    return _modules(old.values()) & switched


def caveat(board: Board | None, *, poolable: bool) -> str:
    """What a guest lacks if it gets only some GPUs of a board that is not pooled."""
    loss = "gets no NVSwitch, so it has no NVLink, and CUDA may not start in it"
    pool = "pool the GPUs with [gpu] pool"
    if board is None:
        remedy = pool if poolable else "free the switches for a guest that takes the whole board"
        return f"a guest on this GPU board {loss}: {remedy}"
    remedy = f", or {pool}" if poolable else ", since this board cannot be pooled"
    count = len(board.devices)
    return f"a guest with only a part of this GPU board {loss}: ask for all {count} GPUs{remedy}"


def find(machine: Machine) -> Board | None:
    """The host's GPU board, if a guest can have it. Two boards are wired together, so are one."""
    nvidia = [f for f in machine.pci if f.vendor == catalog.NVIDIA]
    switches = [function for function in nvidia if catalog.is_nvswitch(function)]
    if not switches or any(machine.selection.exclusion(switch.target) for switch in switches):
        return None
    design = _DESIGNS.get(switches[0].ids)
    modules = design.gpus.split() if design else []
    gpus = [f for f in nvidia if f.product in modules and not f.physfn]
    if not design or not gpus or len({switch.ids for switch in switches}) > 1:
        problem: str | None = "it is not known which GPUs they connect"
    else:
        boards = math.ceil(len(switches) / design.switches)
        if missing := boards * design.switches - len(switches):
            machine.warnings.append(f"the GPU board lacks {missing} of its NVSwitches")
        problem = _incomplete(gpus, boards * _GPUS_A_BOARD) or _unusable(machine, switches, gpus)
    if problem:
        machine.warnings.append(f"no guest gets the NVSwitches: {problem}")
        return None
    return Board(tuple(gpu.address for gpu in gpus), tuple(switch.address for switch in switches))


def _incomplete(gpus: Sequence[Function], expected: int) -> str | None:
    """Why the board is incomplete, or None.

    No guest gets an incomplete board's switches: an absent GPU could return and go to a second
    tenant, whom the switches would link to the first.
    """
    if len(gpus) != expected or len({gpu.ids for gpu in gpus}) > 1:
        return f"they connect {expected} GPUs of one model, and those are not what the host shows"
    return None


def _unusable(
    machine: Machine, switches: Sequence[Function], gpus: Sequence[Function]
) -> str | None:
    on_host = any(switch.driver and not switch.parked for switch in switches)
    if on_host and any(map(machine.sysfs.exists, _FABRIC_MANAGER)):
        return "Fabric Manager uses them on the host"
    # Fabric Manager can also run in a VM of its own, which has the switches without the GPUs.
    if any(switch.is_open for switch in switches) and not all(gpu.is_open for gpu in gpus):
        return "a process has them open through VFIO"
    for switch in switches:
        if reason := cards.why_unusable(machine, switch, (*switches, *gpus)):
            return f"{switch.address}: {reason}"
    return None
