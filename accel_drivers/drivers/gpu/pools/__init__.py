"""Pools: the GPUs of one model as one provider, with their links, fabric and vGPU sizes."""

import contextlib
import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from oslo_config import cfg

from accel_drivers.cards import Card
from accel_drivers.driver import Machine
from accel_drivers.drivers.gpu import host_tools, nvml
from accel_drivers.drivers.gpu.pools import fabric, links, shapes
from accel_drivers.model import Device, Skipped
from accel_drivers.pci import Bus, Function

OPTIONS = (
    cfg.BoolOpt(
        "pool",
        default=False,
        help="Offer the whole GPUs of each model as one pool, so that an instance gets cards "
        "that lie together. On NVSwitches it needs Fabric Manager and [hardware] driver_work. "
        "VFs, and cards in vgpu_types, stay out.",
    ),
    cfg.ListOpt(
        "shapes",
        default=[],
        help="NVIDIA GPUs on which each request chooses the whole card or a vGPU size, as "
        "model=type+type pairs such as 10de:1eb8=T4-4Q+T4-8Q. It pools those cards, and needs "
        "[hardware] driver_work. A type is the last word of its name, or a directory such as "
        "nvidia-232, and its class is made from what you write, as in CUSTOM_VGPU_T4_4Q.",
    ),
)


@contextlib.contextmanager
def at_rest(machine: Machine, types: Mapping[str, Sequence[str]]) -> Iterator[Machine]:
    """Yield the machine for a scan, and meanwhile keep any card with shapes from being changed."""
    if not types:
        yield machine
        return
    with host_tools.shared_lock(machine.sysfs.root):
        # List the PCI bus anew. The listing that all drivers share may be older than a change that
        # this scan has just waited for.
        yield replace(machine, _bus=functools.cache(lambda: Bus(machine.sysfs)))


def members(
    cards: Sequence[Card], pool: bool, types: Mapping[str, Sequence[str]]
) -> list[Function]:
    """The GPUs to pool: all whole ones with `[gpu] pool`, or else those in `[gpu] shapes`."""
    gpus = [card.function for card in cards if not card.refusal and not card.function.physfn]
    return [gpu for gpu in gpus if pool or gpu.ids in types]


class Pools:
    """The pools of one scan. `types` has the vGPU types of each model in `[gpu] shapes`."""

    def __init__(
        self,
        machine: Machine,
        gpus: Sequence[Function],
        survey: Mapping[str, nvml.Gpu],
        types: Mapping[str, Sequence[str]],
    ) -> None:
        self._machine = machine
        self._types = types
        self._gpus = {gpu.address: gpu for gpu in gpus}
        self._known = survey
        self._fabrics = fabric.models(machine.pci) if self._gpus else set()
        self._fabrics |= {self._gpus[at].ids for at, gpu in survey.items() if gpu.switched}
        for ids in sorted(types.keys() - {gpu.ids for gpu in gpus}):
            machine.warnings.append(f"[gpu] shapes: {ids} matches nothing")

    def wants_shapes(self, card: Card) -> bool:
        return card.function.ids in self._types and card.function.address in self._gpus

    def with_shapes(
        self, card: Card, shared: Device, whole: Device, facts: Mapping[str, object], fixed: bool
    ) -> Device:
        """Describe a card with its shapes. `fixed` says that `[gpu] vgpu_types` names it too."""
        pf = card.function
        if pf.ids in self._fabrics:
            reason = (
                "it lies behind NVSwitches, where only whole GPUs can be pooled; take "
                f"{pf.ids} out of [gpu] shapes"
            )
            return whole.withholding(reason)
        if fixed:
            reason = "both [gpu] vgpu_types and [gpu] shapes name it; keep one"
            shared = shared.withholding(reason)
        known = self._known.get(pf.address)
        return shapes.describe(card, self._types[pf.ids], shared, whole, facts, known)

    def link(self, found: Iterable[Device | Skipped]) -> Iterator[Device | Skipped]:
        by_model = defaultdict(list)
        for item in found:
            match item:
                case Device(address=at) if at in self._gpus and item.resource_class != "VGPU":
                    by_model[self._gpus[at].ids].append(item)
                case _:
                    yield item
        for ids, devices in by_model.items():
            if ids in self._fabrics:
                yield from links.listed(self._machine.sysfs, devices, self._known)
            else:
                yield from links.nearby(self._machine.pci, devices, self._known)
