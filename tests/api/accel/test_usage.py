"""Usage, and what a tenant sees of its devices."""

import random
from collections import Counter
from datetime import timedelta

import pytest
import sqlalchemy as sa
from alembic import command

from accel_agent.api.accel import usage
from accel_agent.api.http import parameters
from accel_agent.conductor import expiry
from accel_agent.db import schema
from accel_agent.db.charges import Charge
from accel_agent.db.models import Attachment, now
from accel_agent.db.types import DeviceJson
from accel_agent.records import billing
from accel_drivers.model import Device, Handle
from tests.support import as_nova, gpu_hosts
from tests.support.api import GPU, OTHER_GPU, REQUESTS, new_api, user
from tests.support.cloud import new_uuid
from tests.support.databases import connect
from tests.support.steps import restart_agent

A, B, C, D = (f"0000:{bus}:00.0" for bus in ("3b", "5e", "86", "af"))
T4, A100_40GB, A100_80GB = "10de:1eb8", "10de:20f1", "10de:20b5"
KIND = ("resource_class", "product", "vgpu_type", "mdev_type")
CARDS = {"0000:18:00.0": "10de:1eb8", "0000:28:00.0": "10de:2331", "0000:38:00.0": "10de:2331"}
MODELS = {"10de:1eb8": "NVIDIA T4", "10de:2331": "NVIDIA H100"}


@pytest.fixture
def clock(monkeypatch):
    """A list that holds the time, as billing sees it."""
    time = [now() - timedelta(days=300)]
    for module in (usage, billing, expiry):
        monkeypatch.setattr(module, "now", lambda: time[0])
    return time


class Bills:
    """Lets time pass, and checks that each bill which it has read still reads the same."""

    def __init__(self, api, clock):
        self.api, self.clock, self.start, self.read = api, clock, clock[0], {}

    def after(self, hours, *keys):
        self.clock[0] += timedelta(hours=hours)
        for end in (*self.read, self.clock[0]):
            period = {"start": self.start.isoformat(), "end": end.isoformat()}
            rows = self.api.get("/accel/usage", **period)["usage"]
            assert self.read.setdefault(end, rows) == rows
        return {tuple(row[key] for key in keys): row["unit_hours"] for row in rows}


def test_usage_is_that_of_a_simple_model(placement, database_url, tmp_path, clock):
    dice, first = random.Random(1), clock[0] - timedelta(days=2)
    with new_api(placement, tmp_path, database_url) as api:
        node = api.cloud.add_node()
        for address, ids in CARDS.items():
            node.tree.add_gpu(address, ids)
        restart_agent(node, "")
        profile, running, uses = api.new_profile(), [], []
        for _ in range(24):
            clock[0] += timedelta(seconds=dice.randrange(400_000))
            project = dice.choice("abc")
            if dice.random() < 0.55 and (server := as_nova.claim(api, node, profile, project)):
                # An admin's bind stands for an evacuation.
                by_tenant = {"headers": user(project, through_nova=True)}
                as_nova.bind(api, server, **dice.choice([{}, by_tenant]))
                server.use = [
                    server.uuid,
                    project,
                    MODELS[CARDS[server.addresses[0]]],
                    clock[0],
                    None,
                ]
                running.append(server), uses.append(server.use)
            elif running:
                server = running.pop(dice.randrange(len(running)))
                as_nova.delete(api, server)
                server.use[-1] = clock[0]
                if dice.random() < 0.4:
                    api.expect(200, "DELETE", f"/accel/devices/{server.addresses[0]}@{node.name}")
                    node.sync()
        clock[0] += timedelta(hours=1)

        for _ in range(40):
            start = first + timedelta(seconds=dice.randrange(6_000_000))
            end = start + timedelta(seconds=dice.randrange(1, 3_000_000))
            expected, of_instances = Counter(), Counter()
            for instance, project, model, since, until in uses:
                seconds = int((min(until or clock[0], end) - max(since, start)).total_seconds())
                expected[project, "PGPU", model] += max(seconds, 0)
                of_instances[instance, project, "PGPU", model] += max(seconds, 0)
            period = f"/accel/usage?start={start.isoformat()}&end={end.isoformat()}"
            rows = api.get(period)["usage"]
            keys = ("project_id", "resource_class", "model")
            assert {tuple(map(row.get, keys)): row["unit_seconds"] for row in rows} == +expected

            limit = len(rows) % 4 + 1
            pages = [page["usage"] for page in api.pages(f"{period}&by=instance&limit={limit}")]
            assert max(map(len, pages)) <= limit
            listed = [
                (tuple(map(row.get, ("instance_uuid", *keys))), row["unit_seconds"])
                for page in pages
                for row in page
            ]
            assert sorted(listed) == sorted((+of_instances).items())


def test_pages_by_instance_split_no_instance_and_cover_one_period(api, clock):
    first, second, third = sorted(new_uuid() for _ in range(3))
    card = {"attachment_uuid": "", "device_uuid": "", "device_name": "", "project_id": "a"}
    for instance, model in [(None, "T4"), (first, "T4"), (second, "T4"), (second, "A2")]:
        use = {"instance_uuid": instance, "model": model, "began_at": clock[0]}
        api.cloud.execute(sa.insert(Charge).values(**card, **use))
    others = card | {"project_id": "b", "instance_uuid": third, "began_at": clock[0]}
    api.cloud.execute(sa.insert(Charge).values(**others))
    clock[0] += timedelta(hours=1)

    pages = []
    for page in api.pages("/accel/usage?by=Instance&project=a&limit=3"):
        pages.append([(row["instance_uuid"], row["unit_hours"]) for row in page["usage"]])
        clock[0] += timedelta(hours=1)
    assert pages == [[(None, 1), (first, 1)], [(second, 1), (second, 1)]]
    own = api.get("/accel/usage", user("b"), by="instance")["usage"]
    assert [row["instance_uuid"] for row in own] == [third]


def test_a_tenant_sees_its_own_devices_and_usage_and_no_place(api):
    node = api.add_node(gpus=2)
    ours, _ = api.boot(node, GPU, headers=user("a", through_nova=True))
    theirs, _ = api.boot(node, OTHER_GPU, headers=user("b", through_nova=True))
    node.tree.set_responding(GPU.removeprefix("gpu_"), False)
    node.sync()
    held, used = (api.get(f"/accel/{path}", user("a")) for path in ("instances", "usage"))
    assert [(each["instance_uuid"], each["health"]) for each in held["instances"]] == [
        (ours, "failed")
    ]
    assert [row["project_id"] for row in used["usage"]] == ["a"]
    for secret in (node.name, "3b:00", theirs, node.devices()[GPU].uuid):
        assert secret not in str([held, used])
    for path in ("/accel/instances", "/accel/usage"):
        api.expect(403, "GET", path, None, user("a"), params={"project": "b"})
    assert [row["project_id"] for row in api.get("/accel/usage")["usage"]] == ["a", "b"]


def test_whatever_has_another_price_has_another_row(placement, database_url, tmp_path, clock):
    with new_api(placement, tmp_path, database_url) as api:
        node = api.cloud.add_node()
        node.tree.add_vgpu_parent(A, "nvidia-230", 16, name="GRID T4-1Q")
        node.tree.add_vgpu_parent(B, "nvidia-234", 1, name="GRID T4-16Q")
        node.tree.add_gpu(C, A100_40GB), node.tree.add_gpu(D, A100_80GB)
        restart_agent(node, f"[gpu]\nvgpu_types = {A}=nvidia-230,{B}=nvidia-234\n")
        bills = Bills(api, clock)
        for address in (A, A, B, C, D):
            node.boot(f"gpu_{address}")
        small, large = ("VGPU", T4, "T4-1Q", "nvidia-230"), ("VGPU", T4, "T4-16Q", "nvidia-234")
        whole = {("PGPU", product, None, None): 1 for product in (A100_40GB, A100_80GB)}

        assert bills.after(1, *KIND) == {small: 2, large: 1, **whole}
        rows = api.get("/accel/capacity", sum="true")["capacity"]
        totals = {tuple(row[key] for key in KIND): row["total"] for row in rows}
        assert totals == {small: 16, large: 1, **whole}
        held = api.get("/accel/instances")["instances"]
        assert {tuple(row[key] for key in KIND) for row in held} == totals.keys()


def test_each_size_of_a_pool_has_its_type(api, clock):
    node, bills = as_nova.start(api, gpu_hosts.t4s), Bills(api, clock)
    as_nova.boot(api, node, api.new_profile({"resources:CUSTOM_VGPU_T4_4Q": 1}))
    [billed] = bills.after(1, *KIND)
    assert billed == ("CUSTOM_VGPU_T4_4Q", T4, "T4-4Q", api.cloud.attachments()[0].mdev_type)
    offered = [tuple(row[key] for key in KIND) for row in api.get("/accel/capacity")["capacity"]]
    assert billed in offered
    assert [vgpu_type for _, _, vgpu_type, _ in offered] == [None, "T4-4Q", "T4-8Q"]


def test_hours_end_when_the_allocation_is_gone_and_resume_when_it_is_back(api, clock):
    node, bills = api.add_node(), Bills(api, clock)
    instance = node.boot(GPU)
    assert bills.after(1) == {(): 1}
    for _ in range(2):
        api.cloud.placement.release(instance)
        api.cloud.conductor.sweep()
        before = bills.after(10)[()]
        # The leftover's unit is reserved, so the allocation can return only over that.
        path = f"/resource_providers/{node.providers()[GPU].uuid}/inventories"
        stock = api.cloud.placement.get(path)
        stock["inventories"]["PGPU"]["reserved"] = 0
        assert api.cloud.placement.request("PUT", path, stock).status_code == 200
        assert node.claim(GPU, instance=instance)
        api.cloud.conductor.sweep()
        assert bills.after(2) == {(): before + 2}
    api.cloud.placement.release(instance)
    api.cloud.conductor.sweep()
    assert bills.after(10) == {(): 5}
    api.expect(204, "DELETE", REQUESTS, params={"instance": instance})
    assert bills.after(10) == {(): 5}


def test_a_swapped_cards_hours_stay_its_own_also_after_a_purge(api, clock):
    node, bills = api.add_node(), Bills(api, clock)
    instance, path = node.boot(GPU), f"/accel/devices/{GPU}@{node.name}"
    assert bills.after(5, "model") == {("NVIDIA T4",): 5}
    node.tree.remove(A)
    node.tree.add_gpu(A, A100_40GB)
    node.sync()
    api.expect(200, "POST", f"{path}/clear")
    hours = {("NVIDIA T4", T4): 5, ("NVIDIA A100", A100_40GB): 2}
    assert bills.after(2, "model", "product") == hours
    node.delete(instance)
    node.tree.remove(A)
    node.sync()
    api.expect(200, "DELETE", path)
    assert bills.after(3, "model", "product") == hours


def test_a_corrected_project_is_billed_from_then_on(api, clock):
    bills = Bills(api, clock)
    api.boot(api.add_node())
    # As the migration leaves a use that an admin evacuated under release 1.0.
    api.cloud.execute(sa.update(Attachment).values(project_id="admins", audited_at=None))
    api.cloud.execute(sa.update(Charge).values(project_id="admins"))
    bills.after(1)
    api.cloud.conductor.sweep()
    assert bills.after(2, "project_id") == {("admins",): 1, ("project",): 2}


def test_an_imported_use_is_billed_from_when_its_project_is_known(api, clock):
    bills = Bills(api, clock)
    api.boot(api.add_node())
    api.cloud.execute(sa.update(Attachment).values(project_id="admins", audited_at=None))
    api.cloud.execute(sa.delete(Charge))
    assert bills.after(1) == {}
    api.cloud.conductor.sweep()
    assert bills.after(2, "project_id") == {("project",): 2}


def test_a_period_is_whole_or_refused(api, clock):
    def expire(days):
        for _ in range(2):
            api.cloud.database.transact(lambda s: expiry.expire(timedelta(days=days), s))

    def refusal(**period):
        return api.expect(400, "GET", "/accel/usage", params=period, code="accel.period_expired")

    assert "because of [conductor] history_days" in refusal(start="2020-01-01", end="2020-02-01")
    node, start = api.add_node(gpus=2), clock[0]
    short = node.boot(GPU)
    node.boot(OTHER_GPU)
    clock[0] += timedelta(days=1)
    node.delete(short)
    clock[0] += timedelta(days=20)
    expire(10)
    assert len(api.cloud.database.transact(lambda s: s.scalars(sa.select(Charge)).all())) == 1
    # Keeping more from now on brings nothing back.
    expire(400)
    kept = f"{(clock[0] - timedelta(days=10)).date()}T00:00:00+00:00"
    assert f"kept only from {kept}" in refusal(start=start.isoformat())
    assert f"kept only from {kept}" in refusal(end=clock[0].isoformat())
    assert api.get("/accel/usage")["start"] == kept
    assert api.get("/accel/usage", start=kept)["usage"] == api.get("/accel/usage")["usage"]


def test_the_record_of_a_card_that_left_dirty_never_expires(cloud):
    card = {
        "device_uuid": "",
        "device_name": "",
        "identity": "",
        "ended_at": now() - timedelta(999),
    }
    cloud.execute(sa.insert(Attachment).values(**card, card_left=True))
    cloud.execute(sa.insert(Attachment).values(**card, card_left=False))
    cloud.conductor.sweep()
    assert [each.card_left for each in cloud.attachments()] == [True]


def test_the_migration_bills_stored_uses_by_product_and_type(placement, database_url, tmp_path):
    begin, database = now() - timedelta(hours=9), connect(database_url, tmp_path)
    vgpus = Device(
        driver="gpu",
        bus="pci",
        address=A,
        kind="GPU",
        resource_class="VGPU",
        vendor_id="10de",
        product_id="1eb8",
        handles=(Handle("MDEV", A, "nvidia-230"),),
        attributes={"vgpu_type": "nvidia-230", "vgpu_name": "GRID T4-1Q"},
    )
    uses = {
        ("VGPU", T4, "nvidia-230"): (T4, "T4-1Q"),
        ("VGPU", T4, "nvidia-234"): (T4, "nvidia-234"),
        ("CUSTOM_VGPU_T4_4Q", T4, "nvidia-232"): (T4, "T4-4Q"),
        ("PGPU", A100_80GB, None): (A100_80GB, None),
        ("FPGA", "10ee:u250", None): (None, None),
    }
    with database.engine.begin() as connection:
        settings, tables = schema.alembic_config(), sa.MetaData()
        settings.attributes["connection"] = connection
        command.upgrade(settings, "0002")
        tables.reflect(connection)

        def insert(name, **values):
            blank = {str: "", int: 0, bool: False, type(begin): begin}
            needed = (c for c in tables.tables[name].c if not (c.nullable or c.primary_key))
            values = {c.name: blank[c.type.python_type] for c in needed} | values
            connection.execute(tables.tables[name].insert().values(values))

        insert("hosts", id=1)
        spec = DeviceJson().process_bind_param(vgpus, None)
        insert("devices", host_id=1, spec=spec, resource_class="VGPU", total=1, holds="{}")
        for name, identity, mdev_type in uses:
            use = {"resource_class": name, "identity": identity, "mdev_type": mdev_type}
            times = {"bound_at": begin, "unbound_at": begin + timedelta(hours=2)}
            insert("attachments", uuid=new_uuid(), **use, **times)
        for name, gone in (("RUNNING", False), ("LEFT_OVER", True)):
            use = {"resource_class": name, "identity": T4, "unallocated": gone}
            insert("attachments", uuid=new_uuid(), bound_at=begin, **use)
        insert("attachments", uuid=new_uuid(), resource_class="FAILED", unbound_at=begin)
    database.engine.dispose()

    with new_api(placement, tmp_path, database_url) as api:
        rows = api.get("/accel/usage", end=(begin + timedelta(hours=8)).isoformat())["usage"]
        assert {tuple(row[key] for key in KIND): row["unit_hours"] for row in rows} == {
            **{(name, *kind, mdev_type): 2 for (name, _, mdev_type), kind in uses.items()},
            **{(name, T4, None, None): 8 for name in ("RUNNING", "LEFT_OVER")},
        }
        running = sa.select(Charge.resource_class).filter_by(ended_at=None)
        assert api.cloud.database.transact(lambda s: s.scalars(running).all()) == ["RUNNING"]
        [offer] = api.get("/accel/capacity", sum="true")["capacity"]
        assert tuple(offer[key] for key in KIND) == ("VGPU", T4, "T4-1Q", "nvidia-230")


@pytest.mark.parametrize(
    "text",
    [
        *("2036-11-01", "20361101", "2036-11-01t00:00z", "2036-11-01T02:00+02:00"),
        *("2036-11-01 00:00:00", "2036-10-31T22:30:00.5-0130"),
    ],
)
def test_a_time_is_read_in_each_of_its_forms(text):
    assert parameters.time(text, "start").isoformat() == "2036-11-01T00:00:00"


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ({"start": "last week"}, "start must be a date or a time, such as 2026-11-01"),
        ({"start": "2026-11-01+02:00"}, "before any zone, as in 2026-11-01T00:00+02:00"),
        ({"start": "2026-11-01-05:00"}, "needs a T and a time of day"),
        ({"start": "2026-11-01 02:00"}, "In a URL, write + as %2B"),
        ({"start": "20261101+0200"}, "start must be a date or a time"),
        ({"start": "2026-11-01T08.5"}, "start must be a date or a time"),
        ({"by": "host"}, "by must be project or instance"),
        ({"limit": "5"}, "paged only with by=instance"),
        ({"by": "instance", "marker": "5"}, "marker must be an instance's UUID"),
        ({"end": "2026-02-30"}, 'not "2026-02-30"'),
        ({"end": "0001-01-01T00:00+05:00"}, "end must be a date"),
        ({"start": "2026-02-01T03:00+02:00", "end": "2026-02-01T01:00Z"}, "must be before end"),
    ],
)
def test_a_bad_period_is_named(api, query, words):
    assert words in api.expect(400, "GET", "/accel/usage", params=query)
