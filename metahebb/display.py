"""What the terminal shows."""

import datetime
import shlex
import statistics
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn
from rich.table import Table
from rich.text import Text

from metahebb.config import Config
from metahebb.flags import settings
from metahebb.runs import Row, Run
from metahebb.specs import PRESETS
from metahebb.strategies import strategy_for
from metahebb.tables import number, score_rows
from metahebb.validation import choices

if TYPE_CHECKING:
    from metahebb.comparison import Comparison
    from metahebb.plans import Plan

_SECONDS_BETWEEN_LINES = 5


def console() -> Console:
    """Users' names are text, never markup. Off a terminal, nothing is wrapped."""
    plain = Console(markup=False, highlight=False, emoji=False, force_jupyter=False)
    if not plain.is_terminal:
        plain.width = 10_000
    return plain


def say(text: str) -> None:
    console().print(text, soft_wrap=True)


def table(rows: Sequence[Sequence[str]], text_columns: Iterable[int] = (0,)) -> None:
    """The first row is the header. Columns other than `text_columns` align right."""
    grid = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for index, title in enumerate(rows[0]):
        side: Any = "left" if index in text_columns else "right"
        grid.add_column(Text(title), justify=side, overflow="fold")
    for row in rows[1:]:
        grid.add_row(*map(Text, row))
    console().print(grid)


def announce(run: Run, plan: "Plan", workers: int) -> None:
    config, genes = plan.config, plan.policy.layout.size
    say(
        f"{run.path}: {config.policy.kind} policy, {genes:,} genes, "
        f"{strategy_for(config.search, genes)}, population {config.search.population}, "
        f"{workers} worker{'s' * (workers > 1)}"
    )


@contextmanager
def progress(config: Config, start: Sequence[Any]) -> Iterator[Callable[[Row], None]]:
    """A bar on a terminal, and a line every few seconds elsewhere.

    `start` begins with the generation, steps and seconds that the run already has.
    """
    screen = console()
    # Notebooks and CI logs force colour, but would keep every frame of a bar.
    live = screen.is_terminal and screen.file.isatty()
    bar = Progress(
        BarColumn(12), TextColumn("{task.description}"), console=screen, disable=not live
    )
    task = bar.add_task("starting", total=1)
    began, printed = time.monotonic(), -float("inf")
    recent: list[tuple[int, int, float]] = []

    def show(row: Row) -> None:
        nonlocal printed
        recent[:] = [*recent[-10:], (row["generation"], row["env_steps"], row["seconds"])]
        first, last = recent[0], recent[-1]
        if len(recent) == 1:  # only this line's rate includes compiling
            first = start[0], start[1], last[2] - (time.monotonic() - began)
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


def scores(evaluation: dict[str, Any]) -> None:
    table(score_rows(evaluation), text_columns=(0, 1))


def conclude(run: Run, evaluation: dict[str, Any]) -> None:
    scores(evaluation)
    path = shlex.quote(str(run.path))
    say(f"Learning curve: {run.curve_file}")
    say(f"Watch it:       metahebb render {path}")
    say(f"Look inside:    metahebb report {path}")


def comparison(found: "Comparison", folder: Path) -> None:
    if found.scores:
        table(found.rows())
    say(found.caption())
    say(f"Figures: metahebb report {shlex.quote(str(folder))}")


def demo(evaluation: dict[str, Any]) -> None:
    say("This Ant is born with random weights in every episode. Only its learning rule evolved.")
    scores(evaluation)
    say("Watch it:       metahebb render demo")
    say("Train your own: metahebb train ant")


def catalogue() -> None:
    """Each preset's first line describes it."""
    firsts = {name: path.read_text("utf-8").partition("\n")[0] for name, path in PRESETS.items()}
    table([("preset", ""), *((name, line[2:]) for name, line in firsts.items())], (0, 1))
    named = [(each.key, ", ".join(choices(each.hint))) for each in settings(Config)]
    table([("setting", "choices"), *(row for row in named if row[1])], (0, 1))
    say("A SPEC can also be a TOML or MJCF file, a Gymnasium id, or file.py:ClassOrFactory.")


def findings(found: dict[str, Any]) -> None:
    def mean(returns: list[float]) -> str:
        return f"{number(statistics.fmean(returns))} (mean of {len(returns)} episodes)"

    alike = "; ".join(f"{first} = {second}" for first, second in found["bodies_alike"])
    distinct = ", all different" if found["bodies"] > 1 else ""
    rows = {
        "env": found["env"],
        "observations": " ".join(found["observation_space"].split())[:160],
        "actions": " ".join(found["action_space"].split())[:160],
        "scored episode": f"at most {found['episode_steps']:,} steps",
        "layers": ", ".join(f"{pre}×{post}" for pre, post in found["layers"]),
        "genome": f"{found['genes']:,} genes, searched by {found['strategy']}",
        "memory": f"about {found['memory_bytes'] / 1e9:.1f} GB",
        "simulator": found["simulator"],
        "speed": f"{found['steps_per_second']:,.0f} steps/s for each worker",
        "zero-action return": mean(found["zero_action_returns"]),
        "random return": mean(found["random_returns"]),
        "seeding": "works" if found["repeatable"] else "BROKEN: one seed gives different episodes",
        "reuse": "rebuilt for each episode" if found["rebuilt_each_episode"] else "reused",
        "bodies": f"{found['bodies']}"
        + (f", but some behave ALIKE: {alike}" if alike else distinct),
    }
    table(list(rows.items()), (0, 1))
