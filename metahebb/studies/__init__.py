"""Arms × seeds, and their statistics."""
