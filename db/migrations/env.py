"""Run by alembic, on the connection that `accel_agent.db.schema` hands it."""

from alembic import context

from accel_agent.db import charges, events, models, outbox  # noqa: F401

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=models.Base.metadata,  # Each imported module adds its tables.
    render_as_batch=True,
)
with context.begin_transaction():
    context.run_migrations()
