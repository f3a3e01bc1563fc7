"""Observation, reward and health of Gymnasium's v5 locomotion tasks, as pure functions.

They take MuJoCo's arrays by name, for one lane or with a row for each, from NumPy or JAX.
"""

import inspect
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import gymnasium as gym
import numpy as np

from metahebb.tasks.walking.env import WalkEnv
from metahebb.tasks.walking.terms import Array, Arrays, Walking

# For each task: how many leading positions its observation leaves out.
_HIDDEN_POSITIONS = {
    "Ant": 2,
    "HalfCheetah": 1,
    "Hopper": 1,
    "Humanoid": 2,
    "Swimmer": 2,
    "Walker2d": 1,
}
# Optional parts of an observation, in order, with the leading rows that they leave out.
_EXTRAS = {"cinert": 1, "cvel": 1, "qfrc_actuator": 6, "cfrc_ext": 1}


@dataclass(frozen=True)
class Locomotion:
    """One stock task with its arguments."""

    name: str
    options: dict[str, Any]
    extras: tuple[str, ...]
    main_body: int
    dt: float

    @staticmethod
    def of(env: gym.Env) -> Locomotion | None:
        """The logic of `env`, if it is one of the six tasks and not a subclass."""
        inner: Any = env.unwrapped
        name, module = type(inner).__name__.removesuffix("Env"), type(inner).__module__
        stock = module.startswith("gymnasium.envs.mujoco.") and module.endswith("_v5")
        if not stock or name not in _HIDDEN_POSITIONS:
            return None
        options = {
            key: getattr(inner, f"_{key}")
            for key in inspect.signature(type(inner)).parameters
            if hasattr(inner, f"_{key}")
        }
        extras = tuple(x for x in _EXTRAS if options.get(f"include_{x}_in_observation"))
        main_body = inner.model.body(options.get("main_body", 0)).id
        return Locomotion(name, options, extras, main_body, inner.dt)

    @property
    def alive_bonus(self) -> float:
        return self.options.get("healthy_reward", 0.0)

    def controls(self, action: Array) -> Array:
        return action

    def position(self, arrays: Arrays) -> Array:
        """Along x."""
        return arrays["qpos"][..., 0].copy()

    def fields(self, rewarded: bool) -> list[str]:
        """The arrays of MjData that the functions read. `reward` needs more than the others."""
        names = ["qpos", "qvel", *self.extras]
        if rewarded:
            names += {"Ant": ["xpos"], "Humanoid": ["xipos"]}.get(self.name, [])
            names += ["cfrc_ext"] if self.options.get("contact_cost_weight") else []
        return list(dict.fromkeys(names))

    def observation(self, arrays: Arrays, xp: ModuleType = np) -> Array:
        hidden = self.options["exclude_current_positions_from_observation"]
        parts = [arrays["qpos"][..., hidden * _HIDDEN_POSITIONS[self.name] :], arrays["qvel"]]
        if self.name in ("Hopper", "Walker2d"):
            parts[1] = xp.minimum(xp.maximum(parts[1], -10), 10)
        for name in self.extras:
            values = self._contacts(arrays, xp) if name == "cfrc_ext" else arrays[name]
            lanes = parts[0].shape[:-1]
            parts.append(values[*[slice(None)] * len(lanes), _EXTRAS[name] :].reshape(*lanes, -1))
        return xp.concatenate(parts, axis=-1)

    def healthy(self, arrays: Arrays, xp: ModuleType = np) -> Array:
        qpos, options = arrays["qpos"], self.options
        if "healthy_z_range" not in options:
            return xp.ones(qpos.shape[:-1], bool)
        if self.name == "Ant":
            low, high = options["healthy_z_range"]
            return (low <= qpos[..., 2]) & (qpos[..., 2] <= high)
        if self.name == "Humanoid":
            return _inside(qpos[..., 2], options["healthy_z_range"])
        healthy = _inside(qpos[..., 1], options["healthy_z_range"])
        healthy &= _inside(qpos[..., 2], options["healthy_angle_range"])
        if self.name == "Hopper":
            state = xp.concatenate([qpos[..., 2:], arrays["qvel"]], axis=-1)
            healthy &= _inside(state, options["healthy_state_range"]).all(-1)
        return healthy

    def terminated(self, healthy: Array) -> Array:
        return ~healthy & bool(self.options.get("terminate_when_unhealthy"))

    def landmarks(self, arrays: Arrays) -> Array:
        """The x coordinates whose speed is rewarded: one, or for Humanoid each link's centre."""
        if self.name == "Humanoid":
            return arrays["xipos"][..., 0].copy()
        if self.name == "Ant":
            return arrays["xpos"][..., self.main_body, :1].copy()
        return arrays["qpos"][..., :1].copy()

    def reward(
        self, arrays: Arrays, before: Array, action: Array, healthy: Array, xp: ModuleType = np
    ) -> Array:
        """`before` has the landmarks of the step before. Humanoid needs the model's `body_mass`."""

        def centre(landmarks: Array) -> Array:
            if self.name != "Humanoid":
                return landmarks[..., 0]
            # Both ends of the step take today's masses, or a change of mass would pass for speed.
            return (arrays["body_mass"] * landmarks).sum(-1) / arrays["body_mass"].sum(-1)

        options, speed = self.options, (centre(self.landmarks(arrays)) - centre(before)) / self.dt
        reward = options["forward_reward_weight"] * speed
        reward -= options["ctrl_cost_weight"] * (action * action).sum(-1)
        if options.get("healthy_reward"):
            reward += options["healthy_reward"] * healthy
        if options.get("contact_cost_weight"):
            cost = options["contact_cost_weight"] * (self._contacts(arrays, xp) ** 2).sum((-2, -1))
            if "contact_cost_range" in options:
                cost = xp.clip(cost, *options["contact_cost_range"])
            reward -= cost
        return reward

    def _contacts(self, arrays: Arrays, xp: ModuleType) -> Array:
        if "contact_force_range" not in self.options:
            return arrays["cfrc_ext"]
        low, high = self.options["contact_force_range"]
        return xp.minimum(xp.maximum(arrays["cfrc_ext"], low), high)


def terms_of(env: gym.Env) -> Locomotion | Walking | None:
    """What a simulator needs in order to do without the env's own `step`, if it can."""
    inner = env.unwrapped
    return inner.terms if type(inner) is WalkEnv else Locomotion.of(env)


def _inside(values: Array, bounds: tuple[float, float]) -> Array:
    return (bounds[0] < values) & (values < bounds[1])
