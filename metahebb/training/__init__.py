"""Check a config, evolve and resume."""
