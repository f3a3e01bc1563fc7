import pytest

from tests.helpers import cli, toy


@pytest.mark.slow
def test_the_users_exception_arrives_once_with_their_traceback():
    done = cli("train", toy("Faulty"), "--task.kwargs.fault", "raise", "--workers", 2)
    assert done.returncode == 1
    assert done.stderr.count("Traceback") == done.stderr.count("KeyError: 'the wheel") == 1
    assert "toys.py" in done.stderr and "rollout.py" not in done.stderr
