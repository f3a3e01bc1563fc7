import jax
import numpy as np
import pytest

from metahebb import Rule
from metahebb.physics.compiler import CPU_VARIABLE
from metahebb.rollout.fused import Fused, fused
from tests.helpers import plan_for

LIVE = np.array([True, True, False, True, True])
INDIVIDUAL = np.array([2, 0, 99, 2, 2])
ARITHMETIC = Rule({"k": 0.0}, lambda c, w, pre, post, _: (c["k"] * (pre - w) / (2 + post), None))
POOLED = Rule({"k": 0.0}, lambda c, w, pre, post, _: (c["k"] * pre * np.mean(post), None))


def policy_with(**settings):
    return plan_for("Pendulum-v1", policy={"hidden": [32, 37]} | settings).policy


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        {"rule": f"{__file__}:ARITHMETIC"},
        {"eta": True, "trace": 0, "leak": 0, "bias": False},
        {"terms": "ADEO", "modulated": True, "birth": "evolved"},
        {"motor_map": True},
    ],
)
def test_it_acts_as_the_plain_policy_does(settings):
    plain, random = policy_with(**settings), np.random.default_rng(0)
    fast, key = fused(plain, paired="motor_map" not in settings), jax.random.key(0)
    assert isinstance(fast, Fused)
    genomes = 0.3 * random.standard_normal((3, plain.layout.size), np.float32)
    inputs = random.standard_normal((6, len(LIVE), 3), np.float32)
    rewards = random.standard_normal((6, len(LIVE)), np.float32)

    def life(policy):
        init = jax.vmap(policy.init, (0, None))
        traits, state = init(genomes[INDIVIDUAL % 3], key)
        if policy is fast:
            layers = fast.layers(init(genomes, key)[0].coefficients, INDIVIDUAL, LIVE)
            traits = traits._replace(coefficients=layers)

        def step(state, senses):
            return jax.vmap(policy.step)(traits, state, *senses)

        return jax.lax.scan(step, state, (inputs, rewards))[1]

    for found, expected in zip(
        *(jax.jit(lambda p=p: life(p))() for p in (fast, plain)), strict=True
    ):
        # Sums of float32 in another order. An update that came a step late is off by 0.01.
        np.testing.assert_allclose(found[:, LIVE], expected[:, LIVE], atol=1e-5)


@pytest.mark.parametrize(
    "settings",
    [
        {"kind": "static"},
        {"hidden": [4]},
        {"hidden": [2000]},
        {"terms": "AT"},
        {"bound": "clip"},
        {"period": 2},
        {"sharing": "neuron"},
        pytest.param({"rule": f"{__file__}:POOLED"}, id="pooled"),
    ],
    ids=str,
)
def test_what_it_does_not_cover_is_left_alone(settings):
    policy = policy_with(**settings)
    assert fused(policy) is policy


def test_so_is_any_policy_where_nothing_can_be_compiled(monkeypatch):
    monkeypatch.setenv(CPU_VARIABLE, "abacus")
    policy = policy_with()
    assert fused(policy) is policy
