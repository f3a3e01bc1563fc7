"""Table 1, from the episodes that were scored."""

import re
from pathlib import Path

import numpy as np

from experiments.paper.training import TOY_NOTE, is_toy
from experiments.publishing import EPISODES, read_rows
from metahebb.output import tables
from metahebb.system.files import write_text

SEEN = ("intact", "front-right")
BODIES = (*SEEN, "front-left")
SOLVED = 100
PAPER = {
    "Hebbian": ("1,051 ± 113", "1,019 ± 116", "452 ± 95"),
    "static": ("1,604 ± 171", "1,431 ± 54", "68 ± 56"),
}

Seeds = dict[int, dict[str, list[float]]]


def read(folder: Path) -> dict[str, Seeds]:
    """Each episode's distance, by arm, seed and body. A failed episode has none."""
    found: dict[str, Seeds] = {}
    for row in read_rows(folder / EPISODES):
        bodies = found.setdefault(row["arm"], {}).setdefault(int(row["seed"]), {})
        bodies.setdefault(row["body"], []).append(float(row["distance"] or "nan"))
    return found


def ranked(seeds: Seeds) -> list[int]:
    """From the worst to the best, on the seen bodies alone."""
    return sorted(seeds, key=lambda seed: np.nanmean([seeds[seed][body] for body in SEEN]))


def rows(arms: dict[str, Seeds]) -> list[list[str]]:
    found = [["arm", "seed", "intact", "front-right (seen)", "front-left (unseen)"]]
    found += [[f"the paper: {name}", "", *cells] for name, cells in PAPER.items()]
    for arm, seeds in arms.items():
        order = ranked(seeds)
        notes = {order[(len(order) - 1) // 2]: " (median)", order[-1]: " (best)"}
        for seed in reversed(order):
            cells = [cell(np.array(seeds[seed][body])) for body in BODIES]
            found.append([arm, f"{seed}{notes.get(seed, '')}", *cells])
    return found


def cell(distances: np.ndarray) -> str:
    mean, deviation = round(np.nanmean(distances)), round(np.nanstd(distances, ddof=1))
    return f"{mean:,} ± {deviation:,} ({np.mean(distances >= SOLVED):.0%})"


def write(folder: Path) -> str:
    """Write table1.md and table1.tex, and renew the table in any README beside them."""
    cells = rows(read(folder))
    if is_toy(folder):
        cells[0][0] = TOY_NOTE
    text = tables.to_markdown(cells)
    write_text(folder / "table1.md", text)
    write_text(folder / "table1.tex", tables.to_latex(cells))
    if (page := folder / "README.md").exists():
        old = page.read_text("utf-8")
        write_text(page, re.sub(r"(?m)^\| arm \| seed \|.*\n(\|.*\n)+", lambda _: text, old))
    return text
