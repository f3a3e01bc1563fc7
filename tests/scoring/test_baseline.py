import gymnasium as gym
import numpy as np
import pytest

import metahebb
from tests.helpers import random_agent


@pytest.mark.slow
def test_the_zero_action_score_is_that_of_a_plain_loop(agent):
    found = metahebb.evaluate(agent, ["intact", "heavy"], seed=3)["bodies"]
    env = gym.make("Ant-v5")
    start = env.reset(seed=3)[1]["x_position"]
    steps = [env.step(np.zeros(8, np.float32)) for _ in range(40)]
    expected = {"return": sum(s[1] for s in steps), "distance": steps[-1][4]["x_position"] - start}
    expected["episodes"] = 1
    assert found["intact"]["zero_action"] == expected != found["heavy"]["zero_action"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "steps", "count"), [("Pendulum-v1", 20, 5), ("Reacher-v5", 400, 3)]
)
def test_it_is_a_mean_over_the_scored_seeds_as_far_as_they_are_cheap(name, steps, count):
    found = metahebb.evaluate(random_agent(name), episodes=5, seed=7, probe={"steps": steps})
    env, returns = gym.make(name, max_episode_steps=steps), []
    for seed in range(7, 7 + count):
        env.reset(seed=seed)
        still = np.zeros(env.action_space.shape, np.float32)
        returns.append(sum(float(env.step(still)[1]) for _ in range(steps)))
    expected = {"return": pytest.approx(np.mean(returns)), "distance": None, "episodes": count}
    assert found["bodies"]["intact"]["zero_action"] == expected
