"""One body as a plain Gymnasium env, for whatever does not live through the rollout."""

from dataclasses import replace
from typing import Any

import gymnasium as gym
import numpy as np

from metahebb.bodies.editing import BodyEditor
from metahebb.bodies.schedule import blinded, extremes, sample, stages
from metahebb.bodies.wiring import draw, motors_of, rewires, wiring
from metahebb.config import FIRST_TRAINING_SEED, Body
from metahebb.scoring.timing import read_timing
from metahebb.simulators.gymnasium_envs import EnvEpisode, checked_step
from metahebb.simulators.interface import Totals
from metahebb.spaces import Spaces
from metahebb.spaces.actions import rerouted
from metahebb.spaces.blinding import blind, with_zeros
from metahebb.tasks.envs import EnvMaker
from metahebb.tasks.isolation import seed_globals


class BodyEnv(gym.Wrapper):
    """`reset(seed=s)` begins the episode that `evaluate` scores with that seed.

    A blow-up of the physics ends the episode with no reward, and with `info["failed"]`.
    With `fresh`, each episode gets a new env and seeds the global generators, as scoring does.

    Attributes:
        body: As it was drawn for this episode.
    """

    def __init__(
        self, make: EnvMaker, body: Body, *, fresh: bool = False, render_mode: str | None = None
    ) -> None:
        if render_mode is not None:
            body = replace(body, kwargs=body.kwargs | {"render_mode": render_mode})
        self._make, self._declared, self._fresh = make, body, fresh
        self._fixed = extremes(body) == [body] and not rewires(body.edits)
        self._editor, self._seeds = BodyEditor(), np.random.default_rng()
        self.body, self._age = sample(body, 0), -1
        self._episode = EnvEpisode(make(**self.body.kwargs), self.body.kwargs, make.task)
        super().__init__(self._episode.env)
        self._spaces = Spaces(self.env.observation_space, self.env.action_space)
        self._motors, self.action_space = motors_of(self.env), self._spaces.action
        unseen = [index for each in extremes(body) for index in blinded(each.edits)]
        self.observation_space = with_zeros(self._spaces, unseen)

    @property
    def spec(self) -> None:  # type: ignore[override]
        """The inner env's would make the intact body."""
        return None

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        if seed is None:  # as in training, so that a learner never meets a scored episode
            seed = FIRST_TRAINING_SEED + int(self._seeds.integers(FIRST_TRAINING_SEED))
        else:
            self._seeds = gym.utils.seeding.np_random(seed)[0].spawn(1)[0]
        body = self._declared if self._fixed else draw(self._declared, seed, self._motors)
        return self.begin(body, seed, options=options)

    def begin(
        self, body: Body, seed: int, steps: int | None = None, options: Any = None
    ) -> tuple[Any, dict[str, Any]]:
        """Reset into a body that has been drawn."""
        if (self._fresh and self._age >= 0) or body.kwargs != self._episode.kwargs:
            self._episode.close()
            del self.env  # some envs share a world, which the old one must leave first
            self.env = self._make(**body.kwargs)
            self._episode = EnvEpisode(self.env, body.kwargs, self._make.task)
        self._steps = steps or read_timing(self._make, self.env, body).steps
        self._age, self._total = 0, 0.0
        self.become(body)
        if self._fresh:
            seed_globals(seed)
        observation, self._info = self._episode.reset(seed, self._steps, options)
        return blind(self._spaces, observation, self._blind), dict(self._info)

    def become(self, body: Body) -> None:
        """From now on, be as this drawn body is at this age. Its kwargs must be the same."""
        self.body, self._stages = body, stages(body)
        edits = self._stages[max(age for age in self._stages if age <= self._age)]
        self._editor.apply(self.env, edits)
        self._blind = blinded(edits)
        self._wiring = wiring(edits, self._spaces.outputs) if rewires(edits) else None

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self._age < 0:
            raise gym.error.ResetNeeded("call env.reset() before env.step()")
        if self._wiring is not None:
            action = rerouted(self._spaces.action, action, *self._wiring)
        observation, reward, terminated, truncated, self._info = checked_step(
            self._episode.step(action)
        )
        self._age, self._total = self._age + 1, self._total + reward
        info, truncated = dict(self._info), truncated or self._age >= self._steps
        if terminated or truncated:
            # MuJoCo carries on from the origin, and can pay well for the jump.
            if self._episode.failed:
                reward, terminated, info["failed"] = 0.0, True, True
        elif self._age in self._stages:
            self.become(self.body)
        observation = blind(self._spaces, observation, self._blind)
        return observation, reward, bool(terminated), bool(truncated), info

    @property
    def totals(self) -> Totals[float]:
        return self._episode.totals(self._total, self._info)
