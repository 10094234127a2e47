"""The first schema."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import mysql

revision = "0001"
down_revision = None

JSON_TEXT = sa.Text().with_variant(mysql.LONGTEXT(), "mysql", "mariadb")
MYSQL: dict[str, Any] = {
    "mysql_engine": "InnoDB",
    "mysql_charset": "utf8mb4",
    "mysql_collate": "utf8mb4_bin",
}


def upgrade() -> None:
    op.create_table(
        "device_profiles",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("uuid", sa.String(36), nullable=False),
        sa.Column("name", sa.String(255), nullable=False),
        sa.Column("description", sa.Text(), nullable=True),
        sa.Column("groups", JSON_TEXT, nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("name", name="uniq_device_profiles0name"),
        sa.UniqueConstraint("uuid", name="uniq_device_profiles0uuid"),
        **MYSQL,
    )
    op.create_table(
        "hosts",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.String(255), nullable=False),
        sa.Column("machine_id", sa.String(64), nullable=True),
        sa.Column("root_uuid", sa.String(36), nullable=True),
        sa.Column("root_name", sa.String(255), nullable=True),
        sa.Column("disabled_reason", sa.Text(), nullable=True),
        sa.Column("agent_version", sa.String(64), nullable=True),
        sa.Column("protocol", sa.String(16), nullable=True),
        sa.Column("pass_interval", sa.Integer(), nullable=False),
        sa.Column("last_seen", sa.DateTime(), nullable=True),
        sa.Column("last_report", sa.DateTime(), nullable=True),
        sa.Column("last_error", sa.Text(), nullable=True),
        sa.Column("last_error_at", sa.DateTime(), nullable=True),
        sa.Column("failing", sa.Boolean(), nullable=False),
        sa.Column("ticket", sa.BigInteger(), nullable=False),
        sa.Column("digest", sa.String(64), nullable=True),
        sa.Column("verdicts", JSON_TEXT, nullable=False),
        sa.Column("skipped", JSON_TEXT, nullable=False),
        sa.Column("cleaned_drivers", JSON_TEXT, nullable=False),
        sa.Column("confirmed", JSON_TEXT, nullable=False),
        sa.Column("audit_due_at", sa.DateTime(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("name", name="uniq_hosts0name"),
        sa.UniqueConstraint("root_uuid", name="uniq_hosts0root_uuid"),
        **MYSQL,
    )
    op.create_index("ix_hosts_machine_id", "hosts", ["machine_id"])
    op.create_table(
        "devices",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("uuid", sa.String(36), nullable=False),
        sa.Column("host_id", sa.Integer(), nullable=False),
        sa.Column("key", sa.String(255), nullable=False),
        sa.Column("name", sa.String(255), nullable=False),
        sa.Column("spec", JSON_TEXT, nullable=False),
        sa.Column("driver", sa.String(255), nullable=False),
        sa.Column("kind", sa.String(255), nullable=False),
        sa.Column("vendor_id", sa.String(255), nullable=False),
        sa.Column("group_uuid", sa.String(36), nullable=True),
        sa.Column("holds", JSON_TEXT, nullable=False),
        sa.Column("state", sa.String(16), nullable=False),
        sa.Column("cleared_fault", sa.Text(), nullable=True),
        sa.Column("withhold_due", sa.String(36), nullable=True),
        sa.Column("dirtied_by", sa.String(36), nullable=True),
        sa.Column("programming", JSON_TEXT, nullable=True),
        sa.Column("programming_since", sa.DateTime(), nullable=True),
        sa.Column("bitstream_id", sa.String(36), nullable=True),
        sa.Column("adopted_mdevs", JSON_TEXT, nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=True),
        sa.ForeignKeyConstraint(["host_id"], ["hosts.id"], name="fk_devices_host_id"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("host_id", "key", name="uniq_devices0host_id_key"),
        sa.UniqueConstraint("host_id", "name", name="uniq_devices0host_id_name"),
        sa.UniqueConstraint("uuid", name="uniq_devices0uuid"),
        **MYSQL,
    )
    op.create_index("ix_devices_group_uuid", "devices", ["group_uuid"])
    op.create_index("ix_devices_programming_since", "devices", ["programming_since"])
    op.create_index("ix_devices_withhold_due", "devices", ["withhold_due"])
    op.create_table(
        "accelerator_requests",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("uuid", sa.String(36), nullable=False),
        sa.Column("project_id", sa.String(255), nullable=True),
        sa.Column("profile_id", sa.Integer(), nullable=False),
        sa.Column("group_index", sa.Integer(), nullable=False),
        sa.Column("state", sa.String(16), nullable=False),
        sa.Column("instance_uuid", sa.String(36), nullable=True),
        sa.Column("hostname", sa.String(255), nullable=True),
        sa.Column("provider_uuid", sa.String(36), nullable=True),
        sa.Column("device_id", sa.Integer(), nullable=True),
        sa.Column("unit", sa.Integer(), nullable=True),
        sa.Column("handle_type", sa.String(32), nullable=True),
        sa.Column("handle_uuid", sa.String(36), nullable=True),
        sa.Column("handle_address", sa.String(255), nullable=True),
        sa.Column("mdev_type", sa.String(255), nullable=True),
        sa.Column("pending", sa.String(36), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=True),
        sa.ForeignKeyConstraint(
            ["device_id"], ["devices.id"], name="fk_accelerator_requests_device_id"
        ),
        sa.ForeignKeyConstraint(
            ["profile_id"], ["device_profiles.id"], name="fk_accelerator_requests_profile_id"
        ),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("device_id", "unit", name="uniq_accelerator_requests0device_id_unit"),
        sa.UniqueConstraint("uuid", name="uniq_accelerator_requests0uuid"),
        **MYSQL,
    )
    op.create_index(
        "ix_accelerator_requests_instance_uuid", "accelerator_requests", ["instance_uuid"]
    )
    op.create_index("ix_accelerator_requests_pending", "accelerator_requests", ["pending"])
    op.create_index("ix_accelerator_requests_profile_id", "accelerator_requests", ["profile_id"])
    op.create_index("ix_accelerator_requests_project_id", "accelerator_requests", ["project_id"])
    op.create_table(
        "attributes",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("uuid", sa.String(36), nullable=False),
        sa.Column("device_id", sa.Integer(), nullable=False),
        sa.Column("by_operator", sa.Boolean(), nullable=False),
        sa.Column("key", sa.String(255), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=True),
        sa.ForeignKeyConstraint(
            ["device_id"], ["devices.id"], name="fk_attributes_device_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint(
            "device_id", "by_operator", "key", name="uniq_attributes0device_id_by_operator_key"
        ),
        sa.UniqueConstraint("uuid", name="uniq_attributes0uuid"),
        **MYSQL,
    )
    op.create_table(
        "imported",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.String(16), nullable=False),
        sa.Column("uuid", sa.String(36), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("kind", "uuid", name="uniq_imported0kind_uuid"),
        **MYSQL,
    )
