import gymnasium as gym
import numpy as np
import pytest

import metahebb
from metahebb import InputError
from metahebb.rollout.runner import EpisodeRunner
from metahebb.runs.agent import Agent
from metahebb.spaces.normalisation import Normaliser
from tests.helpers import plan_for, result

NARROW = [{"target": 2, "low": -0.07, "high": 0.06}, {"target": 1, "high": 0.5}]


def steps_inside(agent, seed, most):
    env = gym.make("CartPole-v1")
    observation, _ = env.reset(seed=seed)
    agent.reset(seed=seed)
    for step in range(1, most):
        observation, *_ = env.step(agent.act(observation))
        if not -0.07 <= observation[2] <= 0.06 or observation[1] > 0.5:
            return step
    return most


@pytest.mark.slow
def test_an_episode_ends_on_the_step_that_crosses_a_fence():
    plan = plan_for("CartPole-v1", task={"fences": NARROW, "lanes": 4}, policy={"hidden": []})
    genomes = np.random.default_rng(0).normal(0, 1, (24, plan.genome.size)).astype(np.float32)
    normaliser, trials = Normaliser.of(plan.spaces, plan.moments), plan.trials(0)
    scores = EpisodeRunner(plan, None).play(genomes, trials, 12, normaliser, plan.fences(0)).scores
    agents = (Agent(plan.config, plan.spaces, each, plan.moments, 0) for each in genomes)
    expected = [steps_inside(agent, trials[0].seed, 12) for agent in agents]
    assert scores["steps"].tolist() == scores["fitness"].tolist() == expected
    assert len(set(expected)) > 2 and not scores["failed"].any()


@pytest.mark.slow
def test_a_fence_stands_for_its_generations_through_a_resume_and_never_in_a_score():
    task = {"fences": [{"target": 2, "low": -1.5, "high": 1.5, "generations": 2}], "max_steps": 30}
    settings = {"task": task, "search": {"population": 8}, "workers": 1, "quiet": True}
    run = metahebb.train("Pendulum-v1", generations=1, score_every=1, **settings)
    assert run.scores()["bodies"]["intact"]["steps_mean"] == 30
    metahebb.resume(run, generations=3, workers=1, quiet=True)
    first, second, third = np.diff([0, *(row["env_steps"] for row in run.metrics)])
    assert max(first, second) < third == 8 * 30
    whole = metahebb.train("Pendulum-v1", generations=3, score_every=1, **settings)
    assert result(run) == result(whole)


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ({"fences": [{"target": 27, "low": 0}]}, "from 0 to 26"),
        ({"fences": [{"target": 1}]}, "needs a low or a high"),
        ({"fences": [{"target": 1, "low": 1, "high": 0}]}, "is above high"),
        # The positions shift the observation that the preset's fence watches.
        ({"kwargs": {"exclude_current_positions_from_observation": False}}, "start outside"),
    ],
)
def test_a_fence_that_cannot_work_is_refused(task, message):
    with pytest.raises(InputError, match=message):
        plan_for("ant-two-bodies", task=task)
