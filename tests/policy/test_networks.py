import itertools

import jax
import numpy as np
import pytest
from gymnasium.spaces import Box

from metahebb.config import PolicyConfig
from metahebb.config.specs import load_config
from metahebb.policy.networks import make_policy
from metahebb.rollout.lanes import Lanes
from metahebb.spaces import Spaces
from metahebb.system.imports import load_object
from tests.helpers import ROOT

pytestmark = pytest.mark.usefixtures("explicit_ranks")


def boxes(inputs, outputs):
    return Spaces(Box(-9, 9, (inputs,)), Box(-1, 1, (outputs,)))


def live(policy, steps=5, scale=3):
    """The genes, birth weights, inputs, rewards, outputs and last weights of one life."""
    random = np.random.default_rng(0)
    genome = 0.5 * random.standard_normal(policy.layout.size, np.float32)
    inputs = scale * random.standard_normal((steps, policy.spaces.size), np.float32)
    rewards, lanes = random.normal(size=steps), Lanes(policy, 1)
    lanes.give_birth(0, genome, 7)
    birth = [matrix.astype(float) for matrix in lanes.weights(0)]
    outputs = [lanes.step(x[None], np.array([r]))[0] for x, r in zip(inputs, rewards, strict=True)]
    return (
        policy.layout.split(genome),
        birth,
        inputs.clip(-5, 5),
        rewards,
        outputs,
        lanes.weights(0),
    )


@pytest.mark.slow
def test_a_deep_plastic_network_matches_a_plain_loop():
    config = PolicyConfig(hidden=(4,), eta=True, rate=1, gain=1, leak=0, trace=0)
    genes, weights, inputs, _, outputs, last = live(make_policy(config, boxes(3, 2)), 3)
    for x, output in zip(inputs, outputs, strict=True):
        for layer, w in enumerate(weights):
            pre = np.concatenate([x, [1]])
            x = np.tanh(pre @ w)
            a, b, c, d, eta = (genes[f"{name}/{layer}"] for name in [*"ABCD", "eta"])
            w += eta * (a * np.outer(pre, x) + b * pre[:, None] + c * x + d)
        np.testing.assert_allclose(output, x, atol=1e-4)
    np.testing.assert_allclose(last[1], weights[1], atol=1e-4)


@pytest.mark.slow
def test_a_modulated_rule_credits_the_step_before():
    config = PolicyConfig(hidden=(), terms="A", modulated=True, bias=False, trace=0.0, leak=0.2)
    genes, (w,), inputs, rewards, outputs, last = live(make_policy(config, boxes(3, 2)))
    eligible = np.zeros((3, 2))
    for x, reward, output in zip(inputs, rewards, outputs, strict=True):
        for i, j in itertools.product(range(3), range(2)):
            w[i, j] = 0.8 * w[i, j] + 0.1 * reward * 0.3 * genes["A/0"][i, j] * eligible[i, j]
        np.testing.assert_allclose(output, np.tanh(x @ w), atol=1e-5)
        eligible = np.outer(x, np.tanh(x @ w))
    np.testing.assert_allclose(last[0], w, atol=1e-5)


@pytest.mark.slow
def test_a_users_rule_keeps_its_own_state():
    rule = load_object(f"{ROOT}/envs/puck/bcm.py:BCM")
    config = PolicyConfig(hidden=(), bias=False, trace=0, leak=0, rate=1)
    genes, (w,), inputs, _, _, last = live(make_policy(config, boxes(3, 2), rule))
    threshold = np.zeros(2)
    for x in inputs:
        y = np.tanh(x @ w)
        w += genes["rate/0"] * np.outer(x, y * (y - threshold)) + genes["drift/0"]
        threshold = 0.9 * threshold + 0.1 * y**2
    np.testing.assert_allclose(last[0], w, atol=1e-4)


def test_a_static_network_is_its_genome():
    policy = make_policy(PolicyConfig(kind="static", hidden=(4,)), boxes(3, 2))
    genes, _, inputs, _, outputs, last = live(policy)
    first, second = genes["weights/0"], genes["weights/1"]
    hidden = np.tanh(inputs @ first[:-1] + first[-1])
    np.testing.assert_allclose(outputs, np.tanh(hidden @ second[:-1] + second[-1]), atol=1e-5)
    np.testing.assert_array_equal(last[0], first)


@pytest.mark.parametrize("hidden", [(), (4,)])
def test_a_gru_matches_its_equations(hidden):
    policy = make_policy(PolicyConfig(kind="gru", hidden=hidden, bias=False), boxes(3, 2))
    _, weights, inputs, _, outputs, _ = live(policy)
    (wr, wz, wn), (ur, uz, un) = (np.split(matrix, 3, 1) for matrix in weights[:2])
    h = np.zeros(len(ur))
    for x, output in zip(inputs, outputs, strict=True):
        r, z = (1 / (1 + np.exp(-x @ w - h @ u)) for w, u in ((wr, ur), (wz, uz)))
        h = z * h + (1 - z) * np.tanh(x @ wn + r * (h @ un))
        np.testing.assert_allclose(output, np.tanh(h @ weights[2]) if hidden else h, atol=1e-5)


@pytest.mark.slow
def test_neuron_sharing_follows_ferigo():
    config = PolicyConfig(
        hidden=(), sharing="neuron", eta=True, bias=False, trace=0, leak=0, gain=1
    )
    g, (w,), (x,), _, (y,), last = live(make_policy(config, boxes(3, 2)), 1)
    g = {name: values.ravel() for name, values in g.items()}
    for i, j in itertools.product(range(3), range(2)):
        change = g["A/0/pre"][i] * g["A/0/post"][j] * x[i] * y[j] + g["B/0/pre"][i] * x[i]
        change += g["C/0/post"][j] * y[j] + g["D/0/pre"][i] * g["D/0/post"][j]
        w[i, j] += 0.1 * (g["eta/0/pre"][i] + g["eta/0/post"][j]) / 2 * change
    np.testing.assert_allclose(last[0], w, atol=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize(("sharing", "genes", "distinct"), [("layer", 2, 1), ("rules", 3, 3)])
def test_shared_rules_give_that_many_distinct_changes(sharing, genes, distinct):
    config = PolicyConfig(hidden=(5,), terms="D", sharing=sharing, rules=3, birth="zero")
    policy = make_policy(config, boxes(4, 2))
    assert policy.layout.size == genes
    assert [len(np.unique(matrix)) for matrix in live(policy)[-1]] == [distinct, distinct]


@pytest.mark.slow
def test_birth_weights():
    def born(birth, seed):
        policy = make_policy(PolicyConfig(hidden=(), birth=birth), boxes(99, 50))
        genome = jax.numpy.arange(policy.layout.size, dtype=np.float32)
        return np.asarray(policy.init(genome, jax.random.key(seed))[1].weights[0])

    assert 0.099 < np.abs(born("uniform", 0)).max() <= 0.1
    assert born("normal", 0).std() == pytest.approx(0.1, rel=0.05)
    assert (born("uniform", 0) != born("uniform", 1)).all()
    assert not born("zero", 0).any()
    np.testing.assert_array_equal(born("evolved", 0).ravel(), np.arange(5000))


def test_the_papers_networks_have_the_papers_sizes():
    assert make_policy(load_config("ant-paper").policy, boxes(28, 8)).layout.size == 61_440
    car = Spaces(Box(0, 255, (96, 96, 3), np.uint8), Box(-1, 1, (3,)))
    assert make_policy(load_config("car").policy, car).layout.size == 456_640 + 162 + 1200


def test_a_clock_is_two_more_inputs():
    config = PolicyConfig(kind="static", hidden=(), bias=False, clock=5)
    genes, _, inputs, _, outputs, _ = live(make_policy(config, boxes(3, 2)))
    phase = 2 * np.pi * np.arange(len(inputs)) / 5
    heard = np.c_[inputs, 4 * np.sin(phase), 4 * np.cos(phase)]
    np.testing.assert_allclose(outputs, np.tanh(heard @ genes["weights/0"]), atol=1e-5)


def test_echoes_are_running_means_of_the_earlier_inputs():
    config = PolicyConfig(kind="static", hidden=(), bias=False, echoes=(0.0, 0.75))
    genes, _, inputs, _, outputs, _ = live(make_policy(config, boxes(3, 2)))
    last = mean = np.zeros(3)
    for x, y in zip(inputs, outputs, strict=True):
        np.testing.assert_allclose(y, np.tanh(np.r_[x, last, mean] @ genes["weights/0"]), atol=1e-5)
        last, mean = x, 0.75 * mean + 0.25 * x
