"""The compute nodes' disk: Debian 13, for its libvirt 11, with Nova on its Python 3.13.

The kernel is tests/vm's, from Debian 12, since the host's compiler must build the stubs for it.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from tests.support import nova_wheel
from tests.support.environments import REQUIREMENTS
from tests.vm import image

GUEST_FILES = Path(__file__).with_name("guest")
STUBS = [image.FAKE_VGPU, GUEST_FILES / "nvidia.c"]
SITE_PACKAGES = "usr/local/lib/python3.13/dist-packages"

SOURCE = (
    "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] "
    "http://deb.debian.org/debian trixie main\n"
)
PACKAGES = (
    "base-files bash busybox-static coreutils dash dbus findutils grep iproute2 kmod libc-bin "
    "libvirt-clients libvirt-daemon libvirt-daemon-driver-nodedev libvirt-daemon-driver-qemu "
    "libvirt-daemon-driver-secret mdevctl mount nvme-cli procps python3 python3-libvirt "
    "qemu-system-x86 qemu-utils sed systemd udev util-linux"
)
#: A card's audio function has a host driver, from which libvirt must take it.
MODULES = [*image.MODULES, "9p", "9pnet_virtio", "snd_hda_intel"]

# The host's C library is too old for the nodes' Python, so this runs it on its own.
_PYTHON = """#!/bin/sh
usr=$(dirname "$0")/usr
libraries=$usr/lib/x86_64-linux-gnu
export PYTHONHOME=$usr
exec "$libraries/ld-linux-x86-64.so.2" --library-path "$libraries" --argv0 "$0" \\
    "$usr/bin/python3" "$@"
"""


class NodeImage(image.Image):
    @property
    def python(self):
        """The nodes' Python, as a program of the host."""
        return self.directory / "python/run"

    def install_project(self, root):
        """With accel-agent-nova, which does nothing until nova.conf names its driver."""
        with image.project_source() as source, tempfile.TemporaryDirectory() as scratch:
            options = ["--no-deps", "--no-build-isolation"]
            _pip_install(sys.executable, root, *options, source, nova_wheel.build(scratch))
        _compile(self.python, root)


def build():
    inputs = [file.read_text() for file in (Path(__file__), *STUBS)]
    return NodeImage(image.cached("accel-agent-guests", [*inputs, _nova()], _build))


def _build(scratch, made):
    root, python = scratch / "root", NodeImage(made.directory).python
    apt_options = _debian_13(scratch / "apt")
    image.unpack_system(root, PACKAGES.split(), apt_options)
    # libvirt and Nova would spend a long time in asking it what it can do.
    (root / "usr/bin/qemu-system-i386").unlink()
    image.add_kernel(root, made, MODULES, STUBS)

    image.unpack_system(python.parent, ["python3"], apt_options)
    python.write_text(_PYTHON)
    python.chmod(0o755)
    _pip_install(python, root, _nova(), *image.requirements())
    for tests in list((root / SITE_PACKAGES).glob("*/tests")):
        shutil.rmtree(tests)
    _compile(python, root)
    image.make_disk(root, made)


def _nova():
    """The control plane's release."""
    return next(each for each in REQUIREMENTS["openstack"] if each.startswith("nova"))


def _debian_13(directory):
    """Return apt's options for package lists of its own, which leave the host's as they are."""
    (directory / "lists/partial").mkdir(parents=True)
    (directory / "sources.list").write_text(SOURCE)
    options = [
        f"Dir::Etc::sourcelist={directory}/sources.list",
        "Dir::Etc::sourceparts=-",
        f"Dir::State::lists={directory}/lists",
        "Dir::Cache::pkgcache=",
        "Dir::Cache::srcpkgcache=",
    ]
    image.run("apt-get", "-qq", "--error-on=any", *(f"-o{each}" for each in options), "update")
    return options


def _pip_install(python, root, *arguments):
    site, programs = root / SITE_PACKAGES, root / "usr/local/bin"
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "--quiet", "--no-compile"]
    image.run(*pip, "--ignore-installed", "--target", site, *arguments)
    programs.mkdir(parents=True, exist_ok=True)
    for script in list(site.glob("bin/*")):
        # Its first line names the interpreter's path on the host.
        script.write_bytes(b"#!/usr/bin/python3\n" + script.read_bytes().partition(b"\n")[2])
        script.rename(programs / script.name)


def _compile(python, root):
    """On the host, since an emulated CPU would take minutes."""
    directories = [*root.glob("usr/lib/python3*"), root / SITE_PACKAGES]
    image.run(python, "-m", "compileall", "-qq", *directories, check=False)
