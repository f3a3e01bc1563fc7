from pathlib import Path

import mujoco
import numpy as np
import pytest

from metahebb.bodies.editing import BodyEditor
from metahebb.config import Edit
from metahebb.config.specs import load_config
from tests.bodies.robots import Robot, assert_same_mechanics, edited


@pytest.mark.parametrize(
    ("geom", "changes"),
    [
        ("fourth_ankle_geom", {"0.0 0.0 0.0 0.4 -0.4 0.0": "0 0 0 0.1 -0.1 0"}),
        (
            "left_leg_geom",
            {
                '0.2 0.2 0.0" name="left_leg_geom': '0.05 0.05 0" name="left_leg_geom',
                '<body pos="0.2 0.2 0">': '<body pos="0.05 0.05 0">',
            },
        ),
    ],
)
def test_a_scaled_limb_equals_a_rewritten_file(geom, changes):
    env = edited("Ant-v5", Edit("limb", geom, 0.25))
    text = Path(env.fullpath).read_text()
    for old, new in changes.items():
        assert text.count(old) == 1
        text = text.replace(old, new)
    expected = mujoco.MjModel.from_xml_string(text)
    assert_same_mechanics(env.model, expected)
    data = mujoco.MjData(expected)
    for model, state in ((expected, data), (env.model, env.data)):
        state.ctrl[:] = 0.3
        mujoco.mj_step(model, state, 80)
    np.testing.assert_allclose(env.data.qpos, data.qpos, atol=1e-5)


@pytest.mark.parametrize(("body", "side"), [("front-right", -1), ("front-left", 1)])
def test_the_ants_damaged_legs_are_where_their_names_say(body, side):
    (edit,) = load_config("ant").task.bodies[body].edits
    env = edited("Ant-v5")
    mujoco.mj_forward(env.model, env.data)
    assert np.sign(env.data.geom(edit.target).xpos[:2]).tolist() == [1, side]


def test_the_cheetahs_other_limbs_keep_their_mass():
    stock, cut = (edited("HalfCheetah-v5", *e).model for e in ([], [Edit("limb", "bshin", 0.5)]))
    changed = ~np.isclose(stock.body_mass, cut.body_mass)
    assert np.flatnonzero(changed).tolist() == [stock.body("bshin").id]


def test_a_limb_scales_the_length_and_mass_that_the_env_gave_it():
    def leg(length, density):
        return f"""<mujoco><worldbody><body><joint/>
            <geom name="shin" type="cylinder" size=".1" fromto="0 0 0 0 0 -{length}"
                  density="{density}"/>
            <body pos="0 0 -{length}"><joint/><geom size=".1"/></body></body>
            </worldbody></mujoco>"""

    env, grown = Robot(leg(1, 1000)), mujoco.MjModel.from_xml_string(leg(3, 2000))
    for field in ("body_mass", "body_inertia", "body_ipos", "body_pos", "geom_size", "geom_pos"):
        getattr(env.model, field)[:] = getattr(grown, field)
    BodyEditor().apply(env, (Edit("limb", "shin", 0.5),))
    assert_same_mechanics(env.model, mujoco.MjModel.from_xml_string(leg(1.5, 2000)))


def test_drawn_limbs_do_not_read_the_file_again():
    env, editor = Robot(Path(edited("Hopper-v5").fullpath).read_text()), BodyEditor()
    editor.apply(env, (Edit("limb", "leg_geom", 0.5),))
    Path(env.fullpath).unlink()
    editor.apply(env, (Edit("limb", "leg_geom", 0.8),))
    assert env.model.geom("leg_geom").size[1] == pytest.approx(0.25 * 0.8)


def test_a_file_with_a_suffix_in_capitals_keeps_its_includes():
    Path("in").mkdir()
    Path("in/leg.xml").write_text('<mujoco><geom type="capsule" size=".1 .4"/></mujoco>')
    Path("in/R.XML").write_text(
        '<mujoco><worldbody><body><joint/><include file="leg.xml"/></body></worldbody></mujoco>'
    )
    env = Robot("<mujoco/>")
    env.fullpath, env.model = "in/R.XML", mujoco.MjModel.from_xml_path("in/R.XML")
    env.data = mujoco.MjData(env.model)
    BodyEditor().apply(env, (Edit("limb", 0, 0.5),))
    assert env.model.geom_size[0, 1] == 0.2
