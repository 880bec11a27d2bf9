"""The REST API, independent of the server that mounts it."""
