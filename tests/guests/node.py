"""A compute node under QEMU, with libvirt, nova-compute, the agent and a set of emulated cards."""

from tests.support.processes import CHECKOUT, render_config
from tests.vm.devices import Gpu
from tests.vm.image import run
from tests.vm.machine import HOST_ADDRESS, PATIENCE, TENANTS_DRIVE, UNITS, Machine
from tests.vm.names import DROP_INS, VIRSH

NVIDIA = 0x10DE
T4, V100, RTX, RTX_AUDIO, L40S = 0x1EB8, 0x1DB4, 0x1EB0, 0x10F8, 0x26B9
#: The product in each slot. A slot's number is also that of its bus, and 4 to 6 are Machine's own.
#: The stubs in the kernel give the V100 mdevs, and make the second and third L40S VFs of the first.
CARDS = {1: T4, 2: V100, 3: RTX, 7: T4, 8: L40S, 9: L40S, 10: L40S}
VF_SLOTS = (9, 10)
INSTANCES = "/var/lib/nova/instances"
NOVAS_DRIVER, OUR_DRIVER = "libvirt.LibvirtDriver", "accel.Driver"
ONE_T4, ONE_RTX = (
    {"resources:PGPU": "1", f"trait:CUSTOM_NVIDIA_{product:X}": "required"} for product in (T4, RTX)
)

#: Both services' periodic work would take all of an emulated CPU, so only events start any.
QUIET = {"oslo_messaging_rabbit": {"heartbeat_timeout_threshold": 0}}
AGENT_SECTIONS = QUIET | {
    "agent": {"interval": 86400, "scan_timeout": PATIENCE},
    "gpu": {
        "vgpu_types": "10de:1db4=fakevgpu-1, 10de:26b9=L40S-24Q",
        "vgpu_capacity": "L40S-24Q=2",
    },
    "nvme": {"include": TENANTS_DRIVE},
    "hardware": {"driver_work": "gpu, nvme", "manage_mdevs": True, "reset_drivers": "gpu, usb"},
}
_NOVA_UNIT = """
[Unit]
After=libvirtd.service
[Service]
ExecStart=nova-compute --config-file /etc/nova/nova.conf
# A graceful stop is slow, and no test stops it while it has work.
KillSignal=SIGKILL
"""
# The shared directory has one owner, so QEMU runs as that user.
_QEMU_CONF = 'user = "root"\ngroup = "root"\ndynamic_ownership = 0\n'


def address(slot):
    return f"0000:{slot:02x}:00.0"


RTX_CARD, VF_CARD = (f"gpu_{address(slot)}" for slot in (3, 8))


class Node(Machine):
    """`instances` is a directory of the host, which the nodes share as others would by NFS.

    `nova` and `agent` are the sections by which those services find the control plane.
    """

    compute_driver = NOVAS_DRIVER

    def __init__(self, image, directory, ports, number, instances, nova, agent):
        self.number = number
        self._instances, self._nova, self._agent = instances, nova, agent
        directory.mkdir()
        # A disk of its own, which outlives a power cut.
        run("cp", "--sparse=always", "--reflink=auto", image.disk, directory)
        super().__init__(image, directory, ports, f"node-{number}")

    def mark(self, slot):
        """The subsystem ID of the card in that slot, which no other card of the lab has."""
        return self.number << 8 | slot

    def __enter__(self):
        super().__enter__()
        self.run(f"""
            mkdir -p {INSTANCES} /etc/mdevctl.d/scripts.d/{{callouts,notifiers}}
            mount -t 9p -o trans=virtio,version=9p2000.L,msize=512000 instances {INSTANCES}
        """)
        self._plug_cards()
        self.run("systemctl start libvirtd")
        return self

    def start_services(self):
        self.run("systemctl start --no-block accel-agent nova-compute")

    def wait_for_nova_compute(self):
        """Until it has resumed its guests, reported its resources, and takes calls."""
        self.run("""
            systemctl start nova-compute
            this_run=_SYSTEMD_INVOCATION_ID=$(systemctl show -P InvocationID nova-compute)
            grep -q 'Creating RPC server' <(journalctl -f -n all -o cat $this_run 2> /dev/null)
        """)

    def restart_nova_compute(self, driver):
        self.compute_driver = driver
        self.write("/etc/nova/nova.conf", render_config(self._nova_config()))
        self.run("systemctl restart nova-compute")

    def cut_power(self):
        """And bring it back. The node cannot reboot itself: QEMU crashes at the cards' reset."""
        # The disk has no journal.
        self.run("sync")
        self._qemu.kill()
        self._start_qemu()
        self.__enter__()
        self.start_services()

    def domains(self):
        return self.run(f"{VIRSH} list --all --uuid").split()

    def driver_of(self, function):
        path = f"/sys/bus/pci/devices/{function}/driver"
        return self.run(f"readlink {path} || true").rpartition("/")[2]

    def mdevs(self):
        return self.run("ls /sys/bus/mdev/devices").split()

    def secrets(self):
        """How many of the drive's namespaces hold what a tenant wrote."""
        return sum(b"SECRET" in self.media[name].read_bytes() for name in ("tenant1", "tenant2"))

    def journal(self):
        """What is new since the last call."""
        return self.run("journalctl --cursor-file=/var/cursor -o short-precise | tail -200")

    def _plug_cards(self):
        for slot, product in CARDS.items():
            functions = [Gpu(NVIDIA, product, self.mark(slot), multifunction=product == RTX)]
            if product == RTX:
                functions.append(Gpu(NVIDIA, RTX_AUDIO, self.mark(slot), 0x0403, True))
            self.plug(slot, *functions)
            self.wait_for(f"test -e /sys/bus/pci/devices/{address(slot)} && udevadm settle")
        self.edge_tpu.plug(version=self.mark(0))

    def _own_options(self):
        disk = self._directory / self._image.disk.name
        return [
            ("-drive", f"file={disk},format=raw,if=none,id=disk,cache=unsafe"),
            ("-fsdev", f"local,id=instances,path={self._instances},security_model=none"),
            ("-device", "virtio-9p-pci,fsdev=instances,mount_tag=instances,addr=9.0"),
            *(
                ("-device", f"pcie-root-port,id=slot{n},chassis={n},addr={n + 13:x}.0,io-reserve=0")
                for n in CARDS
                if n > 6
            ),
        ]

    def _files(self):
        ports = self._host_ports
        files = super()._files() | {
            "/etc/accel-agent/accel-agent.conf": render_config(self._agent | AGENT_SECTIONS),
            "/etc/default/libvirtd": "LIBVIRTD_ARGS=\n",
            "/etc/libvirt/qemu.conf": _QEMU_CONF,
            "/etc/nova/nova.conf": render_config(self._nova_config()),
            "/etc/sysusers.d/usb.conf": "m accel-agent libvirt\n",
            f"{UNITS}/nova-compute.service": _NOVA_UNIT,
            f"{UNITS}/tests.target.d/ports.conf": "[Unit]\n"
            + "".join(f"Wants=port{port}.socket\n" for port in ports),
        }
        for name in ("hardware.conf", "nvme.conf"):
            files[f"{DROP_INS}/{name}"] = (CHECKOUT / "etc/systemd" / name).read_text()
        # Keystone's catalog names 127.0.0.1, so the node's loopback leads to the host's ports.
        for port in ports:
            files[f"{UNITS}/port{port}.socket"] = f"[Socket]\nListenStream=127.0.0.1:{port}\n"
            files[f"{UNITS}/port{port}.service"] = (
                f"[Service]\nExecStart=/lib/systemd/systemd-socket-proxyd {HOST_ADDRESS}:{port}\n"
            )
        return files

    def _nova_config(self):
        own = {
            "arq_binding_timeout": PATIENCE,
            "compute_driver": self.compute_driver,
            "default_log_levels": "nova.service=DEBUG",
            "host": self.name,
            "initial_cpu_allocation_ratio": 16,
            "periodic_enable": False,
            "report_interval": 1200,
            "resume_guests_state_on_host_boot": True,
            "state_path": "/var/lib/nova",
        }
        return {
            **self._nova,
            **QUIET,
            # Both nodes keep the control plane's my_ip. Nova takes that to mean that they share
            # their instances' directory, and so migrates without ssh.
            "DEFAULT": self._nova["DEFAULT"] | own,
            "libvirt": {"virt_type": "qemu", "cpu_mode": "none"},
            # In the place of sudo and rootwrap, since the service is root.
            "nova_sys_admin": {"helper_command": "privsep-helper"},
            "oslo_concurrency": {"lock_path": "/run/lock/nova"},
        }
