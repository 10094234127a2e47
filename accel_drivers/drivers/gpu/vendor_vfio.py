"""NVIDIA's vendor-specific VFIO, in which a vGPU is a VF that stays on the `nvidia` driver.

This is the counterpart of `accel_drivers.mdev`. A type is spelt as for mdevs: `nvidia-1150`.
"""

import errno
import fnmatch
import re
from collections.abc import Iterable, Mapping, Sequence

from accel_drivers import actions, mdev, passthrough
from accel_drivers.actions import NotReady, Refused
from accel_drivers.drivers.gpu.host_tools import Failed
from accel_drivers.pci import Bus, Function

#: Stands for the ID of a type that is known only by its name.
UNKNOWN_TYPE = "unknown"

_CURRENT, _CREATABLE = "nvidia/current_vgpu_type", "nvidia/creatable_vgpu_types"
_TYPE = re.compile(r"(?:nvidia-)?([1-9][0-9]{0,8})")
_WRITE_ERRORS = {
    errno.EIO: "it does not fit beside the card's other vGPUs",
    errno.EINVAL: "the card has no such type, or its vGPU manager is not running",
}
_ALIAS = re.compile(r"^alias vfio_pci:(\S{1,100}) (\S+)$", re.MULTILINE)
_MAX_ALIAS_BYTES = 16 << 20
#: The library's name holds its version: libvirt.so.0.9000.0 is 9.0.0.
_OLD_LIBVIRT = re.compile(r"libvirt\.so\.0\.[1-9][0-9]{3}\.[0-9]+")
_UNBOUND = "libvirt would take it from its driver, which destroys the vGPU"
_INSTEAD = "or else clear its type, take it out of [gpu] include, and set [gpu] vgpu_types"


def is_used_by(vf: Function) -> bool:
    return vf.has(_CURRENT)


def is_ready(vf: Function) -> bool:
    """Whether the vGPU manager has registered with the VF. Until then, its list cannot be read."""
    return bool(vf.text(_CREATABLE))


def spelt(text: str) -> str | None:
    """`nvidia-1150` for that text or for `1150`, and None for a type's name."""
    found = _TYPE.fullmatch(mdev.spelling(text))
    return f"nvidia-{found[1]}" if found else None


def current_type(vf: Function) -> str | None:
    return spelt(vf.text(_CURRENT) or "")


def instances(functions: Iterable[Function]) -> dict[str, tuple[str, str | None]]:
    """Like `mdev.instances`, with the address of each typed VF in place of a UUID."""
    return {f.address: (f.address, kind) for f in functions if (kind := current_type(f))}


def creatable_types(vfs: Iterable[Function]) -> dict[str, str]:
    """The name of each type that fits now. All free VFs list the same, so only one is read."""
    lists = (vf.text(_CREATABLE) for vf in vfs if not current_type(vf))
    lines = re.findall(r"^([0-9]{1,9}) *: *(.*\S)", next(filter(None, lists), ""), re.MULTILINE)
    return {f"nvidia-{int(number)}": name for number, name in lines}


def why_ruined(vf: Function) -> str | None:
    """Why the VF can carry no vGPU. Binding it to `nvidia` again would not bring that back."""
    if vf.driver == "nvidia" and is_used_by(vf):
        return None
    return (
        f"the VF {vf.address} has been taken off the nvidia driver, and can carry no vGPU: once "
        f"the card has no running guest, run sriov-manage -d {vf.physfn}, and then -e"
    )


class Vfs:
    """One card's VFs during a scan.

    `vfs` says for each VF why the configuration keeps it from guests, or None. `menu` has the name
    and the capacity of each type by NVML, and `capacities` is `[gpu] vgpu_capacity`.
    """

    def __init__(
        self,
        bus: Bus,
        vfs: Mapping[Function, str | None],
        menu: Mapping[str, tuple[str, int]],
        capacities: Mapping[str, int],
    ) -> None:
        self._bus, self._menu, self._capacities = bus, menu, capacities
        allowed = [vf for vf, refusal in vfs.items() if not refusal]
        self.ruined = {vf: reason for vf in allowed if (reason := why_ruined(vf))}
        self.usable = [vf for vf in allowed if vf not in self.ruined]
        self._existing = instances(vfs)
        self._creatable = creatable_types(self.usable)
        #: The name of each type that the card is known to have.
        self.names = {kind: name for kind, (name, _) in menu.items()} | self._creatable

    @property
    def obstacles(self) -> Sequence[str]:
        """Why guests cannot have the VFs. The first stands for all but those that share a group."""
        bus = self._bus
        sharing = [vf for vf in self.usable if len(bus.iommu_members(vf)) > 1]
        found = (passthrough.obstacles(bus, [vf], [vf]) for vf in (sharing or self.usable)[:1])
        reasons = [obstacle.reason for each in found for obstacle in each if obstacle.certain]
        if self.usable and not (self._existing or any(map(is_ready, self.usable))):
            reasons.append("its VFs cannot list their vGPU types; start nvidia-vgpu-mgr")
        return reasons

    def find_type(self, wanted: str) -> mdev.MdevType | None:
        """The type of this ID or name, or None if the card lacks it or has no usable VF.

        Without NVML's menu, a full card shows no names. The result then has an empty name, and its
        type is UNKNOWN_TYPE unless `wanted` is an ID.
        """
        wanted, existing = spelt(wanted) or wanted, self._existing
        kind = next((k for k, name in self.names.items() if mdev.is_called(wanted, k, name)), None)
        if not self.usable or not (kind or (existing and not self._menu)):
            return None
        if not (kind := kind or spelt(wanted)):
            kind = UNKNOWN_TYPE
            existing = {address: (address, kind) for address in existing}
        name = self.names.get(kind, "")
        limits = [n for word, n in self._capacities.items() if mdev.is_called(word, kind, name)]
        limits += [self._menu[kind][1]] if kind in self._menu else []
        free = sum(vf.address not in existing for vf in self.usable)
        found = mdev.MdevType(
            type=kind,
            name=name,
            parents=self.usable,
            available=free if kind in self._creatable and all(limits) else 0,
            limit=min(limits, default=0) or None,
            existing=existing,
            on_vfs=True,
            typed_vfs=True,
        )
        return found.with_gpu_instances() if found.is_mig_backed else found


def require_free(vf: Function, kind: str, *, may_exist: bool) -> None:
    """Raise Refused unless the VF can be given the type or, with `may_exist`, has it already.

    Nothing shows who set a type. So a vGPU that is there before a bind is someone else's.
    """
    if spelt(kind) != kind:
        raise Refused(f"{kind!r} is not a valid vGPU type")
    # After a reboot the VF may not exist yet.
    if vf.physfn and (reason := why_ruined(vf)):
        raise Refused(reason)
    if (current := current_type(vf)) and not (may_exist and current == kind):
        raise Refused(f"another tool has given the VF {vf.address} the vGPU type {current}")


def create(vf: Function, kind: str) -> None:
    """Give a free VF the type. After Refused, the VF has no vGPU of ours."""
    error = _write(vf, kind.removeprefix("nvidia-"))
    if not error and current_type(vf) == kind:
        return
    if not error:
        why = "the driver did not keep it"
    elif error.errno == errno.EPERM:
        why = "another tool has just given it a type"
    else:
        why = _WRITE_ERRORS.get(error.errno or 0) or str(error.strerror)
        if current_type(vf) == kind and _write(vf, "0"):
            raise Failed(f"the VF {vf.address} has half a vGPU of the type {kind}: {why}")
    raise Refused(f"cannot give the VF {vf.address} the vGPU type {kind}: {why}")


def remove(vf: Function, kind: str) -> None:
    """Clear the VF's type, unless it has none, or another tool has set another since."""
    if current_type(vf) != kind:
        return
    error = _write(vf, "0")
    if current_type(vf) != kind:
        return
    if error and error.errno == errno.EBUSY:
        raise NotReady(f"a guest still has the VF {vf.address} open")
    why = error.strerror if error else "the driver kept it"
    raise Failed(f"cannot clear the vGPU type of the VF {vf.address}: {why}")


def _write(vf: Function, number: str) -> OSError | None:
    try:
        actions.write_attribute(actions.pci_path(vf.sysfs.root, vf.address) / _CURRENT, number)
    except OSError as error:
        return error
    return None


def why_unattachable(bus: Bus, vf: Function) -> str | None:
    """Why libvirt would destroy the vGPU of a VF that `[gpu] include` names, or None.

    The operator has set such a VF's type, and Nova attaches it as a managed function.
    libvirt moves a function to a VFIO driver, unless it is on that driver already. Before 10.0 the
    driver is always vfio-pci. Since then `modules.alias` decides, and can name `nvidia`.
    """
    sysfs = vf.sysfs
    for directory in ("usr/lib64", *sysfs.find("usr/lib", r"\w+-linux-gnu")):
        if _OLD_LIBVIRT.fullmatch(sysfs.link_name(f"{directory}/libvirt.so.0") or ""):
            return f"{_UNBOUND}; that needs libvirt 10 or newer, and an alias, {_INSTEAD}"
    release = bus.setting("proc/sys/kernel/osrelease")
    kernels = sysfs.find("lib/modules", re.escape(release) if release else ".+")
    aliases = [bus.setting(f"{kernel}/modules.alias", _MAX_ALIAS_BYTES) for kernel in kernels]
    if not aliases or not all(aliases):
        return f"{_UNBOUND}, unless modules.alias says otherwise, and that cannot be read"
    modalias = (vf.text("modalias") or "").removeprefix("pci:")
    driver = (vf.driver or "nvidia").replace("-", "_")
    if all(_chosen_driver(text or "", modalias) == driver for text in aliases):
        return None
    return f"{_UNBOUND}; modules.alias needs a vfio_pci alias that names {driver}, {_INSTEAD}"


def _chosen_driver(aliases: str, modalias: str) -> str | None:
    """The driver that libvirt picks: that of the matching alias with the fewest wildcards."""
    matching = [pair for pair in _ALIAS.findall(aliases) if fnmatch.fnmatchcase(modalias, pair[0])]
    matching.sort(key=lambda pair: len(re.findall(r"[a-z]\*", pair[0])))
    return matching[0][1].replace("-", "_") if matching else None
