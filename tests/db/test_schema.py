"""The schema, on all three engines."""

import pytest
import sqlalchemy as sa
from alembic import autogenerate, migration
from oslo_db.exception import DBDuplicateEntry
from sqlalchemy.orm import Session

from accel_agent.db import models, schema
from accel_drivers import ConfigError
from tests.db.samples import GPU
from tests.support.cloud import new_uuid
from tests.support.databases import connect


@pytest.fixture
def database(database_url, tmp_path):
    database = connect(database_url, tmp_path)
    schema.upgrade(database)
    yield database
    database.engine.dispose()


def add_device(session, host, key=GPU.key, name=GPU.name):
    row = models.DeviceRow(uuid=new_uuid(), host=host, key=key, name=name)
    row.describe(GPU)
    session.add(row)
    session.flush()
    return row


def test_migrations_match_the_models_and_can_be_repeated(database):
    schema.upgrade(database)
    schema.require_current(database)
    with database.engine.connect() as connection:
        context = migration.MigrationContext.configure(connection)
        assert autogenerate.compare_metadata(context, models.Base.metadata) == []


@pytest.mark.parametrize("differing", [{"key": "pci:other"}, {"name": "gpu_other"}])
def test_keys_and_names_are_unique_in_a_host_and_only_there(database, differing):
    with Session(database.engine) as session:
        one, other = models.Host(name="one"), models.Host(name="ONE")
        add_device(session, one)
        add_device(session, other)
        add_device(session, one, GPU.key.upper(), GPU.name.upper())
        with pytest.raises(DBDuplicateEntry):
            add_device(session, one, **differing)


def test_a_unit_has_one_holder(database):
    with Session(database.engine) as session:
        device = add_device(session, models.Host(name="one"))
        card = {"device_uuid": device.uuid, "device_name": device.name, "identity": "x"}

        def attach(**fields):
            session.add(models.Attachment(**card, **fields))
            session.flush()

        for ended in ({"unit": 0}, {"unit": 0}):
            attach(**ended)
        for unit in (0, 1):
            attach(device=device, unit=unit)
        with pytest.raises(DBDuplicateEntry):
            attach(device=device, unit=1)


def test_what_a_driver_said_is_read_back_whole(database):
    database.transact(lambda session: add_device(session, models.Host(name="🙂")))
    row = database.transact(lambda session: session.scalar(sa.select(models.DeviceRow)))
    assert row.spec == GPU


def test_an_empty_or_newer_database_is_refused_with_the_fix(database_url, tmp_path):
    database = connect(database_url, tmp_path)
    with pytest.raises(ConfigError, match="accel-manage db sync"):
        schema.require_current(database)

    schema.upgrade(database)
    newer = sa.text("UPDATE alembic_version SET version_num = 'later'")
    database.transact(lambda session: session.execute(newer))
    for action in (schema.require_current, schema.upgrade):
        with pytest.raises(ConfigError, match="install a newer accel-agent"):
            action(database)
    database.engine.dispose()
