"""Follows personal data downstream from the columns that are tagged."""

from lineal.analysis.privacy.tracking import tagged_columns

__all__ = ["tagged_columns"]
