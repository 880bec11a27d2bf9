"""Tables of declared dependencies that wait for their datasets."""
