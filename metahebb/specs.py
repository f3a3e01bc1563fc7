"""From a SPEC and overrides to a Config, and from a Config back to TOML."""

import copy
import os
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import tomli_w

from metahebb.config import BUDGETS, FROM_PYTHON, Config
from metahebb.errors import InputError, unknown
from metahebb.validation import plain, validate

Table = dict[str, Any]
Spec = str | os.PathLike[str] | Callable[..., Any]

PRESETS = {path.stem: path for path in sorted(Path(__file__).with_name("presets").glob("*.toml"))}
MOST_TOML_BYTES = 2**20
_MOST_EXTENDS = 16
_PATH_ARGUMENTS = ("file", "path", "dir", "folder")


def load_config(spec: Spec, overrides: Mapping[str, Any] | None = None) -> Config:
    """Defaults, then the preset or file, then the overrides. Paths come out absolute."""
    table = {"task": {"env": FROM_PYTHON}} if callable(spec) else read_spec(os.fspath(spec), Path())
    flags = anchor(plain(dict(overrides or {})), Path())
    try:
        return validate(Config, layer(table, flags))
    except InputError:
        if not callable(spec):
            validate(Config, table, os.fspath(spec))  # blame the file if it is wrong by itself
        raise


def read_spec(spec: str, folder: Path, depth: int = 0) -> Table:
    """The settings that a SPEC stands for. A path in it is relative to `folder`."""
    path = PRESETS.get(spec.lower(), folder / _native(spec))
    if path.suffix.lower() == ".xml":
        robot = read_toml(Path(__file__).with_name("robot.toml"))
        return layer(robot, {"task": {"kwargs": {"xml_file": str(path.resolve())}}})
    if path.suffix.lower() != ".toml":
        return anchor({"task": {"env": spec}}, folder)
    if depth > _MOST_EXTENDS:
        raise InputError(f"{path}: the files extend one another in a circle")
    table = anchor(read_toml(path), path.parent)
    base = table.pop("extends", None)
    return table if base is None else layer(read_spec(str(base), path.parent, depth + 1), table)


def read_toml(path: Path) -> Table:
    if not path.is_file():
        siblings = (str(sibling) for sibling in sorted(path.parent.glob("*.toml")))
        raise unknown("file", path, siblings, most=0)
    if path.stat().st_size > MOST_TOML_BYTES:
        raise InputError(f"{path} is larger than the 1 MB that a TOML file may be")
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None


def layer(base: Table, top: Table) -> Table:
    """`top` over `base`. A layer that names a budget replaces all the budgets under it."""
    if any(name in top for name in BUDGETS):
        base = {key: value for key, value in base.items() if key not in BUDGETS}
    return _merge(base, top)


def _merge(base: Any, top: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(top, dict)):
        return top
    return base | {key: _merge(base.get(key), value) for key, value in top.items()}


def nest(dotted: Mapping[str, Any]) -> Table:
    """{"a.b": 1} as {"a": {"b": 1}}."""
    table: Table = {}
    for key, value in dotted.items():
        for part in reversed(key.split(".")):
            value = {part: value}
        table = _merge(table, value)
    return table


def flatten(table: Any, prefix: str = "") -> Table:
    """{"a": {"b": 1}} as {"a.b": 1}."""
    if not isinstance(table, dict):
        return {prefix.removesuffix("."): table}
    return {
        key: value
        for name, part in table.items()
        for key, value in flatten(part, f"{prefix}{name}.").items()
    }


def split_reference(reference: str) -> tuple[str | None, str]:
    """The file and name of `file.py:Name`; no file if the reference is of another form."""
    file, _, name = reference.rpartition(":")
    return (file, name) if file.lower().endswith(".py") else (None, reference)


def map_paths(table: Table, move: Callable[[str], str], folder: Path | None = None) -> Table:
    """A copy of the settings with `move` applied to each path. They need not be valid yet.

    Paths are relative to `folder`; without one, they are absolute already.
    """
    table = copy.deepcopy(table)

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
                path = (folder or Path()) / _native(value)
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
    return map_paths(table, lambda path: str((folder / _native(path)).resolve()), folder)


def moved(config: Config, places: Mapping[Path, Path]) -> Config:
    """The config with its files in new places."""
    return validate(Config, map_paths(plain(config), lambda p: str(places.get(Path(p), p))))


def paths_in(config: Config) -> list[Path]:
    found: list[Path] = []

    def note(path: str) -> str:
        found.append(Path(path))
        return path

    map_paths(plain(config), note)
    return found


def _native(path: str) -> Path:
    """A path as typed on any system."""
    return Path(os.path.expanduser(path.replace("\\", "/")))  # noqa: PTH111 (it never raises)


def portable(config: Config, folder: Path) -> Table:
    """The config as plain data, in which the paths under `folder` are relative to it."""

    def shorten(text: str) -> str:
        path = Path(text)
        return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()

    return map_paths(plain(config), shorten)


def to_toml(table: Table) -> str:
    try:
        return tomli_w.dumps(table)
    except TypeError as error:
        raise InputError(
            f"a setting cannot be stored ({error}); pass it inside a factory"
        ) from None


def spec_name(spec: Spec) -> str:
    """A short name for the run folder."""
    if callable(spec):
        return getattr(spec, "__name__", "env").strip("<>")
    path = _native(os.fspath(spec).rpartition(":")[2])
    return path.stem if path.suffix.lower() in (".toml", ".xml") else path.name
