"""A bare Debian 13 under QEMU, which Ansible reaches by ssh on a loopback port."""

from tests.support.processes import LOOPBACK, free_port
from tests.vm.machine import HOST_ADDRESS, UNITS, Machine

#: The guest's own address, to which QEMU forwards.
ADDRESS = "10.0.2.15"

_SSHD = "PermitRootLogin yes\nUsePAM no\nStrictModes no\nSubsystem sftp internal-sftp\n"
_MASKED = """
    apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer fstrim.timer ldconfig.service
    dev-hugepages.mount modprobe@.service sys-kernel-debug.mount sys-kernel-tracing.mount
    systemd-journal-flush.service systemd-random-seed.service systemd-tmpfiles-clean.timer
    systemd-udev-load-credentials.service systemd-update-done.service
"""
# Each probe starts a Python, and would take a large share of an emulated CPU. A probe that a test
# runs may take longer than Podman's 30 s.
_NO_PROBES = "[Container]\nHealthInterval=disable\nHealthTimeout=300s\n"


class Bare(Machine):
    """The cloud's `ports` are on its loopback too, so one URL serves on both sides."""

    def __init__(self, disk, directory, ports, name, public_key, extra_disk=None):
        directory.mkdir()
        self.ssh_port = free_port()
        self._public_key, self._extra_disk = public_key, extra_disk
        super().__init__(disk, directory, ports, name)

    def __enter__(self):
        super().__enter__()
        sockets = " ".join(f"cloud-{port}.socket" for port in self._host_ports)
        self.run(f"mkdir -p /var/lib/apt/lists/partial; systemctl start ssh {sockets}")
        self.forward(self.ssh_port, 22)
        return self

    def forward(self, port, guests_port):
        rule = f"hostfwd_add net tcp:{LOOPBACK}:{port}-{ADDRESS}:{guests_port}"
        assert self._ask_qemu("human-monitor-command", **{"command-line": rule}) == ""

    def started(self):
        """For each of our services that runs, the ID of this start of it."""
        names = "accel-api accel-conductor accel-agent"
        shown = self.run(f"systemctl show -p Id -p InvocationID -p ActiveState {names}")
        units = (dict(line.split("=") for line in unit.split()) for unit in shown.split("\n\n"))
        return {
            unit["Id"].removesuffix(".service"): unit["InvocationID"]
            for unit in units
            if unit["ActiveState"] == "active"
        }

    def _own_options(self):
        options = super()._own_options()
        if self._extra_disk:
            drive = f"file={self._extra_disk},format=raw,if=none,id=extra,snapshot=on"
            options += [("-drive", drive), ("-device", "virtio-blk-pci,drive=extra,addr=9.0")]
        return options

    def _files(self):
        ours = ("accel", "libvirt", "/etc/passwd", "/etc/group")
        files = super()._files()
        files = {path: text for path, text in files.items() if not any(x in path for x in ours)}
        proxy = "/usr/lib/systemd/systemd-socket-proxyd"
        for port in self._host_ports:
            files[f"{UNITS}/cloud-{port}.socket"] = f"[Socket]\nListenStream={LOOPBACK}:{port}\n"
            command = f"{proxy} {HOST_ADDRESS}:{port}"
            files[f"{UNITS}/cloud-{port}.service"] = f"[Service]\nExecStart={command}\n"
        # An empty file masks a unit or a rule. These would only lengthen the boot.
        files |= {f"{UNITS}/{name}": "" for name in _MASKED.split()}
        for rule in self._image.root.glob("usr/lib/udev/rules.d/*"):
            if not rule.name.startswith(("50-udev-default", "80-drivers")):
                files[f"/etc/udev/rules.d/{rule.name}"] = ""
        return files | {
            "/etc/ssh/sshd_config": _SSHD,
            "/root/.ssh/authorized_keys": self._public_key,
            "/etc/pip.conf": "[global]\ndisable-pip-version-check = yes\n[install]\ncompile = no\n",
            "/etc/containers/systemd/accel-.container.d/no-probes.conf": _NO_PROBES,
        }
