"""Real agents report one rack, which is then copied in our database and in Placement's."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import sqlalchemy as sa

from accel_agent.common.names import TURN
from accel_agent.db.charges import Charge
from accel_agent.db.models import Attachment, DeviceRow, Host, now
from tests.support import as_nova, gpu_hosts
from tests.support.processes import render_config
from tests.support.steps import restart_agent

DEVICES_A_HOST, HOSTS_A_RACK = 8, 25
DEVICES_A_RACK = DEVICES_A_HOST * HOSTS_A_RACK
#: Within the default retention, so that a sweep deletes nothing.
DAYS = 399
PROJECTS = 200
OUR_TABLES = (
    *("hosts", "devices", "attributes", "accelerator_requests"),
    *("attachments", "charges", "events"),
)
PLACEMENTS_TABLES = (
    *("resource_providers", "inventories", "resource_provider_traits"),
    *("consumers", "allocations"),
)
_ADDRESSES = [f"0000:{0x18 + 0x10 * number:02x}:00.0" for number in range(DEVICES_A_HOST)]
_MODELS = ("10de:1eb8", "10de:20f1", "10de:26b9")
#: More than a rack has rows in any table.
_STRIDE = 10_000
_IDS = {"id", "host_id", "device_id", "request_id"}
_IDS |= {"resource_provider_id", "root_provider_id", "parent_provider_id"}
_NAMES = {"name", "root_name", "hostname", "device_name"}


def rack_name(number):
    return f"rack{number:04}"


def make_rack(api):
    """Returns its nodes, the first of which is empty, and a profile for each sort of host."""
    names = (f"{rack_name(0)}-{number:02}" for number in itertools.count())
    nodes, profiles = [], {}

    def add(sort, group, build, boots):
        node = api.cloud.add_node(next(names))
        restart_agent(node, render_config(build(node.tree)))
        if sort not in profiles:
            profiles[sort] = api.new_profile(group(node) if callable(group) else group)
        for _ in range(boots):
            if not as_nova.boot(api, node, profiles[sort]):
                raise RuntimeError(f"{node.name} has no room for {sort}")
        nodes.append(node)

    for number in range(18):
        add("a whole GPU", {"resources:PGPU": 1}, _whole_gpus(_MODELS[number % 3]), number % 9)
    for boots in (7, 26):
        add("a vGPU", {"resources:VGPU": 1}, _vgpu_cards, boots)
    for boots in (1, 3):
        add("two linked chips", {"resources:CUSTOM_INFERENTIA": 2}, _linked_chips, boots)
    for boots in (1, 3):
        add("two GPUs of a pool", _pair, lambda tree: gpu_hosts.hgx(tree).config, boots)
    add("a shape of a pool", _shape, lambda tree: gpu_hosts.t4s(tree, DEVICES_A_HOST).config, 6)
    return nodes, profiles


def _whole_gpus(ids):
    def build(tree):
        for address in _ADDRESSES:
            tree.add_gpu(address, ids)
        return {}

    return build


def _vgpu_cards(tree):
    for address in _ADDRESSES:
        tree.add_vgpu_parent(address)
    return {"gpu": {"vgpu_types": ",".join(f"{address}=nvidia-222" for address in _ADDRESSES)}}


def _linked_chips(tree):
    tree.add_neuron("inf1", DEVICES_A_HOST)
    return {}


def _classes(node):
    return {name for provider in node.providers().values() for name in provider.inventories}


def _pair(node):
    [name] = _classes(node)
    return {f"resources:{name}": 2}


def _shape(node):
    [name] = [each for each in _classes(node) - {TURN} if each.endswith("4Q")]
    return {f"resources:{name}": 1}


def copy_rack(url, tables, racks):
    """A copy's UUIDs begin with its number, so that both databases arrive at the same ones."""
    engine = sa.create_engine(url, poolclass=sa.NullPool)
    with engine.connect() as connection:
        for name in tables:
            table = sa.Table(name, sa.MetaData(), autoload_with=connection)
            key = next(column for column in table.primary_key if column.name in _IDS)
            for number in range(1, racks):
                columns = [_copied(column, number) for column in table.columns]
                rows = sa.select(*columns).where(key < _STRIDE).order_by(key)
                connection.execute(table.insert().from_select(table.columns.keys(), rows))
                connection.commit()
            if engine.name == "postgresql":
                connection.scalar(sa.select(sa.func.setval(f"{name}_id_seq", racks * _STRIDE)))


def _copied(column, number):
    if column.name in _IDS:
        return column + number * _STRIDE
    if column.name.endswith("uuid") or column.name == "consumer_id":
        return sa.literal(f"{number:08x}") + sa.func.substr(column, 9)
    if column.name in _NAMES:
        return sa.func.replace(column, rack_name(0), rack_name(number))
    if column.name == "spec":
        # In a PCI domain of its own, no group is like another, and each must be worked out.
        return sa.func.replace(column, '"address": "0000:', f'"address": "{number:04x}:')
    return sa.null() if column.name == "machine_id" else column


def add_ended_attachments(engine, count):
    """As many on each day, with the devices in turn. A use lasts for up to three days."""
    with engine.connect() as connection:
        ids = connection.scalars(sa.select(DeviceRow.id).order_by(DeviceRow.id)).all()
    inserts, done, a_day = [], 0, -(-count // DAYS)
    while batch := ids[done % len(ids) :][: min(a_day, count - done)]:
        values = _ended(len(inserts) // 2, now() - timedelta(days=DAYS * (1 - done / count)))
        for table, own in ((Attachment, values), (Charge, _charge(values))):
            rows = sa.select(*own.values()).join_from(DeviceRow, Host)
            rows = rows.where(DeviceRow.id.between(batch[0], batch[-1]))
            inserts.append(sa.insert(table).from_select(list(own), rows))
        done += len(batch)

    def execute(insert):
        with engine.begin() as connection:
            connection.execute(insert)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(execute, inserts))


def _charge(attachment):
    shared = {name: value for name, value in attachment.items() if hasattr(Charge, name)}
    return shared | {"attachment_uuid": attachment["uuid"], "began_at": attachment["bound_at"]}


def _ended(number, ended):
    bound = sa.literal(ended - timedelta(hours=1 + number % 72))
    uuid = sa.func.substr(DeviceRow.uuid, 1, 30) + sa.literal(f"{number:06x}")
    project = sa.cast((DeviceRow.id + number) % PROJECTS, sa.String)
    return {
        **dict.fromkeys(("uuid", "instance_uuid"), uuid),
        **dict.fromkeys(("device_uuid", "provider_uuid", "handle_uuid"), DeviceRow.uuid),
        **dict.fromkeys(("created_at", "bound_at"), bound),
        **dict.fromkeys(("unbound_at", "ended_at", "audited_at"), sa.literal(ended)),
        "project_id": sa.literal("f" * 29) + project,
        "hostname": Host.name,
        "resource_class": DeviceRow.resource_class,
        "handle_type": sa.literal("PCI"),
        "handle_address": DeviceRow.key,
        "device_name": DeviceRow.name + "@" + Host.name,
        "identity": DeviceRow.vendor_id,
        "model": DeviceRow.model_name,
        **{name: getattr(DeviceRow, name) for name in ("product", "vgpu_type", "mdev_type")},
        "serial": sa.func.substr(DeviceRow.uuid, 1, 18),
    }
