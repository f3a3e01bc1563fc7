import pytest

import metahebb
from metahebb import RunError


@pytest.mark.slow
def test_without_opengl_the_error_says_what_to_install(ant_run, monkeypatch):
    monkeypatch.setenv("MUJOCO_GL", "disable")
    with pytest.raises(RunError, match="apt-get install"):
        metahebb.render(ant_run, out="a.mp4")
