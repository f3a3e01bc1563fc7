"""Score agents against the dose of one edit."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from metahebb.config import Body, Edit, Probe
from metahebb.config.validation import plain, validate
from metahebb.errors import InputError
from metahebb.output.tables import episode_columns
from metahebb.parallel.workers import Workers
from metahebb.scoring.evaluation import summarise
from metahebb.scoring.scorer import Scorer

type Target = str | int
type Row = dict[str, Any]


@dataclass(frozen=True)
class Doses:
    """One kind of edit, at each value on each target. Either may be empty, if the kind has none."""

    kind: str
    targets: Sequence[Target]
    values: Sequence[float]
    at: int

    def __post_init__(self) -> None:
        for name, given in ("target", self.targets), ("value", self.values):
            if twice := [each for index, each in enumerate(given) if each in given[:index]]:
                raise InputError(f'the {name} "{twice[0]}" is given twice')
        self._edits()  # checks each

    def trials(self) -> dict[str, Any]:
        """A body for each target, which spans the values. One dose may be harmless, but not all."""
        bodies = {}
        for target, edits in itertools.groupby(self._edits(), lambda edit: edit.target):
            edit = plain(next(edits))
            if self.values and edit["kind"] != "rewire":  # whose values are seeds
                edit["value"] = {"low": min(self.values), "high": max(self.values)}
            bodies["the sweep" + ("" if target is None else f" of {target}")] = {"edits": [edit]}
        return bodies

    def score(
        self, scorer: Scorer, episodes: int | None, seed: int, probe: Probe, workers: Workers | None
    ) -> list[Row]:
        """A row for each episode. `scorer` has been checked against `trials`."""
        edits = {f"dose {index}": edit for index, edit in enumerate(self._edits())}
        scorer = scorer.with_bodies({name: Body(edits=(edit,)) for name, edit in edits.items()})
        scores = summarise(scorer, list(edits), episodes, seed, probe, workers, baseline=False)
        return [
            {"edit": edit.kind, "target": edit.target, "value": edit.value} | episode_columns(each)
            for name, edit in edits.items()
            for each in scores["bodies"][name]["episodes"]
        ]

    def _edits(self) -> list[Edit]:
        targets: Sequence[Target | None] = [*self.targets] or [None]
        values: Sequence[float | None] = [*self.values] or [None]
        return [
            validate(Edit, {"kind": self.kind, "target": target, "value": value, "at": self.at})
            for target, value in itertools.product(targets, values)
        ]
