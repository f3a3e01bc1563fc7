"""Map a function over processes or a Ray cluster."""
