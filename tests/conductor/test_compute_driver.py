"""Which hosts run our compute driver, and what only that driver is given."""

from dataclasses import replace

import pytest
import sqlalchemy as sa

from accel_agent.common.names import NOVA_DRIVER
from accel_agent.db.models import Host, now
from accel_drivers import cards
from tests.support.api import ADMIN, GPU, NOVA_COMPUTE, REQUESTS, THROUGH_NOVA, address_of, user
from tests.support.as_driver import (
    SERVICE,
    call_as_driver,
    listed_for_driver,
    start_driver,
    start_novas_driver,
)
from tests.support.constants import GROUP, NOWHERE
from tests.support.hosts import A, holds, holds_on
from tests.support.steps import cost, fall_silent


@pytest.fixture
def unmanaged(monkeypatch):
    """Every card's handle is unmanaged."""
    handle = cards.Handle
    monkeypatch.setattr(cards, "Handle", lambda *a, **k: replace(handle(*a, **k), managed=False))


def problems(api, node):
    return api.get(f"/accel/hosts/{node.name}")["host"]["compute_driver_problems"]


@pytest.mark.usefixtures("unmanaged")
def test_an_unmanaged_card_is_offered_only_with_our_driver_and_libvirt_10(api):
    node = api.add_node()
    assert node.offered() == {GPU: 0}
    assert "compute_driver = accel.Driver" in holds_on(node, GPU)["compute-driver"]
    start_driver(api, node, "9.0.0")
    assert node.offered() == {GPU: 0}
    assert ["upgrade libvirt to 10" in each for each in problems(api, node)] == [True]
    call_as_driver(api, node, " 11.3.0 ")
    assert (node.offered(), problems(api, node)) == ({GPU: 1}, [])
    shown = api.get(f"/accel/hosts/{node.name}")["host"]
    assert (shown["compute_driver"], shown["libvirt_version"]) == ("accel.Driver", "11.3.0")
    assert cost(api.cloud, lambda: call_as_driver(api, node, "11.3.0"))["http"] == 0

    instance, [request] = api.boot(node, headers=THROUGH_NOVA)
    [own] = listed_for_driver(api, node, instance)
    more = {"managed": False, "stateful": False, "numa_node": 0}
    assert (address_of(own), own["card"]["ids"]) == (A, "10de:1eb8")
    assert own["attach_handle_info"].items() >= more.items()
    for headers in (ADMIN, THROUGH_NOVA | NOVA_COMPUTE):
        seen = [api.get(f"{REQUESTS}/{request}", headers), *api.get(REQUESTS, headers)["arqs"]]
        seen += api.get(REQUESTS, headers, instance=instance)["arqs"]
        assert list(map(address_of, seen)) == [NOWHERE] * 3
    assert address_of(api.get("/accel/requests")["requests"][0]) == A
    forged = user("tenant") | {"X-Accel-Compute-Driver": node.name}
    api.expect(403, "GET", f"{REQUESTS}?instance={instance}", None, forged)
    assert listed_for_driver(api, api.add_node(gpus=0), instance) == []

    start_novas_driver(node)
    call_as_driver(api, node, "11.3.0", stopping=True)
    api.cloud.conductor.sweep()
    assert "compute-driver" in holds_on(node, GPU)
    assert [(f["problem"], f["instance_uuid"]) for f in api.findings()] == [("no-driver", instance)]
    assert any(f"{instance} would fail to start" in each for each in problems(api, node))


def test_the_trait_outlasts_an_outage_and_ends_when_novas_driver_is_back(api):
    node = api.add_node(chips=2)

    def marked():
        return {name for name in (GPU, GROUP) if NOVA_DRIVER in node.provider(name).traits}

    assert (marked(), problems(api, node)) == (set(), [])
    start_driver(api, node)
    assert marked() == {GPU, GROUP}
    api.cloud.execute(sa.update(Host).values(driver_due_at=now()))
    api.cloud.conductor.sweep()
    assert marked() == {GPU, GROUP}
    assert ["has not called" in each for each in problems(api, node)] == [True]

    api.cloud.lose_database()
    node.sync()
    assert marked() == set()
    assert ["does not reach this API" in each for each in problems(api, node)] == [True]
    call_as_driver(api, node)
    start_novas_driver(node)
    api.cloud.execute(sa.update(Host).values(driver_due_at=now()))
    api.cloud.conductor.sweep()
    assert (marked(), problems(api, node)) == (set(), [])


def test_a_silent_agent_stops_no_guest_of_our_driver(api):
    node = api.add_node()
    start_driver(api, node)
    instance, _ = api.boot(node)
    node.wire.down = True
    fall_silent(api.cloud)
    assert holds(node) == {GPU: {"silent"}}
    [novas] = api.get(REQUESTS, THROUGH_NOVA | NOVA_COMPUTE, instance=instance)["arqs"]
    [own] = listed_for_driver(api, node, instance)
    assert (address_of(novas), address_of(own), own["card_lost"]) == (NOWHERE, A, False)

    node.wire.down = False
    node.tree.remove(A)
    node.sync()
    [own] = listed_for_driver(api, node, instance)
    assert (address_of(own), own["card_lost"]) == (NOWHERE, True)


def test_a_bad_call_names_its_cause(api):
    path = "/accel/compute_drivers/nowhere"
    assert "no agent" in api.expect(404, "PUT", path, {"libvirt_version": "10"}, SERVICE)
    assert "like 10.0.0" in api.expect(400, "PUT", path, {"libvirt_version": "new"}, SERVICE)
