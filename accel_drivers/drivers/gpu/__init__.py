"""NVIDIA, AMD and Intel GPUs: whole, as VFs, as vGPUs, or in pools."""

import dataclasses
import functools
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from oslo_config import cfg

from accel_drivers import cards, catalog, mdev
from accel_drivers.actions import Unit
from accel_drivers.cards import Card
from accel_drivers.driver import Machine, PciBusDriver
from accel_drivers.drivers.gpu import (
    amd,
    boards,
    cuda,
    health,
    host_tools,
    nvidia,
    nvml,
    pools,
    vendor_vfio,
    vgpus,
)
from accel_drivers.drivers.gpu.pools import driver_work, shapes
from accel_drivers.gpu_names import GPU_NAMES
from accel_drivers.model import Device, Skipped, all_reasons
from accel_drivers.names import OWNER_CYBORG, counted, custom
from accel_drivers.pci import Function
from accel_drivers.selection import Precision
from accel_drivers.usage import Usage

_INTEGRATED_ADDRESS = "0000:00:02.0"
_VENDOR_VFIO = (
    "its VFs are on, for vGPUs with NVIDIA's vendor-specific VFIO; choose their type in [gpu] "
    "vgpu_types, or turn SR-IOV off to offer the whole GPU"
)
_MIG = "MIG partitions it; turn MIG off, or set a MIG-backed type in [gpu] vgpu_types"


class GpuDriver(PciBusDriver):
    options = (
        cfg.ListOpt(
            "vgpu_types",
            default=[],
            help="GPUs to offer as vGPUs, as model=type or address=type pairs such as "
            "10de:1eb8=T4-4Q or 0000:3b:00.0=nvidia-222. An address is the physical function's, "
            "and wins over a model. The type is a directory in mdev_supported_types, its name, "
            "or the last word of that. `accel discover` lists them. Letter case does not matter. "
            "A model that the host lacks is no warning, so one file can serve a fleet. A card's "
            "total is its available and existing instances, capped by the type's max_instance. If "
            "the type is absent or blocked by another, the card is withheld, and never offered "
            "whole. A card with vendor-specific VFIO instead of mdevs also needs [hardware] "
            "driver_work, and the compute driver of accel-agent-nova.",
        ),
        cfg.ListOpt(
            "vgpu_capacity",
            default=[],
            help="How many vGPUs of a type fit one card with vendor-specific VFIO, as type=count "
            "pairs such as L40S-12Q=4. Such a card tells that only to NVML, so a type in "
            "vgpu_types needs an entry if the agent cannot ask NVML. If it can, the smaller "
            "number counts.",
        ),
        cfg.FloatOpt(
            "nvml_timeout",
            default=25.0,
            min=0,
            help="Seconds to wait for NVML, which tells of memory, health, other users, the UUID "
            "and the MIG and ECC modes. It starts every idle GPU, which can take seconds for each. "
            "It needs nvidia-ml-py and the drop-in device-nodes.conf, runs in a child process, and "
            "is not asked while an NVIDIA GPU sleeps. If it fails, the scan warns and its last "
            "answer stands. Keep this below [agent] scan_timeout. 0 turns NVML off.",
        ),
        *pools.OPTIONS,
    )
    cleaners = cuda.CLEANERS

    def __init__(self, settings: Mapping[str, Any]) -> None:
        super().__init__(settings)
        self._vgpu_types = vgpus.Choices(settings["vgpu_types"])
        self._capacities = vgpus.parse_capacities(settings["vgpu_capacity"])
        self._pool = pools.selectors(settings["pool"])
        self._shapes = shapes.parse(settings["shapes"])

    def discover(self, machine: Machine) -> Iterator[Device | Skipped]:
        locked = bool(self._shapes or self.settings["vgpu_types"])
        with pools.at_rest(machine, locked, relist=bool(self._shapes)) as machine:
            found = list(cards.find_cards(machine, noun="a GPU", default=_default, plausible=_fits))
            yield from (item for item in found if isinstance(item, Skipped))
            gpus = [item for item in found if isinstance(item, Card)]
            wanted = [card for card in gpus if not card.refusal]
            members = pools.members(gpus, self._pool, self._shapes)
            timeout = self.settings["nvml_timeout"]
            typed = [
                c.function for c in wanted if self._vgpu_types.of(c.function) and _has_typed_vfs(c)
            ]
            answers = nvml.ask(machine, wanted, [*members, *typed], timeout, locked)
            pooled = pools.Pools(machine, members, answers.survey, self._shapes)
            switches = tuple(f.address for f in machine.pci if catalog.is_nvswitch(f))
            for item in pooled.link(self._offers(machine, gpus, answers, pooled)):
                if switches and isinstance(item, Device):
                    yield dataclasses.replace(item, switches=switches)
                else:
                    yield item

    def programs(self, device: Device) -> Sequence[str]:
        # A card whose vGPU sizes are on VFs has those turned off for a guest that takes it whole.
        handles = (handle for shape in device.shapes for handle in shape.handles[:1])
        on_vfs = any(handle.address != device.address for handle in handles)
        return (host_tools.sriov_manage(),) if on_vfs else ()

    def is_prepared(self, root: Path, units: Sequence[Unit]) -> bool:
        return driver_work.is_prepared(root, units, self._pool)

    def prepare(self, root: Path, units: Sequence[Unit]) -> None:
        driver_work.prepare(root, units, self._pool)

    def release(self, root: Path, units: Sequence[Unit]) -> None:
        driver_work.release(root, units)

    def _offers(
        self, machine: Machine, gpus: Sequence[Card], answers: nvml.Answers, pooled: pools.Pools
    ) -> Iterator[Device | Skipped]:
        wanted = [card.function for card in gpus if not card.refusal]
        mig = nvidia.mig_gpus(machine, wanted)
        busy = amd.in_use(machine.sysfs, [f for card in gpus for f in (card.function, *card.vfs)])
        busy |= nvidia.in_use(answers.facts)
        board = boards.find(machine) if wanted else None
        for card in gpus:
            address = card.function.address
            facts = {**answers.facts.get(address, {}), **({"mig": 1} if address in mig else {})}
            vgpu_type = self._vgpu_types.of(card.function)
            known, has_shapes = answers.survey.get(address, nvml.Gpu()), pooled.wants_shapes(card)
            vfs = None
            if (vgpu_type or has_shapes) and _has_typed_vfs(card):
                # A VF that `include` names by its address gets its type from the operator.
                named = {vf: "named" for vf in card.vfs if _is_named(machine, vf)}
                vfs = vendor_vfio.Vfs(
                    machine.pci, {**card.vfs, **named}, known.menu, self._capacities
                )
            if has_shapes:
                offers = _offer_shapes(machine, card, vgpu_type, facts, pooled, vfs)
            else:
                found = _offer(machine, card, vgpu_type, facts, busy, vfs)
                offers = (pooled.on_board(item, board) for item in found)
            for item in offers:
                yield _with_vfs(item, card, vfs, known)
        for address in sorted(self._vgpu_types.addresses - {c.function.address for c in gpus}):
            vf = machine.pci.get(address)
            hint = f"is a VF; name its PF {vf.physfn}" if vf and vf.physfn else "matches nothing"
            machine.warnings.append(f"[gpu] vgpu_types: {address} {hint}")


def _default(function: Function) -> bool | str:
    if catalog.is_gpu(function):
        return True
    if function.pci_class.startswith("03"):
        if not function.vendor:
            return cards.UNREADABLE
        other = "not an NVIDIA, AMD or Intel GPU; to offer it, name it in [gpu] include"
        return catalog.CONSOLES.get(function.ids, other)
    return False


def _fits(function: Function) -> bool:
    return function.pci_class.startswith(("03", "1200"))


def _offer(
    machine: Machine,
    card: Card,
    vgpu_type: str | None,
    facts: nvml.Facts,
    busy: Mapping[str, Usage],
    vfs: vendor_vfio.Vfs | None,
) -> Iterator[Device | Skipped]:
    pf = card.function
    signs = health.signs_of(pf, facts)
    describe = functools.partial(_describe, machine, facts=facts, signs=signs)
    whole = functools.partial(_whole, machine, facts=facts, signs=signs, busy=busy)
    if not vgpu_type and not (pf.vendor == catalog.NVIDIA and card.vfs):
        yield from cards.pf_or_vfs(machine, card, whole)
        return
    # An NVIDIA VF is only a carrier for a vGPU, and does not work as a GPU by itself.
    named = (vf for vf, refusal in card.vfs.items() if not refusal and _is_named(machine, vf))
    chosen = {vf: kind for vf in named if (kind := vendor_vfio.current_type(vf))}
    for vf, kind in chosen.items():
        device = describe(vf, ())
        trait = custom("NVIDIA", vf.product, "TYPE", kind.removeprefix("nvidia-"))
        yield dataclasses.replace(
            device.withholding(vendor_vfio.why_unattachable(machine.pci, vf)),
            resource_class="VGPU",
            traits=(OWNER_CYBORG, trait),
            keeps_data=False,
        )
    without_mdev = _has_typed_vfs(card)
    how = "vendor-specific VFIO" if without_mdev else "mdev"
    for vf in card.vfs.keys() - chosen.keys():
        yield Skipped(vf.key, f"a VF of {pf.address}, for its {how} vGPUs; not a whole GPU")
    if card.refusal or (chosen and not vgpu_type):
        yield Skipped(pf.key, card.refusal or cards.HAS_VFS)
        return
    if vgpu_type:
        shared = describe(pf, card.companions, mediated=True)
        device = vgpus.as_vgpus(card, shared, vgpu_type, facts, vfs)
    else:
        device = whole(pf, card.companions, vfs=list(card.vfs))
        device = device.withholding(_VENDOR_VFIO if without_mdev else None)
    yield device.but(aliases=(*device.aliases, *(f.address for f in card.vfs if f not in chosen)))


def _with_vfs(
    item: Device | Skipped, card: Card, vfs: vendor_vfio.Vfs | None, known: nvml.Gpu
) -> Device | Skipped:
    """Add what holds for any card with vendor-specific VFIO, however it is offered."""
    ruined = {vf.key: reason for vf, reason in vfs.ruined.items()} if vfs else {}
    if isinstance(item, Skipped):
        return Skipped(item.key, ruined.get(item.key, item.reason))
    if item.key != card.function.key or not _has_typed_vfs(card):
        return item
    return item.but(
        vgpu_vfs=tuple(vf.address for vf in card.vfs),
        instances={address: address for address in vendor_vfio.instances(card.vfs)},
        warnings=(*item.warnings, *ruined.values()),
    ).withholding(shapes.MIXED_SIZES if vfs and known.mixed else None)


def _offer_shapes(
    machine: Machine,
    card: Card,
    vgpu_type: str | None,
    facts: nvml.Facts,
    pooled: pools.Pools,
    vfs: vendor_vfio.Vfs | None,
) -> Iterator[Device | Skipped]:
    pf = card.function
    describe = functools.partial(
        _describe, machine, pf, card.companions, facts=facts, signs=health.signs_of(pf, facts)
    )
    shared = describe(mediated=True)
    whole = describe(turns_vfs_off=True)
    whole = dataclasses.replace(whole, aliases=(*whole.aliases, *(vf.address for vf in card.vfs)))
    yield pooled.with_shapes(card, shared, whole, facts, vfs, fixed=bool(vgpu_type))
    for vf in card.vfs:
        yield Skipped(vf.key, f"a VF of {pf.address}, for its vGPUs; not a whole GPU")


def _has_typed_vfs(card: Card) -> bool:
    """Whether the card's host driver makes vGPUs by giving VFs a type, and not as mdevs."""
    return card.function.vendor == catalog.NVIDIA and any(map(vendor_vfio.is_used_by, card.vfs))


def _is_named(machine: Machine, vf: Function) -> bool:
    return bool(machine.selection.included(vf.target, at_least=Precision.ADDRESS))


def _describe(
    machine: Machine,
    gpu: Function,
    companions: Sequence[Function],
    *,
    facts: nvml.Facts,
    signs: health.Signs,
    mediated: bool = False,
    turns_vfs_off: bool = False,
) -> Device:
    """Describe a GPU or one of its VFs. `facts` and `signs` are those of the PF."""
    vendor = catalog.VENDORS.get(gpu.vendor, gpu.vendor)
    traits = [custom(vendor, gpu.product), custom("GPU", vendor)]
    if gpu.vendor == catalog.NVIDIA:
        traits.append(OWNER_CYBORG)
    if (
        gpu.vendor == catalog.INTEL
        and (gpu.physfn or gpu.address) == _INTEGRATED_ADDRESS
        and not gpu.product.startswith(catalog.INTEL_DISCRETE)
    ):
        traits.append("CUSTOM_GPU_INTEGRATED")
    if gpu.physfn:
        traits.append("CUSTOM_GPU_VF")
        signs |= health.signs_of(gpu, {})
    extras = {
        "memory_mib": _memory_mib(gpu, facts),
        "uuid": facts.get("uuid"),
        "board_serial": facts.get("serial"),
        "mig": "enabled" if facts.get("mig") else None,
    }
    return cards.describe(
        machine,
        gpu,
        companions,
        kind="GPU",
        resource_class="PGPU",
        traits=traits,
        model=GPU_NAMES.get(gpu.ids),
        findings=[*signs.findings, *signs.warnings],
        mediated=mediated,
        turns_vfs_off=turns_vfs_off,
        attributes={name: str(value) for name, value in extras.items() if value},
        error_counts=signs.counts,
        keeps_data=_keeps_data(gpu, facts),
    )


def _keeps_data(gpu: Function, facts: nvml.Facts) -> bool | None:
    """A GPU keeps data unless ECC is on, and the catalog says that ECC clears this model.

    None if the mode cannot be read, as on vfio-pci. The conductor then remembers if it kept data.
    """
    ecc_on = not facts["ecc_off"] if "ecc_off" in facts else amd.has_ecc_on(gpu)
    if ecc_on is None:
        return None
    return not (ecc_on and gpu.ids in catalog.ECC_GPUS)


def _memory_mib(gpu: Function, facts: nvml.Facts) -> int | None:
    local = (gpu.sysfs.text(path) for path in gpu.find("drm", r"card\d+", "lmem_total_bytes"))
    for size in (gpu.text("mem_info_vram_total"), *local, str(facts.get("memory"))):
        if size and re.fullmatch(r"[1-9][0-9]{0,19}|0x[0-9a-f]{1,16}", size):
            return int(size, 0) >> 20
    return None


def _whole(
    machine: Machine,
    gpu: Function,
    companions: Sequence[Function],
    *,
    facts: nvml.Facts,
    signs: health.Signs,
    busy: Mapping[str, Usage],
    vfs: Sequence[Function] = (),
) -> Device:
    """A GPU for passthrough, unless it is set up to be shared."""
    withheld, warnings, existing = None, [], {}
    if parent := next((function for function in (gpu, *vfs) if mdev.types(function)), None):
        example = f"{gpu.address}={mdev.types(parent)[0]}"
        advice = f"to offer vGPUs, set [gpu] vgpu_types, as in {example}"
        if existing := mdev.parents([gpu, *vfs]):
            withheld = f"it holds {counted(len(existing), 'mediated device')}; {advice}"
        elif vfs:
            withheld = f"SR-IOV is on; turn it off to offer the whole GPU, or, {advice}"
        else:
            warnings.append(f"it is offered whole; {advice}")
    # A vGPU card's own reason says to turn SR-IOV off, so the general one would only repeat it.
    said = bool(withheld and not existing) or any(map(vendor_vfio.is_used_by, vfs))
    device = _describe(machine, gpu, companions, facts=facts, signs=signs, turns_vfs_off=said)
    if not (facts.get("mig") or withheld or warnings or gpu.address in busy):
        return device
    use = busy.get(gpu.address)
    # On a card with mdevs, the processes that NVML shows serve the vGPUs, and so are no strangers.
    users = use.users if use and not existing else ()
    return dataclasses.replace(
        device.withholding(_MIG if facts.get("mig") else None, withheld),
        in_use=all_reasons(device.in_use, use.reason if use else None),
        users=(*device.users, *users),
        instances=existing,
        warnings=(*device.warnings, *warnings),
    )
