"""NVIDIA's vendor-specific VFIO, in which a vGPU is a VF that stays on the `nvidia` driver."""

import fnmatch
import re
from collections.abc import Iterable

from accel_drivers.pci import Bus, Function

_ALIAS = re.compile(r"^alias vfio_pci:(\S{1,100}) (\S+)$", re.MULTILINE)
_MAX_ALIAS_BYTES = 16 << 20
#: The library's name holds its version: libvirt.so.0.9000.0 is 9.0.0.
_OLD_LIBVIRT = re.compile(r"libvirt\.so\.0\.[1-9][0-9]{3}\.[0-9]+")
_UNBOUND = "libvirt would take it from its driver, which destroys the vGPU"


def is_used_by(vf: Function) -> bool:
    return vf.has("nvidia/current_vgpu_type")


def current_type(vf: Function) -> int | None:
    return vf.number("nvidia/current_vgpu_type")


def creatable_types(vfs: Iterable[Function]) -> dict[int, str]:
    """The name of each type that fits now, by its ID."""
    lists = "\n".join(vf.text("nvidia/creatable_vgpu_types") or "" for vf in vfs)
    return {int(n): name for n, name in re.findall(r"^([0-9]{1,9}) *: *(.*\S)", lists, re.M)}


def why_unattachable(bus: Bus, vf: Function) -> str | None:
    """Why libvirt would destroy the VF's vGPU when it starts a guest, or None if it would not.

    libvirt moves a function to a VFIO driver, unless it is on that driver already. Before 10.0 the
    driver is always vfio-pci. Since then `modules.alias` decides, and can name `nvidia`.
    """
    sysfs = vf.sysfs
    for directory in ("usr/lib64", *sysfs.find("usr/lib", r"\w+-linux-gnu")):
        if _OLD_LIBVIRT.fullmatch(sysfs.link_name(f"{directory}/libvirt.so.0") or ""):
            return f"{_UNBOUND}; that needs libvirt 10 or newer, and an alias"
    release = bus.setting("proc/sys/kernel/osrelease")
    kernels = sysfs.find("lib/modules", re.escape(release) if release else ".+")
    aliases = [bus.setting(f"{kernel}/modules.alias", _MAX_ALIAS_BYTES) for kernel in kernels]
    if not aliases or not all(aliases):
        return f"{_UNBOUND}, unless modules.alias says otherwise, and that cannot be read"
    modalias = (vf.text("modalias") or "").removeprefix("pci:")
    driver = (vf.driver or "nvidia").replace("-", "_")
    if all(_chosen_driver(text or "", modalias) == driver for text in aliases):
        return None
    return f"{_UNBOUND}; modules.alias needs a vfio_pci alias that names {driver} for it"


def _chosen_driver(aliases: str, modalias: str) -> str | None:
    """The driver that libvirt picks: that of the matching alias with the fewest wildcards."""
    matching = [pair for pair in _ALIAS.findall(aliases) if fnmatch.fnmatchcase(modalias, pair[0])]
    matching.sort(key=lambda pair: len(re.findall(r"[a-z]\*", pair[0])))
    return matching[0][1].replace("-", "_") if matching else None
