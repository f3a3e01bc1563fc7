from pathlib import Path

import pytest

from tests.helpers import cli, toy


@pytest.mark.slow
def test_a_hang_ends_the_command_and_shows_its_place():
    done = cli("train", toy("Stuck"), "--task.timeout", 1, "--workers", 1)
    assert done.returncode == 1 and "Timeout" in done.stderr and "toys.py" in done.stderr
    assert not Path("runs").exists()
