import gymnasium as gym
import jax
import mujoco
import numpy as np
import pytest

import metahebb
from experiments.paper import table
from experiments.paper.replay import FIRST_SEED
from experiments.paper.training import QUADRUPED
from metahebb.system.imports import load_object
from tests.helpers import ROOT

pybullet = pytest.importorskip("pybullet", reason='needs pip install ".[bullet]"')

Quadruped = load_object(QUADRUPED)
TWIN = Quadruped.jax_twin
kernel, judge = (type(TWIN).step.__globals__[name] for name in ("kernel", "judge"))
settle, step = jax.jit(TWIN.settle), jax.jit(TWIN.step)
ACTIONS = np.repeat(np.random.default_rng(0).uniform(-1, 1, (40, 8)), 5, 0).astype(np.float32)
LEGS = "front_left", "front_right", "rear_left", "rear_right"
SEEN = [{}, {"front_right": 0.25, "stale": True}]


def parameters(**kwargs):
    defaults = {"lean": True, "substeps": None, "grace": 200, "stale": False}
    return TWIN.parameters(**dict.fromkeys(LEGS, 1) | defaults | kwargs)


def coordinates(env):
    """PyBullet's state, as MuJoCo's qpos and qvel."""
    client, robot = env.stock._p, env.stock.robot
    position, (*turn, w) = client.getBasePositionAndOrientation(robot.objects[0])
    velocity, spin = client.getBaseVelocity(robot.objects[0])
    angles, speeds = np.transpose([joint.get_state() for joint in robot.ordered_joints])
    own_spin = np.zeros(3)
    mujoco.mju_rotVecQuat(own_spin, np.array(spin), np.array([-w, *turn]))
    return np.r_[position, w, turn, angles], np.r_[velocity, own_spin, speeds]


@pytest.mark.slow
def test_it_is_the_registered_env_after_40_idle_steps():
    env = Quadruped()
    first = env.reset(seed=3)[0]
    stock = gym.make("AntBulletEnv-v0", disable_env_checker=True)
    stock.reset(seed=0)
    dropped = stock.reset(seed=3)[0]
    np.testing.assert_array_equal(Quadruped(stale=True).reset(seed=3)[0], dropped)
    np.testing.assert_array_equal(first, [stock.step(np.zeros(8))[0] for _ in range(40)][-1])
    for action in ACTIONS[:50]:
        observation, reward, *_ = env.step(action)
        np.testing.assert_array_equal(observation, stock.step(action)[0])
        assert reward == stock.unwrapped.rewards[1]


@pytest.mark.parametrize("leg", LEGS)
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
    ("grace", "progress", "height", "steps"),
    [(200, 1, 0.25, 201), (200, -1, 0.5, 231), (200, 1, 0.5, 300), (20, 1, 0.25, 21)],
)
def test_death_and_retreat_count_only_after_the_grace(grace, progress, height, steps):
    backward = 0
    for age in range(1, 301):
        backward, ended = judge(age, grace, backward, progress, height)
        if ended:
            break
    assert age == steps


@pytest.mark.slow
@pytest.mark.parametrize("kwargs", SEEN, ids=str)
def test_the_twin_settles_and_sets_off_as_pybullet_does(kwargs):
    env, body, errors = Quadruped(**kwargs, grace=3), parameters(**kwargs, grace=3), []
    for seed in range(9):
        env.stock.reset(seed=seed)
        state, found, _ = settle(body, coordinates(env)[0][7:])
        gaps = [*found - env.reset(seed=seed)[0]]
        gaps += [*kernel().read(state.physics, "qpos") - coordinates(env)[0]]
        for action in ACTIONS[:8]:
            expected, reward, ended, _, info = env.step(action)
            state, found, progress, done, own = step(body, state, action)
            gaps += [*found - expected, progress - reward, int(done) - ended]
            gaps.append(own["x_position"] - info["x_position"])
        errors.append(np.abs(gaps).max())
    # Contacts magnify float32's rounding, so now and then the two lives diverge.
    assert np.median(errors) < 1e-3, errors


@pytest.mark.slow
@pytest.mark.parametrize("kwargs", [*SEEN, {"rear_left": 0.5, "substeps": 2}], ids=str)
def test_each_step_from_pybullets_state_ends_where_pybullet_does(kwargs):
    env, robot = Quadruped(**kwargs), parameters(**kwargs).robot
    env.stock.reset(seed=0)
    actions, states = np.r_[np.zeros((40, 8)), ACTIONS], [coordinates(env)]
    for action in actions:
        env.stock.step(action)
        states.append(coordinates(env))
    qpos, qvel = map(np.array, zip(*states, strict=True))

    def after(qpos, qvel, action):
        return kernel().read(kernel().step(kernel().state(qpos, qvel), action, robot), "qvel")

    errors = abs(jax.jit(jax.vmap(after))(qpos[:-1], qvel[:-1], actions) - qvel[1:]).max(1)
    assert abs(qvel).max() > 5
    assert np.median(errors) < 1e-4 and np.percentile(errors, 95) < 1e-2


@pytest.mark.slow
def test_a_published_agent_walks_as_far_as_it_did():
    folder = ROOT / "results/paper"
    agent = folder / "table1/plastic/seed-2/agent.npz"
    scores = metahebb.evaluate(agent, "intact", episodes=3, seed=FIRST_SEED, env=QUADRUPED)
    published = table.read(folder)["plastic"][2]["intact"]
    found = scores["bodies"]["intact"]["return_mean"]
    assert abs(found - np.mean(published)) < 3 * np.std(published) / 3**0.5
