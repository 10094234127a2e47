"""The evidence that a card is clean, present and unbound, and bills that never change."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

NAME = sa.String(255)


def upgrade() -> None:
    _add_evidence()
    _hold_unproved_drives(op.get_bind())


def _flag(name: str) -> sa.Column[bool]:
    return sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false())


def _add_evidence() -> None:
    op.add_column("hosts", sa.Column("last_sighting", sa.DateTime()))
    op.add_column("hosts", sa.Column("report_sent_at", sa.Double()))
    op.add_column("hosts", _flag("contested"))
    op.add_column("devices", sa.Column("operators_class", NAME))
    stale_turns = sa.Column("stale_turns", sa.Integer(), nullable=False, server_default="0")
    op.add_column("devices", stale_turns)
    op.add_column("devices", sa.Column("revision", sa.Integer()))
    op.add_column("devices", sa.Column("unseen_since", sa.DateTime()))
    # Each host sends its whole scan again, which shows the drivers that are failing.
    op.execute("UPDATE hosts SET digest = NULL")
    op.add_column("attachments", _flag("ordered"))
    op.create_index("ix_attachments_card_left", "attachments", ["card_left"])

    # An operator's class was in force at once, unless the device was bound in its group.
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
    """A drive that is on offer stays so, and a tenant's is erased. No other was proved clean."""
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
