import numpy as np
import pytest
from scipy.special import expit

from metahebb import InputError
from metahebb.config import PolicyConfig
from metahebb.policy.networks import make_policy
from metahebb.rollout.lanes import Lanes
from tests.policy.test_networks import boxes, live


@pytest.mark.slow
def test_it_matches_a_plain_loop():
    config = PolicyConfig(hidden=(), gaits=3, goal=1, terms="BD", gain=1, trace=0)
    genes, (w, choice), inputs, _, outputs, last = live(make_policy(config, boxes(3, 2)), 500)
    rate, decay, margin = expit(np.array([-3.3, -8, 0.3]) + genes["choice/rule"])
    hopes, choice, acted = 1.2 + genes["choice/hopes"], choice[0], []
    for x, output in zip(inputs, outputs, strict=True):
        before = np.isin(range(3), acted[-1:])
        acted.append(gait := np.argmax(hopes + choice + margin * before))
        choice += np.where(before, rate * (x[1] - hopes - choice), -decay * choice)
        pre = np.r_[x, 1]
        np.testing.assert_allclose(output, np.tanh(pre @ w), atol=1e-5)
        w = 0.9 * w + 0.1 * (genes["B/0"][gait] * pre[:, None] + genes["D/0"][gait])
    assert len(set(acted)) > 1
    np.testing.assert_allclose(last[1][0], choice, atol=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_unevolved_it_finds_the_gait_that_pays_and_then_the_other(seed):
    policy = make_policy(PolicyConfig(hidden=(), gaits=2, goal=0, terms="D"), boxes(1, 1))
    genome = policy.layout.start()
    policy.layout.split(genome)["D/0"][:, -1, 0] = -3, 3  # each gait is one constant action
    lanes, speed = Lanes(policy, 1), 0.0
    lanes.give_birth(0, genome, seed)
    for good in (1, -1):
        actions = []
        for _ in range(300):
            actions.append(lanes.step(np.float32([[speed]]), np.zeros(1))[0, 0])
            speed = 1.5 * good * actions[-1]
        assert min(good * np.array(actions[-100:])) > 0.9


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "needs policy.goal"),
        ({"goal": 3}, "goal among the observations"),
        ({"goal": 0, "birth": "evolved"}, "share one birth"),
        ({"goal": 0, "modulated": True}, "cannot be modulated"),
    ],
)
def test_what_cannot_choose_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        make_policy(PolicyConfig(gaits=2, **settings), boxes(3, 2))


@pytest.mark.parametrize("kind", ["static", "gru"])
def test_a_baseline_keeps_no_plastic_part(kind):
    plain = make_policy(PolicyConfig(kind=kind), boxes(3, 2))
    asked = make_policy(PolicyConfig(kind=kind, gaits=2, goal=0, motor_map=True), boxes(3, 2))
    assert (asked.shapes, asked.layout.shapes) == (plain.shapes, plain.layout.shapes)
