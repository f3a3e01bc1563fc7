"""The quadruped in 8 links, where Bullet's MJCF importer makes 20, and a step pays for each.

The importer adds a massless link for each joint, and keeps the torso's four stubs apart from it.
Every mass, inertia and limit here is read from the imported robot.
"""

import math
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pybullet

JOINTS, FEET = list(range(8)), [1, 3, 5, 7]
_LINKS_IN_A_LEG, _LIMB_RADIUS, _TORSO_RADIUS = 5, 0.08, 0.25


def compacted(robot: int, client: int) -> int:
    """Put the compact robot in the place of the imported one.

    Its limbs pass through one another, but their joints' limits keep them apart.
    """
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "quadruped.urdf")
        file.write_text(_urdf(robot, client))
        pybullet.removeBody(robot, client)
        flags = pybullet.URDF_USE_INERTIA_FROM_FILE
        robot = pybullet.loadURDF(str(file), flags=flags, physicsClientId=client)
    pybullet.setJointMotorControlArray(  # a new joint has a brake on it
        robot, JOINTS, pybullet.VELOCITY_CONTROL, forces=[0] * 8, physicsClientId=client
    )
    return robot


def _urdf(robot: int, client: int) -> str:
    def dynamics(link: int) -> list[Any]:
        """The mass, friction, inertia and centre."""
        return [np.array(value) for value in pybullet.getDynamicsInfo(robot, link, client)[:4]]

    mass, friction, inertia, origin = dynamics(-1)
    shapes = f'<collision><geometry><sphere radius="{_TORSO_RADIUS}"/></geometry></collision>'
    legs = ""
    for stub in range(0, 4 * _LINKS_IN_A_LEG, _LINKS_IN_A_LEG):
        own_mass, _, own_inertia, centre = dynamics(stub)
        # The parallel-axis theorem. The four stubs' products of inertia cancel.
        inertia = inertia + own_inertia + own_mass * (centre @ centre - centre**2)
        mass, shapes, parent = mass + own_mass, shapes + _capsule(centre), "torso"
        for joint in (stub + 1, stub + 3):
            info, limb = pybullet.getJointInfo(robot, joint, client), dynamics(joint + 1)
            legs += _link(f"limb{joint}", _capsule(limb[3]), *limb)
            legs += f"""<joint name="joint{joint}" type="revolute">
                <parent link="{parent}"/><child link="limb{joint}"/>
                <origin xyz="{_words(2 * centre)}"/><axis xyz="{_words(info[13])}"/>
                <limit lower="{info[8]}" upper="{info[9]}"/></joint>"""
            parent, centre = f"limb{joint}", limb[3]
    torso = _link("torso", shapes, mass, friction, inertia, origin)
    return f'<robot name="quadruped">{torso}{legs}</robot>'


def _link(name: str, shapes: str, mass: Any, friction: Any, inertia: Any, centre: Any) -> str:
    return f"""<link name="{name}">{shapes}
        <contact><lateral_friction value="{friction}"/></contact>
        <inertial><origin xyz="{_words(centre)}"/><mass value="{mass}"/>
        <inertia ixx="{inertia[0]}" iyy="{inertia[1]}" izz="{inertia[2]}" ixy="0" ixz="0" iyz="0"/>
        </inertial></link>"""


def _capsule(centre: np.ndarray) -> str:
    """A level limb from its link's origin to twice `centre`."""
    turn = _words([0, math.pi / 2, math.atan2(centre[1], centre[0])])
    return f"""<collision><origin xyz="{_words(centre)}" rpy="{turn}"/><geometry>
        <capsule radius="{_LIMB_RADIUS}" length="{2 * np.linalg.norm(centre)}"/>
        </geometry></collision>"""


def _words(values: Any) -> str:
    return " ".join(map(str, values))
