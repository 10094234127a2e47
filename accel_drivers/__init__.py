"""Find the accelerators in a Linux machine.

scanner = Scanner(cfg.ConfigOpts(), BUILT_IN)
for device in scanner.scan(Path("/")).devices:
    print(device.name, device.resource_class, device.unusable)
"""

from accel_drivers.driver import Driver, Machine, PciBusDriver
from accel_drivers.errors import CannotLook, ConfigError, NoAnswer
from accel_drivers.model import Board, Device, Handle, Health, Link, Scan, Shape, Skipped, Verdict
from accel_drivers.names import custom
from accel_drivers.scanning.loader import BUILT_IN, list_options, register_options
from accel_drivers.scanning.roots import open_root
from accel_drivers.scanning.scanner import Scanner
from accel_drivers.sysfs import Sysfs

__all__ = [
    "BUILT_IN",
    "Board",
    "CannotLook",
    "ConfigError",
    "Device",
    "Driver",
    "Handle",
    "Health",
    "Link",
    "Machine",
    "NoAnswer",
    "PciBusDriver",
    "Scan",
    "Scanner",
    "Shape",
    "Skipped",
    "Sysfs",
    "Verdict",
    "custom",
    "list_options",
    "open_root",
    "register_options",
]
