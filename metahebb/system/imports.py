"""Load the user's own env, wrapper or rule, as its files are now."""

import importlib
import importlib.util
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from metahebb.errors import InputError, unknown
from metahebb.system.places import import_root, origin, stand_ins, working_folder, working_in
from metahebb.system.projects import Project, is_users

_shared: list[dict[Path, Project]] = []


@contextmanager
def imported_together() -> Iterator[None]:
    """What is loaded from one folder meanwhile shares its modules. Otherwise each load is fresh."""
    _shared.append({})
    try:
        yield
    finally:
        _shared.pop()


def load_object(reference: str, ids: Mapping[str, Any] | None = None) -> Any:
    """The object that `file.py:Name` or `module:Name` refers to.

    Returns None if there is no such object, but the import has put its name among `ids`, which is
    Gymnasium's registry.
    """
    ids = {} if ids is None else ids
    before, (file, _) = dict(ids), split_reference(reference)
    home, _, name = reference.rpartition(":")
    project, module = _run_file(Path(file)) if file else _import_module(home, reference)
    for key, spec in list(ids.items()):
        if project and spec is not before.get(key) and isinstance(spec.entry_point, str):
            # Later, the name of the env's module could mean another project's.
            spec.entry_point = _bound(project, spec.entry_point, at_once=key == name)
    if not hasattr(module, name) and name not in ids:
        public = [key for key in vars(module) if not key.startswith("_")]
        raise InputError(f"{home}: {unknown('name', name, [*public, *ids], most=0)}")
    return getattr(module, name, None)


def _bound(project: Project, entry_point: str, *, at_once: bool) -> Any:
    """The others that a file registers may never be used, and may not even be importable."""
    module, _, name = entry_point.partition(":")
    if _root_of(module) is None:
        return entry_point

    def make(**kwargs: Any) -> Any:
        return getattr(project.load(module), name)(**kwargs)

    return getattr(project.load(module), name) if at_once else make


def _run_file(path: Path) -> tuple[Project, ModuleType]:
    if not path.is_file():
        raise unknown("file", path, map(str, sorted(path.parent.glob("*.py"))), most=0)
    path = path.absolute()
    copies = {folder: place for folder, place in stand_ins.items() if path.is_relative_to(folder)}
    project = _project(import_root(origin(path)), copies)
    with working_in(working_folder([path])):
        return project, project.run(origin(path))


def _import_module(name: str, reference: str) -> tuple[Project | None, ModuleType]:
    if not name or name.startswith("."):
        raise InputError(f'"{reference}" should have the form file.py:Name or module:Name')
    try:
        if (root := _root_of(name)) is None:
            return None, importlib.import_module(name)
        project = _project(root, {})
        return project, project.load(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        raise InputError(
            f'"{reference}" needs the module "{name}": install it, or name its file, as in '
            "path/to/file.py:Name"
        ) from None


def _root_of(module: str) -> Path | None:
    """The folder from which a module of the user's is imported; None for a library's."""
    try:
        spec = importlib.util.find_spec(module.partition(".")[0])
    except ValueError:  # it was made in memory
        return None
    if spec is None or module == "__main__" or not is_users(spec):
        return None
    return Path(next(iter(spec.submodule_search_locations or [str(spec.origin)]))).parent


def _project(root: Path, copies: Mapping[Path, Path]) -> Project:
    known = _shared[-1] if _shared else {}
    if root not in known:
        known[root] = Project(root, copies)
    return known[root]


def split_reference(reference: str) -> tuple[str | None, str]:
    """The file and name of `file.py:Name`; no file if the reference is of another form."""
    file, _, name = reference.rpartition(":")
    return (file, name) if file.lower().endswith(".py") else (None, reference)
