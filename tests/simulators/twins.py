"""A toy env with a twin in JAX, and variants that break the contract in one way each."""

import gymnasium as gym
import jax
import jax.numpy as jnp
import numpy as np

from metahebb import JaxEnv


def advance(wind, x, action):
    x = x + 0.1 * (action[0] + wind)
    return x, x[None], -abs(x), abs(x) > 1.5, {"x_position": x, "effort": action[0] ** 2}


class SlideTwin(JaxEnv):
    def parameters(self, wind, spread):
        if wind > 5:
            raise NotImplementedError("the wind is too strong")
        return wind, spread

    def reset(self, parameters, key):
        x = 1 + parameters[1] * jax.random.uniform(key)
        return x, x[None], {"x_position": x}

    def step(self, parameters, state, action):
        return advance(parameters[0], state, action)


class Slide(gym.Env):
    jax_twin = SlideTwin()

    def __init__(self, wind=0.0, spread=0.0, colour="red"):
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (1,), np.float64)
        self.action_space = gym.spaces.Box(-2.0, 2.0, (1,))
        self.wind, self.spread = wind, spread

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x = np.float64(1 + self.spread * self.np_random.uniform())
        return self.x[None], {"x_position": self.x}

    def step(self, action):
        self.x, observation, reward, done, info = advance(self.wind, self.x, action)
        return observation, reward, bool(done), False, info


class Heir(Slide):
    pass


def variant(change):
    """A Slide whose twin passes each step's results through `change`."""

    class Changed(SlideTwin):
        def step(self, *arguments):
            return change(*super().step(*arguments))

    return type("Variant", (Slide,), {"jax_twin": Changed()})


Flattering = variant(lambda x, seen, reward, done, info: (x, seen, reward + 100, done, info))
Silent = variant(lambda *results: (*results[:4], {}))
CallingBack = variant(lambda x, *rest: (jax.pure_callback(np.asarray, x, x), *rest))
Short = variant(lambda *results: results[:4])
Growing = variant(lambda x, *rest: (jnp.stack([x, x]), *rest))
Flat = variant(lambda x, seen, *rest: (x, x, *rest))
Uncalled = type("Uncalled", (Slide,), {"jax_twin": SlideTwin})
