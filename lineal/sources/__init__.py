"""Readers that turn outside formats into observations."""
