import json

import numpy as np
import pytest
from gymnasium import spaces as gs
from hypothesis import given
from hypothesis import strategies as st

from metahebb.errors import InputError
from metahebb.spaces import Spaces
from metahebb.spaces.normalisation import Moments, Normaliser

BIG = np.finfo(np.float32).max
ACTIONS = [
    gs.Box(-1, 1, (2, 3)),
    gs.Box(np.float32([0.1, -7, 3]), np.float32([0.3, -2, 3])),
    gs.Box(np.float32([-np.inf, 2, -np.inf, 0]), np.float32([np.inf, np.inf, -3, 1])),
    gs.Box(-BIG, BIG, (2,)),
    gs.Box(-2, 5, (2,), np.int64),
    gs.Box(0, 1, (), np.float64),
    gs.Discrete(4, start=-2),
    gs.MultiDiscrete([[2, 3], [4, 1]], start=[[1, 1], [-5, 0]]),
    gs.MultiBinary([2, 2]),
]
NESTED = gs.Dict([("z", gs.Tuple(ACTIONS[6:])), ("a", ACTIONS[1])])


@pytest.mark.parametrize("space", ACTIONS, ids=str)
@given(st.data())
def test_actions_are_always_inside_the_space(space, data):
    spaces = Spaces(gs.Discrete(2), space)
    outputs = [data.draw(st.floats(-1, 1, width=32)) for _ in range(spaces.outputs)]
    assert space.contains(np.asarray(spaces.decode(np.float32([outputs]))[0]))


def test_actions_reach_the_whole_range():
    def decode(space, *outputs):
        return Spaces(gs.Discrete(2), space).decode(np.float32(outputs)).tolist()

    assert decode(gs.Box(2, 10, (3,)), [-1, 0, 1]) == [[2, 6, 10]]
    assert decode(gs.Box(0, 2, (3,), int), [-0.4, 0.3, 0.4]) == [[0, 1, 2]]
    assert decode(gs.Box(-np.inf, np.inf, (1,)), [np.tanh(3)]) == [[pytest.approx(3, abs=1e-4)]]
    assert decode(gs.MultiDiscrete([2, 3]), [0, 1, 1, 0, 0]) == [[1, 0]]


@pytest.mark.parametrize("space", [*ACTIONS, NESTED], ids=str)
def test_spaces_survive_json_and_flatten_as_gymnasium_does(space):
    copy = Spaces.from_data(json.loads(json.dumps(Spaces(space, ACTIONS[0]).to_data())))
    assert copy.observation == space
    observation = np.zeros(2, np.float32) if space is ACTIONS[3] else space.sample()
    np.testing.assert_array_equal(copy.flatten(observation), gs.flatten(space, observation))


def test_images_go_last_with_their_channels_last():
    space = gs.Dict(a=gs.Box(0, 255, (3, 32, 40), np.uint8), b=gs.Discrete(2))
    spaces, observation = Spaces(space, ACTIONS[0]), space.sample()
    assert (spaces.features, spaces.images) == (2, [(32, 40, 3)])
    pixels = Normaliser.of(spaces, None)(spaces.flatten(observation))[2:].reshape(32, 40, 3)
    np.testing.assert_allclose(pixels, observation["a"].transpose(1, 2, 0) / 255, atol=1e-6)


def test_unsupported_spaces_are_named():
    with pytest.raises(InputError, match="observation space Text"):
        Spaces(gs.Tuple([gs.Text(3)]), ACTIONS[0])
    with pytest.raises(InputError, match="action space Dict"):
        Spaces(ACTIONS[0], NESTED)


@given(st.integers(0, 99), st.sampled_from([1e-9, 1, 1e12]), st.sampled_from([0, 1e8]))
def test_merged_statistics_standardise_any_scale(seed, scale, offset):
    data = scale * (np.random.default_rng(seed).normal(size=(60, 2)) * [1, 0] + offset + 0.1)
    moments = Moments.of(data[:10])
    for part in np.split(data[10:], 5):
        moments = moments.add(10, (part - moments.mean).sum(0), ((part - moments.mean) ** 2).sum(0))
    scaled = Normaliser.of(Spaces(gs.Box(-1, 1, (2,)), ACTIONS[0]), moments)(data)
    np.testing.assert_allclose([scaled.mean(0), scaled.std(0)], [[0, 0], [1, 0]], atol=1e-5)
