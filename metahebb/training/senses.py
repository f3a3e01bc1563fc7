"""Where the search starts a motor map's senses: at the observation that each motor moves most."""

from contextlib import closing

import gymnasium as gym
import numpy as np

from metahebb.errors import InputError
from metahebb.policy.motor_map import SENSE_UNIT
from metahebb.simulators.gymnasium_envs import checked_reset, checked_step
from metahebb.simulators.trials import TRIAL_SEEDS
from metahebb.spaces import Spaces
from metahebb.system.watchdog import watchdog
from metahebb.tasks.envs import EnvMaker

_STEPS = 1000
_STRENGTH = 0.6


def first_senses(make: EnvMaker, spaces: Spaces) -> np.ndarray:
    """Genes of (features, motors), from random commands in the undamaged body.

    In a robot, each motor gets its joint's velocity. From zero, evolution does not find them.
    """
    if not isinstance(spaces.action, gym.spaces.Box) or not spaces.features:
        raise InputError(f"policy.motor_map needs Box actions and numbers to sense, not {spaces}")
    commands = np.random.default_rng(0).uniform(-1, 1, (_STEPS, spaces.outputs))
    changes, before = [], None
    with closing(make()) as env:
        for step, action in enumerate(spaces.decode(commands.astype(np.float32))):
            if before is None:
                before = spaces.flatten(checked_reset(env, TRIAL_SEEDS[0] + step)[0])
            observation, _, terminated, truncated, _ = checked_step(env.step(action))
            after = spaces.flatten(observation)
            changes.append((after - before)[: spaces.features])
            before = None if terminated or truncated else after.copy()
            watchdog.feed()
    moved = np.nan_to_num(np.array(changes), posinf=0, neginf=0)
    agreement = moved.T @ commands / (np.linalg.norm(moved, axis=0)[:, None] + 1e-12)
    best = np.arange(spaces.features)[:, None] == np.abs(agreement).argmax(0)
    return _STRENGTH / SENSE_UNIT * np.sign(agreement) * best
