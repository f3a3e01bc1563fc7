"""Results as rows of text, and those rows as CSV, Markdown or LaTeX. Users' names stay text."""

import csv
import io
import json
import re
import statistics
from collections.abc import Sequence
from typing import Any

from metahebb.errors import printable
from metahebb.runs.folder import BodyScores, Evaluation

type Rows = Sequence[Sequence[str]]

_SPLITS = {"seen": "seen", "validation": "unseen (validation)", "test": "unseen (test)"}
_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "−": "$-$",
    "±": r"$\pm$",
} | {character: "\\" + character for character in "&%$#_{}"}


def number(value: float | None) -> str:
    if value is None:
        return "-"
    return (
        f"{value:,.1f}"
        if abs(value) >= 10
        else f"{value:.2f}"
        if abs(value) >= 0.1
        else f"{value:.2g}"
    )


def score_rows(evaluation: Evaluation) -> list[list[str]]:
    """An evaluation, under a header. Columns that no body has a value for are left out."""
    bodies = evaluation["bodies"]

    def spread(body: BodyScores, name: str) -> str:
        deviation = body[f"{name}_std"]
        return number(body[f"{name}_mean"]) + (
            "" if deviation is None else f" ± {number(deviation)}"
        )

    def still(name: str) -> list[str]:
        """Older runs have no such score."""
        return [number(body.get("zero_action", {}).get(name)) for body in bodies.values()]

    columns = {
        "body": list(bodies),
        "split": [_SPLITS[body["split"]] for body in bodies.values()],
        "distance (m)": [spread(body, "distance") for body in bodies.values()],
        "zero-action m": still("distance"),
        "return": [spread(body, "return") for body in bodies.values()],
        "zero-action return": still("return"),
        "steps": [f"{body['steps_mean']:,.0f}" for body in bodies.values()],
        "m/s": [number(body["speed_mean"]) for body in bodies.values()],
        "failed": [str(body["failed"] or "-") for body in bodies.values()],
        "note": ["ends before its edit" if "edit_too_late" in b else "-" for b in bodies.values()],
    }
    kept = {title: cells for title, cells in columns.items() if set(cells) != {"-"}}
    return [list(kept), *map(list, zip(*kept.values(), strict=True))]


def family_rows(evaluation: Evaluation) -> list[list[str]]:
    """The mean and the worst body of each family, under a header; nothing if there is none."""
    groups: dict[tuple[str, str], dict[str, BodyScores]] = {}
    for name, body in evaluation["bodies"].items():
        if "family" in body:
            groups.setdefault((body["family"], _SPLITS[body["split"]]), {})[name] = body
    travels = any(body["distance_mean"] is not None for body in evaluation["bodies"].values())
    key, label = ("distance_mean", "distance (m)") if travels else ("return_mean", "return")
    rows = [["family", "split", "bodies", f"mean {label}", "worst", "in"]]
    for group, bodies in groups.items():
        failed = [name for name, body in bodies.items() if body[key] is None]
        worst = failed[0] if failed else min(bodies, key=lambda name: bodies[name][key])
        mean = None if failed else statistics.fmean(body[key] for body in bodies.values())
        rows.append([*group, str(len(bodies)), number(mean), number(bodies[worst][key]), worst])
    return rows if groups else []


def episode_columns(episode: dict[str, Any]) -> dict[str, Any]:
    return {"episode_seed" if key == "seed" else key: value for key, value in episode.items()}


def episode_rows(bodies: dict[str, BodyScores]) -> list[dict[str, Any]]:
    """An older run has no score for zero actions."""
    return [
        {"body": name, "split": body["split"]}
        | ({"family": body["family"]} if "family" in body else {})
        | episode_columns(episode)
        | {f"zero_action_{k}": body.get("zero_action", {}).get(k) for k in ("return", "distance")}
        for name, body in bodies.items()
        for episode in body["episodes"]
    ]


def to_csv(rows: Sequence[dict[str, Any]]) -> str:
    """A row may lack some columns. A table in a cell is written as JSON."""

    def cell(value: Any) -> Any:
        if isinstance(value, dict):
            return json.dumps(value)
        # A spreadsheet would run such text as a formula.
        return f"'{value}" if isinstance(value, str) and re.match(r"\s*[=+\-@]", value) else value

    text = io.StringIO()
    columns = dict.fromkeys(key for row in rows for key in row)
    writer = csv.DictWriter(text, list(columns), lineterminator="\n")
    writer.writeheader()
    writer.writerows({key: cell(value) for key, value in row.items()} for row in rows)
    return text.getvalue()


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def markdown_text(text: str) -> str:
    # A bracket needs no escape unless it makes a link.
    return re.sub(r"([\\`*_<>|&$~]|(?<=\])[(\[])", r"\\\1", _one_line(text))


def to_markdown(rows: Rows) -> str:
    def line(row: Sequence[str]) -> str:
        return f"| {' | '.join(map(markdown_text, row))} |"

    return "\n".join([line(rows[0]), "|" + "---|" * len(rows[0]), *map(line, rows[1:]), ""])


def to_latex(rows: Rows) -> str:
    header, *body = (
        " & ".join("".join(_LATEX.get(c, c) for c in _one_line(cell)) for cell in row) + r" \\"
        for row in rows
    )
    begin = rf"\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}"
    return "\n".join([begin, r"\hline", header, r"\hline", *body, r"\hline", r"\end{tabular}", ""])
