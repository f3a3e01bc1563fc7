"""One self-contained HTML page about runs or a study."""

import base64
import os
from pathlib import Path
from typing import NamedTuple

import jinja2
import numpy as np
from matplotlib.figure import Figure

from metahebb.config import FROM_PYTHON, Probe
from metahebb.config.specs import Spec
from metahebb.errors import InputError, printable
from metahebb.output import plots
from metahebb.output.tables import Rows, family_rows, score_rows
from metahebb.parallel.workers import Workers
from metahebb.policy.plasticity import Rule
from metahebb.reports.figures import (
    bodies_by_arm,
    coefficient_histograms,
    freeze_curve,
    weight_paths,
    weight_trajectories,
    weights_over_life,
)
from metahebb.rollout.episodes import masked
from metahebb.runs.folder import Evaluation, Run
from metahebb.scoring.evaluation import summarise
from metahebb.scoring.recording import sketch_life
from metahebb.scoring.requests import make_scorer
from metahebb.scoring.scorer import Scorer
from metahebb.studies.comparison import INDEX, Comparison
from metahebb.system.files import write_text
from metahebb.system.limits import require_room

_SHOWN_BODIES = 3
_FREEZE_STEPS = (0, 3, 10, 30, 100, 300)
_FREEZE_EPISODES = 3
# Of a life's weights the figures keep this many numbers, or else this many steps.
_KEPT_NUMBERS, _FEWEST_KEPT = 2**22, 16
_EARLY_STEP = 10


class Section(NamedTuple):
    title: str
    note: str = ""
    image: str = ""
    rows: Rows = ()
    code: str = ""


def report(
    *folders: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    env: Spec | None = None,
    rule: Rule | None = None,
    workers: int | None = None,
) -> Path:
    """Write report.html, and figures/ as PNG and PDF, in `out` or the first folder.

    Several runs are overlaid. The look inside an agent is of the first run or, in a study, of the
    first plastic one. `env` and `rule` are for a run that was given them as Python objects.
    """
    if not folders:
        raise InputError("name at least one run or study folder")
    paths = [Path(folder) for folder in folders]
    names = [path.resolve().name for path in paths]
    names = names if len(set(names)) == len(names) else [path.as_posix() for path in paths]
    groups: dict[str, list[Run]] = {}
    studies: dict[str, Comparison] = {}
    for name, path in zip(names, paths, strict=True):
        if (path / INDEX).is_file():
            studies[name] = found = Comparison(path)
            if not found.runs:
                raise InputError(f"the study {path} has no finished run yet")
            groups |= {
                f"{name}/" * (len(paths) > 1) + arm: runs for arm, runs in found.runs.items()
            }
        elif Run(path).exists:
            groups[name] = [Run(path)]
        else:
            raise InputError(f"{path} is neither a run folder nor a study folder")
    page = _Page(Path(out) if out else paths[0])
    page.figure("learning", "Learning", "One line a run.", plots.learning_curves(groups))
    for index, (name, found) in enumerate(studies.items()):
        page.add(Section(f"Arms of {name}", found.caption(), rows=found.rows()))
        figure = bodies_by_arm(found.by_body(), found.label)
        page.figure(f"bodies{index or ''}", "Bodies", "A dot is a seed; a bar, their mean.", figure)
    firsts = {name: runs[0] for name, runs in groups.items()}
    shown = next(iter(firsts))
    if studies:
        shown = next((n for n, run in firsts.items() if run.config.policy.kind == "plastic"), shown)
    with Workers(workers) as pool:
        for name, run in firsts.items():
            if name in names and (scores := run.scores()):
                page.scores(name, scores)
        config = firsts[shown].config
        if (config.task.env == FROM_PYTHON and not env) or (
            config.policy.rule == FROM_PYTHON and not rule
        ):
            note = "Its env or rule was a Python object: pass it to metahebb.report to look inside."
            page.add(Section(f"Inside {shown}", note))
        else:
            pool.start()
            scorer, bodies = make_scorer(firsts[shown], None, probe=Probe(), env=env, rule=rule)
            if not firsts[shown].scores():
                page.scores(shown, summarise(scorer, bodies, workers=pool))
            label = shown if shown in names else f"{shown}, seed {config.seed}"
            _look_inside(page, label, scorer, bodies[:_SHOWN_BODIES], pool)
    for name, run in firsts.items():
        page.add(Section(f"Config of {name}", code=run.config_file.read_text("utf-8-sig")))
    return page.write(", ".join(names))


def _look_inside(page: _Page, name: str, scorer: Scorer, bodies: list[str], pool: Workers) -> None:
    agent = scorer.agent
    figure = coefficient_histograms(agent.genes)
    page.figure("coefficients", f"The genome of {name}", "All layers together.", figure)
    if agent.config.policy.kind != "plastic":
        return
    _draw_weights(page, scorer, bodies)

    life = max(scorer.steps(scorer.body(body, 0, Probe()), Probe()) for body in bodies)
    steps = [*(step for step in _FREEZE_STEPS if step < life), life]
    probes = [Probe(freeze=step) for step in steps]
    scores = scorer.sweep(bodies, probes, range(_FREEZE_EPISODES), pool)
    by_distance = agent.config.task.fitness == "distance"
    values = masked(scores, "distance" if by_distance else "return")
    label = "distance (m)" if by_distance else "return"
    figure = freeze_curve(steps, dict(zip(bodies, values, strict=True)), label)
    note = "The weights stop changing at the step shown, and the life goes on. A dot is an episode."
    page.figure("freeze", "Freezing plasticity", note, figure)


def _draw_weights(page: _Page, scorer: Scorer, bodies: list[str]) -> None:
    synapses = scorer.agent.policy.synapses
    most = max(_FEWEST_KEPT, _KEPT_NUMBERS // synapses)
    # Each number is held as recorded, twice as it is joined to the rest, and in double precision.
    needed = (4 + 8 + 8) * synapses * (most + 2) * len(bodies)
    require_room(needed, "the figures of this agent's weights", "use a machine with more memory")
    lives: dict[str, list[np.ndarray]] = {}
    for body in bodies:
        kept, rewards = sketch_life(scorer, body, most, also=[_EARLY_STEP])
        if not lives:
            last = len(rewards)
            steps = {min(kept, key=lambda s: abs(s - t)) for t in (0, _EARLY_STEP, last // 2, last)}
            figure = weights_over_life({step: kept[step] for step in sorted(steps)}, rewards)
            page.figure("weights", "Weights over a life", f"One life in the body {body}.", figure)
        lives[body] = [np.stack(layer) for layer in zip(*kept.values(), strict=True)]
    figure = weight_trajectories(*weight_paths(lives))
    page.figure("pca", "Where the weights go", "One life in each body, from one birth.", figure)


class _Page:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._sections: list[Section] = []
        self.add = self._sections.append
        (folder / "figures").mkdir(parents=True, exist_ok=True)

    def figure(self, stem: str, title: str, note: str, figure: Figure) -> None:
        picture = self._folder / "figures" / f"{stem}.png"
        plots.save(figure, picture)
        figure.set_layout_engine("none")  # the layout is settled, and solving it is slow
        plots.save(figure, picture.with_suffix(".pdf"))
        self.add(Section(title, note, image=base64.b64encode(picture.read_bytes()).decode()))

    def scores(self, name: str, evaluation: Evaluation) -> None:
        counts = sorted({len(body["episodes"]) for body in evaluation["bodies"].values()})
        episodes = " or ".join(map(str, counts))
        note = (
            f"After {evaluation['generation']} generations: mean ± standard deviation of "
            f"{episodes} episodes in the stock env."
        )
        if any("zero_action" in body for body in evaluation["bodies"].values()):
            note += " Zero-action scores are those of the first episodes with every output at zero."
        self.add(Section(f"Bodies of {name}", note, rows=score_rows(evaluation)))
        if families := family_rows(evaluation):
            self.add(Section(f"Families of {name}", rows=families))

    def write(self, title: str) -> Path:
        text = Path(__file__).with_name("report.html.jinja").read_text("utf-8")
        page = jinja2.Template(text, autoescape=True).render(title=title, sections=self._sections)
        write_text(self._folder / "report.html", printable(page))
        return self._folder / "report.html"
