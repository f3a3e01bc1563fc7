import doctest
import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from metahebb.config import PolicyConfig
from metahebb.policy import plasticity

pytestmark = pytest.mark.usefixtures("explicit_ranks")
PAPER = {"rate": 1, "gain": 1, "leak": 0, "trace": 0}


def grow(config, coefficients, weights, activities):
    rule = plasticity.hebbian(config)
    folded = rule.fold({name: jnp.asarray(value) for name, value in coefficients.items()})
    weights, memory = jnp.asarray(weights), plasticity.newborn(config, rule, *weights.shape)
    for pre, post in activities:
        memory, seen = plasticity.notice(config, memory, jnp.asarray(pre), jnp.asarray(post))
        weights, memory = plasticity.learn(config, rule, folded, weights, memory, seen)
    return np.asarray(weights)


def draws(seed, names, steps):
    random = np.random.default_rng(seed)
    activities = [(random.normal(size=3), random.normal(size=2)) for _ in range(steps)]
    return {n: random.normal(size=(3, 2)) for n in names}, random.normal(size=(3, 2)), activities


@pytest.mark.parametrize(
    ("terms", "eta", "formula"),
    [
        ("A", False, "A*x*y"),
        ("AD", False, "A*x*y + D"),
        ("AD", True, "eta*(A*x*y + D)"),
        ("ABC", False, "A*x*y + B*x + C*y"),
        ("ABC", True, "eta*(A*x*y + B*x + C*y)"),
        ("ABCD", False, "A*x*y + B*x + C*y + D"),
        ("ABCD", True, "eta*(A*x*y + B*x + C*y + D)"),
        ("ABCE", True, "eta*(A*x*y + B*x + C*y) + E"),
        ("ABCDE", True, "eta*(A*x*y + B*x + C*y + D) + E"),
        ("AO", False, "A*x*y + O*y*y*w"),
    ],
)
def test_each_variant_matches_its_formula(terms, eta, formula):
    coefficients, weights, activities = draws(0, [*terms, *["eta"] * eta], 3)
    expected = weights.copy()
    for (pre, post), i, j in itertools.product(activities, range(3), range(2)):
        own = {name: value[i, j] for name, value in coefficients.items()}
        expected[i, j] += eval(formula, own | {"x": pre[i], "y": post[j], "w": expected[i, j]})
    found = grow(PolicyConfig(terms=terms, eta=eta, **PAPER), coefficients, weights, activities)
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-5)


@pytest.mark.slow
@given(st.integers(0, 99), st.sampled_from([0, 0.5, 0.9]), st.floats(0, 1), st.integers(1, 3))
def test_traces_leak_and_period_match_a_plain_loop(seed, trace, leak, period):
    c, weights, activities = draws(seed, "ABCD", 7)
    expected, x, y = weights.copy(), np.zeros(3), np.zeros(2)
    for step, (pre, post) in enumerate(activities, 1):
        x, y = trace * x + (1 - trace) * pre, trace * y + (1 - trace) * post
        for i, j in itertools.product(range(3), range(2)) if step % period == 0 else ():
            hebb = c["A"][i, j] * x[i] * y[j] + c["B"][i, j] * x[i] + c["C"][i, j] * y[j]
            expected[i, j] = (1 - leak) * expected[i, j] + 0.2 * (0.4 * hebb + c["D"][i, j])
    config = PolicyConfig(trace=trace, leak=leak, period=period, rate=0.2, gain=0.4)
    np.testing.assert_allclose(grow(config, c, weights, activities), expected, atol=1e-5)


def test_the_timing_term_matches_a_plain_loop():
    c, weights, activities = draws(1, "T", 6)
    expected, x, y = weights.copy(), np.zeros(3), np.zeros(2)
    for pre, post in activities:
        for i, j in itertools.product(range(3), range(2)):
            expected[i, j] += c["T"][i, j] * (x[i] * post[j] - pre[i] * y[j])
        x, y = 0.7 * x + 0.3 * pre, 0.7 * y + 0.3 * post
    found = grow(PolicyConfig(terms="T", window=0.7, **PAPER), c, weights, activities)
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.slow
def test_the_timing_term_strengthens_only_when_pre_leads():
    config, one = PolicyConfig(terms="T", **PAPER), np.ones((1, 1))
    pre, post = ([1.0], [0.0]), ([0.0], [1.0])
    assert grow(config, {"T": one}, 0 * one, [pre, post]) > 0
    assert grow(config, {"T": one}, 0 * one, [post, pre]) < 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "size"),
    [
        ("clip", lambda w: np.abs(w).max()),
        ("max", lambda w: np.abs(w).max()),
        ("variance", np.std),
        ("oja", lambda w: np.linalg.norm(w, axis=0)),
    ],
)
def test_bounds_hold_the_weights_to_the_limit(kind, size):
    weights = 9 * jax.random.normal(jax.random.key(0), (5, 4))
    np.testing.assert_allclose(size(np.asarray(plasticity.bound(weights, kind, 0.5))), 0.5, 1e-5)
    assert not plasticity.bound(0 * weights, kind, 0.5).any()
    assert plasticity.bound(0 * weights + 0.3, kind, 0.5).max() <= 0.5001


def test_the_docstring_example_runs():
    outcome = doctest.testmod(plasticity)
    assert outcome.attempted and not outcome.failed
