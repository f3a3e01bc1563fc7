"""See which files the user's code reads, as it runs.

Python reports each file that it opens and each folder that it lists. Compiled code, such as
MuJoCo's, reports nothing, so a file also counts if its path is the first argument of a call.
"""

import functools
import os
import re
import sys
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from enum import Enum, auto
from pathlib import Path
from types import CodeType, FrameType, MethodDescriptorType
from typing import Any

from metahebb.system.fingerprints import ANY, EVERYTHING, Fingerprints, fingerprint, listed, stamp
from metahebb.system.model_files import model_files
from metahebb.system.places import (
    PACKAGE,
    STANDARD_LIBRARY,
    is_code,
    is_installed,
    is_library,
    origin,
)

# A listed folder that holds more is known by its files' names, and by those that were read.
_MOST_LISTED_BYTES = 2**28
_SYSTEM = ("/proc/", "/sys/", "/dev/", "/etc/", "/run/", "/usr/share/", "/usr/lib/")
_TOOL = 4  # one of the ids of sys.monitoring that no standard tool claims
_LISTINGS = ("os.listdir", "os.scandir")
_EVENTS = frozenset(
    {"open", "exec", "os.rename", "sqlite3.connect", "tempfile.mkdtemp", *_LISTINGS}
)

_watchers: list[_Watcher] = []
_scratch: set[Path] = set()  # temporary folders, which may outlive the watch that saw them made


class _Author(Enum):
    USER = auto()
    PYTHON = auto()
    LIBRARY = auto()
    # metahebb, imports and JAX's compiler: what they read is not the env's data.
    MACHINERY = auto()


class _Watcher:
    def __init__(self, named: Collection[Path]) -> None:
        self.folders = {path if path.is_dir() else path.parent for path in named}
        self.read: set[Path] = set()
        self.written: set[Path] = set()
        self.passed: dict[Path, tuple[int, ...] | None] = {}
        self.listed: dict[Path, Path] = {}  # each folder, with the code that listed it

    def fingerprints(self) -> Fingerprints:
        written = self.written | {p for p, before in self.passed.items() if stamp(p) != before}
        files = {path for path in self.read | set(self.passed) if not path.is_dir()}
        files |= _series(files - written)
        files |= {part for path in files - written for part in model_files(path)}
        for folder, code in self.listed.items():
            if origin(code).is_relative_to(folder) or Path.cwd().is_relative_to(folder):
                # The project's own folder holds much else: only the kinds that were read count.
                data = [f for f in files - written if f.parent == folder and f.suffix != ".py"]
                files |= {folder / f"*{file.suffix}" for file in data}
            elif any(path.is_relative_to(folder) for path in written):
                written.add(folder / EVERYTHING)
            elif _scratch.isdisjoint([folder, *folder.parents]):
                members = list(listed(folder / EVERYTHING))
                small = sum(file.stat().st_size for file in members) <= _MOST_LISTED_BYTES
                files |= {folder / EVERYTHING, *(members if small else ())}
        lasting = (path for path in files | written if _scratch.isdisjoint(path.parents))
        return {path: ANY if path in written else fingerprint(path) for path in lasting}


def _series(files: Collection[Path]) -> set[Path]:
    """An env that has read level-3.txt and level-7.txt may read level-8.txt in any episode."""

    def kind(path: Path) -> Path:
        return path.with_stem(re.sub(r"\d+", "0", path.stem))

    data = (file for file in files if not is_code(file) and re.search(r"\d", file.stem))
    counts = Counter(kind(file) for file in data if file.is_file())
    kinds = {each for each, count in counts.items() if count > 1}
    folders = {each.parent for each in kinds}
    found = {f for folder in folders for f in folder.iterdir() if kind(f) in kinds and f.is_file()}
    return found if sum(file.stat().st_size for file in found) <= _MOST_LISTED_BYTES else set()


@contextmanager
def watching(named: Collection[Path], *, again: bool = False) -> Iterator[Fingerprints]:
    """Fill a dict with what the user's code reads meanwhile, and with ANY for what it writes.

    What an installed env reads in or beside the `named` paths counts too. With `again`, Python's
    calls stay monitored afterwards, which saves the next watch from meeting each of them anew.
    """
    _install_hooks()
    found: Fingerprints = {}
    _watchers.append(watcher := _Watcher(named))
    sys.monitoring.set_events(_TOOL, sys.monitoring.events.CALL)
    try:
        yield found
    finally:
        _watchers.remove(watcher)
        if not (again or _watchers):
            sys.monitoring.set_events(_TOOL, 0)
        found.update(watcher.fingerprints())


@functools.cache
def _install_hooks() -> None:
    sys.addaudithook(_on_event)
    sys.monitoring.use_tool_id(_TOOL, "metahebb")
    sys.monitoring.register_callback(_TOOL, sys.monitoring.events.CALL, _on_call)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _EVENTS or not _watchers:
        return
    if event == "exec":
        file = getattr(arguments[0], "co_filename", "")
        if file.lower().endswith(".py") and _author(file) is _Author.USER and Path(file).is_file():
            for watcher in _watchers:
                watcher.read.add(_absolute(file))
        return
    target = arguments[1] if event == "os.rename" else arguments[0]
    if isinstance(target, int) or (event == "sqlite3.connect" and not Path(target).is_file()):
        return
    path = _absolute(target or ".")
    if event == "tempfile.mkdtemp":
        _scratch.add(path)
        return
    for watcher, code in _concerned(path, sys._getframe().f_back):
        if event in _LISTINGS:
            watcher.listed[path] = code
        elif event == "sqlite3.connect":
            watcher.passed.setdefault(path, stamp(path))
        elif event == "os.rename" or arguments[2] & (os.O_WRONLY | os.O_RDWR):
            watcher.written.add(path)
        else:
            watcher.read.add(path)


def _on_call(code: CodeType, _offset: int, function: Any, first: object) -> object:
    """A call that is not of the kind is never reported again, so it then costs nothing."""
    if not issubclass(type(first), str | Path) or isinstance(function, MethodDescriptorType):
        return sys.monitoring.DISABLE
    function = function.func if isinstance(function, functools.partial) else function
    home = str(getattr(function, "__module__", "")).partition(".")[0]
    if home in sys.stdlib_module_names or _author(code.co_filename) is _Author.MACHINERY:
        return sys.monitoring.DISABLE
    body = getattr(function, "__code__", None)
    followed = isinstance(body, CodeType) and _author(body.co_filename) is _Author.USER
    if followed or not Path(str(first)).is_file():
        return sys.monitoring.DISABLE
    path = _absolute(str(first))
    for watcher, _ in _concerned(path, sys._getframe().f_back):
        watcher.passed.setdefault(path, stamp(path))
    return None


def _concerned(path: Path, frame: FrameType | None) -> list[tuple[_Watcher, Path]]:
    """The watchers to whom this use of a file is the env's, each with the code that asked."""
    if is_library(str(path)) or str(path).startswith(_SYSTEM):
        return []
    # A library keeps its own caches and settings in hidden folders.
    hidden, indirect = any(part.startswith(".") for part in path.parent.parts), False
    while frame is not None:
        author = _author(frame.f_code.co_filename)
        if author is _Author.USER:
            code = _absolute(frame.f_code.co_filename)
            return [] if hidden and indirect else [(watcher, code) for watcher in _watchers]
        if author is _Author.MACHINERY:
            break
        indirect, frame = indirect or author is _Author.LIBRARY, frame.f_back
    return [
        (watcher, Path.cwd())
        for watcher in _watchers
        if indirect and not hidden and any(map(path.is_relative_to, watcher.folders))
    ]


@functools.cache
def _author(file: str) -> _Author:
    path = Path(file)
    if file.startswith("<frozen importlib") or path.is_relative_to(PACKAGE):
        return _Author.MACHINERY
    if is_installed(path):
        return _Author.MACHINERY if "jax" in path.parts[-6:] else _Author.LIBRARY
    if file.startswith(("<frozen", "<string>")) or path.is_relative_to(STANDARD_LIBRARY):
        # A traceback or a warning reads the lines of source that it shows.
        return _Author.MACHINERY if path.name == "linecache.py" else _Author.PYTHON
    return _Author.USER


def _absolute(file: str | bytes | os.PathLike[str]) -> Path:
    """Links stay as they are named, so that a file behind one keeps its place in the project."""
    path = Path(os.fsdecode(file)).absolute()
    return path.parent.resolve() / path.name if ".." in path.parts else path
