"""Choose the simulator that trains a task."""

from typing import assert_never

from metahebb.errors import InputError
from metahebb.simulators.gymnasium_envs import GymnasiumSimulator
from metahebb.simulators.interface import Simulator
from metahebb.simulators.kernel import KernelSimulator
from metahebb.simulators.mujoco_batch import MujocoSimulator
from metahebb.simulators.twin_simulator import TwinSimulator
from metahebb.spaces import Spaces
from metahebb.tasks.envs import EnvMaker


def choose_simulator(
    make: EnvMaker, spaces: Spaces, *, rewarded: bool, kernel: bool, twinned: bool
) -> tuple[type[Simulator], str]:
    """The fastest that is allowed and covers the task, and why that is not the kernel.

    Each simulator is tried against the one before: MuJoCo against the env's own step, and the
    kernel against MuJoCo.
    """
    choice = make.task.simulator
    reason = MujocoSimulator.unsupported(make, spaces, rewarded=rewarded)
    plain = GymnasiumSimulator if reason else MujocoSimulator
    match choice:
        case "cpu" if kernel and twinned:
            return TwinSimulator, ""
        case "cpu" if kernel:
            reason = reason or KernelSimulator.unsupported(make, spaces, rewarded=rewarded)
            return (plain, reason) if reason else (KernelSimulator, "")
        case "cpu" | "mujoco":
            return plain, ""
        case "mjx":
            from metahebb.simulators.mjx import MjxSimulator  # MJX is an extra

            if reason := reason or MjxSimulator.unsupported(make, spaces, rewarded=rewarded):
                raise InputError(f'task.simulator = "mjx" cannot train this task: {reason}')
            return MjxSimulator, ""
        case _:
            assert_never(choice)
