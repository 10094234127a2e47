"""With `manage_mdevs`, keep an mdev for each bound unit, and remove those of unbound units.

On a card with shapes, the driver's `prepare` makes the mdevs and its `release` removes them.
"""

import logging
from collections.abc import Callable, Iterator
from functools import partial

from accel_agent.common.errors import AccelError, Conflict
from accel_agent.hardware.bind_steps import Step, pending
from accel_agent.hardware.bindings import is_carved_by_driver
from accel_agent.hardware.jobs import BackgroundJobs
from accel_agent.hardware.privileged.operations import CallHook, CreateMdev, RemoveMdev
from accel_agent.hardware.privileged.orders import Writer
from accel_agent.hardware.settings import Settings
from accel_agent.hardware.state import HostState, Slot, Slots
from accel_agent.rpc.messages import Binding
from accel_drivers import retention
from accel_drivers.model import Device, Handle

LOG = logging.getLogger(__name__)


def withhold_if_reused(device: Device) -> Device:
    """Withhold a card whose mdevs Nova would hand from one tenant to the next uncleaned.

    Without `manage_mdevs`, Nova reuses an mdev. Only a vGPU is known to be cleared in between.
    """
    if device.kind != "MDEV" or retention.keeps_data(device) or device.reuse_uncleaned:
        return device
    reason = (
        "its mdevs would go from one tenant to the next: set [hardware] manage_mdevs or, if the "
        f"cloud has one tenant, name it in [{device.driver}] reuse_uncleaned"
    )
    return device.withholding(reason)


class Mdevs:
    def __init__(
        self,
        state: HostState,
        jobs: BackgroundJobs,
        writer: Writer,
        undefine: Callable[[str], None],
        settings: Settings,
    ) -> None:
        self._settings = settings
        self._state = state
        self._jobs = jobs
        self._writer = writer
        self._undefine = undefine

    def steps(self, slots: Slots, token: str) -> Iterator[Step]:
        for uuid, slot in slots.items():
            for binding in pending(slot, token):
                if binding.handle.is_mdev and self._manages(slot, binding):
                    do, undo = partial(self._replace, binding), partial(self._undo, binding)
                    yield Step([uuid], do, undo)

    def reconcile(self) -> None:
        for uuid, slot in self._state.slots.items():
            if any(self._differences(slot)):
                name = f"update the mdevs of {slot.directive.name}"
                self._jobs.ask(slot.directive.driver, name, partial(self._sync, uuid))

    def _replace(self, binding: Binding, slots: Slots, deadline: float) -> bool:
        [slot] = slots.values()
        device = slot.present()
        # A unit always has the same mdev UUID, so an mdev that exists now was the last tenant's.
        self._writer.carry_out(RemoveMdev(device.driver, device.key, binding.handle_uuid))
        self._create(device, binding)
        return True

    def _undo(self, binding: Binding, slots: Slots, deadline: float) -> None:
        [slot] = slots.values()
        directive = slot.directive
        self._writer.carry_out(RemoveMdev(directive.driver, directive.key, binding.handle_uuid))

    def _sync(self, uuid: str) -> None:
        with self._state.locked([uuid]) as slots:
            if not ((slot := slots.get(uuid)) and (device := slot.device)):
                return
            spare, absent = self._differences(slot)
            work = [partial(self._remove, device, mdev) for mdev in spare]
            work += [partial(self._create, device, binding) for binding in absent]
            problems = []
            for step in work:
                try:
                    step()
                except AccelError as error:
                    problems.append(str(error))
        if problems:
            raise Conflict("; ".join(dict.fromkeys(problems)))

    def _create(self, device: Device, binding: Binding) -> None:
        parent, kind = binding.handle.address, binding.handle.mdev_type or ""
        order = CreateMdev(device.driver, device.key, parent, kind, binding.handle_uuid)
        if self._writer.carry_out(order):
            LOG.info("Created the mdev %s on %s", binding.handle_uuid, device.name)

    def _remove(self, device: Device, mdev: str) -> None:
        # Delete libvirt's definition first. Once the mdev is gone no directive names it, so a
        # failure would never be retried.
        self._undefine(mdev)
        if self._driver_removes(device):
            handle = Handle("MDEV", device.instances[mdev])
            spare = Binding(instance_uuid="", handle=handle, handle_uuid=mdev, driver_work=True)
            seconds = self._settings.clean_timeout
            self._writer.carry_out(
                CallHook(device.driver, "release", {device.key: [spare]}, seconds)
            )
        elif not self._writer.carry_out(RemoveMdev(device.driver, device.key, mdev)):
            return
        LOG.info("Removed the mdev %s from %s", mdev, device.name)

    def _manages(self, slot: Slot, binding: Binding) -> bool:
        made_by_driver = slot.device and is_carved_by_driver(slot.device, binding)
        return self._settings.manage_mdevs and not made_by_driver

    def _driver_removes(self, device: Device) -> bool:
        return bool(device.shapes) and device.driver in self._settings.driver_work

    def _differences(self, slot: Slot) -> tuple[list[str], list[Binding]]:
        """The mdevs to remove, and the bindings that lack one. A running bind makes its own."""
        if (device := slot.device) is None:
            return [], []
        bindings = [each for each in slot.directive.bindings if each.handle.is_mdev]
        # An mdev that a stopped domain names is kept, so that its unit goes to no other tenant.
        taken = {*(each.handle_uuid for each in bindings), *device.open_mdevs}
        spare = [mdev for mdev in slot.directive.spare_mdevs if mdev not in taken]
        if self._driver_removes(device):
            spare = [mdev for mdev in spare if mdev in device.instances]
        elif not self._settings.manage_mdevs:
            spare = []
        kept = [each for each in bindings if self._manages(slot, each) and not each.pending]
        return spare, [each for each in kept if each.handle_uuid not in device.instances]
