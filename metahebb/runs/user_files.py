"""The user's files that a run depends on."""

from pathlib import Path

from metahebb.config import Config
from metahebb.config.paths import paths_in
from metahebb.errors import InputError
from metahebb.system.imports import import_root, is_beside
from metahebb.tasks.facts import EnvFacts

MOST_COPIED_BYTES = 2**30


def own_files(config: Config, facts: EnvFacts, read: set[Path]) -> frozenset[Path]:
    named = paths_in(config)
    for path in named:
        if not path.exists():
            raise InputError(f"{path} does not exist")
    files = {path for path in named if path.is_file()}
    roots = {import_root(path) for path in files if path.suffix.lower() == ".py"}
    files |= {f for f in read if any(is_beside(f, root) for root in roots) and f.is_file()}
    if any(model in files or any(is_beside(model, r) for r in roots) for model in facts.models):
        files |= {model for model in facts.models if model.is_file()}
    if sum(file.stat().st_size for file in files) > MOST_COPIED_BYTES:
        raise InputError("the env's files are larger than the 1 GB that a run folder may copy")
    return frozenset(files)
