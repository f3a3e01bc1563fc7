import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box

import metahebb
from metahebb.config import PolicyConfig, Symmetry
from metahebb.policy.networks import make_policy
from metahebb.rollout.lanes import Lanes
from metahebb.spaces import Spaces
from tests.helpers import QUIET, SMALL_ANT, plan_for
from tests.policy.test_networks import boxes, live

# Of five observations and five actions: two pairs, of which one changes sign, and a middle one.
SYMMETRY = Symmetry(((0, 3), (1, 2)), (3, 4), ((4, 0), (1, 3)), (1, 2))


def seen_in_mirror(x):
    return np.array([-x[3], x[2], x[1], -x[0], -x[4]])


def done_in_mirror(u):
    return np.array([u[4], -u[3], -u[2], -u[1], u[0]])


def mirrored(**settings):
    return make_policy(PolicyConfig(mirror=True, symmetry=SYMMETRY, **settings), boxes(5, 5))


def test_each_side_is_a_plain_plastic_layer():
    policy = mirrored(hidden=(), bias=False, terms="AD", trace=0, rate=1, gain=1, leak=0.5)
    genes, (both,), inputs, _, outputs, last = live(policy)
    sides = both[:5], both[5:]
    for x, output in zip(inputs, outputs, strict=True):
        views = x, seen_in_mirror(x)
        a, b = posts = [np.tanh(view @ w) for view, w in zip(views, sides, strict=True)]
        # Sums of float32, against float64.
        np.testing.assert_allclose(output, [a[0], a[1], (a[2] - b[2]) / 2, -b[1], b[0]], atol=1e-4)
        for w, view, post in zip(sides, views, posts, strict=True):
            w += genes["A/0"] * np.outer(view, post) + genes["D/0"] - 0.5 * w
    np.testing.assert_allclose(last[0], both, atol=1e-4)


@pytest.mark.parametrize(
    "settings",
    [
        {"kind": "static", "echoes": (0.5,), "recurrent": True},
        {"kind": "gru", "hidden": ()},
        {"birth": "evolved", "hidden": (3, 2), "terms": "ABCDT", "recurrent": True},
    ],
    ids=str,
)
def test_a_mirrored_life_gets_mirrored_actions(settings):
    policy, random = mirrored(**settings), np.random.default_rng(1)
    lanes, genome = Lanes(policy, 2), random.standard_normal(policy.layout.size, np.float32)
    for lane in 0, 1:
        lanes.give_birth(lane, 0.5 * genome, 0)
    for x in random.standard_normal((6, 5), np.float32):
        own, image = lanes.step(np.array([x, seen_in_mirror(x)]), np.zeros(2))
        np.testing.assert_allclose(image, done_in_mirror(own), atol=1e-6)
    assert np.abs(own - done_in_mirror(own)).max() > 0.01


def test_the_second_side_is_half_a_turn_of_the_clock_behind():
    policy = mirrored(kind="static", clock=4)
    lanes = Lanes(policy, 1)
    lanes.give_birth(0, np.random.default_rng(0).standard_normal(policy.layout.size, "f") / 4, 0)
    first, _, third = (lanes.step(np.zeros((1, 5), "f"), np.zeros(1))[0] for _ in range(3))
    np.testing.assert_allclose(third, done_in_mirror(first), atol=1e-6)
    assert np.abs(third - first).max() > 0.01


def test_pooled_statistics_are_those_of_both_worlds():
    samples = np.random.default_rng(0).normal(np.arange(5), np.arange(1, 6), (50, 5))
    both = np.vstack([samples, seen_in_mirror(samples.T).T])
    pooled = mirrored().pooled(plan_for("Pendulum-v1").moments.of(samples))
    np.testing.assert_allclose(
        [pooled.mean, pooled.variance], [both.mean(0), both.var(0)], atol=1e-12
    )


@pytest.mark.slow
def test_a_run_stores_the_symmetry_that_it_found_and_keeps_to_it():
    run = metahebb.train("ant-two-bodies", "run", **SMALL_ANT, **QUIET, policy={"mirror": True})
    agent = metahebb.load(run.agent_file)
    assert agent.config.policy.symmetry.actions == ((0, 2), (1, 3), (4, 6), (5, 7))
    assert agent.moments.mean[[6, 14]] == pytest.approx([agent.moments.mean[12], 0])
    frozen = metahebb.evaluate(run, "intact", episodes=1, probe={"freeze": 5, "lesion": 9})
    assert np.isfinite(frozen["bodies"]["intact"]["distance_mean"])


@pytest.mark.parametrize(
    ("spaces", "message"),
    [
        (boxes(4, 5), "names index 4 of 4 observations"),
        (Spaces(Box(-1, 1, (5,)), gym.spaces.Discrete(5)), "needs Box actions"),
    ],
)
def test_a_symmetry_must_fit_the_env(spaces, message):
    with pytest.raises(metahebb.InputError, match=message):
        make_policy(PolicyConfig(mirror=True, symmetry=SYMMETRY), spaces)


def test_an_index_has_one_partner():
    with pytest.raises(metahebb.InputError, match="only one of a symmetry's pairs"):
        Symmetry(actions=((0, 1), (1, 2)))
