"""Load the user's own env, wrapper or rule, and find the files that it depends on."""

import functools
import hashlib
import importlib
import importlib.metadata
import os
import sys
import types
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cloudpickle

from metahebb.errors import InputError, unknown

_watchers: list[set[Path]] = []


def load_object(reference: str, ids: Collection[str] = ()) -> Any:
    """The object that `file.py:Name` or `module:Name` refers to.

    Returns None if there is no such object, but the import has put its name among `ids`.
    """
    file, _ = split_reference(reference)
    home, _, name = reference.rpartition(":")
    module = _run_file(Path(file)) if file else _import_module(home, reference)
    if not hasattr(module, name) and name not in ids:
        public = [key for key in vars(module) if not key.startswith("_")]
        raise InputError(f"{home}: {unknown('name', name, [*public, *ids], most=0)}")
    return getattr(module, name, None)


def _import_module(name: str, reference: str) -> types.ModuleType:
    if not name:
        raise InputError(f'"{reference}" should have the form file.py:Name or module:Name')
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        raise InputError(
            f'"{reference}" needs the module "{name}": install it, or name its file, as in '
            "path/to/file.py:Name"
        ) from None


def _run_file(path: Path) -> types.ModuleType:
    if not path.is_file():
        raise unknown("file", path, map(str, sorted(path.parent.glob("*.py"))), most=0)
    root = import_root(path)
    # The file can import its neighbours, as a script can, and the rest of its package.
    others = [entry for entry in sys.path if entry not in (str(root), str(path.parent))]
    sys.path[:] = dict.fromkeys([str(root), *others, str(path.parent)])
    importlib.invalidate_caches()
    known = set(sys.modules)
    try:
        if root != path.parent:
            parts = path.relative_to(root).with_suffix("").parts
            return importlib.import_module(".".join(parts).removesuffix(".__init__"))
        name = f"_metahebb_{hashlib.sha256(os.fsencode(path)).hexdigest()[:12]}"
        module = sys.modules[name] = types.ModuleType(name)
        module.__file__ = str(path)
        known.add(name)
        cloudpickle.register_pickle_by_value(module)  # no worker could import it by that name
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
        return module
    finally:
        # Forget the neighbours, or another run's file of the same name would get these.
        for name, file in _imported().items():
            if name not in known and is_beside(file, root):
                del sys.modules[name]


def _imported() -> dict[str, Path]:
    files = {
        name: getattr(m, "__dict__", {}).get("__file__") for name, m in sys.modules.copy().items()
    }
    return {name: Path(file) for name, file in files.items() if isinstance(file, str)}


def import_root(script: Path) -> Path:
    """The folder from which a file is imported: its own, or the one that holds its package."""
    return next(folder for folder in script.parents if not (folder / "__init__.py").exists())


def is_beside(file: Path, root: Path) -> bool:
    """Whether `file` is the user's own, in or under `root`, and no library's."""
    if not str(file).startswith(str(root)) or not file.is_relative_to(root):
        return False
    libraries = [Path(sys.prefix), Path(sys.base_prefix), Path(__file__).parents[1]]
    return "site-packages" not in file.relative_to(root).parts and not any(
        file.is_relative_to(library) and not root.is_relative_to(library) for library in libraries
    )


@contextmanager
def files_read() -> Iterator[set[Path]]:
    """Collect the files that Python reads or imports meanwhile."""
    _install_hook()
    _watchers.append(found := set[Path]())
    try:
        yield found
    finally:
        _watchers.pop()
    # A module that was imported earlier is not read again.
    found.update(file for name, file in _imported().items() if not name.startswith("_"))


@functools.cache
def _install_hook() -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or not _watchers:
            return
        file, _, flags = arguments
        if isinstance(file, int) or flags & (os.O_WRONLY | os.O_RDWR):
            return
        path = Path(os.fsdecode(file))
        if path.parent.name == "__pycache__":
            path = path.parent.with_name(path.name.partition(".")[0] + ".py")
        _watchers[-1].add(path.resolve())

    sys.addaudithook(hook)


def relocated(files: set[Path], folder: Path) -> dict[Path, Path]:
    """A place under `folder` for each file, which keeps their places relative to one another."""
    if not files:
        return {}
    root = Path(os.path.commonpath([import_root(file) for file in files]))
    return {file: folder / file.relative_to(root) for file in files}


def split_reference(reference: str) -> tuple[str | None, str]:
    """The file and name of `file.py:Name`; no file if the reference is of another form."""
    file, _, name = reference.rpartition(":")
    return (file, name) if file.lower().endswith(".py") else (None, reference)
