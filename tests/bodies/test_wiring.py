import gymnasium as gym
import numpy as np
import pytest

import metahebb
from metahebb.bodies.wiring import draw, motors_of, wiring
from metahebb.config import Body, Edit
from tests.helpers import random_agent

NAMELESS = ((),) * 4


def wired(seed, *edits, motors=NAMELESS):
    source, sign = wiring(draw(Body(edits=edits), seed, motors).edits, len(motors))
    return tuple(source.tolist()), tuple(sign.tolist())


def test_each_seed_draws_its_own_wiring():
    signs = [wired(seed, Edit("reverse"))[1] for seed in range(200)]
    assert len(set(signs)) == 2**4 and abs(np.mean(signs)) < 0.1
    rare = [wired(seed, Edit("reverse", None, 0.1))[1] for seed in range(200)]
    assert np.mean(np.less(rare, 0)) == pytest.approx(0.1, abs=0.03)
    orders = {wired(seed, Edit("rewire"))[0] for seed in range(200)}
    assert len(orders) == 4 * 3 * 2 - 1 and (0, 1, 2, 3) not in orders


def test_a_value_fixes_the_shuffle():
    orders = [{wired(seed, Edit("rewire", None, v)) for seed in range(5)} for v in (1.0, 2.0)]
    assert len(orders[0]) == len(orders[1]) == 1 and orders[0] != orders[1]


def test_a_motor_is_found_by_its_joint_and_stays_reversed_when_rewired():
    motors = motors_of(gym.make("Ant-v5"))  # whose actuators run leg 4, 1, 2, 3
    edits = Edit("reverse", "hip_1"), Edit("rewire", None, (7, 6, 5, 4, 3, 2, 1, 0))
    expected = (7, 6, 5, 4, 3, 2, 1, 0), (1, 1, -1, 1, 1, 1, 1, 1)
    assert wired(0, *edits, motors=motors) == wired(0, *edits[::-1], motors=motors) == expected


@pytest.mark.slow
def test_a_scored_episode_is_the_one_that_its_record_describes():
    agent, joints = random_agent("HalfCheetah-v5"), "bthigh bshin bfoot fthigh fshin ffoot".split()  # noqa: SIM905
    edits = [{"kind": "reverse", "at": {"low": 1, "high": 9}}, {"kind": "rewire", "until": 12}]
    settings = {"probe": {"steps": 20}, "workers": 1}
    scores = metahebb.evaluate(agent, {"odd": {"edits": edits}}, episodes=3, **settings)
    episodes = scores["bodies"]["odd"]["episodes"]
    for episode in episodes:
        *flips, shuffle = episode["drawn"]["edits"]
        env, total = gym.make("HalfCheetah-v5"), 0
        observation, _ = env.reset(seed=episode["seed"])
        agent.reset(seed=episode["seed"])
        for step in range(20):
            action = np.array(agent.act(observation))[shuffle["value"] if step < 12 else range(6)]
            action[[joints.index(flip["target"]) for flip in flips if step >= flip["at"]]] *= -1
            observation, reward, *_ = env.step(action)
            total += reward
        assert episode["return"] == pytest.approx(total, abs=1e-9)
    assert len({str(episode["drawn"]) for episode in episodes}) == 3
    again = metahebb.evaluate(agent, {"again": episode["drawn"]}, episodes=1, seed=2, **settings)
    assert again["bodies"]["again"]["return_mean"] == episode["return"]


@pytest.mark.slow
def test_check_tells_a_miswired_body_from_the_intact_one():
    bodies = {"odd": {"edits": [{"kind": "reverse"}]}, "same": {}}
    found = metahebb.check("Pendulum-v1", task={"bodies": bodies, "max_steps": 5})
    assert found["bodies_alike"] == [["intact", "same"]]
