import dataclasses
import json

import pytest
import sqlalchemy as sa

from accel_agent.db.models import Attribute, DeviceRow, Host
from tests.support.api import GPU, REQUESTS
from tests.support.cloud import new_uuid

HOSTS, EACH = 625, 8


@pytest.fixture(scope="module")
def large(shared_api):
    """5,000 copies of a reported device. Their hosts have no root, so Placement is not asked."""
    node = shared_api.add_node()
    spec = node.devices()[GPU].spec
    shared_api.cloud.lose_database()
    specs = [dataclasses.replace(spec, address=f"0000:{bus:02x}:00.0") for bus in range(EACH)]
    copied = {"driver": spec.driver, "kind": spec.kind, "vendor_id": spec.vendor_id}
    copied |= {"total": 1, "resource_class": "PGPU", "model_name": spec.model, "health": "ok"}
    copied["traits"] = ""
    devices = [
        {"uuid": new_uuid(), "host_id": host + 1, "key": one.key, "name": one.name, "spec": one}
        for host in range(HOSTS)
        for one in specs
    ]
    numbers = range(1, len(devices) + 1)
    attributes = [{"uuid": new_uuid(), "device_id": n, "value": str(n)} for n in numbers]

    def fill(session):
        session.execute(sa.insert(Host), [{"name": f"host-{n}"} for n in range(HOSTS)])
        session.execute(sa.insert(DeviceRow).values(copied), devices)
        insert = sa.insert(Attribute).values(by_operator=True, key="rack")
        session.execute(insert, attributes)

    shared_api.cloud.database.transact(fill)
    return shared_api


@pytest.mark.parametrize("path", ["/devices", "/deployables", "/attributes", "/accel/devices"])
def test_a_page_takes_at_most_two_statements_and_the_pages_hold_everything(large, path):
    key, statements, uuids = path.rpartition("/")[2], large.cloud.statements, []
    statements.clear()
    for page in large.pages(path):
        assert len(statements) <= 2
        statements.clear()
        uuids += [entry["uuid"] for entry in page[key]]
    assert len(uuids) == len(set(uuids)) == HOSTS * EACH


def test_each_deployable_has_its_own_attributes(large):
    for one in large.get("/deployables", marker=77)["deployables"]:
        racks = [entry for entry in json.loads(one["attributes_list"]) if "rack" in entry]
        assert racks == [{"rack": str(one["device_id"])}]


def test_pages_of_hosts_cover_all_capacity(large):
    pages = list(large.pages("/accel/capacity?limit=300"))
    assert len(pages) == 3
    assert sum(row["free"] for page in pages for row in page["capacity"]) == HOSTS * EACH
    assert sum(len(page["hosts"]) for page in large.pages("/accel/hosts?limit=300")) == HOSTS


def test_the_stock_list_says_when_it_spans_too_many_hosts_to_ask_placement(large):
    def board(**query):
        return json.loads(large.get("/devices", **query)["devices"][0]["std_board_info"])

    assert board()["holders_from"] == "bindings only"
    assert "holders_from" not in board(hostname="host-3")


def test_next_keeps_the_filter_and_the_limit(large):
    pages = list(large.pages("/devices?hostname=host-3&limit=3"))
    assert [len(page["devices"]) for page in pages] == [3, 3, 2]

    last = pages[0]["devices"][-1]["uuid"]
    assert large.get("/devices", hostname="host-3", limit=3, marker=last) == pages[1]
    assert len(large.get("/devices", limit=100_000)["devices"]) == 1000


def test_a_list_goes_on_although_its_marker_was_deleted(api_on_each_engine):
    api = api_on_each_engine
    uuids = api.new_requests({"resources:VGPU": 5})
    assert api.get(REQUESTS, marker=uuids[3])["arqs"][0]["uuid"] == uuids[4]
    seen = []
    for page in api.pages(f"{REQUESTS}?limit=2"):
        seen += [arq["uuid"] for arq in page["arqs"]]
        api.expect(204, "DELETE", f"{REQUESTS}/{seen[-1]}")
    assert seen == uuids
