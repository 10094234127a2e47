"""Each way of breaking a cloud that Troubleshooting lists turns the status red, with its step."""

import contextlib
import re
import shutil
import threading
from datetime import timedelta
from functools import partial

import pytest
import sqlalchemy as sa
from oslo_db.exception import DBConnectionError

from accel_agent.api.accel import service_checks
from accel_agent.api.app import create_app
from accel_agent.common import errors, names
from accel_agent.conductor.telemetry import gauges
from accel_agent.db import heartbeats, queries
from accel_agent.db.models import DeviceRow, Heartbeat, Host, now
from accel_agent.hardware.libvirt import connection
from accel_agent.records import fleet_problems, holds, problems
from accel_agent.records.holds import Hold
from accel_agent.records.problems import Cause
from tests.hardware.libvirt_stand_in import Libvirt
from tests.monitoring.support import gauge
from tests.support import as_nova, gpu_hosts
from tests.support.api import GPU, OTHER_GPU, new_api, set_attribute, user
from tests.support.as_driver import Guest, call_as_driver, start_driver, start_novas_driver
from tests.support.cloud import new_uuid
from tests.support.constants import PGPU
from tests.support.hosts import A100, A, B, add_provider, disable, edit, vouch
from tests.support.processes import CHECKOUT
from tests.support.proxy import Answer, Drop, Hang
from tests.support.steps import cost, fall_silent, node_with, settle, stop_reporting

FPGA, NVME = f"fpga_{B}", f"nvme_{A}"
PAGE = (CHECKOUT / "docs/troubleshooting.md").read_text()
#: The holds, sections and causes of that page that the tests below go through.
COVERED = {"Start with the status", "Why a device is withheld"}
BREAKAGES = []


@pytest.fixture(autouse=True)
def _patience(monkeypatch):
    """On a busy machine, a healthy service must not count as slow."""
    monkeypatch.setattr(service_checks, "SECONDS", 120)
    monkeypatch.setattr("accel_agent.api.accel.status._TRIAL_SECONDS", 120)
    monkeypatch.setattr("accel_agent.api.accel.status._READ_SECONDS", 120)
    monkeypatch.setattr("accel_agent.api.accel.hosts._PLACEMENT_SECONDS", 120)


def covers(*topics):
    COVERED.update(topics)
    return lambda test: test


def breakage(cause, step, *topics, graced=False):
    """Registers a function that breaks one host, and returns it. It may add a `mend` to the host.

    `step` is a part of the next step. With `graced`, the status turns red only after the grace.
    """

    def register(function):
        COVERED.update([cause, *topics])
        BREAKAGES.append(pytest.param(function, cause, step, graced, id=function.__name__))

    return register


def status(api):
    answer = api.get("/accel/status")
    assert answer["ok"] == (not answer["problems"])
    return answer


def causes(api):
    return [problem["cause"] for problem in status(api)["problems"]]


def mended_by(node, *steps):
    node.mend = lambda: [step() for step in steps]
    return node


def post(api, path, **body):
    return partial(api.expect, 200, "POST", f"/accel/{path}", body or None)


def store(node, change):
    """Change the records directly, for a hold that would otherwise need a tool that never ends."""

    def work(session):
        host = queries.lock_host(session, node.name)
        [row] = queries.devices_of(session, host)
        change(host, row)
        holds.derive(host, row)

    node.cloud.database.transact(work)
    return node


def with_machine_id(api, machine_id):
    return node_with(api.cloud, lambda tree: (tree.add_gpu(A), tree.set_machine_id(machine_id)))


@breakage("silent", "systemctl status accel-agent", "unverified", "An agent is silent")
def a_stopped_agent(api, _):
    node = api.add_node()
    node.boot(GPU)
    node.wire.down = True
    fall_silent(api.cloud)
    assert set(node.devices()[GPU].holds) == {"silent", "unverified"}
    return mended_by(node, node.sync)


@breakage("failing", "host sync {host}", "A device or a host is not listed")
def an_agent_that_placement_refuses(api, _):
    node = api.add_node()
    api.cloud.proxy.hook = lambda request: Answer(403)
    with pytest.raises(errors.Unavailable):
        node.sync()
    api.cloud.proxy.reset()
    assert "needs the service role" in status(api)["problems"][0]["reasons"][0]
    return mended_by(node, node.sync)


@breakage("refused", "host clear {host}")
def a_reinstalled_host(api, _):
    node = with_machine_id(api, "a" * 32)
    node.tree.set_machine_id("b" * 32)
    with pytest.raises(errors.HostRefused):
        node.sync()
    return mended_by(node, post(api, f"hosts/{node.name}/clear"), node.sync)


@breakage("duplicate-host", "host identify {host} --distinct")
def a_clone(api, _):
    node = [with_machine_id(api, "a" * 32) for _ in range(2)][1]
    return mended_by(node, post(api, f"hosts/{node.name}/identify", same_as=None))


@breakage("driver-failed", "host sync {host}", "unseen", "A driver fails")
def a_driver_that_cannot_look(api, _):
    node = api.add_node()
    shutil.rmtree(node.tree.path / "sys/bus/pci/devices")
    node.sync()
    api.cloud.execute(sa.update(DeviceRow).values(unseen_since=now() - timedelta(hours=1)))
    node.sync()
    assert set(node.devices()[GPU].holds) == {"unseen"}
    return node


@breakage("compute-driver-silent", "Start nova-compute on {host}", "Nova is half set up")
def a_stopped_compute_driver(api, _):
    node = api.add_node()
    start_driver(api, node)
    api.cloud.execute(sa.update(Host).values(driver_due_at=now() - timedelta(minutes=3)))
    return mended_by(node, partial(call_as_driver, api, node))


@breakage("stranded", "audit --host {host}")
def a_host_that_went_back_to_novas_driver(api, _):
    node, guest = api.add_node(), Guest(api)
    start_driver(api, node)
    guest.boot(node, api.new_profile())
    start_novas_driver(node)
    call_as_driver(api, node, stopping=True)
    api.cloud.conductor.sweep()
    return mended_by(node, partial(start_driver, api, node))


def marked(api, trait):
    node, placement = api.add_node(), api.cloud.placement
    placement.put(f"/traits/{trait}")
    edit(placement, node.root_uuid, "traits", [trait])
    return mended_by(node, partial(edit, placement, node.root_uuid, "traits", []))


@breakage("numa-networks", "accel-numa<n>")
def a_host_without_the_filters_networks(api, _):
    return marked(api, names.LACKS_NETWORKS)


@breakage("numa-pool", "pools_by_numa_node")
def a_pool_that_is_not_offered_by_node(api, _):
    return marked(api, names.LACKS_BY_NODE)


@breakage("missing", "device purge {device}")
def a_card_that_was_taken_out(api, _):
    node = api.add_node()
    node.tree.remove(A)
    node.sync()
    return mended_by(node, partial(api.expect, 200, "DELETE", f"/accel/devices/{GPU}@{node.name}"))


@breakage("driver", "reseat a card that has fallen off the bus")
def a_card_off_the_bus(api, _):
    node = api.add_node()
    node.tree.set_responding(A, False)
    node.sync()
    [listed] = api.get("/accel/hosts")["hosts"]
    assert "fallen off the bus" in listed["problems"][0]
    return mended_by(node, partial(node.tree.set_responding, A, True), node.sync)


@breakage("fabric-manager", "nvidia-fabricmanager", "A pool is withheld, or Fabric Manager is down")
def fabric_manager_stopped_under_a_guest(api, fixture):
    fixture("stand_ins")
    node = as_nova.start(api, gpu_hosts.hgx, modules=(1, 2), partitions={0: [1, 2], 1: [1], 2: [2]})
    as_nova.boot(api, node, api.new_profile())
    node.host.fabric.update(mode=None)
    node.sync()
    return mended_by(node, partial(node.host.fabric.update, mode=1), partial(settle, node))


@breakage("compute-driver", "accel.Driver")
def typed_vfs_under_novas_driver(api, fixture):
    fixture("stand_ins")
    node = as_nova.start(api, gpu_hosts.l40s)
    return mended_by(node, partial(start_driver, api, node))


@breakage("precheck", "host sync {host}")
def a_drive_that_cannot_be_erased(api, fixture):
    node = fixture("drive_host")("S1")
    vouch(node, NVME)
    node.drive.set(sanicap=0, oacs=0, oncs=0)
    node.sync(audit=True)
    return node


@breakage("in-use", "end the process or domain")
def a_card_that_a_stranger_has_open(api, _):
    node = node_with(api.cloud, lambda t: t.add_gpu(A, driver="vfio-pci", files={"enable": 1}))
    return mended_by(node, partial(node.tree.set, A, {"enable": 0}), node.sync)


@breakage("unprobed", "host sync {host}", graced=True)
def a_probe_that_never_runs(api, _):
    waiting = [{"cards": {A: "a T4"}, "answer": {"name": "NVML"}}]
    return store(api.add_node(), lambda host, _: setattr(host, "probes", waiting))


@breakage("attachment", "hard reboot or unrescue", "A running guest lacks its device")
def a_guest_that_was_resumed_without_its_card(api, fixture):
    libvirt = Libvirt()
    fixture("monkeypatch").setattr(connection, "_library", lambda: libvirt)
    config = "[hardware]\nlibvirt_uri = qemu:///system\n"
    node = node_with(api.cloud, lambda tree: tree.add_gpu(A), config)
    libvirt.define(node.boot(GPU), running=True)
    settle(node)
    return node


@breakage("fault", "device clear {device}")
def a_fatal_pcie_error(api, _):
    node = api.add_node()
    node.tree.set_aer(A, fatal=1)
    node.sync()
    return mended_by(node, post(api, f"devices/{GPU}@{node.name}/clear"))


@breakage("changed", "device clear {device}")
def a_card_swapped_under_its_guest(api, _):
    node = api.add_node()
    node.boot(GPU)
    node.tree.remove(A)
    node.tree.add_gpu(A, A100)
    node.sync()
    return mended_by(node, post(api, f"devices/{GPU}@{node.name}/clear"))


@breakage("recovered", "device clear {device}", "Without a backup")
def a_lost_database(api, _):
    node = api.add_node()
    disable(node, GPU)
    api.cloud.lose_database()
    node.sync()
    return mended_by(node, post(api, f"devices/{GPU}@{node.name}/clear"))


RESTORE = "Restore or rebuild the database", "From a backup"


@breakage("allocated", "audit --host {host}", *RESTORE, graced=True)
def a_backup_from_before_a_bind(api, _):
    config = f"[gpu]\nvgpu_types = {A}=nvidia-222\n"
    node = node_with(api.cloud, lambda tree: tree.add_vgpu_parent(A), config)
    with contextlib.closing(api.cloud.backup()) as backup:
        instance = node.boot(GPU)
        api.cloud.restore(backup)
    node.sync()
    return mended_by(node, partial(api.cloud.placement.release, instance), node.sync)


@breakage("leftover", "audit --host {host}", graced=True)
def an_allocation_deleted_under_its_binding(api, _):
    node = api.add_node()
    instance, requests = api.boot(node)
    api.cloud.placement.release(instance)
    api.cloud.conductor.sweep()
    return mended_by(node, post(api, "audit/free", requests=requests))


@breakage("new", "device clean {device}")
def a_drive_that_was_just_plugged_in(api, fixture):
    node = fixture("drive_host")("S1")
    return mended_by(node, post(api, f"devices/{NVME}@{node.name}/clear", data_erased=True))


@breakage("dirty", "device clear --data-erased {device}")
def a_used_card_that_nothing_erases(api, _):
    node = node_with(api.cloud, lambda tree: tree.add_fpga(B))
    node.delete(node.boot(FPGA))
    return mended_by(node, post(api, f"devices/{FPGA}@{node.name}/clear", data_erased=True))


@breakage("foreign", "Remove the vGPU")
def another_tools_vgpu(api, fixture):
    fixture("stand_ins")
    node, uuid = as_nova.start(api, gpu_hosts.t4s, count=1), new_uuid()
    node.tree.add_mdev(*node.host.cards, uuid, "nvidia-232")
    node.sync()
    return mended_by(node, partial(node.tree.remove_mdev, uuid), node.sync)


@breakage("moving", "audit --host {host}", graced=True)
def a_failed_build_in_the_way_of_a_new_class(api, _):
    node = api.add_node()
    instance = node.claim(GPU)
    set_attribute(api, node.devices()[GPU], "rc", "CUSTOM_OTHER")
    node.sync()
    return mended_by(node, partial(api.cloud.placement.release, instance), node.sync)


@breakage("programming", "the vendor's tool", graced=True)
def a_programmer_that_never_exits(api, _):
    image = {"token": "t", "bitstream_id": "an-image", "function_id": None}
    node = node_with(api.cloud, lambda tree: tree.add_fpga(B))
    return store(node, lambda _, row: setattr(row, "programming", image))


@breakage("placement", "host sync --full {host}")
def another_provider_with_the_cards_name(api, _):
    node, placement = api.cloud.add_node(), api.cloud.placement
    other = add_provider(placement, f"{GPU}@{node.name}")
    node.tree.add_gpu(A)
    node.sync()
    return mended_by(node, partial(placement.delete, f"/resource_providers/{other}"), node.sync)


@breakage("narrow-link", "Reseat the card")
def a_card_on_four_lanes(api, _):
    port, narrow = "0000:00:01.0", {"current_link_width": 4, "max_link_width": 16}
    node = node_with(
        api.cloud, lambda t: (t.add_gpu(A, port=port, files=narrow), t.set(port, narrow))
    )
    return mended_by(node, partial(node.tree.set, A, {"current_link_width": 16}), node.sync)


@pytest.mark.parametrize(("function", "cause", "step", "graced"), BREAKAGES)
def test_everything_agrees_on_what_is_broken(
    api, request, monkeypatch, function, cause, step, graced
):
    node = function(api, request.getfixturevalue)
    if graced:
        assert causes(api) == []
        monkeypatch.setattr(problems, "now", lambda: now() + problems.GRACE)
    [problem] = status(api)["problems"]
    assert (problem["cause"], problem["hosts"]) == (cause, [node.name])
    device = next(iter(problem["devices"]), None)
    assert step.format(host=node.name, device=device) in problem["next_step"]

    [host] = [each for each in api.get("/accel/hosts")["hosts"] if each["needs_operator"]]
    assert (host["name"], len(host["problems"])) == (node.name, 1)
    listed = api.get("/accel/devices", needs_operator="true")["devices"]
    assert [(each["name"], each["problems"], each["needs_operator"]) for each in listed] == [
        (name, [cause], True) for name in problem["devices"]
    ]
    alerting = {
        labels: count
        for gauge in gauges.read(api.cloud.database)
        if gauge.name.endswith("_needing_operator")
        for labels, count in gauge.values.items()
    }
    # A scrape does not ask Placement, where the scheduler filter leaves its marks.
    assert alerting == ({} if cause.startswith("numa") else {(node.name, cause): problem["count"]})

    if hasattr(node, "mend"):
        node.mend()
        assert causes(api) == []


@covers("binds-failing", "An instance fails to boot or start")
def test_more_than_a_few_failed_binds(api):
    node = api.add_node()
    node.boot(GPU)
    for expected in ([], [], [], ["binds-failing"]):
        assert api.bind_new(last := new_uuid(), node, GPU, PGPU).status_code == 409
        assert causes(api) == expected
        assert gauge(api.cloud, "accel_instances_failing_binds") == {(): 4 if expected else 0}
    [problem] = status(api)["problems"]
    assert f"instance explain {last}" in problem["next_step"]
    assert (problem["hosts"], problem["devices"]) == ([], [])


@covers("disabled", "tagged", "host-disabled")
def test_a_disable_is_no_problem_and_nor_is_a_disabled_host_that_is_switched_off(api):
    node, off = api.add_node(gpus=2), api.add_node()
    post(api, f"devices/{GPU}@{node.name}/disable")()
    post(api, f"devices/{OTHER_GPU}@{node.name}/disable", tag="bios")()
    post(api, f"hosts/{off.name}/disable")()
    stop_reporting(api.cloud, Host.name == off.name)
    answer = status(api)
    assert (answer["ok"], answer["totals"]["disabled"]) == (True, 3)
    assert len(api.get("/accel/devices", needs_operator="false")["devices"]) == 3


@pytest.mark.usefixtures("stand_ins")
def test_a_full_and_healthy_cloud_is_green(api, drive_host):
    singles, drives = api.add_node(chips=2), drive_host("S1")
    singles.tree.add_fpga(B)
    singles.sync()
    vouch(drives, NVME)
    config = f"[gpu]\nvgpu_types = {A}=nvidia-222\n"
    vgpus = node_with(api.cloud, lambda tree: tree.add_vgpu_parent(A), config)
    singles.boot(GPU), singles.boot(FPGA), singles.boot("inferentia_group0", 2)
    drives.boot(NVME), vgpus.boot(GPU, 4)
    board, pool = as_nova.start(api, gpu_hosts.hgx), as_nova.start(api, gpu_hosts.t4s, count=1)
    board.host.start_guest(
        *as_nova.boot(api, board, api.new_profile({"resources:PGPU": 8})).addresses
    )
    half = api.new_profile({"resources:CUSTOM_VGPU_T4_8Q": 1})
    assert all(as_nova.boot(api, pool, half) for _ in range(2))
    for node in api.cloud.nodes:
        node.sync()
    api.cloud.conductor.sweep()

    counts = {"hosts": 5, "devices": 15, "in_use": 15, "free": 0, "withheld": 0}
    answer = status(api)
    assert (answer["problems"], answer["totals"]) == ([], counts | {"disabled": 0, "missing": 0})
    assert set(answer["services"].values()) == {"ok", "unused"}
    host = api.get(f"/accel/hosts/{board.name}")["host"]
    assert (host["devices"], host["problems"], host["needs_operator"]) == ({"in-use": 8}, [], False)
    devices = api.get("/accel/devices")["devices"]
    assert {(d["state"], d["reason"], d["needs_operator"]) for d in devices} == {
        ("available", None, False)
    }
    assert [node.sync().withheld for node in (singles, drives)] == [0, 0]
    assert "failed" not in {each["health"] for each in api.get("/accel/instances")["instances"]}
    assert not any(row["free"] for row in api.get("/accel/capacity")["capacity"])
    api.expect(403, "GET", "/accel/status", None, user("tenant"))


def copy_hosts(cloud, count):
    """Copy the cloud's only host and its devices, without agents or providers."""

    def copy(session):
        [host] = session.execute(sa.select(Host.__table__)).mappings()
        rows = session.execute(sa.select(DeviceRow.__table__)).mappings().all()
        ids = range(host["id"] + 1, host["id"] + 1 + count)
        hosts = [{**host, "id": n, "name": f"copy-{n:04}", "root_uuid": new_uuid()} for n in ids]
        rows = [{**row, "host_id": n, "uuid": new_uuid()} for n in ids for row in rows]
        session.execute(sa.insert(Host.__table__), hosts)
        session.execute(sa.insert(DeviceRow.__table__), [r for r in rows if r.pop("id")])

    cloud.database.transact(copy)


def test_a_broken_fleet_is_a_few_entries_and_costs_no_more_statements(
    placement, tmp_path, database_url
):
    with new_api(placement, tmp_path, database_url) as api:
        node = api.add_node(gpus=2)

        def costs():
            return [cost(api.cloud, partial(api.get, f"/accel/{p}")) for p in ("status", "hosts")]

        healthy = costs()
        node.tree.set_aer(A, fatal=1)
        node.tree.set_responding(OTHER_GPU.removeprefix("gpu_"), False)
        node.sync()
        copy_hosts(api.cloud, 39)
        stop_reporting(api.cloud)

        assert costs() == healthy
        silent, unusable, faulty = status(api)["problems"]
        first = [f"copy-{n:04}" for n in range(2, 7)]
        assert (silent["summary"], silent["hosts"]) == ("40 hosts have a silent agent", first)
        assert (faulty["count"], faulty["devices"]) == (40, [f"{GPU}@{name}" for name in first])
        assert "device list --problem driver" in unusable["next_step"]
        assert len(unusable["reasons"]) == 1
        assert len(api.get("/accel/devices", problem="Fault, narrow-link")["devices"]) == 40
        assert "must be one of" in api.expect(400, "GET", "/accel/devices?problem=odd")


def test_a_name_in_a_next_step_stays_one_word_for_the_shell():
    assert "host sync 'a; {b}'`" in Cause.FAILING.next_step(host="a; {b}")


class Remote:
    """The API as it runs beside a conductor and a broker. Real brokers are in tests/faults."""

    def __init__(self, api):
        self.cloud, self.broker_error, self.refused_verbs = api.cloud, None, ()
        services = api.cloud.database, api.cloud.operations, api.cloud.placement_client
        api.app = create_app(api.conf, *services, remote_conductor=True, check_broker=self.check)
        sa.event.listen(self.cloud.database.engine, "before_cursor_execute", self.refuse)

    def mend(self):
        self.broker_error, self.refused_verbs = None, ()
        self.cloud.proxy.reset()
        self.cloud.database.transact(partial(heartbeats.beat, "conductor"))

    def refuse(self, connection, cursor, statement, *_):
        if statement.startswith(self.refused_verbs):
            raise DBConnectionError("refused")

    def check(self):
        if self.broker_error:
            raise self.broker_error

    def age_heartbeat(self, seconds):
        self.cloud.execute(sa.update(Heartbeat).values(beat_at=Heartbeat.beat_at - seconds))

    def break_broker(self, error):
        self.broker_error = error
        self.age_heartbeat(3600)

    def break_placement(self, fault):
        self.cloud.proxy.hook = lambda request: fault

    def break_database(self, verbs):
        self.age_heartbeat(3600)
        self.refused_verbs = verbs


OUTAGES = [
    (Remote.age_heartbeat, 3600, "conductor-down", "systemctl status accel-conductor"),
    (Remote.age_heartbeat, 15, "conductor-slow", "systemctl status accel-conductor"),
    (Remote.break_broker, errors.NotSent("no route"), "broker-down", "rabbitmq-diagnostics"),
    (Remote.break_broker, errors.NoAnswer("late"), "broker-slow", "check_local_alarms"),
    (Remote.break_broker, errors.BrokerRefusing("no"), "broker-refusing", "virtual host"),
    (Remote.break_placement, Drop(), "placement-down", "resource provider list"),
    (Remote.break_placement, Answer(503), "placement-down", "load balancer"),
    (Remote.break_placement, Answer(403), "placement-refusing", "the role `service`"),
    (Remote.break_database, "SELECT", "database-down", "[database] connection"),
    (Remote.break_database, ("UPDATE", "INSERT"), "database-down", "takes writes"),
]


@covers("Outages", "No conductor answers", "RabbitMQ errors")
def test_an_outage_is_told_from_the_others(api, monkeypatch):
    monkeypatch.setattr(heartbeats, "LIFETIME", 600)
    remote = Remote(api)
    for cause_it, how, cause, step in OUTAGES:
        remote.mend()
        assert set(status(api)["services"].values()) == {"ok"}, cause
        cause_it(remote, how)
        answer = status(api)
        [problem], (service, state) = answer["problems"], cause.split("-")
        assert (problem["cause"], step in problem["next_step"]) == (cause, True)
        hidden = {"conductor": "unknown"} if service in ("broker", "database") else {}
        troubled = {name: found for name, found in answer["services"].items() if found != "ok"}
        assert troubled == {service: state} | hidden


def test_a_database_is_not_called_slow_for_the_size_of_the_cloud(api, monkeypatch):
    """The hosts are read only after the database has passed its check, with a wait of their own."""
    read, finish, steps = fleet_problems.read, service_checks.Check.finish, []
    monkeypatch.setattr(fleet_problems, "read", lambda *a: steps.append("hosts") or read(*a))

    def finished(check):
        finding = finish(check)
        steps.append("check")
        return finding

    monkeypatch.setattr(service_checks.Check, "finish", finished)
    assert status(api)["totals"]["hosts"] == 0
    assert steps[:2] == ["check", "hosts"]


def test_a_hanging_service_is_slow_and_few_threads_wait_for_it(api, monkeypatch):
    monkeypatch.setattr(service_checks, "SECONDS", 0.05)
    released, asked = threading.Event(), []
    api.cloud.proxy.hook = lambda request: Hang()
    assert status(api)["services"]["placement"] == "slow"
    api.cloud.proxy.reset()
    api.cloud.proxy.cut()

    for _ in range(10):
        check = service_checks.Check(released, lambda: (asked.append(1), released.wait(120)))
        assert check.finish().state == "slow"
    released.set()
    assert len(asked) <= 3


def test_the_tests_cover_all_that_troubleshooting_lists():
    def first_column(heading):
        table = PAGE.partition(f"\n| {heading} |")[2].partition("\n\n")[0]
        return {
            name
            for cell in re.findall(r"^\| (.*?) \|", table, re.M)
            for name in re.findall("`(.*?)`", cell)
        }

    assert first_column("Hold") == set(Hold)
    assert first_column("Hold") | set(re.findall(r"^##+ (.*)", PAGE, re.M)) <= COVERED
    assert set(Cause) <= COVERED
    assert set(Cause) <= first_column("Hold") | first_column("Status says")
