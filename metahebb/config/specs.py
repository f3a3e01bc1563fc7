"""From a SPEC and overrides to a Config."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from metahebb.config.effects import refuse_idle
from metahebb.config.fields import FROM_PYTHON
from metahebb.config.paths import anchor, map_paths, native_path
from metahebb.config.run import Config
from metahebb.config.stored import stored_version, upgraded
from metahebb.config.tables import Table, layer, read_toml, storable
from metahebb.config.task import TaskConfig
from metahebb.config.validation import plain, validate
from metahebb.errors import InputError
from metahebb.system.files import read_json
from metahebb.system.manifest import COPIES, FILE, Manifest

Spec = str | os.PathLike[str] | Callable[..., Any]

PRESETS = {path.stem: path for path in sorted(Path(__file__).with_name("presets").glob("*.toml"))}
_MOST_EXTENDS = 16
_MJCF = ".xml", ".mjcf"


class Layer(NamedTuple):
    """One of the user's own files among those that a SPEC extends."""

    path: Path
    own: Table
    whole: Table  # with all that it extends


def load_config(spec: Spec, overrides: Mapping[str, Any] | None = None) -> Config:
    """Defaults, then the preset or file, then the overrides. Paths come out absolute."""
    table, layers = read_spec(FROM_PYTHON if callable(spec) else os.fspath(spec), Path())
    flags = anchor(plain(storable(overrides or {})), Path())
    whole = layer(table, flags)
    try:
        config = validate(Config, whole)
    except InputError:
        if not callable(spec):
            validate(Config, table, os.fspath(spec))  # blame the file if it is wrong by itself
        raise
    refuse_idle_layers(layers, [whole])
    refuse_idle(flags, [whole])
    return config


def refuse_idle_layers(layers: list[Layer], wholes: list[Table]) -> None:
    for each in layers:
        refuse_idle(each.own, [each.whole, *wholes], str(each.path))


def read_spec(spec: str, folder: Path, depth: int = 0) -> tuple[Table, list[Layer]]:
    """The settings that a SPEC stands for. A path in it is relative to `folder`."""
    path = PRESETS.get(spec.lower(), folder / native_path(spec))
    if path.suffix.lower() in _MJCF:
        robot = read_toml(Path(__file__).with_name("robot.toml"))
        return layer(robot, {"task": {"kwargs": {"xml_file": str(path.resolve())}}}), []
    if path.suffix.lower() != ".toml":
        return anchor({"task": {"env": spec}}, folder), []
    if depth > _MOST_EXTENDS:
        raise InputError(f"{path}: the files extend one another in a circle")
    table = read_toml(path)
    if stored_version(path, table) is not None:
        stored = read_stored(path)
        if path.with_name("meta.json").exists():  # it is still in its run's folder
            manifest = Manifest.open(path.parent)
            stored = map_paths(stored, lambda name: str(manifest.located(Path(name))))
        return stored, []
    own = anchor(table, path.parent)
    base = own.pop("extends", None)
    under, layers = ({}, []) if base is None else read_spec(str(base), path.parent, depth + 1)
    whole = layer(under, own)
    return whole, layers if spec.lower() in PRESETS else [*layers, Layer(path, own, whole)]


def read_stored(path: Path) -> Table:
    """A run's settings, with the paths that it stored."""
    table = read_toml(path)
    version = stored_version(path, table) or 1
    settings = anchor(upgraded(table, version, path), path.parent)
    if version > 1 and (path.parent / COPIES).is_dir() and path.with_name("meta.json").exists():
        read_json(path.parent / FILE)  # without it, nothing says whether the copies are enough
    return settings


def preset_bodies(task: TaskConfig) -> set[str]:
    """The names of the task's edited bodies that are a preset's own, in that preset's env."""
    edited = {name: body for name, body in task.bodies.items() if body.edits}
    names: set[str] = set()
    for preset in PRESETS if edited else ():
        table = read_spec(preset, Path())[0]["task"]
        if (table["env"], table.get("kwargs", {})) == (task.env, task.kwargs):
            bodies = validate(TaskConfig, table).bodies
            names |= {name for name, body in edited.items() if bodies.get(name) == body}
    return names


def spec_name(spec: Spec) -> str:
    """A short name for the run folder."""
    if callable(spec):
        return getattr(spec, "__name__", "env").strip("<>")
    path = native_path(os.fspath(spec).rpartition(":")[2])
    return path.stem if path.suffix.lower() in (".toml", *_MJCF) else path.name
