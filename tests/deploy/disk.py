"""The guests' disk: Debian 13, for its Podman 5, with nothing of ours installed.

A guest has no network, so the disk has Debian's packages already, and a wheelhouse. It also has
release 2.0's virtual environment, where only the test of the upgrade looks for it. Each stage is
cached until its function changes. Building needs root.
"""

import inspect
import shutil
import ssl
import sys
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

from tests.support.processes import CHECKOUT
from tests.vm import image
from tests.vm.debian import install_packages
from tests.vm.image import run

RELEASE_2 = "7ac7688"
WHEELHOUSE, RELEASE_2_VENV = "/srv/wheelhouse", "/srv/release-2.0"
CUSTOMIZE = Path(__file__).with_name("guest") / "sitecustomize.py"
PACKAGES = (
    "busybox-static ca-certificates crun dbus kmod openssh-server podman procps python3-apt "
    "python3-libvirt python3-venv systemd udev"
)

_COMPILE = """
import pathlib, sitecustomize, sys
for file in pathlib.Path(sys.argv[1]).rglob("*.py"):
    sitecustomize.compiled(file, file.read_bytes())
"""


@dataclass(frozen=True)
class Disk(image.Image):
    #: The guests' files, as a directory of the host.
    root: Path

    def install_project(self, root):
        """Installing is the playbook's job. This only compiles the source for it."""
        (cache := root / "var/cache/bytecode").mkdir(parents=True)
        usr = self.root / "usr"
        libraries = usr / "lib/x86_64-linux-gnu"
        python = [libraries / "ld-linux-x86-64.so.2", "--library-path", libraries]
        variables = [f"PYTHONHOME={usr}", f"PYTHONPATH={CUSTOMIZE.parent}"]
        variables += [f"BYTECODE_CACHE={cache}", "PYTHONDONTWRITEBYTECODE=1"]
        with image.project_source() as source:
            run("env", *variables, *python, usr / "bin/python3", "-c", _COMPILE, source)


def build():
    install_packages(["debootstrap"])
    system = _stage("system", _system, PACKAGES)
    filled = _stage("filled", _fill, system, CUSTOMIZE.read_text())
    return Disk(_stage("disk", _disk, filled), filled / "root")


def release_2(path):
    """A file's text in release 2.0."""
    return run("git", "-C", CHECKOUT, "show", f"{RELEASE_2}:{path}")


def _stage(name, make, *inputs):
    key = [inspect.getsource(make), *map(str, inputs)]
    return image.cached(f"accel-agent-deploy/{name}", key, lambda _, made: make(made, *inputs))


def _system(made, packages):
    root = made.directory / "root"
    run("debootstrap", "--variant=minbase", "trixie", root)
    (root / "usr/sbin/policy-rc.d").write_text("#!/bin/sh\nexit 101\n")
    (root / "usr/sbin/policy-rc.d").chmod(0o755)
    apt = ["apt-get", "-qqy", "--no-install-recommends", "-oDpkg::Options::=--force-unsafe-io"]
    _inside(root, f"{' '.join(apt)} update; {' '.join(apt)} install {packages}; apt-get clean")


def _fill(made, system, customize):
    root = made.directory / "root"
    run("cp", "-a", system / "root", root)
    (root / "etc/python3.13/sitecustomize.py").write_text(customize)
    (root / "var/cache/bytecode").mkdir()
    (wheelhouse := root / WHEELHOUSE[1:]).mkdir()
    _pack_libvirt(root, wheelhouse)
    # Trust what this machine trusts, as its package index may need.
    shutil.copy(ssl.get_default_verify_paths().cafile, root / "tmp/ca.pem")
    with tempfile.TemporaryDirectory() as scratch:
        run("git", "-C", CHECKOUT, "archive", "-o", f"{scratch}/tar", "--prefix=2/", RELEASE_2)
        run("tar", "-C", scratch, "-xf", f"{scratch}/tar")
        options = ["--no-deps", "--no-build-isolation", "-w", root / "tmp"]
        run(sys.executable, "-m", "pip", "wheel", *options, f"{scratch}/2")
    wanted = [*image.requirements(), "PyMySQL", "nvidia-ml-py", "prometheus-client"]
    (root / "tmp/wanted.txt").write_text("\n".join(wanted))
    _inside(
        root,
        f"""
        python3 -m venv /opt/accel-agent
        pip="/opt/accel-agent/bin/pip --no-cache-dir --cert /tmp/ca.pem"
        $pip wheel -w {WHEELHOUSE} -r /tmp/wanted.txt /tmp/accel_agent-*.whl
        $pip install --no-index -f {WHEELHOUSE} "$(echo /tmp/*.whl)[mysql,libvirt,nvidia]"
        mv /opt/accel-agent {RELEASE_2_VENV}
        rm -r {WHEELHOUSE}/accel_agent-* /tmp/*
        """,
    )


def _pack_libvirt(root, wheelhouse):
    """PyPI has only libvirt-python's source. This wheel holds Debian's build of it."""
    records = {
        "METADATA": "Metadata-Version: 2.1\nName: libvirt-python\nVersion: 11\n",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: false\n",
        "RECORD": "",
    }
    with zipfile.ZipFile(wheelhouse / "libvirt_python-11-py3-none-any.whl", "w") as wheel:
        for file in root.glob("usr/lib/python3/dist-packages/libvirt*"):
            if file.is_file():
                wheel.write(file, file.name)
        for name, text in records.items():
            wheel.writestr(f"libvirt_python-11.dist-info/{name}", text)


def _disk(made, filled):
    with tempfile.TemporaryDirectory(dir=made.directory) as scratch:
        root = Path(scratch, "root")
        run("cp", "-al", filled / "root", root)
        # The initramfs fills a disk that has no host name. And apt has nowhere to update from.
        for name in ("hostname", "apt/sources.list"):
            (root / "etc" / name).unlink()
        shutil.rmtree(root / "var/lib/apt/lists")
        image.add_kernel(root, made, [*image.MODULES, "overlay"], [image.FAKE_VGPU])
        run("mkfs.ext4", "-q", "-O", "^has_journal", "-d", root, made.disk, "4G")


def _inside(root, script):
    variables = ["PATH=/usr/sbin:/usr/bin", "DEBIAN_FRONTEND=noninteractive", "LANG=C.UTF-8"]
    run("chroot", root, "env", "-i", *variables, "bash", "-ec", script)
