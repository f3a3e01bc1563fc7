import numpy as np
import pytest
from scipy.special import expit

from metahebb import InputError
from metahebb.config import PolicyConfig
from metahebb.policy.motor_map import _START as START
from metahebb.policy.networks import make_policy
from metahebb.rollout.lanes import Lanes
from tests.policy.test_networks import boxes, live

MOTORS = 5


@pytest.mark.slow
def test_it_matches_a_plain_loop():
    config = PolicyConfig(hidden=(), motor_map=True, rate=0, leak=0)
    genes, (network, f), inputs, _, commands, last = live(make_policy(config, boxes(3, 2)), 12, 1)
    raw = dict(zip(START._fields, np.array(START) + genes["map/rule"], strict=True))
    rule = {name: expit(value) for name, value in raw.items()}
    expected, before, powers = np.zeros(2), np.zeros(2), np.full(2, 0.3)
    for x, command in zip(inputs, commands, strict=True):
        sensed = x @ genes["map/senses"]
        moving = expit(20 * (abs(sensed) - rule["moving"]))
        effect, predicted = moving * (sensed - expected), moving * (f @ before)
        news = [np.mean((effect - predicted) ** 2), np.mean(effect**2 + predicted**2)]
        powers += rule["forgetting"] * (news - powers)
        lead = f**2 / (f**2).max(1, keepdims=True)
        shares = (f**2 * lead) ** 4 / ((f**2 * lead) ** 4).sum(0)
        unexplained = np.divide(*(powers + np.exp(raw["log_stillness"])))
        calm = expit(6 * (raw["log_alarm"] - np.log(unexplained)))
        calm = calm * expit(16 * ((shares * lead**2).sum(0) - rule["employed"]))

        routed = np.tanh(np.r_[x, 1] @ network) @ (np.sign(f) * shares)
        babble = calm * rule["babble"] + (1 - calm) * rule["babble_in_alarm"]
        either = np.clip(calm * routed + [babble, -babble], -1, 1)
        assert np.abs(either - command).min(0).max() < 1e-4  # float32, raised to the 16th power

        rate = calm * (rule["rate"] * shares + rule["rate_of_others"])
        rate += (1 - calm) * rule["rate_in_alarm"]
        decay = calm * rule["decay_of_others"] * (1 - shares) + (1 - calm) * rule["decay_in_alarm"]
        f += rate * np.outer(effect - predicted, before) - decay * f
        expected, before = sensed + np.r_[x, 1] @ genes["map/expects"], command
    np.testing.assert_allclose(last[1], f, rtol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_unevolved_it_finds_any_wiring_and_then_another(seed):
    policy = make_policy(PolicyConfig(motor_map=True), boxes(MOTORS, MOTORS))
    genome, random = policy.layout.start(), np.random.default_rng(seed)
    policy.layout.split(genome)["map/senses"][...] = np.eye(MOTORS)
    lanes, velocity = Lanes(policy, 1), np.zeros(MOTORS, np.float32)
    lanes.give_birth(0, genome, seed)
    for _ in range(2):
        wiring = random.permutation(np.eye(MOTORS)) * random.choice([-1, 1], MOTORS)
        for _ in range(100):
            command = lanes.step(velocity[None], np.zeros(1))[0]
            velocity = np.float32(0.8 * velocity + wiring @ command)
        found = lanes.weights(0)[-1]
        strongest = np.abs(found) == np.abs(found).max(1, keepdims=True)
        np.testing.assert_array_equal(np.sign(found) * strongest, wiring)


def test_it_cannot_be_modulated():
    with pytest.raises(InputError, match="motor_map"):
        PolicyConfig(motor_map=True, modulated=True)
