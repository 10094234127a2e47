"""Make a virtual environment in the checkout, or bring it up to date.

Installs with uv where pip's settings can be handed to it, and otherwise with pip.
"""

import argparse
import ast
import contextlib
import fcntl
import hashlib
import importlib.util
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
INSTALLER = CHECKOUT / ".venv-installer"
PIP = [INSTALLER / "bin/python", "-m", "pip", "--disable-pip-version-check"]
UV = INSTALLER / "bin/uv"

# uv reads none of pip's configuration, but has these as options of the same name.
SHARED_SETTINGS = {"constraint", "extra-index-url", "find-links", "index-url", "trusted-host"}
# These change nothing about what is installed. With any other setting, pip does the work.
HARMLESS_SETTINGS = {
    "break-system-packages",
    "cache-dir",
    "default-timeout",
    "disable-pip-version-check",
    "no-cache-dir",
    "no-input",
    "progress-bar",
    "require-virtualenv",
    "retries",
    "root-user-action",
    "timeout",
}


def run(command, **options):
    # Standard output belongs to the command that the environment is for.
    return subprocess.run(command, cwd=CHECKOUT, stdout=sys.stderr, **options).returncode == 0


@contextlib.contextmanager
def locked(directory):
    directory.mkdir(exist_ok=True)
    with (directory / "make.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def made_from(directory):
    """The stamps of a finished environment: its interpreter and place, then its contents."""
    stamp = directory / "made-from"
    usable = stamp.exists() and (directory / "bin/python").exists()
    return stamp.read_text().splitlines() if usable else [None, None]


def create(directory, with_pip):
    """Start afresh, unless it was made here by this version of Python. Return its first stamp."""
    base = f"Python {sys.version_info.major}.{sys.version_info.minor} in {directory}"
    if made_from(directory)[0] != base:
        for part in ("bin", "lib"):
            shutil.rmtree(directory / part, ignore_errors=True)
        venv.create(directory, symlinks=True, with_pip=with_pip)
    return base


def prepare_installer():
    if importlib.util.find_spec("ensurepip") is None:
        sys.exit("This Python cannot make virtual environments (apt-get install python3-venv).")
    with locked(INSTALLER):
        base = create(INSTALLER, with_pip=True)
        if not UV.exists():
            run([*PIP, "install", "--quiet", "--only-binary=:all:", "uv"])
        (INSTALLER / "made-from").write_text(f"{base}\nuv\n")


def pip_settings():
    listed = subprocess.check_output([*PIP, "config", "list"], text=True)
    values = dict(line.split("=", 1) for line in listed.splitlines())
    return {
        name.partition(".")[2]: ast.literal_eval(value)
        for section in ("global.", "install.", ":env:.")  # the last one wins
        for name, value in values.items()
        if name.startswith(section)
    }


def install_with_uv(python, requirements, precompile):
    settings = pip_settings()
    env = dict(os.environ)
    if certificates := settings.pop("cert", None):
        env["SSL_CERT_FILE"] = certificates
    if not UV.exists() or settings.keys() - SHARED_SETTINGS - HARMLESS_SETTINGS:
        return False
    options = [
        f"--{name}={value}"
        for name in SHARED_SETTINGS
        for value in settings.get(name, "").split()
        if name != "find-links" or "://" in value or Path(value).exists()
    ]
    options.append("--index-strategy=unsafe-best-match")  # how pip treats several indexes
    if precompile:
        options.append("--compile-bytecode")
    return run([UV, "pip", "install", "-q", "--python", python, *options, *requirements], env=env)


def install_with_pip(python, requirements, precompile):
    options = [] if precompile else ["--no-compile"]
    return run([*PIP, "--python", python, "install", "--quiet", *options, *requirements])


def fingerprint(requirements):
    files = [word for word in requirements if word.endswith(".txt")]
    if "-e" in requirements:
        files.append("setup.cfg")
    contents = [(CHECKOUT / name).read_bytes() for name in files]
    return hashlib.sha256(repr([requirements, contents]).encode()).hexdigest()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-compile", action="store_true", help="leave bytecode to first use")
    parser.add_argument("directory", help="relative to the checkout")
    parser.add_argument("requirements", nargs=argparse.REMAINDER, help="as for pip install")
    args = parser.parse_args()
    directory = CHECKOUT / args.directory
    with locked(directory):
        stamps = [create(directory, with_pip=False), fingerprint(args.requirements)]
        if made_from(directory) == stamps:
            return
        print(f"Installing into {directory}; later runs reuse it.", file=sys.stderr)
        (directory / "made-from").unlink(missing_ok=True)
        prepare_installer()
        job = directory / "bin/python", ["pip", *args.requirements], not args.no_compile
        if not (install_with_uv(*job) or install_with_pip(*job)):
            sys.exit(f"Could not install into {directory}; pip's reason is above.")
        (directory / "made-from").write_text("\n".join(stamps))


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
    except PermissionError as error:
        sys.exit(f"Cannot write {error.filename}. Use a checkout that you own.")
