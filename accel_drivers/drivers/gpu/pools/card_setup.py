"""Set a card up for a vGPU or for passthrough, and undo that afterwards.

That is for cards with shapes, and for any card whose vGPUs are typed VFs instead of mdevs.
The caller must hold `host_tools.sole_lock` for any change.
"""

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path

from accel_drivers import actions, mdev
from accel_drivers.actions import Refused, Unit
from accel_drivers.drivers.gpu import host_tools, nvml, vendor_vfio, vgpus
from accel_drivers.pci import Function
from accel_drivers.sysfs import Sysfs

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
        existing, handle = self._vgpus(), unit.handle
        if handle.whole_card:
            if existing:
                raise Refused(f"{self._address} holds mediated devices or other vGPUs")
            return
        ours = _, kind = handle.address, handle.mdev_type or ""
        if handle.is_typed_vf:
            vendor_vfio.require_free(self._parent(unit), kind, may_exist=not unit.never_bound)
        else:
            mdev.require_valid(kind, unit.handle_uuid)
            if existing.get(unit.handle_uuid, ours) != ours:
                raise Refused(f"the mdev {unit.handle_uuid} exists, with another type or parent")
        if self._pf.parked:
            raise Refused(f"{self._address} is on {self._pf.driver}, not on the vGPU host driver")

    def is_set_up(self, unit: Unit) -> bool:
        if unit.handle.whole_card:
            return not self._pf.virtfns
        if unit.handle.is_typed_vf:
            return vendor_vfio.current_type(self._parent(unit)) == unit.handle.mdev_type
        return self._sysfs.exists(self._path(unit.handle.address, unit.handle_uuid))

    def set_up(self, unit: Unit) -> None:
        """After Refused, nothing of the unit is left on the card."""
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
        self._create(unit, kind)
        if self._gpu_instance(parent, unit.handle.instance_key(unit.handle_uuid)) in others:
            raise host_tools.Failed(f"the vGPU did not get the GPU instance at slice {unit.start}")

    def _create(self, unit: Unit, kind: str) -> None:
        if not unit.handle.is_typed_vf:
            with _card_was_touched():
                mdev.create(self._root, unit.handle.address, kind, unit.handle_uuid)
            return
        try:
            vendor_vfio.create(self._parent(unit), kind)
        except Refused:
            if unit.start is not None:
                with _card_was_touched():
                    self._nvml("destroy", unit.start)
            raise

    def _turn_mig_on(self) -> None:
        """From Hopper on, a reboot turns MIG off. Its guests need it back before they can start."""
        if self._vgpus():
            raise host_tools.Failed(f"MIG is off, and {self._address} holds time-sliced vGPUs")
        # The mode cannot be changed while the card has VFs.
        self._sriov_manage("-d")
        try:
            with _card_was_touched():
                nvml.change(self._root, "enable", self._address)
        finally:
            self._enable_vfs()

    def _remove_vgpu(self, unit: Unit) -> None:
        if unit.handle.is_typed_vf:
            # If the record of the unit was lost, nothing shows that the VF's vGPU, or any GPU
            # instance, is ours. It may be that of a guest whose binding was lost too.
            if not unit.instance_uuid:
                return
            vendor_vfio.remove(self._parent(unit), unit.handle.mdev_type or "")
        elif found := self._vgpus().get(unit.handle_uuid):
            with _card_was_touched():
                mdev.remove(self._root, found[0], unit.handle_uuid)
        if unit.start is not None and self._pf.driver == "nvidia":
            self._nvml("destroy", unit.start if self._vgpus() else "all")
        elif not unit.instance_uuid:
            self._tidy()

    def _tidy(self) -> None:
        """After a unit whose record is lost, destroy all GPU instances if the card has no vGPU."""
        if self._pf.driver == "nvidia" and self._pf.virtfns and not self._vgpus():
            self._nvml("destroy", "all")

    @property
    def _pf(self) -> Function:
        return Function(self._sysfs, self._address)

    def _vfs(self) -> list[Function]:
        return [Function(self._sysfs, address) for address in self._pf.virtfns]

    def _parent(self, unit: Unit) -> Function:
        return Function(self._sysfs, unit.handle.address)

    def _vgpus(self) -> dict[str, tuple[str, str | None]]:
        return vgpus.instances([self._pf, *self._vfs()])

    def _path(self, address: str, *names: str) -> str:
        return str(actions.pci_path(Path(), address).joinpath(*names))

    def _gpu_instance(self, parent: str, key: str) -> int | None:
        # An mdev has a directory below its parent's. A typed VF is its own parent.
        vgpu = self._path(parent) if key == parent else self._path(parent, key)
        return self._sysfs.number(f"{vgpu}/nvidia/gpu_instance_id")

    def _nvml(self, command: str, *arguments: object) -> tuple[int, ...]:
        serving = (self._gpu_instance(at, key) for key, (at, _) in self._vgpus().items())
        keep = ["unknown" if each is None else each for each in serving]
        return nvml.change(self._root, command, self._address, *arguments, *keep)

    def _enable_vfs(self) -> None:
        def have_types() -> bool:
            vfs = self._vfs()
            return bool(vfs) and all(mdev.types(vf) or vendor_vfio.is_ready(vf) for vf in vfs)

        self._sriov_manage("-e")
        # The vGPU manager registers the types a moment after the VFs appear.
        if not host_tools.wait_for(have_types, _VF_SECONDS):
            raise host_tools.Failed(
                f"after sriov-manage, the VFs of {self._address} have no vGPU types"
            )

    def _sriov_manage(self, option: str) -> None:
        tool = host_tools.sriov_manage()
        for tries_left in reversed(range(_UNBIND_TRIES)):
            failure = host_tools.run(self._root, tool, option, self._address).failure
            if not failure:
                return
            # Retry only after an "unbindLock" error. It means that another program has NVML loaded,
            # perhaps only for a moment.
            if not (tries_left and "unbindLock" in failure):
                raise host_tools.Failed(failure)
            time.sleep(_UNBIND_PAUSE)
