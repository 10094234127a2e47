"""Virtual environments for the heavy neighbours, so that their pins and eventlet stay out of ours.

`python -m tests.support.environments` makes all that CI needs.
"""

import functools
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.support.processes import CHECKOUT, MissingService, Process

GUEST_PATH = Path(__file__).with_name("guest")

REQUIREMENTS = {
    "openstack": [
        "keystone",
        "glance>=33,<34",
        "nova>=34,<35",
        "neutron>=29,<30",
        "openstack-placement>=16,<17",
        "tempest",
        "cyborg-tempest-plugin",
        "horizon>=27,<28",
        "cheroot",
        "PyMySQL",
    ],
    # Cyborg needs eventlet and does not declare it.
    "cyborg": ["openstack-cyborg>=17,<18", "eventlet", "cheroot", "PyMySQL"],
    "osc9": ["python-openstackclient>=9,<10", "python-cyborgclient"],
}
TIER_REQUIREMENTS = {
    # For tools/dashboard, which needs no Nova.
    "dashboard": ["keystone", "horizon>=27,<28", "cheroot"],
    # The last release that checks a rewritten allocation as if it were new. It reads an option
    # that later releases of oslo.policy lack.
    "placement13": ["openstack-placement>=13,<14", "oslo.policy<5", "cheroot"],
    # 2025.1, on the libraries that PyPI had a week after its release.
    "openstack2025": [
        "--uploaded-prior-to=2025-04-10",
        "keystone>=27,<28",
        "nova>=31,<32",
        "openstack-placement>=13,<14",
        "cheroot",
        "PyMySQL",
    ],
}


@dataclass(frozen=True)
class Environment:
    path: Path

    @property
    def bin(self):
        return self.path / "bin"

    @property
    def site_packages(self):
        return next(self.path.glob("lib/python*/site-packages"))

    @property
    def variables(self):
        """What to add to the environment of its programs."""
        return {
            "PATH": f"{self.bin}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
            "PYTHONPATH": str(GUEST_PATH),
            # Compiling the little that gets imported is far cheaper than compiling everything.
            "PYTHONDONTWRITEBYTECODE": "",
            "no_proxy": "127.0.0.1,localhost",
        }

    def start(self, command, log_file, *, env=None, **popen_options):
        """Return the Process of one of its programs. Call check() on it to wait for the output."""
        return Process(command, log_file, env={**self.variables, **(env or {})}, **popen_options)

    def serve(self, module, port, log_file, *, env=None, threads=8):
        """Start serving a module's WSGI `application` on loopback, and return the Process."""
        command = ["python", GUEST_PATH / "serve_wsgi.py", module, port, threads]
        return self.start(command, log_file, env=env, cwd=Path(log_file).parent)


def environment(name):
    """Make it if need be. Raises MissingService unless the heavy tests are turned on."""
    if os.environ.get("CI") != "true" and os.environ.get("ACCEL_TEST_OPENSTACK") != "1":
        raise MissingService(
            f"needs the large '{name}' environment; set ACCEL_TEST_OPENSTACK=1 to install it"
        )
    return _make(name)


@functools.cache
def _make(name):
    path = CHECKOUT / f".venv-{name}"
    command = [sys.executable, CHECKOUT / "tools/make_venv.py", "--no-compile", path]
    subprocess.run([*command, *(REQUIREMENTS | TIER_REQUIREMENTS)[name]], check=True)
    return Environment(path)


if __name__ == "__main__":
    for name in REQUIREMENTS:
        _make(name)
