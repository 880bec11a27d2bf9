"""SQL text to lineage. Pure: no I/O."""
