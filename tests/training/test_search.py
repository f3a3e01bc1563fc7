from unittest import mock

import numpy as np
import pytest

from metahebb.config import SearchConfig
from metahebb.rollout import executables
from metahebb.training.search import Search

STRATEGIES = ["full-cma", "sep-cma", "open-es", "pgpe", "snes"]


def optimise(config, start, fitness, generations):
    search = Search(config, len(start), seed=0)
    state = search.init(start.astype(np.float32))
    for generation in range(generations):
        genomes, state = search.ask(state, generation)
        state = search.tell(state, genomes, fitness(genomes))
    return search.mean(state), search.sigma(state)


def ellipsoid(genomes, condition=1e4):
    return -((genomes - 1) ** 2 * np.geomspace(1, condition, genomes.shape[-1])).sum(-1)


def settings(strategy):
    decays = {"learning_rate": 0.1, "learning_rate_decay": 0.992, "sigma_decay": 0.99}
    return SearchConfig(strategy, population=64, sigma=0.3, **decays)


@pytest.mark.slow
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_each_strategy_solves_an_ill_scaled_problem(strategy):
    mean, _ = optimise(settings(strategy), np.zeros(8), ellipsoid, 600)
    np.testing.assert_allclose(mean, 1, atol=0.05)


@pytest.mark.slow
def test_separable_cma_adapts_its_diagonal_on_a_larger_genome():
    mean, _ = optimise(settings("sep-cma"), np.zeros(64), lambda x: ellipsoid(x, 1e6), 300)
    assert -ellipsoid(mean, 1e6) < 0.01


@pytest.mark.slow
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_ties_and_failures_do_not_mislead(strategy):
    random = np.random.default_rng(0)

    def rough(genomes):
        fitness = np.floor(4 * ellipsoid(genomes, 1))
        fitness[random.choice(64, 9, replace=False)] = [np.nan, np.inf, -np.inf] * 3
        return fitness

    mean, _ = optimise(settings(strategy), np.zeros(4), rough, 150)
    assert -ellipsoid(mean, 1) < 0.3


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("value", [5.0, np.nan])
def test_a_full_tie_moves_nothing(strategy, value):
    mean, _ = optimise(settings(strategy), np.ones(4), lambda x: np.full(64, value), 3)
    np.testing.assert_array_equal(mean, 1)


def test_infinite_fitness_ranks_last():
    def trap(genomes):
        return np.where(genomes[:, 0] > 0, np.inf, 0.0)

    assert optimise(settings("sep-cma"), np.zeros(4), trap, 1)[0][0] < -0.1


@pytest.mark.slow
def test_tied_weights_still_sum_to_one():
    search = Search(settings("full-cma"), 3, seed=0)
    genomes, state = search.ask(search.init(np.zeros(3, np.float32)), 0)
    state = search.tell(state, genomes, np.where(np.arange(64) < 40, 1.0, 0.0))
    np.testing.assert_allclose(search.mean(state), genomes[:40].mean(0), atol=1e-6)


def test_open_es_takes_the_papers_steps():
    config = SearchConfig("open-es", 10, 0.1, 0, 0.01, "sgd", 0.2, 0.995, 0.999)
    search = Search(config, 5, seed=0)
    state = search.init(np.zeros(5, np.float32))
    for generation in range(3):
        mean, sigma = search.mean(state), 0.1 * 0.999**generation
        genomes, state = search.ask(state, generation)
        fitness = 1e-3 * genomes[:, 0]
        ranks = (fitness - 0.01 * (genomes**2).mean(1)).argsort().argsort()
        noise = (genomes - mean) / sigma
        step = 0.2 * 0.995**generation / (10 * sigma) * ((ranks - 4.5) / ranks.std()) @ noise
        state = search.tell(state, genomes, fitness)
        np.testing.assert_allclose(noise[:5], -noise[5:], atol=1e-4)
        np.testing.assert_allclose(search.mean(state), mean + step, atol=1e-4)


@pytest.mark.parametrize("genes", [2_000, 20_000])
def test_samples_have_the_asked_spread_and_change_each_generation(genes):
    search = Search(settings("sep-cma"), genes, seed=0)
    state = search.init(np.zeros(genes, np.float32))
    first, again, second = (search.ask(state, generation)[0].ravel() for generation in (0, 0, 1))
    assert first.std() == pytest.approx(0.3, rel=0.01) and (first == again).all()
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.01


def test_open_es_reports_the_sigma_that_it_used():
    _, sigma = optimise(settings("open-es"), np.zeros(8), ellipsoid, 11)
    assert sigma == pytest.approx(0.3 * 0.99**10)


@pytest.mark.slow
def test_random_fitness_does_not_move_cmas_sigma():
    search = Search(SearchConfig(population=96, sigma=0.1), 400, 0)
    state, random, sigmas = search.init(np.zeros(400, np.float32)), np.random.default_rng(0), []
    for generation in range(250):
        genomes, state = search.ask(state, generation)
        state = search.tell(state, genomes, random.integers(5, size=96).astype(float))
        sigmas.append(search.sigma(state))
    # It shrinks at first, while the evolution path fills.
    assert sigmas[-1] == pytest.approx(sigmas[50], rel=0.3)


@pytest.mark.slow
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_later_generations_compile_nothing(strategy, monkeypatch):
    counts, compiled = [], mock.Mock(wraps=executables.compiled)
    monkeypatch.setattr(executables, "compiled", compiled)

    def fitness(genomes):
        counts.append(compiled.call_count)
        return ellipsoid(genomes)

    optimise(settings(strategy), np.zeros(8), fitness, 6)
    assert counts[2] == counts[-1] > 0
