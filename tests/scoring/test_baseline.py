import gymnasium as gym
import numpy as np
import pytest

import metahebb


@pytest.mark.slow
def test_the_zero_action_score_is_that_of_a_plain_loop(agent):
    found = metahebb.evaluate(agent, ["intact", "heavy"], seed=3)["bodies"]
    env = gym.make("Ant-v5")
    start = env.reset(seed=3)[1]["x_position"]
    steps = [env.step(np.zeros(8, np.float32)) for _ in range(40)]
    expected = {"return": sum(s[1] for s in steps), "distance": steps[-1][4]["x_position"] - start}
    assert found["intact"]["zero_action"] == expected != found["heavy"]["zero_action"]
