"""The guest's disk, made from Debian's packages and kept in the user's cache directory.

The packages are unpacked, not installed, so no chroot is needed. What changes from run to run
(the project itself, its units and its configuration) travels in the initramfs. tests/guests makes
its nodes' disk with the same functions.
"""

import configparser
import contextlib
import fcntl
import hashlib
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tests.support.processes import CHECKOUT
from tests.vm.debian import install_packages

GUEST_FILES = Path(__file__).with_name("guest")
FAKE_VGPU = GUEST_FILES / "fakevgpu.c"
CACHES = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
#: The same version as the guest's, since both come from the host's Debian release.
DEBIAN_PYTHON = "/usr/bin/python3"

HOST_PACKAGES = "cpio e2fsprogs gcc kmod libelf1 make python3 qemu-system-x86 rabbitmq-server"
GUEST_PACKAGES = (
    "base-files bash busybox-static coreutils dash dbus grep kmod libc-bin libvirt-clients "
    "libvirt-daemon-system mdevctl nvme-cli procps python3 python3-libvirt qemu-system-x86 sed "
    "systemd udev util-linux"
)
BOOT_MODULES = ["virtio_pci", "virtio_blk", "crc32c_generic", "ext4"]
#: No others are kept, so no host driver takes an emulated accelerator.
MODULES = [
    *BOOT_MODULES,
    *("virtio_net", "virtio_console", "xhci_pci", "mdev", "nvme", "vfio_pci", "autofs4"),
]


@dataclass(frozen=True)
class Image:
    directory: Path

    @property
    def kernel(self):
        return self.directory / "vmlinuz"

    @property
    def disk(self):
        return self.directory / "disk.ext4"

    @property
    def busybox(self):
        return self.directory / "initramfs/busybox"

    def make_initramfs(self, directory, files):
        """Return an initramfs that adds the project and `files` ({path: text}) to the disk."""
        tree = directory / "initramfs"
        shutil.copytree(self.directory / "initramfs", tree)
        shutil.copy(GUEST_FILES / "init", tree)
        (tree / "init").chmod(0o755)
        added = tree / "added"
        self.install_project(added)
        for path, text in files.items():
            file = added / path.lstrip("/")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
        _shell("find . | cpio --quiet -o -H newc -R 0:0 > ../initramfs.cpio", cwd=tree)
        return directory / "initramfs.cpio"

    def install_project(self, root):
        with project_source() as source:
            _pip_install(root, "--no-deps", source)


@contextlib.contextmanager
def project_source():
    """A copy, since building leaves files in the source tree."""
    with tempfile.TemporaryDirectory() as source:
        for name in ("accel_agent", "accel_drivers", "db"):
            shutil.copytree(CHECKOUT / name, Path(source, name))
        for name in ("setup.cfg", "pyproject.toml", "README.md"):
            shutil.copy(CHECKOUT / name, source)
        yield source


def build():
    return Image(cached("accel-agent-vm", [FAKE_VGPU.read_text()], _build))


def cached(name, inputs, make):
    """The directory of the image that `make(scratch, image)` builds, unless it is in the cache."""
    install_packages(HOST_PACKAGES.split())
    inputs = [Path(__file__).read_text(), requirements(), *inputs]
    cache = CACHES / name
    directory = cache / hashlib.sha256(repr(inputs).encode()).hexdigest()[:12]
    cache.mkdir(parents=True, exist_ok=True)
    with (cache / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not directory.exists():
            with tempfile.TemporaryDirectory(dir=cache) as scratch:
                made = Path(scratch, "image")
                made.mkdir()
                make(Path(scratch), Image(made))
                for older in cache.glob("*/disk.ext4"):
                    shutil.rmtree(older.parent)
                made.rename(directory)
    return directory


def _build(scratch, image):
    root = scratch / "root"
    unpack_system(root, GUEST_PACKAGES.split())
    run(DEBIAN_PYTHON, "-m", "compileall", "-qq", *root.glob("usr/lib/python3*"), check=False)
    _pip_install(root, *requirements())
    add_kernel(root, image, MODULES, [FAKE_VGPU])
    make_disk(root, image)


def unpack_system(root, packages, apt_options=()):
    """The packages and all that they depend on. `apt_options` can name another Debian release."""
    for name in ("bin", "sbin", "lib", "lib64"):
        (root / "usr" / name).mkdir(parents=True)
        (root / name).symlink_to(f"usr/{name}")
    with tempfile.TemporaryDirectory(dir=root.parent) as archives:
        _unpack(_download_with_dependencies(Path(archives), packages, apt_options), root)
    for unused in ("doc", "locale", "man"):
        shutil.rmtree(root / "usr/share" / unused, ignore_errors=True)


def add_kernel(root, image, modules, stubs):
    """The kernel of the host's Debian release. `stubs` are C files, each of one more module."""
    scratch = root.parent
    kernel = scratch / "kernel"
    version = _unpack_kernel(scratch / "kernel-packages", kernel)
    initramfs = image.busybox.parent
    (initramfs / "modules").mkdir(parents=True)
    shutil.copy(root / "bin/busybox", initramfs)
    shutil.copy(kernel / f"boot/vmlinuz-{version}", image.kernel)
    for number, module in enumerate(_modules(kernel, version, BOOT_MODULES)):
        shutil.copy(module, initramfs / f"modules/{number:02}-{module.name}")
    installed = root / "usr/lib/modules" / version
    installed.mkdir(parents=True)
    for file in (
        *_modules(kernel, version, modules),
        *(kernel / "lib/modules" / version).glob("modules.[bo]*"),
        *_compile_stubs(scratch / "stubs", kernel, version, stubs),
    ):
        shutil.copy(file, installed)
    run("depmod", "-b", root, version)


def make_disk(root, image):
    run("mkfs.ext4", "-q", "-O", "^has_journal", "-d", root, image.disk, "2G")


def requirements():
    setup = configparser.ConfigParser()
    setup.read(CHECKOUT / "setup.cfg")
    return setup["options"]["install_requires"].strip().splitlines()


def _pip_install(root, *arguments):
    pip = [sys.executable, "-m", "pip", "--python", DEBIAN_PYTHON, "install", "--quiet"]
    run(*pip, "--ignore-installed", "--no-warn-script-location", "--root", root, *arguments)


def _download_with_dependencies(directory, packages, more_options):
    """As apt would for a machine that has nothing."""
    (directory / "partial").mkdir(parents=True)
    (directory / "status").touch()
    options = [f"Dir::State::status={directory}/status", f"Dir::Cache::archives={directory}"]
    options += ["Dir::Cache::pkgcache=", "Debug::NoLocking=1", "APT::Install-Recommends=0"]
    options += more_options
    run("apt-get", "-qqy", "--download-only", *(f"-o{o}" for o in options), "install", *packages)
    return sorted(directory.glob("*.deb"))


def _unpack(packages, root):
    root.mkdir(exist_ok=True)
    for package in packages:
        source, target = shlex.quote(str(package)), shlex.quote(str(root))
        _shell(f"dpkg-deb --fsys-tarfile {source} | tar -x --keep-directory-symlink -C {target}")


def _unpack_kernel(directory, kernel):
    def depends(package):
        lines = run("apt-cache", "depends", package).splitlines()
        return [line.split()[1] for line in lines if line.strip().startswith("Depends: linux-")]

    (image,) = depends("linux-image-amd64")
    version = image.removeprefix("linux-image-")
    headers = f"linux-headers-{version}"
    directory.mkdir()
    parts = [name for name in depends(headers) if not name.startswith("linux-compiler")]
    run("apt-get", "-qq", "download", image, headers, *parts, cwd=directory)
    _unpack(directory.glob("*.deb"), kernel)
    run("depmod", "-b", kernel, version)
    return version


def _modules(kernel, version, names):
    """With what they depend on, in the order of loading."""
    output = run("modprobe", "-C/dev/null", "-d", kernel, "-S", version, "-aD", *names)
    paths = [line.split()[1] for line in output.splitlines() if line.startswith("insmod")]
    return [Path(path) for path in dict.fromkeys(paths)]


def _compile_stubs(directory, kernel, version, sources):
    headers = kernel / f"usr/src/linux-headers-{version}"
    makefile = headers / "Makefile"
    makefile.write_text(makefile.read_text().replace(" /usr/src", f" {kernel}/usr/src"))
    directory.mkdir()
    for source in sources:
        shutil.copy(source, directory)
    (directory / "Kbuild").write_text("".join(f"obj-m += {file.stem}.o\n" for file in sources))
    run("make", "-s", "-C", headers, f"M={directory}", "modules")
    return sorted(directory.glob("*.ko"))


def _shell(line, **options):
    return run("bash", "-o", "pipefail", "-c", line, **options)


def run(*command, check=True, **options):
    env = {**os.environ, "PATH": f"{os.environ['PATH']}:/usr/sbin:/sbin"}
    done = subprocess.run(command, capture_output=True, text=True, env=env, **options)
    if check and done.returncode:
        raise RuntimeError(f"{shlex.join(map(str, command))} failed:\n{done.stderr[-4000:]}")
    return done.stdout
