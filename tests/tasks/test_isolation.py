import random
import runpy
from pathlib import Path

import numpy as np
import pytest

from metahebb.config.specs import load_config
from metahebb.runs.agent import Agent
from metahebb.tasks.envs import EnvMaker
from tests import toys
from tests.helpers import plan_for, play, toy
from tests.rollout.test_host import population, roll

SMALL = {"kind": "static", "hidden": []}
BULLET = """
import pybullet as p
from tests.toys import Cart

class Falling(Cart):
    def __init__(self):
        super().__init__()
        p.connect(p.DIRECT)
        self.ball = p.createMultiBody(1, p.createCollisionShape(p.GEOM_SPHERE, 0.5))

    def reset(self, **kwargs):
        p.resetBasePositionAndOrientation(self.ball, (0, 0, 0), (0, 0, 0, 1))
        return super().reset(**kwargs)

    def noise(self):
        p.stepSimulation()
        return super().noise() + p.getNumBodies() + p.getBaseVelocity(self.ball)[0][2]
"""


def assert_like_a_plain_loop(spec, make, steps, **changes):
    plan = plan_for(spec, policy=SMALL, task={"episodes": 2})
    genomes = population(plan, 2)
    scores, _ = roll(plan, genomes, steps=steps, **changes)
    expected = []
    for genome in genomes:
        agent = Agent(plan.config, plan.spaces, genome, plan.moments, 0)
        for trial in plan.trials(0):
            expected.append(sum(play(agent, make(trial.seed), trial.seed, steps)[0]))
    assert plan.facts.repeatable
    assert scores["return"].tolist() == pytest.approx(expected, rel=1e-12)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["SharedWorld", "SeedsGlobal", "Global", "LateLeak"])
def test_envs_that_share_or_keep_state_match_a_plain_loop(name):
    def make(seed):
        np.random.seed(seed)
        random.seed(seed)
        return getattr(toys, name)()

    assert_like_a_plain_loop(toy(name), make, 120)


@pytest.mark.slow
def test_an_env_lives_alone_however_many_lanes_the_policy_has():
    assert_like_a_plain_loop(toy("SharedWorld"), lambda seed: toys.Cart(), 9, width=2)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["SharedBuffers", "Finalised"])
def test_reused_buffers_and_late_destructors_change_nothing(name):
    plans = (plan_for(toy(each), policy=SMALL) for each in (name, "Cart"))
    odd, plain = (roll(plan, population(plan, 3), steps=9)[0] for plan in plans)
    assert odd.tolist() == plain.tolist()


@pytest.mark.slow
def test_an_env_on_pybullets_default_client_has_a_world_of_its_own():
    bullet = pytest.importorskip("pybullet", reason='needs pip install ".[bullet]"')
    if bullet.isConnected(0):  # another test's
        bullet.disconnect(0)
    Path("falling.py").write_text(BULLET)

    def make(seed):
        if bullet.isConnected(0):
            bullet.disconnect(0)
        return runpy.run_path("falling.py")["Falling"]()

    assert_like_a_plain_loop("falling.py:Falling", make, 9)
    bullet.disconnect(0)


def test_a_constructor_draws_what_it_would_in_the_users_own_script():
    Path("drawn.py").write_text(
        "import numpy as np\nfrom tests.toys import Target\nnp.random.seed(42)\n"
        "def make():\n    return Target(goal=np.random.rand())"
    )
    make = EnvMaker(load_config("drawn.py:make").task)
    assert make().goal == make().goal == np.random.RandomState(42).rand()


def test_the_callers_random_numbers_are_left_alone():
    np.random.seed(5)
    random.seed(5)
    plan_for(toy("SeedsGlobal"))
    assert np.random.rand() == np.random.RandomState(5).rand()
    assert random.random() == random.Random(5).random()


@pytest.mark.parametrize(
    ("spec", "task", "lanes", "fresh"),
    [
        ("CartPole-v1", {}, 64, False),
        ("Pendulum-v1", {"wrappers": [{"name": "ClipAction"}]}, 64, False),
        ("CartPole-v1", {"wrappers": [{"name": "NormalizeObservation"}]}, 64, True),
        ("CartPole-v1", {"wrappers": [{"name": "gymnasium:Wrapper"}]}, 1, True),
        (toy("Cart"), {}, 1, True),
        (toy("Cart"), {"isolated": True}, 64, False),
    ],
)
def test_only_envs_known_to_be_isolated_are_reused_side_by_side(spec, task, lanes, fresh):
    facts = plan_for(spec, task=task).facts
    assert (facts.most_lanes, facts.fresh) == (lanes, fresh)


def test_a_box2d_env_is_rebuilt():
    pytest.importorskip("Box2D", reason='needs pip install ".[box2d]"')
    plan = plan_for("BipedalWalker-v3")
    assert plan.facts.fresh and plan.width > 1
    assert plan.steps(0) == 200  # its long episodes grow
