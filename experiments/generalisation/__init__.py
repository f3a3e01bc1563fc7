"""Plastic, static and recurrent policies in bodies that they never had."""

from pathlib import Path

RESULTS = Path("results/generalisation")
