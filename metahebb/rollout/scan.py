"""Live a block of episodes in a JAX simulator: policy, plasticity and physics in one compiled loop.

It is a scan over steps that stops early. A lane whose episode has ended takes the next one, so
lanes are at different ages, and no result depends on which lane an episode gets.
"""

import time
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from metahebb.bodies.schedule import physical, stages
from metahebb.policy.base import State
from metahebb.policy.numerics import default_numerics
from metahebb.rollout import step
from metahebb.rollout.episodes import Block, Outcome
from metahebb.rollout.executables import compiled
from metahebb.rollout.jobs import NEVER, Job, Tree, make_job
from metahebb.rollout.occupancy import Occupancy
from metahebb.rollout.plan import Plan
from metahebb.rollout.population import Population
from metahebb.simulators.interface import JaxSimulator, Totals
from metahebb.spaces.actions import decoder

type AnySimulator = JaxSimulator[Any, Any, Any]


class _Record(NamedTuple):
    """An episode so far. These are the rows of one array, which costs XLA one operation."""

    reward: Any
    distance: Any
    summed: Any
    failed: Any
    steps: Any  # exact in float32, up to the limit on an episode's length
    lost: Any
    observed: Any
    live: Any


class _Lives(NamedTuple):
    """What a step changes in the simulator. The lanes are on the last axis."""

    state: Tree
    observation: jax.Array
    reward: jax.Array
    record: jax.Array
    sums: jax.Array

    @property
    def live(self) -> jax.Array:
        return _Record(*self.record).live > 0

    @property
    def rows(self) -> jax.Array:
        return jnp.concatenate([self.record, self.sums.reshape(-1, len(self.reward))])


class ScanRollout:
    def __init__(self, plan: Plan, simulator: AnySimulator) -> None:
        self._plan, self._simulator = plan, simulator
        self._loops: dict[object, jax.stages.Compiled] = {}
        self._rows, self._lanes = 0, Occupancy(plan)

    def run(self, block: Block) -> Outcome:
        with default_numerics(accelerated=not self._simulator.uses_workers):
            return self._run(block)

    def _run(self, block: Block) -> Outcome:
        schedules = [stages(trial.body) for trial in block.trials]
        bodies = dict.fromkeys(physical(edits) for each in schedules for edits in each.values())
        simulator = self._simulator.covering(list(bodies))
        # Blocks differ a little in size. Padding spares a compile for each size.
        self._rows = max(self._rows, len(block.genomes))
        job = make_job(self._plan, simulator, block, schedules, self._rows, self._lanes.next())
        loop, began = self._loop(simulator, job, block.each), time.perf_counter()
        rows = np.asarray(loop(job))[: len(block.episodes)]
        record, sums = _Record(*rows.T[: len(_Record._fields)]), rows[:, len(_Record._fields) :]
        if block.steps > 1:  # a warm-up says nothing of the speed
            self._lanes.took((time.perf_counter() - began) / max(1, record.steps.sum()))
        endings = step.Endings(
            Totals(record.reward, record.distance, record.summed, record.failed),
            record.steps.astype(int),
            record.lost > 0,
            record.observed,
            sums.reshape(len(rows), 2, -1),
        )
        return step.conclude(self._plan.config.task, endings)

    def _loop(self, simulator: AnySimulator, job: Job, each: int) -> jax.stages.Compiled:
        key = simulator, each, *map(np.shape, jax.tree.leaves(job))
        if key not in self._loops:
            loop = compiled(lambda job: _Loop(self._plan, simulator, job, each).run(), job)
            self._loops = {key: loop}
        return self._loops[key]


class _Carry(NamedTuple):
    policies: State
    lives: _Lives
    episode: jax.Array  # of each lane; at or beyond the job's count if it has none
    begun: jax.Array
    results: jax.Array  # a row for each episode: its record, then its sums


class _Loop:
    """The loop, as it is traced."""

    def __init__(self, plan: Plan, simulator: AnySimulator, job: Job, each: int) -> None:
        self._plan, self._simulator, self._job, self._each = plan, simulator, job, each
        self._population = Population(plan, job)

    def run(self) -> jax.Array:
        job, lanes = self._job, jnp.arange(self._plan.width)
        policies, lives = jax.tree.map(jnp.zeros_like, jax.eval_shape(self._begin, lanes))
        results = jnp.zeros((len(job.genomes) * self._each, len(lives.rows)))
        return jax.lax.while_loop(
            lambda carry: carry.lives.live.any() | (carry.begun < job.count),
            lambda carry: self._advance(self._refill(carry)),
            _Carry(policies, lives, jnp.full_like(lanes, len(results)), jnp.array(0), results),
        ).results

    def _whose(self, episode: jax.Array) -> tuple[jax.Array, jax.Array]:
        """The individual and the trial."""
        place = self._job.first + episode
        return place // self._each, place % len(self._job.seeds)

    def _begin(self, episode: jax.Array) -> tuple[State, _Lives]:
        (individual, trial), width = self._whose(episode), len(episode)
        state, observation = self._simulator.reset(_columns(self._job.starts, trial))
        zero = jnp.zeros(width)
        record = _Record(*[zero] * len(_Record._fields))._replace(live=episode < self._job.count)
        sums = jnp.zeros((2, self._plan.spaces.features, width))
        lives = _Lives(state, observation, zero, jnp.stack(record), sums)
        return self._population.newborn(individual, trial), lives

    def _refill(self, old: _Carry) -> _Carry:
        idle = ~old.lives.live & (jnp.arange(len(old.episode)) < self._job.lanes)
        place = (jnp.tri(len(idle), k=-1, dtype=bool) & idle).sum(1)  # a cumsum costs XLA more
        episode = jnp.where(idle, old.begun + place, old.episode)
        policies, lives = self._begin(episode)
        return _Carry(
            jax.vmap(_choose)(idle, policies, old.policies),
            _choose(idle, lives, old.lives),
            episode,
            old.begun + idle.sum(),
            old.results,
        )

    def _advance(self, old: _Carry) -> _Carry:
        """Step until all lanes are idle, a body changes, or a refill is due."""
        job, (individual, trial) = self._job, self._whose(old.episode)
        depth, age = len(job.turns) - 1, old.policies.age
        stage = (job.turns[1:-1, trial] <= age).sum(0)
        unchanged = jnp.where(old.lives.live, job.turns[stage + 1, trial] - age, NEVER).min()
        world, blind, wiring = _columns((job.worlds, job.blind, job.wiring), trial * depth + stage)
        wiring = jax.tree.map(jnp.transpose, wiring)
        # A refill costs about a step of all lanes, so it waits until as much has been wasted.
        patience = jnp.where(old.begun < job.count, job.lanes, NEVER)

        def once(carry: Tree) -> Tree:
            policies, lives, done, wasted, _ = carry
            inputs, centred = step.sense(
                lives.observation.T,
                None if blind is None else blind.T,
                job.normaliser,
                self._plan.spaces.features,
                jnp,
            )
            policies, outputs = self._population.step(
                individual, trial, policies, inputs, lives.reward, lives.live
            )
            lives = self._step(world, lives, step.drive(outputs, wiring, jnp), centred.T)
            idle = job.lanes - lives.live.sum()
            going = (idle < job.lanes) & (done + 1 < unchanged) & (wasted + idle < patience)
            return policies, lives, done + 1, wasted + idle, going

        first = old.policies, old.lives, 0, 0, True
        policies, lives, *_ = jax.lax.while_loop(lambda carry: carry[-1], once, first)
        results = old.results.at[old.episode].set(lives.rows.T, mode="drop")
        return _Carry(policies, lives, old.episode, old.begun, results)

    def _step(self, world: Tree, old: _Lives, outputs: jax.Array, centred: jax.Array) -> _Lives:
        job, before, lost = self._job, _Record(*old.record), step.lost(outputs, jnp)
        action = jnp.moveaxis(decoder(self._plan.spaces.action, jnp)(outputs), 0, -1)
        state, new = self._simulator.step(old.state, world, action, old.live & ~lost)
        over = lost | new.terminated | new.failed | (before.steps + 1 >= job.steps)
        if targets := [fence.target for fence in self._plan.config.task.fences]:
            over |= step.strayed(new.observation.T, list(zip(targets, job.fences, strict=True)))
        after = _Record(
            before.reward + new.reward,
            new.distance,
            before.summed + new.summed,
            new.failed,
            before.steps + 1,
            lost,
            new.observation.sum(0),
            ~over,
        )
        return _Lives(
            state,
            new.observation,
            new.reward,
            jnp.where(old.live, jnp.stack(after), old.record),
            old.sums + jnp.where(old.live, jnp.stack([centred, centred * centred]), 0),
        )


def _choose(condition: jax.Array, chosen: Tree, otherwise: Tree) -> Tree:
    return jax.tree.map(lambda a, b: jnp.where(condition, a, b), chosen, otherwise)


def _columns(tables: Tree, columns: jax.Array) -> Tree:
    return jax.tree.map(lambda table: jnp.take(table, columns, -1, mode="clip"), tables)
