"""A snapshot's compiled SQL lacks the columns that dbt adds to keep history."""

from dbt_hooks.artifacts.files import Json
from dbt_hooks.artifacts.project import config_of


def with_history_columns(node: Json, sql: str) -> str:
    """The query with those columns, each made from what dbt makes it from."""
    config = config_of(node)
    changed_at = config.get("updated_at") or "current_timestamp"
    keys = config.get("unique_key") or []
    key_parts = [keys] if isinstance(keys, str) else keys
    expressions = {
        "dbt_scd_id": f"md5(concat({', '.join([*key_parts, changed_at])}))",
        "dbt_updated_at": changed_at,
        "dbt_valid_from": changed_at,
        "dbt_valid_to": f"nullif({changed_at}, {changed_at})",
    }
    if config.get("hard_deletes") == "new_record":
        expressions["dbt_is_deleted"] = "'False'"
    names = config.get("snapshot_meta_column_names") or {}
    added = ",\n    ".join(f"{value} as {names.get(name) or name}" for name, value in expressions.items())
    return f"select *,\n    {added}\nfrom (\n{sql.strip()}\n) snapshot_query"
