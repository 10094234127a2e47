"""The contract between a driver and the library."""

import abc
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from oslo_config import cfg

from accel_drivers.actions import Cleaner
from accel_drivers.model import Device, Skipped
from accel_drivers.pci import Bus
from accel_drivers.probes import Asker, ask_now
from accel_drivers.selection import Selection, pci_address
from accel_drivers.sysfs import Sysfs


@dataclass(frozen=True)
class Machine:
    """One driver's view of the machine during one scan."""

    #: The driver's entry-point name, which is also its option group and `Device.driver`.
    driver: str
    sysfs: Sysfs
    selection: Selection
    _bus: Callable[[], Bus]
    #: For a fallback driver: the keys that other drivers reported or skipped, with the name of the
    #: driver that did so.
    taken: Mapping[str, str] = field(default_factory=dict)
    #: For a fallback driver: the drivers that could not look.
    failed: frozenset[str] = frozenset()
    #: The driver appends here any warning that is not about one particular device.
    warnings: list[str] = field(default_factory=list)
    #: Gets the answer of a tool that costs too much for every scan. See `accel_drivers.probes`.
    probe: Asker = ask_now
    #: False in the agent, which scans in every pass. It is True in a single scan, such as that of
    #: `accel discover`, where a driver may run tools to find what the agent leaves to `precheck`.
    thorough: bool = True

    @property
    def pci(self) -> Bus:
        """The PCI bus, shared by all drivers. Raises CannotLook if it cannot be listed."""
        return self._bus()


class Driver(abc.ABC):
    """Describes one kind of hardware. It only reads, and keeps nothing between scans."""

    #: The driver's own options. The library adds `include`, `exclude` and the other common ones.
    options: ClassVar[Sequence[cfg.Opt]] = ()
    #: True if `discover` applies `machine.selection` itself, so that `include` can add hardware
    #: that it does not know. Otherwise the library filters what it returns.
    selects: ClassVar[bool] = False
    #: True if the driver runs after the others, and gives up any key that they reported or skipped.
    fallback: ClassVar[bool] = False
    #: The cleaners that `[hardware] clean_command` can name as `builtin:<name>`.
    cleaners: ClassVar[Mapping[str, Cleaner]] = {}

    def __init__(self, settings: Mapping[str, Any]) -> None:
        """`settings` holds the values of its option group. Raise ConfigError for a bad one."""
        self.settings = settings

    @abc.abstractmethod
    def discover(self, machine: Machine) -> Iterable[Device | Skipped]:
        """Every device, and everything seen but not offered. Raise CannotLook if unsure."""

    def programs(self, device: Device) -> Sequence[str]:
        """The programs that a bind may run to prepare or to program the device.

        If `[hardware]` turns that work on, the agent withholds the device while one is missing.
        """
        return ()

    def parse_address(self, text: str) -> str:
        """Normalise a selector's address to the form of `Device.address`, or raise ValueError."""
        try:
            return pci_address(text)
        except ValueError:
            return text


class PciBusDriver(Driver):
    """A driver whose addresses are all PCI addresses, and which selects for itself."""

    selects = True

    def parse_address(self, text: str) -> str:
        return pci_address(text)
