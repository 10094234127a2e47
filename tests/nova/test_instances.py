"""Unmodified Nova. Its fake hypervisor goes ACTIVE with any device or none, so the tests look at
what the hypervisor was handed, and at the allocations.
"""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count

from tests.binding.support import FPGA, GROUP, NEW_FUNCTION, PGPU, THIRD_GPU, address_of
from tests.hardware.fakes import gbs
from tests.nova.conftest import VGPU_CARD
from tests.support.processes import wait_until


def on(host):
    return {"user": "admin", "host": host.compute.host}


def allocated(nova, server_id, host):
    """What the server has of the providers below this host's root."""
    held = nova.placement.allocations(server_id)
    listed = nova.placement.get("/resource_providers", in_tree=host.compute.root_uuid)
    names = {
        p["uuid"]: p["name"] for p in listed["resource_providers"] if p["parent_provider_uuid"]
    }
    return {names[uuid].partition("@")[0]: held[uuid] for uuid in held.keys() & names.keys()}


def handed_over(nova, accel, server):
    """The requests that the hypervisor got last, which must be the server's present ones."""
    assert server["status"] == "ACTIVE", server.get("fault")
    host = accel.host_of(server)
    requests = host.compute.attached(server["id"])
    assert requests == accel.requests(server["id"])
    assert {(r["state"], r["hostname"]) for r in requests} == {("Bound", host.compute.node)}
    units = Counter(request["device_rp_uuid"] for request in requests)
    held = nova.placement.allocations(server["id"])
    assert units == {provider: sum(held[provider].values()) for provider in units}
    return requests


def handles(requests):
    return [(request["attach_handle_type"], address_of(request)) for request in requests]


def live(nova, accel, groups, check):
    """Take a tenant's server through its life. `check` sees what it was given at each start."""

    starts = count(1)

    def verify(server):
        requests = handed_over(nova, accel, server)
        host = accel.host_of(server)
        assert sum(compute.starts(server["id"]) for compute in nova.computes) == next(starts)
        check(host, requests, allocated(nova, server["id"], host))
        return requests

    server = nova.boot(nova.create_flavor(accel.create_profile(*groups)))
    first = verify(server)
    assert verify(nova.act(server["id"], "reboot", {"type": "HARD"})) == first
    assert verify(nova.act(server["id"], "rebuild", {"imageRef": nova.image_id})) == first

    nova.act(server["id"], "shelve", until="SHELVED_OFFLOADED")
    wait_until(lambda: not nova.placement.allocations(server["id"]), 60, "the allocations to go")
    assert accel.requests(server["id"]) == []
    second = verify(nova.act(server["id"], "unshelve"))
    assert {r["uuid"] for r in first}.isdisjoint(r["uuid"] for r in second)

    nova.delete(server["id"])
    assert accel.requests(server["id"]) == []
    return server["id"], [request["uuid"] for request in first + second]


def test_servers_of_each_kind_boot_reboot_rebuild_shelve_unshelve_and_go(nova, accel):
    def two_gpus(host, requests, allocation):
        assert sorted(handles(requests)) == [("PCI", address) for address in host.gpus]
        assert allocation == {f"gpu_{address}": {"PGPU": 1} for address in host.gpus}

    def vgpu(host, requests, allocation):
        assert handles(requests) == [("MDEV", VGPU_CARD)]
        assert requests[0]["attach_handle_info"]["asked_type"] == "nvidia-222"
        assert len(requests[0]["attach_handle_uuid"]) == 36
        assert allocation == {f"gpu_{VGPU_CARD}": {"VGPU": 1}}

    def programmed_fpga(host, requests, allocation):
        assert handles(requests) == [("PCI", FPGA)]
        assert allocation == {f"fpga_{FPGA}": {"FPGA": 1}}
        traits = nova.placement.get(f"/resource_providers/{host.provider(f'fpga_{FPGA}')}/traits")
        assert f"CUSTOM_FPGA_FUNCTION_ID_INTEL_{NEW_FUNCTION.upper()}" in traits["traits"]

    def four_chips(host, requests, allocation):
        assert handles(requests) == [("PCI", address) for address in host.chips]
        assert allocation == {GROUP: {"CUSTOM_INFERENTIA": 4}}

    image = nova.glance.add_image(gbs(NEW_FUNCTION))
    kinds = {
        two_gpus: [PGPU | {"trait:CUSTOM_NVIDIA_1EB8": "required"}, PGPU],
        vgpu: [{"resources:VGPU": 1}],
        programmed_fpga: [{"resources:FPGA": 1, "accel:bitstream_id": image}],
        four_chips: [{"resources:CUSTOM_INFERENTIA": 4}],
    }
    with ThreadPoolExecutor(len(kinds)) as pool:
        lives = [pool.submit(live, nova, accel, groups, check) for check, groups in kinds.items()]
    outcomes = [life.result() for life in lives]

    for server_id, requests in outcomes:
        assert {accel.events[request]["server_uuid"] for request in requests} == {server_id}
    # The conductor warns of any answer but 200 and 422.
    assert "Nova answered" not in accel.conductor.log
    assert "Nova was not told" not in accel.conductor.log


def test_a_failed_bind_never_gives_an_active_server(nova, accel):
    host = accel.hosts[1]
    image = nova.glance.add_image(gbs(NEW_FUNCTION))
    groups = PGPU, {"resources:FPGA": 1, "accel:bitstream_id": image}
    accel.fpgaconf.break_down()
    server = nova.boot(nova.create_flavor(accel.create_profile(*groups)), **on(host))
    accel.fpgaconf.mend()

    assert server["status"] == "ERROR"
    wait_until(lambda: not accel.requests(), 60, "Nova to delete the requests")
    card = f"/accel/devices/fpga_{FPGA}@{host.name}"
    assert "the card is on fire" in str(accel.call("GET", card))
    assert host.stock(f"fpga_{FPGA}")["reserved"] == 1
    nova.delete(server["id"], "admin")
    accel.call("POST", f"{card}/clear")


def test_a_hard_reboot_is_refused_once_the_card_has_been_swapped(nova, accel):
    host = accel.hosts[1]
    server = nova.boot(nova.create_flavor(accel.create_profile(PGPU)), **on(host))
    assert handles(handed_over(nova, accel, server)) == [("PCI", THIRD_GPU)]
    starts = host.compute.starts(server["id"])

    host.tree.remove(THIRD_GPU)
    host.tree.add_gpu(THIRD_GPU, "10de:20b5")
    accel.sync(host)
    nova.act(server["id"], "reboot", {"type": "HARD"}, "admin")

    actions = nova.call("GET", f"/servers/{server['id']}/os-instance-actions")["instanceActions"]
    assert {a["action"]: a["message"] for a in actions} == {"create": None, "reboot": "Error"}
    assert host.compute.starts(server["id"]) == starts
    nova.delete(server["id"], "admin")
    host.tree.remove(THIRD_GPU)
    host.tree.add_gpu(THIRD_GPU)
    accel.call("POST", f"/accel/devices/gpu_{THIRD_GPU}@{host.name}/clear")


def test_an_admin_evacuates_from_a_dead_host_and_the_tenant_reboots_and_deletes(nova, accel):
    flavor = nova.create_flavor(accel.create_profile(PGPU, {"resources:CUSTOM_INFERENTIA": 2}))
    server = nova.boot(flavor)
    before = handed_over(nova, accel, server)
    dead = accel.host_of(server)
    [other] = set(accel.hosts) - {dead}

    dead.agent.kill()
    dead.compute.kill()
    dead.compute.force_down()
    try:
        assert nova.act(server["id"], "evacuate", {}, "admin")["status"] == "ACTIVE"
        # Nova records the new host only after the server has become ACTIVE.
        wait_until(lambda: accel.host_of(nova.server(server["id"])) is other, 60, "the new host")
        after = handed_over(nova, accel, nova.server(server["id"]))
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
        server = nova.act(server["id"], "reboot", {"type": "HARD"})
        assert other.compute.starts(server["id"]) == starts + 1
        assert handed_over(nova, accel, server) == after
        nova.delete(server["id"])
    finally:
        dead.start_agent()
        dead.compute.revive()
    dead.agent.wait_for_log("inferentia_group0@.* 0 reserved")
