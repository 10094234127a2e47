"""Add the evidence that a card is clean, present and unbound, and the tables for billing."""

import json
from collections import defaultdict
from datetime import UTC, datetime, time, timedelta
from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import mysql

from accel_agent.db import products
from accel_agent.db.types import DeviceJson

revision = "0003"
down_revision = "0002"

NAME = sa.String(255)
UUID = sa.String(36)
MYSQL: dict[str, Any] = {
    "mysql_engine": "InnoDB",
    "mysql_charset": "utf8mb4",
    "mysql_collate": "utf8mb4_bin",
}
JSON_TEXT = sa.Text().with_variant(mysql.LONGTEXT(), "mysql", "mariadb")
#: For each stored hold, the name of the fact that takes over its reason.
FACTS = {
    **{name: name for name in ("disabled", "missing", "changed", "recovered")},
    "new": "doubt",
    "allocated": "unknown_holder",
    "placement": "placement_problem",
}
#: The columns that a charge copies from its attachment.
TERMS = (
    *("instance_uuid", "project_id", "resource_class", "model", "product"),
    *("vgpu_type", "mdev_type", "device_uuid", "device_name", "serial"),
)


def upgrade() -> None:
    _add_evidence()
    _copy_pool_features()
    _hold_unproved_drives(op.get_bind())
    _keep_facts(op.get_bind())
    _add_problems(op.get_bind())
    _add_products()
    _add_charges()
    _add_calls()
    _add_compute_driver()
    _add_profile_versions()


def _copy_pool_features() -> None:
    op.add_column("devices", sa.Column("shape_classes", sa.Text()))
    op.add_column("devices", sa.Column("set_sizes", sa.Text()))
    op.add_column("devices", sa.Column("board_caveat", sa.Text()))
    op.add_column("devices", sa.Column("board_size", sa.Integer()))
    devices = sa.table("devices", *map(sa.column, ("id", "spec", "shape_classes", "set_sizes")))
    op.execute(sa.update(devices).values(shape_classes="", set_sizes=""))
    connection = op.get_bind()
    for number, text in connection.execute(sa.select(devices.c.id, devices.c.spec)).all():
        spec = json.loads(text)
        classes = sorted(shape["resource_class"] for shape in spec.get("shapes", ()))
        sizes = sorted({len(each) for each in (spec.get("link") or {}).get("sets", ())})
        if classes or sizes:
            copies = {"shape_classes": " ".join(classes), "set_sizes": " ".join(map(str, sizes))}
            connection.execute(sa.update(devices).where(devices.c.id == number).values(copies))


def _flag(name: str) -> sa.Column[bool]:
    return sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false())


def _add_calls() -> None:
    """Add what tracks calls and outages: nonces, heartbeats and postponed deletions."""
    op.add_column("hosts", sa.Column("awaited_since", sa.DateTime()))
    op.add_column("accelerator_requests", _flag("delete_due"))
    op.create_index("ix_accelerator_requests_delete_due", "accelerator_requests", ["delete_due"])
    _create_table(
        "nonces",
        sa.Column("value", sa.String(32), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False, index=True),
        sa.UniqueConstraint("value", name="uniq_nonces0value"),
    )
    _create_table(
        "heartbeats",
        sa.Column("conductor", UUID, nullable=False),
        sa.Column("beat_at", sa.BigInteger(), nullable=False),
        sa.UniqueConstraint("conductor", name="uniq_heartbeats0conductor"),
    )


def _add_compute_driver() -> None:
    op.add_column("hosts", sa.Column("libvirt_version", sa.String(32)))
    op.add_column("hosts", sa.Column("driver_due_at", sa.DateTime()))
    op.add_column("attachments", _flag("unmanaged"))
    op.add_column("attachments", _flag("from_allocation"))
    op.add_column("attachments", sa.Column("migration_uuid", UUID))
    op.add_column("attachments", sa.Column("claimed_node", sa.Integer()))


def _add_profile_versions() -> None:
    op.add_column("device_profiles", sa.Column("all_groups", JSON_TEXT))
    version = sa.Column("profile_version", sa.Integer(), nullable=False, server_default="0")
    op.add_column("accelerator_requests", version)
    op.add_column("attachments", sa.Column("profile_version", sa.Integer()))


def _add_evidence() -> None:
    op.add_column("hosts", sa.Column("last_sighting", sa.DateTime()))
    op.add_column("hosts", sa.Column("report_sent_at", sa.Double()))
    op.add_column("hosts", _flag("contested"))
    op.add_column("hosts", sa.Column("completed_digest", sa.String(64)))
    op.add_column("hosts", sa.Column("probes", JSON_TEXT))
    op.add_column("devices", sa.Column("operators_class", NAME))
    stale_turns = sa.Column("stale_turns", sa.Integer(), nullable=False, server_default="0")
    op.add_column("devices", stale_turns)
    op.add_column("devices", sa.Column("revision", sa.Integer()))
    op.add_column("devices", sa.Column("unseen_since", sa.DateTime()))
    op.add_column("devices", _flag("narrow_link"))
    # Without a digest each host sends its whole scan again, which fills in `unseen_since`.
    op.execute("UPDATE hosts SET digest = NULL")
    op.add_column("attachments", _flag("ordered"))
    op.add_column("attachments", sa.Column("failure", sa.Text()))
    op.create_index("ix_attachments_card_left", "attachments", ["card_left"])

    # Copy the attribute `rc` to `operators_class`. The previous release applied `rc` at once,
    # except to a device that was bound in a group, so devices in groups are left out.
    devices = sa.table(
        "devices", *map(sa.column, ("id", "group_uuid", "operators_class", "resource_class"))
    )
    attributes = sa.table(
        "attributes", *map(sa.column, ("device_id", "key", "value", "by_operator"))
    )
    chosen = sa.select(attributes.c.value).where(
        attributes.c.device_id == devices.c.id,
        attributes.c.key == "rc",
        attributes.c.by_operator == sa.true(),
    )
    single = sa.update(devices).where(devices.c.group_uuid.is_(None))
    op.execute(single.values(operators_class=chosen.scalar_subquery()))
    in_force = sa.func.coalesce(devices.c.operators_class, devices.c.resource_class)
    op.execute(single.values(resource_class=in_force))


def _hold_unproved_drives(connection: sa.Connection) -> None:
    """Hold as `new` the drives that are withheld and that no tenant has or had.

    Nothing proves those drives clean. A drive that is on offer stays on offer, and a tenant's drive
    is erased after its release anyway.
    """
    query = sa.text(
        "SELECT id, kind, spec, holds, "
        "(SELECT COUNT(*) FROM attachments WHERE device_id = devices.id) AS uses FROM devices"
    )
    reason = (
        "it may hold someone's data, since it was not on offer at the upgrade: erase it with "
        "`openstack accel device clean`, or vouch for it with "
        "`openstack accel device clear --data-erased`"
    )
    for device in connection.execute(query).all():
        pci_class = json.loads(device.spec).get("attributes", {}).get("pci_class", "")
        holds = json.loads(device.holds)
        is_drive = device.kind == "NVME" or pci_class.startswith("01")
        is_tenants = device.uses and "changed" not in holds
        if is_drive and holds.keys() - {"silent"} and not is_tenants:
            connection.execute(
                sa.text("UPDATE devices SET holds = :holds WHERE id = :id"),
                {"id": device.id, "holds": json.dumps(holds | {"new": reason})},
            )


def _keep_facts(connection: sa.Connection) -> None:
    """Fill `facts`, from which holds are derived, for the holds that had no other record."""
    op.add_column("devices", sa.Column("facts", JSON_TEXT))
    query = sa.text("SELECT id, holds FROM devices WHERE state <> 'available'")
    updates = []
    for number, text in connection.execute(query):
        holds = json.loads(text)
        facts: dict[str, Any] = {FACTS[hold]: holds[hold] for hold in FACTS if hold in holds}
        if "fault" in holds:
            facts["faults"] = [holds["fault"]]
        # A bound card on a silent host lacks the hold `unverified` only if an operator has cleared
        # that hold.
        if "silent" in holds and "unverified" not in holds:
            facts["presence_vouched"] = True
        if facts:
            updates.append({"id": number, "facts": json.dumps(facts)})
    if updates:
        connection.execute(sa.text("UPDATE devices SET facts = :facts WHERE id = :id"), updates)


def _add_problems(connection: sa.Connection) -> None:
    """Note the holds that need a person whatever else is true. Each host's next scan adds more."""
    op.add_column("hosts", sa.Column("refused_at", sa.DateTime()))
    op.add_column("devices", sa.Column("problems", NAME))
    op.add_column("devices", sa.Column("problems_due_at", sa.DateTime()))
    certain = ("missing", "driver", "attachment", "fault", "changed", "recovered", "new", "foreign")
    query = sa.text("SELECT id, holds FROM devices WHERE state <> 'available'")
    updates = [
        {"id": number, "problems": " ".join(found)}
        for number, text in connection.execute(query)
        if (found := [hold for hold in (*certain, "placement") if hold in json.loads(text)])
    ]
    if updates:
        columns = "problems = :problems, problems_due_at = created_at"
        connection.execute(sa.text(f"UPDATE devices SET {columns} WHERE id = :id"), updates)


def _add_products() -> None:
    for name in ("product", "vgpu_type", "mdev_type"):
        op.add_column("devices", sa.Column(name, NAME))
    for name in ("product", "vgpu_type"):
        op.add_column("attachments", sa.Column(name, NAME))
    connection = op.get_bind()
    query = sa.text("SELECT id, spec FROM devices").columns(spec=DeviceJson)
    copies = [
        {"id": number, "identity": spec.identity, "product": products.product(spec)}
        | products.own_vgpu(spec)._asdict()
        for number, spec in connection.execute(query)
    ]
    if copies:
        columns = "product = :product, vgpu_type = :vgpu_type, mdev_type = :mdev_type"
        connection.execute(sa.text(f"UPDATE devices SET {columns} WHERE id = :id"), copies)
    _name_stored_products(connection, copies)


def _name_stored_products(connection: sa.Connection, devices: list[dict[str, Any]]) -> None:
    """Fill in the product and vGPU type of existing attachments.

    An attachment's own card may be gone, so the values come from any device with the same identity.
    """
    known, names = defaultdict(set), {}
    for device in devices:
        known[device["identity"]].add(device["product"])
        if device["vgpu_type"] != device["mdev_type"]:
            names[device["identity"], device["mdev_type"]] = device["vgpu_type"]

    keys: list[Any] = [sa.column(name) for name in ("identity", "resource_class", "mdev_type")]
    table = sa.table("attachments", *keys, sa.column("product"), sa.column("vgpu_type"))
    product_of, vgpu_types = {}, []
    for sort in connection.execute(sa.select(*keys).distinct()).all():
        identity, resource_class, mdev_type = sort
        if products.is_product(identity):
            product_of[identity] = identity
        elif len(known[identity]) == 1 and identity != "unknown":
            [product_of[identity]] = known[identity]
        if mdev_type:
            name = products.of_size(resource_class or "", mdev_type).vgpu_type
            name = names.get((identity, mdev_type), name) if name == mdev_type else name
            alike = sa.and_(*(key == value for key, value in zip(keys, sort, strict=True)))
            vgpu_types.append((alike, name))
    # All attachments are updated in one statement, since there may be a million of them.
    values = {"product": sa.case(product_of, value=table.c.identity)} if product_of else {}
    values |= {"vgpu_type": sa.case(*vgpu_types)} if vgpu_types else {}
    if values:
        connection.execute(sa.update(table).values(values))
    # A vGPU that is a VF has no mdev type to look its type up by. So only its open attachments get
    # a type, which is that of their device.
    if vfs := [device for device in devices if device["vgpu_type"] and not device["mdev_type"]]:
        in_use = "device_id = :id AND identity = :identity AND mdev_type IS NULL"
        update = f"UPDATE attachments SET vgpu_type = :vgpu_type WHERE {in_use}"
        connection.execute(sa.text(update), vfs)


def _create_table(name: str, *columns: sa.schema.SchemaItem) -> sa.Table:
    return op.create_table(
        name,
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime()),
        *columns,
        **MYSQL,
    )


def _add_charges() -> None:
    _create_table(
        "outbox",
        sa.Column("uuid", UUID, nullable=False),
        sa.Column("event_type", sa.String(64), nullable=False),
        sa.Column("payload", JSON_TEXT, nullable=False),
        sa.Column("taken_until", sa.DateTime()),
    )
    retention = _create_table("retention", sa.Column("kept_since", sa.DateTime(), nullable=False))
    charges = _create_table(
        "charges",
        sa.Column("attachment_uuid", UUID, nullable=False),
        sa.Column("instance_uuid", UUID),
        sa.Column("project_id", NAME),
        sa.Column("resource_class", NAME),
        sa.Column("model", sa.String(512)),
        sa.Column("product", NAME),
        sa.Column("vgpu_type", NAME),
        sa.Column("mdev_type", NAME),
        sa.Column("device_uuid", UUID, nullable=False),
        sa.Column("device_name", sa.String(512), nullable=False),
        sa.Column("serial", NAME),
        sa.Column("began_at", sa.DateTime(), nullable=False),
        sa.Column("ended_at", sa.DateTime()),
        sa.Column("announced", sa.Boolean(), nullable=False),
    )
    connection, now = op.get_bind(), datetime.now(UTC).replace(tzinfo=None, microsecond=0)
    names = ("id", "uuid", "bound_at", "unbound_at", "unallocated", *TERMS)
    use = sa.table("attachments", *map(sa.column, names)).c
    # The previous release billed a bound attachment even without an allocation. Such a charge ends
    # now, so that the hours which were already shown stay in the bills.
    left_over = sa.case((use.unallocated == sa.true(), sa.literal(now, sa.DateTime)))
    values = {name: use[name] for name in TERMS} | {
        "attachment_uuid": use.uuid,
        "created_at": use.bound_at,
        "began_at": use.bound_at,
        "ended_at": sa.func.coalesce(use.unbound_at, left_over),
        "announced": sa.false(),
    }
    rows = sa.select(*(value.label(name) for name, value in values.items()))
    rows = rows.where(use.bound_at.is_not(None)).order_by(use.id)
    connection.execute(sa.insert(charges).from_select(list(values), rows))
    for column in ("attachment_uuid", "ended_at"):
        op.create_index(f"ix_charges_{column}", "charges", [column])
    by_instance = ["instance_uuid", "ended_at", "began_at", "project_id"]
    op.create_index("ix_charges_by_instance", "charges", by_instance)

    # Start from the default `history_days`, or from the oldest charge if that is older. The
    # conductor's first sweep moves `kept_since` forward to match the configured value.
    by_default = now - timedelta(days=400)
    oldest = connection.scalar(sa.select(sa.func.min(charges.c.began_at))) or by_default
    kept_since = datetime.combine(min(oldest, by_default), time.min)
    op.bulk_insert(retention, [{"id": 1, "created_at": now, "kept_since": kept_since}])
