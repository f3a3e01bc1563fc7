import gymnasium as gym
import numpy as np
import pytest

from metahebb import InputError
from metahebb.config import Symmetry
from metahebb.config.specs import load_config
from metahebb.policy.mirror import Mirror
from metahebb.spaces import Spaces
from metahebb.tasks.envs import EnvMaker
from metahebb.tasks.symmetry import find_symmetry
from tests.helpers import ROOT


def found(spec, **task):
    make = EnvMaker(load_config(spec, {"task": task}).task, None)
    with make() as env:
        return find_symmetry(make, Spaces(env.observation_space, env.action_space))


def test_the_ants_is_the_one_worked_out_by_hand():
    # Hips are 5, 7, 9 and 11 and turn about z; 2 and 4 are the quaternion's x and z.
    assert found("ant") == Symmetry(
        ((5, 11), (6, 12), (7, 9), (8, 10), (19, 25), (20, 26), (21, 23), (22, 24)),
        (2, 4, 5, 7, 14, 16, 18, 19, 21),
        ((0, 2), (1, 3), (4, 6), (5, 7)),
        (0, 4),
    )


@pytest.mark.parametrize(("name", "motors"), [("Walker2d-v5", 6), ("Swimmer-v5", 2)])
def test_mirrored_actions_give_mirrored_observations(name, motors):
    one, other = (gym.make(name, reset_noise_scale=0) for _ in range(2))
    mirror = Mirror(found(name), Spaces(one.observation_space, one.action_space))
    for env in one, other:
        env.reset(seed=0)
    for action in np.random.default_rng(1).uniform(-0.3, 0.3, (4, motors)):
        seen, image = one.step(action)[0], other.step(mirror.outputs(action))[0]
    np.testing.assert_allclose(image, mirror.features(seen), atol=1e-6)
    assert np.abs(image - seen).max() > 0.1


@pytest.mark.parametrize(
    ("spec", "reason"),
    [("Pendulum-v1", "no MuJoCo model"), ("Ant-v5", r"observation \d+ (was always 0|has no)")],
)
def test_what_cannot_be_told_is_refused(spec, reason):
    with pytest.raises(InputError, match=reason):
        found(spec)


def test_so_is_a_lopsided_robot(tmp_path):
    with gym.make("Ant-v5") as env:
        text = (ROOT / env.unwrapped.fullpath).read_text("utf-8")
    file = tmp_path / "ant.xml"
    file.write_text(text.replace('pos="0.2 0.2 0"', 'pos="0.3 0.2 0"', 1), "utf-8")
    with pytest.raises(InputError, match='"hip_1" has no mirror image'):
        found("ant", kwargs={"xml_file": str(file)})
