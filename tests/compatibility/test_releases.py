"""What each release stored and sent must keep working."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from oslo_upgradecheck.upgradecheck import Code

from accel_agent.cli import upgrade_check
from accel_agent.db import queries
from accel_agent.records import problems
from accel_agent.rpc import interfaces, objects
from accel_agent.rpc.messages import PROTOCOL
from accel_agent.rpc.transport import Endpoint
from tests.compatibility import record, surface
from tests.support.cloud import Cloud
from tests.support.processes import Process

HERE = Path(__file__).parent
RELEASES = sorted(path.parent for path in HERE.glob("*/rpc.txt"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
SERVED = [release for release in RELEASES if objects.is_served(release.name)]
each_served_release = pytest.mark.parametrize("release", SERVED, ids=lambda path: path.name)


def test_the_protocol_is_as_it_was_recorded():
    """If this fails, raise PROTOCOL and record a new directory. Never edit a released one."""
    assert surface.describe() == (HERE / PROTOCOL / "rpc.txt").read_text().splitlines()


def test_the_notifications_keep_each_recorded_field_and_add_one_only_with_a_new_version():
    then = (HERE / PROTOCOL / "notifications.txt").read_text().splitlines()
    recorded, now = (
        dict(x.split(" in ") for x in each) for each in (then, surface.describe_payloads())
    )
    assert recorded.keys() <= now.keys()
    versions = {(field.partition(".")[0], version) for field, version in recorded.items()}
    for field in now.keys() - recorded.keys():
        assert (field.partition(".")[0], now[field]) not in versions


@each_served_release
def test_the_protocol_has_only_grown(release):
    then, now = set((release / "rpc.txt").read_text().splitlines()), set(surface.describe())
    # Only agents of RPC 1.0 called this.
    assert {line.partition("(")[0] for line in then - now} <= {"Reports.cleaned"}
    known = {line.partition(".")[0] for line in then}
    for line in now - then:
        if " since " in line and line.partition(".")[0] in known:
            assert " = " in line, "a new field needs a default"
            assert not line.endswith(f"since {release.name}"), "a new field needs `since`"


@each_served_release
def test_a_released_agent_is_answered_in_its_own_words(release, cloud):
    lines = (release / "exchanges.jsonl").read_text().splitlines()
    *first_pass, (_, _, _, later_reply) = map(json.loads, lines)
    conductor = Endpoint(interfaces.Reports, cloud.conductor.reports)
    assert [method for method, *_ in first_pass] == ["report", "report", "confirm"]
    for method, envelope, arguments, reply in first_pass:
        assert getattr(conductor, method)(envelope, arguments) == reply
    assert len(cloud.host(record.HOST).confirmed) >= 12

    devices = objects.from_wire(later_reply["result"]).devices
    assert sorted(b.handle.type for d in devices for b in d.bindings) == ["MDEV", *["PCI"] * 3]


def test_an_agent_of_1_0_is_refused(cloud):
    first = (HERE / "1.0/exchanges.jsonl").read_text().splitlines()[0]
    _, envelope, arguments, _ = json.loads(first)
    reply = Endpoint(interfaces.Reports, cloud.conductor.reports).report(envelope, arguments)
    assert (reply["error"], "upgrade it" in reply["message"]) == ("HostRefused", True)
    assert cloud.host(record.HOST) is None


def test_db_sync_changes_nothing_while_a_host_last_spoke_1_0_unless_forced(tmp_path):
    file, config = tmp_path / "old.db", tmp_path / "accel.conf"
    with closing(sqlite3.connect(file)) as connection:
        connection.executescript((HERE / "1.0/database.sql").read_text())
    config.write_text(f"[database]\nconnection = sqlite:///{file}\n")
    before, command = file.read_bytes(), ["accel-manage", "--config-file", config, "db", "sync"]

    refused = Process(command, tmp_path / "refused.log")
    assert (refused.wait(), record.HOST in refused.log, file.read_bytes()) == (2, True, before)
    assert "revision 0003" in Process([*command, "--force"], tmp_path / "forced.log").check()


@each_release
def test_a_released_database_opens_whole(release, placement, tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.db")) as connection:
        connection.executescript((release / "database.sql").read_text())
        uuids = dict(connection.execute("SELECT name, uuid FROM devices"))

    with Cloud(placement, f"sqlite:///{tmp_path}/old.db", tmp_path) as cloud:
        node = cloud.add_node(record.HOST, config=record.CONFIG)
        # The status must not turn green between the upgrade and a host's first scan.
        causes = {cause for row in node.devices().values() for cause in problems.of_device(row)}
        record.build_hardware(node.tree)
        node.sync()
        try:
            assert causes >= {"fault", "missing"}
            providers = node.providers()
            # This Placement lacks the bound units' allocations, so those are withheld too.
            assert node.offered() == {
                "gpu_0000:3b:00.0": 0,
                "gpu_0000:5e:00.0": 0,
                "gpu_0000:86:00.0": 0,
                "gpu_0000:af:00.0": 0,
                "gpu_0000:d8:00.0": 3,
                "fpga_0000:18:00.0": 1,
                "usb_0000:00:14.0-1": 1,
                "inferentia_group0": 2,
            }
            assert {name: providers[name].uuid for name in uuids} == uuids
            assert "CUSTOM_RACK_7" in providers["fpga_0000:18:00.0"].traits
            assert node.devices()["gpu_0000:5e:00.0"].reasons() == "disabled: fan"
            requests = cloud.requests(state="Bound")
            assert len(requests) == 4

            cloud.operations.unbind(tuple(request.uuid for request in requests), True)
            assert cloud.requests() == []
            assert sum(node.offered().values()) == 11
        finally:
            # The next release's test needs the name.
            providers = node.providers()
            for provider in sorted(providers.values(), key=lambda p: p.parent == node.root_uuid):
                placement.delete(f"/resource_providers/{provider.uuid}")
            placement.delete(f"/resource_providers/{node.root_uuid}")


def test_upgrade_check_names_agents_that_it_cannot_serve_or_hear(cloud, capsys):
    node = cloud.add_node()
    node.sync()

    def check(**changes):
        def change(session):
            for name, value in changes.items():
                setattr(queries.lock_host(session, node.name), name, value)

        cloud.database.transact(change)
        return upgrade_check.Checks(cloud.conf).check(), node.name in capsys.readouterr().out

    assert check() == (Code.SUCCESS, False)
    assert check(last_seen=None) == (Code.WARNING, True)
    assert check(protocol="1.999") == (Code.FAILURE, True)
