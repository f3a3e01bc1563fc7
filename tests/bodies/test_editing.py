from pathlib import Path

import gymnasium as gym
import mujoco
import numpy as np
import pytest

from metahebb.bodies.editing import BodyEditor
from metahebb.bodies.limbs import scale_limbs
from metahebb.bodies.schedule import sample, spliced, stages
from metahebb.config import Body, Edit, Range
from metahebb.config.specs import load_config
from metahebb.errors import InputError
from tests.helpers import plan_for, toy


def edited(name, *edits):
    env = gym.make(name)
    BodyEditor().apply(env, edits)
    return env.unwrapped


def assert_same_mechanics(found, expected):
    for field in ("body_mass", "body_inertia", "body_ipos", "body_pos", "geom_size", "geom_pos"):
        np.testing.assert_allclose(getattr(found, field), getattr(expected, field), atol=1e-9)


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

    found = scale_limbs(mujoco.MjSpec.from_string(arm(1)), [(0, 0.5)])
    expected = mujoco.MjModel.from_xml_string(arm(0.5))
    for model in (found, expected):
        model.body_inertia.sort(1)
    assert_same_mechanics(found, expected)


def test_the_cheetahs_other_limbs_keep_their_mass():
    stock, cut = (edited("HalfCheetah-v5", *e).model for e in ([], [Edit("limb", "bshin", 0.5)]))
    changed = ~np.isclose(stock.body_mass, cut.body_mass)
    assert np.flatnonzero(changed).tolist() == [stock.body("bshin").id]


def test_each_other_edit_has_its_physical_effect():
    def after(*edits, steps=20):
        env = edited("Ant-v5", *edits)
        env.reset(seed=0)
        start = env.data.qpos.copy()
        for step in range(steps):
            env.step(np.full(8, (-1) ** (step // 3) * 0.5))
        return env, env.data.qpos - start

    stock, _ = after()
    np.testing.assert_allclose(
        after(Edit("motor", "hip_1", 0.2))[0].data.actuator_force[1:4], [0.5, 0.1, 0.5]
    )
    assert abs(after(Edit("lock", "hip_1"), steps=3)[1][7]) < 0.005 < abs(after(steps=3)[1][7]) / 50
    heavy = after(Edit("mass", None, 2))[0].model
    np.testing.assert_allclose(heavy.body_subtreemass, 2 * stock.model.body_subtreemass)
    assert after(Edit("friction", None, 0.1))[0].model.geom_friction[:, 0].max() == 0.1
    np.testing.assert_allclose(after(Edit("gravity", None, 2))[0].model.opt.gravity, [0, 0, -19.62])
    uphill = after(Edit("slope", None, 30))[0].model.opt.gravity
    np.testing.assert_allclose(uphill, [-9.81 / 2, 0, -9.81 * 3**0.5 / 2])


def test_edits_are_undone_and_the_envs_own_changes_kept():
    env, editor = gym.make("Hopper-v5"), BodyEditor()
    model = env.unwrapped.model
    model.dof_damping[3] = 7
    before = model.body_mass.copy()
    editor.apply(env, (Edit("limb", "leg_geom", 0.5),))
    assert model.dof_damping[3] == 7 and model.body_mass.sum() < before.sum()
    editor.apply(env, ())
    np.testing.assert_array_equal(model.body_mass, before)


@pytest.mark.parametrize(
    ("spec", "body", "message"),
    [
        (
            "Hopper-v5",
            {"edits": [Edit("limb", "leg", 2)]},
            'unknown geom "leg".*thigh_geom, leg_geom',
        ),
        ("Hopper-v5", {"edits": [Edit("lock", "knee")]}, "unknown joint.*foot_joint"),
        ("Hopper-v5", {"edits": [Edit("limb", "floor", 2)]}, "is a plane"),
        ("Hopper-v5", {"edits": [Edit("blind", 11)]}, "from 0 to 10"),
        ("CartPole-v1", {"edits": [Edit("mass", None, 2)]}, "needs a Gymnasium MujocoEnv"),
        (toy("Target"), {"kwargs": {"size": 2}}, "has 2 observations"),
        ("Hopper-v5", {"kwargs": {"terminate_when_unhealthy": "False"}}, "remove the quotes"),
        (toy("Target"), {"kwargs": {"gaol": 2}}, 'did you mean "goal"'),
    ],
)
def test_bad_bodies_are_refused(spec, body, message):
    with pytest.raises(InputError, match=f'body "odd": .*{message}'):
        plan_for(spec, task={"bodies": {"odd": body}})


def test_ranges_are_drawn_from_the_seed():
    body = Body(edits=(Edit("mass", None, Range(1, 2)),), kwargs={"n": {"low": 1, "high": 3}})
    drawn = [sample(body, seed) for seed in range(50)]
    assert drawn[0] == sample(body, 0)
    assert {each.kwargs["n"] for each in drawn} == {1, 2, 3}
    assert len({each.edits[0].value for each in drawn if 1 <= each.edits[0].value <= 2}) == 50


def test_a_spliced_body_swaps_its_edits():
    body = spliced(Body(edits=(Edit("lock", "a"),)), Body(edits=(Edit("lock", "b"),)), 9)
    assert {step: [e.target for e in edits] for step, edits in stages(body).items()} == {
        0: ["a"],
        9: ["b"],
    }
