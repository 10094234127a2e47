"""NVMe drives, each given whole to one guest and erased after it."""

import dataclasses
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from accel_drivers import cards, catalog
from accel_drivers.actions import Refused, Unit
from accel_drivers.driver import Machine, PciBusDriver
from accel_drivers.drivers.nvme import cli, erasing, exclusive_access, kernel
from accel_drivers.errors import NoAnswer
from accel_drivers.model import Device, Skipped
from accel_drivers.names import OWNER_CYBORG, custom
from accel_drivers.pci import Function


class NvmeDriver(PciBusDriver):
    def discover(self, machine: Machine) -> Iterator[Device | Skipped]:
        if not machine.selection.replaces_defaults:
            return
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
                yield _describe(machine, card.function)

    def prepare(self, root: Path, units: Sequence[Unit]) -> None:
        """Check that each drive can be erased afterwards, and fail if not. Nothing is changed.

        A problem that a scan cannot see raises DriveError and not Refused, so that the drive is
        withheld. Otherwise it would stay on offer, and fail every build that is sent to it.
        """
        for unit in units:
            try:
                # Skip a drive on vfio-pci: a guest that is running or starting may have it.
                if _is_on_host(root, unit):
                    with exclusive_access.opened(root, unit) as controller:
                        erasing.strongest_method(controller.identify())
            except (Refused, cli.DriveError):
                if _is_on_host(root, unit):
                    raise

    def release(self, root: Path, units: Sequence[Unit]) -> None:
        # Erase in parallel, since each drive may take hours. One failure does not stop the others.
        with ThreadPoolExecutor(max(len(units), 1)) as executor:
            erases = [executor.submit(_erase, root, unit) for unit in units]
        for erase in erases:
            erase.result()


def _is_on_host(root: Path, unit: Unit) -> bool:
    return kernel.function(root, unit.handle.address).driver == kernel.DRIVER


def _erase(root: Path, unit: Unit) -> None:
    address = unit.handle.address
    if unit.never_bound and not unit.ordered:
        return  # No guest had it, and `prepare` changed nothing.
    if not (unit.instance_uuid or unit.ordered):
        exclusive_access.require_blank(root, address)
    exclusive_access.take_back(root, address)
    with exclusive_access.opened(root, unit, patient=True) as controller:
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
        device,
        model=kernel.attribute(drive, "model") or device.model,
        withheld=device.withheld or kernel.sharing(drive) or _unready(drive),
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
    try:
        # Because "/" always exists, `ask` runs this only when scanning the live machine.
        installed = drive.sysfs.ask("nvme-cli", lambda: str(bool(cli.program())), unless_here="/")
    except NoAnswer:
        return None
    return cli.NOT_INSTALLED if installed == "False" else None
