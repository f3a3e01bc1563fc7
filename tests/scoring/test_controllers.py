from types import SimpleNamespace

import numpy as np
import pytest

import metahebb
from metahebb import InputError
from tests.helpers import toy


def always(action):
    return SimpleNamespace(reset=lambda: None, act=lambda observation: action)


@pytest.mark.slow
def test_an_agent_in_disguise_gets_its_own_scores(agent):
    late = {"at": {"low": 5, "high": 20}}
    edits = [
        {"kind": "limb", "target": "left_ankle_geom", "value": {"low": 0.3, "high": 0.9}} | late,
        {"kind": "blind", "target": 7, "until": 30},
        {"kind": "rewire"} | late,
        {"kind": "reverse"},
    ]
    terms = {"bodies": {"hurt": {"edits": edits}}, "episodes": 2, "seed": 5}
    disguised = SimpleNamespace(reset=agent.reset, act=agent.act)
    assert metahebb.evaluate(disguised, env=agent, **terms) == metahebb.evaluate(agent, **terms)


def test_it_is_told_the_seed_and_the_reward_if_it_asks():
    told = []
    curious = SimpleNamespace(
        reset=lambda seed: told.append(seed),
        act=lambda _, reward: told.append(reward) or np.float32([2.5]),
    )
    found = metahebb.evaluate(curious, env=toy("Target"), episodes=1, seed=9)
    assert told == [9, 0, 1.5, 1.5, 1.5, 1.5]
    assert found["bodies"]["intact"]["return_mean"] == 7.5


def test_a_nan_fails_the_episode():
    found = metahebb.evaluate(always([np.nan]), env=toy("Target"), episodes=2)["bodies"]["intact"]
    assert (found["failed"], found["return_mean"]) == (2, None)


@pytest.mark.parametrize(
    ("what", "terms", "message"),
    [
        (always([0]), {}, "has no task"),
        (always([0]), {"env": "ant", "probe": {"freeze": 1}}, "only an Agent has weights"),
        (always([0, 0]), {"env": toy("Target")}, r"the action has the shape \(2,\)"),
        (3, {}, "not 3"),
    ],
)
def test_what_cannot_work_is_refused(what, terms, message):
    with pytest.raises(InputError, match=message):
        metahebb.evaluate(what, **terms)
