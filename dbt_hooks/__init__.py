"""Lineal inside dbt."""
