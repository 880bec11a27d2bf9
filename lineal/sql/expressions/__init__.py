"""Finds the columns that an expression uses, and whether each one's value flows or only steers."""

from lineal.sql.expressions import lambdas  # noqa: F401 (registers its handlers)
from lineal.sql.expressions.functions import is_aggregate
from lineal.sql.expressions.walk import collect, defined, value_of

__all__ = ["collect", "defined", "is_aggregate", "value_of"]
