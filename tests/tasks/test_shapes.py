import mujoco
import numpy as np
import pytest

from metahebb.tasks.shapes import extent


@pytest.mark.parametrize("shape", ["sphere", "capsule", "cylinder", "ellipsoid", "box", "mesh"])
def test_the_lowest_point_is_where_mujoco_finds_the_floor(shape):
    mesh = 'mesh="m"' if shape == "mesh" else ""
    model = mujoco.MjModel.from_xml_string(f"""<mujoco>
        <asset><mesh name="m" vertex="0 0 0  .3 0 0  0 .2 0  0 0 .1  .2 .2 .2"/></asset>
        <worldbody><geom type="plane" size="1 1 1"/><body pos="0 0 1" euler="20 130 40"><freejoint/>
        <geom type="{shape}" size=".1 .2 .3" {mesh}/></body></worldbody></mujoco>""")
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    distance = mujoco.mj_geomDistance(model, data, 0, 1, 9, None)
    assert extent(model, data, np.array([1]))[0, 2] == pytest.approx(distance)
