import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
import pytest

import metahebb
from metahebb import InputError
from metahebb.cli import main
from tests.helpers import ABCD_ANT, ROOT, random_agent, toy

REPLAY = """
import sys
sys.modules["metahebb"] = None
import jax, numpy as np
policy = jax.export.deserialize(bytearray(open("out/ant.jax", "rb").read()))
(state, _), _ = policy.in_tree.unflatten(np.zeros(a.shape, a.dtype) for a in policy.in_avals)
state["seed"] = np.uint32(7)
state, actions = jax.lax.scan(policy.call, state, np.load("seen.npy").astype(np.float32))
np.savez("done.npz", actions=actions, weights=state["weights"][0])
"""


@pytest.mark.slow
def test_a_whole_life_without_metahebb():
    assert main(["export", str(ABCD_ANT), "--out", "out/ant.jax"]) == 0
    life = metahebb.record(ABCD_ANT, "intact", seed=7)
    assert len(life.actions) == 1000
    np.save("seen.npy", life.observations)
    subprocess.run([sys.executable, "-c", REPLAY], check=True)
    agent = metahebb.load(ABCD_ANT)
    agent.reset(7)
    with np.load("done.npz") as done:
        np.testing.assert_allclose(done["actions"], [*map(agent.act, life.observations)], atol=1e-5)
        np.testing.assert_allclose(done["weights"], agent.weights[0], atol=1e-5)


@pytest.mark.slow
def test_a_custom_rule_nested_observations_and_rewards():
    policy = {"modulated": True, "hidden": [], "rule": f"{ROOT}/envs/puck/bcm.py:BCM"}
    agent = random_agent(toy("Mixed"), task={"max_steps": 3}, policy=policy)
    program = jax.export.deserialize(bytearray(metahebb.export(agent, "a.jax").read_bytes()))
    assert b".py" not in Path("a.jax").read_bytes()
    zeros = (np.zeros(each.shape, each.dtype) for each in program.in_avals)
    state, step = program.in_tree.unflatten(zeros)[0][0], jax.jit(program.call)
    agent.reset(0)
    agent.spaces.observation.seed(0)
    for reward in np.arange(8, dtype=np.float32):
        observation = agent.spaces.observation.sample()
        state, action = step(state, observation, reward)
        assert (action == agent.act(observation, reward)).all()
    np.testing.assert_allclose(state["weights"][0], agent.weights[0], atol=1e-5)


@pytest.mark.parametrize("name", ["a.onnx", "agent.npz"])
def test_it_takes_no_other_formats_name(name):
    with pytest.raises(InputError, match=r"agent\.jax"):
        metahebb.export("demo", name)
    assert not Path(name).exists()
