"""Choose the simulator that trains a task."""

from typing import assert_never

from metahebb.errors import InputError
from metahebb.simulators.gymnasium_envs import GymnasiumSimulator
from metahebb.simulators.interface import Simulator
from metahebb.simulators.mujoco_batch import MujocoSimulator
from metahebb.spaces import Spaces
from metahebb.tasks.envs import EnvMaker


def choose_simulator(make: EnvMaker, spaces: Spaces) -> type[Simulator]:
    """The fastest that `task.simulator` allows and that covers the task."""
    candidates: list[type[Simulator]]
    match make.task.simulator:
        case "cpu" | "mujoco":
            candidates = [MujocoSimulator, GymnasiumSimulator]
        case "mjx":
            from metahebb.simulators.mjx import MjxSimulator  # MJX is an extra

            candidates = [MjxSimulator]
        case other:
            assert_never(other)
    for kind in candidates:
        if (reason := kind.unsupported(make, spaces)) is None:
            return kind
    raise InputError(f'task.simulator = "{make.task.simulator}" cannot train this task: {reason}')
