"""Each module names its commands in `COMMANDS`, by path, and imports heavy libraries only when they run."""
