"""Binding from the allocation, and what Nova's resizes do to such bindings."""

import pytest
import sqlalchemy as sa

from accel_agent.db.charges import Charge
from accel_drivers.testing.peripherals import add_drive
from tests.support import as_nova, gpu_hosts
from tests.support.api import GPU, OTHER_GPU, THROUGH_NOVA
from tests.support.as_driver import (
    SERVICE,
    Guest,
    Refused,
    call_as_driver,
    start_driver,
    start_novas_driver,
)
from tests.support.cloud import new_uuid
from tests.support.constants import PGPU
from tests.support.hosts import CHIPS, A, holds, taken, vouch
from tests.support.steps import cost, node_with


def host(api, **options):
    node = api.add_node(**options)
    node.keep_agent()
    start_driver(api, node)
    return node


def billed(api):
    query = sa.select(Charge.device_name).where(Charge.ended_at.is_(None))
    return sorted(api.cloud.database.transact(lambda session: session.scalars(query).all()))


def chips(api, count):
    return api.new_profile({"resources:CUSTOM_INFERENTIA": count})


def assert_quiet(api, *nodes):
    api.cloud.conductor.sweep()
    assert (api.findings(), [holds(node) for node in nodes]) == ([], [{}] * len(nodes))


def test_the_source_keeps_its_card_unbilled_until_the_confirm(api):
    source, destination = host(api), host(api, gpus=2)
    one, two = api.new_profile(PGPU), api.new_profile(PGPU, PGPU)
    guest = Guest(api, "owner").boot(source, one)
    [request] = api.cloud.requests()
    assert (request.project_id, request.attachment.project_id) == ("owner", "owner")
    source.wire.calls.clear()
    assert cost(api.cloud, guest.start)["writes"] == 0
    assert (source.wire.calls, [each.uuid for each in api.cloud.requests()]) == ([], [request.uuid])

    guest.begin_resize()
    assert guest.claim(destination, two)
    api.cloud.conductor.sweep()
    assert (holds(source), billed(api)) == ({}, [f"{GPU}@{source.name}"])
    assert api.expect(200, "POST", "/accel/audit/free", {"requests": [request.uuid]})["freed"] == []
    guest.leave()
    assert len(guest.start()) == 2
    api.cloud.clock.advance(1000)
    assert_quiet(api, source, destination)
    assert api.get(f"/accel/instances/{guest.uuid}")["problems"] == []
    assert taken(source) == [GPU]
    assert billed(api) == [f"{name}@{destination.name}" for name in (GPU, OTHER_GPU)]

    guest.release_destination()
    guest.start(guest.restore_allocation())
    assert [each.uuid for each in api.cloud.requests()] == [request.uuid]
    assert billed(api) == [f"{GPU}@{source.name}"]

    guest.resize(destination, one)
    guest.release_source()
    guest.end_migration()
    assert (taken(source), len(taken(destination))) == ([], 1)
    assert_quiet(api, source, destination)


@pytest.mark.slow
def test_on_one_group_of_chips_lost_releases_and_a_failed_resize_end_clean(api):
    node = host(api, gpus=0, chips=4)
    one, two = chips(api, 1), chips(api, 2)
    guest = Guest(api).boot(node, one)
    before = guest.addresses
    assert set(guest.resize(node, two)) < set(CHIPS) - set(before)
    assert_quiet(api, node)
    assert guest.start(guest.restore_allocation()) == before
    assert len(taken(node)) == 1

    guest.begin_resize()
    assert guest.claim(node, two)
    guest.leave()
    guest.restore_allocation()
    assert_quiet(api, node)
    assert len(billed(api)) == 1

    after = guest.resize(node, two)
    guest.end_migration()
    assert_quiet(api, node)
    assert taken(node) == [f"inferentia_{address}" for address in after]
    assert Guest(api).boot(node, one).addresses == before


@pytest.mark.slow
def test_a_card_whose_release_at_the_confirm_was_lost_goes_to_the_next_tenant(api):
    source, destination, profile = host(api), host(api), api.new_profile()
    guest = Guest(api).boot(source, profile)
    guest.resize(destination, profile)
    guest.end_migration()
    api.boot(source)
    assert_quiet(api, source, destination)


@pytest.mark.slow
def test_an_evacuation_ends_the_binding_on_the_dead_host(api):
    dead, destination, profile = host(api), host(api), api.new_profile()
    guest = Guest(api).boot(dead, profile)
    dead.wire.down, former = True, api.cloud.placement.allocations(guest.uuid)
    assert guest.claim(destination, profile)
    assert api.cloud.placement.claim(
        guest.uuid, former | api.cloud.placement.allocations(guest.uuid)
    )
    guest.start()
    assert (taken(dead), billed(api)) == ([], [f"{GPU}@{destination.name}"])


def test_a_guest_with_a_drive_is_refused_before_anything_moves(api):
    config = f"[pci]\ninclude = {A}\n"
    node = node_with(api.cloud, lambda tree: add_drive(tree, A, "S1", 0), config)
    start_driver(api, node)
    [drive] = node.devices().values()
    vouch(node, drive.name)
    guest = Guest(api).boot(node, api.new_profile({f"resources:{drive.resource_class}": 1}))
    guest.begin_resize()
    path = f"/accel/compute_drivers/{node.name}/instances/{guest.uuid}"
    body = {"profile": None, "migration": guest.migration}
    api.expect(409, "PUT", path, body, SERVICE, code="accel.stateful_device")
    assert api.cloud.requests()[0].attachment.migration_uuid is None


@pytest.mark.slow
def test_a_flavor_of_vgpu_sizes_has_its_turns_and_binds(api):
    with gpu_hosts.stand_ins():
        node = as_nova.start(api, gpu_hosts.t4s, count=1)
        start_driver(api, node)
        profile = api.new_profile({"resources:CUSTOM_VGPU_T4_4Q": 1, "accel:x": "y"})
        assert api.get(f"/accel/profiles/{profile}/flavors")["resizable"] == {
            "accel_agent:profile": profile,
            "resources_accel0:CUSTOM_VGPU_T4_4Q": "1",
            "resources_accel0:CUSTOM_GPU_TURN": "1",
            "trait_accel0:CUSTOM_ACCEL_NOVA_DRIVER": "required",
        }
        Guest(api).boot(node, profile)
        assert list(node.host.mdevs.values()) == ["T4-4Q"]


def test_refusals_name_their_causes_and_leave_nothing(api):
    node, profile = host(api), api.new_profile()
    guest = Guest(api)
    path = f"/accel/compute_drivers/{node.name}/instances/{guest.uuid}"
    api.expect(409, "PUT", path, {"profile": profile}, SERVICE, code="accel.no_allocation")
    assert guest.claim(node, profile)
    api.expect(403, "PUT", path, {"profile": profile}, THROUGH_NOVA)
    api.expect(404, "PUT", path, {"profile": "unknown"}, SERVICE)
    larger = {"profile": api.new_profile(PGPU, PGPU)}
    message = api.expect(409, "PUT", path, larger, SERVICE, code="accel.profile_mismatch")
    assert f"1 of PGPU on {GPU}" in message
    node.wire.down = True
    api.expect(503, "PUT", path, {"profile": profile, "migration": new_uuid()}, SERVICE)
    assert api.cloud.requests() == []


def test_of_two_simultaneous_calls_one_binds(api):
    node = host(api, gpus=0, chips=4)
    guest = Guest(api)
    assert guest.claim(node, chips(api, 1))

    def call_again(method, deliver):
        node.wire.hook = None
        guest.start()
        return deliver()

    node.wire.hook = call_again
    with pytest.raises(Refused):
        guest.start()
    assert (len(taken(node)), len(api.cloud.requests())) == (1, 1)


def test_a_host_that_went_back_to_novas_driver_gets_no_such_guest_and_reports_its_own(api):
    node, profile = host(api, gpus=2), api.new_profile()
    guest = Guest(api).boot(node, profile)
    call_as_driver(api, node, stopping=True)
    start_novas_driver(node)
    api.cloud.conductor.sweep()
    assert not Guest(api).claim(node, profile)
    [finding] = api.findings()
    assert (finding["problem"], finding["instance_uuid"]) == ("no-driver", guest.uuid)
    assert "would start without" in finding["detail"]
