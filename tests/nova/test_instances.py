"""The life of a server on unmodified Nova, while all is well."""

from concurrent.futures import ThreadPoolExecutor
from itertools import count

from tests.hardware.fakes import gbs
from tests.nova.deployment import VGPU_CARD
from tests.nova.support import allocated, boot, found_no_host, handed_over, handles, shelve
from tests.support.constants import FPGA, GROUP, NEW_FUNCTION, PGPU, VGPU


def live(nova, accel, groups, check):
    """Take a tenant's server through its life. `check` sees what it was given at each start."""

    starts = count(1)

    def verify(server):
        requests = handed_over(nova, accel, server)
        host = accel.host_of(server)
        assert sum(compute.starts(server["id"]) for compute in nova.computes) == next(starts)
        check(host, requests, allocated(nova, server["id"], host))
        return requests

    server = boot(nova, accel, *groups)
    first = verify(server)
    hidden = {"hostname": None, "device_rp_uuid": None}
    assert accel.requests(server["id"], "demo") == [request | hidden for request in first]
    assert verify(nova.act(server["id"], "reboot", {"type": "HARD"})) == first
    assert verify(nova.act(server["id"], "rebuild", {"imageRef": nova.image_id})) == first

    shelve(nova, server["id"])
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

    # The shelved server left one FPGA dirty, and so was unshelved onto the other.
    for host in accel.hosts:
        assert list(accel.holds(host, f"fpga_{FPGA}")) == ["dirty"]
    server = boot(nova, accel, {"resources:FPGA": 1})
    assert found_no_host(server)
    nova.delete(server["id"])
    for host in accel.hosts:
        accel.clear(host, f"fpga_{FPGA}", data_erased=True)


def test_nova_34_is_recognised_and_gets_a_gpu_together_with_a_vgpu(nova, accel):
    server = boot(nova, accel, PGPU, VGPU)

    (kind, gpu), vgpu = handles(handed_over(nova, accel, server))
    host = accel.host_of(server)
    assert (kind, gpu in host.gpus, vgpu) == ("PCI", True, ("MDEV", VGPU_CARD))
    root = nova.placement.get(f"/resource_providers/{host.compute.root_uuid}/traits")
    assert {"COMPUTE_NODE", "OWNER_NOVA"} <= set(root["traits"])
    nova.delete(server["id"])
