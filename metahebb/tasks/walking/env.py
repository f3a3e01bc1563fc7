"""A robot in MJCF as a Gymnasium env."""

import copy
import math
from pathlib import Path
from typing import Any, Literal

import gymnasium as gym
import mujoco
import numpy as np

from metahebb.errors import InputError
from metahebb.tasks.walking.robot import LOWEST, STEEPEST, read_robot
from metahebb.tasks.walking.root import BALL, SLIDE
from metahebb.tasks.walking.terms import Walking

_CONTROL_PERIOD = 0.02
_PICTURE = 480

type Info = dict[str, float]


class WalkEnv(gym.Env[np.ndarray, np.ndarray]):
    """The reward is the speed along x, and a fall ends the episode. See docs/robots.md.

    An argument that is None is read from the model.
    """

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"]}  # noqa: RUF012

    def __init__(
        self,
        xml_file: str = "",
        robot: str | None = None,
        forward: Literal["x", "-x", "y", "-y"] | None = None,
        keyframe: str | int | bool = True,
        scenery: bool = False,
        min_height: float | None = None,
        max_tilt: float = STEEPEST,
        frame_skip: int | None = None,
        action_scale: float = 1.0,
        reset_noise: float = 0.02,
        render_mode: str | None = None,
    ) -> None:
        if not Path(xml_file).is_file():
            raise InputError(f'the xml_file "{xml_file}" does not exist')
        _check_choices(robot, forward, keyframe, scenery)
        _check_numbers(min_height, max_tilt, frame_skip, action_scale, reset_noise)
        self.fullpath, self.render_mode = str(Path(xml_file).resolve()), render_mode
        self.robot = found = read_robot(Path(self.fullpath), robot, forward, keyframe, scenery)
        self.model = model = copy.copy(found.scene.model)
        self.data = mujoco.MjData(model)
        self.frame_skip = frame_skip or max(1, round(_CONTROL_PERIOD / model.opt.timestep))
        self.metadata = self.metadata | {"render_fps": round(1 / self.dt)}

        own = found.root.links[model.jnt_bodyid]
        level = found.trunk.translation[:2].any(0) & ~found.trunk.translation[2].astype(bool)
        widths = np.diff(model.jnt_qposadr, append=model.nq)
        if min_height is None:
            min_height = LOWEST * found.trunk.height if found.grounded else -math.inf
        self.terms = Walking(
            found.trunk,
            np.flatnonzero(np.repeat(own, widths) & ~level),
            np.flatnonzero(own[model.dof_jntid]),
            found.controls.centre,
            found.controls.reach * action_scale,
            min_height,
            max_tilt,
            self.dt,
        )
        if not self.terms.healthy({"qpos": found.trunk.stance}):
            raise InputError(
                f"min_height is {min_height:g} m, but the robot stands at {found.trunk.height:.3g}"
            )
        self._noise = np.zeros(model.nv)
        for joint in found.root.limbs(model):
            scale = found.trunk.height / 2 if model.jnt_type[joint] == SLIDE else 1
            first = model.jnt_dofadr[joint]
            self._noise[first : first + (3 if model.jnt_type[joint] == BALL else 1)] = (
                reset_noise * scale
            )
        self._arrays = {"qpos": self.data.qpos, "qvel": self.data.qvel}
        size = len(self.terms.positions) + len(self.terms.speeds)
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (size,), np.float64)
        self.action_space = gym.spaces.Box(-1.0, 1.0, (model.nu,), np.float32)
        self._renderer: mujoco.Renderer | None = None

    @property
    def dt(self) -> float:
        return self.model.opt.timestep * self.frame_skip

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, Info]:
        super().reset(seed=seed)
        mujoco.mj_resetData(self.model, self.data)
        self.data.act, self.data.ctrl = self.robot.act, self.terms.centre
        qpos = self.robot.trunk.stance.copy()
        offsets, speeds = self._noise * self.np_random.uniform(-1, 1, (2, self.model.nv))
        mujoco.mj_integratePos(self.model, qpos, offsets, 1)
        self.set_state(qpos, 5 * speeds)
        return self.terms.observation(self._arrays), self._info()

    def set_state(self, qpos: np.ndarray, qvel: np.ndarray) -> None:
        self.data.qpos, self.data.qvel = qpos, qvel
        mujoco.mj_forward(self.model, self.data)

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, Info]:
        terms, arrays = self.terms, self._arrays
        before = terms.landmarks(arrays)
        self.data.ctrl = terms.controls(np.clip(action, -1, 1))
        mujoco.mj_step(self.model, self.data, self.frame_skip)
        healthy = terms.healthy(arrays)
        reward = float(terms.reward(arrays, before, action, healthy))
        return terms.observation(arrays), reward, not healthy, False, self._info()

    def _info(self) -> Info:
        return {"x_position": float(self.terms.position(self._arrays))}

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        if self._renderer is None:
            self.model.vis.global_.offwidth = self.model.vis.global_.offheight = _PICTURE
            self._renderer = mujoco.Renderer(self.model, _PICTURE, _PICTURE)
        camera = mujoco.MjvCamera()
        camera.lookat, camera.elevation = self.data.xipos[self.robot.root.trunk], -20
        camera.distance = 2.5 * self.robot.size.max()
        self._renderer.update_scene(self.data, camera)
        return self._renderer.render()

    def close(self) -> None:
        if self._renderer is not None:
            self._renderer.close()
            self._renderer = None


def _check_choices(robot: object, forward: object, keyframe: object, scenery: object) -> None:
    _require(
        {
            "robot should be the name of a link": isinstance(robot, str | None),
            'forward should be "x", "-x", "y" or "-y"': isinstance(forward, str | None),
            "keyframe should be a name, an index or false": isinstance(keyframe, str | int),
            "scenery should be true or false": isinstance(scenery, bool),
        }
    )


def _check_numbers(
    min_height: object, max_tilt: object, frame_skip: object, scale: object, noise: object
) -> None:
    def within(value: object, low: float, high: float) -> bool:
        return isinstance(value, int | float) and low <= value <= high

    rules = {
        "min_height should be a number": min_height is None or within(min_height, -math.inf, 1e6),
        "max_tilt should be from 1 to 180 degrees": within(max_tilt, 1, 180),
        "frame_skip should be a whole number from 1 to 10,000": frame_skip is None
        or (isinstance(frame_skip, int) and within(frame_skip, 1, 10_000)),
        "action_scale should be a positive number": within(scale, 1e-9, 1e9),
        "reset_noise should be from 0 to 1": within(noise, 0, 1),
    }
    _require(rules)


def _require(rules: dict[str, bool]) -> None:
    for message, valid in rules.items():
        if not valid:
            raise InputError(message)
