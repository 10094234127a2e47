"""The shapes of a card: whole, or as vGPUs of each size in `[gpu] shapes`.

A card's shapes do not depend on the vGPUs that it holds now.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from accel_drivers import catalog, mdev, passthrough
from accel_drivers.cards import Card
from accel_drivers.drivers.gpu import nvml, vendor_vfio, vgpus
from accel_drivers.errors import ConfigError
from accel_drivers.model import PROCESS, Device, Shape, all_reasons, each_reason
from accel_drivers.names import custom
from accel_drivers.pci import Function
from accel_drivers.selection import pairs, parse_ids

WHOLE = "CUSTOM_GPU_WHOLE"
MIXED_SIZES = "it is in mixed-size mode; turn that off with nvidia-smi vgpu -shm 0"

_EXAMPLE = "10de:1eb8=T4-4Q+T4-8Q"
_MIG_OFF = (
    "MIG is off, so none of its sizes is offered; from Hopper on a reboot turns MIG off, so run "
    "nvidia-smi -mig 1 at each boot, before sriov-manage -e"
)
_VFS_OFF = "its VFs are off, so no vGPU size can be read; run sriov-manage -e when the host boots"


class _Unfit(Exception):
    """The card cannot have its shapes. The message is the reason for withholding it."""


def parse(values: Iterable[str] | None) -> dict[str, list[str]]:
    """The vGPU types for each `vendor:product`."""
    found: dict[str, dict[str, str]] = {}
    for left, right in pairs("[gpu] shapes", values, _EXAMPLE):
        ids, names = parse_ids(left) or "", right.split("+")
        if not ids.startswith(f"{catalog.NVIDIA}:"):
            raise ConfigError(
                f"[gpu] shapes: {left!r} is not the vendor:product of an NVIDIA GPU; "
                f"write it like {_EXAMPLE}"
            )
        if not all(names):
            raise ConfigError(
                f"[gpu] shapes: {right!r} has an empty type; write it like {_EXAMPLE}"
            )
        found.setdefault(ids, {}).update({_class(name): name for name in names})
    return {ids: list(names.values()) for ids, names in found.items()}


def describe(
    card: Card,
    names: Sequence[str],
    shared: Device,
    whole: Device,
    facts: Mapping[str, object],
    known: nvml.Gpu | None,
    vfs: vendor_vfio.Vfs | None,
) -> Device:
    """Describe the card with its shapes.

    `shared` describes the card for vGPUs and `whole` for passthrough. `known` is NVML's survey of
    it. `vfs` is None if its vGPUs are mdevs.
    """
    pf = card.function
    existing = {key: parent for key, (parent, _) in vgpus.instances([pf, *card.vfs]).items()}
    parents = vfs.usable if vfs else _parents(card)
    mig = known.mig if known else bool(facts.get("mig"))
    persistent = "persistence mode keeps it open; turn that off with nvidia-smi -pm 0"
    obstacle = all_reasons(
        whole.host_use,
        *(each for each in each_reason(whole.withheld) if each not in each_reason(shared.withheld)),
        persistent if known and known.persistent else None,
    )
    warnings = [f"it is not offered whole: {obstacle}"] if obstacle and not mig else []
    if pf.driver == "nvidia" and _has_sriov(pf) and not card.vfs:
        warnings.append(_VFS_OFF)

    shapes, problem = [], None
    try:
        _require_fit(card, known, parents)
        sized = (_shape(pf, name, parents, known, vfs) for name in names)
        shapes = [shape for shape in sized if shape]
        if mig and not shapes:
            raise _Unfit("MIG is on, and [gpu] shapes names no MIG-backed type for it")
        if not shapes:
            warnings.append(_MIG_OFF)
    except _Unfit as error:
        shapes, problem = list(map(_unsized, names)), str(error)
    if not (mig or obstacle):
        # The card cannot be offered whole in persistence mode or with MIG on, which a card with
        # SR-IOV may have. Only NVML shows those modes. So if NVML should have answered and did not,
        # the whole shape gets the total 0, which means unknown.
        answered = bool(known and not known.problem)
        sure = answered or not (_has_sriov(pf) or (known and known.installed))
        shapes.insert(0, Shape(WHOLE, int(sure), "whole", whole.handles if sure else ()))

    in_use, users = whole.in_use, whole.users
    if not parents and pf.driver != "nvidia":
        in_use = in_use or f"it is on {pf.driver or 'no driver'}, not on the vGPU host driver"
    elif not existing and (facts.get("compute") or facts.get("graphics")):
        in_use, users = in_use or "NVML shows a process on it", (*users, PROCESS)
    return replace(
        whole,
        resource_class=WHOLE,
        shapes=tuple(shapes),
        instances=existing,
        withheld=all_reasons(shared.withheld, problem, *(vfs.obstacles if vfs else ())),
        host_use=None,
        in_use=in_use,
        users=users,
        warnings=(*whole.warnings, *warnings),
        driver_work=True,
        release_erases=False,
    )


def _class(name: str) -> str:
    return custom("VGPU", name)


def _unsized(name: str) -> Shape:
    return Shape(_class(name), 0, _class(name))


def _has_sriov(pf: Function) -> bool:
    return bool(pf.number("sriov_totalvfs"))


def _parents(card: Card) -> list[Function]:
    """The functions that take mdevs. Empty until all the VFs have appeared with their types."""
    pf = card.function
    if mdev.types(pf):
        return [pf]
    if len(card.vfs) != pf.number("sriov_totalvfs") or not all(map(mdev.types, card.vfs)):
        return []
    return [vf for vf, refusal in card.vfs.items() if not refusal]


def _require_fit(card: Card, known: nvml.Gpu | None, parents: Sequence[Function]) -> None:
    pf = card.function
    if not parents and (parked := next((vf for vf in card.vfs if vf.parked), None)):
        raise _Unfit(vendor_vfio.why_ruined(parked))
    if pf.driver == "nvidia" and not parents and (card.vfs or not _has_sriov(pf)):
        raise _Unfit("it has no vGPU types; load the vGPU host driver")
    if parents and parents[0] is not pf and (problem := passthrough.no_iommu(parents[0])):
        raise _Unfit(problem)
    if known and known.problem and _has_sriov(pf):
        raise _Unfit(f"only NVML tells its MIG mode and sizes, and that fails: {known.problem}")
    if known and known.mixed:
        raise _Unfit(MIXED_SIZES)
    if known and known.mig_changes:
        raise _Unfit("its MIG mode changes at its next reset; reset it")


def _shape(
    pf: Function,
    name: str,
    parents: Sequence[Function],
    known: nvml.Gpu | None,
    vfs: vendor_vfio.Vfs | None,
) -> Shape | None:
    """The shape for one vGPU type, or None if the type does not suit the card's MIG mode."""
    menu = known.types if known else ()
    if vfs and not menu:
        # The VFs list only the types that fit now, so a size that they lack may still exist.
        return _unsized(name)
    if vfs:
        found = vfs.find_type(name)
    else:
        found = mdev.find_type([*dict.fromkeys((pf, *parents))], name) if parents else None
    wanted = mdev.spelling(found.type if found else name)
    kind = next(
        (t for t in menu if wanted in map(mdev.spelling, (f"nvidia-{t.id}", _short(t.name)))), None
    )
    if known and kind and kind.mig != known.mig:
        return None
    if not found and (parents or (menu and not kind)):
        offered = [each.name for each in (mdev.all_types(parents[:1]) or menu)]
        listed = ", ".join(sorted(map(_short, offered)))
        raise _Unfit(f"it has no vGPU type {name}; in [gpu] shapes, choose from {listed}")
    if not found or (found.on_vfs and not kind):
        return _unsized(name)

    if kind and kind.mig:
        total: int | None = min(kind.most, len(kind.starts))
    elif not (found.existing or found.available):
        total = 0
    else:
        total = found.limit or (kind.most if kind else found.capacity)
    if total is None:
        return _unsized(name)
    if not total:
        raise _Unfit(f"no vGPU of the type {name} fits it, even while it is empty")
    handles = found.handles(total)
    shape = Shape(_class(name), min(total, len(handles)), _class(name), handles)
    if kind and kind.mig:
        return replace(shape, family="mig", size=kind.size, starts=kind.starts)
    return shape


def _short(name: str) -> str:
    return name.rpartition(" ")[2]
