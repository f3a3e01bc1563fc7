"""Refuse a MuJoCo model that its task would measure wrongly, or could not move."""

import warnings
from pathlib import Path

import gymnasium as gym
import mujoco
import numpy as np

from metahebb.errors import InputError
from metahebb.tasks.models import mujoco_model
from metahebb.tasks.walking.env import WalkEnv

_FREE, _SLIDE = mujoco.mjtJoint.mjJNT_FREE, mujoco.mjtJoint.mjJNT_SLIDE
# Gymnasium's tasks that take `qpos[0]` for the robot's position, with the positions they read.
_TRAVELLING = {"Ant": 3, "HalfCheetah": 1, "Hopper": 3, "Humanoid": 3, "Swimmer": 2, "Walker2d": 3}


def refuse_urdf(name: str) -> None:
    if name.lower().endswith((".urdf", ".xacro")):
        raise InputError(
            f"{name} is URDF; convert it to MJCF with mujoco.MjSpec, adding a free joint and "
            'actuators, as "From URDF" in docs/robots.md shows'
        )


def check_robot(env: gym.Env) -> None:
    if isinstance(inner := env.unwrapped, WalkEnv) and inner.robot.scene.left_out:
        warnings.warn(
            f"{Path(inner.fullpath).name}: the robot walks on an open floor, without "
            f"{', '.join(inner.robot.scene.left_out)}; to keep all, set task.kwargs.scenery = true",
            stacklevel=1,
        )
    model, kind = mujoco_model(env), type(inner)
    if model is None or not kind.step.__module__.startswith("gymnasium.envs."):
        return  # a user's own `step` may drive and measure its model in any way
    path = Path(getattr(env.unwrapped, "fullpath", ""))
    if path.is_relative_to(Path(gym.__file__).parent):
        return
    name = path.name
    if not model.nu:
        raise InputError(f"{name} has no actuators, so there is nothing to control")
    space = env.unwrapped.action_space
    if isinstance(space, gym.spaces.Box) and (stuck := (space.low == 0) & (space.high == 0)).any():
        raise InputError(
            f"{name}: control {stuck.argmax()} has no ctrlrange, so Gymnasium holds it at 0; "
            "give each actuator one"
        )
    task = kind.step.__qualname__.partition("Env.")[0]
    if task in _TRAVELLING:
        _check_root(model, f"{name}: {task}", _TRAVELLING[task])
    if task == "Ant":
        _check_main_body(model, name, getattr(env.unwrapped, "_main_body", 1))


def _check_root(model: mujoco.MjModel, who: str, positions: int) -> None:
    data = mujoco.MjData(model)
    mujoco.mj_fwdPosition(model, data)
    driven = model.dof_treeid[data.moment_colind[: data.moment_rownnz.sum()]]
    problem = ""
    if model.nq < positions:
        problem = "this robot is fixed to the world; give its first link a <freejoint/>"
    elif len(driven) and 0 not in driven:
        link = model.body(model.jnt_bodyid[0])
        problem = f'that belongs to "{link.name or link.id}", which no motor drives; '
        problem += "put the robot first in <worldbody>"
    elif model.jnt_type[0] != _FREE and not (
        model.jnt_type[0] == _SLIDE and np.allclose(data.xaxis[0], (1, 0, 0), atol=1e-3)
    ):
        problem = "that is neither a free joint nor a slide along x"
    if problem:
        raise InputError(f"{who} measures distance at the model's first joint, and {problem}")


def _check_main_body(model: mujoco.MjModel, name: str, main_body: int | str) -> None:
    robot = np.flatnonzero(model.body_treeid == 0).tolist()
    if main_body not in robot and main_body not in [model.body(link).name for link in robot]:
        raise InputError(
            f'{name}: Ant rewards the speed of main_body, and "{main_body}" is no link of the '
            f"robot; set task.kwargs.main_body = {robot[0]}"
        )
