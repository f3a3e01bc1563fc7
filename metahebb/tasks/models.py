"""The MuJoCo model behind an env."""

from pathlib import Path
from typing import Any

import gymnasium as gym
import mujoco

from metahebb.errors import InputError


def read_model(path: str) -> mujoco.MjSpec:
    try:
        if path.endswith(".xml"):
            spec = mujoco.MjSpec.from_file(path)
        else:  # MjSpec goes by the suffix, in lower case, where Gymnasium's loader takes any
            alias = Path(f"{path}.xml")
            spec = mujoco.MjSpec.from_file(str(alias), {alias.name: Path(path).read_bytes()})
        spec.copy().compile()
    except (ValueError, OSError) as error:
        reason = " ".join(str(error).split())
        raise InputError(f"{path} is not a valid MJCF model in UTF-8: {reason}") from None
    return spec


def mujoco_model(env: gym.Env) -> mujoco.MjModel | None:
    model = getattr(env.unwrapped, "model", None)
    return model if isinstance(model, mujoco.MjModel) else None


def use_fast_physics(env: gym.Env, substeps: int | None) -> None:
    """`fast` physics: one evaluation of the dynamics in a timestep, where RK4 takes four."""
    model = mujoco_model(env)
    if model is None:
        raise InputError('task.physics = "fast" needs a MuJoCo env; use "exact"')
    if model.opt.integrator == mujoco.mjtIntegrator.mjINT_RK4:
        model.opt.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    if substeps is not None:
        inner: Any = env.unwrapped
        if not hasattr(inner, "frame_skip"):
            raise InputError("task.substeps needs an env with a frame_skip, as MujocoEnv has")
        model.opt.timestep *= inner.frame_skip / substeps
        inner.frame_skip = substeps
