from dataclasses import replace
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import metahebb
from metahebb import InputError
from metahebb.rollout.runner import EpisodeRunner
from metahebb.simulators.gymnasium_envs import GymnasiumSimulator
from metahebb.simulators.mjx import MjxSimulator
from metahebb.spaces.normalisation import Normaliser
from tests.helpers import plan_for

STRUCK = [
    {"kind": "motor", "value": 0.2, "at": 3},
    {"kind": "gravity", "value": {"low": 1.5, "high": 2.0}},
    {"kind": "blind", "target": 2, "at": 5},
]
SECOND_BODY = {"ant-plain": "front-right", "hopper": "weak-knee", "swimmer": "short-tail"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("preset", "task"),
    [
        ("ant-plain", {"fitness": "return"}),
        ("hopper", {"physics": "fast", "kwargs": {"healthy_z_range": [1.235, 9]}}),
        ("swimmer", {"fences": [{"target": 6, "low": -0.5, "high": 0.5}], "sensor_noise": 0.5}),
    ],
)
def test_mjx_follows_mujoco_over_a_short_horizon(preset, task, monkeypatch):
    if preset == "ant-plain":  # it lands on steep feet, and such a solve can outlast the cap
        monkeypatch.setattr("metahebb.simulators.mjx.FAST_ITERATIONS", (100, 50))
    bodies = {SECOND_BODY[preset]: {"split": "seen"}, "struck": {"split": "seen", "edits": STRUCK}}
    plan = plan_for(preset, task=task | {"bodies": bodies})
    genomes = np.random.default_rng(0).normal(0, 0.05, (5, plan.genome.size)).astype(np.float32)
    genomes[3] = np.nan
    normaliser = Normaliser.of(plan.spaces, plan.moments)
    generation = genomes, plan.trials(0), 8, normaliser, plan.fences(0)
    # Six lanes for fifteen episodes, so that they are refilled.
    found, sums = EpisodeRunner(replace(plan, simulator=MjxSimulator, width=6), None).play(
        *generation
    )
    expected, true_sums = EpisodeRunner(plan, None).play(*generation)
    np.testing.assert_array_equal(found["failed"], expected["failed"])
    sound = ~expected["failed"]
    assert sound.sum() == 12 and (preset == "ant-plain" or expected["steps"][sound].min() < 8)
    np.testing.assert_array_equal(found["steps"][sound], expected["steps"][sound])
    np.testing.assert_allclose(found["distance"][sound], expected["distance"][sound], atol=2e-3)
    np.testing.assert_allclose(found["fitness"][sound], expected["fitness"][sound], atol=0.05)
    np.testing.assert_allclose(sums[:, 0], true_sums[:, 0], atol=0.3)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:JAX has no GPU")
def test_an_agent_trained_on_mjx_is_scored_in_the_stock_env():
    task = {"simulator": "mjx", "max_steps": 10, "eval_episodes": 1}
    task["bodies"] = {SECOND_BODY["swimmer"]: {"split": "seen"}}
    run = metahebb.train(
        "swimmer", generations=2, task=task, search={"population": 4}, workers=1, quiet=True
    )
    assert run.metrics[-1]["env_steps"] == 2 * 4 * 2 * 10
    stock = metahebb.evaluate(run.agent_file, env="Swimmer-v5", probe={"steps": 10}, episodes=1)
    assert stock["bodies"]["intact"] == run.scores()["bodies"]["intact"]


@pytest.mark.slow
def test_a_change_of_mass_in_mid_life_is_no_progress():
    # The pelvis is behind the centre of mass, which therefore jumps back by about 3 cm.
    edits = [{"kind": "mass", "target": "pelvis", "value": 20, "at": 1}]
    task = {"bodies": {"intact": {"split": "seen", "edits": edits}}}
    # It is still in the air, and its contacts would be most of what is compiled.
    stock = Path(gym.__file__).with_name("envs") / "mujoco/assets/humanoid.xml"
    flag = '<option integrator="Euler"><flag constraint="disable"/></option></mujoco>'
    Path("airborne.xml").write_text(stock.read_text().replace("</mujoco>", flag))
    task["kwargs"] = {"xml_file": "./airborne.xml"}
    plan = plan_for("Humanoid-v5", task=task, policy={"hidden": []})
    generation = plan.genome[None], plan.trials(0), 2, Normaliser.of(plan.spaces, plan.moments)
    found, stock = (
        EpisodeRunner(replace(plan, simulator=kind, width=1), None).play(*generation).scores
        for kind in (MjxSimulator, GymnasiumSimulator)
    )
    assert found["return"] == pytest.approx(stock["return"], abs=1e-3)  # float32


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:JAX has no GPU")
def test_check_names_the_simulator_that_trains():
    task = {"simulator": "mjx", "max_steps": 4, "episode_steps": 2, "physics": "fast"}
    assert metahebb.check("Swimmer-v5", task=task, search={"population": 4})["simulator"] == "mjx"


def test_other_envs_are_refused():
    with pytest.raises(InputError, match="six v5 locomotion tasks"):
        plan_for("CartPole-v1", task={"simulator": "mjx"})
