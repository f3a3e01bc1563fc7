import numpy as np
import pytest

from experiments.textbook import errors, memories, unsupervised


def values(experiment):
    return list(experiment().found.values())


def test_hebb_learns_the_and_gate():
    assert values(memories.and_gate) == [[2, 2, -2]]


def test_hebb_suffers_crosstalk_and_the_pseudoinverse_does_not():
    patterns = memories.pixels(memories.ORTHOGONAL)
    np.testing.assert_array_equal(patterns @ patterns.T, 12 * np.eye(3))
    hebb, pseudoinverse, crosstalk, still_right = values(memories.letters)
    assert hebb == pseudoinverse == still_right == 0 < crosstalk


@pytest.mark.slow
def test_hebb_grows_decay_bounds_and_oja_finds_the_component():
    hebb, decay, oja, cosine = values(unsupervised.growth)
    assert hebb[1] > 1.9 * hebb[0]
    assert decay[1] == pytest.approx(decay[0], rel=0.15) and decay[1] < 2.5
    assert oja[1] == pytest.approx(1, abs=0.02) and cosine > 0.99


@pytest.mark.slow
def test_stars_converge_on_the_pattern_and_the_means():
    instar, outstar, competition = values(unsupervised.stars)
    assert max(instar, outstar) < 1e-3 and competition < 0.04


@pytest.mark.slow
def test_hopfield_collapses_near_its_capacity():
    light, heavy, onset, collapse = values(memories.hopfield)
    assert light > 0.95 and heavy < 0.05 and 0.11 <= onset <= 0.14 <= collapse <= 0.17


def test_the_perceptron_converges_only_on_separable_data_and_delta_reaches_least_squares():
    samples, xor_mistakes, distance = values(errors.perceptron_and_delta)
    assert samples <= 12 and xor_mistakes >= 1 and distance < 0.01


@pytest.mark.slow
def test_both_two_layer_networks_solve_xor():
    assert max(values(errors.two_layers)) < 1e-3


def test_iterative_learning_fits_what_fixed_weights_cannot():
    (first, last), falling, fixed = values(errors.iterative_learning)
    assert last < first / 20 and falling > 0.9 and fixed > 20 * last


@pytest.mark.slow
def test_evolution_rediscovers_oja():
    (a, b, c, d, o), *misses = values(unsupervised.rediscover_oja)
    np.testing.assert_allclose([a, d, o], [1, 0, -1], atol=0.03)
    assert max(abs(b), abs(c)) < 0.25  # on data of zero mean they hardly matter, so they drift
    assert max(misses) < 0.15
