"""Whole steps, with every output, against mj_step and mj_rnePostConstraint."""

import copy

import mujoco
import numpy as np
import pytest

from experiments.kernel.robots import converged, nudged, stepped
from metahebb.physics import compile_kernel, outputs
from tests.physics.models import advance, load, states

pytestmark = pytest.mark.slow

NSTEP = 3
# Relative to an array's largest entry. Single precision leaves 1e-6 in a position. A contact's
# spring, of 1e4 / s², turns that into 1e-2 of acceleration: a thousandth of gravity, and so of a
# force; and after a hundredth of a second, 1e-4 of speed. Each bound is three times that.
POSITION, SPEED, FORCE = 3e-6, 3e-4, 3e-3
TOLERANCES = {"qpos": POSITION, "xpos": POSITION, "xipos": POSITION, "cinert": POSITION} | {
    "qvel": SPEED,
    "cvel": SPEED,
    "qfrc_actuator": SPEED,  # a servo's depends on speed
    "cfrc_ext": FORCE,
}


def misfits(kernel, state, theirs):
    errors = {
        name: np.abs(kernel.read(state, name) - (array := getattr(theirs, name))).max()
        / max(1, np.abs(array).max())
        for name in TOLERANCES
    }
    return {name: error for name, error in errors.items() if not error <= TOLERANCES[name]}


def assert_steps_match(model, datas, kernel=None):
    kernel = kernel or compile_kernel([model], NSTEP, outputs.NAMES)
    needed_nudging = 0
    for state, data in zip(advance(kernel, model, datas).T, datas, strict=True):
        tries = (
            misfits(kernel, state, stepped(model, qpos, data.qvel, data.ctrl, NSTEP))
            for qpos in nudged(data.qpos)
        )
        if first := next(tries):
            needed_nudging += 1
            assert not all(tries), first
    assert needed_nudging <= 1


def test_steps_match(model):
    assert_steps_match(model, states(model))


@pytest.mark.parametrize("name", ["Ant", "Hopper", "Walker2d", "Swimmer", "Humanoid"])
def test_steps_match_under_implicitfast(name):
    model = copy.copy(load(name))
    model.opt.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    model.opt.timestep *= 5 / 3
    assert_steps_match(model, states(model))


def test_a_fast_spin_matches_under_rk4():
    """Without the Munthe-Kaas term, the orientation would be off by 1e-3."""
    model, datas = load("Ant"), [copy.copy(data) for data in states(load("Ant"))]
    for data in datas:
        data.qpos[2], data.qvel[3:6] = 2, (20, -15, 10)
    assert_steps_match(model, datas)


UNUSUAL = {
    "a lone box": '<body pos="0 0 .3"><freejoint/><geom type="box" size=".1 .2 .05"/></body>',
    "a contact that nothing can lift": """
        <body pos="0 0 .09"><joint type="slide" axis="1 0 0"/><geom size=".1"/></body>""",
    "a gantry": """
        <body pos="0 0 1"><joint type="slide" axis="1 0 0"/><geom size=".1"/>
          <body><joint type="slide" axis="0 1 0"/><geom size=".05"/>
            <body><joint axis="0 1 0"/><geom type="capsule" fromto="0 0 .3 0 0 1.2" size=".05"/>
        </body></body></body>""",
    "one pair of spheres": """
        <body pos="0 0 .2"><freejoint/><geom size=".1"/>
          <body pos=".2 0 0"><joint axis="0 1 0"/><geom size=".05"/>
            <body><joint/><geom size=".08" pos="-.06 .1 0"/>
        </body></body></body>""",
}


@pytest.mark.parametrize("name", UNUSUAL)
def test_steps_match_where_most_terms_fold_away(name):
    world = f'<worldbody><geom type="plane" size="1 1 1"/>{UNUSUAL[name]}</worldbody>'
    model = converged(mujoco.MjModel.from_xml_string(f"<mujoco>{world}</mujoco>"))
    assert_steps_match(model, states(model))


def edited(kind):
    if kind == "limb":
        return load("Ant-fast", body=1)
    model = copy.copy(load("Ant-fast"))
    match kind:
        case "mass":
            model.body_mass[4] *= 3
            model.body_inertia[4] *= 3
        case "motor":
            model.actuator_gainprm[:2, 0] *= (0, -0.5)
        case "friction":
            model.geom_friction[:] *= 0.02
        case "slope":
            model.opt.gravity = -3, 0, -9
        case "lock":
            model.dof_armature[7], model.dof_damping[7] = 1e4, 1e4 / (2 * model.opt.timestep)
    mujoco.mj_setConst(model, mujoco.MjData(model))
    return model


def test_one_kernel_matches_in_every_edited_body():
    models = [
        edited(kind) for kind in ("none", "limb", "mass", "motor", "friction", "slope", "lock")
    ]
    kernel = compile_kernel(models, NSTEP, outputs.NAMES)
    for model in models:
        assert_steps_match(model, states(model), kernel)
