"""Build the Containerfile with buildah, on a base from debootstrap, and run its services.

It needs root and Debian, but no container engine and no registry.
"""

import contextlib
import os
import shutil
import ssl
import subprocess
import sys
from pathlib import Path

import pytest

from accel_drivers.testing import Tree
from tests.support.cloud import unique
from tests.support.environments import CHECKOUT
from tests.support.processes import Process, wait_until
from tests.support.services import Services
from tests.vm.debian import install_packages

CACHE = Path.home() / ".cache/accel-agent-container"
HOST_ID, BAKED_ID = "a" * 32, "b" * 32
#: Renaming an interface is the one kernel event that needs no device and no write to sysfs.
HEARS_THE_KERNEL = """
import fcntl, socket, struct, threading
from accel_agent.agent import hotplug
heard = threading.Event()
hotplug.watch(["net"], heard.set)
SIOCSIFNAME = 0x8923
fcntl.ioctl(socket.socket(), SIOCSIFNAME, struct.pack("16s24s", b"lo", b"renamed"))
assert heard.wait(60)
"""


class Buildah:
    def __init__(self, storage):
        self.command = ["buildah", "--storage-driver=vfs", f"--root={storage}/root"]
        self.command += [f"--runroot={storage}/run"]

    def __call__(self, *arguments):
        command = [*self.command, *map(str, arguments)]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()

    def run(self, container, volumes, *command):
        """The command that runs `command` in the container, as the image's user."""
        mounts = [f"--volume={source}:{target}:ro" for source, target in volumes.items()]
        options = ["--isolation=chroot", "--cap-drop=all", *mounts]
        return [*self.command, "run", *options, container, "--", *command]


def base_system():
    if not (base := CACHE / "bookworm").exists():
        shutil.rmtree(partial := CACHE / "partial", ignore_errors=True)
        partial.mkdir(parents=True)
        subprocess.run(["debootstrap", "--variant=minbase", "bookworm", partial], check=True)
        partial.rename(base)
    return base


@contextlib.contextmanager
def build_image(storage):
    """A Buildah that has localhost/accel-agent."""
    install_packages(["buildah", "debootstrap"])
    storage.mkdir(exist_ok=True)
    buildah = Buildah(storage)
    try:
        base = buildah("from", "scratch")
        buildah("copy", base, base_system(), "/")
        # As in Debian's slim image.
        for unused in ("var/cache/apt", "var/lib/apt/lists", "usr/share/doc", "usr/share/locale"):
            shutil.rmtree(Path(buildah("mount", base), unused))
        # Trust what this machine trusts, as its package index may need. And have an ID, as many do.
        (storage / "pip.conf").write_text("[global]\ncert = /etc/site-ca.pem\n")
        (storage / "machine-id").write_text(BAKED_ID)
        buildah("copy", base, storage / "pip.conf", storage / "machine-id", "/etc/")
        bundle = Path(ssl.get_default_verify_paths().cafile).resolve()
        buildah("copy", base, bundle, "/etc/site-ca.pem")
        buildah("commit", "--rm", base, "localhost/base")
        options = ["--isolation=chroot", "--pull-never", "--build-arg=BASE=localhost/base"]
        buildah("build", *options, "--tag=localhost/accel-agent", CHECKOUT)
        yield buildah
    finally:
        shutil.rmtree(storage, ignore_errors=True)


@pytest.fixture(scope="module")
def buildah(tmp_path_factory):
    if os.geteuid():
        pytest.skip("needs root")
    with build_image(tmp_path_factory.mktemp("buildah")) as buildah:
        yield buildah


@pytest.fixture(scope="module")
def container(buildah):
    return buildah("from", "--pull-never", "localhost/accel-agent")


def test_the_image_is_unprivileged_and_has_every_service(buildah, container):
    script = "id -u; cat /etc/machine-id; for s in api conductor agent; do accel-$s --version; done"
    script += "; python3 -c 'import libvirt, memcache, psycopg, pymysql, pynvml'"
    command = buildah.run(container, {}, "sh", "-ec", script)
    user, *versions = subprocess.check_output(command, text=True).split()
    assert user == "42466"
    assert len(versions) == 3


def test_a_host_moves_into_a_container(buildah, container, placement, transport_url, tmp_path):
    host, tree = unique(), Tree(tmp_path / "host")
    root = placement.create_root(host)
    tree.set_machine_id(HOST_ID)
    tree.add_gpu("0000:3b:00.0")
    with Services(tmp_path, transport_url, f"sqlite:///{tmp_path}/db", placement.url) as services:
        services.conductor()
        assert services.agent(host, tree.path, "--once").wait() == 0

        # As in an image that someone else built.
        Path(buildah("mount", container), "etc/machine-id").write_text(BAKED_ID)

        def start_agent(volumes, *arguments, **options):
            config = services.config_file(DEFAULT={"host": host}, agent=options)
            volumes = {config: "/etc/accel-agent/accel-agent.conf", **volumes}
            command = buildah.run(container, volumes, "accel-agent", *arguments)
            return services.enter_context(Process(command, config.with_suffix(".log")))

        def is_healthy():
            probe = buildah.run(container, {}, "accel-manage", "health")
            return subprocess.run(probe, check=False).returncode == 0

        # buildah always mounts the real /sys, where these two find no mdevs.
        unmounted = start_agent({}, "--once", enabled_drivers="mdev")
        assert unmounted.wait() == 1
        assert "Mount the host's /etc/machine-id" in unmounted.log
        mount = {tree.path / "etc/machine-id": "/etc/machine-id"}
        assert start_agent(mount, "--once", enabled_drivers="mdev").wait() == 0

        assert not is_healthy()
        tree.add_gpu("0000:af:00.0")
        start_agent({tree.path: "/host"}, root="/host").wait_for_log("Serving RPC")
        assert f"gpu_0000:af:00.0@{host}" in placement.tree(root)
        wait_until(is_healthy, 120)


def test_a_container_hears_the_kernels_events():
    command = ["unshare", "--net", sys.executable, "-c", HEARS_THE_KERNEL]
    assert subprocess.run(command, env={**os.environ, "container": "podman"}).returncode == 0
