"""Tables behind the coverage trend."""
