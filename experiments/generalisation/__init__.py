"""Plastic, static and recurrent policies in bodies that they never had."""
