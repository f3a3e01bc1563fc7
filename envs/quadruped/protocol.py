"""The paper's episode, which the env and its twin share."""

import jax

DT = 0.0165
SETTLING_STEPS = 40
MOST_BACKWARD_STEPS = 30
LOWEST_TORSO = 0.26


def judge[T: (float, jax.Array)](age: T, grace: T, backward: T, progress: T, z: T) -> tuple[T, T]:
    """After step number `age`: the backward steps in a row, and whether the episode has ended."""
    mortal = age > grace
    backward = (backward + 1) * (mortal & (progress < 0))
    return backward, mortal & ((z <= LOWEST_TORSO) | (backward > MOST_BACKWARD_STEPS))
