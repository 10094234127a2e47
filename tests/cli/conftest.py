"""The real `openstack` command, with one clouds.yaml entry for Placement and for the API."""

import json
import os
import shlex
import subprocess

import pytest

from tests.api.client import new_api
from tests.support.processes import VENV_BIN


class OpenStack:
    def __init__(self, program, variables):
        self._program = program
        ours = {name: value for name, value in os.environ.items() if not name.startswith("OS_")}
        self._variables = ours | {"no_proxy": "127.0.0.1", **variables}

    def run(self, line, status=0):
        command = [self._program, *shlex.split(line)]
        done = subprocess.run(
            command, env=self._variables, capture_output=True, text=True, timeout=300, check=False
        )
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    def __call__(self, line):
        return self.run(line).stdout

    def json(self, line):
        return json.loads(self(f"{line} -f json"))


@pytest.fixture
def api(placement, tmp_path):
    with new_api(placement, tmp_path) as api:
        yield api


@pytest.fixture
def cloud_variables(api, placement, tmp_path, tmp_path_factory):
    with api.served() as url:
        cloud = {
            "auth_type": "admin_token",
            "auth": {"token": "admin", "endpoint": placement.url},
            "accelerator_endpoint_override": f"{url}/v2",
        }
        clouds = tmp_path / "clouds.yaml"
        clouds.write_text(json.dumps({"clouds": {"accel": cloud}}))
        # The cache is stevedore's, of entry points. The user's own could be out of date.
        cache = tmp_path_factory.getbasetemp() / "cache"
        yield {
            "OS_CLIENT_CONFIG_FILE": str(clouds),
            "OS_CLOUD": "accel",
            "XDG_CACHE_HOME": str(cache),
        }


@pytest.fixture
def openstack(cloud_variables):
    return OpenStack(VENV_BIN / "openstack", cloud_variables)


@pytest.fixture
def openstack9(environment, cloud_variables):
    old = environment("osc9")
    return OpenStack(old.bin / "openstack", cloud_variables | old.variables)
