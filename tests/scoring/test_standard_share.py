from dataclasses import replace

import gymnasium as gym
import pytest

import metahebb
from metahebb.config import Body
from tests.helpers import random_agent


@pytest.mark.slow
def test_a_robot_without_bodies_meets_the_standard_ones_in_proportion():
    robot, task = gym.make("Hopper-v5").unwrapped.fullpath, {"max_steps": 2, "eval_episodes": 6}
    agent = random_agent(robot, task=task, steps=10)
    _, *short = metahebb.evaluate(agent)["bodies"].values()
    assert [b["family"] for b in short] == ["cut", "weak", "dead", "load", "friction", "slope"]
    assert {(len(b["episodes"]), b["split"]) for b in short} == {(1, "validation")}
    agent.config = replace(agent.config, steps=60_000)
    _, *long = metahebb.evaluate(agent)["bodies"].values()
    assert [len(body["episodes"]) for body in long] == [2] * 14  # of the 30 that it may have
    task = replace(agent.config.task, bodies={"intact": Body("seen"), "own": Body()})
    agent.config = replace(agent.config, task=task)
    assert list(metahebb.evaluate(agent, episodes=1)["bodies"]) == ["intact", "own"]
