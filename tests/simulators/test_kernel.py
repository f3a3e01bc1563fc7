import numpy as np
import pytest

from metahebb.bodies.schedule import sample
from metahebb.config import Edit
from metahebb.rollout.runner import EpisodeRunner
from metahebb.spaces.normalisation import Normaliser
from tests.helpers import plan_for
from tests.tasks.walking.models import PITCH, SERVOS, X, Z, table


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


@pytest.mark.slow
def test_a_robot_that_only_fast_physics_covers_lives_as_in_its_own_env():
    """The solver alone differs. Its height comes first in qpos, and its filters start off zero."""
    file = table(
        root=Z + X + PITCH,
        motors=SERVOS.replace("kv=", 'timeconst=".05" kv='),
        top='<option timestep=".005" integrator="implicitfast" iterations="9"/>',
        joint='range="-.7 1.1" ref="-.8"',
    )
    task = {"sensor_noise": 0, "kwargs": {"keyframe": False, "max_tilt": 60}}
    assert plan_for(file, kernel=True, task=task | {"physics": "exact"}).simulator.name == "mujoco"
    plan = plan_for(file, kernel=True, task=task)
    assert plan.simulator.name == "kernel"
    genomes = np.random.default_rng(0).normal(0, 0.1, (4, plan.genome.size)).astype(np.float32)
    lives = genomes, plan.trials(0), 12, Normaliser.of(plan.spaces, plan.moments)
    ours, theirs = (EpisodeRunner(p, None).play(*lives).scores for p in (plan, plan.for_scoring()))
    assert abs(theirs["distance"]).max() > 0.02 and (ours["steps"] == theirs["steps"]).all()
    np.testing.assert_allclose(ours["distance"], theirs["distance"], atol=1e-3)
