import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import metahebb
from metahebb.config import TaskConfig
from metahebb.errors import InputError
from metahebb.tasks.envs import EnvMaker
from tests.helpers import QUIET, play
from tests.tasks.walking.models import DOG, table, walker


@pytest.mark.filterwarnings("ignore:.*infinity")
def test_it_is_a_gymnasium_env_in_which_zero_stands_still():
    env = gym.make("metahebb.tasks:metahebb/Walk-v0", xml_file=DOG)
    check_env(env.unwrapped, skip_render_check=True)
    env.reset(seed=0)
    steps = [env.step(np.zeros(12, np.float32)) for _ in range(100)]
    assert not any(step[2] for step in steps) and abs(steps[-1][4]["x_position"]) < 0.02
    assert env.unwrapped.dt == pytest.approx(0.02)


def test_a_fall_ends_the_episode():
    env = walker(action_scale=2.5)
    env.reset(seed=0)
    assert any(env.step(np.float32([-1, -1, 1, 1]))[2] for _ in range(50))
    assert 0.1 < env.data.qpos[2] < 0.65 * 0.35


def test_an_edited_file_is_read_again():
    assert walker().frame_skip == 10
    assert walker({"top": '<option timestep=".004"/>'}).frame_skip == 5


def fast(kp):
    motors = "".join(f'<position joint="hip{i}" kp="{kp}"/>' for i in range(4))
    file = table(motors=motors, top='<option timestep=".0005"/>', joint='damping="5"')
    return EnvMaker(TaskConfig(kwargs={"xml_file": file}, physics="fast"))().unwrapped


def test_fast_physics_takes_steps_as_long_as_the_servos_allow():
    soft, stiff = fast(200), fast(30_000)
    assert (soft.frame_skip, soft.dt, stiff.dt) == pytest.approx((4, 0.02, 0.02))
    # A spring that is integrated explicitly blows up beyond a timestep of 2/ω.
    limit = 2 / np.sqrt(30_000 / stiff.model.dof_M0[6])
    assert 0.0005 < stiff.model.opt.timestep < limit < soft.model.opt.timestep
    assert not Path("MUJOCO_LOG.TXT").exists()


@pytest.mark.parametrize(
    "kwargs",
    [
        {"min_height": 0.4},
        {"max_tilt": 0},
        {"frame_skip": 2.5},
        {"action_scale": -1},
        {"reset_noise": "much"},
        {"forward": "z"},
        {"keyframe": [1]},
        {"scenery": 3},
    ],
    ids=str,
)
def test_a_bad_argument_is_named(kwargs):
    with pytest.raises(InputError, match=next(iter(kwargs))):
        walker(**kwargs)


@pytest.mark.slow
def test_the_dog_learns_on_the_kernel_to_walk_in_mujoco():
    task = {"max_steps": 150, "episode_steps": 100, "eval_episodes": 1}
    run = metahebb.train(DOG, generations=50, task=task, search={"population": 48}, **QUIET)
    assert json.loads((run.path / "meta.json").read_text())["simulator"] == "kernel"
    env = gym.make("metahebb/Walk-v0", xml_file=DOG)
    distance = play(metahebb.load(run), env, 0, 150)[1]["x_position"]
    assert distance > 1 and distance == run.scores()["bodies"]["intact"]["distance_mean"]
