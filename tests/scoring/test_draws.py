import pytest

import metahebb
from tests.helpers import random_agent, toy


@pytest.mark.slow
def test_arguments_are_recorded_as_the_env_got_them():
    agent = random_agent(toy("Target"), 0, policy={"kind": "static"})
    kwargs = {"goal": {"low": 2, "high": 4}, "steps": {"low": 2, "high": 9}, "size": 1}
    bodies = {"drawn": {"kwargs": kwargs}, "fixed": {"kwargs": {"goal": 2}}}
    scores = metahebb.evaluate(agent, bodies, episodes=4, workers=1)["bodies"]
    for episode in scores["drawn"]["episodes"]:
        goal, steps = episode["drawn"]["kwargs"].values()
        assert episode["steps"] == steps
        assert episode["return"] == pytest.approx(steps * (2 - abs(1.5 - goal)))
    assert not any("drawn" in episode for episode in scores["fixed"]["episodes"])
