"""Plastic, static and recurrent policies in bodies that they never had."""

from experiments.publishing import RESULTS

OUT = RESULTS / "generalisation"
