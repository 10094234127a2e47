"""The agent in a container is its host, or no machine at all, but never its image."""

import socket

import pytest

from accel_agent.agent import hotplug, machine
from accel_drivers.testing import Tree

HOST, IMAGE = "a" * 32, "b" * 32
DISK = "30 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw\n"
OVERLAY = "600 500 0:52 / / rw,relatime master:1 - overlay overlay rw,lowerdir=/x\n"
MOUNTED = "601 600 8:1 /etc/machine-id /etc/machine-id ro - ext4 /dev/sda1 rw\n"
MOUNTS = "proc/self/mountinfo"
#: The host's systemd, which a container may see too.
BOOTED = {"proc/1/comm": "systemd", "proc/1/mountinfo": DISK, "run/systemd/system/x": ""}
SUBVOLUME = DISK.replace("8:1 / /", "8:1 /var/lib/docker/btrfs/subvolumes/a /")
#: As under the sandbox of accel-agent.service, which also hides PID 1.
SANDBOX = "700 650 8:1 / / ro,nosuid,relatime shared:9 master:1 - ext4 /dev/sda1 rw\n"
ENGINES = {
    "docker": ({".dockerenv": "", MOUNTS: DISK}, {}),
    "podman": ({"run/.containerenv": "", MOUNTS: DISK}, {}),
    "podman with the host's /run": ({MOUNTS: DISK}, {"container": "podman", "INVOCATION_ID": "1"}),
    "kubernetes": ({MOUNTS: DISK}, {"KUBERNETES_SERVICE_HOST": "api"}),
    "containerd": ({MOUNTS: OVERLAY}, {}),
    "containerd with the host's /run and processes": ({**BOOTED, MOUNTS: OVERLAY}, {}),
    "docker on the host's disk": ({**BOOTED, ".dockerenv": "", MOUNTS: SUBVOLUME}, {}),
    "docker with an init": ({**BOOTED, "proc/1/comm": "tini", ".dockerenv": "", MOUNTS: DISK}, {}),
}


@pytest.fixture
def on_the_host(tmp_path):
    tree = Tree(tmp_path / "host")
    tree.set_machine_id(HOST)
    return machine.identity(tree.path)


def view(tmp_path, files, processes=4026532999):
    tree = Tree(tmp_path / "view")
    for name, content in files.items():
        tree.write(name, content)
    (tree.path / "proc/self/ns").mkdir()
    (tree.path / "proc/self/ns/pid").symlink_to(f"pid:[{processes}]")
    return tree.path


@pytest.mark.parametrize("engine", ENGINES)
def test_an_images_own_id_never_counts(tmp_path, engine):
    files, environment = ENGINES[engine]
    baked = {"etc/machine-id": IMAGE, "proc/1/root/etc/machine-id": IMAGE}
    assert machine.hosts_identity(view(tmp_path, files | baked), environment) is None


@pytest.mark.parametrize("engine", ENGINES)
def test_a_host_stays_itself_with_its_id_mounted(tmp_path, on_the_host, engine):
    files, environment = ENGINES[engine]
    mounted = {"etc/machine-id": HOST, MOUNTS: files[MOUNTS] + MOUNTED}
    assert machine.hosts_identity(view(tmp_path, files | mounted), environment) == on_the_host


def test_a_pod_that_sees_the_hosts_processes_needs_no_mount(tmp_path, on_the_host):
    files = {MOUNTS: OVERLAY, "etc/machine-id": IMAGE, "proc/1/root/etc/machine-id": HOST}
    _, environment = ENGINES["kubernetes"]
    assert machine.hosts_identity(view(tmp_path, files, 4026531836), environment) == on_the_host


@pytest.mark.parametrize(
    ("files", "environment"),
    [
        ({MOUNTS: DISK}, {}),
        ({**BOOTED, MOUNTS: OVERLAY, "proc/1/mountinfo": OVERLAY}, {}),
        ({MOUNTS: SANDBOX, ".dockerenv": ""}, {"INVOCATION_ID": "1"}),
        ({**BOOTED, MOUNTS: DISK, ".dockerenv": ""}, {}),
    ],
    ids=["plain", "diskless", "installed from a container image", "the same, from a shell"],
)
def test_a_host_keeps_the_id_that_it_had(tmp_path, on_the_host, files, environment):
    root = view(tmp_path, files | {"etc/machine-id": HOST})
    assert on_the_host
    assert machine.hosts_identity(root, environment) == on_the_host


def test_a_made_up_root_keeps_its_id_in_a_container(tmp_path, on_the_host, monkeypatch):
    monkeypatch.setenv("container", "podman")
    assert on_the_host
    assert machine.identity(tmp_path / "host") == on_the_host


def test_a_container_listens_to_the_kernels_events(monkeypatch):
    monitors = []
    monkeypatch.setenv("container", "podman")
    monkeypatch.setattr(hotplug, "_listen", lambda monitor, _: None)
    start = hotplug.pyudev.Monitor.start
    monkeypatch.setattr(hotplug.pyudev.Monitor, "start", lambda m: (monitors.append(m), start(m)))
    hotplug.watch(["pci"], lambda: None)
    if not monitors:
        pytest.skip("needs libudev")
    with socket.fromfd(monitors[0].fileno(), socket.AF_NETLINK, socket.SOCK_RAW) as netlink:
        _, groups = netlink.getsockname()
    assert groups == 1  # udev's is 2, and libudev joins none where it finds no udev.
