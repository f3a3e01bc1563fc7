import shutil
import subprocess
import time

import numpy as np
import pytest
from PIL import ImageGrab

from tests.helpers import cli, command

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs Xvfb and xdotool"
    ),
]


@pytest.fixture
def display(monkeypatch):
    words = [
        "Xvfb",
        "-displayfd",
        "1",
        "-screen",
        "0",
        "600x450x24",
        "-nolisten",
        "tcp",
        "-noreset",
    ]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as server:
        monkeypatch.setenv("DISPLAY", f":{server.stdout.readline().strip()}")
        monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
        yield
        server.terminate()


def ant_pixels():
    red, green, blue = np.asarray(ImageGrab.grab(), float)[100:200, 150:250, :3].T
    return ((red > 1.15 * green) & (green > 1.15 * blue)).sum()


@pytest.mark.slow
def test_the_window_shows_the_ant_and_takes_keys(display):
    words = command("view", "demo", "--bodies", "intact")
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as viewer:
        try:
            assert any("Space" in line for line in viewer.stdout)
            deadline = time.monotonic() + 60
            while ant_pixels() < 300:
                assert time.monotonic() < deadline
                time.sleep(0.2)
            subprocess.run(
                ["xdotool", "mousemove", "200", "150", "key", "Down", "6", "8"], check=True
            )
            news = [viewer.stdout.readline().partition(": ")[2].strip() for _ in range(3)]
            assert news == ["ankle_4 chosen", "ankle_4 dead", "rewired (1)"]
            subprocess.run(["xdotool", "key", "ctrl+q"], check=True)
            assert viewer.wait(60) == 0
        finally:
            viewer.kill()


@pytest.mark.slow
def test_without_a_display_it_says_so(monkeypatch):
    for name in "DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR":
        monkeypatch.delenv(name, raising=False)
    done = cli("view", "demo")
    assert done.returncode == 2 and done.stderr.startswith("error: view needs a display")
