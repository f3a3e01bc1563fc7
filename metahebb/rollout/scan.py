"""Live a block of episodes in a JAX simulator: policy, plasticity and physics in one compiled loop.

Every array has the lanes on its last axis. A lane whose episode has ended takes the next one.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from metahebb.bodies.schedule import stages
from metahebb.policy.noise import in_training
from metahebb.policy.numerics import birth_key, default_numerics
from metahebb.rollout import step
from metahebb.rollout.episodes import Block, Outcome
from metahebb.rollout.plan import Plan
from metahebb.simulators.interface import JaxSimulator, Totals
from metahebb.spaces.actions import decoder
from metahebb.spaces.normalisation import Normaliser
from metahebb.system.watchdog import watchdog

type Tree = Any  # arrays in any nesting

_NEVER = 2**31 - 1
# Refilling costs as much as this many steps of all lanes, so it waits until as many were idle.
_REFILL_STEPS = 1


class _Job(NamedTuple):
    """A block as arrays. Their shapes are the same in each generation, so one compile serves."""

    genomes: Tree
    first: Tree  # the trial of the first episode
    count: Tree
    steps: Tree
    seeds: Tree
    starts: Tree  # (..., trials)
    turns: Tree  # (stages + 1, trials): the age at which each stage of a body begins
    worlds: Tree  # (..., trials × stages)
    blind: Tree
    normaliser: Normaliser
    fences: Tree


class _Lives(NamedTuple):
    """What a step changes."""

    policy: Tree
    state: Tree
    observation: jax.Array
    reward: jax.Array
    live: jax.Array
    ending: step.Endings[jax.Array]


class ScanRollout:
    def __init__(self, plan: Plan, simulator: JaxSimulator[Any, Any, Any]) -> None:
        self._plan, self._simulator = plan, simulator
        self._individual = in_training(plan.policy, plan.config.task)
        self._compiled = jax.jit(self._live, static_argnums=0)
        self._rows = 0

    @default_numerics()
    def run(self, block: Block) -> Outcome:
        schedules = [stages(trial.body) for trial in block.trials]
        simulator = self._simulator.covering([e for each in schedules for e in each.values()])
        job = self._job(simulator, block, schedules)
        # A GPU would otherwise round the factors of each product to ten bits. No env can hang.
        with jax.default_matmul_precision("highest"), watchdog.watching(None):
            endings = jax.device_get(self._compiled(simulator, job))
        endings = jax.tree.map(lambda rows: rows[: len(block.episodes)], endings)
        return step.conclude(self._plan.config.task, endings)

    def _job(
        self, simulator: JaxSimulator[Any, Any, Any], block: Block, schedules: list[dict[int, Any]]
    ) -> _Job:
        trials, depth = block.trials, max(map(len, schedules))
        first, count = block.episodes[0] % len(trials), len(block.episodes)
        # Blocks differ in size by a little. Padding spares a compile for each size.
        self._rows = max(self._rows, count // len(trials) + 2)
        genomes = np.zeros((self._rows, block.genomes.shape[1]), np.float32)
        genomes[: len(block.genomes)] = block.genomes[: self._rows]
        turns = [[*each, *[_NEVER] * (depth + 1 - len(each))] for each in schedules]
        edits = [
            each.get(age, each[0])
            for each, ages in zip(schedules, turns, strict=True)
            for age in ages[:-1]
        ]
        size = self._plan.spaces.size
        return _Job(
            genomes,
            np.int32(first),
            np.int32(count),
            np.int32(block.steps),
            np.array([trial.seed for trial in trials], np.uint32),
            _stack(
                [
                    simulator.start(each[0], t.seed)
                    for each, t in zip(schedules, trials, strict=True)
                ]
            ),
            np.array(turns, np.int32).T,
            _stack([simulator.world(each) for each in edits]),
            _stack([step.blindness(each, size) for each in edits]),
            block.normaliser,
            np.array(
                [
                    fence.limits if fence in block.fences else (-math.inf, math.inf)
                    for fence in self._plan.config.task.fences
                ]
            ),
        )

    def _live(self, simulator: JaxSimulator[Any, Any, Any], job: _Job) -> step.Endings[jax.Array]:
        width, trials, depth = self._plan.width, len(job.seeds), len(job.turns) - 1
        capacity = len(job.genomes) * trials

        def born(episode: jax.Array) -> tuple[Tree, _Lives]:
            individual, trial = jnp.divmod(job.first + episode, trials)
            traits, policy = jax.vmap(
                lambda row, seed: self._individual.init(job.genomes[row], birth_key(seed)), 0, -1
            )(individual, job.seeds[trial])
            state, observation = simulator.reset(_take(job.starts, trial))
            zero, no = jnp.zeros(width), jnp.zeros(width, bool)
            sums = jnp.zeros((2, self._plan.spaces.features, width))
            ending = step.Endings(Totals(zero, zero, zero, no), zero.astype(int), no, zero, sums)
            return traits, _Lives(policy, state, observation, zero, episode < job.count, ending)

        def stretch(carry: Tree) -> Tree:
            """Refill the idle lanes, then step until a body changes or a refill is due."""
            traits, lives, episode, begun, endings = carry
            idle = ~lives.live
            episode = jnp.where(idle, begun + jnp.cumsum(idle) - 1, episode)
            begun += idle.sum()
            traits, lives = jax.tree.map(
                lambda new, old: jnp.where(idle, new, old), born(episode), (traits, lives)
            )
            trial, age = (job.first + episode) % trials, lives.ending.steps
            stage = (job.turns[:, trial] <= age).sum(0)
            calm = jnp.where(lives.live, job.turns[stage, trial] - age, _NEVER).min()
            world, blind = _take((job.worlds, job.blind), trial * depth + stage - 1)
            patience = jnp.where(begun < job.count, _REFILL_STEPS * width, _NEVER)

            def advance(carry: Tree) -> Tree:
                lives, done, wasted = carry
                lives = self._step(simulator, job, traits, world, blind, lives)
                return lives, done + 1, wasted + (~lives.live).sum()

            lives = jax.lax.while_loop(
                lambda c: c[0].live.any() & (c[1] < calm) & (c[2] < patience),
                advance,
                (lives, 0, 0),
            )[0]
            rows = jnp.where(episode < job.count, episode, capacity)
            endings = jax.tree.map(
                lambda all, new: all.at[rows].set(jnp.moveaxis(new, -1, 0), mode="drop"),
                endings,
                lives.ending,
            )
            return traits, lives, episode, begun, endings

        lanes = jnp.arange(width)
        traits, lives = jax.tree.map(jnp.zeros_like, jax.eval_shape(born, lanes))
        endings = jax.tree.map(
            lambda x: jnp.zeros((capacity, *x.shape[:-1]), x.dtype), lives.ending
        )
        return jax.lax.while_loop(
            lambda carry: carry[1].live.any() | (carry[3] < job.count),
            stretch,
            (traits, lives, lanes, 0, endings),
        )[-1]

    def _step(
        self,
        simulator: JaxSimulator[Any, Any, Any],
        job: _Job,
        traits: Tree,
        world: Tree,
        blind: jax.Array,
        old: _Lives,
    ) -> _Lives:
        spaces, fences = self._plan.spaces, self._plan.config.task.fences
        decode = decoder(spaces.action, jnp)

        def act(traits: Tree, policy: Tree, observation: Any, blind: Any, reward: Any) -> Tree:
            inputs, centred = step.sense(observation, blind, job.normaliser, spaces.features, jnp)
            policy, activity = self._individual.step(traits, policy, inputs, reward)
            sums = jnp.stack([centred, centred * centred])
            return policy, decode(activity[-1][None])[0], step.lost(activity[-1], jnp), sums

        policy, action, lost, sums = jax.vmap(act, -1, -1)(
            traits, old.policy, old.observation, blind, old.reward
        )
        state, new = simulator.step(old.state, world, action, old.live & ~lost)
        totals, steps = old.ending.totals, old.ending.steps + 1
        totals = Totals(
            totals.reward + new.reward, new.distance, totals.summed + new.summed, new.failed
        )
        ending = step.Endings(totals, steps, lost, new.observation.sum(0), old.ending.sums + sums)
        ending = jax.tree.map(lambda a, b: jnp.where(old.live, a, b), ending, old.ending)
        over = lost | new.terminated | new.failed | (steps >= job.steps)
        if fences:
            limits = [
                (f.target, (low, high)) for f, (low, high) in zip(fences, job.fences, strict=True)
            ]
            over |= step.strayed(new.observation.T, limits)
        return _Lives(policy, state, new.observation, new.reward, old.live & ~over, ending)


def _stack(trees: Sequence[Tree]) -> Tree:
    return jax.tree.map(lambda *leaves: np.stack(leaves, -1), *trees)


def _take(tree: Tree, columns: jax.Array) -> Tree:
    return jax.tree.map(lambda table: table[..., columns], tree)
