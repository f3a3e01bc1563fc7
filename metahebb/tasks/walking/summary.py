"""What was read from a robot's model, as data that `check` can print."""

from collections import Counter
from typing import TypedDict

import mujoco
import numpy as np

from metahebb.tasks.walking.env import WalkEnv


class Summary(TypedDict):
    trunk: str
    root: str
    forward: str
    size: list[float]  # length, width and height
    mass: float
    pose: str
    height: float
    floor: str
    left_out: list[str]
    min_height: float | None
    max_tilt: float
    frame_skip: int
    rate: float
    controls: dict[str, int]  # how many there are of each kind
    links: list[str]
    joints: list[str]
    motors: list[str]
    centre: list[float]
    reach: list[float]


def summary(env: WalkEnv) -> Summary:
    robot, model, terms = env.robot, env.model, env.terms
    root = robot.root

    def name(kind: str, index: int) -> str:
        return getattr(model, kind)(index).name or str(index)

    kinds = [mujoco.mjtJoint(model.jnt_type[joint]).name[6:].lower() for joint in root.joints]
    keyed = robot.keyframe is not None
    source = f'keyframe "{name("key", robot.keyframe or 0)}"' if keyed else "the model's own"
    placed = ", put on the floor" if robot.grounded else ""
    return Summary(
        trunk=name("body", root.trunk),
        root="free" if root.free else f"planar ({', '.join(kinds)})",
        forward=robot.forward,
        size=robot.size.tolist(),
        mass=float(model.body_mass[root.links].sum()),
        pose=source + (", settled on the floor" if robot.settled and placed else placed),
        height=robot.trunk.height,
        floor=robot.scene.floor,
        left_out=list(robot.scene.left_out),
        min_height=terms.min_height if np.isfinite(terms.min_height) else None,
        max_tilt=terms.max_tilt,
        frame_skip=env.frame_skip,
        rate=1 / env.dt,
        controls=dict(Counter(robot.controls.kinds)),
        links=[name("body", link) for link in np.flatnonzero(root.links).tolist()],
        joints=[name("joint", joint) for joint in root.limbs(model)],
        motors=list(robot.controls.names),
        centre=terms.centre.tolist(),
        reach=terms.reach.tolist(),
    )
