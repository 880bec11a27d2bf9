"""Reads what a database holds: tables, comments, keys, view definitions and profiles."""
