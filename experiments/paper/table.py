"""Table 1, from the episodes that were scored."""

import re
from pathlib import Path

import numpy as np

from experiments.paper.training import TOY_NOTE, is_toy
from experiments.publishing import EPISODES, read_rows
from metahebb.output import tables
from metahebb.system.files import write_text

SEEN = ("intact", "front-right")
UNSEEN = "front-left"
BODIES = (*SEEN, UNSEEN)
ARMS = ("paper-rule", "paper-static", "plastic", "static", "plastic-untied", "static-untied")
SOLVED = 100
PAPERS_UNSEEN = 452
PAPER = {
    "Hebbian": ("1,051 ± 113", "1,019 ± 116", "452 ± 95"),
    "static": ("1,604 ± 171", "1,431 ± 54", "68 ± 56"),
}

Seeds = dict[int, dict[str, list[float]]]


def episodes(arm: str) -> int:
    """In each cell. Stock PyBullet takes longer over 100 than our own arms take to train."""
    return 100 if arm.startswith("paper-") else 20


def read(folder: Path) -> dict[str, Seeds]:
    """Each episode's distance, by arm, seed and body. A failed episode has none."""
    found: dict[str, Seeds] = {}
    for row in read_rows(folder / EPISODES):
        bodies = found.setdefault(row["arm"], {}).setdefault(int(row["seed"]), {})
        bodies.setdefault(row["body"], []).append(float(row["distance"] or "nan"))
    return {arm: found[arm] for arm in ARMS if arm in found}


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


def medians(arms: dict[str, Seeds]) -> list[list[str]]:
    """For each body by itself, the median of the seeds' means, with the least and the greatest."""
    found = [["arm", "seeds", *rows({})[0][2:]]]
    found += [[f"the paper: {name}", "", *cells] for name, cells in PAPER.items()]
    for arm, seeds in arms.items():
        means = np.array([[np.nanmean(own[body]) for body in BODIES] for own in seeds.values()])
        spans = np.rint(np.percentile(means, (50, 0, 100), 0)).astype(int).T
        form = "{:,} ({:,} to {:,})" if len(seeds) > 1 else "{:,}"
        found.append([arm, str(len(seeds)), *(form.format(*span) for span in spans)])
    return found


def cell(distances: np.ndarray) -> str:
    mean, deviation = round(np.nanmean(distances)), round(np.nanstd(distances, ddof=1))
    return f"{mean:,} ± {deviation:,} ({np.mean(distances >= SOLVED):.0%})"


def write(folder: Path) -> str:
    """Write table1.md and table1.tex, and renew the medians in any README beside them."""
    cells = rows(arms := read(folder))
    if is_toy(folder):
        cells[0][0] = TOY_NOTE
    text = tables.to_markdown(cells)
    write_text(folder / "table1.md", text)
    write_text(folder / "table1.tex", tables.to_latex(cells))
    if (page := folder / "README.md").exists():
        old, short = page.read_text("utf-8"), tables.to_markdown(medians(arms))
        write_text(page, re.sub(r"(?m)^\| arm \| seeds \|.*\n(\|.*\n)+", lambda _: short, old))
    return text
