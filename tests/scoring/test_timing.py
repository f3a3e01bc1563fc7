from metahebb.config import Body
from metahebb.scoring.timing import Timings
from metahebb.tasks.envs import EnvMaker
from tests.helpers import plan_for


def test_a_body_has_its_own_step_and_limit():
    plan = plan_for("Swimmer-v5", task={"max_steps": 30})
    timing = Timings(EnvMaker(plan.config.task), plan.facts)
    assert timing(Body()) == (30, 0.04)
    assert timing(Body(kwargs={"frame_skip": 8})) == (30, 0.08)
    assert timing(Body(kwargs={"max_episode_steps": 2000})) == (2000, 0.04)
