"""Film an agent in several bodies side by side, with its weights beside each."""

import itertools
import math
import os
import subprocess
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import IO

import imageio_ffmpeg
import matplotlib as mpl
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from metahebb.config import Probe
from metahebb.config.specs import Spec
from metahebb.errors import InputError, RunError, printable
from metahebb.output.tables import number
from metahebb.policy.plasticity import Rule
from metahebb.reports.camera import Camera
from metahebb.rollout.host import HostRollout
from metahebb.scoring.recording import follow
from metahebb.scoring.requests import AgentLike, Bodies, ProbeLike, as_probe, make_scorer
from metahebb.scoring.scorer import Scorer
from metahebb.simulators.gymnasium_envs import GymnasiumSimulator
from metahebb.system.files import partial_file
from metahebb.system.watchdog import watchdog
from metahebb.tasks.guards import simulating

_FORMATS = {
    ".mp4": "-c:v libx264 -preset veryfast -pix_fmt yuv420p -movflags +faststart -f mp4",
    ".gif": "-vf split[a][b];[a]palettegen=max_colors=48[p];[b][p]paletteuse=dither=none -f gif",
}
_MOST_FPS = {".mp4": 30, ".gif": 12}
_DEFAULT_BODIES = 3
_COLUMNS = 3
_PALETTE = mpl.colormaps["RdBu_r"](np.arange(256), bytes=True)[:, :3]


def render(
    agent: AgentLike,
    bodies: Bodies | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    seed: int = 0,
    size: int = 320,
    test: bool = False,
    probe: ProbeLike = None,
    env: Spec | None = None,
    rule: Rule | None = None,
) -> Path:
    """Write an MP4 or GIF, in real time, of the episodes that `evaluate` scores with this seed.

    By default it shows the first three bodies, and goes to video.mp4 in the run folder.
    """
    if out is None:
        home = agent if isinstance(agent, str | os.PathLike) and Path(agent).is_dir() else ""
        out = Path(home, "video.mp4")
    path, probe = Path(out), as_probe(probe)
    kind = path.suffix.lower()
    if kind not in _FORMATS:
        raise InputError(f"{path} should end in .mp4 or .gif")
    if not 64 <= size <= 2048:
        raise InputError(f"size should be from 64 to 2048 pixels, not {size}")
    scorer, names = make_scorer(agent, bodies, test=test, probe=probe, env=env, rule=rule)
    names = names if bodies else names[:_DEFAULT_BODIES]
    dts = [scorer.timing(scorer.body(name, seed, probe)).dt for name in names]
    rates = [1 / dt if dt else scorer.facts.fps for dt in dts]  # steps a second
    fps = rates[0] / math.ceil(rates[0] / _MOST_FPS[kind] - 1e-6)
    path.parent.mkdir(parents=True, exist_ok=True)
    with simulating(scorer.task.timeout), tempfile.TemporaryFile(dir=path.parent) as reel:
        # One life at a time, because a user's envs may share one world.
        films = [
            _stored(_film(scorer, name, seed, probe, size, fps / rate), reel)
            for name, rate in zip(names, rates, strict=True)
        ]
        _encode(_side_by_side(films), path, fps)
    return path


def _stored(panels: Iterable[Image.Image], reel: IO[bytes]) -> Iterator[Image.Image]:
    """Write all the panels to the end of `reel` now, and read them back one by one."""
    places = []
    for panel in panels:
        packed = zlib.compress(panel.tobytes(), 1)
        places.append((reel.seek(0, os.SEEK_END), reel.write(packed), panel.size))

    def read(start: int, length: int, size: tuple[int, int]) -> Image.Image:
        watchdog.feed()
        reel.seek(start)
        return Image.frombytes("RGB", size, zlib.decompress(reel.read(length)))

    return itertools.starmap(read, places)


def _film(
    scorer: Scorer, body: str, seed: int, probe: Probe, size: int, frames_a_step: float
) -> Iterator[Image.Image]:
    """One body's panels: the view, the weights and a caption."""
    letters = max(12, size // 22)
    font = ImageFont.load_default(letters)
    title = printable(f"{body} ({'seen' if scorer.split(body) == 'seen' else 'unseen'})", keep="")
    kwargs = {} if scorer.facts.models else {"render_mode": "rgb_array"}
    steps, limits = scorer.steps(scorer.body(body, seed, probe), probe), np.zeros(1)

    def panel(age: int, rollout: HostRollout) -> Image.Image:
        nonlocal limits
        weights, totals = rollout.lanes.weights(0), rollout.simulator.totals(0)
        sizes = [np.abs(np.nan_to_num(matrix)).max() for matrix in weights]
        limits = np.maximum(limits, sizes)
        image = Image.new("RGB", (size + size // 3, size + 3 * letters), "white")
        top = image.height - size
        image.paste(camera.shoot(), (0, top))
        height = size // len(weights)
        for layer, (matrix, limit) in enumerate(zip(weights, limits, strict=True)):
            tile = heat_map(matrix, limit).resize((size // 3 - 8, max(1, height - 2)), 0)
            image.paste(tile, (size + 2, top + layer * height))
        known = math.isfinite(totals.distance)
        score = f"{totals.distance:.1f} m" if known else f"return {number(totals.reward)}"
        score += ", ended" if rollout.ending and age < steps else ""
        pen = ImageDraw.Draw(image)
        pen.text((4, top - 3 * letters // 2), title, "black", font, anchor="ls")
        pen.text((4, top - 4), f"step {age}:  {score}", "black", font, anchor="ls")
        pen.text((size + size // 6, top - 4), "weights", "black", font, anchor="ms")
        return image

    with closing(follow(scorer, body, seed, probe, **kwargs)) as life:
        rollout, shown = next(life), 0
        assert isinstance(rollout.simulator, GymnasiumSimulator)
        with closing(Camera(rollout.simulator.env(0), size)) as camera:
            yield panel(0, rollout)
            for age, _ in enumerate(life, 1):
                due = int(age * frames_a_step + 1e-6)
                if due > shown or rollout.ending:
                    yield from [panel(age, rollout)] * max(1, due - shown)
                    shown = due


def heat_map(matrix: np.ndarray, limit: float) -> Image.Image:
    shades = np.clip(np.nan_to_num(matrix) / (0.7 * limit or 1), -1, 1)
    return Image.fromarray(_PALETTE[np.rint(127.5 * (shades + 1)).astype(int)])


def _side_by_side(films: list[Iterator[Image.Image]]) -> Iterator[Image.Image]:
    """A body whose episode is over keeps its last panel."""
    columns, frame = min(len(films), _COLUMNS), None
    for panels in itertools.zip_longest(*films):
        if frame is None:
            width, height = panels[0].size
            across, down = width * columns, height * math.ceil(len(films) / columns)
            frame = Image.new("RGB", (across + across % 2, down + down % 2), "white")
        for index, panel in enumerate(panels):
            if panel is not None:
                frame.paste(panel, (index % columns * width, index // columns * height))
        yield frame


def _encode(frames: Iterator[Image.Image], path: Path, fps: float) -> None:
    os.environ.setdefault("IMAGEIO_FFMPEG_NO_PREVENT_SIGINT", "1")  # or it forks beside JAX
    try:
        ffmpeg = imageio_ffmpeg.get_ffmpeg_exe()
    except RuntimeError:
        raise RunError("video needs ffmpeg: install it, and put it on the PATH") from None
    first = next(frames)
    source = f"-v fatal -f rawvideo -pix_fmt rgb24 -s {first.width}x{first.height} -r {fps} -i -"
    with partial_file(path) as partial:
        options = f"{source} {_FORMATS[path.suffix.lower()]}".split()
        with subprocess.Popen(
            [ffmpeg, *options, partial.resolve()], stdin=subprocess.PIPE
        ) as coder:
            assert coder.stdin is not None
            coder.stdin.writelines(frame.tobytes() for frame in itertools.chain([first], frames))
            with watchdog.watching(None):  # a GIF is encoded only once all of it has come
                coder.communicate()
        if coder.returncode:
            raise RunError(f"ffmpeg could not write {path}")
