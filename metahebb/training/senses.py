"""A motor map's senses, fitted to random commands in the undamaged body."""

from contextlib import closing

import gymnasium as gym
import numpy as np

from metahebb.errors import InputError
from metahebb.policy.motor_map import EXPECTS, SENSES
from metahebb.simulators.gymnasium_envs import checked_reset, checked_step
from metahebb.simulators.trials import TRIAL_SEEDS
from metahebb.spaces import Spaces
from metahebb.spaces.normalisation import Normaliser
from metahebb.system.watchdog import watchdog
from metahebb.tasks.envs import EnvMaker

_STEPS = 1000
_MOVING = 0.5  # of an observation's deviation


def first_senses(make: EnvMaker, spaces: Spaces, normaliser: Normaliser) -> dict[str, np.ndarray]:
    """The genes of S and P. From zero, evolution does not find them.

    Each motor gets the observation that it moves most: in a robot, its joint's velocity. A fit of
    that observation's change gives P, and the scale at which a full command has an effect of 1.
    """
    if not isinstance(spaces.action, gym.spaces.Box) or not spaces.features:
        raise InputError(f"policy.motor_map needs Box actions and numbers to sense, not {spaces}")
    commands = np.random.default_rng(0).uniform(-1, 1, (_STEPS, spaces.outputs))
    seen = normaliser(_try(make, spaces, commands))[..., : spaces.features]
    before, after = np.nan_to_num(seen, posinf=0, neginf=0)
    changes, spread = after - before, after.std(0) + 1e-12
    known = np.column_stack([before, np.ones(_STEPS), commands])
    senses, expects = np.zeros((2, spaces.features + 1, spaces.outputs))
    for motor, sense in enumerate(np.abs(commands.T @ changes / spread).argmax(1)):
        moving = np.abs(after[:, sense]) > _MOVING * spread[sense]
        fit = _fit(known[moving], changes[moving, sense], [sense, *range(-spaces.outputs, 0)])
        if effect := fit[motor - spaces.outputs]:
            senses[sense, motor], expects[:, motor] = 1 / effect, fit[: len(expects)] / effect
    return {SENSES: senses[:-1], EXPECTS: expects}


def rescale_senses(genes: dict[str, np.ndarray], old: Normaliser, new: Normaliser) -> None:
    """Change S and P in place, so that they give the same effect under the new scaling."""
    senses, expects, features = genes[SENSES], genes[EXPECTS], slice(len(genes[SENSES]))
    expects[-1] += ((new.mean - old.mean) * old.scale)[features] @ expects[:-1]
    for matrix in senses, expects[:-1]:
        matrix *= (old.scale / new.scale)[features, None]


def _fit(known: np.ndarray, change: np.ndarray, few: list[int]) -> np.ndarray:
    """Least squares on a `few` columns, unless all leave less than half of their error.

    A weaker gain comes from the joint's stops, and would bias F in a gait.
    """
    sparse = np.zeros(known.shape[1])
    sparse[few] = np.linalg.lstsq(known[:, few], change)[0]
    full = np.linalg.lstsq(known, change)[0]
    errors = [np.sum((change - known @ fit) ** 2) for fit in (sparse, full)]
    return full if errors[1] < errors[0] / 2 else sparse


def _try(make: EnvMaker, spaces: Spaces, commands: np.ndarray) -> np.ndarray:
    """The observations before each command, then those after."""
    pairs, before = [], None
    with closing(make()) as env:
        for step, action in enumerate(spaces.decode(commands.astype(np.float32))):
            if before is None:
                before = spaces.flatten(checked_reset(env, TRIAL_SEEDS[0] + step)[0]).copy()
            observation, _, terminated, truncated, _ = checked_step(env.step(action))
            after = spaces.flatten(observation).copy()
            pairs.append((before, after))
            before = None if terminated or truncated else after
            watchdog.feed()
    return np.array(pairs).swapaxes(0, 1)
