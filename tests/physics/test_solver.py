import copy

import mujoco
import numpy as np
import pytest

from metahebb.physics import LANES, robot, solver
from metahebb.physics.control import Cells
from metahebb.physics.forward import Dynamics
from metahebb.physics.kinematics import from_world
from metahebb.physics.robot import Numbers, Structure
from tests.physics.models import columns, load, run_traced, states

pytestmark = pytest.mark.slow


def errors(model, datas, guesses):
    """Of qacc, relative to its largest entry, starting from each guess at each state."""
    structure = Structure.of(model)

    def trace(program, inputs):
        qpos, qvel, ctrl, guess = np.split(inputs, np.cumsum([model.nq, model.nv, model.nu]))
        dynamics = Dynamics(program, structure, Numbers.of(model, structure), True)
        now = dynamics.evaluate(qpos, qvel, ctrl, Cells.holding(program, guess))
        return from_world(structure.tree, now.pose, now.qacc)

    datas = datas * (guesses.shape[1] // len(datas))
    inputs = np.vstack([*(columns(datas, name) for name in ("qpos", "qvel", "ctrl")), guesses])
    theirs = columns(datas, "qacc")
    return np.abs(run_traced(trace, inputs, model.nv) - theirs).max(0) / np.abs(theirs).max(0)


def wild_guesses(model):
    return np.random.default_rng(0).normal(0, 300, (model.nv, 64 * LANES))


# Single precision leaves 1e-6 in a depth, and a contact's spring of 1e4 / s² makes that a
# thousandth of gravity. A row in the wrong zone gives an error near 1.
TOLERANCE = 1e-3


@pytest.mark.parametrize("name", ["Ant", "Walker2d", "tree-0", "tree-2", "tree-7"])
def test_any_guess_leads_to_mujocos_acceleration(name):
    model = load(name)
    assert errors(model, states(model), wild_guesses(model)).max() < TOLERANCE


def test_slippery_contacts_need_the_refining_step(monkeypatch):
    model = copy.copy(load("Walker2d"))
    model.geom_friction[:] = 0.02
    assert errors(model, states(model), wild_guesses(model)).max() < TOLERANCE
    monkeypatch.setattr(robot, "_HARD", np.inf)
    assert errors(model, states(model), wild_guesses(model)).max() > TOLERANCE


def test_the_line_search_ends_cycles_of_full_steps(monkeypatch):
    """Under friction loss, a full step overshoots from sliding one way to sliding the other."""
    model = mujoco.MjModel.from_xml_string(
        """<mujoco><worldbody><body><joint name="a" type="slide" frictionloss="100"/>
        <geom size=".1"/></body></worldbody><actuator><motor joint="a"/></actuator></mujoco>"""
    )
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    assert errors(model, [data], wild_guesses(model)).max() < TOLERANCE
    monkeypatch.setattr(solver, "FULL_STEPS", solver.MOST_STEPS)
    assert errors(model, [data], wild_guesses(model)).max() > 1
