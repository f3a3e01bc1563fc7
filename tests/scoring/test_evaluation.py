from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import metahebb
from metahebb import InputError
from tests.helpers import play, random_agent, toy


@pytest.mark.slow
def test_scores_are_those_of_a_plain_loop_over_the_stock_env(ant_run):
    found = metahebb.evaluate(ant_run, ["intact"], episodes=2, seed=5)["bodies"]["intact"]
    env = gym.make("Ant-v5", include_cfrc_ext_in_observation=False)
    for seed, episode in zip((5, 6), found["episodes"], strict=True):
        start = env.reset(seed=seed)[1]["x_position"]
        rewards, info = play(metahebb.load(ant_run), env, seed, 60)
        assert (episode["return"], episode["steps"]) == (sum(rewards), len(rewards))
        assert episode["distance"] == info["x_position"] - start
        assert episode["speed"] == pytest.approx(episode["distance"] / (0.05 * len(rewards)))
    assert found["return_mean"] == np.mean([episode["return"] for episode in found["episodes"]])


@pytest.mark.slow
def test_the_closing_scores_are_what_eval_gives(ant_run):
    assert metahebb.evaluate(ant_run) == ant_run.scores()


@pytest.mark.slow
def test_test_bodies_are_scored_only_on_request(agent):
    assert "uphill" not in metahebb.evaluate(agent)["bodies"]
    for arguments in ({"bodies": ["uphill"]}, {"probe": {"change": "uphill", "change_at": 1}}):
        with pytest.raises(InputError, match="only with --test"):
            metahebb.evaluate(agent, **arguments)
    assert metahebb.evaluate(agent, ["uphill"], test=True)["bodies"]["uphill"]["split"] == "test"
    with pytest.raises(InputError, match='did you mean "front-left"'):
        metahebb.evaluate(agent, ["frontleft"])


@pytest.mark.slow
def test_new_bodies_come_from_a_file(agent):
    Path("new.toml").write_text(
        '[bodies.twin]\nedits = [{kind = "limb", target = "left_ankle_geom", value = 0.25}]'
    )
    found = metahebb.evaluate(agent, ["front-left", "intact", "new.toml"])["bodies"]
    assert found["twin"] == found["front-left"] != found["intact"]


@pytest.mark.slow
def test_an_env_with_no_limit_still_ends_and_has_no_distance():
    agent = random_agent(toy("Target"), task={"kwargs": {"steps": -1}})
    found = metahebb.evaluate(agent, episodes=1)["bodies"]["intact"]
    assert (found["steps_mean"], found["distance_mean"]) == (1000, None)


@pytest.mark.slow
def test_a_life_can_outlast_the_envs_limit():
    found = metahebb.evaluate(random_agent("Pendulum-v1"), episodes=1, probe={"steps": 450})
    assert found["bodies"]["intact"]["steps_mean"] == 450


@pytest.mark.slow
def test_a_body_has_its_own_time_limit_and_length_of_step(agent):
    bodies = {"slow": {"kwargs": {"frame_skip": 10, "max_episode_steps": 7}}}
    found = metahebb.evaluate(agent, bodies)["bodies"]["slow"]
    assert found["steps_mean"] == 7
    assert found["speed_mean"] == pytest.approx(found["distance_mean"] / 0.7)
