"""The API over real HTTP: its own server, `accel-api`, and the WSGI module."""

import sys

import pytest
import requests
from waitress import receiver

from accel_agent.api.http import bodies, fabric_manager
from accel_agent.api.http.server import ApiServer
from accel_drivers import ConfigError
from tests.support.api import ADMIN, GPU
from tests.support.processes import Process, free_port


@pytest.fixture
def http():
    with requests.Session() as session:
        session.trust_env = False
        session.headers.update(ADMIN)
        yield session


def config_file(api, more):
    file = api.cloud.directory / "api.conf"
    file.write_text(api.cloud.config + more)
    return file


def test_noauth_is_refused_before_anything_listens_beyond_loopback(shared_api):
    conf = shared_api.cloud.read_config("[api]\nbind_host = 0.0.0.0\n")
    with pytest.raises(ConfigError, match=r"noauth trusts every caller.*0\.0\.0\.0"):
        ApiServer(conf, shared_api.app).start()


def test_a_taken_port_is_named(shared_api, monkeypatch):
    with shared_api.served() as url:
        port = url.rpartition(":")[2]
        conf = shared_api.cloud.read_config(f"[api]\nbind_port = {port}\n")
        monkeypatch.setattr(fabric_manager, "DEFAULT_PORT", int(port))
        reason = f"port {port}: .*Address already in use.* Fabric Manager.* bind_port"
        with pytest.raises(ConfigError, match=reason):
            ApiServer(conf, shared_api.app).start()


@pytest.mark.parametrize(
    ("lines", "refused"),
    [
        ("FABRIC_MODE=1\nFM_CMD_PORT_NUMBER={port}", True),
        ("FABRIC_MODE = 2\r\nFM_CMD_BIND_INTERFACE=127.0.0.1\r\nFM_CMD_PORT_NUMBER={port} ", True),
        ("#FABRIC_MODE=1\nFABRIC_MODE=0\nFM_CMD_PORT_NUMBER={port}", False),
        ("FABRIC_MODE=1", False),
        ("FABRIC_MODE=1\nFM_CMD_PORT_NUMBER={port}\nFM_CMD_BIND_INTERFACE=192.0.2.1", False),
        ("FABRIC_MODE=1\nFM_CMD_PORT_NUMBER={port}\nFM_CMD_UNIX_SOCKET_PATH=/run/fm", False),
    ],
)
def test_the_port_that_fabric_manager_needs_is_left_to_it(
    shared_api, tmp_path, monkeypatch, lines, refused
):
    port = free_port()
    monkeypatch.setattr(fabric_manager, "CONFIG", tmp_path / "fabricmanager.cfg")
    fabric_manager.CONFIG.write_text(lines.format(port=port))
    server = ApiServer(shared_api.cloud.read_config(f"[api]\nbind_port = {port}\n"), None)
    if refused:
        with pytest.raises(ConfigError, match=r"Fabric Manager .* \[api\] bind_port .* catalog"):
            server._listen()
    else:
        with server._listen() as listener:
            assert listener.getsockname()[1] == port


def test_a_waitress_without_a_part_that_we_use_is_refused(shared_api, monkeypatch):
    monkeypatch.delattr(receiver.ChunkedReceiver, "control_line")
    with pytest.raises(ConfigError, match=r"has no control_line.*install waitress"):
        ApiServer(shared_api.conf, shared_api.app).start()


def test_chunked_bodies_are_read_up_to_the_limit(shared_api, http):
    with shared_api.served() as url:
        chunks = [b'[{"name": "chunked", ', b'"groups": [{"resources:PGPU": 1}]}]']
        assert http.post(f"{url}/v2/device_profiles", iter(chunks)).status_code == 201
        too_long = iter([b" " * bodies.MAX_BYTES, *chunks])
        assert http.post(f"{url}/v2/device_profiles", too_long).status_code == 413
        assert http.head(f"{url}/healthcheck").status_code == 200
        http.close()


def test_accel_api_serves_reads_without_the_broker_and_stops_cleanly(api, http):
    node = api.add_node()
    broker = f"[DEFAULT]\ntransport_url = rabbit://accel:hush@127.0.0.1:{free_port()}/\n"
    command = ["accel-api", "--config-file", config_file(api, f"{broker}rpc_response_timeout = 1")]
    with Process(command, api.cloud.directory / "api.log") as process:
        url = process.wait_for_log(r"serving at (\S+)")[1]

        listed = http.get(f"{url}/deployables")
        assert listed.json()["deployables"][0]["name"] == f"{GPU}@{node.name}"
        process.wait_for_log(rf"{listed.headers['X-OpenStack-Request-ID']}.*GET /v2/deployables")

        refused = http.post(f"{url}/accel/hosts/{node.name}/sync")
        assert (refused.status_code, "broker" in refused.text) == (503, True)
        assert process.stop() == 0
        assert "Traceback" not in process.log and "hush" not in process.log + refused.text


def test_the_wsgi_module_runs_under_another_server(api, http):
    port = free_port()
    file = config_file(api, f"[DEFAULT]\ntransport_url = rabbit://127.0.0.1:{free_port()}/\n")
    command = [sys.executable, "-m", "cheroot", f"--bind=127.0.0.1:{port}"]
    command.append("accel_agent.api.wsgi:application")
    with Process(command, api.cloud.directory / "log", env={"ACCEL_CONFIG_FILES": file}) as process:
        process.wait_for_port(port)
        assert http.get(f"http://127.0.0.1:{port}/v2/devices").json() == {"devices": []}
