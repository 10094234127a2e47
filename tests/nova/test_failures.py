"""Servers on unmodified Nova whose bind, card or host fails."""

import json
from datetime import timedelta

import pytest
import sqlalchemy as sa

from accel_agent.db.models import Host, now
from tests.hardware.fakes import gbs
from tests.nova.support import (
    allocated,
    boot,
    evacuate,
    found_no_host,
    handed_over,
    handles,
    on,
    shelve,
)
from tests.support.api import address_of
from tests.support.constants import FPGA, GROUP, NEW_FUNCTION, NOWHERE, PGPU, THIRD_GPU
from tests.support.processes import Process, wait_until

HARD = {"type": "HARD"}


def results(nova, server_id):
    actions = nova.call("GET", f"/servers/{server_id}/os-instance-actions")["instanceActions"]
    return {action["action"]: action["message"] for action in actions}


def test_a_failed_bind_never_gives_an_active_server(nova, accel):
    host = accel.hosts[1]
    image = nova.glance.add_image(gbs(NEW_FUNCTION))
    groups = PGPU, {"resources:FPGA": 1, "accel:bitstream_id": image}
    accel.fpgaconf.break_down()
    server = boot(nova, accel, *groups, **on(host))
    accel.fpgaconf.mend()

    assert server["status"] == "ERROR"
    wait_until(lambda: not accel.requests(), 60, "Nova to delete the requests")
    assert "the card is on fire" in accel.holds(host, f"fpga_{FPGA}")["fault"]
    assert host.stock(f"fpga_{FPGA}")["reserved"] == 1
    nova.delete(server["id"], "admin")
    accel.clear(host, f"fpga_{FPGA}")


def test_a_hard_reboot_is_not_handed_a_card_that_was_swapped_in(nova, accel):
    host = accel.hosts[1]
    server = boot(nova, accel, PGPU, **on(host))
    assert handles(handed_over(nova, accel, server)) == [("PCI", THIRD_GPU)]

    host.tree.remove(THIRD_GPU)
    host.tree.add_gpu(THIRD_GPU, "10de:20b5")
    accel.sync(host)
    nova.act(server["id"], "reboot", HARD, "admin")

    assert handles(host.compute.attached(server["id"])) == [("PCI", NOWHERE)]
    nova.delete(server["id"], "admin")
    host.tree.remove(THIRD_GPU)
    host.tree.add_gpu(THIRD_GPU)
    accel.clear(host, f"gpu_{THIRD_GPU}")


def test_a_tenant_whose_card_is_gone_gets_another_by_shelving_and_unshelving(nova, accel):
    server = boot(nova, accel, PGPU)
    host, [(_, lost)] = accel.host_of(server), handles(handed_over(nova, accel, server))
    nova.act(server["id"], "os-stop", until="SHUTOFF")

    host.tree.remove(lost)
    accel.sync(host)
    nova.act(server["id"], "os-start")
    assert handles(host.compute.attached(server["id"])) == [("PCI", NOWHERE)]

    shelve(nova, server["id"])
    assert host.stock(f"gpu_{lost}")["reserved"] == 1
    server = nova.act(server["id"], "unshelve")
    [(_, other)] = handles(handed_over(nova, accel, server))
    assert other in set(accel.host_of(server).gpus) - {lost}

    nova.delete(server["id"])
    host.tree.add_gpu(lost)
    accel.sync(host)


def test_a_request_that_nova_leaves_behind_fails_no_other_build(nova, accel):
    host = accel.hosts[0]
    # There is no Cinder. Nova then frees the allocation and keeps the request.
    disks = [
        {
            "source_type": "image",
            "destination_type": "local",
            "uuid": nova.image_id,
            "boot_index": 0,
        },
        {"source_type": "blank", "destination_type": "volume", "volume_size": 1},
    ]
    failed = boot(nova, accel, PGPU, block_device_mapping_v2=disks, **on(host))
    assert failed["status"] == "ERROR"
    wait_until(lambda: not nova.placement.allocations(failed["id"]), 60, "the allocations to go")
    [(_, taken)] = handles(accel.requests(failed["id"]))
    [free] = set(host.gpus) - {taken}

    wait_until(lambda: host.stock(f"gpu_{taken}")["reserved"], 120, "the conductor's sweep")
    assert list(accel.holds(host, f"gpu_{taken}")) == ["leftover"]
    assert host.candidates("PGPU") == [host.provider(f"gpu_{free}")]
    second = boot(nova, accel, PGPU, **on(host))
    assert handles(handed_over(nova, accel, second)) == [("PCI", free)]

    nova.delete(failed["id"], "admin")
    third = boot(nova, accel, PGPU, **on(host))
    assert handles(handed_over(nova, accel, third)) == [("PCI", taken)]
    for server in (second, third):
        nova.delete(server["id"], "admin")


@pytest.mark.slow
def test_a_silent_host_gets_no_build_or_unchecked_start_and_its_servers_can_leave(nova, accel):
    silent, other = accel.hosts
    fpga = f"fpga_{FPGA}"
    staying = boot(nova, accel, PGPU, **on(silent))
    leaving = boot(nova, accel, {"resources:FPGA": 1}, **on(silent))
    shelved = boot(nova, accel, PGPU, **on(silent))
    [(_, gpu)] = handles(handed_over(nova, accel, staying))
    assert "dirty" in accel.holds(silent, fpga)

    def offers():
        classes = ("PGPU", "FPGA", "VGPU", "CUSTOM_INFERENTIA", "CUSTOM_NIC")
        return any(map(silent.candidates, classes))

    assert offers()
    silent.fall_silent()
    try:
        accel.conductor.wait_for_log(f"Withholding the devices of {silent.name}")
        wait_until(lambda: not offers(), 120, "Placement to offer nothing of the silent host")
        unplaced = boot(nova, accel, PGPU, **on(silent))
        assert found_no_host(unplaced)
        nova.delete(unplaced["id"], "admin")

        nova.act(staying["id"], "reboot", HARD, "admin")
        # Nova resets the task state before it records the action's result.
        wait_until(lambda: results(nova, staying["id"])["reboot"] == "Error", 60, "a failed reboot")
        assert silent.compute.starts(staying["id"]) == 1
        assert nova.server(staying["id"])["status"] == "ACTIVE"
        shelve(nova, shelved["id"], "admin")
        nova.delete(shelved["id"], "admin")

        accel.call("POST", f"/accel/hosts/{silent.name}/clear")
        staying = nova.act(staying["id"], "reboot", HARD, "admin")
        assert silent.compute.starts(staying["id"]) == 2
        assert handles(handed_over(nova, accel, staying)) == [("PCI", gpu)]
        nova.delete(staying["id"], "admin")
        assert accel.requests(staying["id"]) == []

        silent.compute.kill()
        silent.compute.force_down()
        assert handles(evacuate(nova, accel, leaving["id"], other)) == [("PCI", FPGA)]
        nova.delete(leaving["id"], "admin")
        assert not offers()
    finally:
        silent.start_agent()
        silent.compute.revive()
    silent.agent.wait_for_log("Serving RPC")
    accel.sync(silent)
    for host in accel.hosts:
        assert list(accel.holds(host, fpga)) == ["dirty"]
        accel.clear(host, fpga, data_erased=True)


@pytest.mark.slow
def test_an_agent_with_a_stale_password_keeps_its_guests_startable(nova, accel):
    host = accel.hosts[0]
    server = boot(nova, accel, PGPU, **on(host))
    before = handed_over(nova, accel, server)
    host.agent.kill()
    host.start_agent(interval=1, sections={"placement": {"password": "stale"}})
    try:
        accel.conductor.wait_for_log(f"Withholding the devices of {host.name}.*although it runs")
        wait_until(lambda: not host.candidates("PGPU"), 120, "the free GPU to be withheld")
        server = nova.act(server["id"], "reboot", HARD, "admin")
        assert host.compute.starts(server["id"]) == 2
        assert handed_over(nova, accel, server) == before
        assert accel.call("GET", f"/accel/instances/{server['id']}")["problems"] == []
    finally:
        host.agent.kill()
        host.start_agent()
    host.agent.wait_for_log("Serving RPC")
    nova.delete(server["id"], "admin")
    accel.sync(host)


@pytest.mark.slow
def test_an_admin_evacuates_from_a_dead_host_and_the_tenant_reboots_and_deletes(nova, accel):
    server = boot(nova, accel, PGPU, {"resources:CUSTOM_INFERENTIA": 2})
    before = handed_over(nova, accel, server)
    dead = accel.host_of(server)
    [other] = set(accel.hosts) - {dead}

    dead.agent.kill()
    dead.compute.kill()
    dead.compute.force_down()
    try:
        after = evacuate(nova, accel, server["id"], other)
        gpu, *chips = map(address_of, after)
        assert gpu in other.gpus
        assert chips == other.chips[:2]
        assert allocated(nova, server["id"], other) == {
            f"gpu_{gpu}": {"PGPU": 1},
            GROUP: {"CUSTOM_INFERENTIA": 2},
        }
        assert before[0]["project_id"] != after[0]["project_id"]
        assert dead.stock(GROUP)["reserved"] == 4

        starts = other.compute.starts(server["id"])
        server = nova.act(server["id"], "reboot", HARD)
        assert other.compute.starts(server["id"]) == starts + 1
        assert handed_over(nova, accel, server) == after
        nova.delete(server["id"])
    finally:
        dead.start_agent()
        dead.compute.revive()
    dead.agent.wait_for_log("inferentia_group0@.* 0 reserved")
    dead.agent.wait_for_log("Serving RPC")


@pytest.mark.slow
def test_an_absent_conductor_is_named_and_on_its_return_only_deletions_are_done(
    nova, accel, tmp_path
):
    host, profile = accel.hosts[0], accel.create_profile(PGPU)
    services, flavor = host._services, nova.create_flavor(profile)
    leaving = nova.boot(flavor, **on(host))

    def openstack(*words):
        command = ["openstack", "accel", *words, "-f", "json"]
        said = Process(command, tmp_path / "cli.log", env=nova.keystone.variables()).check()
        return said, json.loads(said[min(said.index(c) for c in "[{" if c in said) :])

    def agents():
        return {each["agent"] for each in accel.call("GET", "/accel/hosts")["hosts"]}

    assert agents() == {"alive"}
    accel.conductor.kill()
    try:
        # The API waits a minute for each of these, at the same time.
        nova.call("DELETE", f"/servers/{leaving['id']}", user="admin")
        failed = nova.boot(flavor, **on(host))
        assert failed["status"] == "ERROR"
        wait_until(lambda: not nova.placement.allocations(leaving["id"]), 120, "Nova's delete")
        long_ago = sa.update(Host).values(last_seen=now() - timedelta(days=1))
        services.database.transact(lambda session: session.execute(long_ago))

        listed = {(one["agent"], *one["problems"]) for one in openstack("host", "list")[1]}
        assert listed == {("unknown", "no conductor answers")}
        said, shown = openstack("host", "show", host.name)
        assert (shown["agent"], "no conductor answers" in said) == ("unknown", True)
        fit = openstack("profile", "check", profile)[1]
        assert (fit["fits"], "no conductor answers" in fit["problems"][0]) == (0, True)
    finally:
        accel.conductor = services.enter_context(
            Process(accel.conductor.command, accel.conductor.log_file)
        )
    accel.conductor.wait_for_log("Serving RPC", count=2)

    assert agents() == {"alive"}
    accel.conductor.wait_for_log("refused a call of bind.*given it up")
    wait_until(lambda: not accel.requests(), 60, "the deleted server's request to go")
    assert "The bind of" not in accel.conductor.log
    nova.delete(failed["id"], "admin")
    path = f"/accel/profiles/{profile}/fit"
    wait_until(lambda: accel.call("GET", path)["hosts"].get(host.name) == 2, 60, "both GPUs")
    accel.sync(host)
    for server in [nova.boot(flavor, **on(host)) for _ in host.gpus]:
        handed_over(nova, accel, server)
        nova.delete(server["id"], "admin")
    for each in accel.hosts:
        accel.sync(each)
