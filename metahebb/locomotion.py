"""Observation, reward and health of Gymnasium's v5 locomotion tasks, as pure functions.

They take MuJoCo's arrays by name, with one row a lane, from NumPy or from `jax.numpy`.
"""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np

Arrays = Mapping[str, Any]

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

    @staticmethod
    def of(env: gym.Env) -> "Locomotion | None":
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
        return Locomotion(name, options, extras, inner.model.body(options.get("main_body", 0)).id)

    def fields(self, rewarded: bool) -> list[str]:
        """The arrays of MjData that the functions read. `reward` needs more than the others."""
        names = ["qpos", "qvel", *self.extras]
        if rewarded:
            names += {"Ant": ["xpos"], "Humanoid": ["xipos"]}.get(self.name, [])
            names += ["cfrc_ext"] if self.options.get("contact_cost_weight") else []
        return list(dict.fromkeys(names))

    def observation(self, arrays: Arrays, xp: Any = np) -> Any:
        hidden = self.options["exclude_current_positions_from_observation"]
        parts = [arrays["qpos"][:, hidden * _HIDDEN_POSITIONS[self.name] :], arrays["qvel"]]
        if self.name in ("Hopper", "Walker2d"):
            parts[1] = xp.minimum(xp.maximum(parts[1], -10), 10)
        for name in self.extras:
            values = self._contacts(arrays, xp) if name == "cfrc_ext" else arrays[name]
            parts.append(values[:, _EXTRAS[name] :].reshape(len(values), -1))
        return xp.concatenate(parts, axis=1)

    def healthy(self, arrays: Arrays, xp: Any = np) -> Any:
        qpos, options = arrays["qpos"], self.options
        if "healthy_z_range" not in options:
            return xp.ones(len(qpos), bool)
        if self.name == "Ant":
            low, high = options["healthy_z_range"]
            return (low <= qpos[:, 2]) & (qpos[:, 2] <= high)
        if self.name == "Humanoid":
            return _inside(qpos[:, 2], options["healthy_z_range"])
        healthy = _inside(qpos[:, 1], options["healthy_z_range"])
        healthy &= _inside(qpos[:, 2], options["healthy_angle_range"])
        if self.name == "Hopper":
            state = xp.concatenate([qpos[:, 2:], arrays["qvel"]], axis=1)
            healthy &= _inside(state, options["healthy_state_range"]).all(1)
        return healthy

    @property
    def terminates(self) -> bool:
        return bool(self.options.get("terminate_when_unhealthy"))

    def progress(self, arrays: Arrays) -> Any:
        """The x coordinate whose speed is rewarded. Humanoid's needs the model's `body_mass`."""
        if self.name == "Humanoid":
            mass = arrays["body_mass"]
            return (mass * arrays["xipos"][:, :, 0]).sum(1) / mass.sum(1)
        if self.name == "Ant":
            return arrays["xpos"][:, self.main_body, 0].copy()
        return arrays["qpos"][:, 0].copy()

    def reward(self, arrays: Arrays, speed: Any, action: Any, alive: Any, xp: Any = np) -> Any:
        """`alive` says which lanes get the alive bonus."""
        options = self.options
        reward = options["forward_reward_weight"] * speed
        reward -= options["ctrl_cost_weight"] * (action * action).sum(1)
        if options.get("healthy_reward"):
            reward += options["healthy_reward"] * alive
        if options.get("contact_cost_weight"):
            cost = options["contact_cost_weight"] * (self._contacts(arrays, xp) ** 2).sum((1, 2))
            if "contact_cost_range" in options:
                cost = xp.clip(cost, *options["contact_cost_range"])
            reward -= cost
        return reward

    def _contacts(self, arrays: Arrays, xp: Any) -> Any:
        if "contact_force_range" not in self.options:
            return arrays["cfrc_ext"]
        low, high = self.options["contact_force_range"]
        return xp.minimum(xp.maximum(arrays["cfrc_ext"], low), high)


def _inside(values: Any, bounds: tuple[float, float]) -> Any:
    return (bounds[0] < values) & (values < bounds[1])
