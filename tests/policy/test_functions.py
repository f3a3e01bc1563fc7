import jax
import jax.numpy as jnp
import numpy as np
import pytest

import metahebb
from metahebb import InputError
from tests.helpers import ABCD_ANT, random_agent, toy

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def acted(agent, seed, observations, rewards=None):
    agent.reset(seed)
    rewards = [None] * len(observations) if rewards is None else rewards
    return np.array([agent.act(*each) for each in zip(observations, rewards, strict=True)])


@pytest.mark.slow
@pytest.mark.parametrize("x64", [False, True])
def test_lives_under_vmap_and_scan_are_those_of_act(x64):
    agent = metahebb.load(ABCD_ANT)
    observations = np.random.default_rng(0).normal(size=(3, 50, 27))

    @jax.jit
    @jax.vmap
    def live(seed, observations):
        init, step = agent.functions()
        return jax.lax.scan(step, init(jax.random.key(seed)), observations)

    with jax.enable_x64(x64):
        state, actions = jax.device_get(live(jnp.arange(3), observations))
    for seed in range(3):
        np.testing.assert_allclose(actions[seed], acted(agent, seed, observations[seed]), atol=1e-5)
        np.testing.assert_allclose(state.weights[0][seed], agent.weights[0], atol=1e-5)


@pytest.mark.slow
def test_nested_observations_choices_and_rewards():
    policy = {"modulated": True, "hidden": []}
    agent = random_agent(toy("Mixed"), task={"max_steps": 3}, policy=policy)
    agent.spaces.observation.seed(0)
    observations, rewards = [agent.spaces.observation.sample() for _ in range(8)], np.arange(8.0)
    init, step = map(jax.jit, agent.functions())
    state, actions = init(jax.random.key(4)), []
    for observation, reward in zip(observations, rewards, strict=True):
        state, action = step(state, observation, reward)
        actions.append(action)
    np.testing.assert_array_equal(actions, acted(agent, 4, observations, rewards))
    np.testing.assert_allclose(state.weights[0], agent.weights[0], atol=1e-5)
    with pytest.raises(InputError, match="reward-modulated"):
        step(state, observations[0])
    with pytest.raises(InputError, match="vmap"):
        step(state, observations[0] | {"gear": np.zeros(5)}, 0.0)
