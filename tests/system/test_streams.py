import json

import pytest

from tests.helpers import cli, random_agent, toy


@pytest.mark.slow
def test_what_an_env_prints_stays_out_of_the_json():
    random_agent(toy("Chatty")).save("agent.npz")
    done = cli("eval", "agent.npz", "--spec", toy("Chatty"), "--episodes", 1, "--json")
    assert "hello" in done.stderr and list(json.loads(done.stdout)["bodies"]) == ["intact"]
