"""Live a block of episodes in a JAX simulator: policy, plasticity and physics in one compiled loop.

It is a scan over steps that stops early. A lane whose episode has ended takes the next one, so
lanes are at different ages, and no result depends on which lane an episode gets.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from metahebb.bodies.schedule import stages
from metahebb.policy.numerics import default_numerics
from metahebb.rollout import step
from metahebb.rollout.episodes import Block, Outcome
from metahebb.rollout.jobs import NEVER, Job, Tree, make_job
from metahebb.rollout.plan import Plan
from metahebb.rollout.population import Population
from metahebb.simulators.interface import JaxSimulator, Totals
from metahebb.spaces.actions import decoder
from metahebb.system.watchdog import watchdog

type AnySimulator = JaxSimulator[Any, Any, Any]

import os
# Refilling costs about this many steps of all lanes, so it waits until as many have been wasted.
_REFILL_STEPS = float(os.environ.get("RF", 1))
OPTS = eval(os.environ.get("OPTS", "{}"))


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
    """What a step changes, apart from the policy. The lanes are on the last axis."""

    state: Tree
    observation: jax.Array
    reward: jax.Array
    record: jax.Array
    sums: jax.Array

    @property
    def live(self) -> jax.Array:
        return _Record(*self.record).live > 0


class ScanRollout:
    def __init__(self, plan: Plan, simulator: AnySimulator) -> None:
        self._plan, self._simulator = plan, simulator
        self._compiled = jax.jit(self._live, static_argnums=0, compiler_options=OPTS)
        self._rows = 0

    @default_numerics()
    def run(self, block: Block) -> Outcome:
        schedules = [stages(trial.body) for trial in block.trials]
        simulator = self._simulator.covering([e for each in schedules for e in each.values()])
        # Blocks differ a little in size. Padding spares a compile for each size.
        self._rows = max(self._rows, len(block.episodes) // len(block.trials) + 2)
        job = make_job(self._plan, simulator, block, schedules, self._rows)
        # A GPU would otherwise round the factors of each product to ten bits. No env can hang.
        with jax.default_matmul_precision("highest"), watchdog.watching(None):
            rows = np.asarray(self._compiled(simulator, job))[: len(block.episodes)]
        record, sums = _Record(*rows.T[: len(_Record._fields)]), rows[:, len(_Record._fields) :]
        endings = step.Endings(
            Totals(record.reward, record.distance, record.summed, record.failed),
            record.steps.astype(int),
            record.lost > 0,
            record.observed,
            sums.reshape(len(rows), 2, -1),
        )
        return step.conclude(self._plan.config.task, endings)

    def _live(self, simulator: AnySimulator, job: Job) -> jax.Array:
        """A row for each episode: its record, then its sums."""
        width, trials, depth = self._plan.width, len(job.seeds), len(job.turns) - 1
        population = Population(self._plan, job)
        capacity = len(job.genomes) * trials

        def begin(episode: jax.Array) -> _Lives:
            state, observation = simulator.reset(_take(job.starts, (job.first + episode) % trials))
            record = jnp.zeros((len(_Record._fields), width)).at[-1].set(episode < job.count)
            sums = jnp.zeros((2, self._plan.spaces.features, width))
            return _Lives(state, observation, jnp.zeros(width), record, sums)

        def stretch(carry: Tree) -> Tree:
            """Refill the idle lanes, then step until a body changes or a refill is due."""
            traits, policy, lives, episode, begun, results = carry
            idle = ~lives.live
            earlier = (jnp.tri(width, k=-1, dtype=bool) & idle).sum(1)
            episode, begun = jnp.where(idle, begun + earlier, episode), begun + idle.sum()
            lives = jax.tree.map(lambda new, old: jnp.where(idle, new, old), begin(episode), lives)
            traits, policy = population.give_birth(idle, job.first + episode, traits, policy)
            trial, age = (job.first + episode) % trials, _Record(*lives.record).steps.astype(int)
            stage, calm = 0, jnp.array(NEVER)
            if depth > 1:
                stage = (job.turns[1:, trial] <= age).sum(0)
                calm = jnp.where(lives.live, job.turns[stage + 1, trial] - age, NEVER).min()
            world, blind = _take((job.worlds, job.blind), trial * depth + stage)
            patience = jnp.where(begun < job.count, int(_REFILL_STEPS * width), NEVER)

            def advance(carry: Tree) -> Tree:
                policy, lives, done, wasted, _ = carry
                inputs, centred = step.sense(
                    lives.observation.T, blind, job.normaliser, self._plan.spaces.features, jnp
                )
                age = _Record(*lives.record).steps.astype(int)
                policy, outputs = population.step(traits, policy, inputs, lives.reward, trial, age, lives.live)
                lives = self._step(simulator, job, world, lives, outputs, centred.T)
                idle = (~lives.live).sum()
                going = (idle < width) & (done + 1 < calm) & (wasted + idle < patience)
                return policy, lives, done + 1, wasted + idle, going

            blind = None if blind is None else blind.T
            policy, lives, *_ = jax.lax.while_loop(
                lambda carry: carry[-1], advance, (policy, lives, 0, 0, True)
            )
            rows = jnp.concatenate([lives.record, lives.sums.reshape(-1, width)]).T
            results = results.at[jnp.where(episode < job.count, episode, capacity)].set(rows, mode="drop")
            return traits, policy, lives, episode, begun, results

        lanes = jnp.arange(width)
        lives = jax.tree.map(jnp.zeros_like, jax.eval_shape(begin, lanes))
        results = jnp.zeros((capacity, len(lives.record) + lives.sums.size // width))
        return jax.lax.while_loop(
            lambda carry: carry[2].live.any() | (carry[4] < job.count),
            stretch,
            (*population.empty(), lives, lanes, 0, results),
        )[-1]

    def _step(
        self,
        simulator: AnySimulator,
        job: Job,
        world: Tree,
        old: _Lives,
        outputs: jax.Array,
        centred: jax.Array,
    ) -> _Lives:
        before, lost = _Record(*old.record), step.lost(outputs, jnp)
        action = jnp.moveaxis(decoder(self._plan.spaces.action, jnp)(outputs), 0, -1)
        state, new = simulator.step(old.state, world, action, old.live & ~lost)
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
            jnp.where(old.live, jnp.stack(after, dtype=jnp.float32), old.record),
            old.sums + jnp.where(old.live, jnp.stack([centred, centred * centred]), 0),
        )


def _take(tree: Tree, columns: jax.Array) -> Tree:
    return jax.tree.map(lambda table: table[..., columns], tree)
