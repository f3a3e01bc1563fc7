"""PyBullet's own AntBulletEnv, with shins of any length. Only this file needs pybullet."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import gymnasium as gym
from protocol import DT

from metahebb import InputError

# The model's own names mislead. With +x forward: front left, rear left, rear right, front right.
_SHINS = ("left_ankle_geom", "right_ankle_geom", "third_ankle_geom", "fourth_ankle_geom")


class MissingBullet(gym.error.DependencyNotInstalled, InputError):
    """Training goes on without scores. Anything else stops, with this message alone."""


def stock_env(shins: Sequence[float], substeps: int | None, render_mode: str | None) -> Any:
    """Loaded from pybullet's own model, with these factors on its shins' lengths."""
    try:
        import pybullet
        import pybullet_data
        from pybullet_envs_gymnasium.gym_locomotion_envs import AntBulletEnv
        from pybullet_utils.bullet_client import BulletClient
    except ImportError:
        raise MissingBullet(
            'the quadruped needs an extra; in metahebb\'s folder: pip install ".[bullet]"'
        ) from None

    class PrivateClient(BulletClient):
        """The stock client joins any Bullet server that is running, and prints as it connects."""

        def __init__(self) -> None:
            self._client, self._pid = pybullet.connect(pybullet.DIRECT), os.getpid()
            self.setPhysicsEngineParameter(deterministicOverlappingPairs=1)

    model = ElementTree.parse(Path(pybullet_data.getDataPath(), "mjcf", "ant.xml"))
    for name, factor in zip(_SHINS, shins, strict=True):
        (geom,) = model.findall(f".//geom[@name='{name}']")
        geom.set("fromto", " ".join(str(factor * float(x)) for x in geom.attrib["fromto"].split()))
    env = AntBulletEnv(render_mode)
    env._p = PrivateClient()
    env._cam_pitch, env._cam_dist = -60, 2.4  # from the stock angle, the torso hides the far legs
    env.physicsClientId, env.ownsPhysicsClient = env._p._client, True
    with tempfile.TemporaryDirectory() as folder:
        env.robot.model_xml = str(Path(folder, "ant.xml"))
        model.write(env.robot.model_xml)
        env.reset(seed=0)  # loads the model. Only later resets count the floor among its parts
    if substeps is not None:
        world = env.scene.cpp_world
        world.frame_skip, world.timestep = substeps, DT / substeps
        world.clean_everything()  # applies them
    return env
