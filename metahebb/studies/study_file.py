"""From a study file to the config of each of its runs."""

import itertools
import math
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from metahebb.config import BUDGETS, Config, about, strict
from metahebb.config.effects import refuse_idle
from metahebb.config.paths import anchor
from metahebb.config.specs import read_spec, refuse_idle_layers
from metahebb.config.tables import Table, flatten, layer, nest, read_toml
from metahebb.config.validation import validate
from metahebb.errors import InputError

MOST_RUNS = 10_000


@strict
@dataclass(frozen=True)
class StudyFile:
    base: Annotated[str, about("The SPEC that every arm extends.")]
    steps: Annotated[int | None, about("Environment steps for each run.", ge=1)] = None
    generations: Annotated[int | None, about("Or generations for each run.", ge=1)] = None
    seeds: Annotated[tuple[int, ...] | int, about("The seeds, or how many, counting from 0.")] = 3
    settings: Annotated[dict[str, Any], about("Settings for every arm.")] = field(
        default_factory=dict
    )
    arms: Annotated[dict[str, dict[str, Any]], about("Each arm's own settings.")] = field(
        default_factory=dict
    )
    grid: Annotated[dict[str, Any], about("Lists of values to cross with every arm.")] = field(
        default_factory=dict
    )


def read_study(path: Path) -> dict[str, list[Config]]:
    """The configs of each arm, one a seed."""
    study = validate(StudyFile, read_toml(path), str(path))
    seeds = range(min(study.seeds, MOST_RUNS + 1)) if isinstance(study.seeds, int) else study.seeds
    if not 1 <= len(seeds) <= MOST_RUNS or len(set(seeds)) < len(seeds):
        raise InputError(f"{path}: seeds should be a count, or a list of distinct seeds")
    if (study.steps is None) == (study.generations is None):
        raise InputError(f'{path}: a study needs one budget, "steps" or "generations"')
    budget = {"steps": study.steps} if study.steps else {"generations": study.generations}
    base, layers = read_spec(study.base, path.parent)
    arms: list[tuple[str, list[Config]]] = []
    wholes: list[Table] = []
    for name, arm in (study.arms or {"" if study.grid else "base": {}}).items():
        own_grid = flatten(arm.get("grid", {}))
        own = nest({key: value for key, value in arm.items() if key != "grid"})
        grid, shared = flatten(study.grid) | own_grid, layer(nest(study.settings), own)
        for key, values in grid.items():
            if not isinstance(values, list) or not values:
                raise InputError(f"{path}: grid.{key} should be a list of values")
            if key in flatten(own):
                raise InputError(f'{path}, arm {name}: "{key}" is given twice, there and in a grid')
        if (len(arms) + math.prod(map(len, grid.values()))) * len(seeds) > MOST_RUNS:
            raise InputError(f"{path} has more than the {MOST_RUNS:,} runs that a study may have")
        first = len(wholes)
        for values in itertools.product(*grid.values()):
            point = dict(zip(grid, values, strict=True))
            label = "_".join(filter(None, [name, *itertools.starmap(_label, point.items())]))
            settings = anchor(layer(shared, nest(point)), path.parent)
            for key in {"seed", *BUDGETS} & set(settings):
                raise InputError(
                    f'{path}: an arm cannot set "{key}"; use the study\'s seeds and steps'
                )
            wholes.append(layer(base, settings | budget))
            tables = [_for_seed(wholes[-1], seed) for seed in seeds]
            arms.append((label, [validate(Config, t, f"{path}, arm {label}") for t in tables]))
        refuse_idle(layer(own, nest(own_grid)), wholes[first:], f"{path}, arm {name}")
    refuse_idle_layers(layers, wholes)
    refuse_idle(layer(nest(study.settings), nest(study.grid)), wholes, str(path))
    for name, count in Counter(name.casefold() for name, _ in arms).items():
        if count > 1:
            raise InputError(f'{path}: two arms would share the folder "{name}"')
        if not name.strip(". ") or re.search(r"[\x00-\x1f/\\:]|^(study\.json|figures)$", name):
            raise InputError(f'{path}: the arm "{name}" needs a name that can be a folder\'s')
    return dict(arms)


def _for_seed(table: Table, seed: int) -> Table:
    """If `start` is an arm's folder, each seed goes on from its own run there."""
    start = table.get("start")
    if isinstance(start, str) and any(Path(start).glob("seed-*/agent.npz")):
        table = table | {"start": str(Path(start, f"seed-{seed}"))}
    return table | {"seed": seed}


def _label(key: str, value: Any) -> str:
    text = "x".join(map(str, value)) or "none" if isinstance(value, list) else str(value)
    return f"{key.rpartition('.')[2]}={re.sub(r'[^A-Za-z0-9_.+-]', '-', text)}"
