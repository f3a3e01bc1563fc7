"""From a SPEC and overrides to a Config."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from metahebb.config.fields import FROM_PYTHON
from metahebb.config.paths import anchor, native_path
from metahebb.config.run import Config
from metahebb.config.tables import Table, layer, read_toml
from metahebb.config.validation import plain, validate
from metahebb.errors import InputError

Spec = str | os.PathLike[str] | Callable[..., Any]

PRESETS = {path.stem: path for path in sorted(Path(__file__).with_name("presets").glob("*.toml"))}
_MOST_EXTENDS = 16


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
    path = PRESETS.get(spec.lower(), folder / native_path(spec))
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


def spec_name(spec: Spec) -> str:
    """A short name for the run folder."""
    if callable(spec):
        return getattr(spec, "__name__", "env").strip("<>")
    path = native_path(os.fspath(spec).rpartition(":")[2])
    return path.stem if path.suffix.lower() in (".toml", ".xml") else path.name
