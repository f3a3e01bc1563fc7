import re
import shutil
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image

import metahebb
from metahebb import InputError, RunError
from metahebb.reports.figures import principal_components
from tests.helpers import random_agent, toy


def test_a_report_is_self_contained_and_names_stay_text(ant_run):
    hostile = "_$x^$ & 'so' on"
    shutil.copytree(ant_run, hostile)
    with Path(hostile, "config.toml").open("a") as file:
        file.write("# <script>alert(1)</script>\n")
    page = metahebb.report(hostile, ant_run, workers=1).read_text()
    assert "_$x^$ &amp; &#39;so&#39; on" in page and "<script" not in page
    assert re.findall(r'(?:src|href)="(.{14})', page) == ["data:image/png"] * 5
    stems = ["coefficients", "freeze", "learning", "pca", "weights"]
    found = sorted(path.name for path in Path(hostile, "figures").iterdir())
    assert found == [f"{stem}.{kind}" for stem in stems for kind in ("pdf", "png")]


def test_principal_components_of_an_ellipse():
    angle = np.linspace(0, 2 * np.pi, 100, endpoint=False)
    basis = np.linalg.qr(np.random.default_rng(0).normal(size=(20, 2)))[0].T
    points = np.stack([2 * np.cos(angle), np.sin(angle)], 1) @ basis + 5
    coordinates, shares = principal_components(points, 3)
    np.testing.assert_allclose(shares, [0.8, 0.2, 0], atol=1e-9)
    np.testing.assert_allclose(np.abs(coordinates[:, 0]), np.abs(2 * np.cos(angle)), atol=1e-9)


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


def test_any_env_with_pictures_can_be_filmed():
    path = metahebb.render(random_agent("Pendulum-v1"), out="p.GIF", probe={"steps": 20})
    assert Image.open(path).n_frames == 11
    with pytest.raises(InputError, match="render_mode"):
        metahebb.render(random_agent(toy("Target")))
    assert [path.name for path in Path().iterdir()] == ["p.GIF"]


def test_without_opengl_the_error_says_what_to_install(ant_run, monkeypatch):
    monkeypatch.setenv("MUJOCO_GL", "disable")
    with pytest.raises(RunError, match="apt-get install"):
        metahebb.render(ant_run, out="a.mp4")
