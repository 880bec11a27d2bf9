"""Tables that remember which alerts were sent."""
