import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete, MultiBinary

from metahebb.spaces.actions import decoder, rerouted

LOW, HIGH = np.float32([0, -np.inf, 2, -np.inf]), np.float32([3, np.inf, np.inf, 1])


@pytest.mark.parametrize(
    "space", [Box(-2, 2, (2, 2)), Box(LOW, HIGH), Discrete(4, start=-1), MultiBinary(4)]
)
def test_to_reroute_an_action_is_to_reroute_the_outputs_behind_it(space):
    random, decode = np.random.default_rng(0), decoder(space)
    for outputs in random.uniform(-0.95, 0.95, (20, 4)):
        source = random.permutation(4)
        sign = random.choice([-1, 1], 4) if isinstance(space, Box) else np.ones(4)
        found = rerouted(space, decode(outputs[None])[0], source, sign)
        np.testing.assert_allclose(found, decode((sign * outputs[source])[None])[0], atol=1e-5)
