"""`profile check` and `profile create`."""

import random
from collections import Counter

import pytest

from accel_agent.api.accel import profile_check
from accel_agent.api.accel import unbound_allocations as waiting_claims
from accel_agent.records import capacity
from accel_agent.units import fit as counting
from tests.support import as_nova, gpu_hosts
from tests.support.api import GPU, OTHER_GPU, new_api, user
from tests.support.processes import render_config
from tests.support.steps import restart_agent

VGPUS = {"0000:d8:00.0": 4, "0000:d9:00.0": 3}
T4, H100 = {"trait:CUSTOM_NVIDIA_1EB8": "required"}, {"trait:CUSTOM_NVIDIA_2330": "required"}


def ask(name, amount=1, traits=()):
    return {f"resources:{name}": amount, **dict(traits)}


def plain(api, config=""):
    node = api.cloud.add_node()
    for number in range(6):
        node.tree.add_gpu(f"0000:1{number}:00.0", "10de:2331" if number < 2 else "10de:1eb8")
    restart_agent(node, config)
    return node


def vgpus(api):
    node = api.cloud.add_node()
    for address, total in VGPUS.items():
        node.tree.add_vgpu_parent(address, capacity=total)
    restart_agent(node, render_config({"gpu": {"vgpu_types": "10de:1eb8=nvidia-222"}}))
    return node


def chips(api):
    node = api.cloud.add_node()
    node.tree.add_neuron("inf1", 16)
    restart_agent(node, "")
    return node


HOSTS = {
    "cards": (plain, [[ask("PGPU")], [ask("PGPU")] * 2, [ask("PGPU", 1, T4)]]),
    "vGPUs": (vgpus, [[ask("VGPU")], [ask("VGPU", 2)], [ask("VGPU")] * 2]),
    "linked chips": (chips, [[ask("CUSTOM_INFERENTIA", n)] for n in (1, 3, 4)]),
    "pool": (lambda api: plain(api, "[gpu]\npool = true\n"), [[ask("PGPU", n)] for n in (1, 2, 3)]),
    "fabric": (
        lambda api: as_nova.start(api, gpu_hosts.hgx),
        [[ask("PGPU", n)] for n in (1, 2, 4)],
    ),
    "sizes": (
        lambda api: as_nova.start(api, gpu_hosts.t4s),
        [[ask(f"CUSTOM_{name}")] for name in ("VGPU_T4_4Q", "VGPU_T4_8Q", "GPU_WHOLE")],
    ),
}


def fit(api, profile, **more):
    return api.get(f"/accel/profiles/{profile}/fit", **more)


def test_a_profile_for_a_part_of_an_unpooled_board_gets_a_warning(api):
    node = api.cloud.add_node()
    for number in range(8):
        node.tree.add_gpu(f"0000:1{number}:00.0", "10de:2330")
    for number in range(4):
        node.tree.add_pci(f"0000:2{number}:00.0", "10de:22a3", "0680")
    node.tree.add_gpu("0000:30:00.0")
    node.sync()
    asks = (
        [ask("PGPU")],
        [ask("PGPU", 1, H100)] * 7,
        [ask("PGPU", 1, H100)] * 8,
        [ask("PGPU", 1, T4)],
    )
    profiles = [api.new_profile(*groups) for groups in asks]
    said = [fit(api, profile)["warnings"] for profile in profiles]
    assert [len(each) for each in said] == [1, 1, 0, 0]
    assert "no NVLink" in said[0][0]
    listed = {
        each["name"]: each.get("warnings", []) for each in api.get("/accel/profiles")["profiles"]
    }
    assert [listed[profile] for profile in profiles] == said

    def board():
        [row] = api.get("/accel/capacity", model="h100")["capacity"]
        return row["largest"], row["sets"]

    assert board() == (8, {"8": 1})
    node.claim("gpu_0000:17:00.0")
    assert board() == (1, {"8": 0})


@pytest.mark.usefixtures("stand_ins")
@pytest.mark.slow
@pytest.mark.parametrize("kind", HOSTS)
def test_a_profile_boots_exactly_as_often_as_the_check_says(api, kind, monkeypatch):
    make, asks = HOSTS[kind]
    node, dice = make(api), random.Random(kind)
    profiles, servers, booted = [api.new_profile(*groups) for groups in asks], [], 0
    for round_number in range(4):
        profile = profiles[round_number % len(profiles)]
        # A build that is under way, or a disabled device.
        waiting = as_nova.claim(api, node, profiles[0]) if round_number == 1 else None
        if round_number == 2:
            api.cloud.operations.set_device_disabled(
                dice.choice([*node.devices().values()]).uuid, ""
            )
        answer, new = fit(api, profile), []
        with monkeypatch.context() as as_a_large_cloud:
            as_a_large_cloud.setattr(waiting_claims, "MOST_HOSTS_ASKED", 0)
            assert fit(api, profile) == answer
        while server := as_nova.boot(api, node, profile):
            new.append(server)
        assert (answer["fits"], bool(answer["problems"])) == (len(new), not new)
        assert answer["hosts"] == ({node.name: len(new)} if new else {})
        assert fit(api, profile)["fits"] == 0
        booted += len(new)

        servers += new + ([as_nova.bind(api, waiting)] if waiting else [])
        dice.shuffle(servers)
        for _ in range(len(servers) * 2 // 3 + 1 if servers else 0):
            as_nova.delete(api, servers.pop())
        as_nova.finish_releases(node)
    assert booted > 3


def test_placement_is_searched_once_where_that_costs_less_than_asking_each_host(api):
    nodes, profile = [api.add_node(gpus=2) for _ in range(12)], api.new_profile()
    nodes[0].claim(GPU)
    api.cloud.proxy.reset()

    assert fit(api, profile)["fits"] == 23
    assert sum(row["free"] for row in api.get("/accel/capacity")["capacity"]) == 23
    assert len(api.cloud.proxy.requests) == 4


def test_units_count_as_scattered_only_if_enough_are_free(api):
    node = api.add_node(gpus=2)
    pair = api.new_profile(ask("PGPU"), ask("PGPU"))
    needs = "the profile needs 2 units of PGPU, and only 1 of the 2 that fit is free"

    api.expect(200, "POST", f"/accel/devices/{GPU}@{node.name}/disable")
    answer = fit(api, pair)
    assert answer["cause"] == "withheld"
    assert answer["problems"][0].startswith(f"{needs}. {GPU}@{node.name}: disabled")

    api.expect(200, "POST", f"/accel/devices/{GPU}@{node.name}/enable")
    node.boot(GPU)
    answer = fit(api, pair)
    assert (answer["cause"], answer["problems"]) == ("in_use", [needs])

    api.add_node(gpus=1)
    assert fit(api, pair)["cause"] == "scattered"
    assert fit(api, api.new_profile(*[ask("PGPU")] * 4))["cause"] == "no_such_device"


def test_a_profile_that_cannot_boot_gets_the_cause(api):
    node = api.add_node(gpus=2)
    node.tree.add_gpu("0000:18:00.0", "10de:2330")
    node.tree.add_edge_tpu()
    node.sync()

    def cause(*groups):
        answer = fit(api, api.new_profile(*groups))
        [problem] = answer["problems"]
        assert answer["fits"] == 0
        return problem

    assert "is it CUSTOM_EDGE_TPU?" in cause(ask("CUSTOM_EDGETPU"))
    by_name = {"trait:CUSTOM_NVIDIA_H100": "required"}
    assert "is it CUSTOM_NVIDIA_2330, of the NVIDIA H100?" in cause(ask("PGPU", 1, by_name))
    assert "forbidden trait CUSTOM_NO" in cause(ask("PGPU", 1, {"trait:CUSTOM_NO": "forbidden"}))
    assert "no provider has 8 of PGPU, and the most is 1" in cause(ask("PGPU", 8))
    assert "fits the profile's traits" in cause(ask("PGPU", 1, T4 | H100))
    assert "needs 4 units of PGPU, and only 3 in the cloud" in cause(*[ask("PGPU")] * 4)
    api.expect(200, "POST", f"/accel/devices/18:00.0@{node.name}/disable")
    only = f"the only unit of PGPU that fits is withheld. gpu_0000:18:00.0@{node.name}: disabled"
    assert cause(ask("PGPU", 1, H100)).startswith(only)
    for absent in ("CUSTOM_NVIDIA_2331", "CUSTOM_NVIDIA_L4"):
        hint = cause(ask("PGPU", 1, {f"trait:{absent}": "required"}))
        assert hint.endswith("the models of that class are NVIDIA H100, NVIDIA T4")
    node.boot(GPU), node.claim(OTHER_GPU)
    assert cause(ask("PGPU", 1, T4)) == "all 2 units of PGPU that fit are in use"
    assert "2 are in use and the rest withheld" in cause(ask("PGPU"))

    any_gpu = api.new_profile()
    [entry], for_tenant = fit(api, any_gpu)["withheld"], fit(api, any_gpu, headers=user("a"))
    assert (entry["devices"], bool(entry["reason"])) == ([f"gpu_0000:18:00.0@{node.name}"], True)
    assert for_tenant["withheld"] == [{"hold": "disabled", "count": 1}]
    assert (for_tenant["cause"], node.name in str(for_tenant)) == ("withheld", False)


def test_a_tenant_sees_the_count_and_no_host(api):
    node = api.add_node(gpus=2)
    usable, other = api.new_profile(), api.new_profile(ask("FPGA"))
    assert fit(api, usable, headers=user("a")) == {
        "name": usable,
        "fits": 2,
        "problems": [],
        "warnings": [],
    }
    listed = api.get("/accel/profiles", user("a"))
    assert {each["name"]: each["fits"] for each in listed["profiles"]} == {usable: 2, other: 0}
    assert node.name not in str(listed)


def test_a_list_counts_alike_hosts_and_profiles_once_and_bounds_each_page(api, monkeypatch):
    for number in range(3):
        node = api.cloud.add_node()
        for slot in range(2):
            node.tree.add_gpu(f"0000:{number + 1}{slot}:00.0")
        restart_agent(node, "[gpu]\npool = true\n")
    expected = {api.new_profile(ask("PGPU", 1, traits)): 6 for traits in ({}, T4) * 3}
    counts, count = [], counting.count
    monkeypatch.setattr(counting, "count", lambda *given: counts.append(1) or count(*given))

    def pages():
        listed = api.pages("/accel/profiles")
        return [{each["name"]: each["fits"] for each in page["profiles"]} for page in listed]

    assert (pages(), len(counts)) == ([expected], 1)
    monkeypatch.setattr(profile_check, "STEPS_A_PAGE", 1)
    assert pages() == [{name: fits} for name, fits in expected.items()]


@pytest.mark.usefixtures("stand_ins")
def test_a_profile_is_written_from_the_inventory(api):
    def create(status=201, **body):
        made = api.expect(status, "POST", "/accel/profiles", {"name": f"p{next(numbers)}", **body})
        return made if status >= 400 else (made["groups"], fit(api, made["name"])["fits"])

    numbers = iter(range(99))
    plain(api)
    pcie = {"resources:PGPU": "1", "trait:CUSTOM_NVIDIA_2331": "required"}
    assert create(model="H100", count=2) == ([pcie] * 2, 1)
    assert "the models are NVIDIA H100, NVIDIA T4" in create(404, model="h10")

    as_nova.start(api, gpu_hosts.hgx), as_nova.start(api, gpu_hosts.t4s)
    assert "10de:2330" in create(400, model="h100", count=8)
    assert create(model="10de:2330", count=8) == ([{"resources:PGPU": "8", **H100}], 1)
    assert "as CUSTOM_VGPU_T4_8Q" in create(400, model="t4")
    [group], fits = create(model="t4", resource_class="custom_vgpu_t4_8q")
    assert (group["resources:CUSTOM_GPU_TURN"], fits) == ("1", 4)


def test_a_card_that_lacks_its_vgpu_type_does_not_make_its_model_ambiguous(api):
    node = api.cloud.add_node()
    node.tree.add_gpu("0000:18:00.0", driver="nvidia")
    node.tree.add_vgpu_parent("0000:28:00.0")
    restart_agent(node, "[gpu]\nvgpu_types = 10de:1eb8=T4-4Q\n")
    made = api.expect(201, "POST", "/accel/profiles", {"name": "p", "model": "t4"})
    assert "trait:CUSTOM_NVIDIA_1EB8_T4_4Q" in made["groups"][0]


def test_the_short_read_of_a_cloud_agrees_with_placement(api):
    node = vgpus(api)
    first, second = VGPUS
    node.tree.add_mdev(first, "a" * 8 + "-aaaa" * 3 + "-" + "a" * 12)
    node.sync()
    node.boot(f"gpu_{second}")
    offered = Counter()
    for provider in api.cloud.database.transact(capacity.read):
        offered[provider.uuid] = provider.kind.classes["VGPU"].offered
    providers = node.providers()
    assert offered == {
        providers[name].uuid: n["VGPU"] for name, n in as_nova.on_offer(node).items()
    }
    assert sorted(offered.values()) == [2, 3]


def give(api, node, name, key, value):
    attribute = {"deployable_id": node.devices()[name].id, "key": key, "value": value}
    api.expect(201, "POST", "/attributes", attribute)


def test_a_tenant_is_not_told_the_classes_and_traits_that_operators_gave(api):
    node = api.add_node(gpus=2)
    give(api, node, GPU, "trait_owner", "CUSTOM_FOR_ACME")
    give(api, node, OTHER_GPU, "rc", "CUSTOM_ACME_GPU")
    for group in (ask("FPGA"), ask("PGPU", 1, {"trait:CUSTOM_FOR_ACE": "required"})):
        assert "ACME" in str(fit(api, api.new_profile(group))["problems"])
    listed = api.get("/accel/profiles", user("a"))
    assert all(each["problems"] for each in listed["profiles"])
    assert "ACME" not in str(listed)


def test_one_cards_own_class_does_not_stand_for_its_model(placement, tmp_path, database_url):
    with new_api(placement, tmp_path, database_url) as api:
        give(api, api.add_node(gpus=2), GPU, "rc", "CUSTOM_GOLD")
        body = {"name": "t4", "model": "t4"}
        assert "as CUSTOM_GOLD" in api.expect(400, "POST", "/accel/profiles", body)
        api.expect(201, "POST", "/accel/profiles", body | {"resource_class": "PGPU"})


def test_a_desktop_gpu_is_found_by_its_number_and_by_its_ids(placement, tmp_path, database_url):
    with new_api(placement, tmp_path, database_url) as api:
        node = api.cloud.add_node()
        node.tree.add_gpu("0000:3b:00.0", "10de:2684")
        node.tree.add_gpu("0000:5e:00.0", "10de:2685")
        node.sync()
        api.expect(201, "POST", "/accel/profiles", {"name": "plain", "model": "4090"})
        [profile] = api.get("/device_profiles", name="plain")["device_profiles"]
        assert "trait:CUSTOM_NVIDIA_2684" in profile["groups"][0]
        assert len(api.get("/accel/devices", model="10de:2684")["devices"]) == 1
        assert len(api.get("/accel/capacity", model="10de:2684")["capacity"]) == 1


def test_advice_on_too_large_a_group_is_for_operators_and_only_where_it_helps(api):
    plain(api), as_nova.start(api, gpu_hosts.hgx)
    advice = {
        ": ask for them in several groups, or pool the GPUs": ask("PGPU", 4, T4),
        ", and no host has that many in all": ask("PGPU", 9, H100),
    }
    for words, group in advice.items():
        path = f"/accel/profiles/{api.new_profile(group)}/fit"
        [for_tenants] = api.get(path, user("a"))["problems"]
        assert api.get(path)["problems"] == [for_tenants + words]
