"""`PUT /accel/profiles/{name}`, and what becomes of the servers of a profile that changes."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from accel_agent.api.accel.profile_changes import will_differ
from accel_agent.api.http.nova import Flavor, Nova, ShelvedServers
from accel_agent.common.errors import Unavailable
from accel_agent.db.models import Profile
from tests.support import as_driver, as_nova, gpu_hosts
from tests.support.api import REQUESTS, binding
from tests.support.cloud import new_uuid
from tests.support.steps import restart_agent


def gpus(amount, **more):
    return [{"resources:PGPU": str(amount), **more}]


def put(api, name, groups, status=200, query="", **more):
    return api.expect(status, "PUT", f"/accel/profiles/{name}{query}", {"groups": groups, **more})


def pool(api, cards=4):
    node = api.cloud.add_node()
    for number in range(cards):
        node.tree.add_gpu(f"0000:1{number}:00.0")
    restart_agent(node, "[gpu]\npool = true\n")
    return node


def differing(answer):
    return {each["instance_uuid"]: each["shelved"] for each in answer["will_differ"]}


def test_a_put_creates_changes_and_can_be_repeated(api_on_each_engine):
    api = api_on_each_engine

    def outcome(*given, **more):
        answer = put(api, "p", *given, **more)
        return answer["created"], answer["changed"], answer["description"]

    assert outcome(gpus(1), query="?dry_run=true") == (True, True, None)
    api.expect(404, "GET", "/accel/profiles/p")
    assert outcome(gpus(1), description="one") == (True, True, "one")
    first = api.get("/accel/profiles/p")
    assert outcome([{" Resources: pgpu": 1}]) == (False, False, "one")
    assert outcome(gpus(2), query="?dry_run=true") == (False, True, "one")
    assert api.get("/accel/profiles/p") == first
    assert outcome(gpus(2)) == (False, True, "one")
    assert outcome(gpus(2), description=None) == (False, True, None)
    assert not put(api, first["uuid"], gpus(2))["changed"]
    last = api.get("/device_profiles/p")["device_profile"]
    assert (last["uuid"], last["groups"]) == (first["uuid"], gpus(2))

    assert "only letters" in put(api, "a.b", gpus(1), 400)
    assert "must not be empty" in put(api, "q", [], 400)
    assert "cannot be renamed" in api.expect(400, "PUT", "/accel/profiles/p", last | {"name": "q"})
    assert "either groups" in put(api, "p", gpus(1), 400, model="t4")
    assert "either groups" in put(api, "p", None, 400)


def test_puts_at_once_make_one_profile_and_lose_no_version(api_on_each_engine):
    api = api_on_each_engine
    with ThreadPoolExecutor(4) as threads:
        same = list(threads.map(lambda _: put(api, "p", gpus(1)), range(4)))
        different = list(threads.map(lambda n: put(api, "p", gpus(n)), range(2, 6)))
    assert sorted(each["changed"] for each in same) == [False, False, False, True]
    assert len({each["uuid"] for each in same + different}) == 1
    api.expect(201, "POST", REQUESTS, {"device_profile_name": "p"})
    assert api.cloud.requests()[0].profile_version == 4


@pytest.mark.usefixtures("stand_ins")
def test_a_profile_that_is_put_back_is_unchanged_with_what_pools_add(api):
    as_nova.start(api, gpu_hosts.hgx), as_nova.start(api, gpu_hosts.t4s)
    for groups in (gpus(3), gpus(1) * 4, [{"resources:CUSTOM_VGPU_T4_4Q": "1"}]):
        path = f"/accel/profiles/{api.new_profile(*groups)}"
        shown = api.get(path)
        assert shown["added"] and shown["groups"] != groups
        answer = api.expect(200, "PUT", path, shown)
        assert (answer["changed"], answer["warnings"], api.get(path)) == (False, [], shown)

    # What was added for three GPUs must not keep four off the fabric.
    [group] = put(api, "p", gpus(3))["groups"]
    three = api.get("/accel/profiles/p/fit")
    assert (three["cause"], len(three["problems"])) == ("no_partition", 1)
    assert "no partition of 3" in three["problems"][0]
    answer = put(api, "p", [group | gpus(4)[0]])
    assert (answer["groups"], "was left out" in answer["warnings"][0]) == (gpus(4), True)
    assert api.get("/accel/profiles/p/fit")["fits"] == 2


def test_a_put_of_a_model_changes_nothing_when_its_cards_are_pooled_meanwhile(api):
    node, body = api.add_node(gpus=2), {"model": "t4", "count": 2}
    first = api.expect(200, "PUT", "/accel/profiles/p", body)
    restart_agent(node, "[gpu]\npool = true\n")
    assert len(api.expect(200, "PUT", "/accel/profiles/new", body)["groups"]) == 1
    again = api.expect(200, "PUT", "/accel/profiles/%20p%20", body)
    assert (again["changed"], again["groups"]) == (False, first["groups"])
    assert api.get("/accel/profiles/p/fit")["fits"] == 1


@pytest.mark.parametrize(
    ("later", "differs"),
    [
        ([(2, "new", {})], True),
        ([(5, "new", {})], False),
        ([(2, "new", {}), (5, "old", {})], True),
        ([(2, "new", {}), (2, "old", {})], False),
        ([(2, "new", {"trait:CUSTOM_A": "required"})], True),
        ([(2, "new", {}), (2, "old", {"trait:CUSTOM_A": "required"})], True),
    ],
)
def test_a_resizable_server_differs_by_the_version_that_suits_its_flavor(later, differs):
    profile = Profile(groups=gpus(2, **{"accel:mode": "old"}))
    for amount, mode, traits in later:
        profile.change_groups(gpus(amount, **{"accel:mode": mode}, **traits))
    assert will_differ(profile, 0, from_allocation=True) == differs


def test_guests_keep_their_devices_and_the_answer_names_those_that_will_differ(api, monkeypatch):
    node, dice, had, running = pool(api, 8), random.Random(3), {}, {}
    shelved = {"p": [unknown := new_uuid()], "other": [new_uuid()]}
    monkeypatch.setattr(ShelvedServers, "by_profile", lambda *_: shelved)
    assert put(api, "p", gpus(1))["will_differ"] == []
    for groups in (gpus(2), gpus(1) * 2, gpus(1), gpus(2), gpus(2), gpus(1)):
        answer = put(api, "p", groups)
        expected = {uuid: uuid not in running for uuid in had if had[uuid] != groups}
        assert differing(answer) == expected | {unknown: True}
        for server in running.values():
            assert api.get(REQUESTS, instance=server.uuid)["arqs"] == server.requests
        assert api.findings() == []
        listed = api.get("/accel/requests")["requests"]
        assert {r["instance_uuid"] for r in listed if r["will_differ"]} == {*expected} & {*running}
        server = as_nova.boot(api, node, "p")
        assert len(server.requests) == sum(int(group["resources:PGPU"]) for group in groups)
        had[server.uuid], running[server.uuid] = groups, server
        if len(running) > 2:
            as_nova.delete(api, leaving := running.pop(dice.choice([*running])))
            shelved["p"].append(leaving.uuid)

    def silent(*_):
        raise Unavailable("Nova is down")

    monkeypatch.setattr(ShelvedServers, "by_profile", silent)
    answer = put(api, "p", gpus(3))
    assert differing(answer) == dict.fromkeys(running, False)
    assert "Nova is down" in answer["warnings"][0]


def test_a_change_during_a_build_never_binds_other_units_than_were_claimed(api):
    node = pool(api)
    for other in (1, 3):
        put(api, "p", gpus(2))
        server = as_nova.claim(api, node, "p")
        put(api, "p", gpus(other))
        assert "was changed while Nova scheduled" in as_nova.bind(api, server, status=409)
        as_nova.delete(api, server)

    # Requests that were made before the change still ask for what was claimed.
    put(api, "p", gpus(1) * 2)
    server = as_nova.claim(api, node, "p")
    made = api.expect(201, "POST", REQUESTS, {"device_profile_name": "p"})["arqs"]
    put(api, "p", [{"resources:FPGA": 1}])
    patch = binding([each["uuid"] for each in made], node, server.providers[0], server.uuid)
    api.expect(202, "PATCH", REQUESTS, patch)
    assert len(api.addresses(server.uuid)) == 2


def test_a_server_of_a_resizable_flavor_keeps_what_its_flavor_copied(api):
    source, target = pool(api), pool(api)
    for node in (source, target):
        as_driver.start_driver(api, node)
    put(api, "p", gpus(2, **{"accel:mode": "old"}))
    guest = as_driver.Guest(api).boot(source, "p")
    addresses = guest.addresses

    answer = put(api, "p", gpus(5, **{"accel:mode": "old"}))
    assert (answer["will_differ"], "keeps its copy" in answer["warnings"][0]) == ([], True)
    request = api.get("/accel/requests")["requests"][0]
    wanted = {"profile": "p", "roots": [target.root_uuid], "resources": {"MEMORY_MB": 1}}
    for version, root in ((request["profile_version"], target.root_uuid), (None, None)):
        body = {"instances": [wanted | {"profile_version": version}]}
        assert api.expect(200, "POST", "/accel/capacity/plan", body)["places"][0]["root"] == root
    assert guest.start() == addresses
    assert guest.uuid in differing(put(api, "p", gpus(2, **{"accel:mode": "new"})))
    guest.begin_resize()
    assert guest.claim(target, "p")
    put(api, "p", [{"resources:FPGA": 1}])
    guest.leave()
    assert len(guest.start()) == 2
    guest.release_source(), guest.end_migration()

    def modes():
        return {each.attachment.properties["accel:mode"] for each in api.cloud.requests()}

    assert modes() == {"old"}
    guest.release()  # As for a shelve.
    assert (len(guest.start()), modes()) == (2, {"new"})


def test_a_resizable_flavor_is_listed_with_the_groups_that_it_copied(api, monkeypatch):
    as_driver.start_driver(api, pool(api))
    flavors = []
    for groups in (gpus(1), gpus(1) * 2, gpus(5)):
        put(api, "p", groups)
        flavors.append(Flavor(extra_specs=api.get("/accel/profiles/p/flavors")["resizable"]))
    flavors.append(Flavor(extra_specs={"accel:device_profile": "p"}))
    monkeypatch.setattr(Nova, "flavors", lambda _: flavors)
    listed = [(f["accelerators"][0], f["can_boot"]) for f in api.get("/accel/flavors")["flavors"]]
    assert listed == [("1", True), ("2", True), ("5", False), ("5", False)]
