"""The locomotion tasks on the compiled kernel of `physics/`."""

import copy
import functools
from collections.abc import Sequence
from contextlib import closing
from typing import Self, cast

import gymnasium as gym
import jax
import jax.numpy as jnp
import mujoco
import numpy as np

from metahebb.bodies.schedule import Edits, extremes, physical, sample, stages
from metahebb.config import Body
from metahebb.physics import LANES, KernelError, compile_kernel
from metahebb.physics.approximation import Approximation
from metahebb.simulators.jax_locomotion import JaxLocomotion
from metahebb.simulators.starts import Start
from metahebb.simulators.steppers import STATE
from metahebb.simulators.trials import TRIAL_SEEDS
from metahebb.spaces import Spaces
from metahebb.tasks.envs import EnvMaker

type Array = np.ndarray | jax.Array

_TRIAL_STEPS = 4 * LANES
# The error of one step, as a share of the largest value. A step in which a contact begins can
# differ by more, because float32 moves the moment of touching, so a few such steps are allowed.
_TOLERANCE = 2e-3
_MATCHING_SHARE = 0.9


class KernelSimulator(JaxLocomotion[np.ndarray, Array]):
    name = "kernel"

    def __init__(
        self, make: EnvMaker, spaces: Spaces, width: int, *, rewarded: bool, fresh: bool = False
    ) -> None:
        super().__init__(make, spaces, width, rewarded=rewarded)
        self._actions = cast(gym.spaces.Box, spaces.action)
        self._examples = {name: _examples(body) for name, body in make.task.seen.items()}
        self._near = Approximation(self._starts.model(()), allowed=make.task.physics == "fast")
        self._compile(())

    def _compile(self, more: Sequence[Edits]) -> None:
        """Numbers that are the same in every example become constants of the kernel."""
        bodies = [*(edits for each in self._examples.values() for edits in each), *more]
        models = map(self._simulated, dict.fromkeys(bodies))
        outputs = [name for name in self._fields if name not in ("qpos", "qvel")]
        self._kernel = kernel = compile_kernel(models, self._starts.frame_skip, outputs)

        @functools.lru_cache(maxsize=256)
        def parameters(edits: Edits) -> np.ndarray | None:
            model = self._simulated(edits)
            return kernel.parameters(model) if kernel.fits(model) else None

        self._parameters = parameters

    def _simulated(self, edits: Edits) -> mujoco.MjModel:
        return self._near(self._starts.model(edits))

    @classmethod
    def unsupported(cls, make: EnvMaker, spaces: Spaces, *, rewarded: bool) -> str | None:
        try:
            with closing(cls(make, spaces, LANES, rewarded=rewarded)) as simulator:
                for name, examples in simulator._examples.items():
                    if not all(map(simulator._matches_mujoco, examples)):
                        return f'its trial steps in the body "{name}" do not match MuJoCo\'s'
        except KernelError as error:
            return str(error)
        return None

    @classmethod
    def width(cls, make: EnvMaker, episodes: int, policy_numbers: int) -> int:
        return LANES  # wider blocks end with more idle lanes, and leave the cache sooner

    def covering(self, bodies: Sequence[Edits]) -> Self:
        if all(self._parameters(edits) is not None for edits in bodies):
            return self
        # A draw changed a number that no example did. This block alone gets a wider kernel,
        # because what is folded changes rounding, and a result must not depend on earlier blocks.
        wider = copy.copy(self)
        wider._compile(bodies)
        return wider

    def _model(self, edits: Edits) -> np.ndarray:
        parameters = self._parameters(edits)
        assert parameters is not None
        return parameters

    def _at_rest(self, start: Start) -> Array:
        return self._kernel.state(start.qpos, start.qvel, start.act)

    def _advance(
        self, state: Array, model: np.ndarray, ctrl: jax.Array, live: jax.Array
    ) -> tuple[jax.Array, dict[str, jax.Array]]:
        after = self._kernel.step(jnp.asarray(state), ctrl, jnp.asarray(model), live)
        return after, {name: self._kernel.read(after, name) for name in self._fields}

    def _matches_mujoco(self, edits: Edits) -> bool:
        """Take one step from each state of a stretch of MuJoCo's own, under random actions."""
        model, random = self._simulated(edits), np.random.default_rng(0)
        data = mujoco.MjData(model)
        mujoco.mj_setState(model, data, self._starts.start(edits, TRIAL_SEEDS[0]).state, STATE)
        actions = random.uniform(self._actions.low, self._actions.high, (_TRIAL_STEPS, model.nu))
        controls = self._starts.task.controls(actions)
        states, expected = [], []
        for ctrl in controls:
            states.append(self._kernel.state(data.qpos, data.qvel, data.act))
            data.ctrl = ctrl
            mujoco.mj_step(model, data, self._starts.frame_skip)
            mujoco.mj_rnePostConstraint(model, data)
            expected.append([getattr(data, name).copy() for name in self._fields])
        parameters = np.tile(self._model(edits)[:, None], _TRIAL_STEPS)
        live = np.ones(_TRIAL_STEPS, bool)
        with jax.default_device(jax.devices("cpu")[0]):
            step = self._kernel.step(np.transpose(states), controls.T, parameters, live)
        after, close = np.asarray(step), live
        for name, values in zip(self._fields, zip(*expected, strict=True), strict=True):
            true = np.reshape(values, (_TRIAL_STEPS, -1)).T
            error = np.abs(self._kernel.read(after, name).reshape(true.shape) - true).max(0)
            close = close & (error <= _TOLERANCE * np.maximum(np.abs(true).max(0), 1))
        return bool(close.mean() >= _MATCHING_SHARE)


def _examples(body: Body) -> list[Edits]:
    """Each stage of a body's life: at its extremes, and at one draw."""
    variants = [*extremes(body), sample(body, TRIAL_SEEDS[0])]
    return list(dict.fromkeys(physical(e) for each in variants for e in stages(each).values()))
