from pathlib import Path

import pytest

from metahebb.errors import InputError
from tests.helpers import plan_for

CRATE = '<body name="crate" pos="0 3 1"><freejoint/><geom size=".2"/></body>'
TABLE = '<body name="table" pos="0 3 1"><geom size=".2"/></body>'
MOTOR = '<motor joint="hip" ctrlrange="-1 1"/>'
X, Z = (f'<joint type="slide" axis="{axis}"/>' for axis in ("1 0 0", "0 0 1"))


def robot(before="", root="<freejoint/>", after="", motor=MOTOR):
    leg = '<body pos=".3 0 0"><joint name="hip"/><geom size=".1"/></body>'
    trunk = f'<body name="trunk" pos="0 0 .5">{root}<geom size=".2"/>{leg}</body>'
    world = f"<worldbody>{before}{trunk}{after}</worldbody>"
    Path("robot.xml").write_text(f"<mujoco>{world}<actuator>{motor}</actuator></mujoco>")
    return "robot.xml"


@pytest.mark.parametrize(
    ("parts", "env", "message"),
    [
        ({"motor": ""}, "Ant-v5", "no actuators"),
        ({"motor": '<motor joint="hip"/>'}, "Ant-v5", "no ctrlrange"),
        ({"before": CRATE}, "Ant-v5", 'belongs to "crate"'),
        ({"before": TABLE}, "Ant-v5", "main_body = 2"),
        ({"root": ""}, "Ant-v5", "fixed to the world"),
        ({"root": Z + X}, "HalfCheetah-v5", "nor a slide along x"),
    ],
)
def test_a_model_that_would_be_measured_wrongly_is_refused(parts, env, message):
    with pytest.raises(InputError, match=message):
        plan_for(robot(**parts), task={"env": env})


def test_a_robot_that_comes_first_is_taken():
    assert plan_for(robot(after=CRATE), task={"env": "Ant-v5"}).spaces.outputs == 1
    assert plan_for(robot(root=X + Z), task={"env": "HalfCheetah-v5"}).spaces.outputs == 1


@pytest.mark.parametrize(("spec", "kwargs"), [("r.URDF", {}), ("Ant-v5", {"xml_file": "r.URDF"})])
def test_urdf_is_named(spec, kwargs):
    Path("r.URDF").write_text('<robot name="r"/>')
    with pytest.raises(InputError, match="convert it to MJCF"):
        plan_for(spec, task={"kwargs": kwargs})
