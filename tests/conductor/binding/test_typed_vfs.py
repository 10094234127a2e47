"""vGPUs with NVIDIA's vendor-specific VFIO, from the scan to the address that our driver gets."""

import errno

import pytest

from accel_agent.common.errors import Unavailable
from accel_agent.hardware.libvirt import connection
from tests.hardware.libvirt_stand_in import Libvirt, pci_hostdev
from tests.support import as_nova, gpu_hosts, nvml_host
from tests.support.api import address_of
from tests.support.as_driver import listed_for_driver, start_driver
from tests.support.constants import NOWHERE
from tests.support.hosts import holds, holds_on
from tests.support.processes import render_config, wait_until
from tests.support.steps import reconfigure, restart_agent, settle

pytestmark = pytest.mark.usefixtures("stand_ins")

PF = "0000:18:00.0"
CARD, POOL = f"gpu_{PF}", "gpu_group_10de_26b9"
VFS = [f"0000:18:00.{number}" for number in range(4, 8)]
HALF, FULL = 1150, 1151
WITHOUT_NVML = {"vgpu_types": f"{PF}=l40s-24q", "vgpu_capacity": "L40S-24Q=2", "nvml_timeout": 0}
SIZES = {"shapes": "10de:26b9=L40S-24Q+L40S-48Q"}


@pytest.fixture
def libvirt(monkeypatch):
    libvirt = Libvirt()
    monkeypatch.setattr(connection, "_library", lambda: libvirt)
    return libvirt


def start(api, builder=gpu_hosts.l40s, hardware=(), **options):
    node = api.cloud.add_node()
    node.host = builder(node.tree, **options)
    node.host.config["hardware"].update(hardware)
    restart_agent(node, render_config(node.host.config))
    start_driver(api, node)
    node.sync()
    return node


def profile(api, name="VGPU", amount=1, **more):
    return api.new_profile({f"resources:{name}": amount, **more})


def boot(api, node, name="VGPU"):
    server = as_nova.boot(api, node, profile(api, name))
    [server.own] = listed_for_driver(api, node, server.uuid)
    server.vf = address_of(server.own)
    return server


def delete(api, server):
    as_nova.delete(api, server)
    as_nova.finish_releases(server.node)


def free(node):
    return as_nova.on_offer(node).get(CARD, {}).get("VGPU", 0)


@pytest.mark.parametrize("options", [{}, WITHOUT_NVML], ids=["NVML", "configured"])
def test_a_vf_has_its_type_from_the_bind_to_the_release_and_vfs_take_turns(api, tmp_path, options):
    # Neither may touch the card or a VF, since both would hit the other guests.
    cleaners = {"reset_drivers": "gpu", "clean_command": f"gpu=touch {tmp_path}/cleaned"}
    node = start(api, hardware=cleaners, **options)
    assert (free(node), node.host.typed_vfs) == (2, {})
    trait = {"trait:CUSTOM_NVIDIA_26B9_L40S_24Q": "required"}
    first, second = (boot(api, node) for _ in range(2))
    assert node.host.typed_vfs == {first.vf: HALF, second.vf: HALF} == dict.fromkeys(VFS[:2], HALF)
    assert (first.own["attach_handle_type"], first.addresses) == ("PCI", [NOWHERE])
    assert first.own["attach_handle_info"]["managed"] is False
    restart_agent(node, node.config)
    assert (free(node), holds(node)) == (0, {})

    node.host.cards[PF].update(running=[second.vf])
    as_nova.delete(api, first)
    as_nova.finish_releases(node)
    assert (node.host.typed_vfs, free(node), holds(node)) == ({second.vf: HALF}, 1, {})
    assert as_nova.boot(api, node, profile(api, **trait))
    assert node.host.typed_vfs == {second.vf: HALF, VFS[2]: HALF}
    assert not (tmp_path / "cleaned").exists()
    [row] = api.get("/accel/capacity", host=node.name)["capacity"]
    assert (row["vgpu_type"], row["mdev_type"], row["total"]) == ("L40S-24Q", "nvidia-1150", 2)


def test_every_remedy_is_given_at_once(api):
    node = api.cloud.add_node(config="[gpu]\nvgpu_types = 10de:26b9=L40S-24Q\nnvml_timeout = 0")
    gpu_hosts.l40s(node.tree)
    node.sync()
    said = node.devices()[CARD].reasons()
    for remedy in ("driver_work", "hardware.conf", "vgpu_capacity", "accel.Driver", "libvirt 10"):
        assert remedy in said
    assert node.offered() == {CARD: 0}


def test_types_come_back_after_a_reboot_and_the_count_is_remembered(api):
    node = start(api)
    server = boot(api, node)
    node.agent.stop()
    node.host.reboot()
    node.tree.record_answer("nvml-survey", '{"error": "it is starting"}')
    reconfigure(node, node.config)
    assert node.host.typed_vfs == {server.vf: HALF}
    assert (node.host.calls, free(node), holds(node)) == ([f"sriov-manage -e {PF}"], 1, {})


def test_another_tools_vgpu_takes_its_room_and_is_never_cleared(api):
    node = start(api)
    late = as_nova.claim(api, node, profile(api))
    nvml_host.set_type(node.tree, VFS[0], HALF)
    assert "another tool" in as_nova.bind(api, late, status=409)
    api.cloud.placement.release(late.uuid)
    node.sync()
    assert (free(node), holds(node)) == (1, {})

    server = boot(api, node)
    for vf, number in ((server.vf, 0), (VFS[0], 0), (server.vf, FULL)):
        nvml_host.set_type(node.tree, vf, number)
    delete(api, server)
    assert (node.host.typed_vfs, free(node)) == ({server.vf: FULL}, 0)
    assert "it holds vGPUs of nvidia-1151" in holds_on(node, CARD)["driver"]


def test_a_vf_that_left_the_driver_fails_only_its_own_guest(api):
    node = start(api)
    victim, neighbour = (boot(api, node) for _ in range(2))
    nvml_host.unbind_vf(node.tree, node.host.cards[PF], victim.vf)
    wait_until(lambda: node.sync() and "attachment" in holds_on(node, CARD))
    assert f"sriov-manage -d {PF}" in api.get(f"/accel/instances/{victim.uuid}")["problems"][0]
    assert api.get(f"/accel/instances/{neighbour.uuid}")["problems"] == []
    delete(api, victim)
    assert (boot(api, node).vf in VFS[2:], holds(node)) == (True, {})


def test_a_card_stays_on_offer_while_the_conductor_is_down(api):
    node = start(api)
    api.cloud.reports.down = True
    with pytest.raises(Unavailable):
        node.sync()
    assert free(node) == 2


def test_a_vf_that_a_domain_names_is_neither_cleared_nor_given_out(api, libvirt):
    node = start(api, hardware={"libvirt_uri": "qemu:///system"})
    libvirt.define("stopped", pci_hostdev(VFS[0]))
    settle(node)
    assert (free(node), holds(node)) == (1, {})
    server = boot(api, node)
    libvirt.define(server.uuid, pci_hostdev(server.vf), running=True)
    del libvirt.domains["stopped"]
    as_nova.delete(api, server)
    wait_until(lambda: "still names the VF" in str(node.sync().scan.verdicts))
    assert (node.host.typed_vfs, free(node), holds(node)) == ({VFS[1]: HALF}, 1, {})

    del libvirt.domains[server.uuid]
    node.sync()
    as_nova.finish_releases(node)
    assert (node.host.typed_vfs, free(node)) == ({}, 2)


def test_a_type_that_does_not_fit_fails_the_bind_and_leaves_nothing(api):
    options = WITHOUT_NVML | {"vgpu_capacity": "1150=3"}
    node = start(api, **options)
    server = as_nova.claim(api, node, profile(api, amount=3))
    assert "does not fit" in as_nova.bind(api, server, status=409)
    api.cloud.placement.release(server.uuid)
    settle(node)
    assert (node.host.typed_vfs, holds(node), node.devices()[CARD].attachments) == ({}, {}, [])


def test_a_restored_database_clears_no_vgpu_that_it_does_not_know(api):
    node = start(api)
    backup = api.cloud.backup()
    server = boot(api, node)
    api.cloud.restore(backup)
    for _ in range(2):
        settle(node)
    assert node.host.typed_vfs == {server.vf: HALF}
    assert free(node) <= 1


def test_an_emptied_card_takes_another_size_or_goes_whole(api):
    node = start(api, **SIZES)
    empty = as_nova.on_offer(node)
    half, full, whole = "CUSTOM_VGPU_L40S_24Q", "CUSTOM_VGPU_L40S_48Q", "CUSTOM_GPU_WHOLE"
    assert empty == {POOL: {half: 2, full: 1, whole: 1, "CUSTOM_GPU_TURN": 1}}
    for name, number in ((half, HALF), (full, FULL), (whole, None)):
        server = boot(api, node, name)
        assert node.host.typed_vfs == ({server.vf: number} if number else {})
        assert server.own["attach_handle_info"]["managed"] == (server.vf == PF) == (not number)
        as_nova.delete(api, server)
        wait_until(lambda: not node.devices()[CARD].attachments)
        assert "foreign" not in holds_on(node, CARD)
        node.sync()
        assert (as_nova.on_offer(node), node.host.typed_vfs) == (empty, {})

    nvml_host.set_type(node.tree, VFS[3], HALF)
    node.sync()
    assert (as_nova.on_offer(node), VFS[3] in holds_on(node, CARD)["foreign"]) == ({}, True)


@pytest.mark.slow
def test_mig_backed_sizes_get_their_gpu_instances_also_after_a_reboot(api):
    node = start(api, gpu_hosts.a100s, vfs=3, vendor_vfio=True, hopper=True)
    small, large = (boot(api, node, f"CUSTOM_VGPU_A100_{size}") for size in ("1_5C", "3_20C"))
    before = node.host.typed_vfs, node.host.slices(PF)
    assert (before[0], sorted(size for _, size in before[1])) == (
        {small.vf: 474, large.vf: 476},
        [1, 4],
    )
    node.agent.stop()
    node.host.reboot()
    reconfigure(node, node.config)
    assert (node.host.typed_vfs, node.host.slices(PF)) == before

    node.host.cards[PF].update(running=[large.vf])
    delete(api, small)
    node.host.cards[PF].update(write_error=errno.EIO)
    failing = as_nova.claim(api, node, profile(api, "CUSTOM_VGPU_A100_1_5C"))
    assert "does not fit" in as_nova.bind(api, failing, status=409)
    assert node.host.typed_vfs == {large.vf: 476}
    assert ([size for _, size in node.host.slices(PF)], holds(node)) == ([4], {})
