import numpy as np
import pytest

from experiments.paper.coefficients import as_agent, main

COEFFICIENTS = np.random.default_rng(0).uniform(-1, 1, (12_288, 5)).astype(np.float32)


@pytest.mark.slow
def test_each_row_drives_the_synapse_that_the_authors_give_it():
    agent, offset = as_agent(COEFFICIENTS), 0
    agent.reset(seed=0)
    born, pre = [layer.copy() for layer in agent.weights], np.linspace(-1, 1, 28, dtype=np.float32)
    agent.act(pre)
    for old, new in zip(born, agent.weights, strict=True):
        post = np.tanh(pre @ old)
        i, j = np.indices(old.shape)
        a, b, c, eta, d = np.moveaxis(COEFFICIENTS[offset + i * len(post) + j], -1, 0)
        change = eta * (a * pre[i] * post[j] + b * pre[i] + c * post[j] + d)
        np.testing.assert_allclose(new - old, change, atol=1e-5)
        pre, offset = post, offset + old.size


@pytest.mark.parametrize(
    ("array", "message"),
    [(np.array([{}]), "allow_pickle"), (np.array([np.nan]), "finite"), (np.array(["1"]), "finite")],
)
def test_anything_but_numbers_is_refused(array, message, capsys):
    np.save("rule.npy", array)
    assert main(["rule.npy"]) == 2 and message in capsys.readouterr().err
