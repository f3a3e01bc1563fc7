import gymnasium as gym
import numpy as np
import pytest

from metahebb.system.imports import load_object
from tests.helpers import ROOT, plan_for

pybullet = pytest.importorskip("pybullet", reason='needs pip install ".[bullet]"')

Quadruped = load_object(f"{ROOT}/envs/quadruped/quadruped.py:Quadruped")
ACTIONS = np.repeat(np.random.default_rng(0).uniform(-1, 1, (10, 8)), 5, 0).astype(np.float32)


def live(env, seed, shove=None):
    observations, rewards = [env.reset(seed=seed)[0]], []
    if shove:
        robot = getattr(env._robot, "_robot", env.stock.robot.objects[0])
        env.stock._p.resetBaseVelocity(robot, shove)
    for action in ACTIONS:
        observation, reward, *_ = env.step(action)
        observations.append(observation)
        rewards.append(reward)
    return np.array(observations), np.array(rewards)


def test_it_is_the_registered_env_after_40_idle_steps():
    stock = gym.make("AntBulletEnv-v0", disable_env_checker=True)
    stock.reset(seed=0)
    stock.reset(seed=3)
    steps = [(stock.step(a)[0], stock.unwrapped.rewards[1]) for a in [*np.zeros((40, 8)), *ACTIONS]]
    observations, rewards = live(Quadruped(), 3)
    np.testing.assert_array_equal(observations, [observation for observation, _ in steps[39:]])
    np.testing.assert_array_equal(rewards, [progress for _, progress in steps[40:]])


@pytest.mark.parametrize("shins", [{}, {"front_right": 0.25}])
def test_the_lean_step_follows_the_stock_one_and_forgets_each_episode(shins):
    lean = Quadruped(**shins, lean=True)
    found, expected = live(lean, 1), live(Quadruped(**shins), 1)
    # Merged links feel Bullet's drag a little otherwise, and contacts magnify any difference.
    np.testing.assert_allclose(found[0][:10], expected[0][:10], atol=2e-3)
    thrown = [live(env, 2, (20, 5, 5))[1].sum() for env in (lean, Quadruped(**shins))]
    assert thrown[0] == pytest.approx(thrown[1], rel=0.01) and thrown[0] > 500
    np.testing.assert_array_equal(live(lean, 1)[0], found[0])


@pytest.mark.parametrize("leg", ["front_left", "front_right", "rear_left", "rear_right"])
def test_each_name_cuts_the_shin_at_its_own_corner(leg):
    env = Quadruped(**{leg: 0.25}).stock
    masses = {}
    for foot in env.robot.feet:
        x, y, _ = foot.current_position()
        corner = f"{'front' if x > 0 else 'rear'}_{'left' if y > 0 else 'right'}"
        masses[corner] = env._p.getDynamicsInfo(foot.bodies[0], foot.bodyPartIndex)[0]
    cut, length, caps = masses.pop(leg), 0.4 * 2**0.5, 4 / 3 * 0.08
    whole = cut * (length + caps) / (0.25 * length + caps)
    assert list(masses.values()) == pytest.approx([whole] * 3, rel=1e-3)


@pytest.mark.parametrize(
    ("kwargs", "progress", "height", "steps"),
    [({}, 1, 0.25, 201), ({}, -1, 0.5, 231), ({}, 1, 0.5, 300), ({"grace": 20}, 1, 0.25, 21)],
)
def test_death_and_retreat_count_only_after_200_steps(kwargs, progress, height, steps):
    env = Quadruped(lean=True, **kwargs)
    observation, _ = env.reset(seed=0)
    env._robot.step = lambda action: (observation, progress, 0.0, height)
    assert next((age for age in range(1, 300) if env.step(ACTIONS[0])[2]), 300) == steps


def test_its_spec_trains_on_reused_envs():
    plan = plan_for(ROOT / "envs/quadruped/quadruped.toml")
    assert (plan.facts.repeatable, plan.facts.fresh, plan.width) == (True, False, 8)


def test_fewer_substeps_keep_the_length_of_a_step():
    falls = []
    for substeps in (None, 2):
        env = Quadruped(lean=True, substeps=substeps)
        env.reset(seed=0)
        env.stock._p.resetBasePositionAndOrientation(env._robot._robot, (0, 0, 9), (0, 0, 0, 1))
        falls.append([9 - env._robot.step(np.zeros(8))[3] for _ in range(20)][-1])
    assert falls == pytest.approx([9.8 / 2 * (20 * env.dt) ** 2] * 2, rel=0.1)
    assert falls[0] != falls[1]
