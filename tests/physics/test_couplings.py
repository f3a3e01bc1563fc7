"""Tendons, equalities and filtered motors, together."""

import copy

import mujoco
import numpy as np
import pytest

from experiments.kernel.robots import converged
from metahebb.physics import compile_kernel
from metahebb.physics.couplings import tie_rows
from metahebb.physics.forces import motor_force
from tests.physics.models import advance, assert_equal_in_double, posed, states
from tests.physics.test_constraints import assert_rows_match
from tests.physics.test_integrators import NSTEP, POSITION, SPEED


def leg(name, y):
    return f"""<body pos="0 {y} 0"><joint name="{name}1" ref="10" actuatorfrcrange="-2 3"/><geom/>
        <body pos=".2 0 0"><joint name="{name}2"/><geom/></body></body>"""


MODEL = converged(
    mujoco.MjModel.from_xml_string(f"""<mujoco>
    <option timestep=".004" integrator="implicitfast"/>
    <default><joint axis="0 1 0" armature=".1" damping=".5"/><geom size=".06"/></default>
    <worldbody><geom type="plane" size="1 1 1"/>
      <body pos="0 0 .1"><freejoint/><geom/>{leg("a", 0.2)}{leg("b", -0.2)}</body></worldbody>
    <tendon>
      <fixed name="bend"><joint joint="a1" coef=".5"/><joint joint="a2" coef="-1.2"/></fixed>
      <fixed name="across"><joint joint="a2" coef=".7"/><joint joint="b2" coef=".4"/></fixed>
    </tendon>
    <equality>
      <joint joint1="b1" joint2="a1" polycoef=".05 -.8" solimp=".5 .95 .05"/>
      <tendon tendon1="across" tendon2="bend" polycoef="0 .3" solref=".05 .7"/>
      <tendon tendon1="across" solref="-200 -10" solimp=".1 .3 .1"/>
    </equality>
    <actuator>
      <position tendon="bend" kp="9" gear="1.5" forcerange="-4 4"/>
      <general tendon="across" dyntype="filter" dynprm=".05" gainprm="3" ctrlrange=".2 .6"/>
      <position joint="b2" kp="5" kv="1" timeconst=".02"/>
    </actuator></mujoco>""")
)


def test_equalities_and_motors_on_tendons_match():
    for now in posed(MODEL):
        structure, numbers, data = now.structure, now.numbers, now.data
        rows = tie_rows(now.tree, structure.tied, numbers.ties, data.qpos, data.qvel)
        assert len(rows) == data.ne == 3
        for place, row in enumerate(rows):
            assert_rows_match(MODEL, now, row, place)
        inputs = np.append(data.ctrl[0], data.act)
        force, _ = motor_force(
            now.tree, structure.driven, numbers.motors, data.qpos, data.qvel, inputs
        )
        assert_equal_in_double(force, data.qfrc_actuator)


@pytest.mark.slow
def test_steps_match():
    kernel, datas = compile_kernel([MODEL], NSTEP), states(MODEL)
    for state, data in zip(advance(kernel, MODEL, datas).T, map(copy.copy, datas), strict=True):
        mujoco.mj_step(MODEL, data, NSTEP)
        for name, tolerance in {"qpos": POSITION, "act": POSITION, "qvel": SPEED}.items():
            theirs = getattr(data, name)
            assert abs(kernel.read(state, name) - theirs).max() <= tolerance * max(1, *abs(theirs))
