"""From an env's values to a network's vectors, and back."""

from metahebb.spaces.vectors import Spaces

__all__ = ["Spaces"]
