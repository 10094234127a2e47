"""A card goes to its guest whole, and errors over its life count only when they rise."""

from dataclasses import replace

import pytest

from accel_drivers import Board
from tests.support.api import REQUESTS
from tests.support.cloud import new_uuid
from tests.support.constants import GPU, NOWHERE, OTHER_GPU, PGPU
from tests.support.hosts import provider_of

AUDIO, SWITCHES = "0000:3b:00.1", ("0000:c4:00.0", "0000:c5:00.0")


@pytest.fixture
def node(cloud):
    """Its `fields` say, by address, what to change in the driver's answer."""
    node = cloud.add_node()
    node.fields = {GPU: {}, OTHER_GPU: {}}
    for address in node.fields:
        node.tree.add_gpu(address)
    hardware = node.keep_agent()._hardware
    amend = hardware.amend
    hardware.amend = lambda scan: amend(
        replace(scan, devices=[replace(d, **node.fields[d.address]) for d in scan.devices])
    )
    return node


def with_audio(node):
    node.fields[GPU] = {"companions": (AUDIO,), "aliases": (AUDIO,)}
    node.sync()


def test_companions_are_listed_after_their_card_and_go_with_its_request(api, node):
    with_audio(node)
    instance = node.boot(f"gpu_{GPU}")
    card, audio = api.bound(instance)
    assert api.addresses(instance) == [GPU, AUDIO]
    assert api.bound(instance) == [card, audio]
    assert audio["companion_of"] == card["uuid"] != audio["uuid"]
    assert api.send("DELETE", REQUESTS, params={"arqs": card["uuid"]}).status_code == 204
    assert api.bound(instance) == api.get(REQUESTS)["arqs"] == []


def test_an_instance_that_is_bound_already_keeps_what_it_has(api, node):
    node.sync()
    instance = node.boot(f"gpu_{GPU}")
    with_audio(node)
    assert api.addresses(instance) == [GPU]
    node.delete(instance)
    instance = node.boot(f"gpu_{GPU}")
    node.fields[GPU] = {"aliases": (AUDIO,)}
    node.sync()
    assert api.addresses(instance) == [GPU, AUDIO]


def test_an_address_that_is_no_longer_the_cards_is_not_listed(api, node):
    with_audio(node)
    instance = node.boot(f"gpu_{GPU}")
    node.tree.remove(GPU)
    node.sync()
    assert api.addresses(instance) == [NOWHERE]
    node.tree.add_gpu(GPU)
    node.fields[GPU] = {}
    node.sync()
    assert api.addresses(instance) == [GPU]


def test_only_an_instance_with_all_of_a_boards_gpus_gets_its_switches(api, node):
    node.fields = {address: {"board": Board((GPU, OTHER_GPU), SWITCHES)} for address in node.fields}
    node.sync()
    halves = [node.boot(f"gpu_{address}") for address in node.fields]
    assert [api.addresses(instance) for instance in halves] == [[GPU], [OTHER_GPU]]
    for instance in halves:
        node.delete(instance)

    instance, providers = new_uuid(), [provider_of(node, f"gpu_{a}") for a in node.fields]
    targets = dict(zip(api.create(PGPU, PGPU), providers, strict=True))
    assert api.bind(instance, node.name, targets).status_code == 202
    assert api.addresses(instance) == [GPU, OTHER_GPU, *SWITCHES]


def test_old_errors_are_no_fault_and_a_tenants_are(cloud, node):
    def count(errors):
        node.fields[GPU] = {"error_counts": errors}
        node.sync()
        return node.devices()[f"gpu_{GPU}"].holds.get("fault")

    assert count({"ECC error": 3}) is None
    assert count({}) is None
    assert count({"ECC error": 5}) == "2 new ECC errors, 5 in its life"
    assert node.offered()[f"gpu_{GPU}"] == 0
    cloud.operations.clear_device(provider_of(node, f"gpu_{GPU}"))
    assert count({"ECC error": 5}) is None
    assert count({"ECC error": 0}) is None
    assert count({"ECC error": 1}) == "1 new ECC error, 1 in its life"
