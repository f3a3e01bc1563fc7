"""The loop of generations, and the checkpoint that lets it stop anywhere."""

import math
import time
from collections.abc import Callable, Iterator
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
from metahebb.training.senses import rescale_senses
from metahebb.training.turns import Part, parts_of, whose_turn

_SCORING_EPISODES = 2
# A checkpoint is due when the work since the last has taken this many times as long as it did.
_WORK_PER_CHECKPOINT = 200


class Progress(NamedTuple):
    """The whole state of a run between two generations."""

    generation: int
    env_steps: int
    seconds: float
    searches: tuple[SearchState, ...]  # one for each part of the genome
    moments: Moments | None


class Evolution:
    def __init__(self, run: Run, plan: Plan, workers: Workers) -> None:
        self._run, self._plan, config = run, plan, plan.config
        self._parts = parts = parts_of(plan)
        self._searches = [Search(p.plan.search, len(p.evolved), config.seed) for p in parts]
        self._runners = [EpisodeRunner(part.plan, workers) for part in parts]
        self.stock_runner = EpisodeRunner(plan.for_scoring(), workers)
        states = (
            s.init(plan.genome[p.evolved]) for s, p in zip(self._searches, parts, strict=True)
        )
        self.progress = Progress(0, 0, 0.0, tuple(states), plan.moments)
        if run.checkpoint_file.exists():
            self.progress = self._restore()
        elif run.agent_file.exists():
            raise InputError(
                f"{run.path} has no checkpoint, so it cannot be resumed; "
                "start a new run from its agent with `train --from`"
            )

    @property
    def agent(self) -> Agent:
        progress = self.progress
        return Agent.of(self._plan, self._genome(progress), progress.moments, progress.generation)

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

    def _each(self, progress: Progress) -> Iterator[tuple[Part, Search, SearchState]]:
        return zip(self._parts, self._searches, progress.searches, strict=True)

    def _genome(self, progress: Progress) -> np.ndarray:
        """With each search at its mean."""
        plan, genome = self._plan, self._plan.genome.copy()
        for part, search, state in self._each(progress):
            genome[part.evolved] = search.mean(state)
        if plan.config.policy.motor_map:
            old, new = (Normaliser.of(plan.spaces, m) for m in (plan.moments, progress.moments))
            rescale_senses(plan.policy.layout.split(genome), old, new)
        return genome

    def _players(self, now: Progress, part: Part, samples: np.ndarray) -> np.ndarray:
        """The genomes that the part's policy takes."""
        if part.plan.policy.layout.size == len(part.evolved):
            return samples
        genomes = np.tile(self._genome(now), (len(samples), 1))
        genomes[:, part.evolved] = samples
        return genomes

    def _warm_up(self, now: Progress) -> None:
        """Compile and wait for the workers before the clock starts. It changes no result."""
        turn = whose_turn(now.generation, len(self._parts))
        part, search = self._parts[turn], self._searches[turn]
        samples, state = search.ask(now.searches[turn], now.generation)
        trials, own = population_trials(part.plan, now.generation, len(samples))
        normaliser = Normaliser.of(self._plan.spaces, now.moments)
        self._runners[turn].warm_up(self._players(now, part, samples), trials, normaliser, own)
        search.tell(state, samples, np.arange(len(samples), dtype=float))

    def _advance(self, old: Progress) -> tuple[Progress, Row]:
        turn = whose_turn(old.generation, len(self._parts))
        part, search = self._parts[turn], self._searches[turn]
        plan, (samples, state) = part.plan, search.ask(old.searches[turn], old.generation)
        steps, normaliser = plan.steps(old.generation), Normaliser.of(plan.spaces, old.moments)
        trials, own = population_trials(plan, old.generation, len(samples))
        genomes, fences = self._players(old, part, samples), plan.fences(old.generation)
        scores, sums = self._runners[turn].play(genomes, trials, steps, normaliser, fences, own)
        failed = scores["failed"]
        fitness = fitness_of(plan.config.task, scores.reshape(len(genomes), -1))
        if np.isnan(fitness).all():
            raise RunError(
                f"every individual of generation {old.generation + 1} failed, through a NaN in its "
                "actions, observations or rewards, or a blow-up of the physics; "
                "try `metahebb check`, a policy.bound or a smaller search.sigma"
            )
        moments = old.moments and old.moments.add(scores["steps"][~failed].sum(), *sums.sum(0))
        state = search.tell(state, samples, fitness)
        new = Progress(
            old.generation + 1,
            old.env_steps + int(scores["steps"].sum()),
            old.seconds,
            (*old.searches[:turn], state, *old.searches[turn + 1 :]),
            plan.policy.pooled(moments),
        )
        if not np.isfinite(search.mean(state)).all():
            raise RunError(f"the search diverged in generation {new.generation}")
        row = {
            "generation": new.generation,
            "env_steps": new.env_steps,
            "fitness_mean": float(np.nanmean(fitness)),
            "fitness_best": float(np.nanmax(fitness)),
            "failed": int(failed.sum()),
            "episode_steps": steps,
            "sigma": search.sigma(state),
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
            self._genome(progress)[None],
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
        arrays = {
            part.name + name: array
            for part, search, state in self._each(progress)
            for name, array in search.arrays(state).items()
        } | moments
        save_container(self._run.checkpoint_file, "checkpoint", header, arrays)
        self.agent.save(self._run.agent_file)
        return began + min(60.0, _WORK_PER_CHECKPOINT * (time.monotonic() - began))

    def _restore(self) -> Progress:
        with open_container(self._run.checkpoint_file, "checkpoint") as (header, arrays):
            states = []
            for part, search, like in self._each(self.progress):
                own = {name: arrays[part.name + name] for name in search.arrays(like)}
                states.append(search.restore(own, like))
            return Progress(
                int(header["generation"]),
                int(header["env_steps"]),
                float(header["seconds"]),
                tuple(states),
                self._plan.moments and read_moments(arrays, self._plan.spaces),
            )
