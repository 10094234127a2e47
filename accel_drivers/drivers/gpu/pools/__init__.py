"""Pools: the GPUs of one model as one provider, with their links, fabric and vGPU sizes."""

import contextlib
import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from oslo_config import cfg
from oslo_config.types import Boolean

from accel_drivers.cards import Card
from accel_drivers.driver import Machine
from accel_drivers.drivers.gpu import boards, host_tools, nvml, vendor_vfio
from accel_drivers.drivers.gpu.pools import links, shapes
from accel_drivers.errors import ConfigError
from accel_drivers.gpu_names import refuse_model_as_vendor
from accel_drivers.model import Board, Device, Skipped
from accel_drivers.pci import Bus, Function
from accel_drivers.selection import Precision, Selector, selector, words

_TRUE, _FALSE = Boolean.TRUE_VALUES, Boolean.FALSE_VALUES
_EVERY_GPU = Selector("[gpu] pool", Precision.PATTERN, "*@*")

OPTIONS = (
    cfg.ListOpt(
        "pool",
        default=["false"],
        help="Offer the whole GPUs of each model as one pool, so that an instance gets cards "
        "that lie together. It is true, false, or selectors of the GPUs to pool, such as "
        "10de:2330. A selector that matches nothing is no warning, so one file can serve a fleet. "
        "On NVSwitches it needs Fabric Manager and [hardware] driver_work. VFs, cards in "
        "vgpu_types, and the GPUs of HGX-2 and HGX A100 boards stay out.",
    ),
    cfg.ListOpt(
        "shapes",
        default=[],
        help="NVIDIA GPUs on which each request chooses the whole card or a vGPU size, as "
        "model=type+type pairs such as 10de:1eb8=T4-4Q+T4-8Q. It pools those cards, and needs "
        "[hardware] driver_work. A type is the last word of its name, or a directory such as "
        "nvidia-232, and its class is made from what you write, as in CUSTOM_VGPU_T4_4Q. A model "
        "that a host lacks is no warning, so one file can serve a fleet.",
    ),
)


@contextlib.contextmanager
def at_rest(machine: Machine, locked: bool, *, relist: bool) -> Iterator[Machine]:
    """Yield the machine for a scan. With `locked`, the agent changes no card meanwhile.

    A scan that overlapped the writing of a VF's type could find no vGPU and no room for one.
    `relist` is for cards whose VFs come and go. The listing of the PCI bus that all drivers share
    may be older than a change that this scan has just waited for.
    """
    with host_tools.shared_lock(machine.sysfs.root) if locked else contextlib.nullcontext():
        bus = functools.cache(lambda: Bus(machine.sysfs))
        yield replace(machine, _bus=bus) if relist else machine


def selectors(values: Iterable[str] | None) -> list[Selector]:
    """`[gpu] pool`, parsed."""
    given = words(values)
    switches = [word for word in given if word.lower() in (*_TRUE, *_FALSE)]
    if switches and len(given) > 1:
        raise ConfigError(f"[gpu] pool: {switches[0]} cannot be combined with other entries")
    if switches:
        return [_EVERY_GPU] if switches[0].lower() in _TRUE else []
    try:
        found = [selector("[gpu] pool", word) for word in given]
    except ConfigError as error:
        raise ConfigError(f"{error}; the option also takes true or false") from None
    for word in given:
        refuse_model_as_vendor("[gpu] pool", word)
    return found


def members(
    cards: Sequence[Card], pool: Sequence[Selector], types: Mapping[str, Sequence[str]]
) -> list[Function]:
    """The whole GPUs that `[gpu] pool` or `[gpu] shapes` names."""
    gpus = [card.function for card in cards if not card.refusal and not card.function.physfn]
    return [g for g in gpus if g.ids in types or any(each.matches(g.target) for each in pool)]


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
        self._known = survey
        self._fabrics = boards.models(machine.pci)
        self._fabrics |= {g.ids for g in gpus if g.address in survey and survey[g.address].switched}
        self._unpoolable = boards.unpoolable(machine.pci, self._fabrics)
        self._gpus = {gpu.address: gpu for gpu in gpus if gpu.ids not in self._unpoolable}
        for ids in sorted({gpu.ids for gpu in gpus} & self._unpoolable):
            machine.warnings.append(
                f"the {ids} GPUs are not pooled, since a pool's guests would have dead NVLinks on "
                "this board: give all of them to one guest, which then gets the NVSwitches"
            )

    def wants_shapes(self, card: Card) -> bool:
        return card.function.ids in self._types and card.function.address in self._gpus

    def with_shapes(
        self,
        card: Card,
        shared: Device,
        whole: Device,
        facts: Mapping[str, object],
        vfs: vendor_vfio.Vfs | None,
        fixed: bool,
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
        return shapes.describe(card, self._types[pf.ids], shared, whole, facts, known, vfs)

    def on_board(self, item: Device | Skipped, board: Board | None) -> Device | Skipped:
        """Give an unpooled whole GPU behind NVSwitches its board, and the warning about a part."""
        if not (isinstance(item, Device) and item.resource_class == "PGPU"):
            return item
        ids = f"{item.vendor_id}:{item.product_id}"
        if ids not in self._fabrics or item.address in self._gpus:
            return item
        # No guest can take a whole board of which some GPUs are in a pool.
        if board and (item.address not in board.devices or self._gpus.keys() & set(board.devices)):
            board = None
        caveat = boards.caveat(board, poolable=ids not in self._unpoolable)
        return replace(item, board=board, board_caveat=caveat, warnings=(*item.warnings, caveat))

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
