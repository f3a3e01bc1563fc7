import pytest

from tests.helpers import plan_for


@pytest.mark.slow
def test_episodes_grow_and_seeds_are_drawn_afresh():
    plan = plan_for("ant-two-bodies", task={"first_steps": 50, "episode_steps": 150, "growth": 10})
    assert [plan.steps(generation) for generation in (0, 5, 10, 99)] == [50, 100, 150, 150]
    assert plan_for("Pendulum-v1", task={"max_steps": 1500}).steps(0) == 200
    assert plan_for("Acrobot-v1", task={"max_steps": 1500}).steps(0) == 1500  # a sparse reward
    seeds = [trial.seed for generation in range(50) for trial in plan.trials(generation)]
    assert len(set(seeds)) == len(seeds) and min(seeds) >= 2**30
