import mujoco
import numpy as np
import pytest

from metahebb.bodies.stretching import stretch_limbs
from metahebb.config import Edit
from tests.bodies.robots import Robot, assert_same_mechanics, edited


def test_the_foot_follows_a_shortened_shin():
    envs = edited("Hopper-v5"), edited("Hopper-v5", Edit("limb", "leg_geom", 0.5))
    for env in envs:
        mujoco.mj_forward(env.model, env.data)
    rise = [
        envs[1].data.joint(j).xanchor - envs[0].data.joint(j).xanchor
        for j in ("leg_joint", "foot_joint")
    ]
    np.testing.assert_allclose(rise, [[0, 0, 0], [0, 0, 0.25]], atol=1e-9)


def test_a_limb_in_a_frame_with_declared_inertia():
    def arm(length):
        mass, sides = 8 * length, np.array([length, 0.1, 0.2])
        inertia = " ".join(map(str, mass / 12 * ((sides**2).sum() - sides**2)))
        return f"""<mujoco><worldbody><body><joint/>
            <inertial pos="{length / 2} 0 0" mass="{mass}" diaginertia="{inertia}"/>
            <frame euler="0 0 90">
              <geom type="box" pos="0 {-length / 2} 0" size="0.05 {length / 2} 0.1"/>
              <body pos="0 {-length} 0"><joint/><geom size="0.1"/></body>
            </frame></body></worldbody></mujoco>"""

    spec = mujoco.MjSpec.from_string(arm(1))
    found = stretch_limbs(spec, spec.compile(), {0: 0.5})
    expected = mujoco.MjModel.from_xml_string(arm(0.5))
    for model in (found, expected):
        model.body_inertia.sort(1)
    assert_same_mechanics(found, expected)


def calf(first, second):
    """As Menagerie writes one: a declared mass, unnamed capsules, and a mesh to look at."""
    return f"""<mujoco><asset><mesh name="skin" vertex="0 0 0 .1 0 0 0 .1 0 0 0 -.4"/></asset>
        <worldbody><body><joint/><inertial pos="0 0 -.2" mass="2" diaginertia=".1 .1 .01"/>
          <geom type="capsule" size=".01" group="3" fromto="{first}"/>
          <geom type="capsule" size=".01" group="3" fromto="{second}"/>
          <geom name="foot" size=".02" group="3" pos="0 0 -.4"/>
          <geom type="mesh" mesh="skin" group="2" contype="0" conaffinity="0"/>
        </body></worldbody></mujoco>"""


@pytest.mark.parametrize(
    "rods",
    [("0 0 0 0 0 -.1", "0 0 -.1 0 0 -.4"), ("0 0 0 0 0 -.4", "0 .1 0 0 .1 -.4")],
    ids=["end to end", "side by side"],
)
def test_halving_every_rod_halves_the_link(rods):
    model = Robot(calf(*rods), Edit("limb", 0, 0.5), Edit("limb", 1, 0.5)).model
    assert model.body_mass[1] == pytest.approx(1)
    np.testing.assert_allclose(model.body_ipos[1], [0, 0, -0.1], atol=1e-12)
    np.testing.assert_allclose(model.geom("foot").pos, [0, 0, -0.2], atol=1e-12)
    stock = Robot(calf(*rods)).model
    np.testing.assert_allclose(model.geom_pos[:2, 2], stock.geom_pos[:2, 2] / 2)
    assert model.geom_group.tolist() == [2, 2, 2, 5]  # the mesh would hide the injury


def test_one_rod_takes_only_its_share_of_a_declared_mass():
    model = Robot(calf("0 0 0 0 0 -.1", "0 0 -.1 0 0 -.4"), Edit("limb", 0, 0.5)).model
    assert model.body_mass[1] == pytest.approx(2 * 0.35 / 0.4)
