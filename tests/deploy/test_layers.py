"""The layers that add the plug-ins, on an image that has Nova's and Horizon's files from PyPI."""

import subprocess

import pytest

from tests.support.processes import CHECKOUT

CHECKS = {
    "nova": "test -f nova/virt/accel.py -a -f accel_agent_nova/scheduler.py",
    "horizon": "test -d accel_agent_horizon/templates && "
    "ls openstack_dashboard/local/enabled/_*_accel_agent.py",
}


@pytest.fixture(scope="module")
def base(buildah):
    container = buildah("from", "--pull-never", "localhost/accel-agent")
    pip = ["pip", "install", "--no-deps", "--no-compile", "nova>=34,<35", "horizon>=27,<28"]
    buildah("run", "--isolation=chroot", "--user=root", container, "--", *pip)
    buildah("commit", "--rm", container, "localhost/openstack")
    return "localhost/openstack"


@pytest.mark.parametrize("name", CHECKS)
def test_a_layer_puts_its_plug_in_where_the_service_looks(buildah, base, name):
    options = ["--isolation=chroot", "--pull-never", f"--build-arg=BASE={base}"]
    options += ["--build-arg=RUN_AS=accel", f"--tag=localhost/{name}"]
    file = CHECKOUT / f"deploy/images/Containerfile.{name}"
    buildah("build", *options, f"--file={file}", CHECKOUT / "integrations" / name)
    container = buildah("from", "--pull-never", f"localhost/{name}")
    script = (
        f"cd /opt/accel-agent/lib/python*/site-packages; test $(id -un) = accel; {CHECKS[name]}"
    )
    subprocess.run(buildah.run(container, {}, "sh", "-ec", script), check=True)
