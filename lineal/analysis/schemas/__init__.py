"""Compares schemas, and lists how they and their code changed."""
