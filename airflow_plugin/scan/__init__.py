"""Lineage from DAG code that has not run."""
