"""Reads OpenLineage events."""

DBT_SCOPE = "openlineage:dbt:"
"""Followed by a project's name, the key of the scope that holds what dbt-ol tells of it."""
