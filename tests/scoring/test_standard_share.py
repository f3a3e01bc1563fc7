from dataclasses import replace

import pytest

import metahebb
from metahebb.scoring import standard_share
from tests.helpers import random_agent


@pytest.mark.slow
def test_a_robot_without_bodies_meets_the_standard_ones_in_proportion(monkeypatch):
    monkeypatch.setattr(standard_share, "WALK", "Hopper-v5")
    agent = random_agent("Hopper-v5", task={"max_steps": 2, "eval_episodes": 6}, steps=10)
    _, *short = metahebb.evaluate(agent)["bodies"].values()
    assert [b["family"] for b in short] == ["cut", "weak", "dead", "load", "friction", "slope"]
    assert {(len(b["episodes"]), b["split"]) for b in short} == {(1, "validation")}
    agent.config = replace(agent.config, steps=60_000)
    _, *long = metahebb.evaluate(agent)["bodies"].values()
    assert [len(body["episodes"]) for body in long] == [2] * 14  # of the 30 that it may have
