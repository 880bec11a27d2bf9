"""Change requests, and the acknowledgements of the owners that they affect."""
