"""Routes that need the raw request. Each module has a `router`; questions need none."""
