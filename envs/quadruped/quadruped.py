"""The quadruped of Najarro and Risi (2020): PyBullet's AntBulletEnv-v0 under their protocol.

The reward is the stock env's progress term alone, so a return of 1,000 is about 17.3 m.
"""

import functools
from typing import Any

import gymnasium as gym
import numpy as np
from protocol import DT, SETTLING_STEPS, judge
from stock import stock_env
from twin import QuadrupedTwin

from metahebb import InputError


class Quadruped(gym.Env):
    """Each leg's argument is a factor on its shin's length.

    Args:
        lean: If false, training too is in PyBullet, and not in the twin.
        substeps: Timesteps in a step. The stock env has 4.
        grace: Steps in which no episode ends. The paper has 200.
        stale: Give the first observation from before the robot settles, as the paper's code does.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 60}  # noqa: RUF012
    dt = DT
    jax_twin = QuadrupedTwin()

    def __init__(
        self,
        front_left: float = 1.0,
        rear_left: float = 1.0,
        rear_right: float = 1.0,
        front_right: float = 1.0,
        lean: bool = True,
        substeps: int | None = None,
        grace: int = 200,
        render_mode: str | None = None,
        stale: bool = False,
    ) -> None:
        self._shins = front_left, rear_left, rear_right, front_right
        if min(self._shins) <= 0:
            raise InputError("the factor on a shin's length must be above 0")
        if substeps is not None and substeps < 1:
            raise InputError("substeps must be 1 or more")
        self._substeps, self._grace, self._stale = substeps, grace, stale
        self.render_mode = render_mode
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (28,), np.float32)
        self.action_space = gym.spaces.Box(-1, 1, (8,), np.float32)

    @functools.cached_property
    def stock(self) -> Any:
        """Built at the first reset, so that training needs no pybullet."""
        return stock_env(self._shins, self._substeps, self.render_mode)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._age = self._backward = 0
        start = int(self.np_random.integers(2**31)) if seed is None else seed
        dropped, _ = self.stock.reset(seed=start)
        for _ in range(SETTLING_STEPS):
            settled, *_ = self.stock.step(np.zeros(8))
        return dropped if self._stale else settled, {}

    def step(self, action: np.ndarray) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation = self.stock.step(action)[0]
        progress, (x, _, z) = self.stock.rewards[1], self.stock.robot.body_real_xyz
        self._age += 1
        self._backward, ended = judge(self._age, self._grace, self._backward, progress, z)
        return observation, progress, bool(ended), False, {"x_position": x}

    def render(self) -> Any:
        return self.stock.render()

    def close(self) -> None:
        if "stock" in vars(self):
            self.stock.close()
