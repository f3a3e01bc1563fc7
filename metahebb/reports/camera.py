"""Take pictures of an env, with no display."""

import importlib
import os
import sys
import warnings
from typing import Any

import gymnasium as gym
import mujoco
import numpy as np
from PIL import Image, ImageOps

from metahebb.bodies.drawing import stretched_meshes
from metahebb.errors import InputError, RunError
from metahebb.tasks.models import mujoco_model
from metahebb.tasks.walking.env import WalkEnv

_BACKENDS = {"linux": ("egl", "osmesa", "glfw"), "darwin": ("cgl",)}.get(sys.platform, ("glfw",))
# These cost most of a frame where OpenGL runs in software.
COSTLY_EFFECTS = mujoco.mjtRndFlag.mjRND_SHADOW, mujoco.mjtRndFlag.mjRND_REFLECTION


class Camera:
    """Square pictures. A MuJoCo model is drawn directly, so that the view follows the robot."""

    def __init__(self, env: gym.Env, size: int) -> None:
        self._env, self._size = env, size
        model = mujoco_model(env) if hasattr(env.unwrapped, "fullpath") else None
        self._stage = model and _Stage(model, env.unwrapped, size)

    def shoot(self) -> Image.Image:
        if self._stage:
            return Image.fromarray(self._stage.draw())
        frame = self._env.render()
        if not isinstance(frame, np.ndarray):
            raise InputError('the env gives no picture with render_mode="rgb_array"')
        return ImageOps.pad(Image.fromarray(frame).convert("RGB"), (self._size,) * 2, color="white")

    def close(self) -> None:
        if self._stage:
            self._stage.close()


class _Stage:
    def __init__(self, model: mujoco.MjModel, env: Any, size: int) -> None:
        self._env, self._model, self._data = env, model, env.data
        model.vis.global_.offwidth = model.vis.global_.offheight = size
        model.vis.quality.offsamples = 0
        self._gl = _open_gl(size)
        self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        self._scene, self._view = mujoco.MjvScene(model, 10_000), mujoco.MjrRect(0, 0, size, size)
        for effect in COSTLY_EFFECTS:
            self._scene.flags[effect] = False
        self._camera = mujoco.MjvCamera()
        self._robot = aim(self._camera, env, model, env.data)

    def draw(self) -> np.ndarray:
        model, scene = self._model, self._scene
        self._gl.make_current()
        self._camera.lookat[:] = centre = self._data.subtree_com[self._robot]
        everything = mujoco.mjtCatBit.mjCAT_ALL
        with stretched_meshes(self._env, scene):
            mujoco.mjv_updateScene(
                model, self._data, mujoco.MjvOption(), None, self._camera, everything, scene
            )
        # A plane collides everywhere but is drawn finite, and a good walker leaves it behind.
        for geom in scene.geoms[: scene.ngeom]:
            if geom.type == mujoco.mjtGeom.mjGEOM_PLANE and geom.size[:2].all():
                repeats = model.mat_texrepeat[geom.matid] if geom.matid >= 0 else np.full(2, 10)
                tile = 2 * geom.size[:2] / repeats
                geom.pos[:2] += tile * np.round((centre[:2] - geom.pos[:2]) / tile)
        mujoco.mjr_render(self._view, scene, self._context)
        pixels = np.empty((self._view.height, self._view.width, 3), np.uint8)
        mujoco.mjr_readPixels(pixels, None, self._view, self._context)
        return pixels[::-1]

    def close(self) -> None:
        self._gl.make_current()
        self._context.free()
        self._gl.free()


def aim(camera: mujoco.MjvCamera, env: gym.Env, model: mujoco.MjModel, data: mujoco.MjData) -> int:
    """Stand back so that the robot fills the view. Returns the link to follow."""
    first = int(model.jnt_bodyid[0]) if model.njnt else 0
    robot = env.robot.root.trunk if isinstance(env, WalkEnv) else first
    parts = model.body_rootid[model.geom_bodyid] == model.body_rootid[robot]
    offsets = data.geom_xpos[parts] - data.subtree_com[robot]
    reach = (np.linalg.norm(offsets, axis=1) + model.geom_rbound[parts]).max(initial=0.1)
    camera.distance, camera.elevation = 3.3 * reach, -30
    camera.azimuth = 115  # from straight abeam, the far legs hide behind the torso
    return robot


def _open_gl(size: int) -> Any:
    """A current OpenGL context, from MUJOCO_GL's backend or else the first that works."""
    chosen = os.environ.get("MUJOCO_GL", "").lower()
    for backend in [chosen] if chosen else _BACKENDS:
        try:
            with warnings.catch_warnings(action="ignore"):
                context = importlib.import_module(f"mujoco.{backend}").GLContext(size, size)
                context.make_current()
            return context
        except Exception:  # each backend has its own way to fail
            # PyOpenGL settles on one platform at import, and the next backend needs another.
            os.environ.pop("PYOPENGL_PLATFORM", None)
            for name in [name for name in sys.modules if name.partition(".")[0] == "OpenGL"]:
                del sys.modules[name]
    raise RunError(
        f"video of MuJoCo needs OpenGL, and {f'MUJOCO_GL={chosen}' if chosen else 'no backend'} "
        f"{'does not work' if chosen else 'works'} here; on Debian or Ubuntu: "
        "apt-get install libegl1 libgl1-mesa-dri"
    )
