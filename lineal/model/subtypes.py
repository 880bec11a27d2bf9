"""Kinds of direct column edge that tell how much of the source's value is left in the result."""

HASH = "hash"
HASH_AGGREGATION = "hash_aggregation"
"""Such as `max(md5(email))`."""
COUNT = "count"
MASKING = (HASH, HASH_AGGREGATION)
