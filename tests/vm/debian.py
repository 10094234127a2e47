"""Install Debian packages on the host, if they are missing."""

import contextlib
import os
import subprocess
from pathlib import Path

from tests.support.processes import MissingService

POLICY = Path("/usr/sbin/policy-rc.d")


def install_packages(names):
    if not Path("/etc/debian_version").exists():
        raise MissingService("this needs a Debian host")
    if not (missing := [name for name in names if not _is_installed(name)]):
        return
    if os.geteuid():
        raise MissingService(f"run as root, or first: apt-get install {' '.join(missing)}")
    apt = ["apt-get", "-qqy", "-oDPkg::Lock::Timeout=300", "--no-install-recommends"]
    env = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
    with contextlib.ExitStack() as stack:
        # Keeps Debian from starting the packages' servers, on public addresses.
        if not POLICY.exists():
            stack.callback(POLICY.unlink)
            POLICY.write_text("#!/bin/sh\nexit 101\n")
            POLICY.chmod(0o755)
        subprocess.run([*apt, "update"], check=True)
        subprocess.run([*apt, "install", *missing], env=env, check=True)


def _is_installed(name):
    query = ["dpkg-query", "-Wf", "${db:Status-Status}", name]
    return subprocess.run(query, capture_output=True, text=True).stdout == "installed"
