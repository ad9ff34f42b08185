"""Alembic's entry point. `Store` hands it a connection."""

from alembic import context

from pqlab.store.tables import Base

context.configure(
    context.config.attributes["connection"], target_metadata=Base.metadata, render_as_batch=True
)
with context.begin_transaction():
    context.run_migrations()
