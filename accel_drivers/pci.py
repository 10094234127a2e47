"""The PCI bus, listed once in a scan. Beyond vendor and class, only what is asked for is read."""

import functools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Generic, TypeVar

from accel_drivers.errors import CannotLook
from accel_drivers.selection import Target
from accel_drivers.sysfs import Sysfs, matcher

DEVICES = "sys/bus/pci/devices"
ADDRESS = r"[0-9a-f]{4,8}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]"
CPU_VENDORS = ("8086", "1022")

#: Host bridges, ports, system peripherals and performance counters.
_UNCORE_CLASSES = ("0600", "0604", "0880", "1101")
_is_address = re.compile(ADDRESS).fullmatch
_ROOT_BUS = re.compile(r"pci([0-9a-f]{4,8}:[0-9a-f]{2})")
_MODALIAS = re.compile(r"pci:v0000(\w{4})d0000(\w{4})sv\w{8}sd\w{8}bc(\w\w)sc(\w\w)", re.ASCII)
#: The classes of PCI-to-PCI bridges. VFIO accepts these in a guest's IOMMU group even with a driver
#: bound, unlike host and ISA bridges.
_PCI_BRIDGES = ("0604", "0607", "0609")
_T = TypeVar("_T")


class _lazy(Generic[_T]):
    """Like cached_property, but without Python 3.11's lock, by which one hung read blocks all."""

    def __init__(self, compute: Callable[[Any], _T]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: object, owner: type) -> _T:
        if instance is None:
            return self  # type: ignore[return-value]
        value = instance.__dict__[self._compute.__name__] = self._compute(instance)
        return value


def address_order(address: str) -> tuple[int, str]:
    """A sort key that puts wide domains last."""
    return len(address), address


def physical_path(components: Iterable[str]) -> str | None:
    """The root bus and each hop's slot, which stay when the buses behind bridges renumber."""
    path: list[str] = []
    for component in components:
        if not path and (root := _ROOT_BUS.fullmatch(component)):
            path.append(root[1])
        elif path and _is_address(component):
            if len(path) == 1 and component[:-5] != path[0]:
                return None  # The tree leaves out the bridges.
            path.append(component[-4:])
    return "/".join(path) if len(path) > 1 else None


class Function:
    """One PCI function. IDs are lower-case hex, and empty if they cannot be read."""

    def __init__(self, sysfs: Sysfs, address: str) -> None:
        self.sysfs = sysfs
        self.address = address
        self.directory = directory = f"{DEVICES}/{address}"
        self.vendor = sysfs.hex(f"{directory}/vendor") or self._from_modalias[0]
        #: Class and subclass, such as `0302`.
        self.pci_class = (sysfs.hex(f"{directory}/class", 6) or self._from_modalias[2])[:4]
        #: Whether the function is a part of the CPU, as most of a server's are. A scan reads
        #: nothing more about those.
        self.is_uncore = self.pci_class in _UNCORE_CLASSES and self.vendor in CPU_VENDORS

    @_lazy
    def product(self) -> str:
        return self.sysfs.hex(f"{self.directory}/device") or self._from_modalias[1]

    @_lazy
    def ids(self) -> str:
        return f"{self.vendor}:{self.product}"

    def text(self, name: str) -> str | None:
        return self.sysfs.text(f"{self.directory}/{name}")

    def number(self, name: str) -> int | None:
        return self.sysfs.number(f"{self.directory}/{name}")

    def has(self, name: str) -> bool:
        return self.sysfs.exists(f"{self.directory}/{name}")

    def find(self, *patterns: str) -> list[str]:
        return self.sysfs.find(self.directory, *patterns)

    @property
    def key(self) -> str:
        return f"pci:{self.address}"

    @property
    def slot(self) -> str:
        return self.address[:-2]

    @_lazy
    def _from_modalias(self) -> tuple[str, str, str]:
        found = _MODALIAS.search((self.text("modalias") or self.text("uevent") or "").lower())
        if not found or "".join(found.groups()).strip("0123456789abcdef"):
            return "", "", ""
        return found[1], found[2], found[3] + found[4]

    @property
    def target(self) -> Target:
        return Target((self.address,), (self.ids,))

    @property
    def is_bridge(self) -> bool:
        # "Other bridge" is what an NVSwitch calls itself, and that can be given to a guest.
        return self.pci_class.startswith("06") and self.pci_class != "0680"

    @_lazy
    def driver(self) -> str | None:
        if name := self.sysfs.link_name(f"{self.directory}/driver"):
            return name
        found = re.search(r"^DRIVER=([\w.-]+)", self.text("uevent") or "", re.MULTILINE)
        return found[1] if found else None

    @property
    def on_vfio(self) -> bool:
        return "vfio" in (self.driver or "")

    @property
    def on_uio(self) -> bool:
        """Whether a program of the host drives it through UIO, as DPDK and SPDK do."""
        # bnx2 offers UIO beside its network interface, and still drives the function itself.
        return "uio" in (self.driver or "") or bool(self.find("uio") and not self.find("net"))

    @property
    def is_open(self) -> bool:
        # VFIO enables a function when it is opened, and disables it when it is closed.
        return self.on_vfio and bool(self.number("enable"))

    @property
    def parked(self) -> bool:
        """Whether the function is bound to vfio-pci or pci-stub, which keep it for guests."""
        return self.on_vfio or self.driver == "pci-stub"

    @_lazy
    def numa_node(self) -> int | None:
        node = self.number("numa_node")
        return node if node is not None and 0 <= node < 65536 else None

    @_lazy
    def iommu_group(self) -> str | None:
        name = self.sysfs.link_name(f"{self.directory}/iommu_group")
        return name if name and name.isascii() and name.isdigit() else None

    @_lazy
    def physfn(self) -> str | None:
        """The address of its PF, if it is a VF."""
        name = self.sysfs.link_name(f"{self.directory}/physfn")
        return name if name and name != self.address and _is_address(name) else None

    @_lazy
    def virtfns(self) -> list[str]:
        """The addresses of its VFs. Reading `sriov_numvfs` instead could block."""
        names = (self.sysfs.link_name(path) for path in self.find(r"virtfn\d+"))
        return [name for name in names if name and name != self.address and _is_address(name)]

    @_lazy
    def _ancestry(self) -> list[str]:
        return (self.sysfs.link(self.directory) or "").split("/")

    @_lazy
    def path(self) -> str | None:
        path = physical_path(self._ancestry)
        if path and self.physfn and self.physfn[:-5] != self.address[:-5]:
            # A PF with many VFs puts some on the following buses, where slot numbers repeat. Add
            # the distance from the PF's bus, to keep the path unique.
            return f"{path}+{int(self.address[-7:-5], 16) - int(self.physfn[-7:-5], 16)}"
        return path

    @property
    def bridge(self) -> str | None:
        """The address of the bridge above it."""
        above = self._ancestry[-2:-1]
        return above[0] if above and _is_address(above[0]) else None

    @_lazy
    def bridges(self) -> list[str]:
        """The addresses of all bridges above it, the nearest first."""
        return [name for name in self._ancestry[-2::-1] if _is_address(name)]

    @_lazy
    def header(self) -> bytes:
        """The start of its config space. Empty if that cannot be read without waking it."""
        return b"" if self.asleep else self.sysfs.data(f"{self.directory}/config", 16) or b""

    @_lazy
    def asleep(self) -> bool:
        """Whether the function is suspended.

        Reading `config`, the link or a sensor would wake it.
        """
        status = self.text("power/runtime_status")
        if status in ("suspended", "suspending", "resuming"):
            return True
        # D3cold alone proves nothing: the kernel also reports it for a card that stopped answering.
        return status not in ("active", "error") and self.text("power_state") in ("D3hot", "D3cold")


class _Scanned(Function):
    """A function during one scan, in which its directory is listed only once."""

    @_lazy
    def _entries(self) -> list[str]:
        return self.sysfs.names(self.directory)

    def find(self, *patterns: str) -> list[str]:
        found = []
        for name in filter(matcher(patterns[0]), self._entries):
            found += self.sysfs.find(f"{self.directory}/{name}", *patterns[1:])
        return found

    def text(self, name: str) -> str | None:
        return None if self._lacks(name) else super().text(name)

    def has(self, name: str) -> bool:
        return not self._lacks(name) and super().has(name)

    def _lacks(self, path: str) -> bool:
        """Whether the cached listing lacks the path. False if the directory has not been listed."""
        entries = vars(self).get("_entries")
        return bool(entries and path.partition("/")[0] not in entries)


class Bus:
    """All PCI functions, in address order."""

    def __init__(self, sysfs: Sysfs) -> None:
        try:
            addresses = sorted(sysfs.listing(DEVICES, ADDRESS), key=address_order)
        except OSError as error:
            raise CannotLook(f"cannot list {DEVICES}: {error.strerror}") from None
        self._sysfs = sysfs
        self._functions: dict[str, Function] = {a: _Scanned(sysfs, a) for a in addresses}
        self._groups: dict[str, list[Function]] = {}
        self._answers: dict[tuple[object, Function], Any] = {}
        #: Reads a file that concerns all functions, such as a module's parameter, once a scan.
        self.setting = functools.cache(sysfs.text)

    def __iter__(self) -> Iterator[Function]:
        return iter(self._functions.values())

    def get(self, address: str | None) -> Function | None:
        return self._functions.get(address or "")

    def once(self, question: Callable[["Bus", Function], _T], function: Function) -> _T:
        """Ask only once in a scan, as about a PF whose 64 VFs all need the answer."""
        if (question, function) not in self._answers:
            self._answers[question, function] = question(self, function)
        answer: _T = self._answers[question, function]
        return answer

    def siblings(self, function: Function) -> list[Function]:
        """The other functions in its slot, without VFs."""
        in_slot = self._by_slot[function.slot]
        return [other for other in in_slot if other is not function and not other.physfn]

    def iommu_members(self, function: Function) -> list[Function]:
        """The functions in its IOMMU group, itself included, without PCI-to-PCI bridges."""
        group = function.iommu_group
        if group is None:
            return []
        if group not in self._groups:
            names = self._sysfs.names(f"{function.directory}/iommu_group/devices", ADDRESS)
            members = [m for m in map(self.get, names) if m] or self._by_group[group]
            self._groups[group] = [each for each in members if each.pci_class not in _PCI_BRIDGES]
        return self._groups[group]

    def below(self, bridge: str) -> list[Function]:
        """The functions behind a bridge, at any depth, without bridges and VFs."""
        return self._by_bridge.get(bridge, [])

    @_lazy
    def _by_slot(self) -> dict[str, list[Function]]:
        found = defaultdict(list)
        for function in self:
            found[function.slot].append(function)
        return found

    @_lazy
    def _by_bridge(self) -> dict[str, list[Function]]:
        found = defaultdict(list)
        for function in self:
            if function.bridges and not function.is_bridge and not function.physfn:
                for bridge in function.bridges:
                    found[bridge].append(function)
        return found

    @_lazy
    def _by_group(self) -> dict[str | None, list[Function]]:
        """The functions by IOMMU group, for a copied tree that lacks `sys/kernel/iommu_groups`."""
        groups = defaultdict(list)
        for function in self:
            groups[function.iommu_group].append(function)
        return groups
