"""Load the user's own env, wrapper or rule, and find the files that it depends on."""

import functools
import hashlib
import importlib
import importlib.util
import os
import sys
import types
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from metahebb.errors import InputError, unknown
from metahebb.specs import split_reference

_watchers: list[set[Path]] = []


class Code(NamedTuple):
    """An env factory and a rule that were given as Python objects. They are never stored."""

    env: Callable[..., Any] | None = None
    rule: Any = None


def load_object(reference: str) -> Any:
    """The object that `file.py:Name` or `module:Name` refers to."""
    file, name = split_reference(reference)
    if file:
        module = _run_file(Path(file))
    else:
        home, _, name = reference.rpartition(":")
        module = import_module(home, reference)
    if not hasattr(module, name):
        public = [key for key in vars(module) if not key.startswith("_")]
        raise InputError(f"{file or home}: {unknown('name', name, public)}")
    return getattr(module, name)


def import_module(name: str, reference: str) -> types.ModuleType:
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
    name = f"_metahebb_{hashlib.sha256(os.fsencode(path)).hexdigest()[:12]}"
    module = sys.modules[name] = types.ModuleType(name)
    module.__file__ = str(path)
    # As for a script, the file can import its neighbours.
    sys.path[:] = [str(path.parent), *(entry for entry in sys.path if entry != str(path.parent))]
    importlib.invalidate_caches()
    known = set(sys.modules)
    try:
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    finally:
        # Forget the neighbours, or another run's file of the same name would get these.
        for neighbour in set(sys.modules) - known:
            if is_beside(Path(getattr(sys.modules[neighbour], "__file__", None) or ""), path):
                del sys.modules[neighbour]
    return module


def is_beside(file: Path, script: Path) -> bool:
    """Whether `file` is the user's own, in or under the script's folder, and no library's."""
    if not file.is_relative_to(script.parent):
        return False
    libraries = [Path(sys.prefix), Path(sys.base_prefix), Path(__file__).parent]
    return "site-packages" not in file.relative_to(script.parent).parts and not any(
        file.is_relative_to(library) and not script.is_relative_to(library) for library in libraries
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
