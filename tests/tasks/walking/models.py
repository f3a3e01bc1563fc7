"""A small robot of boxes, whose every size is known."""

from pathlib import Path

from metahebb.tasks.walking.env import WalkEnv
from tests.helpers import ROOT

DOG = str(ROOT / "envs/dog/dog.xml")
FLOOR = '<geom name="ground" type="plane" size="1 1 1" pos="0 0 -2"/>'
CRATE = '<body name="crate" pos="0 3 1"><freejoint/><geom size=".2"/></body>'
X, Y, Z = (f'<joint type="slide" axis="{axis}"/>' for axis in ("1 0 0", "0 1 0", "0 0 1"))
PITCH = '<joint axis="0 1 0"/>'
SERVOS = "".join(f'<position joint="hip{i}" kp="200" kv="5"/>' for i in range(4))


def table(world="", root="<freejoint/>", motors=SERVOS, top="", trunk="", joint=""):
    """A trunk of 0.8 × 0.4 × 0.1 m, whose centre is 0.35 m above its feet. It is hung at z = 3."""
    legs = "".join(
        f"""<body pos="{x} {y} 0"><joint name="hip{i}" axis="0 1 0" armature=".05" {joint}/>
            <geom type="capsule" fromto="0 0 0 0 0 -.3" size=".05" mass="1"/></body>"""
        for i, (x, y) in enumerate([(0.3, 0.1), (0.3, -0.1), (-0.2, 0.1), (-0.2, -0.1)])
    )
    Path("robot.xml").write_text(
        f"""<mujoco><compiler angle="radian"/>{top}<worldbody>{world}
        <body name="trunk" pos="0 0 3" {trunk}>{root}<geom type="box" size=".4 .2 .05" mass="6"/>
        {legs}</body></worldbody><actuator>{motors}</actuator></mujoco>"""
    )
    return "robot.xml"


def walker(parts=None, **kwargs):
    return WalkEnv(table(**(parts or {})), **kwargs)
