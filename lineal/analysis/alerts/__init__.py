"""Tells owners, once, of drift that reaches them: finding it, wording it and sending it."""
