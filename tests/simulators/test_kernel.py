import pytest

from metahebb.bodies.schedule import sample
from metahebb.config import Edit
from tests.helpers import plan_for


@pytest.mark.slow
def test_one_kernel_covers_every_draw_and_another_is_made_for_a_stranger():
    edits = [{"kind": "limb", "target": "foot_geom", "value": {"low": 0.5, "high": 1.0}}]
    plan = plan_for(
        "hopper", kernel=True, task={"bodies": {"cut": {"split": "seen", "edits": edits}}}
    )
    simulator = plan.make_simulator()
    draws = [sample(plan.config.task.bodies["cut"], seed).edits for seed in range(20)]
    assert simulator.covering(draws) is simulator
    heavy = (Edit("gravity", value=2.0),)
    wider = simulator.covering([heavy])
    assert wider.world(heavy).model.size == simulator.world(()).model.size + 1
    assert wider._matches_mujoco(heavy) and simulator.covering(draws) is simulator
