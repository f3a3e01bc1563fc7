"""Find out whether a seed decides an episode. A trial can show a fault, but never its absence."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from metahebb.bodies.schedule import Edits
from metahebb.config import Body
from metahebb.errors import InputError
from metahebb.simulators.gymnasium_envs import GymnasiumSimulator
from metahebb.simulators.trials import TRIAL_SEEDS, TRIAL_STEPS, Trace, trial_episode
from metahebb.spaces import Spaces
from metahebb.tasks.envs import DEFAULT_STEPS, EnvMaker

_SEED = TRIAL_SEEDS[0]
_ROUNDS = 7  # so that an env that tosses a coin does not show a pattern by chance


@dataclass(frozen=True)
class Trials:
    """Episodes of random actions in the first seen body, whose own have `steps` steps."""

    make: EnvMaker
    spaces: Spaces
    steps: int

    def alone(self, seeds: Iterable[int], *, fresh: bool, most: int = TRIAL_STEPS) -> list[Trace]:
        return self._traces(GymnasiumSimulator(self.make, self.spaces, 1, fresh=fresh), seeds, most)

    def repeats(self, first: Trace, *, whole: bool) -> bool:
        """Whether a new env lives the first trial again. With `whole`, also its later steps."""
        if whole and len(first.rewards) == TRIAL_STEPS < self.steps:
            one, other = self._twice(fresh=True)
            return one.same(other)
        return first.same(self.alone([_SEED], fresh=True)[0])

    def require_no_history(self) -> None:
        """An env that does not repeat may be random. It must not depend on what ran before it."""
        task = self.make.task
        imports = (replace(self, make=EnvMaker(task))._twice(fresh=True) for _ in range(_ROUNDS))
        if self.make.from_file and all(
            not a[0].same(a[1]) and a[0].same(b[0]) and a[1].same(b[1])
            for a, b in pairwise(imports)
        ):
            raise InputError(
                f"an episode of {task.env} depends on those before it, through a variable or a "
                "generator of its module or class; set that in reset, from the seed"
            )
        instances = (self._twice(fresh=False) for _ in range(_ROUNDS))
        if all(a[0].same(a[1]) and not a[0].same(b[0]) for a, b in pairwise(instances)):
            raise InputError(
                f"each instance of {task.env} repeats itself, but differs from the one before; "
                "seed what its constructor draws, and let close() undo what it adds to the world"
            )

    def require_isolation(self, alone: list[Trace]) -> None:
        """`alone` has a new env's episode for each trial seed."""
        simulator = _Crowded(self.make, self.spaces, 2, fresh=False)
        if not all(
            map(Trace.same, alone, self._traces(simulator, TRIAL_SEEDS, TRIAL_STEPS), strict=True)
        ):
            raise InputError(
                f"task.isolated is true, but {self.make.task.env} behaves differently when it is "
                "reused or has another beside it; set task.isolated = false"
            )

    def _twice(self, *, fresh: bool) -> list[Trace]:
        return self.alone([_SEED, _SEED], fresh=fresh, most=DEFAULT_STEPS)

    def _traces(
        self, simulator: GymnasiumSimulator, seeds: Iterable[int], most: int
    ) -> list[Trace]:
        body, steps = next(iter(self.make.task.seen.values())), min(self.steps, most)
        with closing(simulator):
            return [trial_episode(simulator, self.spaces, body, seed, steps) for seed in seeds]


class _Crowded(GymnasiumSimulator):
    """Lane 0 has a neighbour in lane 1, which lives another episode between its steps."""

    def reset(self, lane: int, body: Body, edits: Edits, seed: int, steps: int) -> None:
        super().reset(0, body, edits, seed, steps)
        super().reset(1, body, edits, seed + len(TRIAL_SEEDS), steps)
        self._alive = True

    def step(self, lanes: np.ndarray, actions: np.ndarray) -> list[int]:
        if self._alive:
            self._alive = not super().step(lanes + 1, np.concatenate([actions, actions]))
        return super().step(lanes, actions)
