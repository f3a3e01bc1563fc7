from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image

import metahebb
from metahebb import InputError, RunError
from tests.helpers import random_agent, toy


@pytest.mark.slow
def test_a_video_shows_bodies_side_by_side_in_real_time(ant_run):
    try:
        path = metahebb.render(ant_run, ["intact", "front-left"], out="-a b.mp4", size=96)
    except RunError as error:
        if "needs OpenGL" not in str(error):
            raise
        pytest.skip(str(error))
    frames = imageio_ffmpeg.read_frames(str(path.resolve()))
    meta = next(frames)
    pictures = [np.frombuffer(f, np.uint8).reshape(*meta["size"][::-1], 3) for f in frames]
    assert (meta["fps"], meta["size"][0], len(pictures)) == (20, 256, 61)
    for view in (slice(0, 96), slice(128, 224)):
        assert np.abs(pictures[0][40:, view].astype(int) - pictures[-1][40:, view]).mean() > 2


@pytest.mark.slow
def test_any_env_with_pictures_can_be_filmed():
    path = metahebb.render(random_agent("Pendulum-v1"), out="p.GIF", probe={"steps": 20})
    assert Image.open(path).n_frames == 11
    with pytest.raises(InputError, match="render_mode"):
        metahebb.render(random_agent(toy("Target")))
    assert [path.name for path in Path().iterdir()] == ["p.GIF"]
