import numpy as np
import pytest
from gymnasium import spaces as gs

from metahebb.errors import InputError
from metahebb.spaces import Spaces

GRID = gs.Box(-1, 1, (2, 3))
NESTED = gs.Dict(gear=gs.Discrete(3), rest=gs.Tuple([gs.Box(0, 9, (1,), int), gs.MultiBinary(1)]))


@pytest.mark.parametrize(
    ("space", "value", "message"),
    [
        (GRID, np.zeros((3, 2)), r"has the shape \(3, 2\)"),
        (GRID, [[0, 0, 0], [0]], "should be numbers"),
        (gs.Discrete(3), -1, r"in Discrete\(3\), not -1"),
        (gs.Discrete(3), 3, "not 3"),
        (gs.Discrete(3), 0.5, r"not 0\.5"),
        (gs.MultiDiscrete([2, 3]), [2, 0], "in MultiDiscrete"),
        (NESTED, {"gear": 0}, r"keys \['gear', 'rest'\], not \['gear'\]"),
        (NESTED, np.zeros(5), "a dict"),
        (NESTED, {"gear": 0, "rest": ([1],)}, r"\['rest'\] should be a tuple of 2"),
        (NESTED, {"gear": 0, "rest": ([0.5], [1])}, r"\['rest'\]\[0\] should be of its space's"),
        (NESTED, {"gear": 0, "rest": ([1], [2])}, r"\[1\] should be in MultiBinary"),
    ],
)
def test_what_does_not_fit_is_named(space, value, message):
    with pytest.raises(InputError, match=message):
        Spaces(space, GRID).flatten_all([value, value])


@pytest.mark.parametrize(
    ("space", "value", "flat"),
    [
        (GRID, range(6), [0, 1, 2, 3, 4, 5]),
        (gs.Discrete(3, start=-1), np.array([1.0]), [0, 0, 1]),
        (NESTED, {"rest": [7.0, True], "gear": np.int8(1)}, [0, 1, 0, 7, 1]),
    ],
)
def test_what_leaves_no_doubt_is_taken(space, value, flat):
    assert Spaces(space, GRID).flatten(value).tolist() == flat
