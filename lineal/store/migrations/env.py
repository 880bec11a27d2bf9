from alembic import context

from lineal.store.tables import metadata

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    version_table="lineal_version",
    render_as_batch=True,
)
context.run_migrations()
