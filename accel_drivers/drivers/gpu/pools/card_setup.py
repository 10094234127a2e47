"""Set a card with shapes up for a vGPU or for passthrough, and undo that afterwards.

The caller must hold `host_tools.sole_lock` for any change.
"""

import contextlib
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from accel_drivers import actions, mdev
from accel_drivers.actions import Refused, Unit
from accel_drivers.drivers.gpu import host_tools, nvml
from accel_drivers.pci import Function
from accel_drivers.sysfs import Sysfs

_SRIOV_MANAGE = "/usr/lib/nvidia/sriov-manage"
_UNBIND_TRIES = 5
_UNBIND_PAUSE = 1.0
_VF_SECONDS = 30


@contextlib.contextmanager
def _card_was_touched() -> Iterator[None]:
    """Turn Refused, which means untouched, into Failed: VFs or GPU instances may have changed."""
    try:
        yield
    except Refused as error:
        raise host_tools.Failed(str(error)) from None


class CardSetup:
    """One card. Nothing is cached, because the methods change what sysfs shows."""

    def __init__(self, root: Path, address: str) -> None:
        self._root = root
        self._sysfs = Sysfs(root)
        self._address = address

    def check(self, unit: Unit) -> None:
        """Raise Refused, before anything is changed, if the card cannot be set up for the unit."""
        mdevs, handle = self._mdevs(), unit.handle
        if handle.whole_card:
            if mdevs:
                raise Refused(f"{self._address} holds mediated devices")
            return
        mdev.require_valid(handle.mdev_type or "", unit.handle_uuid)
        ours = handle.address, handle.mdev_type
        if mdevs.get(unit.handle_uuid, ours) != ours:
            raise Refused(f"the mdev {unit.handle_uuid} exists, with another type or parent")
        if self._pf.parked:
            raise Refused(f"{self._address} is on {self._pf.driver}, not on the vGPU host driver")

    def is_set_up(self, unit: Unit) -> bool:
        if unit.handle.whole_card:
            return not self._pf.virtfns
        return self._sysfs.exists(self._path(unit.handle.address, unit.handle_uuid))

    def set_up(self, unit: Unit) -> None:
        if self.is_set_up(unit):
            return
        if not unit.handle.whole_card:
            self._add_vgpu(unit)
            return
        self._sriov_manage("-d")
        if self._pf.virtfns:
            raise host_tools.Failed(f"sriov-manage left the VFs of {self._address} on")

    def undo(self, unit: Unit) -> None:
        pf = self._pf
        if not unit.handle.whole_card:
            self._remove_vgpu(unit)
        elif unit.device.shapes and pf.driver == "nvidia" and pf.number("sriov_totalvfs"):
            # Turn the VFs on again after passthrough, because only they show the vGPU sizes.
            if not pf.virtfns:
                self._enable_vfs()
            elif not unit.instance_uuid:
                self._tidy()

    def _add_vgpu(self, unit: Unit) -> None:
        parent, kind = unit.handle.address, unit.handle.mdev_type or ""
        if parent != self._address:
            # Run sriov-manage only if the VFs are off: it destroys the card's GPU instances.
            if not self._pf.virtfns:
                self._enable_vfs()
            if parent not in self._pf.virtfns:
                raise host_tools.Failed(f"{parent} is not a VF of {self._address}")
        others: tuple[int, ...] = ()
        if unit.start is not None:
            type_id = kind.removeprefix("nvidia-")
            try:
                others = self._nvml("create", type_id, unit.start)
            except nvml.MigOff:
                self._turn_mig_on()
                others = self._nvml("create", type_id, unit.start)
        with _card_was_touched():
            mdev.create(self._root, parent, kind, unit.handle_uuid)
        if self._gpu_instance(parent, unit.handle_uuid) in others:
            raise host_tools.Failed(f"the vGPU did not get the GPU instance at slice {unit.start}")

    def _turn_mig_on(self) -> None:
        """From Hopper on, a reboot turns MIG off. Its guests need it back before they can start."""
        if self._mdevs():
            raise host_tools.Failed(f"MIG is off, and {self._address} holds time-sliced vGPUs")
        # The mode cannot be changed while the card has VFs.
        self._sriov_manage("-d")
        try:
            with _card_was_touched():
                nvml.change(self._root, "enable", self._address)
        finally:
            self._enable_vfs()

    def _remove_vgpu(self, unit: Unit) -> None:
        if found := self._mdevs().get(unit.handle_uuid):
            with _card_was_touched():
                mdev.remove(self._root, found[0], unit.handle_uuid)
        if unit.start is not None and self._pf.driver == "nvidia":
            self._nvml("destroy", unit.start if self._mdevs() else "all")
        elif not unit.instance_uuid:
            self._tidy()

    def _tidy(self) -> None:
        """After a unit whose record is lost, destroy all GPU instances if the card has no mdev."""
        if self._pf.driver == "nvidia" and self._pf.virtfns and not self._mdevs():
            self._nvml("destroy", "all")

    @property
    def _pf(self) -> Function:
        return Function(self._sysfs, self._address)

    def _vfs(self) -> list[Function]:
        return [Function(self._sysfs, address) for address in self._pf.virtfns]

    def _mdevs(self) -> dict[str, tuple[str, str | None]]:
        return mdev.instances([self._pf, *self._vfs()])

    def _path(self, address: str, *names: str) -> str:
        return str(actions.pci_path(Path(), address).joinpath(*names))

    def _gpu_instance(self, parent: str, uuid: str) -> int | None:
        return self._sysfs.number(self._path(parent, uuid, "nvidia/gpu_instance_id"))

    def _nvml(self, command: str, *arguments: object) -> tuple[int, ...]:
        serving = (self._gpu_instance(at, uuid) for uuid, (at, _) in self._mdevs().items())
        keep = ["unknown" if each is None else each for each in serving]
        return nvml.change(self._root, command, self._address, *arguments, *keep)

    def _enable_vfs(self) -> None:
        self._sriov_manage("-e")
        # The vGPU manager registers the types a moment after the VFs appear.
        if not host_tools.wait_for(
            lambda: self._vfs() and all(map(mdev.types, self._vfs())), _VF_SECONDS
        ):
            raise host_tools.Failed(
                f"after sriov-manage, the VFs of {self._address} have no mdev types"
            )

    def _sriov_manage(self, option: str) -> None:
        tool = shutil.which("sriov-manage") or _SRIOV_MANAGE
        for tries_left in reversed(range(_UNBIND_TRIES)):
            failure = host_tools.run(self._root, tool, option, self._address).failure
            if not failure:
                return
            # Retry only after an "unbindLock" error. It means that another program has NVML loaded,
            # perhaps only for a moment.
            if not (tries_left and "unbindLock" in failure):
                raise host_tools.Failed(failure)
            time.sleep(_UNBIND_PAUSE)
