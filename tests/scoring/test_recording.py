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
