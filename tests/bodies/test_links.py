import mujoco
import numpy as np
import pytest

from metahebb.bodies.editing import BodyEditor
from metahebb.config import Edit
from metahebb.errors import InputError
from tests.bodies.robots import Robot, assert_same_mechanics, edited


def leg(k, mesh='contype="0" conaffinity="0"'):
    """A shin that is `k` times its length, with a declared mass and parts of every kind."""
    mass, sides = 2 * k, np.array([0.1, 0.2, 0.4 * k])
    inertia = " ".join(map(str, mass / 12 * ((sides**2).sum() - sides**2)))
    return f"""<mujoco><asset><mesh name="skin" vertex="0 0 0 .02 0 0 0 .02 0 0 0 -.4"/></asset>
      <worldbody><body pos="0 0 -1.1"><geom type="box" size="3 3 .1"/><geom size=".01"/></body>
      <body name="shin" euler="0 20 0"><joint type="slide"/><joint axis="0 1 0" pos="0 0 .1"/>
        <inertial pos="0 0 {0.1 - 0.2 * k}" mass="{mass}" diaginertia="{inertia}"/>
        <geom name="bone" type="capsule" size=".02" fromto="0 0 .1 .05 0 {0.1 - 0.2 * k}"/>
        <geom type="cylinder" size=".02" fromto=".05 0 {0.1 - 0.2 * k} 0 0 {0.1 - 0.4 * k}"/>
        <geom type="box" size=".03 .02 {0.1 * k}" pos="0 0 {0.1 - 0.1 * k}"/>
        <geom type="ellipsoid" size=".03 .02 {0.05 * k}" pos="0 0 {0.1 - 0.3 * k}"/>
        <geom name="heel" size=".04" pos="0 0 {0.1 - 0.4 * k}"/>
        <site pos="0 .01 {0.1 - 0.4 * k}"/>
        <body name="toe" pos="0 .05 {0.1 - 0.4 * k}"><joint/><geom size=".01"/>
          <geom name="skin" type="mesh" mesh="skin" pos="0 .1 .3" mass="0" {mesh}/></body>
      </body></worldbody></mujoco>"""


@pytest.mark.parametrize("factor", [0.5, 2])
def test_a_stretched_link_equals_a_rewritten_file(factor):
    env = Robot(leg(1))
    del env.fullpath
    BodyEditor().apply(env, (Edit("limb", "shin", factor),))
    found, expected = env.model, mujoco.MjModel.from_xml_string(leg(factor))
    for field in ("site_pos", "geom_aabb", "geom_rbound", "dof_invweight0"):
        np.testing.assert_allclose(getattr(found, field), getattr(expected, field), atol=1e-9)
    states = mujoco.MjData(found), mujoco.MjData(expected)
    for model, data in zip((found, expected), states, strict=True):
        mujoco.mj_step(model, data, 400)  # it falls on a slab, which it meets through its boxes
        assert data.ncon
    np.testing.assert_allclose(states[0].qpos, states[1].qpos, atol=1e-6)
    for model in (found, expected):
        model.body_inertia.sort(1)
    assert_same_mechanics(found, expected)


def test_a_mesh_that_collides_ends_where_the_stretched_one_would():
    def lowest(env):
        env.reset()
        model, data, geom = env.model, env.data, env.model.geom("skin").id
        world = model.mesh_vert @ data.geom_xmat[geom].reshape(3, 3).T + data.geom_xpos[geom]
        return ((world - data.body("toe").xpos) @ data.body("toe").xmat.reshape(3, 3))[:, 2].min()

    xml = leg(1, mesh="").replace('pos="0 .1 .3"', "")
    assert lowest(Robot(xml)) == pytest.approx(-0.4)
    assert lowest(Robot(xml, Edit("limb", "toe", 0.5))) == pytest.approx(-0.2, abs=1e-3)


@pytest.mark.parametrize(
    ("kind", "value", "part"),
    [("motor", 0.5, "foot_joint"), ("lock", None, "foot_joint"), ("friction", 0.1, "foot_geom")],
)
def test_a_link_stands_for_its_parts(kind, value, part):
    ends = []
    for edits in [Edit(kind, "foot", value)], [Edit(kind, part, value)], []:
        env = edited("Hopper-v5", *edits)
        env.data.ctrl = 0.5
        mujoco.mj_step(env.model, env.data, 200)
        ends.append(env.data.qpos.tolist())
    assert ends[0] == ends[1] != ends[2]


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("bone", 'shares its link with others.*name its link, "shin"'),
        ("skin", 'is a mesh.*name its link, "toe"'),
        ("world", "has no length"),
    ],
)
def test_what_cannot_be_stretched_is_refused(target, message):
    env = Robot(leg(1))
    del env.fullpath
    with pytest.raises(InputError, match=message):
        BodyEditor().apply(env, (Edit("limb", target, 0.5),))
