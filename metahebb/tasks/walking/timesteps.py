"""How few timesteps of implicitfast a robot's step can take, before its motion grows wilder."""

import math

import mujoco
import numpy as np

from metahebb.tasks.walking.env import WalkEnv

_COARSE = 0.005  # seconds
_TRIAL_STEPS = 50
_IMPLICIT = mujoco.mjtIntegrator.mjINT_IMPLICITFAST


def fewest_substeps(env: WalkEnv) -> int | None:
    """None if that would cost as much as the model's own settings."""
    own = env.model.opt.integrator
    evaluations = env.frame_skip * (4 if own == mujoco.mjtIntegrator.mjINT_RK4 else 1)
    count = min(math.ceil(env.dt / _COARSE - 1e-6), env.frame_skip)
    bound = 2 * _top_speed(env, env.frame_skip, own, math.inf) if count < evaluations else 0
    while count < evaluations:
        if _top_speed(env, count, _IMPLICIT, bound) <= bound:
            return count
        count *= 2
    return None


def _top_speed(env: WalkEnv, substeps: int, integrator: int, bound: float) -> float:
    """Of any joint under random actions. It stops at the bound, before MuJoCo would warn."""
    model, options, top = env.model, env.model.opt, 0.0
    data, saved = mujoco.MjData(model), (options.timestep, options.integrator)
    data.qpos, data.act = env.robot.trunk.stance, env.robot.act
    options.timestep, options.integrator = env.dt / substeps, integrator
    actions = np.random.default_rng(0).uniform(-1, 1, (_TRIAL_STEPS, model.nu))
    for action in actions.repeat(substeps, 0):
        data.ctrl = env.terms.controls(action)
        mujoco.mj_step(model, data)
        if (top := max(top, np.abs(data.qvel).max())) > bound:
            break
    options.timestep, options.integrator = saved
    return top
