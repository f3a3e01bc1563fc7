import pytest

from tests.helpers import random_agent


@pytest.fixture(scope="session")
def agent():
    return random_agent(
        "ant-two-bodies", task={"max_steps": 40, "eval_episodes": 1}, policy={"bias": False}
    )
