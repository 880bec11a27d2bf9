"""Turns dbt's artifacts into an observation, for the hook and the CLI alike. Standard library only."""
