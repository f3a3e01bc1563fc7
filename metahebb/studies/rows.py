"""Scores as tidy rows."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from metahebb.errors import InputError
from metahebb.output import tables
from metahebb.runs.folder import Run
from metahebb.studies.comparison import INDEX, Comparison, episode_rows


def rows(scores: Mapping[str, Any] | str | os.PathLike[str]) -> list[dict[str, Any]]:
    """A dict for each scored episode, as `pandas.DataFrame` takes them.

    Args:
        scores: What `evaluate` or `evaluate_study` returned, or the folder of a run or a study.
    """
    if isinstance(scores, Mapping) and "arms" in scores:
        return [
            row
            for arm, seeds in scores["arms"].items()
            for seed, own in seeds.items()
            for row in episode_rows(arm, seed, own["bodies"])
        ]
    if isinstance(scores, Mapping):
        return tables.episode_rows(scores["bodies"])
    if Path(scores, INDEX).is_file():
        return Comparison(Path(scores)).episodes()
    if closing := Run(scores).scores():
        return rows(closing)
    raise InputError(f"{scores} is neither a study nor a run that has finished")
