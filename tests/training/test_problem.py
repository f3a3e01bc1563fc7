import gymnasium as gym
import numpy as np
import pytest

import metahebb
from metahebb import InputError
from metahebb.training.search import Search
from tests.helpers import QUIET, plan_for, play, toy

STATIC = {"policy": {"kind": "static", "hidden": []}, "workers": 1}


@pytest.mark.slow
def test_fitness_is_what_the_genomes_agents_earn_in_that_generations_episodes():
    settings = {"task": {"episodes": 2, "max_steps": 40}, "seed": 3}
    seeds = [trial.seed for trial in plan_for("CartPole-v1", **settings).trials(5)]
    with metahebb.Problem("CartPole-v1", workers=1, **settings) as problem:
        genomes = np.random.default_rng(0).normal(0, 0.5, (3, problem.genes))
        found = problem.measure(list(genomes), seed=5)
        assert (problem.fitness(genomes[::-1], 5) == found.fitness[::-1]).all()
        assert (problem.fitness(genomes, 6) != found.fitness).any()
    env = gym.make("CartPole-v1")
    agents = list(map(problem.agent, genomes))
    returns = [[sum(play(agent, env, seed, 40)[0]) for seed in seeds] for agent in agents]
    assert found.fitness.tolist() == np.mean(returns, 1).tolist()
    assert found.steps.tolist() == np.sum(returns, 1).tolist()
    agent, seen = agents[0], []
    spy = gym.wrappers.TransformObservation(env, lambda x: seen.append(x) or x, None)
    for seed in seeds:
        play(agent, spy, seed, 40)
        seen.pop()  # nothing is done about the last
    np.testing.assert_allclose(found.observation[0], np.mean(seen, 0), atol=1e-6)
    with pytest.raises(InputError, match="closed"):
        problem.fitness(genomes)


@pytest.mark.slow
def test_it_gives_a_runs_first_generation_on_the_kernel(ant_run):
    with metahebb.Problem(ant_run.config_file, workers=1) as problem:
        search = Search(ant_run.config.search, problem.genes, seed=0)
        fitness = problem.fitness(search.ask(search.init(problem.start), 0)[0])
    first = ant_run.metrics[0]
    assert (fitness.mean(), fitness.max()) == (first["fitness_mean"], first["fitness_best"])


@pytest.mark.slow
def test_a_failure_is_the_worst_and_bad_genomes_are_refused():
    task = {"kwargs": {"fault": "inf", "above": 2.0}}
    with metahebb.Problem(toy("Faulty"), task=task, **STATIC) as problem:
        # A bias of 0 gives the action 1.5, which is 1.5 short of the goal, at each of five steps.
        found = problem.measure([[0, 0], [0, 9]])
        assert found.fitness.tolist() == [5 * (2 - 1.5), -np.inf]
        assert np.isnan(found.observation[1]).all()
        assert problem.fitness(np.zeros((0, 2))).shape == (0,)
        for genomes, message in [
            ([0, 0], r"shape \(n, 2\).*not \(2,\)"),
            ([[0, 0], [0]], "numbers"),
            ([[0, 1e300]], "too large"),
        ]:
            with pytest.raises(InputError, match=message):
                problem.fitness(genomes)
        with pytest.raises(InputError, match="seed"):
            problem.fitness([[0, 0]], seed=-1)


@pytest.mark.slow
def test_a_run_starts_from_an_agent_in_memory():
    plan = plan_for(toy("Target"), policy=STATIC["policy"])
    agent = metahebb.Agent.of(plan, np.float32([0.25, 0.7]), plan.moments, 0)
    search = {"sigma": 1e-4, "population": 4}
    run = metahebb.train(toy("Target"), start=agent, generations=1, search=search, **STATIC | QUIET)
    np.testing.assert_allclose(metahebb.load(run).genome, agent.genome, atol=1e-3)
    assert (metahebb.load(run.config.start).genome == agent.genome).all()
    with pytest.raises(InputError, match="genome of the start agent does not fit"):
        metahebb.check(toy("Target"), start=agent)
