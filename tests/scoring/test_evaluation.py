from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import metahebb
from metahebb import InputError
from tests.helpers import play, random_agent, toy


@pytest.fixture(scope="module")
def agent():
    return random_agent("ant", task={"max_steps": 40, "eval_episodes": 1}, policy={"bias": False})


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


def test_the_closing_scores_are_what_eval_gives(ant_run):
    assert metahebb.evaluate(ant_run) == ant_run.scores()


def test_test_bodies_are_scored_only_on_request(agent):
    assert "uphill" not in metahebb.evaluate(agent)["bodies"]
    for arguments in ({"bodies": ["uphill"]}, {"probe": {"change": "uphill", "change_at": 1}}):
        with pytest.raises(InputError, match="only with --test"):
            metahebb.evaluate(agent, **arguments)
    assert metahebb.evaluate(agent, ["uphill"], test=True)["bodies"]["uphill"]["split"] == "test"
    with pytest.raises(InputError, match='did you mean "front-left"'):
        metahebb.evaluate(agent, ["frontleft"])


def test_new_bodies_come_from_a_file(agent):
    Path("new.toml").write_text(
        '[bodies.twin]\nedits = [{kind = "limb", target = "left_ankle_geom", value = 0.25}]'
    )
    found = metahebb.evaluate(agent, ["front-left", "intact", "new.toml"])["bodies"]
    assert found["twin"] == found["front-left"] != found["intact"]


def test_an_env_with_no_limit_still_ends_and_has_no_distance():
    agent = random_agent(toy("Target"), task={"kwargs": {"steps": -1}})
    found = metahebb.evaluate(agent, episodes=1)["bodies"]["intact"]
    assert (found["steps_mean"], found["distance_mean"]) == (1000, None)


def test_a_life_can_outlast_the_envs_limit():
    found = metahebb.evaluate(random_agent("Pendulum-v1"), episodes=1, probe={"steps": 450})
    assert found["bodies"]["intact"]["steps_mean"] == 450


def test_a_record_is_the_scored_life(agent):
    life = metahebb.record(agent, "front-left", seed=2)
    (episode,) = metahebb.evaluate(agent, "front-left", seed=2)["bodies"]["front-left"]["episodes"]
    assert (sum(life.reward), life.position[-1]) == (episode["return"], episode["distance"])
    assert life.weights[0].shape == (41, 27, 8)
    outputs = np.tanh(np.einsum("ti,tio->to", life.activity[0], life.weights[0][:-1]))
    np.testing.assert_allclose(life.activity[1], outputs, atol=1e-5)


@pytest.mark.parametrize("average", [False, True])
def test_freezing(agent, average):
    free = metahebb.record(agent).weights[0]
    frozen = metahebb.record(agent, probe={"freeze": 6, "average": average}).weights[0]
    np.testing.assert_allclose(frozen[:6], free[:6], atol=1e-5)
    np.testing.assert_allclose(frozen[6], free[1:7].mean(0) if average else free[6], atol=1e-5)
    assert (frozen[6:] == frozen[6]).all()


@pytest.mark.parametrize("average", [False, True])
def test_a_transplant_lives_on_the_donors_weights(agent, average):
    probe = {"freeze": 20, "average": average}
    donor = metahebb.record(agent, "front-left", probe=probe).weights[0][-1]
    host = metahebb.record(agent, "intact", probe=probe | {"transplant": "front-left"}).weights[0]
    np.testing.assert_allclose(host, np.broadcast_to(donor, host.shape), atol=1e-6)
    assert np.abs(metahebb.record(agent, "intact", probe=probe).weights[0][-1] - donor).max() > 1e-3


def test_lesions_hit_exactly_their_share(agent):
    probe = {"freeze": 5, "lesion": 9, "share": 0.25}
    zeroed = metahebb.record(agent, probe=probe).weights[0]
    redrawn = metahebb.record(agent, probe=probe | {"redraw": True}).weights[0]
    assert [(zeroed[step] == 0).mean() for step in (9, 10)] == [0, 0.25]
    assert (redrawn[10] != redrawn[9]).mean() == 0.25 and redrawn[10].all()


def test_saturation_birth_and_a_change_of_body(agent):
    outputs = metahebb.record(agent, probe={"saturate": (3, 5)}).activity[-1]
    assert np.flatnonzero((outputs == 1).all(1)).tolist() == [3, 4]
    birth = metahebb.record(agent, probe={"birth": "normal", "birth_scale": 2}).weights[0][0]
    assert birth.std() == pytest.approx(2, rel=0.2)
    stock = metahebb.record(agent).position
    changed = metahebb.record(agent, probe={"change": "heavy", "change_at": 12}).position
    assert (stock[:12] == changed[:12]).all() and stock[12] != changed[12]
