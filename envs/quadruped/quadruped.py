"""The quadruped of Najarro and Risi (2020): PyBullet's AntBulletEnv-v0 under their protocol.

The reward is the stock env's progress term alone, so a return of 1,000 is about 16.5 m.
"""

import functools
import math
import os
import tempfile
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import gymnasium as gym
import numpy as np

from metahebb import InputError

try:
    import pybullet
    import pybullet_data
    from compact import FEET, JOINTS, compacted
    from pybullet_envs_gymnasium.gym_locomotion_envs import AntBulletEnv
    from pybullet_utils.bullet_client import BulletClient
except ImportError:
    raise InputError(
        'the quadruped needs an extra; in metahebb\'s folder: pip install ".[bullet]"'
    ) from None

DT = 0.0165
SETTLING_STEPS = 40
MOST_BACKWARD_STEPS = 30
LOWEST_TORSO = 0.26
# The model's own names mislead. These are the shins with +x forward.
SHINS = {
    "front_left": "left_ankle_geom",
    "rear_left": "right_ankle_geom",
    "rear_right": "third_ankle_geom",
    "front_right": "fourth_ankle_geom",
}


class _PrivateClient(BulletClient):
    """The stock client joins any Bullet server that is running, and prints as it connects."""

    def __init__(self) -> None:
        self._client, self._pid = pybullet.connect(pybullet.DIRECT), os.getpid()
        self.setPhysicsEngineParameter(deterministicOverlappingPairs=1)


def stock_env(shins: dict[str, float], render_mode: str | None = None) -> Any:
    """AntBulletEnv, loaded from pybullet's own model with these factors on its shins' lengths."""
    model = ElementTree.parse(Path(pybullet_data.getDataPath(), "mjcf", "ant.xml"))
    for leg, factor in shins.items():
        (geom,) = model.findall(f".//geom[@name='{SHINS[leg]}']")
        geom.set("fromto", " ".join(str(factor * float(x)) for x in geom.attrib["fromto"].split()))
    env = AntBulletEnv(render_mode)
    env._p = _PrivateClient()
    env._cam_pitch, env._cam_dist = -60, 2.4  # from the stock angle, the torso hides the far legs
    env.physicsClientId, env.ownsPhysicsClient = env._p._client, True
    with tempfile.TemporaryDirectory() as folder:
        env.robot.model_xml = str(Path(folder, "ant.xml"))
        model.write(env.robot.model_xml)
        env.reset(seed=0)  # loads the model. Only later resets count the floor among its parts
    return env


class Stock:
    """The stock env's own `reset` and `step`."""

    def __init__(self, env: Any) -> None:
        self._env = env

    def settle(self, seed: int) -> np.ndarray:
        self._env.reset(seed=seed)
        for _ in range(SETTLING_STEPS):
            observation, *_ = self.step(np.zeros(8))
        return observation

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, float, float]:
        """The observation, the progress, and the torso's x and height."""
        observation = self._env.step(action)[0]
        x, _, z = self._env.robot.body_real_xyz
        return observation, self._env.rewards[1], x, z


def _read(robot: int, joints: list[int], client: int) -> tuple[Any, Any, Any]:
    return (
        pybullet.getBasePositionAndOrientation(robot, client),
        pybullet.getBaseVelocity(robot, client),
        pybullet.getJointStates(robot, joints, client),
    )


@functools.lru_cache(16)
def _settler(shins: tuple[float, ...]) -> Any:
    return stock_env(dict(zip(SHINS, shins, strict=True)))


@functools.lru_cache(256)
def _start(shins: tuple[float, ...], seed: int) -> tuple[Any, ...]:
    """The stock env's observation, contacts and state once it has settled."""
    env = _settler(shins)
    observation, robot = Stock(env).settle(seed), env.robot
    joints = [joint.jointIndex for joint in robot.ordered_joints]
    state = _read(robot.objects[0], joints, env.physicsClientId)
    return observation, robot.feet_contact.tolist(), *state


class Lean:
    """The same observation in six calls to Bullet, where the stock step makes 50.

    It takes over the env's world for a compact copy of the robot. The torso stands in for the mean
    position of the robot's parts, and a start is settled once in a process and then copied.
    """

    def __init__(self, env: Any, shins: dict[str, float]) -> None:
        robot, self._shins, self._client = env.robot, tuple(shins.values()), env.physicsClientId
        ((self._floor, _),) = env.ground_ids
        joints = robot.ordered_joints
        self._torque = robot.power * joints[0].power_coef
        self._ranges = [(j.get_mid_point(), 2 / (j.upperLimit - j.lowerLimit)) for j in joints]
        # The stock mean includes the floor, which stays at the origin.
        self._share = 1 - 1 / len(robot.parts)
        self._height, self._target = robot.initial_z, robot.walk_target_x
        self._touching, self._range = [0.0] * 4, 0.0
        self._robot = compacted(robot.objects[0], self._client)
        self._clean = pybullet.saveState(self._client)

    def settle(self, seed: int) -> np.ndarray:
        observation, self._touching, pose, velocity, joints = _start(self._shins, seed)
        client = self._client
        pybullet.restoreState(self._clean, physicsClientId=client)  # forgets the old contacts
        pybullet.resetBasePositionAndOrientation(self._robot, *pose, client)
        pybullet.resetBaseVelocity(self._robot, *velocity, client)
        for index, (angle, speed, *_) in enumerate(joints):
            pybullet.resetJointState(self._robot, index, angle, speed, client)
        self._range = math.hypot(self._target - self._share * pose[0][0], self._share * pose[0][1])
        return observation

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, float, float]:
        robot, client = self._robot, self._client
        torques = [self._torque * share for share in action.tolist()]
        pybullet.setJointMotorControlArray(
            robot, JOINTS, pybullet.TORQUE_CONTROL, forces=torques, physicsClientId=client
        )
        pybullet.stepSimulation(client)
        ((x, y, z), turn), ((vx, vy, vz), _), joints = _read(robot, JOINTS, client)
        roll, pitch, yaw = pybullet.getEulerFromQuaternion(turn)
        ahead, aside = self._target - self._share * x, -self._share * y
        bearing, cos, sin = math.atan2(aside, ahead) - yaw, math.cos(yaw), math.sin(yaw)
        values = [z - self._height, math.sin(bearing), math.cos(bearing)]
        values += 0.3 * (cos * vx + sin * vy), 0.3 * (cos * vy - sin * vx), 0.3 * vz, roll, pitch
        for (middle, scale), joint in zip(self._ranges, joints, strict=True):
            values += scale * (joint[0] - middle), 0.1 * joint[1]
        values += self._touching  # as in the stock env, these lag by a step
        if max(values) > 5 or min(values) < -5:
            values = np.clip(values, -5, 5).tolist()
        links = {c[3] for c in pybullet.getContactPoints(robot, self._floor, -2, -2, client)}
        self._touching = [float(foot in links) for foot in FEET]
        before, self._range = self._range, math.hypot(ahead, aside)
        return np.array(values, np.float32), (before - self._range) / DT, x, z


class Quadruped(gym.Env):
    """Each leg's argument is a factor on its shin's length.

    `lean`, `substeps` and `grace` are for training. The stock env cuts a step into 4 timesteps, and
    the paper lets no episode end in its first 200 steps.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 60}  # noqa: RUF012
    dt = DT

    def __init__(
        self,
        front_left: float = 1.0,
        rear_left: float = 1.0,
        rear_right: float = 1.0,
        front_right: float = 1.0,
        lean: bool = False,
        substeps: int | None = None,
        grace: int = 200,
        render_mode: str | None = None,
    ) -> None:
        shins = dict(zip(SHINS, (front_left, rear_left, rear_right, front_right), strict=True))
        if min(shins.values()) <= 0:
            raise InputError("the factor on a shin's length must be above 0")
        if substeps is not None and substeps < 1:
            raise InputError("substeps must be 1 or more")
        self.stock, self.render_mode = stock_env(shins, render_mode), render_mode
        if substeps is not None:
            world = self.stock.scene.cpp_world
            world.frame_skip, world.timestep = substeps, DT / substeps
            world.clean_everything()  # applies them
        self.observation_space = self.stock.observation_space
        self.action_space = self.stock.action_space
        self._grace = grace
        self._robot = Lean(self.stock, shins) if lean else Stock(self.stock)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._age = self._backward = 0
        start = int(self.np_random.integers(2**31)) if seed is None else seed
        return self._robot.settle(start), {}

    def step(self, action: np.ndarray) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, progress, x, z = self._robot.step(action)
        self._age += 1
        mortal = self._age > self._grace
        self._backward = self._backward + 1 if mortal and progress < 0 else 0
        ended = mortal and (z <= LOWEST_TORSO or self._backward > MOST_BACKWARD_STEPS)
        return observation, progress, bool(ended), False, {"x_position": x}

    def render(self) -> Any:
        return self.stock.render()

    def close(self) -> None:
        self.stock.close()
