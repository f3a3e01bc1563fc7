"""What trying an env has shown."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from metahebb.spaces import Spaces
from metahebb.spaces.normalisation import Moments

MOST_LANES = 64


@dataclass(frozen=True)
class EnvFacts:
    spaces: Spaces
    steps: int  # of a scored episode, in the seen body where it is longest
    training_steps: int  # the same, under the training arguments
    dt: float | None  # seconds in a step
    fps: float  # steps in a second of video, if there is no dt
    repeatable: bool  # whether a seed decides an episode
    fresh: bool  # whether each episode needs a new env
    dense: bool  # whether the reward changes from step to step
    moments: Moments  # of the features under random actions
    starts: np.ndarray  # the first observation of a few episodes
    info_keys: frozenset[str]
    models: tuple[Path, ...]  # the MJCF file, with its includes and assets
    motors: tuple[tuple[str, ...], ...]  # for each output, the names of the motor that it drives
    most_lanes: int = MOST_LANES  # lanes worth having: 1 if the env lives alone
    twinned: bool = False  # whether its JAX twin trains in its place
    twin_refusal: str = ""  # why not, if it has one
    missing_library: str = ""  # what the env itself needs before it can score, if it is twinned
