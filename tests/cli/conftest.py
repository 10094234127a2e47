"""The real `openstack` command, with one clouds.yaml entry for Placement and for the API."""

import contextlib
import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest

from tests.support.processes import VENV_BIN


class OpenStack:
    """One installation of the command. Set `cloud` to the variables that choose a cloud."""

    def __init__(self, programs, variables, directory):
        self.cloud = {}
        self._programs = programs
        self._outputs = [directory / "stdout", directory / "stderr"]
        ours = {name: value for name, value in os.environ.items() if not name.startswith("OS_")}
        # The user's own cache of entry points could be out of date.
        self._variables = ours | {"no_proxy": "127.0.0.1", "XDG_CACHE_HOME": directory, **variables}
        self._warm = subprocess.Popen(
            [programs / "python", "-P", Path(__file__).with_name("warm.py")],
            env=self._variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def close(self):
        self._warm.communicate(timeout=60)

    def run(self, line, status=0, *, cold=False):
        """With `cold`, from the installed script and not from a fork."""
        arguments = shlex.split(line)
        done = self._run_cold(arguments) if cold else self._run_warm(arguments)
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    def __call__(self, line):
        return self.run(line).stdout

    def json(self, line):
        return json.loads(self(f"{line} -f json"))

    def _run_cold(self, arguments):
        command, variables = (
            [self._programs / "openstack", *arguments],
            self._variables | self.cloud,
        )
        return subprocess.run(command, env=variables, capture_output=True, text=True, check=False)

    def _run_warm(self, arguments):
        order = json.dumps([arguments, self.cloud, self._outputs], default=str)
        print(order, file=self._warm.stdin, flush=True)
        status = int(self._warm.stdout.readline())
        return subprocess.CompletedProcess(arguments, status, *map(Path.read_text, self._outputs))


@pytest.fixture(scope="session")
def current_client(tmp_path_factory):
    with contextlib.closing(OpenStack(VENV_BIN, {}, tmp_path_factory.mktemp("osc"))) as client:
        yield client


@pytest.fixture(scope="session")
def old_client(environment, tmp_path_factory):
    old, directory = environment("osc9"), tmp_path_factory.mktemp("osc9")
    with contextlib.closing(OpenStack(old.bin, old.variables, directory)) as client:
        yield client


@pytest.fixture
def cloud_variables(api, placement, glance, tmp_path):
    with api.served() as url:
        cloud = {
            "auth_type": "admin_token",
            "auth": {"token": "admin", "endpoint": placement.url},
            "token": "admin",  # For openstacksdk 4.4, as in the file of `accel standalone`.
            "accelerator_endpoint_override": f"{url}/v2",
            "image_endpoint_override": f"{glance.url}/v2",
        }
        clouds = tmp_path / "clouds.yaml"
        clouds.write_text(json.dumps({"clouds": {"accel": cloud}}))
        yield {"OS_CLIENT_CONFIG_FILE": clouds, "OS_CLOUD": "accel"}


@pytest.fixture
def openstack(current_client, cloud_variables):
    current_client.cloud = cloud_variables
    return current_client


@pytest.fixture
def openstack9(old_client, cloud_variables):
    old_client.cloud = cloud_variables
    return old_client
