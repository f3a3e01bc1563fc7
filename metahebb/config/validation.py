"""Turn plain data into config dataclasses, with errors that name the key and the nearest choice."""

import dataclasses
import functools
import re
import typing
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import pydantic

from metahebb.errors import InputError, unknown

_adapter = functools.cache(pydantic.TypeAdapter)


def validate[T](kind: type[T], data: object, source: str = "") -> T:
    """Build the dataclass `kind` from `data`. An error starts with `source`, if there is one."""
    try:
        return _adapter(kind).validate_python(data)  # type: ignore[arg-type]
    except pydantic.ValidationError as error:
        # A misspelt key also causes a missing one, and is the more useful of the two.
        first = min(error.errors(), key=lambda e: e["type"] != "unexpected_keyword_argument")
        message = _explain(kind, first)
        raise InputError(f"{source}: {message}" if source else message) from None


def plain(value: Any) -> Any:
    """The inverse of `validate`: dicts and lists, without the unset values that TOML lacks."""
    if dataclasses.is_dataclass(value):
        return {key: plain(item) for key, item in vars(value).items() if item is not None}
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value


def parts(hint: Any) -> Iterator[Any]:
    """A type hint and everything nested in it."""
    yield hint
    for argument in typing.get_args(hint):
        yield from parts(argument)


def choices(hint: Any) -> list[str]:
    literals = [part for part in parts(hint) if typing.get_origin(part) is Literal]
    return [value for literal in literals for value in typing.get_args(literal)]


def _hint_at(hint: Any, path: Sequence[str | int]) -> Any:
    for step in path:
        if dataclasses.is_dataclass(hint):
            hint = typing.get_type_hints(hint).get(str(step))
        else:
            hint = next(filter(dataclasses.is_dataclass, parts(hint)), hint)
    return hint


def _keys(kind: Any, prefix: str) -> Iterator[str]:
    for name, hint in typing.get_type_hints(kind).items():
        yield prefix + name
        if dataclasses.is_dataclass(hint):
            yield from _keys(hint, f"{prefix}{name}.")


def _explain(kind: type, error: Any) -> str:
    path = error["loc"]
    key = ".".join(map(str, path))
    match error["type"]:
        case "unexpected_keyword_argument":
            prefix = key.removesuffix(str(path[-1]))
            section = next(filter(dataclasses.is_dataclass, parts(_hint_at(kind, path[:-1]))))
            valid = list(_keys(section, prefix))
            elsewhere = [name for name in _keys(kind, "") if name.split(".")[-1] == path[-1]]
            if elsewhere:
                return f'unknown key "{key}"; did you mean "{elsewhere[0]}"?'
            return str(unknown("key", key, valid, most=0))
        case "literal_error":
            return str(unknown(key, error["input"], choices(_hint_at(kind, path))))
        case "missing":
            return f'"{key}" is missing'
        case "value_error":
            return f"{key}: {error['ctx']['error']}".removeprefix(": ")
        case "dataclass_type":
            return f"{key} should be a table, not {error['input']!r:.60}"
        case "tuple_type":
            return f"{key} should be a list, not {error['input']!r:.60}"
    key = re.sub(r"\.(constrained-)?(int|float|str)$", "", key)  # the member of a union
    return f"{key}{error['msg'].removeprefix('Input')}, not {error['input']!r:.60}"
