from pathlib import Path

import gymnasium as gym
import mujoco
import numpy as np
import pytest

from metahebb.config import Body, TaskConfig
from metahebb.simulators.gymnasium_envs import GymnasiumSimulator
from metahebb.simulators.mujoco_batch import MujocoSimulator
from metahebb.spaces import Spaces
from metahebb.tasks.envs import EnvMaker
from metahebb.tasks.guards import quiet_physics
from tests.helpers import ROOT, plan_for

UNDYING = {"terminate_when_unhealthy": False}
TASKS = [
    *((f"{n}-v5", {}) for n in ["Ant", "HalfCheetah", "Hopper", "Walker2d", "Swimmer", "Humanoid"]),
    (
        "Ant-v5",
        {"include_cfrc_ext_in_observation": False, "contact_cost_weight": 0, "main_body": 3},
    ),
    ("Ant-v5", {"xml_file": str(ROOT / "envs/hexapod/hexapod.xml"), "healthy_z_range": (0.25, 1)}),
    ("Hopper-v5", UNDYING | {"exclude_current_positions_from_observation": False, "frame_skip": 2}),
    ("Humanoid-v5", UNDYING | {"include_cinert_in_observation": False}),
]


@pytest.mark.slow
@pytest.mark.parametrize("physics", ["exact", "fast"])
@pytest.mark.parametrize(("name", "kwargs"), TASKS, ids=str)
def test_every_step_matches_stock_gymnasium(name, kwargs, physics):
    simulator = MujocoSimulator(
        EnvMaker(TaskConfig(name, kwargs, physics=physics, alive_bonus=True)),
        None,
        3,
        rewarded=True,
    )
    envs = {lane: gym.make(name, **kwargs) for lane in (0, 2)}
    random, totals, contacts, ends = np.random.default_rng(0), {}, 0, 0

    def begin(lane, seed):
        simulator.reset(lane, Body(), (), seed, 1000)
        observation, info = envs[lane].reset(seed=seed)
        np.testing.assert_array_equal(simulator.observation[lane], observation)
        totals[lane] = [0.0, info.get("x_position")]

    for lane, env in envs.items():
        if physics == "fast" and name != "HalfCheetah-v5":
            env.unwrapped.model.opt.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
        begin(lane, lane)
    space = envs[0].action_space
    for step in range(200):
        actions = random.uniform(space.low, space.high, (3, *space.shape)).astype(np.float32)
        ended = simulator.step(np.int32([0, 2]), actions)
        for lane, env in envs.items():
            observation, reward, terminated, _, info = env.step(actions[lane])
            np.testing.assert_array_equal(simulator.observation[lane], observation)
            assert simulator.reward[lane] == pytest.approx(reward, abs=1e-6)
            assert (lane in ended) == terminated
            totals[lane][0] += reward
            tally = simulator.totals(lane)
            assert tally.reward - tally.summed == pytest.approx(totals[lane][0], abs=1e-4)
            assert tally.distance == info["x_position"] - totals[lane][1]
            contacts, ends = contacts + env.unwrapped.data.ncon, ends + terminated
            if terminated:
                begin(lane, 10 + step)
    assert contacts or name == "Swimmer-v5"
    assert ends or name not in ("Hopper-v5", "Walker2d-v5", "Humanoid-v5") or kwargs
    assert simulator.totals(1).distance == 0  # the idle lane never moved


@pytest.mark.parametrize("kind", ["batch", "loop", "general"])
def test_a_blow_up_fails_only_its_own_episode(kind):
    kwargs = {"include_cfrc_ext_in_observation": kind == "loop"}
    make = EnvMaker(TaskConfig("Ant-v5", kwargs, fitness="distance"))
    env, actions = make(), np.zeros((2, 8), np.float32)
    if kind == "general":
        simulator = GymnasiumSimulator(
            make, Spaces(env.observation_space, env.action_space), 2, fresh=False
        )
    else:
        simulator = MujocoSimulator(make, None, 2, rewarded=False)
    for lane in (0, 1):
        simulator.reset(lane, Body(), (), 0, 10)
    if kind == "general":
        simulator.env(1).unwrapped.data.qvel[:] = 1e12
    elif kind == "loop":
        simulator.stepper._data[1].qvel[:] = 1e12
    else:
        simulator.stepper.arrays["qvel"][1] = 1e12
    with quiet_physics():
        assert simulator.step(np.int32([0, 1]), actions) == [1]
    assert [simulator.totals(lane).failed for lane in (0, 1)] == [False, True]
    simulator.reset(1, Body(), (), 0, 10)
    assert simulator.step(np.int32([1]), actions) == []
    assert simulator.totals(1).distance == simulator.totals(0).distance
    assert not Path("MUJOCO_LOG.TXT").exists()


@pytest.mark.slow
def test_the_fast_path_is_taken_only_for_the_stock_task():
    Path("mine.py").write_text(
        "from gymnasium.envs.mujoco.hopper_v5 import HopperEnv as Stock\n"
        "class HopperEnv(Stock):\n    def control_cost(self, action): return 9.0\n"
    )
    assert plan_for("Hopper-v5").simulator is MujocoSimulator
    assert plan_for(str(ROOT / "envs/hexapod/hexapod.xml")).simulator is MujocoSimulator
    for spec, task in [
        ("mine.py:HopperEnv", {}),
        ("Hopper-v5", {"wrappers": [{"name": "ClipReward", "kwargs": {"max_reward": 99}}]}),
        ("Hopper-v5", {"fitness": "info.x_velocity"}),
        ("Hopper-v5", {"bodies": {"b": {"split": "seen", "kwargs": {"frame_skip": 2}}}}),
        ("InvertedPendulum-v5", {}),
    ]:
        assert plan_for(spec, task=task, kernel=True).simulator is GymnasiumSimulator
