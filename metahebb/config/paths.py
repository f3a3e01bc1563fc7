"""Find and move the paths among the settings."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from metahebb.config.run import Config
from metahebb.config.tables import Table, storable
from metahebb.config.validation import plain, validate
from metahebb.system.imports import split_reference

_PATH_ARGUMENTS = ("file", "path", "dir", "folder")


def map_paths(table: Table, move: Callable[[str], str], folder: Path | None = None) -> Table:
    """A copy of the settings with `move` applied to each path. They need not be valid yet.

    Paths are relative to `folder`; without one, they are absolute already.
    """
    table = storable(table)

    def tables(value: Any) -> list[Table]:
        items = value if isinstance(value, list) else [value]
        return [item for item in items if isinstance(item, dict)]

    def reference(owner: Table, key: str) -> None:
        file, name = split_reference(str(owner.get(key)))
        if folder and file is None and ":" in name:
            # A module that lies in the folder is the user's own file, which the run will keep.
            module, _, name = name.rpartition(":")
            stem = module.replace(".", "/")
            local = [f for f in (f"{stem}.py", f"{stem}/__init__.py") if (folder / f).is_file()]
            file = local[0] if local else None
        if file:
            owner[key] = f"{move(file)}:{name}"

    def arguments(owner: Table) -> None:
        for kwargs in tables([owner.get("kwargs"), owner.get("training_kwargs")]):
            for key, value in kwargs.items():
                if not (key.endswith(_PATH_ARGUMENTS) and isinstance(value, str) and value):
                    continue
                # One that is not here may be an output, or one of Gymnasium's own models.
                path = (folder or Path()) / native_path(value)
                if (folder or path.is_absolute()) and os.path.exists(path):  # noqa: PTH110
                    kwargs[key] = move(value)

    if isinstance(table.get("start"), str):
        table["start"] = move(table["start"])
    for policy in tables(table.get("policy")):
        reference(policy, "rule")
    for task in tables(table.get("task")):
        reference(task, "env")
        arguments(task)
        if isinstance(task.get("files"), list):
            task["files"] = [move(str(file)) for file in task["files"]]
        for wrapper in tables(task.get("wrappers")):
            reference(wrapper, "name")
            arguments(wrapper)
        for bodies in tables(task.get("bodies")):
            for body in tables(list(bodies.values())):
                arguments(body)
    return table


def anchor(table: Table, folder: Path) -> Table:
    """Make the paths in settings absolute, taking them as relative to `folder`."""

    def absolute(text: str) -> str:
        given = native_path(text)
        path = folder.resolve() / given
        # A script or a model looks for its neighbours at a link's end. Data stays under its name.
        if given.suffix.lower() in (".py", ".xml", ".npz") or given.name in ("", ".."):
            return str(path.resolve())
        direct = not given.is_absolute() and ".." not in given.parts
        return str(path if direct else path.parent.resolve() / path.name)

    return map_paths(table, absolute, folder)


def moved(config: Config, move: Callable[[Path], Path]) -> Config:
    """The config with its files in new places."""
    return validate(Config, map_paths(plain(config), lambda path: str(move(Path(path)))))


def paths_in(config: Config) -> list[Path]:
    found: list[Path] = []

    def note(path: str) -> str:
        found.append(Path(path))
        return path

    map_paths(plain(config), note)
    return found


def native_path(path: str) -> Path:
    """A path as typed on any system."""
    return Path(os.path.expanduser(path.replace("\\", "/")))  # noqa: PTH111 (it never raises)


def portable(config: Config, folder: Path) -> Table:
    """The config as plain data, in which the paths under `folder` are relative to it."""

    def shorten(text: str) -> str:
        path = Path(text)
        return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()

    return map_paths(plain(config), shorten)
