"""Names, observations and results. Only `results` may import more than the standard library."""
