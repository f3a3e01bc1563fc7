"""The robots on which the kernel is measured, and their lives in MuJoCo."""

import copy
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import gymnasium
import mujoco
import numpy as np

ASSETS = Path(gymnasium.__file__).parent / "envs/mujoco/assets"
HEXAPOD = Path(__file__).parents[2] / "envs/hexapod/hexapod.xml"
NUDGE = 3e-7


class Robot(NamedTuple):
    path: Path
    timesteps: int
    noise: float  # at reset
    outputs: tuple[str, ...] = ()  # what its task reads
    substeps: int | None = None  # for `fast` physics
    short_limb: str | None = None  # a capsule that half of the lanes have at a quarter

    def models(self) -> list[mujoco.MjModel]:
        specs = [mujoco.MjSpec.from_file(str(self.path))]
        if self.short_limb:
            specs.append(specs[0].copy())
            ends = specs[1].geom(self.short_limb).fromto
            ends[3:] = ends[:3] + (ends[3:] - ends[:3]) / 4
        models = [spec.compile() for spec in specs]
        for model in models if self.substeps else ():
            model.opt.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
            model.opt.timestep *= self.timesteps / self.nstep
        return models

    @property
    def nstep(self) -> int:
        return self.substeps or self.timesteps


_ANT = Robot(ASSETS / "ant.xml", 5, 0.1, ("xpos", "cfrc_ext"))
ROBOTS = {
    "Ant": _ANT,
    "Ant-fast": _ANT._replace(outputs=("xpos",), substeps=3, short_limb="left_ankle_geom"),
    "HalfCheetah": Robot(ASSETS / "half_cheetah.xml", 5, 0.1),
    "Hopper": Robot(ASSETS / "hopper.xml", 4, 0.005),
    "Walker2d": Robot(ASSETS / "walker2d_v5.xml", 4, 0.005),
    "Swimmer": Robot(ASSETS / "swimmer.xml", 4, 0.1),
    "Humanoid": Robot(
        ASSETS / "humanoid.xml", 5, 0.01, ("xipos", "cinert", "cvel", "qfrc_actuator", "cfrc_ext")
    ),
    "Hexapod": Robot(HEXAPOD, 5, 0.1, ("xpos",)),
}


class Lives(NamedTuple):
    """Arrays of shape (steps, rows, lanes). `qpos` and `qvel` have one step more."""

    qpos: np.ndarray
    qvel: np.ndarray
    ctrl: np.ndarray
    seconds: float  # of CPU time in mj_step


def live(models: Sequence[mujoco.MjModel], robot: Robot, steps: int, gentle: bool = False) -> Lives:
    """One life in each model. Actions are uniformly random, or slow waves at a third of that."""
    rng, first, lanes = np.random.default_rng(0), models[0], len(models)
    if gentle:
        rate, phase = rng.uniform(0.1, 0.4, lanes), rng.uniform(0, 2 * np.pi, (first.nu, lanes))
        actions = np.sin(np.arange(steps)[:, None, None] * rate + phase) / 3
    else:
        actions = rng.uniform(-1, 1, (steps, first.nu, lanes))
    ctrl = (actions * first.actuator_ctrlrange[:, 1:]).astype(np.float32)
    qpos, qvel = np.zeros((steps + 1, first.nq, lanes)), np.zeros((steps + 1, first.nv, lanes))
    seconds = 0.0
    for lane, model in enumerate(models):
        data = mujoco.MjData(model)
        data.qpos += rng.uniform(-robot.noise, robot.noise, model.nq)
        data.qvel += rng.uniform(-robot.noise, robot.noise, model.nv)
        for step in range(steps + 1):
            # Both engines start each step from exactly the same numbers.
            qpos[step, :, lane] = data.qpos = data.qpos.astype(np.float32)
            qvel[step, :, lane] = data.qvel = data.qvel.astype(np.float32)
            if step < steps:
                data.ctrl, start = ctrl[step, :, lane], time.thread_time()
                mujoco.mj_step(model, data, robot.nstep)
                seconds += time.thread_time() - start
    return Lives(qpos, qvel, ctrl, seconds)


def converged(model: mujoco.MjModel) -> mujoco.MjModel:
    """A copy whose solver runs to the end, as the Humanoid's does not."""
    model = copy.copy(model)
    model.opt.solver, model.opt.iterations = mujoco.mjtSolver.mjSOL_NEWTON, 200
    model.opt.tolerance = 1e-14
    return model


def stepped(
    model: mujoco.MjModel, qpos: np.ndarray, qvel: np.ndarray, ctrl: np.ndarray, nstep: int
) -> mujoco.MjData:
    data = mujoco.MjData(model)
    data.qpos, data.qvel, data.ctrl = qpos, qvel, ctrl
    mujoco.mj_step(model, data, nstep)
    mujoco.mj_rnePostConstraint(model, data)
    return data


def nudged(qpos: np.ndarray, tries: int = 200) -> Iterator[np.ndarray]:
    """`qpos`, and then others that differ from it by a few roundings of single precision.

    A contact or a limit starts to damp at full strength the instant that it is touched, so from
    such states MuJoCo itself can give very different answers.
    """
    yield qpos
    yield from qpos + np.random.default_rng(0).normal(0, NUDGE, (tries, len(qpos)))
