"""Filters, and holds with tags."""

import pytest

from tests.support.api import GPU, OTHER_GPU, user
from tests.support.cloud import unique
from tests.support.hosts import serial

H100, MANY = "gpu_0000:18:00.0", "/accel/maintenance"


@pytest.fixture
def nodes(api):
    rack = unique("rack")
    found = [api.add_node(gpus=2, name=f"{rack}-{n}") for n in (1, 2)]
    found[0].tree.add_gpu("0000:18:00.0", "10de:2331", **serial(1))
    found[0].sync()
    return found


def listed(api, **filters):
    return sorted(device["name"] for device in api.get("/accel/devices", **filters)["devices"])


def test_each_filter(api, nodes):
    first, second = nodes
    api.boot(first, GPU, headers=user("a", through_nova=True))
    first.claim(OTHER_GPU)
    second.tree.set_aer(GPU.removeprefix("gpu_"), fatal=1)
    second.sync()
    api.expect(200, "POST", f"/accel/devices/{OTHER_GPU}@{second.name}/disable", {"tag": "fan"})
    h100, failed, tagged = (
        f"{H100}@{first.name}",
        f"{GPU}@{second.name}",
        f"{OTHER_GPU}@{second.name}",
    )

    assert listed(api, model="h100") == listed(api, trait="custom_nvidia_2331") == [h100]
    assert listed(api, free="true") == [h100]
    assert listed(api, project="a") == [f"{GPU}@{first.name}"]
    assert listed(api, health="failed") == [failed]
    assert listed(api, tagged="FAN") == [tagged]
    assert listed(api, host="rack*-2") == listed(api, state="withheld,disabled") == [failed, tagged]
    misspelt = {"model": "h10", "trait": "CUSTOM_NONE", "host": "nowhere-*", "driver": "gpus"}
    for name, value in misspelt.items():
        assert value in api.expect(404, "GET", "/accel/devices", params={name: value})


def test_a_campaign_neither_overwrites_nor_ends_a_cards_own_hold(api, nodes):
    first, second = nodes
    bad = f"{GPU}@{first.name}"
    api.expect(200, "POST", f"/accel/devices/{bad}/disable", {"reason": "bad HBM"})
    t4s = {"filters": {"model": "t4"}}
    rehearsal = api.expect(200, "POST", f"{MANY}/disable", t4s | {"dry_run": True})
    assert (len(rehearsal["devices"]), listed(api, state="disabled")) == (4, [bad])

    for body in (t4s, t4s | {"tag": "firmware", "reason": "1.2"}):
        done = api.expect(200, "POST", f"{MANY}/disable", body)
        assert [device["applied"] for device in done["devices"]] == [True] * 4
    assert (sum(first.offered().values()), sum(second.offered().values())) == (1, 0)
    plain = api.expect(200, "POST", f"/accel/devices/{GPU}@{second.name}/enable")
    assert "still withheld" in plain["note"]
    assert "disabled with the tag firmware: 1.2" in plain["note"]
    assert "an enable with the same tag" in plain["note"]

    for body in (t4s, {"filters": {"tagged": "firmware"}, "tag": "firmware"}):
        assert sum(second.offered().values()) == 0
        api.expect(200, "POST", f"{MANY}/enable", body)
    assert (first.offered()[GPU], sum(second.offered().values())) == (0, 2)
    assert api.get(f"/accel/devices/{bad}")["device"]["holds"] == {"disabled": "disabled: bad HBM"}
    entries = api.get(f"/accel/devices/{bad}/history")["history"]
    assert (entries[-1]["event"], entries[-1]["detail"]) == (
        "enabled",
        "the reason was: disabled with the tag firmware: 1.2",
    )


def test_a_tag_follows_its_card_and_can_be_set_for_a_host(api, nodes):
    node = nodes[0]
    api.expect(200, "POST", f"/accel/hosts/{node.name}/disable", {"tag": "rack"})
    node.tree.remove("0000:18:00.0")
    node.tree.add_gpu("0000:19:00.0", "10de:2331", **serial(1))
    node.sync()
    api.expect(200, "POST", f"/accel/hosts/{node.name}/enable")
    assert not any(node.offered().values())
    api.expect(200, "POST", f"/accel/hosts/{node.name}/enable", {"tag": "rack"})
    assert sum(node.offered().values()) == 3


def test_a_bad_choice_changes_nothing(api, nodes):
    for status, body, words in [
        (400, {}, "give a filter"),
        (400, {"filters": {"colour": "red"}}, "colour"),
        (400, {"filters": {"host": "*"}, "tag": "a b"}, "a tag has"),
        (400, {"filters": {"model": ""}}, "model must not be empty"),
        (404, {"filters": {"model": "h100", "host": nodes[1].name}}, 'model "h100"'),
    ]:
        assert words in api.expect(status, "POST", f"{MANY}/disable", body)
    assert listed(api, state="disabled") == []
    names = [f"{GPU}@{nodes[0].name}", "gpu_none@nowhere"]
    done = api.expect(200, "POST", f"{MANY}/disable", {"devices": names})
    assert (list(done["unknown"]), listed(api, state="disabled")) == (names[1:], names[:1])


def test_a_clear_says_that_the_card_still_reports_its_failure(api):
    node = api.add_node()
    node.tree.set_aer(GPU.removeprefix("gpu_"), fatal=2)
    node.sync()
    effect = api.expect(200, "POST", f"/accel/devices/{GPU}@{node.name}/clear")
    assert "its driver still reports 2 fatal PCIe errors" in effect["note"]


def test_enabling_the_devices_with_a_tag_ends_that_tag_and_no_other(api):
    node = api.add_node()
    for tag in (None, "firmware"):
        api.expect(200, "POST", f"{MANY}/disable", {"filters": {"model": "t4"}, "tag": tag})
    api.expect(200, "POST", f"{MANY}/enable", {"filters": {"tagged": "Firmware"}})
    assert list(node.devices()[GPU].tags) == ["bulk"]
