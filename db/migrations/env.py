"""Run by alembic, on the connection that `accel_agent.db.schema` hands it."""

from alembic import context

from accel_agent.db.models import Base

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=Base.metadata,
    render_as_batch=True,
)
with context.begin_transaction():
    context.run_migrations()
