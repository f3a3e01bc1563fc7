"""Training's fitness function, for any optimiser to drive."""

import numbers
import weakref
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from metahebb.config.specs import Spec
from metahebb.errors import InputError
from metahebb.parallel.cluster import make_workers
from metahebb.policy.plasticity import Rule
from metahebb.rollout.episodes import masked
from metahebb.rollout.runner import EpisodeRunner
from metahebb.runs.agent import Agent
from metahebb.spaces.normalisation import Normaliser
from metahebb.training.fitness import fitness_of, population_trials
from metahebb.training.lifecycle import configured
from metahebb.training.planning import make_plan


class Measures(NamedTuple):
    """One row a genome. A genome with a failed episode has a fitness of -inf and NaN means."""

    fitness: np.ndarray
    steps: np.ndarray  # in all of its episodes
    distance: np.ndarray  # the mean of its episodes; NaN if the env gives no position
    observation: np.ndarray  # the mean over its steps, flat and without any pixels


class Problem:
    """Scores genomes as `train` does, on the same simulator and workers. Larger is better.

    It takes the arguments of `train`. Nothing changes between calls: episodes have their final
    length, every fence stands, and observations keep the scaling with which a run would begin.

    Attributes:
        genes: The length of a genome.
        start: The genome around which `train` would begin its search.
        sigma: The deviation with which it would begin.
        config: The settings.
    """

    def __init__(
        self,
        spec: Spec,
        *,
        workers: int | None = None,
        cluster: str | None = None,
        rule: Rule | None = None,
        **settings: Any,
    ) -> None:
        with configured(spec, settings, rule) as config:
            pool = make_workers(workers, cluster)
            self._release = weakref.finalize(self, pool.close)
            try:
                pool.start()
                self._plan = plan = make_plan(config, spec if callable(spec) else None, rule)
                self._runner = EpisodeRunner(plan, pool)
            except BaseException:
                self.close()
                raise
        self.config, self.genes = plan.config, plan.policy.layout.size
        self.start, self.sigma = plan.genome.copy(), plan.search.sigma
        self._normaliser = Normaliser.of(plan.spaces, plan.moments)

    def fitness(self, genomes: ArrayLike, seed: int = 0) -> np.ndarray:
        """One value for each row of `genomes`; -inf if a NaN or a blow-up ended an episode.

        The seed decides the starts, the birth weights and the drawn bodies: they are those of that
        generation of a run. Change it with each call, or the search will overfit to them.
        """
        return self.measure(genomes, seed).fitness

    def measure(self, genomes: ArrayLike, seed: int = 0) -> Measures:
        """`fitness`, with what else the same episodes show of each genome's behaviour."""
        if not self._release.alive:
            raise InputError("this Problem is closed")
        if not isinstance(seed, numbers.Integral) or seed < 0:
            raise InputError(f"the seed should be a whole number from 0, not {seed!r}")
        rows, plan, task = self._checked(genomes, 2), self._plan, self.config.task
        count, features = len(rows), plan.spaces.features
        if not count:
            return Measures(np.zeros(0), np.zeros(0, int), np.zeros(0), np.zeros((0, features)))
        trials, own = population_trials(plan, int(seed), count)
        scores, sums = self._runner.play(
            rows, trials, plan.steps(task.growth), self._normaliser, task.fences, own
        )
        scores = scores.reshape(count, -1)
        fitness, steps = fitness_of(task, scores), scores["steps"].sum(1)
        failed = np.isnan(fitness)
        centred = sums[:, 0].reshape(*scores.shape, features).sum(1)
        return Measures(
            np.where(failed, -np.inf, fitness),
            steps,
            masked(scores, "distance").mean(1),
            self._normaliser.mean[:features] + centred / np.where(failed, np.nan, steps)[:, None],
        )

    def agent(self, genome: ArrayLike) -> Agent:
        """The agent that has this genome, to `evaluate`, `save` or `train` further."""
        return Agent.of(self._plan, self._checked(genome, 1).copy(), self._plan.moments, 0)

    def _checked(self, genomes: ArrayLike, axes: int) -> np.ndarray:
        wanted = f"({self.genes},)" if axes == 1 else f"(n, {self.genes}), with a row for each"
        try:
            with np.errstate(over="ignore"):
                array = np.asarray(genomes, np.float32)
        except TypeError, ValueError:
            raise InputError(f"genomes should be numbers in the shape {wanted}") from None
        if array.ndim != axes or array.shape[-1] != self.genes:
            raise InputError(f"genomes should have the shape {wanted}, not {array.shape}")
        if not np.isfinite(array).all():
            raise InputError("a genome holds a NaN, or a number that is too large for float32")
        return array

    def close(self) -> None:
        """End the workers. `agent` still works."""
        self._release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
