"""Plastic agents' returns in the stock v5 tasks."""
