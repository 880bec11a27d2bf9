"""Tables of change requests and their acknowledgements."""
