import json

import gymnasium as gym
import numpy as np
import pytest
from scipy import stats

import metahebb
from metahebb.cli import main
from metahebb.output.tables import number
from tests.helpers import play

pytestmark = pytest.mark.slow


def test_a_study_is_scored_on_a_new_body_with_intervals_over_seeds(hopper_study):
    moon = {"moon": {"edits": [{"kind": "gravity", "value": 0.2}], "family": "low"}}
    moon["twin"] = moon["moon"]
    found = metahebb.evaluate_study(hopper_study, moon, episodes=1, workers=1, quiet=True)
    env, distances = gym.make("Hopper-v5"), []
    env.unwrapped.model.opt.gravity[2] *= 0.2
    for seed in range(3):
        agent = metahebb.load(hopper_study / f"static/seed-{seed}/agent.npz")
        start = env.reset(seed=0)[1]["x_position"]
        distances.append(play(agent, env, 0, 15)[1]["x_position"] - start)
    low, high = stats.t.interval(0.95, 2, np.mean(distances), stats.sem(distances))
    expected = f"{number(np.mean(distances))} [{number(low)}, {number(high)}]"
    assert found["table"][2][:3] == ["static", "3", expected]
    assert [row[0] for row in found["table"][3:]] == ["zero actions", "plastic − static"]
    assert found["bodies"][1][:2] + found["bodies"][1][3:] == ["low (2)", "validation", expected]


def test_an_arm_that_cannot_take_the_probe_is_named(hopper_study, capfd):
    words = ["eval", str(hopper_study), "--probe.freeze", "3", "--workers", "1", "--json"]
    assert main(words) == 0
    found = json.loads(capfd.readouterr().out)
    assert {arm: list(seeds) for arm, seeds in found["arms"].items()} == {"plastic": list("012")}
    assert "static is left out: a static policy's weights never change" in found["caption"]
