"""Compares two states of a repository, and reports what the difference does."""
