"""Keep a study from passing off old results as new, and from writing over another's."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from metahebb.bodies.standard import may_be_standard
from metahebb.config import Config
from metahebb.config.paths import map_paths
from metahebb.config.tables import Table
from metahebb.config.validation import plain
from metahebb.errors import InputError
from metahebb.runs.folder import Run
from metahebb.runs.resuming import INCIDENTAL, differing, require_unedited
from metahebb.runs.user_files import outdated_files
from metahebb.simulators.gymnasium_envs import ALIVE_BONUS, POSITION
from metahebb.studies.comparison import INDEX
from metahebb.system.fingerprints import ANY, Fingerprints
from metahebb.system.manifest import Manifest
from metahebb.system.places import origin
from metahebb.training.planning import make_plan

_ADVICE = "rename the arm, remove its folder, or choose another --out"


def require_own_folder(folder: Path) -> None:
    """Another process of this study writes its index before any table."""
    tables = [
        name for name in ("episodes.csv", "table.md", "table.tex") if (folder / name).exists()
    ]
    if tables and not (folder / INDEX).exists():
        raise InputError(f"{folder} holds a {tables[0]} and is no study; choose another --out")


def require_unchanged(run: Run, config: Config) -> None:
    if run.vacant:
        return
    if not run.exists:
        raise InputError(f"{run.path} is not empty, and has no config.toml; {_ADVICE}")
    require_unedited(run)
    stored = run.stored_config
    if stored.task.auto_bodies:  # the run has written them out
        bodies = stored.task.bodies.items()
        own = {
            name: b for name, b in bodies if name in config.task.bodies or not may_be_standard(name)
        }
        stored = replace(stored, task=replace(stored.task, bodies=own))
    if config.policy.symmetry is None:  # likewise
        stored = replace(stored, policy=replace(stored.policy, symmetry=None))
    changed = differing(_by_names(stored), _by_names(config), INCIDENTAL)
    if changed == ["task.alive_bonus"] and _same_fitness(stored, config):
        changed = []
    if changed := changed or outdated_files(Manifest.open(run.path), stored, config):
        raise InputError(f"{run.path} was run with another {', '.join(changed[:5])}; {_ADVICE}")


def originals(run: Run) -> Fingerprints:
    """The user's files as a run found them."""
    manifest = Manifest.read(run.path)
    return {manifest.at(manifest.home, key): each for key, each in manifest.fingerprints.items()}


def require_as_before(files: Mapping[Path, str], known: Fingerprints) -> None:
    for file, now in files.items():
        before = known.get(origin(file), now)
        if before != now and ANY not in (before, now):
            raise InputError(
                f"{file} has changed since the study's earlier runs; put it back as it was, "
                "or choose another --out"
            )


def _by_names(config: Config) -> Table:
    """Files are compared by their content, wherever they lie."""
    return map_paths(plain(config), lambda path: Path(path).name) | {"start": bool(config.start)}


def _same_fitness(stored: Config, wanted: Config) -> bool:
    """An unset alive_bonus is true, as every run of format 1 has it, except in locomotion."""
    if (stored.task.alive_bonus, wanted.task.alive_bonus) != (True, None):
        return False
    if wanted.task.fitness != "return":
        return True
    facts = make_plan(wanted, kernel=False, stored=True).facts
    return not {ALIVE_BONUS, POSITION} <= facts.info_keys
