"""What the conductor counts for a scrape."""

from collections import Counter
from dataclasses import replace

import pytest
import sqlalchemy as sa

from accel_agent.conductor.telemetry.gauges import MODELS_A_CLASS
from accel_agent.db import queries
from accel_agent.db.models import Request
from accel_agent.placement.plan import as_member
from accel_agent.records import attachments, capacity, holds
from accel_agent.records.directives import directive
from accel_agent.records.holds import Hold
from accel_agent.units import available
from accel_drivers import linked
from accel_drivers.model import Handle, Link
from tests.monitoring.support import gauge
from tests.support import gpu_hosts
from tests.support.api import GPU, OTHER_GPU, Api
from tests.support.cloud import Cloud, new_uuid
from tests.support.constants import GROUP
from tests.units.model import EXCLUSIVE

VGPU_CARD = "0000:d8:00.0"
METRICS = {"total": "accel_units", "used": "accel_used_units", "free": "accel_free_units"}


def change(node, edit):
    """Edit a host's records in the database."""

    def work(session):
        host = queries.lock_host(session, node.name)
        edit(session, host, queries.devices_of(session, host))

    node.cloud.database.transact(work)


def units(api):
    """The total, used and free units of each class, which must be those of `capacity list`."""
    found = {field: gauge(api.cloud, name) for field, name in METRICS.items()}
    listed = {field: Counter() for field in METRICS}
    for row in api.get("/accel/capacity")["capacity"]:
        for field, sums in listed.items():
            sums[row["resource_class"], row["model"]] += row[field]
    assert found == {field: dict(sums) for field, sums in listed.items()}
    summed = api.get("/accel/capacity", sum="true")["capacity"]
    largest = {(row["resource_class"], row["model"]): row["largest"] for row in summed}
    assert gauge(api.cloud, "accel_largest_free_set") == largest
    return {kind[0]: tuple(found[field][kind] for field in METRICS) for kind in found["total"]}


def test_units_agree_with_the_capacity_list_after_each_change(placement, mariadb, tmp_path):
    with Cloud(placement, mariadb.new_database(), tmp_path) as cloud:
        api = Api(cloud)
        node, other = api.add_node(gpus=2, chips=4), api.add_node()
        node.keep_agent()
        assert units(api) == {"PGPU": (3, 0, 3), "CUSTOM_INFERENTIA": (4, 0, 4)}

        node.tree.add_vgpu_parent(VGPU_CARD)
        node.config = f"[gpu]\nvgpu_types = {VGPU_CARD}=nvidia-222\n"
        node.agent.stop()
        node.keep_agent().run_pass()
        instance = node.boot(GPU)
        node.boot(GROUP, 2)
        node.boot(f"gpu_{VGPU_CARD}")
        assert units(api) == {"PGPU": (3, 1, 2), "CUSTOM_INFERENTIA": (4, 2, 2), "VGPU": (4, 1, 3)}

        node.delete(instance)
        assert units(api)["PGPU"] == (3, 0, 3)
        cloud.operations.set_device_disabled(node.devices()[OTHER_GPU].uuid, "noisy")
        assert units(api)["PGPU"] == (3, 0, 2)
        node.tree.add_mdev(VGPU_CARD, new_uuid())
        node.sync()
        assert units(api)["VGPU"] == (4, 1, 2)
        attribute = {"deployable_id": other.devices()[GPU].id, "key": "rc", "value": "CUSTOM_T4"}
        api.expect(201, "POST", "/attributes", attribute)
        assert units(api)["CUSTOM_T4"] == (1, 0, 1)
        cloud.operations.delete_host(other.name)
        assert "CUSTOM_T4" not in units(api)

        cloud.proxy.requests.clear()
        gauge(cloud, "accel_units")
        assert not cloud.proxy.requests


def test_a_pool_is_counted_by_shape_and_its_turns_are_no_units(cloud):
    api = Api(cloud)
    node, pool = api.add_node(gpus=2), new_uuid()
    [request] = cloud.new_requests({"resources:CUSTOM_QUARTER": 1})

    def make_pool(session, host, rows):
        link = Link("gpu_group_10de_1eb8", linked.NEARBY, 2)
        for row in rows:
            whole = EXCLUSIVE[0].resource_class
            row.describe(replace(row.spec, link=link, shapes=EXCLUSIVE, resource_class=whole))
            row.group_uuid = pool
        request_id = session.scalar(sa.select(Request.id).where(Request.uuid == request))
        use = {"resource_class": "CUSTOM_QUARTER", "handle": Handle("MDEV", VGPU_CARD), "unit": 0}
        attachments.add(host, rows[0], request_id=request_id, provider_uuid=pool, **use)

    change(node, make_pool)
    assert units(api) == {
        "CUSTOM_GPU_WHOLE": (2, 0, 1),
        "CUSTOM_HALF": (4, 0, 2),
        "CUSTOM_QUARTER": (8, 1, 7),
    }
    assert gauge(cloud, "accel_bound_units") == {(node.name, "CUSTOM_QUARTER"): 1}


@pytest.mark.slow
@pytest.mark.usefixtures("stand_ins")
def test_a_free_board_that_is_not_pooled_is_one_set(api):
    node = api.cloud.add_node()
    gpu_hosts.hgx(node.tree)
    node.sync()
    assert [*gauge(api.cloud, "accel_largest_free_set").values()] == [8]
    node.boot(min(node.devices()))
    assert units(api) == {"PGPU": (8, 1, 7)}
    assert [*gauge(api.cloud, "accel_largest_free_set").values()] == [1]


FACTS = {
    Hold.MISSING: ("missing", "a reason"),
    Hold.MOVING: ("next_class", "CUSTOM_OTHER"),
    Hold.PLACEMENT: ("placement_problem", "a reason"),
    Hold.FAULT: ("faults", ["a reason"]),
}


@pytest.mark.parametrize("hold", [None, *FACTS])
def test_the_short_read_of_a_group_counts_as_its_records_do(cloud, hold):
    node = Api(cloud).add_node(gpus=0, chips=4)

    def withhold(session, host, rows):
        # Only the slower of the two JSON parsers reads a lone surrogate. The trait has a separator.
        rows[0].describe(replace(rows[0].spec, serial="\ud800", traits=("A\x1fB",)))
        if hold:
            setattr(rows[1], *FACTS[hold])
            holds.derive(host, rows[1])

    change(node, withhold)
    rows = list(node.devices().values())
    whole = [directive(row, queries.Offer(row.resource_class, ())) for row in rows]
    [provider] = cloud.database.transact(capacity.read)
    troubled = {each.uuid for each in whole if each.problem}
    assert provider.kind.classes == available([as_member(each, troubled) for each in whole])
    assert provider.kind.classes["CUSTOM_INFERENTIA"].offered == (2 if hold else 4)


def test_a_device_that_keeps_renaming_itself_makes_few_series(cloud):
    node, series = Api(cloud).add_node(gpus=2), set()
    for number in range(2 * MODELS_A_CLASS):

        def rename(session, host, rows, number=number):
            rows[0].describe(replace(rows[0].spec, model=f'{number}"\n' + "x" * 500))

        change(node, rename)
        totals = gauge(cloud, "accel_units")
        assert sum(totals.values()) == 2
        series |= {model for _, model in totals}
    assert len(series) == MODELS_A_CLASS + 1
    assert {"NVIDIA T4", "other"} < series
    assert all(model.isprintable() and len(model) <= 80 for model in series)
