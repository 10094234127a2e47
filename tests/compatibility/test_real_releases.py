"""The real code of releases 1.0 and 2.0, installed from git, beside today's."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import requests
import sqlalchemy as sa
from oslo_upgradecheck.upgradecheck import Code

from accel_agent.cli import upgrade_check
from accel_agent.rpc.messages import PROTOCOL
from accel_drivers.testing import Tree
from tests.support import releases
from tests.support.api import ADMIN, REQUESTS, Api
from tests.support.cloud import Cloud, Node, new_uuid, unique
from tests.support.constants import GROUP
from tests.support.fixtures import skip_if_missing
from tests.support.hosts import GPU_A, A, B, C, holds, vouch
from tests.support.processes import CHECKOUT, LOOPBACK, free_port, wait_until
from tests.support.services import Services
from tests.support.steps import grants, settle

pytestmark = pytest.mark.slow

FPGA = f"fpga_{B}"


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def first_release(tmp_path_factory):
    return install("4cd10f8", tmp_path_factory.mktemp("first"))


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """The last one, whose agents are served."""
    return install("7ac7688", tmp_path_factory.mktemp("last"))


def install(commit, directory):
    with skip_if_missing():
        return releases.install(commit, directory)


def python(release, *arguments, path=()):
    folders = os.pathsep.join(str(release / folder) for folder in ("installed", *path))
    return run(sys.executable, "-P", *arguments, env=os.environ | {"PYTHONPATH": folders})


def fill(release, script, *arguments):
    return json.loads(
        python(release, Path(__file__).with_name(script), *arguments, path=["source"])
    )


def test_a_database_of_2_0_opens_whole(release, placement, database_url, tmp_path, capsys):
    made = fill(release, "as_release_2_0.py", placement.url, database_url, tmp_path)

    with Cloud(placement, database_url, tmp_path) as cloud:
        changed = set()
        for table, rows in made["tables"].items():
            query = sa.text(f"SELECT * FROM {table} ORDER BY id")
            found = cloud.database.transact(lambda s, q=query: s.execute(q).mappings().all())
            for then, now in zip(rows, found, strict=True):
                changed.update(f"{table}.{c}" for c in then if str(then[c]) != str(now[c]))
        assert changed == {"hosts.digest", "devices.holds", "devices.resource_class"}

        assert upgrade_check.Checks(cloud.conf).check() == Code.WARNING
        report = " ".join(capsys.readouterr().out.replace("|", " ").split())
        assert "held as `new`" in report and "--data-erased" in report
        usage = Api(cloud).get("/accel/usage")["usage"]
        billed = {(row["resource_class"], row["product"], row["vgpu_type"]) for row in usage}
        assert {("CUSTOM_X", "10de:1eb8", None), ("VGPU", "10de:1eb8", "T4-4Q")} <= billed

        node = Node(cloud, made["host"], made["tree"], made["root"], made["config"])
        cloud.nodes.append(node)
        node.sync()
        assert node.offered() == made["offered"]
        assert made["offered"]["pci_0000:a2:00.0"] == 1
        dirty = ("fpga_0000:18:00.0", "fpga_0000:19:00.0", "pci_0000:a1:00.0")
        expected = {name: {"dirty"} for name in dirty} | {"pci_0000:a3:00.0": {"disabled", "new"}}
        assert holds(node) == expected

        for instance in made["instances"]:
            node.delete(instance)
        for name in dirty:
            vouch(node, name)
        assert sum(node.offered().values()) == 14
        assert list(node.providers()["gpu_0000:5e:00.0"].inventories) == ["CUSTOM_X"]


def test_a_database_of_1_0_opens_whole(first_release, placement, database_url, tmp_path, capsys):
    made = fill(first_release, "as_release_1_0.py", placement.url, database_url, tmp_path)

    with Cloud(placement, database_url, tmp_path) as cloud:
        for request, (uuid, state, fields) in zip(cloud.requests(), made["requests"], strict=True):
            assert (request.uuid, request.state) == (uuid, state)
            assert {name: getattr(request.attachment, name, None) for name in fields} == fields
        states = {request.state for request in cloud.requests()}
        assert states == {"Initial", "BindStarted", "Bound", "Unbound"}
        first = cloud.attachments()[0]
        assert (first.resource_class, first.properties) == ("PGPU", {"accel:colour": "red"})

        assert upgrade_check.Checks(cloud.conf).check() == Code.WARNING
        report = " ".join(capsys.readouterr().out.replace("|", " ").split())
        assert "keep a tenant's data" in report and "fpga_0000:19:00.0@" in report

        node = Node(
            cloud, made["host"], made["tree"], made["root"], made["config"].split("[hard")[0]
        )
        cloud.nodes.append(node)
        node.sync()
        dirty = {"fpga_0000:18:00.0": {"dirty"}, "fpga_0000:19:00.0": {"dirty"}}
        assert holds(node) == dirty
        assert "CUSTOM_X" in node.providers()[GPU_A].traits
        assert [grants(node, "inferentia_group0", n) for n in (2, 3)] == [True, False]
        assert [grants(node, "gpu_0000:d8:00.0", n) for n in (3, 4)] == [True, False]

        for instance in made["instances"].values():
            node.delete(instance)
        assert holds(node) == dirty
        node.config = made["config"]
        node.keep_agent()
        settle(node)
        assert (holds(node), sum(node.offered().values())) == ({}, 12)


def test_the_last_releases_agent_reports_and_serves_a_bind(release, cloud, transport_url, tmp_path):
    node = cloud.add_node()
    node.tree.set_machine_id(node.name)
    node.tree.add_gpu(A)
    node.tree.add_fpga(B)
    node.tree.add_neuron("inf1", 4)
    node.tree.add_pci(C, "144d:a80a", "010802", driver="vfio-pci")
    offered = {GPU_A: 1, FPGA: 1, GROUP: 4, f"pci_{C}": 0}
    with Services(tmp_path, transport_url, cloud.database_url, cloud.placement.url) as services:
        services.conductor()
        env = {"PYTHONPATH": str(release / "installed")}
        agent = services.agent(node.name, node.tree.path, env=env, pci={"include": "144d:a80a"})
        agent.wait_for_log("Serving RPC")
        wait_until(lambda: node.offered() == offered, 120)
        assert cloud.host(node.name).protocol == "1.1"

        cloud.operations = services.operations()
        vouch(node, f"pci_{C}")
        for name in offered:
            instance = node.boot(name)
            assert len(cloud.requests(instance_uuid=instance, state="Bound")) == 1
            node.delete(instance)
        assert node.offered() == offered | {FPGA: 0}


def test_a_running_deployment_is_upgraded_as_the_manual_says(
    release, placement, mariadb, transport_url, tmp_path
):
    host, tree, port = unique(), Tree(tmp_path / "root"), free_port()
    root = placement.create_root(host)
    tree.set_machine_id(host)
    for address in (A, B, "0000:d8:00.0"):
        tree.add_gpu(address)
    old = {"PYTHONPATH": str(release / "installed")}
    controller = {"database": {"connection": mariadb.new_database()}, "api": {"bind_port": port}}

    def call(method, path, body=None):
        url = f"http://{LOOPBACK}:{port}/v2{path}"
        reply = requests.request(method, url, json=body, headers=ADMIN, timeout=120)
        assert reply.ok, reply.text
        return reply.content and reply.json()

    def boot(address):
        name, instance = f"gpu_{address}@{host}", new_uuid()
        [provider] = [p.uuid for p in placement.tree(root).values() if p.name == name]
        assert placement.claim(instance, {provider: {"PGPU": 1}})
        [arq] = call("POST", REQUESTS, {"device_profile_name": "gpu"})["arqs"]
        place = {"hostname": host, "device_rp_uuid": provider, "instance_uuid": instance}
        patch = [{"op": "add", "path": f"/{key}", "value": to} for key, to in place.items()]
        call("PATCH", REQUESTS, {arq["uuid"]: patch})
        return instance

    def start_controller(env=None):
        conductor = services.conductor(env=env, **controller)
        api = services.start("accel-api", env=env, **controller)
        api.wait_for_port(port)
        return api, conductor

    def start_agent(env=None):
        agent = services.agent(host, tree.path, env=env)
        agent.wait_for_log("Serving RPC")
        return agent

    def manage(command, env=None):
        assert env or f"accel-manage {command}\n" in (CHECKOUT / "docs/upgrading.md").read_text()
        services.start("accel-manage", *command.split(), env=env, **controller).check()

    def protocol():
        with sa.create_engine(controller["database"]["connection"]).connect() as connection:
            return connection.scalar(sa.text("SELECT protocol FROM hosts"))

    with Services(tmp_path, transport_url, f"sqlite:///{tmp_path}/db", placement.url) as services:
        manage("db sync", old)
        running, agent = start_controller(old), start_agent(old)
        call("POST", "/device_profiles", [{"name": "gpu", "groups": [{"resources:PGPU": "1"}]}])
        first = boot(A)
        before = call("GET", f"{REQUESTS}?instance={first}")["arqs"]

        for service in running:
            service.stop()
        manage("db sync")
        manage("upgrade check")
        start_controller()
        boot(B)
        assert protocol() == "1.1"
        agent.stop()
        start_agent()
        boot("0000:d8:00.0")
        assert protocol() == PROTOCOL != "1.1"

        [after] = call("GET", f"{REQUESTS}?instance={first}")["arqs"]
        assert before[0].items() <= after.items()
        call("DELETE", f"{REQUESTS}?instance={first}")
        placement.release(first)
        boot(A)


def test_the_last_releases_example_driver_passes_its_test_on_todays_library(release):
    example = release / "source/examples/driver"
    assert "2 passed" in run(
        sys.executable, "-m", "pytest", "--rootdir=.", "-c/dev/null", cwd=example
    )
