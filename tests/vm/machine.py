"""A QEMU guest with Debian's kernel and systemd, which reaches only the ports that it is given."""

import json
import socket
import time
from uuid import uuid4

from tests.support.processes import CHECKOUT, LOOPBACK, Process, wait_until
from tests.vm.devices import EdgeTpu
from tests.vm.image import GUEST_FILES

#: Where the guest finds the host's forwarded ports.
HOST_ADDRESS = "10.0.2.100"
#: The CPU is emulated, and the host may be busy.
PATIENCE = 600
#: Slot to the address of the card in it.
PCI_SLOTS = {1: "0000:01:00.0", 2: "0000:02:00.0", 3: "0000:03:00.0"}
#: Two NVMe drives of one model. The first has two namespaces, and multipath names.
TENANTS_DRIVE, HOSTS_DRIVE = "0000:04:00.0", "0000:05:00.0"
#: A device with Advanced Error Reporting, alone below its root port. No driver offers it unasked.
AER_DEVICE, AER_PORT = "0000:06:00.0", "0000:00:13.0"
NAMESPACE_BYTES = 40 << 20
USB_CONTROLLER = "0000:00:05.0"
EDGE_TPU_PATH = "/sys/bus/usb/devices/2-1"
UNITS = "/etc/systemd/system"

_RESET_EDGE_TPU = f"""
node=/dev/$(sed -n s/DEVNAME=//p {EDGE_TPU_PATH}/uevent)
python3 -Sc "import fcntl, os; fcntl.ioctl(os.open('$node', os.O_RDWR), 0x5514)" || true
"""

# It waits by itself, since on a busy host udev outlasts systemd's patience with device units.
_SHELL_UNIT = """
[Service]
ExecStartPre=sh -c 'until [ -e /dev/virtio-ports/shell ]; do sleep 2; done'
ExecStartPre=sh -c 'until busybox ifconfig eth0 10.0.2.15 netmask 255.255.255.0; do sleep 2; done'
ExecStart=python3 -S /usr/local/lib/shell.py
"""
# Debian's packages make these while they are configured, which the image's never were.
_LIBVIRT_USERS = "g libvirt -\ng kvm -\nu libvirt-qemu - - /var/lib/libvirt\n"


class Machine:
    """It starts to boot when it is made, and `with` waits until it takes commands."""

    def __init__(self, image, directory, host_ports, name="guest"):
        self.name = name
        self.console = directory / "console.log"
        #: The files that hold the drives' namespaces.
        self.media = {each: directory / f"{each}.img" for each in ("tenant1", "tenant2", "host")}
        for file in self.media.values():
            file.write_bytes(bytes(NAMESPACE_BYTES))
        self._image, self._directory, self._host_ports = image, directory, host_ports
        self._initramfs = image.make_initramfs(directory, self._files())
        self._start_qemu()

    def _start_qemu(self):
        image = self._image
        self.edge_tpu = EdgeTpu()
        monitor, far_monitor = socket.socketpair()
        shell, far_shell = socket.socketpair()
        far_ends = [far_monitor, far_shell, self.edge_tpu.far_end]
        forwards = "".join(
            f",guestfwd=tcp:{HOST_ADDRESS}:{port}-cmd:{image.busybox} nc {LOOPBACK} {port}"
            for port in self._host_ports
        )
        kernel_options = (
            "console=ttyS0 quiet panic=-1 mitigations=off intel_iommu=on net.ifnames=0 "
            "no_timer_check nowatchdog "
            # The emulated IOMMU does not remap interrupts.
            "vfio_iommu_type1.allow_unsafe_interrupts=1 "
            "systemd.unit=tests.target systemd.default_timeout_start_sec=600"
        )
        options = [
            ("-machine", "q35,accel=tcg,memory-backend=ram"),
            # The PCI models are handed the guest's memory, so it must be a file.
            ("-object", "memory-backend-memfd,id=ram,size=2G"),
            ("-m", "2G"),
            ("-display", "none"),
            ("-kernel", image.kernel),
            ("-initrd", self._initramfs),
            ("-append", kernel_options),
            ("-serial", f"file:{self.console}"),
            ("-device", "intel-iommu,intremap=off"),
            *(
                ("-device", f"pcie-root-port,id=slot{slot},chassis={slot},addr={slot}.0")
                for slot in PCI_SLOTS
            ),
            *(("-drive", f"file={f},format=raw,if=none,id={n}") for n, f in self.media.items()),
            # QEMU cannot hot-plug a subsystem or a namespace.
            ("-device", "pcie-root-port,id=bay1,chassis=11,addr=11.0"),
            ("-device", "nvme-subsys,id=subsystem"),
            ("-device", f"nvme,id=tenants,bus=bay1,serial=TENANTS-{self.name},subsys=subsystem"),
            *(("-device", f"nvme-ns,bus=tenants,drive=tenant{n},nsid={n}") for n in (1, 2)),
            ("-device", "pcie-root-port,id=bay2,chassis=12,addr=12.0"),
            ("-device", f"nvme,bus=bay2,serial=HOSTS-{self.name},drive=host"),
            ("-device", "pcie-root-port,id=aer_port,chassis=13,addr=13.0"),
            ("-device", "virtio-rng-pci,id=aer_device,bus=aer_port,aer=on"),
            ("-device", "qemu-xhci,id=usb,addr=5.0"),
            ("-chardev", f"socket,id=tpu,fd={self.edge_tpu.far_end.fileno()}"),
            ("-device", "usb-redir,chardev=tpu,bus=usb.0,port=1"),
            *self._own_options(),
            ("-device", "virtio-blk-pci,drive=disk,addr=6.0"),
            ("-netdev", f"user,id=net,restrict=on,ipv6=off{forwards}"),
            ("-device", "virtio-net-pci,netdev=net,romfile=,addr=7.0"),
            ("-device", "virtio-serial-pci,addr=8.0"),
            ("-chardev", f"socket,id=shell,fd={far_shell.fileno()}"),
            ("-device", "virtserialport,chardev=shell,name=shell"),
            ("-chardev", f"socket,id=monitor,fd={far_monitor.fileno()}"),
            ("-mon", "monitor,mode=control"),
        ]
        command = ["qemu-system-x86_64", "-nodefaults", "-no-reboot"]
        self._qemu = Process(
            command + [word for option in options for word in option],
            self._directory / "qemu.log",
            pass_fds=[end.fileno() for end in far_ends],
        )
        for end in far_ends:
            end.close()
        monitor.settimeout(PATIENCE)
        shell.settimeout(PATIENCE)
        self._monitor, self._monitor_lines = monitor, monitor.makefile()
        self._shell, self._shell_lines = shell, shell.makefile()

    def _own_options(self):
        """QEMU's options for the drive `disk`, and for whatever else a subclass adds."""
        return [("-drive", f"file={self._image.disk},format=raw,if=none,id=disk,snapshot=on")]

    def _files(self):
        """What the initramfs adds to the disk."""
        shipped = CHECKOUT / "etc/systemd"
        # An empty unit is masked. These only cost time, or would wait for a person.
        masked = ["binfmt", "firstboot", "hwdb-update", "journal-catalog-update"]
        return {
            f"{UNITS}/accel-agent.service": (shipped / "accel-agent.service").read_text(),
            "/etc/sysusers.d/accel-agent.conf": (shipped / "sysusers.conf").read_text(),
            "/etc/sysusers.d/libvirt.conf": _LIBVIRT_USERS,
            "/etc/machine-id": f"{uuid4().hex}\n",
            "/etc/hostname": f"{self.name}\n",
            "/etc/hosts": f"127.0.0.1 localhost {self.name}\n",
            "/etc/passwd": "root:x:0:0::/root:/bin/bash\n",
            "/etc/group": "root:x:0:\n",
            "/etc/fstab": "",
            f"{UNITS}/tests.target": "[Unit]\nRequires=basic.target\nWants=shell.service\n",
            f"{UNITS}/shell.service": _SHELL_UNIT,
            "/usr/local/lib/shell.py": (GUEST_FILES / "shell.py").read_text(),
            **{f"{UNITS}/systemd-{name}.service": "" for name in masked},
        }

    def __enter__(self):
        try:
            self._read(self._monitor_lines)
            self._ask_qemu("qmp_capabilities")
            self.run("ldconfig; udevadm settle --timeout=500")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._qemu.kill()

    def run(self, script, check=True):
        """Return what a bash script printed. Without `check`, None if it failed."""
        self._shell.sendall(json.dumps(script).encode() + b"\n")
        status, output = self._read(self._shell_lines)
        if status and check:
            raise RuntimeError(f"{script!r} exited with {status} in the guest:\n{output}")
        return None if status else output.strip()

    def wait_for(self, script):
        """Until a bash script succeeds."""

        def succeeds():
            # Asking without a pause would take most of the guest's CPU.
            return self.run(script, check=False) is not None or time.sleep(1)

        wait_until(succeeds, PATIENCE, f"{script!r} to succeed in the guest")

    def write(self, path, text):
        self.run(f"mkdir -p $(dirname {path}); cat > {path} <<'END'\n{text}\nEND")

    def plug(self, slot, *functions):
        # QEMU lets go of its lock while it waits for a model's answer, and has hung when the CPU
        # ran meanwhile.
        self._ask_qemu("stop")
        # The kernel scans a slot when function 0 arrives, so that goes last.
        for number, model in reversed(list(enumerate(functions))):
            with model.far_end:
                self._ask_qemu("getfd", model.far_end.fileno(), fdname="card")
            name = f"card{slot}.{number}"
            place = {"bus": f"slot{slot}", "addr": f"0.{number}"}
            place["multifunction"] = len(functions) > 1
            self._ask_qemu("device_add", driver="x-pci-proxy-dev", id=name, fd="card", **place)
        self._ask_qemu("cont")

    def pull(self, slot):
        self._ask_qemu("device_del", id=f"card{slot}.0")
        self.wait_for(f"test ! -e /sys/bus/pci/devices/{PCI_SLOTS[slot]}")

    def flip_firmware(self):
        """Do to the Edge TPU what its runtime does, after which it has other IDs."""
        assert self.run(f"cat {EDGE_TPU_PATH}/id{{Vendor,Product}}").split() == ["1a6e", "089a"]
        self.edge_tpu.load_firmware()
        self.run(_RESET_EDGE_TPU)
        self.wait_for(f"grep 18d1 {EDGE_TPU_PATH}/idVendor && grep 9302 {EDGE_TPU_PATH}/idProduct")

    def inject_fatal_error(self):
        """Make AER_DEVICE report a malformed packet."""
        command = {"command-line": "pcie_aer_inject_error aer_device MALF_TLP"}
        answer = self._ask_qemu("human-monitor-command", **command)
        if not answer.startswith("OK"):
            raise RuntimeError(f"QEMU injected no error: {answer}")

    def _ask_qemu(self, command, descriptor=None, **arguments):
        message = json.dumps({"execute": command, "arguments": arguments}).encode() + b"\n"
        socket.send_fds(self._monitor, [message], [] if descriptor is None else [descriptor])
        while "event" in (answer := self._read(self._monitor_lines)):
            pass
        if "error" in answer:
            raise RuntimeError(f"QEMU refused {command}: {answer['error']['desc']}")
        return answer["return"]

    def _read(self, lines):
        try:
            return json.loads(lines.readline())
        except (OSError, ValueError) as error:
            console = self.console.read_text(errors="replace") if self.console.exists() else ""
            raise RuntimeError(
                f"the guest does not answer ({error!r}); QEMU's status is "
                f"{self._qemu.returncode}\n{self._qemu.log[-2000:]}\n{console[-4000:]}"
            ) from None
