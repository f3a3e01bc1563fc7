import numpy as np
import pytest

from metahebb.config import TaskConfig
from metahebb.tasks.envs import EnvMaker


def test_substeps_keep_the_length_of_a_step_and_never_reach_exact_physics():
    for physics, skip in (("fast", 2), ("exact", 5)):
        env = EnvMaker(TaskConfig("Ant-v5", physics=physics, substeps=2))().unwrapped
        env.reset(seed=0)
        env.step(np.zeros(8))
        assert (env.frame_skip, env.data.time) == (skip, pytest.approx(0.05))
