import mujoco
import numpy as np
import pytest

from metahebb.physics import LANES
from metahebb.physics.collision import colliders
from metahebb.physics.control import Cells
from metahebb.physics.kinematics import forward_kinematics
from metahebb.physics.robot import Numbers, Structure
from metahebb.physics.tracing import vector, where, zeros
from tests.physics.models import columns, run_traced, states

SUMMARY = 11


def summary(depth, point, frame, links):
    """Numbers whose sums tell sets of contacts apart, but ignore a pyramid's symmetries."""
    lean = frame[1:] @ np.array([0.3, 0.5, 0.8])
    return vector(1.0, depth, *point, *frame[0], sum(lean * lean * lean * lean), *links)


def assert_contacts_match(model, datas):
    structure = Structure.of(model)
    tree, numbers = structure.tree, Numbers.of(model, structure)

    def trace(program, qpos):
        pose = forward_kinematics(tree, numbers.segments, numbers.qpos0, qpos)
        total, surfaces = (
            Cells.holding(program, zeros(SUMMARY)),
            (numbers.tip_surfaces, numbers.pair_surfaces),
        )
        for collider in colliders(program, tree, structure.candidates, numbers.geoms, *surfaces):
            for (depth, point, frame, _, links), _ in collider.contacts(pose, True):
                found = summary(depth, pose.origin + point, frame, links)
                total.add([where(depth > 0, x, 0.0) for x in found])
        return total.get()

    for ours, data in zip(run_traced(trace, columns(datas, "qpos"), SUMMARY).T, datas, strict=True):
        theirs = zeros(SUMMARY)
        for c in (contact for contact in data.contact if not contact.exclude):
            links = model.geom_bodyid[c.geom]
            theirs += summary(c.includemargin - c.dist, c.pos, c.frame.reshape(3, 3), links)
        # Positions are good to 1e-6, and a direction to that over the 1 cm that may define it.
        np.testing.assert_allclose(ours, np.float64(theirs), atol=1e-4)


@pytest.mark.slow
def test_contacts_match(model):
    assert_contacts_match(model, states(model))


def along_first_joint(xml, low, high):
    model = mujoco.MjModel.from_xml_string(f"<mujoco><worldbody>{xml}</worldbody></mujoco>")
    datas = [mujoco.MjData(model) for _ in range(LANES)]
    for data, position in zip(datas, np.linspace(low, high, LANES, dtype="f"), strict=True):
        data.qpos[0] = position
        mujoco.mj_forward(model, data)
    return model, datas


def test_parallel_capsules_touch_at_both_ends_of_their_overlap():
    model, datas = along_first_joint(
        """<body><joint/><geom size=".01" contype="0" conaffinity="0"/>
          <body><joint type="slide"/><geom type="capsule" size=".1 .3"/></body>
          <body pos=".15 .05 .2"><joint type="slide"/><geom type="capsule" size=".1 .2"/></body>
        </body>""",
        -1,
        1,
    )
    assert {data.ncon for data in datas} == {2}
    assert_contacts_match(model, datas)


def test_a_sunken_box_touches_only_below_its_middle():
    model, datas = along_first_joint(
        """<geom type="plane" size="1 1 1"/>
        <body euler="5 8 0"><joint type="slide"/><geom type="box" size=".2 .1 .01"/></body>""",
        -0.1,
        0.1,
    )
    assert max(data.ncon for data in datas) == 4
    assert_contacts_match(model, datas)
