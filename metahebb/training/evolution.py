"""The loop of generations, and the checkpoint that lets it stop anywhere."""

import math
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from metahebb.errors import InputError, RunError
from metahebb.parallel.workers import Workers
from metahebb.rollout.plan import Plan
from metahebb.rollout.runner import EpisodeRunner
from metahebb.runs.agent import Agent, read_moments
from metahebb.runs.folder import Row, Run
from metahebb.runs.formats import open_container, save_container
from metahebb.spaces.normalisation import Moments, Normaliser
from metahebb.training.fitness import fitness_of, population_trials
from metahebb.training.search import Search, SearchState

_SCORING_EPISODES = 2
# A checkpoint is due when the work since the last has taken this many times as long as it did.
_WORK_PER_CHECKPOINT = 200


class Progress(NamedTuple):
    """The whole state of a run between two generations."""

    generation: int
    env_steps: int
    seconds: float
    search: SearchState
    moments: Moments | None


class Evolution:
    def __init__(self, run: Run, plan: Plan, workers: Workers) -> None:
        self._run, self._plan, config = run, plan, plan.config
        self._search = Search(plan.search, plan.policy.layout.size, config.seed)
        self._runner = EpisodeRunner(plan, workers)
        self.stock_runner = EpisodeRunner(plan.for_scoring(), workers)
        self.progress = Progress(0, 0, 0.0, self._search.init(plan.genome), plan.moments)
        if run.checkpoint_file.exists():
            self.progress = self._restore()
        elif run.agent_file.exists():
            raise InputError(
                f"{run.path} has no checkpoint, so it cannot be resumed; "
                "start a new run from its agent with `train --from`"
            )

    @property
    def agent(self) -> Agent:
        genome, progress = self._search.mean(self.progress.search), self.progress
        return Agent.of(self._plan, genome, progress.moments, progress.generation)

    def run(self, report: Callable[[Row], None]) -> None:
        """Evolve until a budget is spent."""
        self._run.keep_metrics(self.progress.generation)
        due = self._save()
        try:
            if self._unfinished:
                self._warm_up(self.progress)
            origin = time.monotonic() - self.progress.seconds
            while self._unfinished:
                self._run.forget_scores()
                progress, row = self._advance(self.progress)
                row["seconds"] = round(time.monotonic() - origin, 3)
                self._run.append_metrics(row)
                self.progress = progress._replace(seconds=row["seconds"])
                if time.monotonic() >= due or self._is_scored(progress):
                    due = self._save()
                report(row)
        finally:
            self._save()

    @property
    def _unfinished(self) -> bool:
        return self._plan.config.share_done(*self.progress[:3]) < 1

    def _warm_up(self, now: Progress) -> None:
        """Compile and wait for the workers before the clock starts. It changes no result."""
        genomes, state = self._search.ask(now.search, now.generation)
        trials, own = population_trials(self._plan, now.generation, len(genomes))
        self._runner.warm_up(genomes, trials, Normaliser.of(self._plan.spaces, now.moments), own)
        self._search.tell(state, genomes, np.arange(len(genomes), dtype=float))

    def _advance(self, old: Progress) -> tuple[Progress, Row]:
        plan, search = self._plan, self._search
        genomes, state = search.ask(old.search, old.generation)
        steps, normaliser = (
            plan.steps(old.generation),
            Normaliser.of(plan.spaces, old.moments),
        )
        trials, own = population_trials(plan, old.generation, len(genomes))
        fences = plan.fences(old.generation)
        scores, sums = self._runner.play(genomes, trials, steps, normaliser, fences, own)
        failed = scores["failed"]
        fitness = fitness_of(plan.config.task, scores.reshape(len(genomes), -1))
        if np.isnan(fitness).all():
            raise RunError(
                f"every individual of generation {old.generation + 1} failed, through a NaN in its "
                "actions, observations or rewards, or a blow-up of the physics; "
                "try `metahebb check`, a policy.bound or a smaller search.sigma"
            )
        moments = old.moments and old.moments.add(scores["steps"][~failed].sum(), *sums.sum(0))
        new = Progress(
            old.generation + 1,
            old.env_steps + int(scores["steps"].sum()),
            old.seconds,
            search.tell(state, genomes, fitness),
            plan.policy.pooled(moments),
        )
        if not np.isfinite(search.mean(new.search)).all():
            raise RunError(f"the search diverged in generation {new.generation}")
        row = {
            "generation": new.generation,
            "env_steps": new.env_steps,
            "fitness_mean": float(np.nanmean(fitness)),
            "fitness_best": float(np.nanmax(fitness)),
            "failed": int(failed.sum()),
            "episode_steps": steps,
            "sigma": search.sigma(new.search),
        }
        return new, row | self._score(new)

    def _is_scored(self, progress: Progress) -> bool:
        """Such a generation is also saved, so that a callback can keep its agent."""
        every = self._plan.config.score_every
        return bool(every) and progress.generation % every == 0

    def _score(self, progress: Progress) -> Row:
        """The agent itself, on the seen bodies, in the stock env."""
        plan = self._plan
        if not self._is_scored(progress) or plan.facts.missing_library:
            return {"agent_return": None, "agent_distance": None}
        scores = self.stock_runner.play(
            self._search.mean(progress.search)[None],
            plan.trials(0, _SCORING_EPISODES),
            plan.facts.steps,
            Normaliser.of(plan.spaces, progress.moments),
        ).scores
        kept = scores[~scores["failed"]]
        means = {k: kept[k].mean() if len(kept) else math.nan for k in ("return", "distance")}
        return {f"agent_{k}": float(v) if math.isfinite(v) else None for k, v in means.items()}

    def _save(self) -> float:
        """Write the checkpoint, then the agent. Returns when the next is due."""
        began, progress = time.monotonic(), self.progress
        header = {name: getattr(progress, name) for name in Progress._fields[:3]}
        moments = progress.moments._asdict() if progress.moments else {}
        self._run.sync_metrics()
        arrays = self._search.arrays(progress.search) | moments
        save_container(self._run.checkpoint_file, "checkpoint", header, arrays)
        self.agent.save(self._run.agent_file)
        return began + min(60.0, _WORK_PER_CHECKPOINT * (time.monotonic() - began))

    def _restore(self) -> Progress:
        with open_container(self._run.checkpoint_file, "checkpoint") as (header, arrays):
            return Progress(
                int(header["generation"]),
                int(header["env_steps"]),
                float(header["seconds"]),
                self._search.restore(arrays, self.progress.search),
                self._plan.moments and read_moments(arrays, self._plan.spaces),
            )
