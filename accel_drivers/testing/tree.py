"""Build sysfs trees of made-up machines, in the kernel's layout and formats."""

import itertools
import json
import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from accel_drivers.sysfs import ANSWERS

INTERFACE_ID = "69528db6eb31577a8c3668f9faa081f6"
FUNCTION_ID = "d8424dc4a4a3c413f89e433683f9040b"
EDGE_TPU_IDS = ("1a6e:089a", "18d1:9302")
CONTROLLER = "0000:00:14.0"

_PCI = "sys/bus/pci/devices"
_USB = "sys/bus/usb/devices"
_NEURON_IDS = {"inf1": "7064", "inf2": "7264", "trn1": "7164", "trn2": "7364", "trn3": "7564"}


class Tree:
    """A root that holds `sys/`. Methods that add a device return its address.

    All state is on disk, so `Tree(path)` can also go on changing an existing tree.

    These methods are public:

    - any file or link: `write`, `link`, `set`, `remove`, `set_machine_id`
    - PCI functions: `add_pci`, `add_gpu`, `add_vfs`, `add_filler`, `bind`
    - faults: `set_aer`, `set_responding`
    - mediated devices: `add_vgpu_parent`, `add_mdev_type`, `add_mdev`, `remove_mdev`
    - FPGAs: `add_fpga`, `set_function`, `add_alveo`, `add_n3000`
    - USB: `add_usb_controller`, `add_usb`, `pair_ports`, `add_edge_tpu`, `flip_firmware`
    - Inferentia and Trainium, and what `neuron-ls` says: `add_neuron`, `record_answer`
    """

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        (self.path / _PCI).mkdir(parents=True, exist_ok=True)

    def write(self, path: str | Path, content: object) -> None:
        """Write bytes as they are, and anything else as a line."""
        file = self.path / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else f"{content}\n".encode())

    def link(self, path: str | Path, target: str | Path) -> None:
        """Make a relative link. Both paths are below the root."""
        link = self.path / path
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(os.path.relpath(self.path / target, link.parent))

    def directory(self, address: str) -> Path:
        """The real directory, relative to the root, of a PCI function or a USB device (`2-1`)."""
        link = self.path / (_PCI if address.count(":") == 2 else _USB) / address
        return link.resolve(strict=True).relative_to(self.path.resolve())

    def set(self, address: str, files: Mapping[str, object]) -> None:
        """Write files below a device."""
        directory = self.directory(address)
        for name, content in files.items():
            self.write(directory / name, content)

    def remove(self, address: str) -> None:
        """Unplug a PCI function, or a USB device by the name that adding it returned."""
        directory = self.path / self.directory(address)
        if (directory / "iommu_group").is_symlink():
            (directory / "iommu_group/devices" / address).unlink(missing_ok=True)
        shutil.rmtree(directory)
        for bus in (_PCI, _USB):
            for link in (self.path / bus).glob("*"):
                if not link.exists():
                    link.unlink()

    def set_machine_id(self, machine_id: str) -> None:
        self.write("etc/machine-id", machine_id)

    def add_pci(
        self,
        address: str,
        ids: str,
        pci_class: str = "120000",
        *,
        driver: str | None = None,
        numa_node: int = -1,
        iommu_group: int | bool = True,
        port: str | None = None,
        files: Mapping[str, object] | None = None,
    ) -> str:
        """Add a function.

        `iommu_group` is a number, True for a group of its own, or False for no IOMMU. `port`
        is the address of a bridge to put it behind, which then decides its physical path.
        """
        if port and not (self.path / _PCI / port).exists():
            self.add_pci(port, "8086:2030", "060400", driver="pcieport")
        parent = self.directory(port) if port else Path(f"sys/devices/pci{address[:-5]}")
        self._add_function(parent, address, ids, pci_class, numa_node, iommu_group)
        self.bind(address, driver)
        self.set(address, files or {})
        return address

    def _add_function(
        self, parent: Path, address: str, ids: str, pci_class: str, node: int, group: int | bool
    ) -> None:
        directory = parent / address
        vendor, product = ids.split(":")
        header = bytes.fromhex(product + vendor)[::-1].ljust(64, b"\0")
        files = {"vendor": f"0x{vendor}", "device": f"0x{product}", "class": f"0x{pci_class:0<6}"}
        for name, content in {**files, "numa_node": node, "config": header}.items():
            self.write(directory / name, content)
        self.link(f"{_PCI}/{address}", directory)
        if group is not False:
            # Automatic group numbers start at 1000, to stay clear of those that callers choose.
            own = 1000 + int(address.replace(":", "").replace(".", ""), 16)
            group_directory = f"sys/kernel/iommu_groups/{own if group is True else group}"
            self.link(f"{group_directory}/devices/{address}", directory)
            self.link(directory / "iommu_group", group_directory)

    def bind(self, address: str, driver: str | None) -> None:
        link = self.directory(address) / "driver"
        (self.path / link).unlink(missing_ok=True)
        if driver:
            (self.path / "sys/bus/pci/drivers" / driver).mkdir(parents=True, exist_ok=True)
            self.link(link, f"sys/bus/pci/drivers/{driver}")

    def set_aer(
        self, address: str, *, fatal: int = 0, nonfatal: int = 0, corrected: int = 0
    ) -> None:
        files = {
            "aer_dev_fatal": f"Undefined 0\nTOTAL_ERR_FATAL {fatal}",
            "aer_dev_nonfatal": f"Undefined 0\nTOTAL_ERR_NONFATAL {nonfatal}",
            "aer_dev_correctable": f"RxErr {corrected}\nTOTAL_ERR_COR {corrected}",
        }
        self.set(address, files)

    def set_responding(self, address: str, responding: bool) -> None:
        """A function that fell off the bus keeps its directory, and its `config` is all ones."""
        self.set(address, {"config": (b"\x01" if responding else b"\xff") * 64})

    def add_filler(self, count: int) -> list[str]:
        """Add functions that are no accelerators, in domains from 0100 on."""
        numbers = itertools.count()
        every = (f"{256 + (n >> 8):04x}:00:{n >> 3 & 31:02x}.{n & 7}" for n in numbers)
        unused = (address for address in every if not (self.path / _PCI / address).exists())
        return [self.add_pci(a, "8086:208d", "088000") for a in itertools.islice(unused, count)]

    def add_gpu(self, address: str, ids: str = "10de:1eb8", **options: Any) -> str:
        """Add a GPU, by default a T4. `options` are those of `add_pci`."""
        return self.add_pci(address, ids, options.pop("pci_class", "030200"), **options)

    def add_vfs(self, pf: str, count: int, ids: str | None = None) -> list[str]:
        """Enable VFs, from function 4 of the PF's slot on. They have the PF's IDs by default."""
        directory = self.directory(pf)
        vendor, product, pci_class, node = (
            (self.path / directory / name).read_text().strip().removeprefix("0x")
            for name in ("vendor", "device", "class", "numa_node")
        )
        first = int(pf[-4:-2], 16) * 8 + 4
        vfs = [f"{pf[:-4]}{n >> 3:02x}.{n & 7}" for n in range(first, first + count)]
        for number, vf in enumerate(vfs):
            vf_ids = ids or f"{vendor}:{product}"
            self._add_function(directory.parent, vf, vf_ids, pci_class, int(node), True)
            self.set(vf, {"config": b"\xff" * 4 + bytes(60)})
            self.link(directory.parent / vf / "physfn", directory)
            self.link(directory / f"virtfn{number}", directory.parent / vf)
        self.set(pf, {"sriov_numvfs": count, "sriov_totalvfs": count})
        return vfs

    def add_vgpu_parent(
        self,
        address: str,
        mdev_type: str = "nvidia-222",
        capacity: int = 4,
        *,
        name: str = "GRID T4-4Q",
        ids: str = "10de:1eb8",
        vfs: int = 0,
        **options: Any,
    ) -> str:
        """Add a GPU that fits `capacity` mdevs: on itself, or one on each of its `vfs` VFs."""
        self.add_gpu(address, ids, **{"driver": "nvidia", **options})
        for parent in self.add_vfs(address, vfs) if vfs else [address]:
            self.add_mdev_type(parent, mdev_type, name, 1 if vfs else capacity, capacity)
        return address

    def add_mdev_type(
        self, parent: str, mdev_type: str, name: str, available: int, limit: int | None = None
    ) -> None:
        files = {"name": name, "available_instances": available, "device_api": "vfio-pci"}
        if limit:
            files["description"] = f"num_heads=4, framebuffer=4096M, max_instance={limit}"
        directory = self.directory(parent) / "mdev_supported_types" / mdev_type
        for file, content in {**files, "create": b""}.items():
            self.write(directory / file, content)
        (self.path / directory / "devices").mkdir(exist_ok=True)
        self.link(f"sys/class/mdev_bus/{parent}", self.directory(parent))

    def add_mdev(self, parent: str, uuid: str, mdev_type: str = "nvidia-222") -> None:
        """Do what the kernel does when `uuid` is written to the type's `create`."""
        instance = self.directory(parent) / uuid
        kind = instance.parent / "mdev_supported_types" / mdev_type
        self.write(instance / "remove", b"")
        self.link(instance / "mdev_type", kind)
        self.link(kind / "devices" / uuid, instance)
        self.link(f"sys/bus/mdev/devices/{uuid}", instance)
        self._add_to(kind / "available_instances", -1)

    def remove_mdev(self, uuid: str) -> None:
        link = self.path / "sys/bus/mdev/devices" / uuid
        instance, kind = link.resolve(), (link / "mdev_type").resolve()
        link.unlink()
        (kind / "devices" / uuid).unlink()
        shutil.rmtree(instance)
        self._add_to(kind / "available_instances", 1)

    def _add_to(self, path: Path, change: int) -> None:
        self.write(path, int((self.path / path).read_text()) + change)

    def add_fpga(
        self,
        address: str,
        ids: str = "8086:09c4",
        *,
        interface_id: str | None = INTERFACE_ID,
        function_id: str | None = FUNCTION_ID,
        **options: Any,
    ) -> str:
        """Add an Intel card under the DFL driver, by default a PAC Arria 10."""
        self.add_pci(address, ids, **{"driver": "dfl-pci", **options})
        if interface_id:
            region = "fpga_region/region0/dfl-fme.0/dfl-fme-region.0/fpga_region/region1"
            self.set(address, {f"{region}/compat_id": interface_id})
        if function_id:
            self.set_function(address, function_id)
        return address

    def set_function(self, address: str, function_id: str) -> None:
        """Set the function ID that an Intel card's PF or VF reports, as loading an image does."""
        self.set(address, {"fpga_region/region0/dfl-port.0/afu_id": function_id})

    def add_alveo(
        self,
        address: str,
        *,
        shell: str = "xilinx_u250_gen3x16_xdma_shell_3_1",
        interface_id: str = INTERFACE_ID,
        function_id: str = "00000000-0000-0000-0000-000000000000",
        **options: Any,
    ) -> str:
        """Add a U250: its management function at `address`, and its user function at `.1`."""
        user = address[:-1] + "1"
        self.add_pci(address, "10ee:5004", driver="xclmgmt", **options)
        self.add_pci(user, "10ee:5005", driver="xocl", **options)
        self.set(address, {"mgmt_pf": b"", "ready": 1})
        self.set(user, {"user_pf": b"", "ready": "0x1", "rom.u.0/VBNV": shell})
        self.set(user, {"interface_uuids": interface_id, "xclbinuuid": function_id})
        return address

    def add_n3000(self, bus: int = 0x60, second: str = "8086:0b32") -> list[str]:
        """Add an N3000 on this bus and the next five. Returns its FPGA's endpoints and its NICs."""
        switch = f"0000:{bus:02x}:00.0"
        self.add_pci(switch, "10b5:8747", "060400", port=f"0000:00:{bus >> 3:02x}.0")
        nic = ("8086:0d58", "020000", "i40e")
        parts = [nic, ("8086:0b30", "120000", "dfl-pci"), nic, (second, "120000", None)]
        addresses = []
        for number, (ids, pci_class, driver) in enumerate(parts):
            port = f"0000:{bus + 1:02x}:{8 + number:02x}.0"
            self.add_pci(port, "10b5:8747", "060400", driver="pcieport", port=switch)
            address = f"0000:{bus + 2 + number:02x}:00.0"
            addresses.append(self.add_pci(address, ids, pci_class, driver=driver, port=port))
        return addresses[1::2] + addresses[::2]

    def add_neuron(
        self,
        family: str = "inf1",
        count: int = 4,
        *,
        addresses: Sequence[str] = (),
        indexed: bool = True,
        **options: Any,
    ) -> list[str]:
        """Add `inf1`, `inf2`, `trn1`, `trn2` or `trn3` chips, and return them in index order.

        Inf1 chips end at 00:1f.0. The others are not in address order, as on real machines,
        and with `indexed` the tree records what `neuron-ls` would say about them.
        """
        if not addresses and family == "inf1":
            addresses = [f"0000:00:{slot:02x}.0" for slot in range(32 - count, 32)]
        elif not addresses:
            addresses = [f"0000:{0xE0 + (index * 7 + 3) % 16:02x}:00.0" for index in range(count)]
        for address in addresses:
            self.add_pci(address, f"1d0f:{_NEURON_IDS[family]}", "088000", **options)
        if indexed and family != "inf1":
            self.record_answer("neuron-ls", neuron_ls_output(addresses))
        return list(addresses)

    def record_answer(self, tool: str, output: str) -> None:
        """Set what a vendor's tool says about this tree. No tool is run for it after that."""
        self.write(f"{ANSWERS}/{tool}", output)

    def add_usb_controller(
        self,
        controller: str = CONTROLLER,
        buses: tuple[int, int] = (1, 2),
        peers: Mapping[int, int] | None = None,
    ) -> str:
        """Add an xHCI controller: a PCI address, or a path below `sys/devices/platform`.

        `buses` are its USB 2 and USB 3 bus numbers. `peers` maps USB 2 ports to the USB 3 ports
        of the same sockets, and by default pairs equal numbers from 1 to 8.
        """
        directory = Path("sys/devices/platform", controller)
        if controller.count(":") == 2:
            if not (self.path / _PCI / controller).exists():
                self.add_pci(controller, "8086:a36d", "0c0330", driver="xhci_hcd")
            directory = self.directory(controller)
        for bus, product, speed in zip(buses, ("0002", "0003"), (480, 5000), strict=True):
            self._add_usb_node(directory / f"usb{bus}", f"1d6b:{product}", bus, speed, "09")
        for slow, fast in ({n: n for n in range(1, 9)} if peers is None else peers).items():
            self.pair_ports(f"{buses[0]}-{slow}", f"{buses[1]}-{fast}")
        return controller

    def pair_ports(self, one: str, other: str) -> None:
        """Make two ports, named like the devices that would sit in them, one socket."""
        self.link(self._port(one) / "peer", self._port(other))
        self.link(self._port(other) / "peer", self._port(one))

    def _port(self, name: str) -> Path:
        bus, _, chain = name.partition("-")
        above, _, number = chain.rpartition(".")
        hub = f"{bus}-{above}" if above else f"usb{bus}"
        port = self.directory(hub) / f"{bus}-{above or 0}:1.0" / f"{hub}-port{number}"
        (self.path / port).mkdir(parents=True, exist_ok=True)
        return port

    def add_usb(
        self, name: str, ids: str, *, hub: bool = False, files: Mapping[str, object] | None = None
    ) -> str:
        """Plug a device in at a kernel name such as `2-1` or `1-3.2`, and return that name.

        In a tree without USB this first adds the default controller, with buses 1 and 2.
        """
        if not (self.path / _USB).exists():
            self.add_usb_controller()
        bus = int(name.partition("-")[0])
        port = self._port(name)
        speed = int((self.path / _USB / f"usb{bus}/speed").read_text())
        self._add_usb_node(port.parent.parent / name, ids, bus, speed, "09" if hub else "00")
        self.link(self.directory(name) / "port", port)
        self.set(name, files or {})
        return name

    def _add_usb_node(self, directory: Path, ids: str, bus: int, speed: int, kind: str) -> None:
        files = dict(zip(("idVendor", "idProduct"), ids.split(":"), strict=True))
        numbers = {"busnum": bus, "devnum": self._next_devnum(bus), "speed": speed}
        for name, content in {**files, **numbers, "bDeviceClass": kind, "authorized": 1}.items():
            self.write(directory / name, content)
        self.link(f"{_USB}/{directory.name}", directory)

    def _next_devnum(self, bus: int) -> int:
        files = itertools.chain(
            *((self.path / _USB).glob(f"{name}/devnum") for name in (f"usb{bus}", f"{bus}-*"))
        )
        return max((int(file.read_text()) for file in files), default=0) + 1

    def add_edge_tpu(self, name: str = "2-1", *, running: bool = False) -> str:
        """Plug in a Coral stick. At `2-1` its key is `usb:0000:00:14.0-1`."""
        return self.add_usb(name, EDGE_TPU_IDS[running])

    def flip_firmware(self, name: str = "2-1") -> None:
        """Re-enumerate an Edge TPU with its other IDs and a new device number."""
        vendor = (self.path / _USB / name / "idVendor").read_text().strip()
        new_vendor, new_product = EDGE_TPU_IDS[vendor == EDGE_TPU_IDS[0][:4]].split(":")
        devnum = self._next_devnum(int(name.partition("-")[0]))
        self.set(name, {"idVendor": new_vendor, "idProduct": new_product, "devnum": devnum})


def neuron_ls_output(addresses: Sequence[str]) -> str:
    """What `neuron-ls --json-output` prints for chips at these addresses, in index order."""
    return json.dumps([{"neuron_device": i, "bdf": a} for i, a in enumerate(addresses)])
