import gymnasium as gym
import numpy as np
import pytest

import metahebb
from metahebb.config import Probe
from metahebb.scoring.recording import sketch_life
from metahebb.scoring.requests import make_scorer


@pytest.mark.slow
def test_a_record_is_the_scored_life(agent):
    life = metahebb.record(agent, "front-left", seed=2)
    (episode,) = metahebb.evaluate(agent, "front-left", seed=2)["bodies"]["front-left"]["episodes"]
    assert (sum(life.reward), life.position[-1]) == (episode["return"], episode["distance"])
    assert life.weights[0].shape == (41, 27, 8)
    outputs = np.tanh(np.einsum("ti,tio->to", life.activity[0], life.weights[0][:-1]))
    np.testing.assert_allclose(life.activity[1], outputs, atol=1e-5)


@pytest.mark.slow
def test_a_sketch_has_some_of_the_records_steps(agent):
    life = metahebb.record(agent)
    scorer = make_scorer(agent, None, probe=Probe(), env=None, rule=None)[0]
    kept, rewards = sketch_life(scorer, "intact", 4, also=[10])
    assert list(kept) == [0, 10, 16, 32, 40] and (rewards == life.reward).all()
    assert all((layers[0] == life.weights[0][step]).all() for step, layers in kept.items())


@pytest.mark.slow
def test_a_records_actions_give_its_observations_and_joints_again(agent):
    life = metahebb.record(agent, {"dim": {"edits": [{"kind": "blind", "target": 5, "at": 9}]}})
    env = gym.make("Ant-v5", include_cfrc_ext_in_observation=False)
    observation, data = env.reset(seed=0)[0], env.unwrapped.data
    for age, row in enumerate(life.rows()):
        observation[5] *= age < 9
        assert (life.observations[age] == observation).all()
        assert (life.qpos[age] == data.qpos).all() and row["qvel_13"] == data.qvel[13]
        observation, reward, *_ = env.step(life.actions[age])
        assert (row["step"], row["reward"]) == (age, reward)
    assert age == 39
