"""Reads a database's history of queries: who reads what, and what is written outside the pipelines."""
