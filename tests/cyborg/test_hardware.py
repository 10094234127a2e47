"""Each kind of hardware that Cyborg reports, from its rows to an adopted provider."""

import re
from collections import defaultdict

import pytest

from accel_drivers.testing.peripherals import add_drive, add_nic, add_partition
from accel_drivers.testing.tree import FUNCTION_ID
from tests.cyborg.legacy import add_trait, set_stock
from tests.hardware.fakes import Kernel
from tests.support import nvme_cli
from tests.support.api import GPU, REQUESTS
from tests.support.constants import GROUP
from tests.support.hosts import clean, offered, vouch
from tests.support.processes import render_config, wait_until

AT = "0000:3b:00.0"


def handle_of(api, instance):
    [arq] = api.get(REQUESTS, instance=instance, bind_state="resolved")["arqs"]
    info = arq["attach_handle_info"]
    return "{domain}:{bus}:{device}.{function}".format(**info), arq["attach_handle_uuid"]


def follow_advice(node, output, keep_agent=False):
    """Run a pass with the options that the import named, and return those."""
    sections = defaultdict(dict)
    for section, name, value in re.findall(r"its agent needs \[(\w+)\] (\w+) = (.*)", output):
        sections[section][name] = value
    node.config = render_config(sections)
    if keep_agent:
        node.keep_agent()
    node.sync()
    return sections


def delete_class(api, device):
    [attribute] = api.get("/attributes", deployable_id=device.id, key="rc")["attributes"]
    return api.send("DELETE", f"/attributes/{attribute['uuid']}").status_code


def test_vgpus_keep_their_mdevs_and_the_rest_of_the_card_is_usable(api, legacy):
    node = api.cloud.add_node(config=f"[gpu]\nvgpu_types = {AT}=nvidia-222\n")
    node.tree.add_vgpu_parent(AT)
    trait = "CUSTOM_NVIDIA_1EB8_T4_4Q"
    card = legacy.add_card(node, AT, "10de:1eb8", "VGPU", [trait], mdev_type="nvidia-222", total=4)
    instances = {unit: legacy.boot(card, unit) for unit in (0, 2)}
    for unit in instances:
        node.tree.add_mdev(AT, card.handles[unit][1])

    status, output = legacy.import_into(api.cloud)
    assert status == 0
    assert f"its agent needs [gpu] vgpu_types = {AT}=nvidia-222" in output
    node.sync()

    assert node.offered() == {GPU: 4}, "Cyborg's mdevs are not another tool's"
    assert trait in node.providers()[GPU].traits
    instances |= {unit: node.boot(GPU) for unit in (1, 3)}
    for unit, instance in instances.items():
        assert handle_of(api, instance) == (AT, card.handles[unit][1])
    arq = api.get(REQUESTS, instance=instances[0])["arqs"][0]
    assert arq["attach_handle_type"] == "MDEV"
    assert arq["attach_handle_info"]["asked_type"] == "nvidia-222"


def test_vgpus_on_vfs_keep_running_and_count_against_their_gpu(api, legacy):
    vf = "0000:3b:00.4"
    node = api.cloud.add_node(config=f"[gpu]\nvgpu_types = {AT}=nvidia-222\n")
    node.tree.add_vgpu_parent(AT, capacity=2, vfs=2)
    legacy.add_card(node, AT)
    card = legacy.add_card(node, vf, resource_class="VGPU", mdev_type="nvidia-222")
    instance = legacy.boot(card)
    node.tree.add_mdev(vf, card.handles[0][1])

    status, output = legacy.import_into(api.cloud)
    assert status == 1
    assert f"gpu_{vf} keeps its instances, but is withheld: it is a VF" in output
    assert f"vgpu_types = {AT}=nvidia-222" in output
    node.sync()

    assert node.offered() == {GPU: 1, f"gpu_{vf}": 1}
    assert node.claim(f"gpu_{vf}") is None
    assert handle_of(api, instance) == (vf, card.handles[0][1])
    assert handle_of(api, node.boot(GPU))[0] == "0000:3b:00.5"


def test_fpgas_and_qat_vfs_are_the_devices_that_the_drivers_report(api, legacy):
    node = api.cloud.add_node()
    node.tree.add_alveo("0000:10:00.0")
    node.tree.add_fpga("0000:20:00.0", function_id=None)
    [port] = node.tree.add_vfs("0000:20:00.0", 1, "8086:09c5")
    node.tree.set_function(port, FUNCTION_ID)
    node.tree.add_pci("0000:30:00.0", "8086:37c8", "0b4000")
    [vf] = node.tree.add_vfs("0000:30:00.0", 1, "8086:37c9")
    pair, former = ["0000:10:00.0", "0000:10:00.1"], "CUSTOM_FPGA_FUNCTION_ID_INTEL_" + "A" * 32
    cards = {
        "fpga_0000:10:00.0": legacy.add_card(
            node, pair[0], "10ee:5004", "FPGA", ["CUSTOM_FPGA_XILINX"], kind="FPGA", functions=pair
        ),
        "fpga_0000:20:00.0": legacy.add_card(
            node, "0000:20:00.0", "0x8086:0x09c4", "FPGA", [former], kind="FPGA", functions=[port]
        ),
        f"pci_{vf}": legacy.add_card(
            node, "0000:30:00.0", "0x8086:0x37c8", "CUSTOM_QAT", [], kind="QAT", functions=[vf]
        ),
    }
    instances = [legacy.boot(card) for card in cards.values()]

    assert legacy.import_into(api.cloud)[0] == 0
    node.sync()

    providers = node.providers()
    assert {n: p.uuid for n, p in providers.items()} == {n: c.provider for n, c in cards.items()}
    assert node.offered() == dict.fromkeys(cards, 1)
    assert [handle_of(api, instance)[0] for instance in instances] == [pair[0], port, vf]
    assert former not in providers["fpga_0000:20:00.0"].traits, "a design's trait is not pinned"
    node.delete(instances[0])
    assert node.offered()["fpga_0000:10:00.0"] == 0
    vouch(node, "fpga_0000:10:00.0")
    assert handle_of(api, node.boot("fpga_0000:10:00.0"))[0] == pair[1]


def test_an_alveos_guest_keeps_both_functions_and_the_rehearsal_says_what_changes(api, legacy):
    node = api.cloud.add_node()
    pair = [node.tree.add_alveo(AT), "0000:3b:00.1"]
    card = legacy.add_card(
        node, AT, "10ee:5004", "FPGA", ["CUSTOM_FPGA_XILINX"], kind="FPGA", functions=pair
    )
    # Cyborg makes two requests of a profile that has this trait, and binds each to one function.
    instance = legacy.boot(card, 0, 1)

    status, output = legacy.import_into(api.cloud, "--dry-run")
    assert status == 0
    assert "new instances do not get an Alveo's management function" in output
    assert f"[fpga] with_management = {AT}" in output
    assert legacy.import_into(api.cloud)[0] == 0
    node.sync()

    arqs = api.get(REQUESTS, instance=instance, bind_state="resolved")["arqs"]
    assert [arq["attach_handle_info"]["function"] for arq in arqs] == ["0", "1"]
    assert node.claim(f"fpga_{AT}") is None
    node.delete(instance)
    vouch(node, f"fpga_{AT}")
    assert handle_of(api, node.boot(f"fpga_{AT}"))[0] == pair[1]


def test_a_card_is_not_offered_while_an_instance_holds_a_part_of_it(api, legacy):
    node = api.cloud.add_node()
    node.tree.add_fpga(AT)
    [port] = node.tree.add_vfs(AT, 1, "8086:09c5")
    instance = legacy.boot(legacy.add_card(node, port, "8086:09c5", "CUSTOM_PCI", []))
    legacy.import_into(api.cloud)

    node.sync()
    assert node.offered() == {f"fpga_{AT}": 0, f"fpga_{port}": 1}
    assert handle_of(api, instance)[0] == port
    node.delete(instance)
    node.sync()
    assert node.offered() == {f"fpga_{AT}": 0, f"fpga_{port}": 0}, "the part is dirty"
    vouch(node, f"fpga_{port}")
    assert node.offered() == {f"fpga_{AT}": 1, f"fpga_{port}": 0}


@pytest.mark.parametrize("resource_class", ["CUSTOM_PCI", "CUSTOM_INFERENTIA"])
def test_a_chip_keeps_its_class_and_joins_its_group_only_once_free(api, legacy, resource_class):
    node = api.cloud.add_node()
    held, *_ = node.tree.add_neuron("inf1", 4)
    name, traits = f"inferentia_{held}", {"OWNER_CYBORG", "CUSTOM_PCI_PRODUCT_ID_7064"}
    card = legacy.add_card(node, held, "1d0f:7064", resource_class, traits)
    instance = legacy.boot(card)
    legacy.import_into(api.cloud)

    node.sync()
    chip = node.providers()[name]
    assert (chip.uuid, chip.parent) == (card.provider, node.root_uuid)
    assert list(chip.inventories) == [resource_class]
    assert chip.traits > traits, "existing profiles still match"
    assert node.offered() == {name: 1, GROUP: 3}
    if resource_class == "CUSTOM_PCI":
        assert delete_class(api, node.devices()[name]) == 409

    node.delete(instance)
    node.sync()
    if resource_class == "CUSTOM_PCI":
        assert node.offered() == {name: 1, GROUP: 3}
        assert delete_class(api, node.devices()[name]) == 204
    assert node.offered() == {GROUP: 4}
    assert node.providers()[name].uuid == card.provider


def test_a_card_that_no_driver_reports_keeps_its_address_only_while_it_is_there(api, legacy):
    node, name = api.cloud.add_node(), f"pci_{AT}"
    node.tree.add_pci(AT, "abcd:0001", "118000")
    card = legacy.add_card(node, AT, "0xabcd:0x0001", "CUSTOM_PCI", ["CUSTOM_ACME"])
    legacy.add_card(node, "0000:0c:00.0", "0xABCD:x", "FPGA", [], handle_type="TEST_PCI", total=2)
    instance = legacy.boot(card)

    status, output = legacy.import_into(api.cloud)
    assert status == 1
    assert "it is from Cyborg's fake driver" in output
    assert handle_of(api, instance)[0] == AT
    node.sync()
    assert node.offered()["fake_0000:0c:00.0"] == 0
    assert node.devices()[name].state == "missing"
    assert handle_of(api, instance) == (AT, card.handles[0][1])

    node.tree.remove(AT)
    node.tree.add_pci(AT, "144d:a80a", "010802")
    node.sync()
    assert handle_of(api, instance)[0] == "ffff:ff:1f.7"

    node.tree.remove(AT)
    node.tree.add_pci(AT, "abcd:0001", "118000")
    assert follow_advice(node, output) == {"pci": {"include": AT}}
    assert "CUSTOM_ACME" in node.providers()[name].traits
    assert list(node.devices()[name].holds) == ["dirty"]
    assert handle_of(api, instance) == (AT, card.handles[0][1])


def test_a_nics_vfs_keep_their_network_and_no_other_vf_is_offered(api, legacy):
    node = api.cloud.add_node()
    held, free, _ = add_nic(node.tree, AT, vfs=3, up=True)
    traits = {"CUSTOM_VF", "CUSTOM_PHYSNET1", "CUSTOM_GTPV1"}
    nic = {"ids": "0x8086:0x158b", "resource_class": "CUSTOM_NIC", "traits": traits, "kind": "NIC"}
    cards = [
        legacy.add_card(node, AT, functions=[vf], network="physnet1", **nic) for vf in (held, free)
    ]
    instance = legacy.boot(cards[0])

    status, output = legacy.import_into(api.cloud)
    assert status == 0
    assert follow_advice(node, output) == {
        "nic": {"include": f"{held}, {free}", "physical_networks": f"{AT}=physnet1"}
    }

    providers = node.providers()
    assert [provider.uuid for provider in providers.values()] == [card.provider for card in cards]
    assert all(provider.traits > traits for provider in providers.values())
    for each in (instance, node.boot(f"nic_{free}")):
        [arq] = api.get(REQUESTS, instance=each)["arqs"]
        assert arq["attach_handle_info"]["physical_network"] == "physnet1"
    node.delete(instance)
    assert node.offered()[f"nic_{held}"] == 1

    node.config = node.config.replace("physnet1", "physnet2")
    node.sync()
    assert "CUSTOM_PHYSNET1" not in node.providers()[f"nic_{held}"].traits


def test_a_nic_without_a_network_is_listed_and_its_instance_still_starts(api, legacy):
    node = api.cloud.add_node()
    add_nic(node.tree, AT)
    card = legacy.add_card(node, AT, "0x8086:0x158b", "CUSTOM_NIC", ["CUSTOM_PF"], kind="NIC")
    instance = legacy.boot(card)

    status, output = legacy.import_into(api.cloud)
    assert status == 1
    assert f"add {AT}=<network> to [nic] physical_networks" in output
    assert follow_advice(node, output) == {"nic": {"include": AT}}
    assert handle_of(api, instance) == (AT, card.handles[0][1])


def test_mdevs_go_to_their_driver_and_their_parent_is_not_offered_whole(api, legacy, monkeypatch):
    node, name = api.cloud.add_node(), f"mdev_{AT}"
    Kernel(node.tree, monkeypatch)
    node.tree.add_pci(AT, "1b36:0003", "070002", driver="mtty")
    node.tree.add_mdev_type(AT, "mtty-2", "Dual port serial", 3)
    mtty = {"kind": "MDEV", "mdev_type": "mtty-2", "total": 3}
    card = legacy.add_card(node, AT, "1b36:0003", "CUSTOM_MDEV_MTTY_2", ["OWNER_CYBORG"], **mtty)
    instance = legacy.boot(card, 1)
    node.tree.add_mdev(AT, card.handles[1][1], "mtty-2")

    status, output = legacy.import_into(api.cloud)
    assert status == 0
    assert follow_advice(node, output, keep_agent=True) == {
        "mdev": {"types": f"{AT}=mtty-2"},
        "hardware": {"manage_mdevs": "true"},
    }

    provider = node.providers()[name]
    assert (provider.uuid, list(provider.inventories)) == (card.provider, [card.resource_class])
    assert node.offered() == {name: 3}
    assert handle_of(api, instance) == (AT, card.handles[1][1])
    assert handle_of(api, node.boot(name)) == (AT, card.handles[0][1])


def test_drives_are_erased_before_they_are_offered_and_the_hosts_are_not(
    api, legacy, tmp_path, monkeypatch
):
    nvme_cli.install(tmp_path / "bin", monkeypatch)
    node, traits = api.cloud.add_node(), {"CUSTOM_SSD_INSPUR", "CUSTOM_SSD_PRODUCT_ID_1003"}
    uses = ("held", "free", "disabled", "mounted")
    names, cards, drives = {}, {}, {}
    for number, use in enumerate(uses):
        at = f"0000:5{number}:00.0"
        disk = add_drive(node.tree, at, use, number, ids="1bd4:1003")
        drives[use] = nvme_cli.Drive(node.tree, use, duration=0)
        drives[use].connect(number)
        drives[use].fill()
        if use == "mounted":
            add_partition(node.tree, disk, mounted=True)
        ssd = {"kind": "SSD", "status": "maintaining" if use == "disabled" else "enabled"}
        cards[use] = legacy.add_card(node, at, "1bd4:1003", "CUSTOM_SSD", traits, **ssd)
        names[use] = f"nvme_{at}"
    instance = legacy.boot(cards["held"])

    def wait_for_erase(use):
        def is_offered():
            node.sync()
            return offered(node, names[use])

        wait_until(is_offered, 120, f"the {use} drive to be offered")
        assert drives[use]["dirty"] == []

    status, output = legacy.import_into(api.cloud)
    assert status == 0
    assert follow_advice(node, output, keep_agent=True)["hardware"] == {"driver_work": "nvme"}
    node.sync()
    assert (drives["free"].writes, offered(node, names["free"])) == ([], 0), "it may be the host's"
    clean(node, names["free"])
    wait_for_erase("free")
    provider = node.providers()[names["free"]]
    assert (provider.uuid, list(provider.inventories)) == (cards["free"].provider, ["CUSTOM_SSD"])
    assert provider.traits > traits
    assert drives["held"].writes == []

    node.delete(instance)
    wait_for_erase("held")
    for use in ("disabled", "mounted"):
        assert (drives[use].writes, offered(node, names[use])) == ([], 0)

    api.cloud.operations.set_device_disabled(cards["disabled"].provider, None)
    clean(node, names["disabled"])
    wait_for_erase("disabled")


def test_a_free_card_that_keeps_data_is_dirty_once(api, legacy):
    node, name = api.cloud.add_node(), f"fpga_{AT}"
    node.tree.add_fpga(AT)
    legacy.add_card(node, AT, "8086:09c4", "FPGA", [], kind="FPGA")

    status, output = legacy.import_into(api.cloud)
    assert status == 0
    assert f"{name} may hold a tenant's data" in output
    node.sync()
    assert node.offered() == {name: 0}

    vouch(node, name)
    legacy.import_into(api.cloud)
    node.sync()
    assert node.offered() == {name: 1}


def test_what_operators_added_stays_and_what_described_the_card_follows_it(api, legacy, placement):
    node = api.cloud.add_node()
    node.tree.add_gpu(AT, "10de:20b0")
    card = legacy.add_card(node, AT)
    add_trait(placement, card.provider, "CUSTOM_NVIDIA_FAST", "HW_GPU_API_VULKAN")
    set_stock(placement, card.provider, "CUSTOM_GOLD_GPU")
    legacy.add_attribute(card, "trait9", "CUSTOM_RACK_7")
    legacy.add_attribute(card, "trait10", "no trait\x1b[2J")
    legacy.add_attribute(card, "owner", "team '; DROP TABLE devices")

    status, output = legacy.import_into(api.cloud)
    assert status == 1
    assert "without the invalid trait no trait\\x1b[2J" in output
    node.sync()

    provider = node.providers()[GPU]
    assert list(provider.inventories) == ["CUSTOM_GOLD_GPU"]
    assert provider.traits > {"CUSTOM_NVIDIA_FAST", "HW_GPU_API_VULKAN", "CUSTOM_RACK_7"}
    assert "CUSTOM_NVIDIA_1EB8" not in provider.traits
    [owner] = api.get("/attributes", key="owner")["attributes"]
    assert owner["value"] == "team '; DROP TABLE devices"


def test_nothing_that_cyborg_had_closed_is_opened(api, legacy, placement):
    node = api.cloud.add_node()
    addresses = [node.tree.add_gpu(f"0000:0{bus}:00.0") for bus in range(1, 7)]
    legacy.add_card(node, addresses[0], status="maintaining")
    set_stock(placement, legacy.add_card(node, addresses[1]).provider, "PGPU", reserved=1)
    for at, state in zip(addresses[2:5], ("error", "cleaning", "pending_cleaning"), strict=True):
        card = legacy.add_card(node, at, device_state=state)
        set_stock(placement, card.provider, "PGPU", reserved=1)
    legacy.add_card(node, addresses[5], device_state="available")

    assert legacy.import_into(api.cloud)[0] == 0
    node.sync()

    assert [node.offered()[f"gpu_{at}"] for at in addresses] == [0, 0, 0, 0, 0, 1]
    holds = [" ".join(sorted(row.holds)) for row in node.devices().values()]
    assert holds == ["disabled", "disabled", "dirty fault", "dirty", "dirty", ""]
