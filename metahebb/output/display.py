"""What the terminal shows."""

import shlex
from collections.abc import Iterable, Sequence
from typing import Literal

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from metahebb.errors import printable
from metahebb.output.tables import family_rows, score_rows
from metahebb.runs.folder import Evaluation, Run


def console() -> Console:
    """Users' names are text, never markup. Off a terminal, nothing is wrapped."""
    plain = Console(markup=False, highlight=False, emoji=False, force_jupyter=False)
    if not plain.is_terminal:
        plain.width = 10_000
    return plain


def say(text: str) -> None:
    console().print(printable(text), soft_wrap=True)


def table(rows: Sequence[Sequence[str]], text_columns: Iterable[int] = (0,)) -> None:
    """The first row is the header. Columns other than `text_columns` align right."""
    grid = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for index, title in enumerate(rows[0]):
        side: Literal["left", "right"] = "left" if index in text_columns else "right"
        grid.add_column(_cell(title), justify=side, overflow="fold")
    for row in rows[1:]:
        grid.add_row(*map(_cell, row))
    console().print(grid)


def _cell(text: str) -> Text:
    return Text(printable(text, keep=""))


def scores(evaluation: Evaluation) -> None:
    table(score_rows(evaluation), text_columns=(0, 1))
    if families := family_rows(evaluation):
        table(families, text_columns=(0, 1, 5))


def conclude(run: Run, evaluation: Evaluation) -> None:
    scores(evaluation)
    path = shlex.quote(str(run.path))
    say(f"Learning curve: {run.curve_file}")
    say(f"Watch it:       metahebb render {path}")
    say(f"Look inside:    metahebb report {path}")
