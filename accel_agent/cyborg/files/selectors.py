"""The drivers and selectors that offer what Cyborg's did, and no more.

Each of Cyborg's JSON entries becomes a pattern, which selects only the functions that it matches.
An entry with an interface's name can be converted only on the host, with --root.
"""

import contextlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from accel_agent.config.checks import cyborg_names
from accel_agent.config.file_reader import Setting
from accel_agent.cyborg.config_file import CannotCarry, CyborgFiles
from accel_agent.cyborg.files import device_specs
from accel_agent.cyborg.files.device_specs import Spec
from accel_drivers import BUILT_IN, catalog
from accel_drivers.model import Scan
from accel_drivers.names import custom
from accel_drivers.pci import Bus, Function

_QAT, _QAT_VF = "8086:37c8", "8086:37c9"
#: Cyborg's drivers that have no options: the IDs that each selects, and its PCI classes, if any.
_FIXED = {
    "huawei_ascend_driver": (["19e5:d100"], ()),
    "inspur_fpga_driver": ([catalog.INSPUR], ("1200",)),
    "inspur_nvme_ssd_driver": ([catalog.INSPUR], ("0108",)),
    "intel_fpga_driver": (["8086:09c4"], ()),
    "intel_qat_driver": ([_QAT], ()),
}
_NICS = ("8086:1572", "8086:158a", "8086:158b")
#: The only section of NIC settings that Cyborg reads, whatever else `enabled_nic_types` names.
_NIC_GROUP = "x710_static"
#: Keys of Nova's device_spec that people copy into cyborg.conf's lists of devices. They had no
#: effect in Cyborg, so they are not converted.
_TAGS = ("physical_network", "trusted", "managed", "remote_managed", "resource_class", "traits")
_ERASING = ("clear_action", "clear_strategy")
#: The only form of address that worked in Cyborg, which compared it as text with the kernel's.
_ADDRESS = re.compile(r"[0-9a-f]{4}:[0-9a-f]{2}:[01][0-9a-f]\.[0-7]")
_NEEDS_HOST = "run this on the compute node, with --root /"


class Selectors:
    def __init__(self, source: CyborgFiles, bus: Bus | None) -> None:
        self._source = source
        self._bus = bus
        self._functions = list(bus or ())
        #: The values of our list options so far, by section and option.
        self._lists: dict[tuple[str, str], list[str]] = defaultdict(list)
        #: The addresses that Cyborg offered on this host.
        self._offered: set[str] = set()
        self._whitelisted: list[Spec] = []
        readers: Mapping[str, Callable[[], None]] = {
            "intel_nic_driver": self._nics,
            "mdev_driver": self._mdevs,
            "nvidia_gpu_driver": self._gpus,
            "nvme_driver": self._drives,
            "pci_driver": self._whitelist,
            "xilinx_fpga_driver": self._alveos,
        }
        enabled = source.last("agent", "enabled_drivers")
        with self._about(enabled or "[agent] enabled_drivers"):
            for name in dict.fromkeys(source.items(enabled)):
                with self._about(f"{enabled}: {name}"):
                    if name in _FIXED:
                        self._fixed(cyborg_names.DRIVERS[name], *_FIXED[name])
                    else:
                        readers.get(name, _no_such_driver)()
        # Once `include` has a pattern, naming a PF no longer selects its VFs, so name them too.
        if self._whitelisted and _QAT in self._lists["pci", "include"]:
            self._lists["pci", "include"].append(_QAT_VF)
        self._advise()

    def options(self) -> dict[tuple[str, str], list[str]]:
        lists = {key: list(dict.fromkeys(values)) for key, values in self._lists.items() if values}
        # Enable only the drivers with a list, since without `include` a driver offers all that it
        # knows. If there is none, enable `mdev`, which offers nothing without `types`.
        drivers = [d for d in BUILT_IN if (d, "types" if d == "mdev" else "include") in lists]
        ours = {key: values for key, values in lists.items() if key[0] in drivers}
        return {("agent", "enabled_drivers"): drivers or ["mdev"], **ours}

    def exclude_extra(self, scan: Scan) -> None:
        """Exclude the scanned devices that Cyborg did not offer, such as cards of other classes."""
        for device in scan.devices:
            own = {device.address, *(handle.address for handle in device.handles)}
            if not self._offered.intersection(own):
                self._lists[device.driver, "exclude"].append(device.address)

    def name_missing(self, scan: Scan) -> None:
        """Report each function that Cyborg offered, and that would be missing or withheld here."""
        reasons = {skipped.key: skipped.reason for skipped in scan.skipped}
        holders = {part: device for device in scan.devices for part in device.aliases}
        for pf in self._functions:  # Offering its VFs does not replace a whitelisted PF.
            if pf.virtfns and any(spec.matches(pf) for spec in self._whitelisted):
                holders.pop(pf.address, None)
        holders |= {device.address: device for device in scan.devices}
        for address in sorted(self._offered):
            if device := holders.get(address):
                reason = device.withheld or device.host_use
            else:
                reason = reasons.get(f"pci:{address}", "no driver finds it")
            if reason:
                self._source.lose(f"{address}, which Cyborg offered", reason)

    @contextlib.contextmanager
    def _about(self, setting: Setting | str) -> Iterator[None]:
        try:
            yield
        except CannotCarry as error:
            self._source.lose(setting, error)

    def _present(self, matches: Callable[[Function], bool]) -> list[Function]:
        """Return the host's functions that match, and note them as ones that Cyborg offered."""
        found = list(filter(matches, self._functions))
        self._offered.update(function.address for function in found)
        return found

    def _fixed(self, driver: str, ids: Sequence[str], classes: Sequence[str]) -> None:
        self._lists[driver, "include"] += ids
        for function in self._present(
            lambda f: (f.ids in ids or f.vendor in ids) and (not classes or f.pci_class in classes)
        ):
            self._offered.update(function.virtfns)

    def _alveos(self) -> None:
        """Select Alveos by ID, since the vendor alone matches any board with a Xilinx chip."""
        found = self._present(lambda f: (f.vendor, f.pci_class) == (catalog.XILINX, "1200"))
        self._lists["fpga", "include"] += [f.ids for f in found] if self._bus else catalog.ALVEOS

    def _gpus(self) -> None:
        source = self._source
        types: dict[str, str] = {}
        for kind in source.items(source.last("gpu_devices", "enabled_vgpu_types")):
            group = f"vgpu_{kind}".lower()
            if not (addresses := self._addresses(source.last(group, "device_addresses"))):
                raise CannotCarry(f"[{group}] device_addresses is not set")
            if any(types.setdefault(address, kind) != kind for address in addresses):
                raise CannotCarry(f"an address in [{group}] has another type as well")
        self._fixed("gpu", [catalog.NVIDIA], ("0300", "0302"))
        by_gpu = defaultdict(set)
        for address, kind in types.items():
            function = self._bus and self._bus.get(address)
            if not self._bus and not address.endswith(".0"):
                # This is a VF, and only the host can tell its GPU. Exclude the likely one, function
                # 00.0 on the same bus, so that it is not offered whole by mistake.
                source.lose(f"the vGPU on {address}", f"to find the VF's GPU, {_NEEDS_HOST}")
                self._lists["gpu", "exclude"].append(f"{address[:-4]}00.0")
            else:
                by_gpu[(function and function.physfn) or address].add(kind)
        for address, kinds in by_gpu.items():
            if len(kinds) > 1:
                source.lose(f"the vGPUs on {address}", "its VFs have several types; choose one")
                self._lists["gpu", "exclude"].append(address)
                continue
            self._lists["gpu", "vgpu_types"].append(f"{address}={_word(*kinds)}")
            if address not in types and self._bus and (gpu := self._bus.get(address)):
                self._lists["gpu", "exclude"] += sorted(set(gpu.virtfns).difference(types))

    def _whitelist(self) -> None:
        if exclusions := self._source.last("pci", "exclude_list"):
            raise CannotCarry(
                f"{exclusions} would be lost: write [pci] include and exclude by hand"
            )
        for setting, entry in self._entries("pci", "passthrough_whitelist"):
            with self._about(setting):
                spec = device_specs.parse(entry, _TAGS)
                self._select(setting, "pci", spec, spec.matches)
                self._whitelisted.append(spec)

    def _drives(self) -> None:
        for setting, entry in self._entries("nvme", "device_spec"):
            with self._about(setting):
                spec = device_specs.parse(entry, _ERASING)
                if any(entry.get(key, "auto") != "auto" for key in _ERASING):
                    raise CannotCarry("here a drive's strongest erase is used, whichever that is")
                self._select(setting, "nvme", spec, _drives_of(spec))

    def _select(
        self, setting: Setting, driver: str, spec: Spec, matches: Callable[[Function], bool]
    ) -> None:
        if not (spec.vendor or spec.product or spec.address or spec.interface):
            raise CannotCarry("it selects every device, the host's own included")
        found = self._present(matches)
        if not (selectors := spec.patterns()):
            if not self._bus:
                raise CannotCarry(
                    f"an entry has an interface's name or a wide regex: {_NEEDS_HOST}"
                )
            selectors = [f"{function.ids}@{function.address}" for function in found]
        if self._bus and not found:
            self._source.notes.append(f"{setting} has an entry that matches nothing here")
        self._lists[driver, "include"] += selectors

    def _mdevs(self) -> None:
        taken = set()
        for setting, entry in self._entries("mdev", "device_spec"):
            with self._about(setting):
                if "max_instances" in entry:
                    raise CannotCarry("a card offers all the mdevs that it has room for")
                spec = device_specs.parse(entry, ("mdev_type", "resource_class", "traits"))
                kind, traits = _word(entry.get("mdev_type")), entry.get("traits") or []
                traits = traits.split(",") if isinstance(traits, str) else traits
                names = {
                    "types": [kind],
                    "traits": list(map(_word, traits if isinstance(traits, list) else [traits])),
                    "resource_classes": [_word(c) for c in [entry.get("resource_class")] if c],
                }
                address = ",".join(spec.patterns()).removeprefix("*@")
                if not _ADDRESS.fullmatch(address):
                    raise CannotCarry("an entry needs the whole address of one card, and no IDs")
                if address in taken:
                    raise CannotCarry(
                        f"{address} keeps its first type, as types share its capacity"
                    )
                taken.add(address)
                self._present(spec.matches)
                for option, values in names.items():
                    self._lists["mdev", option] += [f"{address}={value}" for value in values]

    def _nics(self) -> None:
        source = self._source
        named: list[str] = []
        networks: dict[str, str] = {}
        functions: dict[str, str] = {}
        if _NIC_GROUP in source.items(source.last("nic_devices", "enabled_nic_types")):
            named = self._addresses(source.last(_NIC_GROUP, "device_addresses"))
            networks = self._by_interface(source.last(_NIC_GROUP, "physical_device_mappings"))
            functions = self._by_interface(source.last(_NIC_GROUP, "function_device_mappings"))
        if not self._bus:
            self._lists["nic", "include"] += [] if named else _NICS
            raise CannotCarry(f"NICs need their networks by address: {_NEEDS_HOST}")
        for pf in (function for function in self._functions if function.ids in _NICS):
            units = pf.virtfns or [pf.address]
            is_whole = not named or pf.address in named
            if not (chosen := [unit for unit in units if is_whole or unit in named]):
                continue
            self._offered.update(chosen)
            self._lists["nic", "include"] += [pf.address] if is_whole else chosen
            for name in device_specs.interfaces(pf)[:1]:
                if network := networks.get(name):
                    self._lists["nic", "physical_networks"].append(f"{pf.address}={network}")
                if function := functions.get(name):
                    self._lists["nic", "traits"].append(f"{pf.address}={custom(function)}")
        # Report the interfaces that were not found. A NIC that is passed through to a guest has no
        # interface on the host.
        known = {
            name for f in self._functions if f.ids in _NICS for name in device_specs.interfaces(f)
        }
        for name in sorted({*networks, *functions} - known):
            source.lose(f"[{_NIC_GROUP}]", f"none of the NICs here has the interface {name}")

    def _by_interface(self, setting: Setting | None) -> dict[str, str]:
        """Parse `physnet1:eth2|eth3, physnet2:eth4` into {"eth2": "physnet1", ...}."""
        result: dict[str, str] = {}
        for item in self._source.items(setting):
            name, colon, interfaces = item.partition(":")
            if not colon:
                raise CannotCarry(f"{setting} has {item!r}, which is not NAME:INTERFACE")
            for interface in filter(None, map(str.strip, interfaces.split("|"))):
                result.setdefault(interface, _word(name))
        return result

    def _addresses(self, setting: Setting | None) -> list[str]:
        addresses = self._source.items(setting)
        if wrong := [address for address in addresses if not _ADDRESS.fullmatch(address)]:
            raise CannotCarry(f"{setting} has {wrong[0]!r}; Cyborg needs the form 0000:3b:00.0")
        return addresses

    def _entries(self, section: str, name: str) -> Iterable[tuple[Setting, dict[str, Any]]]:
        """The option's JSON entries.

        If one value cannot be parsed, none is converted, since Cyborg's driver failed on it too.
        """
        entries = []
        for setting in self._source.every(section, name):
            try:
                entries += [(setting, e) for e in device_specs.entries(self._source.text(setting))]
            except CannotCarry as error:
                raise CannotCarry(f"{setting}: {error}") from None
        if len(entries) > device_specs.MOST_ENTRIES:
            raise CannotCarry(
                f"[{section}] {name} has more than {device_specs.MOST_ENTRIES} entries"
            )
        return entries

    def _advise(self) -> None:
        options, notes = self.options(), self._source.notes
        if len(options) == 1:
            notes.append("No devices are selected, so only `mdev` is enabled, with no types")
        if ("gpu", "vgpu_types") in options or ("mdev", "types") in options:
            notes.append("For the agent to create and remove mdevs, set [hardware] manage_mdevs")
        if ("nvme", "include") in options:
            self._source.lose(
                "[nvme] include",
                "the drives are withheld until [hardware] driver_work = nvme, which erases them. "
                "First exclude each drive that must not be erased",
            )
        if not self._bus and self._whitelisted:
            self._advise_on_whitelist(options)

    def _advise_on_whitelist(self, options: Mapping[tuple[str, str], Sequence[str]]) -> None:
        self._source.notes.append(
            "A whitelisted function is not offered while the host uses it, or while it has VFs. "
            f"To compare the result with Cyborg's, {_NEEDS_HOST}"
        )
        included = [f"{s.vendor}:{s.product or '*'}" for s in self._whitelisted if s.vendor]
        # While the `gpu` or `fpga` driver is enabled, the `pci` driver gets no card of that kind,
        # not even one that the other driver does not offer.
        kinds = {
            "gpu": (catalog.AMD, *catalog.GPUS),
            "fpga": (catalog.XILINX, *catalog.INTEL_FPGAS),
        }
        for driver, kind in kinds.items():
            own = options.get((driver, "include"), ())
            for ids in included if own else ():
                if (ids in kind or ids[:4] in kind) and ids not in own and ids[:4] not in own:
                    self._source.lose(f"[pci] include, for {ids}", f"move it to [{driver}] include")


def _drives_of(spec: Spec) -> Callable[[Function], bool]:
    return lambda function: function.pci_class == "0108" and spec.matches(function)


def _word(text: object) -> str:
    """The text as one item for our lists. Text that would be read as several items is refused."""
    if not isinstance(text, str) or not re.fullmatch(r"\w[\w./+-]*", text.strip()):
        raise CannotCarry(f"{text!r} is not a name")
    return text.strip()


def _no_such_driver() -> None:
    raise CannotCarry("there is no such driver here")
