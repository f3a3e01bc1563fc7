"""A run's progress on the terminal."""

import datetime
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from rich.progress import BarColumn, Progress, TextColumn

from metahebb.config import Config
from metahebb.output.display import console
from metahebb.runs.folder import Row

_SECONDS_BETWEEN_LINES = 5


@contextmanager
def progress(config: Config, start: tuple[int, int, float]) -> Iterator[Callable[[Row], None]]:
    """A bar on a terminal, and a line every few seconds elsewhere.

    `start` is the generation, steps and seconds that the run already has.
    """
    screen = console()
    # Notebooks and CI logs force colour, but would keep every frame of a bar.
    live = screen.is_terminal and screen.file.isatty()
    bar = Progress(
        BarColumn(12), TextColumn("{task.description}"), console=screen, disable=not live
    )
    task = bar.add_task("starting", total=1)
    recent, printed = [start], -float("inf")

    def show(row: Row) -> None:
        nonlocal printed
        recent[:] = [*recent[-10:], (row["generation"], row["env_steps"], row["seconds"])]
        first, last = recent[0], recent[-1]
        elapsed, done = max(last[2] - first[2], 1e-3), config.share_done(*last)
        left = max(0, 1 - done) * elapsed / max(done - config.share_done(*first), 1e-12)
        line = (
            f"generation {row['generation']}  fitness {row['fitness_mean']:.4g}  "
            f"{(last[1] - first[1]) / elapsed:,.0f} steps/s  "
            f"{datetime.timedelta(seconds=round(min(left, 1e9)))} left"
        ) + (f"  {row['failed']} failed" if row["failed"] else "")
        bar.update(task, completed=done, description=line)
        if not live and (done >= 1 or time.monotonic() - printed > _SECONDS_BETWEEN_LINES):
            print(line, flush=True)
            printed = time.monotonic()

    with bar if live else nullcontext():
        yield show
