"""From a wrong number to its cause: signals, what is usual for them, and the report."""
