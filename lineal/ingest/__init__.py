"""The one path from observations to the store."""
