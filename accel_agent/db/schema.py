"""Create, upgrade and check the schema, with alembic."""

import sqlalchemy as sa
from alembic import command, config, migration, script
from oslo_db import exception as db_errors
from sqlalchemy import exc

from accel_agent.db.database import Database
from accel_agent.rpc import objects
from accel_drivers import ConfigError


def alembic_config() -> config.Config:
    settings = config.Config()
    settings.set_main_option("script_location", "accel_agent.migrations:.")
    return settings


def latest_revision() -> str | None:
    return script.ScriptDirectory.from_config(alembic_config()).get_current_head()


def current_revision(database: Database) -> str | None:
    return database.transact(
        lambda session: migration.MigrationContext.configure(
            session.connection()
        ).get_current_revision()
    )


def upgrade(database: Database) -> None:
    _refuse_newer(current_revision(database))
    settings = alembic_config()
    try:
        with database.engine.begin() as connection:
            settings.attributes["connection"] = connection
            command.upgrade(settings, "head")
    except (db_errors.DBError, exc.DBAPIError) as error:
        raise database.unusable(error) from error


def unserved_hosts(database: Database) -> list[str]:
    """Before an upgrade of the schema, the hosts whose agents this release would refuse."""
    revision = current_revision(database)
    _refuse_newer(revision)
    if revision in (None, latest_revision()):
        return []
    query = sa.text("SELECT name, protocol FROM hosts WHERE protocol IS NOT NULL ORDER BY name")
    hosts = database.transact(lambda session: session.execute(query).all())
    return [name for name, protocol in hosts if not objects.is_served(protocol)]


def require_current(database: Database) -> None:
    """Raises ConfigError if the schema is not this release's, and Unavailable if it cannot tell."""
    revision = current_revision(database)
    _refuse_newer(revision)
    if revision != latest_revision():
        found = f"is at revision {revision}" if revision else "has no tables of ours"
        raise ConfigError(f"the database {found}: run `accel-manage db sync`")


def _refuse_newer(revision: str | None) -> None:
    known = script.ScriptDirectory.from_config(alembic_config()).walk_revisions()
    if revision and revision not in {step.revision for step in known}:
        raise ConfigError(
            f"the database is at revision {revision}, which this release does not know: "
            "install a newer accel-agent, or check that [database] connection is not another "
            "service's"
        )
