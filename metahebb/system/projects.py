"""A fresh import of a folder of the user's code, apart from every other import of it.

Python knows a module by its name alone, for the life of a process. Here two folders may each have
a `helper.py`, and a file may be edited between two runs, so each project has its own modules.
"""

import builtins
import hashlib
import importlib
import importlib.util
import inspect
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

from metahebb.system.places import import_root, is_library

# Whose modules are in `sys.modules` just now, by their names.
_owners: dict[str, Project] = {}
_importing: list[Project] = []
_added_to_path: set[str] = set()


class Project:
    """`copies` maps a folder of copies to the folder whose code they replace."""

    def __init__(self, root: Path, copies: Mapping[Path, Path]) -> None:
        self.modules: dict[str, ModuleType] = {}
        # An `import` inside a function comes long after the project has left `sys.modules`.
        self.builtins = vars(builtins) | {"__import__": self._import}
        self._root, self._copies, self._script_folders = root, dict(copies), list[str]()
        self._names = {entry.name.partition(".")[0] for entry in root.iterdir()} - {"__main__"}
        importlib.invalidate_caches()
        if _Finder not in sys.meta_path:
            sys.meta_path.insert(sys.meta_path.index(PathFinder), _Finder)

    def run(self, script: Path) -> ModuleType:
        """The file can import its neighbours, as a script can, and the rest of its package."""
        self._script_folders.append(str(script.parent))
        if import_root(script) != script.parent:
            parts = script.relative_to(self._root).with_suffix("").parts
            return self.load(".".join(parts).removesuffix(".__init__"))
        if getattr(self.modules.get(script.stem), "__file__", None) == str(script):
            return self.modules[script.stem]
        name = f"_metahebb_{hashlib.sha256(os.fsencode(script)).hexdigest()[:12]}"
        loader = _Loader(name, str(script), self)
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(script)
        cloudpickle.register_pickle_by_value(module)  # no worker could import it by that name
        with self._in_force():
            loader.exec_module(module)
            if script.stem not in sys.modules and script.stem not in sys.stdlib_module_names:
                self.modules[script.stem] = module
        return module

    def load(self, name: str) -> ModuleType:
        with self._in_force():
            return importlib.import_module(name)

    def source(self, file: Path) -> Path:
        for copies, place in self._copies.items():
            if file.is_relative_to(place) and (copy := copies / file.relative_to(place)).is_file():
                return copy
        return file

    @contextmanager
    def _in_force(self) -> Iterator[None]:
        _put_away()
        namesakes = {
            name: module
            for name, module in sys.modules.copy().items()
            if name.partition(".")[0] in self._names and is_users(getattr(module, "__spec__", None))
        }
        for name in namesakes:  # only now, since a folder of modules looks for its parent's
            del sys.modules[name]
        sys.modules.update(self.modules)
        _owners.update(dict.fromkeys(self.modules, self))
        others = [entry for entry in sys.path if entry not in _added_to_path]
        sys.path[:] = dict.fromkeys([str(self._root), *others, *self._script_folders])
        _added_to_path.clear()
        _added_to_path.update(set(sys.path) - set(others))
        _importing.append(self)
        try:
            yield
        finally:
            _importing.pop()
            _put_away()
            sys.modules.update(namesakes)

    def _import(
        self,
        name: str,
        globals: Any = None,
        locals: Any = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        package = globals.get("__package__") if level else None
        full = importlib.util.resolve_name("." * level + name, package)
        top = full.partition(".")[0]
        # Compiled code, such as pickle's, passes a list and then looks in `sys.modules` itself.
        local = (top in self._names or top in self.modules) and fromlist != []
        if self in _importing or not local:
            return builtins.__import__(name, globals, locals, fromlist, level)
        if {top, full} <= self.modules.keys():
            if not fromlist:
                return self.modules[top]
            if all(hasattr(self.modules[full], part) for part in fromlist):
                return self.modules[full]
        with self._in_force():
            return builtins.__import__(name, globals, locals, fromlist, level)


def is_users(spec: ModuleSpec | None) -> bool:
    """Whether a module is Python source, or a folder of it, that is no library's."""
    if spec is None:
        return False
    if spec.origin is None:
        folders = list(spec.submodule_search_locations or ())
        return bool(folders) and not any(map(is_library, folders))
    return spec.origin.endswith(".py") and not is_library(spec.origin)


def _put_away() -> None:
    for name, project in _owners.items():
        if name in sys.modules:
            project.modules[name] = sys.modules.pop(name)
    _owners.clear()


class _Finder:
    """Gives each of the user's modules to the project that asked for it."""

    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        project = _importing[-1] if _importing else _calling_project()
        spec = PathFinder.find_spec(name, path, target) if project else None
        if project is None or spec is None or not is_users(spec):
            return spec
        if spec.origin is not None:
            spec.loader = _Loader(name, spec.origin, project)
        _owners[name] = project
        return spec


def _calling_project() -> Project | None:
    frame = inspect.currentframe()
    while frame is not None:
        owner = getattr(frame.f_builtins.get("__import__"), "__self__", None)
        if isinstance(owner, Project):
            return owner
        frame = frame.f_back
    return None


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, project: Project) -> None:
        super().__init__(name, path)
        self._project = project

    def __reduce__(self) -> tuple[Any, ...]:
        """A module that travels to a worker by value leaves its project behind."""
        return SourceFileLoader, (self.name, self.path)

    def create_module(self, spec: ModuleSpec) -> ModuleType | None:
        return self._project.modules.get(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        if module is not self._project.modules.get(self.name):
            vars(module)["__builtins__"] = self._project.builtins
            exec(self.get_code(self.name), vars(module))

    def get_code(self, fullname: str) -> CodeType:
        """Never from cached bytecode, which misses an edit of equal length within one second."""
        source = self._project.source(Path(self.path))
        return compile(source.read_bytes(), source, "exec", dont_inherit=True)
