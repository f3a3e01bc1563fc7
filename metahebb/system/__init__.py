"""Files, limits, timeouts and imports: all that depends on the operating system."""
