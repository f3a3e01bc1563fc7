import numpy as np
import pytest
from scipy.special import expit

from metahebb import InputError
from metahebb.config import PolicyConfig
from metahebb.policy.networks import make_policy
from metahebb.rollout.lanes import Lanes
from tests.policy.test_networks import boxes, live

MOTORS = 5


@pytest.mark.slow
def test_it_matches_a_plain_loop():
    config = PolicyConfig(kind="static", hidden=(), motor_map=True)
    genes, (network, weights), inputs, _, commands, last = live(make_policy(config, boxes(3, 2)))
    senses, expects = 0.3 * genes["map/senses"], 0.3 * genes["map/expects"]
    rule = np.array([0.7, -3.3, -2, 2, -2, -1.5, 1, 0]) + 4 * genes["map/rule"]
    expected, before, surprise = np.zeros(2), np.zeros(2), 0
    for x, command in zip(inputs, commands, strict=True):
        shares = weights**8 / (weights**8).sum(1, keepdims=True)
        doubt = 4 * (1 - (shares**2).sum(1).mean())
        routed = np.tanh(np.r_[x, 1] @ network) @ (np.sign(weights) * shares)
        babble = 0.7 * expit(rule[5] + rule[6] * doubt + rule[7] * surprise)
        either = np.clip(expit(rule[3] + rule[4] * doubt) * routed + [[babble], [-babble]], -1, 1)
        assert np.abs(either - command).min(0).max() < 1e-4  # float32, raised to the 8th power

        error = x @ senses - expected - rule[0] * weights @ before
        weights += expit(rule[1]) * (np.outer(error, before) - expit(rule[2]) * weights)
        expected, before = x @ senses + np.r_[x, 1] @ expects, command
        surprise = 0.9 * surprise + 0.1 * np.mean(error**2)
    np.testing.assert_allclose(last[1], weights, rtol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_unevolved_it_finds_any_wiring_and_then_another(seed):
    policy = make_policy(PolicyConfig(motor_map=True), boxes(MOTORS, MOTORS))
    genome, random = policy.layout.start(), np.random.default_rng(seed)
    policy.layout.split(genome)["map/senses"][...] = 2 * np.eye(MOTORS)
    lanes, velocity = Lanes(policy, 1), np.zeros(MOTORS, np.float32)
    lanes.give_birth(0, genome, seed)
    for _ in range(2):
        wiring = random.permutation(np.eye(MOTORS)) * random.choice([-1, 1], MOTORS)
        for _ in range(600):
            command = lanes.step(velocity[None], np.zeros(1))[0]
            velocity = np.float32(0.8 * velocity + wiring @ command)
        found = lanes.weights(0)[-1]
        strongest = np.abs(found) == np.abs(found).max(1, keepdims=True)
        np.testing.assert_array_equal(np.sign(found) * strongest, wiring)


def test_it_cannot_be_modulated():
    with pytest.raises(InputError, match="motor_map"):
        PolicyConfig(motor_map=True, modulated=True)
