import itertools

import mujoco
import numpy as np
import pytest

from metahebb.physics import unsupported
from metahebb.physics.approximation import Approximation
from metahebb.physics.collision import BOX, CAPSULE, SPHERE, candidate_pairs

CORNERS = np.array(list(itertools.product((-1, 1), repeat=3)))
BALL = (points := np.random.default_rng(0).normal(size=(400, 3))) / np.linalg.norm(points, axis=1)[
    :, None
]
MESHES = {
    BOX: CORNERS * [0.2, 0.1, 0.05],
    SPHERE: 0.1 * BALL,
    CAPSULE: np.vstack([0.1 * BALL, 0.1 * BALL + [0.3, 0.2, 0.1]]),
}


def robot(geom, vertices=CORNERS, joint=""):
    return mujoco.MjModel.from_xml_string(f"""<mujoco>
        <option cone="elliptic" impratio="100" iterations="1"/>
        <asset><mesh name="m" vertex="{" ".join(map(str, vertices.ravel()))}"/></asset>
        <worldbody><geom type="plane" size="1 1 1"/><body pos="0 0 1"><freejoint/><geom size=".1"/>
          <body><joint/><geom size=".1"/><body><joint {joint}/>
          <geom name="foot" pos=".1 0 -.2" condim="6" {geom}/>
        </body></body></body></worldbody></mujoco>""")


def clearance(model, quat):
    data = mujoco.MjData(model)
    data.qpos[3:7] = quat
    mujoco.mj_kinematics(model, data)
    return mujoco.mj_geomDistance(model, data, 0, 3, 9, None)


@pytest.mark.parametrize("shape", MESHES)
def test_a_mesh_becomes_the_shape_that_it_was_made_from(shape):
    model = robot('type="mesh" mesh="m" euler="10 20 30"', MESHES[shape] + 0.05)
    near = Approximation(model)(model)
    assert unsupported(model) and unsupported(near) is None and near.geom_type[3] == shape
    assert np.array_equal(near.body_inertia, model.body_inertia)
    for quat in np.random.default_rng(1).normal(size=(20, 4)):
        assert clearance(near, quat) == pytest.approx(clearance(model, quat), abs=0.005)
    pairs = candidate_pairs(near).tolist()
    assert [0, 3] in pairs and ([1, 3] in pairs) == (shape != BOX)


def test_a_wheel_keeps_its_radius():
    model = robot('type="cylinder" size=".2 .02" zaxis="0 1 0"', joint='axis="0 1 0"')
    near = Approximation(model)(model)
    assert clearance(near, [1, 0, 0.5, 0]) == pytest.approx(clearance(model, [1, 0, 0.5, 0]))


def test_a_covered_model_is_left_alone():
    model = mujoco.MjModel.from_xml_string(
        '<mujoco><worldbody><body><joint/><geom size="1"/></body></worldbody></mujoco>'
    )
    assert Approximation(model)(model) is model and not Approximation(model).changes
