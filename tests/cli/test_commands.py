"""Bad input to the commands: a short message, the right exit status, and no secret."""

import socket

import pytest

from tests.support.cloud import placement_section
from tests.support.processes import Process, free_port, render_config

SECRET = "hunter2"
CLOSED = f"127.0.0.1:{free_port()}"
WORKING = {
    "DEFAULT": {"transport_url": f"rabbit://accel:{SECRET}@{CLOSED}/", "rpc_response_timeout": 1},
    "placement": placement_section(f"http://{CLOSED}") | {"token": SECRET},
}


@pytest.fixture
def run(tmp_path):
    def run(command, **sections):
        names = {*WORKING, *sections}
        merged = {name: WORKING.get(name, {}) | sections.get(name, {}) for name in names}
        file = tmp_path / "accel.conf"
        file.write_text(render_config(merged))
        words = [*command.split(), "--config-file", file]
        with Process(words, tmp_path / "log", cwd=tmp_path) as process:
            status = process.wait()
        assert SECRET not in process.log
        return status, process.log

    return run


@pytest.mark.parametrize(
    ("command", "sections", "status", "message"),
    [
        ("accel-agent", {"agent": {"enabled_drivers": "gpus"}}, 2, "no driver named 'gpus'"),
        ("accel-agent", {"gpu": {"exclude": "nvidia"}}, 2, "[gpu] exclude"),
        ("accel-agent", {"agent": {"root": "nowhere"}}, 2, "nowhere, which is not a directory"),
        ("accel-agent", {"DEFAULT": {"transport_url": f"a:{SECRET}@b"}}, 2, "transport_url"),
        ("accel-conductor", {}, 2, "[database] connection is not set"),
        ("accel-conductor", {"database": {"connection": "sqlite:///a.db"}}, 2, "db sync"),
        ("accel-manage db sync", {"database": {"connection": SECRET}}, 2, "not a database URL"),
        (
            "accel-manage db sync",
            {"database": {"connection": f"mysql+pymysql://accel:{SECRET}@{CLOSED}/accel"}},
            1,
            "[database] connection",
        ),
        ("accel standalone --host a=nowhere", {}, 2, "nowhere"),
        ("accel standalone --host a", {}, 2, "NAME=DIR"),
        ("accel standalone --once --host a\u202eb=.", {}, 2, r"--host a\u202eb"),
    ],
)
def test_bad_input_gets_one_line(run, command, sections, status, message):
    actual, output = run(command, **sections)
    assert actual == status
    assert message in output
    assert len(output.splitlines()) == 1


def test_one_attempt_fails_when_placement_is_down(run):
    status, output = run("accel-agent --once --debug")
    assert status == 1
    assert "Placement cannot be reached" in output


def test_upgrade_check_fails_until_the_schema_is_current(run):
    database = {"connection": "sqlite:///accel.db"}
    status, output = run("accel-manage upgrade check", database=database)
    assert (status, "has no tables" in output) == (2, True)
    assert run("accel-manage db sync", database=database)[0] == 0
    assert run("accel-manage upgrade check", database=database)[0] == 0


def test_standalone_names_a_taken_port(run, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        status, output = run(f"accel standalone --once --host a={tmp_path} --placement-port {port}")
    assert status == 2
    assert f"127.0.0.1:{port}" in output
    assert "Address already in use" in output
