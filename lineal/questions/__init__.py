"""What the CLI and the REST API offer, each written once. See `registry`."""
