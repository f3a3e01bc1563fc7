"""Settings as plain nested dicts: read, merge and write them."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w

from metahebb.config.run import BUDGETS
from metahebb.errors import InputError, unknown

Table = dict[str, Any]
MOST_TOML_BYTES = 2**20
MOST_LEVELS = 32


def read_toml(path: Path) -> Table:
    if not path.is_file():
        siblings = (str(sibling) for sibling in sorted(path.parent.glob("*.toml")))
        raise unknown("file", path, siblings, most=0)
    if path.stat().st_size > MOST_TOML_BYTES:
        raise InputError(f"{path} is larger than the 1 MB that a TOML file may be")
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except RecursionError:
        raise _too_deep(str(path)) from None
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    return storable(table, str(path))


def storable(table: Mapping[str, Any], source: str = "a setting") -> Table:
    """A copy of settings in which each Path is text. No later step need fear their depth."""

    def convert(value: Any, depth: int) -> Any:
        if depth > MOST_LEVELS:
            raise _too_deep(source)
        if isinstance(value, Mapping):
            return {key: convert(item, depth + 1) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [convert(item, depth + 1) for item in value]
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    return {key: convert(value, 1) for key, value in table.items()}


def _too_deep(source: str) -> InputError:
    return InputError(f"{source} nests tables or lists more than {MOST_LEVELS} deep")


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
        addition = storable(value)
        known = flatten(table)
        for name, given in flatten(addition).items():
            if name in known and known[name] != given:
                raise InputError(f'"{name}" is given twice')
        table = _merge(table, addition)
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


def to_toml(table: Table) -> str:
    try:
        return tomli_w.dumps(table)
    except TypeError as error:
        raise InputError(
            f"a setting cannot be stored ({error}); pass it inside a factory"
        ) from None
