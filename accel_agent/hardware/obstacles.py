"""Find, before a tenant comes, what would keep the agent from its work on a device.

The agent applies this to each scan, and `accel discover` shows the same reasons.
"""

from collections.abc import Mapping
from pathlib import Path

from accel_agent.hardware import cleaners, driver_work, mdevs
from accel_agent.hardware.settings import Settings
from accel_drivers import Device, Driver, commands
from accel_drivers.actions import Programs


def mark(root: Path, settings: Settings, drivers: Mapping[str, Driver], device: Device) -> Device:
    device = driver_work.with_obstacle(device, settings.driver_work, drivers)
    if not settings.manage_mdevs:
        device = mdevs.withhold_if_reused(device)
    owner = drivers.get(device.driver)
    if owner and (device.driver_work or (settings.program_fpgas and isinstance(owner, Programs))):
        remedies = filter(None, map(commands.remedy, owner.programs(device)))
        device = device.withholding(*(f"a bind needs a program: {each}" for each in remedies))
    return cleaners.mark(root, settings, drivers, device)
