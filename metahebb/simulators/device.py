"""Whole episodes on an accelerator: policy, plasticity and MJX physics in one jitted loop."""

import contextlib
import copy
import functools
import io
import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import mujoco
import numpy as np

from metahebb.bodies import Edits, blinded, stages
from metahebb.config import Fence
from metahebb.errors import InputError
from metahebb.noise import in_training
from metahebb.normalisation import Normaliser
from metahebb.numerics import birth_key, pinned
from metahebb.rollout import SCORES, Outcome, Trial, crossed
from metahebb.setups import Setup
from metahebb.simulators import BLOW_UP_SPEED
from metahebb.simulators.stock import Stock
from metahebb.tasks import EnvMaker, quiet_physics

try:
    with contextlib.redirect_stdout(io.StringIO()):  # it reports the backends that it lacks
        from mujoco import mjx
except ImportError:
    raise InputError(
        "task.simulator = \"mjx\" needs its extra: pip install 'metahebb[gpu]'"
    ) from None

# Every episode waits for the slowest solve, so `fast` caps the solver and its line search.
FAST_ITERATIONS = 4, 8
_HOST_BYTES = 2**31
# A step's intermediate arrays, as a multiple of the state that it carries.
_WORKING_COPIES = 12


class _Episode(NamedTuple):
    state: Any
    data: Any
    observation: Any
    reward: Any
    progress: Any
    going: Any
    totals: dict[str, Any]


def adapted(model: mujoco.MjModel, physics: str) -> mujoco.MjModel:
    """A copy with the solver settings that MJX needs."""
    model = copy.copy(model)
    options, integrators = model.opt, mujoco.mjtIntegrator
    if options.solver == mujoco.mjtSolver.mjSOL_PGS:
        options.solver = mujoco.mjtSolver.mjSOL_NEWTON
    if options.integrator == integrators.mjINT_IMPLICITFAST and (
        options.density or options.viscosity
    ):
        options.integrator = integrators.mjINT_EULER
    if physics == "fast":
        options.iterations, options.ls_iterations = FAST_ITERATIONS
    return model


class DevicePlayer:
    """Plays a generation as `blocks.Player` does, on JAX's default device."""

    @pinned()
    def __init__(self, setup: Setup, memory: int | None = None) -> None:
        """`memory` is how many bytes to plan for; by default, the device's."""
        self._setup, self._policy = setup, setup.make_policy()
        self._individual = in_training(self._policy, setup.task)
        self._model = functools.lru_cache(maxsize=64)(self._put)
        with quiet_physics():
            self._stock = Stock(EnvMaker(setup.task, setup.code.env))
            self._plain = self._model(())
        self._blank = mjx.make_data(self._plain)
        self._rewarded = setup.policy.modulated or setup.task.fitness == "return"
        # The outer map is over individuals, and the inner one over trials.
        self._begin = jax.jit(jax.vmap(jax.vmap(self._born, (None, 0, 0)), (0, None, None)))
        self._advance = jax.jit(self._live, donate_argnums=0, static_argnums=5)
        memory = memory or (jax.devices()[0].memory_stats() or {}).get("bytes_limit", _HOST_BYTES)
        numbers = sum(leaf.size for leaf in jax.tree.leaves(self._blank)) * _WORKING_COPIES
        numbers += 4 * (self._policy.layout.size + self._policy.synapses)
        self._most_episodes = memory // 2 // (4 * numbers)

    def _put(self, edits: Edits) -> Any:
        try:
            model = mjx.put_model(adapted(self._stock.model(edits), self._setup.task.physics))
        except NotImplementedError as error:
            raise InputError(f"MJX cannot simulate this model: {error}") from None
        if not edits:
            return model
        # Edits change only numbers. Sharing the static part saves a compile for each body.
        return jax.tree.unflatten(jax.tree.structure(self._plain), jax.tree.leaves(model))

    @pinned()
    def play(
        self,
        genomes: np.ndarray,
        trials: Sequence[Trial],
        steps: int,
        normaliser: Normaliser,
        fences: tuple[Fence, ...] = (),
    ) -> Outcome:
        plans = [stages(trial.body) for trial in trials]
        turns = sorted({step for plan in plans for step in plan if step < steps} | {steps})
        with quiet_physics():
            starts = [self._stock.start(p[0], t.seed) for p, t in zip(plans, trials, strict=True)]
            worlds = [self._worlds(plans, step) for step in turns[:-1]]
        seeds, start = np.array([trial.seed for trial in trials], np.uint32), _stack(starts)
        pieces = math.ceil(len(genomes) / max(1, self._most_episodes // len(trials)))
        size, found = math.ceil(len(genomes) / pieces), []
        for first in range(0, len(genomes), size):
            piece = genomes[first : first + size]
            if len(piece) < size:  # padded, so that one compile serves every piece
                piece = np.resize(piece, (size, piece.shape[1]))
            traits, episodes = self._begin(piece, start, seeds)
            for world, (begin, end) in zip(worlds, itertools.pairwise(turns), strict=True):
                episodes = self._advance(episodes, traits, world, normaliser, end - begin, fences)
            found.append(jax.device_get(episodes.totals))
        count = len(genomes) * len(trials)
        totals = {
            k: np.concatenate([np.concatenate(f[k]) for f in found])[:count] for k in found[0]
        }
        scores = np.zeros(count, SCORES)
        for name in ("return", "distance", "failed", "steps"):
            scores[name] = totals[name]
        earned = totals["return"] - self._stock.unearned * totals["alive"]
        scores["fitness"] = scores["distance"] if self._setup.task.fitness == "distance" else earned
        if not self._rewarded:
            scores["return"] = np.nan
        return Outcome(
            scores, np.where(scores["failed"][:, None, None], 0, totals["sums"]).astype(float)
        )

    def _worlds(self, plans: list[dict[int, Edits]], step: int) -> Any:
        """Each trial's model and blind sensors at this step."""
        edits = [plan[max(turn for turn in plan if turn <= step)] for plan in plans]
        sensors = np.arange(self._setup.spaces.size)
        return _stack([(self._model(each), np.isin(sensors, blinded(each))) for each in edits])

    def _born(self, genome: Any, start: Any, seed: Any) -> tuple[Any, _Episode]:
        traits, state = self._individual.init(genome, birth_key(seed))
        data, zero = self._blank.replace(qpos=start.qpos, qvel=start.qvel), jnp.zeros(())
        totals = dict.fromkeys(("return", "distance", "alive"), zero) | {
            "steps": jnp.zeros((), int),
            "failed": jnp.zeros((), bool),
            "sums": jnp.zeros((2, len(start.observation))),
        }
        return traits, _Episode(
            state, data, start.observation, zero, start.progress, jnp.ones((), bool), totals
        )

    def _live(
        self, episodes: _Episode, traits: Any, worlds: Any, normaliser: Any, steps: Any, fences: Any
    ) -> Any:
        one = functools.partial(self._step, fences)
        step = jax.vmap(jax.vmap(one, (0, 0, 0, None)), (0, 0, None, None))
        # A GPU would otherwise round the factors of each product to ten bits.
        with jax.default_matmul_precision("highest"):
            return jax.lax.while_loop(
                lambda carry: (carry[0] < steps) & carry[1].going.any(),
                lambda carry: (carry[0] + 1, step(carry[1], traits, worlds, normaliser)),
                (0, episodes),
            )[1]

    def _step(
        self, fences: Any, old: _Episode, traits: Any, world: Any, normaliser: Any
    ) -> _Episode:
        (model, blind), stock, task = world, self._stock, self._stock.task
        space: Any = self._setup.spaces.action
        seen = jnp.where(blind, 0, old.observation)
        state, activity = self._individual.step(traits, old.state, normaliser(seen), old.reward)
        action = (space.high + space.low + activity[-1] * (space.high - space.low)) / 2
        data = jax.lax.fori_loop(
            0,
            stock.frame_skip,
            lambda _, data: mjx.step(model, data),
            old.data.replace(ctrl=action),
        )
        fields = task.fields(self._rewarded)
        after = mjx.rne_postconstraint(model, data) if "cfrc_ext" in fields else data
        arrays = {name: (vars(after._impl) | vars(after))[name][None] for name in fields}
        arrays["body_mass"] = model.body_mass[None]
        healthy, progress, reward = task.healthy(arrays, jnp), old.progress, old.reward
        if self._rewarded:
            progress = task.progress(arrays)[0]
            speed = (progress - old.progress) / stock.dt
            reward = task.reward(arrays, speed[None], action[None], healthy, jnp)[0]
        failed = ~((jnp.abs(data.qvel) < BLOW_UP_SPEED).all() & jnp.isfinite(reward + action.sum()))
        centred = seen - normaliser.mean
        gains = {
            "return": reward,
            "distance": data.qpos[0] - old.data.qpos[0],
            "alive": healthy[0],
            "steps": 1,
            "failed": failed,
            "sums": jnp.stack([centred, centred**2]),
        }
        totals = {
            k: jnp.where(old.going, total + gains[k], total) for k, total in old.totals.items()
        }
        going = old.going & ~failed & (healthy[0] | (not task.terminates))
        observations = task.observation(arrays, jnp)
        for fence in fences:
            going &= ~crossed(fence, observations)[0]
        return _Episode(state, data, observations[0], reward, progress, going, totals)


def _stack(trees: Sequence[Any]) -> Any:
    return jax.tree.map(lambda *leaves: np.stack(leaves), *trees)
