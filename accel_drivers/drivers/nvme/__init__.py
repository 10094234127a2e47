"""NVMe drives, each given whole to one guest and erased after it."""

import dataclasses
import functools
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from oslo_config import cfg

from accel_drivers import cards, catalog
from accel_drivers.actions import NotReady, Refused, Unit
from accel_drivers.driver import Machine, PciBusDriver
from accel_drivers.drivers.nvme import erasing, exclusive_access, kernel, tool
from accel_drivers.errors import NoAnswer
from accel_drivers.model import Device, Skipped, all_reasons
from accel_drivers.names import OWNER_CYBORG, custom
from accel_drivers.pci import Function


class NvmeDriver(PciBusDriver):
    options = (
        cfg.BoolOpt(
            "single_ported",
            default=False,
            help="Declare that no other machine is wired to a second port of this host's drives. "
            "Without this, a dual-port drive is neither offered nor erased while one of its "
            "namespaces is attached to its other controller, or if it cannot tell.",
        ),
    )

    def discover(self, machine: Machine) -> Iterator[Device | Skipped]:
        if not machine.selection.replaces_defaults:
            return
        tool_problem = functools.cache(lambda: _tool_problem(machine))
        for card in cards.find_cards(
            machine, noun="an NVMe drive", default=lambda function: False, plausible=kernel.is_drive
        ):
            if isinstance(card, Skipped):
                yield card
            elif card.refusal and not card.vfs:
                yield Skipped(card.function.key, card.refusal)
            elif not kernel.is_drive(card.function):
                yield from cards.refuse(card, "not an NVMe drive")
            elif card.vfs or card.function.physfn:
                yield from cards.refuse(card, kernel.SR_IOV)
            else:
                yield _describe(machine, card.function).withholding(tool_problem())

    def tools_stamp(self) -> object:
        return tool.stamp(), self._single_ported

    def precheck(self, root: Path, device: Device) -> None:
        """Check that the drive could be erased after a guest. Nothing is written."""
        if device.host_use:
            raise NotReady("it is not checked while the host uses it")
        unprivileged = f"erasing it needs CAP_SYS_ADMIN: {kernel.DROP_INS}"
        if lack := all_reasons(
            tool.problem(), unprivileged if kernel.lacks_privilege(root) else None
        ):
            raise tool.DriveError(lack)
        try:
            if _is_on_host(root, device.address):
                with exclusive_access.inspected(
                    root, device.address, single_ported=self._single_ported
                ) as controller:
                    erasing.require_erasable(controller)
                return
        except tool.DriveError:
            if _is_on_host(root, device.address):
                raise
        driver = kernel.function(root, device.address).driver or "no driver"
        raise NotReady(
            f"it is on {driver}, where nothing shows that it can be erased: bind it to the nvme "
            "driver, or erase it with `openstack accel device clean`"
        )

    def prepare(self, root: Path, units: Sequence[Unit]) -> None:
        """Check that each drive can be erased afterwards, and fail if not. Nothing is changed.

        A problem that a scan cannot see raises DriveError and not Refused, so that the drive is
        withheld. Otherwise it would stay on offer, and fail every build that is sent to it.
        """
        for unit in units:
            try:
                # Skip a drive on vfio-pci: a guest that is running or starting may have it. The
                # conductor offers such a drive only if an earlier `precheck` has passed.
                if _is_on_host(root, unit.handle.address):
                    with exclusive_access.opened(
                        root, unit, single_ported=self._single_ported
                    ) as controller:
                        erasing.strongest_method(controller.identify())
            except (Refused, tool.DriveError):
                if _is_on_host(root, unit.handle.address):
                    raise

    def release(self, root: Path, units: Sequence[Unit]) -> None:
        # Erase in parallel, since each drive may take hours. One failure does not stop the others.
        with ThreadPoolExecutor(max(len(units), 1)) as executor:
            erases = [executor.submit(_erase, root, unit, self._single_ported) for unit in units]
        for erase in erases:
            erase.result()

    @property
    def _single_ported(self) -> bool:
        return bool(self.settings.get("single_ported"))


def _is_on_host(root: Path, address: str) -> bool:
    return kernel.function(root, address).driver == kernel.DRIVER


def _erase(root: Path, unit: Unit, single_ported: bool) -> None:
    address = unit.handle.address
    if unit.never_bound and not unit.ordered:
        return  # No guest had it, and `prepare` changed nothing.
    if not (unit.instance_uuid or unit.ordered):
        exclusive_access.require_blank(root, address)
    exclusive_access.take_back(root, address)
    with exclusive_access.opened(
        root, unit, single_ported=single_ported, patient=True
    ) as controller:
        erasing.erase(controller, lambda nsid: exclusive_access.disk_node(root, address, nsid))
    exclusive_access.forget_contents(root, address)


def _describe(machine: Machine, drive: Function) -> Device:
    traits = [OWNER_CYBORG]
    if drive.vendor == catalog.INSPUR:
        traits += ["CUSTOM_SSD_INSPUR", custom("SSD_PRODUCT_ID", drive.product)]
    device = cards.describe(
        machine,
        drive,
        kind="NVME",
        resource_class=custom("NVME", drive.vendor, drive.product),
        traits=traits,
    )
    return dataclasses.replace(
        device.withholding(kernel.sharing(drive), _unready(drive)),
        model=kernel.attribute(drive, "model") or device.model,
        # Being bound to the host's nvme driver does not count as use by the host, since drives
        # return to that driver between guests.
        host_use=kernel.host_use(drive),
        keeps_data=True,
        driver_work=True,
    )


def _unready(drive: Function) -> str | None:
    if (state := kernel.attribute(drive, "state")) not in (None, "live"):
        return f"its controller is {state}"
    # Withhold a drive with partitions or a file system, which may be the host's even if no mount
    # shows. This does not stop the erase after a tenant, which removes the tenant's own.
    if found := kernel.contents(drive):
        return f"{found}; if that is neither an instance's nor the host's, remove it with wipefs"
    if disk := kernel.read_only_disk(drive):
        return f"its disk {disk} is read-only: end its write protection, or replace the drive"
    return None


def _tool_problem(machine: Machine) -> str | None:
    def ask() -> str:
        return tool.problem(thorough=machine.thorough) or "True"

    try:
        # Because "/" always exists, `ask` runs this only when scanning the live machine.
        answer = machine.sysfs.ask("nvme-cli", ask, unless_here="/")
    except NoAnswer:
        return None
    # Release 2.0's captures say only whether nvme-cli is installed.
    return {"True": None, "False": tool.NOT_INSTALLED}.get(answer, answer)
