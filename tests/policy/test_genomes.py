import jax.numpy as jnp
import numpy as np
import pytest

import metahebb
from metahebb import Coefficient, Rule
from metahebb.config import PolicyConfig
from metahebb.policy.networks import make_policy
from tests.helpers import QUIET
from tests.policy.test_networks import boxes, live

PLAIN = PolicyConfig(hidden=(4,), bias=False, rate=1, leak=0, trace=0, rule="given")


def gated(genes, weights, pre, post, state, reward, activity):
    gate = jnp.tanh(activity[-1] @ genes["gate"])[None]
    return genes["rate"] * reward * gate * genes["A"] * pre * post, state


GATED = Rule(
    {
        "A": 0.0,
        "gate": Coefficient(lambda layer: (layer.neurons[-1], layer.post)),
        "rate": Coefficient(start=0.25, shared=True),
    },
    gated,
)


def test_a_rule_has_its_own_shapes_and_sees_the_reward_and_a_later_layer():
    policy = make_policy(PLAIN, boxes(3, 2), GATED)
    genes, weights, inputs, rewards, outputs, last = live(policy)
    assert {name: each.shape for name, each in genes.items()} == {
        **{"A/0": (3, 4), "gate/0": (2, 4), "A/1": (4, 2), "gate/1": (2, 2)},
        "rate/shared": (),
    }
    assert policy.layout.split(policy.layout.start())["rate/shared"] == 0.25
    for x, reward, output in zip(inputs, rewards, outputs, strict=True):
        hidden = np.tanh(x @ weights[0])
        y = np.tanh(hidden @ weights[1])
        np.testing.assert_allclose(output, y, atol=1e-5)  # float32 against float64
        for k, hebb in enumerate([np.outer(x, hidden), np.outer(hidden, y)]):
            gate = np.tanh(y @ genes[f"gate/{k}"])
            weights[k] += genes["rate/shared"] * reward * gate * genes[f"A/{k}"] * hebb
    np.testing.assert_allclose(last[0], weights[0], atol=1e-5)


def test_a_recurrent_layers_own_weights_are_plastic():
    config = PolicyConfig(hidden=(), bias=False, recurrent=True, terms="A", trace=0, gain=1)
    genes, (w,), inputs, _, outputs, last = live(make_policy(config, boxes(3, 2)))
    y = np.zeros(2)
    for x, output in zip(inputs, outputs, strict=True):
        pre = np.concatenate([x, y])
        y = np.tanh(pre @ w)
        np.testing.assert_allclose(output, y, atol=1e-5)
        w = 0.9 * w + 0.1 * genes["A/0"] * np.outer(pre, y)
    np.testing.assert_allclose(last[0], w, atol=1e-5)


@pytest.mark.slow
def test_training_and_scoring_give_such_a_rule_the_reward():
    task = {"fitness": "distance", "max_steps": 20, "physics": "exact"}
    with metahebb.Problem("Swimmer-v5", rule=GATED, workers=QUIET["workers"], task=task) as problem:
        genome = np.random.default_rng(0).normal(size=problem.genes)
        silent = problem.agent(genome)
        silent.genes["rate/shared"][...] = 0
        assert len(set(problem.fitness([genome, silent.genome]))) == 2
    silent.reset(0)
    silent.act(np.zeros(8))
    with pytest.raises(metahebb.InputError, match=r"act\(observation, reward\)"):
        silent.act(np.zeros(8))


@pytest.mark.parametrize(
    ("coefficient", "message"),
    [
        (Coefficient(lambda layer: (layer.post,), shared=True), "both the shapes"),
        (Coefficient((0,)), "should be a tuple of sizes"),
    ],
)
def test_a_shape_that_cannot_be_is_refused(coefficient, message):
    with pytest.raises(metahebb.InputError, match=message):
        make_policy(PLAIN, boxes(3, 2), Rule({"x": coefficient}, gated))
