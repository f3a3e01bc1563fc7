import pytest

from metahebb.errors import InputError
from tests.tasks.walking.models import CRATE, PITCH, SERVOS, X, Z, walker

TURNED = 'quat="1 0 0 1"'


@pytest.mark.parametrize(
    "parts",
    [
        {},
        {"world": CRATE},
        {"root": Z + X + PITCH},
        {"root": X + Z},
        {"root": Z + X + PITCH, "trunk": TURNED},
    ],
    ids=["free", "crate first", "z first", "no pitch", "along y"],
)
def test_distance_is_that_of_the_trunk(parts):
    env = walker(parts, scenery=True, max_tilt=180, min_height=-1)
    env.reset(seed=0)
    env.action_space.seed(0)
    start, total = env.data.body("trunk").xpos[0], 0.0
    for _ in range(30):
        observation, reward, _, _, info = env.step(env.action_space.sample())
        total += reward * env.dt
    env.set_state(env.data.qpos.copy(), env.data.qvel.copy())
    moved = env.data.body("trunk").xpos[0] - start
    assert abs(moved) > 1e-3
    assert info["x_position"] == pytest.approx(moved) == pytest.approx(total)
    # Neither the crate, nor where the robot is on the floor, is observed.
    assert len(observation) == {1: 19, 2: 11, 3: 13}[len(env.robot.root.joints)]


@pytest.mark.parametrize(
    ("parts", "kwargs", "message"),
    [
        ({"motors": ""}, {}, "robot.xml: it has no actuators"),
        ({"root": ""}, {}, 'fixed to the world.*give "trunk" a <freejoint/>'),
        ({"root": PITCH}, {}, "fixed to the world"),
        (
            {
                "root": '<joint name="rail" type="slide"/>',
                "motors": '<motor joint="rail"/>' + SERVOS,
            },
            {},
            "slides that no motor drives",
        ),
        ({"root": Z}, {}, "no slide along x"),
        ({"world": CRATE}, {"robot": "crate"}, 'no actuator drives "crate"'),
        ({}, {"robot": "trunc"}, 'did you mean "trunk"'),
    ],
)
def test_what_cannot_walk_is_refused(parts, kwargs, message):
    with pytest.raises(InputError, match=message):
        walker(parts, **kwargs)
