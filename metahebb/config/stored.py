"""Settings as runs and agents store them, whatever the settings' classes have since become.

To add a setting, give it a line in ABSENT with the value under which nothing changes. To rename or
remove one, or to change what its values mean, also raise FORMAT_VERSION and add a migration.
"""

import copy
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from metahebb.config.paths import portable
from metahebb.config.run import Config
from metahebb.config.tables import Table, to_toml
from metahebb.errors import InputError

FORMAT_VERSION = 2
VERSION_KEY = "format_version"
# Each takes the settings of its format to those of the next. Format 2 changed only `files/`.
MIGRATIONS: dict[int, Callable[[Table], Table]] = {1: lambda settings: settings}

NEVER = ...  # the setting is in every stored file
# What the absence of each setting from a stored file means. These are not today's defaults, and no
# value here may ever change. A `*` is each item of a list or each value of a table.
ABSENT: dict[str, Table] = {
    "": {
        "task": NEVER,
        "policy": NEVER,
        "search": NEVER,
        "seed": 0,
        "generations": None,
        "steps": None,
        "seconds": None,
        "start": None,
        "score_every": 20,
        "tensorboard": False,
    },
    "task": {
        "env": NEVER,
        "kwargs": {},
        "training_kwargs": {},
        "wrappers": [],
        "bodies": {},
        "auto_bodies": False,
        "files": [],
        "physics": "exact",
        "substeps": None,
        "simulator": "cpu",
        "fitness": "return",
        "combine": "mean",
        "alive_bonus": None,
        "max_steps": None,
        "episode_steps": None,
        "first_steps": None,
        "growth": 300,
        "episodes": 1,
        "shared_seeds": True,
        "fences": [],
        "sensor_noise": 0.0,
        "motor_noise": 0.0,
        "noise_steps": 1,
        "eval_episodes": 10,
        "lanes": 64,
        "isolated": False,
        "timeout": 120.0,
    },
    "task.wrappers.*": {"name": NEVER, "kwargs": {}},
    "task.fences.*": {"target": NEVER, "low": None, "high": None, "generations": None},
    "task.bodies.*": {
        "split": "validation",
        "edits": [],
        "kwargs": {},
        "family": None,
        "gait": None,
    },
    "task.bodies.*.edits.*": {"kind": NEVER, "target": None, "value": None, "at": 0, "until": None},
    "policy": {
        "kind": "plastic",
        "hidden": [16],
        "bias": True,
        "normalise": True,
        "echoes": [],
        "clock": None,
        "recurrent": False,
        "mirror": False,
        "symmetry": None,
        "motor_map": False,
        "gaits": 1,
        "goal": None,
        "terms": "ABCD",
        "eta": False,
        "rule": None,
        "sharing": "synapse",
        "rules": 16,
        "rate": 0.1,
        "gain": 0.3,
        "leak": 0.1,
        "bound": "none",
        "limit": 1.0,
        "trace": 0.5,
        "window": 0.8,
        "period": 1,
        "modulated": False,
        "birth": "uniform",
        "birth_scale": 0.1,
    },
    "policy.symmetry": dict.fromkeys(
        ["observations", "negated_observations", "actions", "negated_actions"], NEVER
    ),
    "search": {
        "strategy": "cma",
        "population": 64,
        "sigma": None,
        "spread": 0.0,
        "penalty": 0.0,
        "optimiser": "adam",
        "learning_rate": 0.03,
        "learning_rate_decay": 1.0,
        "sigma_decay": 1.0,
    },
}


def stored_toml(config: Config, folder: Path) -> str:
    return to_toml({VERSION_KEY: FORMAT_VERSION} | portable(config, folder))


def stored_version(path: Path, table: Table) -> Any:
    """The format of a run's config.toml; None for a file that the user wrote."""
    unmarked = path.name == "config.toml" and path.with_name("metrics.csv").exists()
    return table.get(VERSION_KEY, 1 if unmarked else None)


def require_readable(version: Any, source: Path) -> None:
    if type(version) is not int or version < 1:
        raise InputError(f"{source} is damaged: its format version is {version!r:.20}")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{source} has format version {version}, and this metahebb reads "
            f"up to {FORMAT_VERSION}; upgrade metahebb"
        )


def upgraded(settings: Table, version: int, source: Path) -> Table:
    """Stored settings in today's terms, with nothing left to today's defaults."""
    require_readable(version, source)
    settings = copy.deepcopy({k: v for k, v in settings.items() if k != VERSION_KEY})
    for old in range(version, FORMAT_VERSION):
        settings = MIGRATIONS[old](settings)
    for place, meanings in ABSENT.items():
        for table in _tables_at(settings, place.split(".") if place else []):
            for key, value in meanings.items():
                if value is not NEVER:
                    table.setdefault(key, copy.copy(value))
    return settings


def _tables_at(value: object, steps: list[str]) -> Iterator[Table]:
    """What is misshapen is passed over, for validation to name."""
    match value, steps:
        case dict() as table, []:
            yield table
        case (dict() | list()) as items, ["*", *rest]:
            for item in items.values() if isinstance(items, dict) else items:
                yield from _tables_at(item, rest)
        case dict() as table, [key, *rest]:
            yield from _tables_at(table.get(key), rest)
