"""Command-line flags for the fields of the config dataclasses."""

import argparse
import dataclasses
import tomllib
import typing
from collections.abc import Iterator
from typing import Any, NamedTuple

from metahebb.errors import InputError
from metahebb.validation import choices, parts


class Setting(NamedTuple):
    key: str
    hint: Any
    default: Any
    description: str

    @property
    def is_list(self) -> bool:
        return any(typing.get_origin(part) is tuple for part in parts(self.hint))

    @property
    def is_table(self) -> bool:
        return any(
            typing.get_origin(part) is dict or dataclasses.is_dataclass(part)
            for part in parts(self.hint)
        )


def settings(kind: Any, prefix: str = "") -> Iterator[Setting]:
    """Each field of a config dataclass, with those of its sections under dotted keys."""
    hints = typing.get_type_hints(kind)
    for field in dataclasses.fields(kind):
        if dataclasses.is_dataclass(field.type):
            yield from settings(field.type, f"{prefix}{field.name}.")
        else:
            notes = [getattr(note, "description", None) for note in field.type.__metadata__]  # type: ignore[union-attr]
            default = None if field.default is dataclasses.MISSING else field.default
            yield Setting(
                prefix + field.name, hints[field.name], default, next(filter(None, notes))
            )


class _Items(argparse.Action):
    """A list's items, or the whole list as TOML writes it: `128 64` or `[128, 64]`."""

    def __call__(self, parser: Any, found: Any, items: Any, flag: str | None = None) -> None:
        whole = items[0] if len(items) == 1 else None
        whole = toml_value(whole) if isinstance(whole, str) else whole
        setattr(found, self.dest, whole if isinstance(whole, list) else items)


def add_flags(parser: argparse.ArgumentParser, kind: Any, prefix: str = "") -> None:
    """Add `--key VALUE` for each setting. Only the flags that are given appear in the result."""
    group = parser.add_argument_group("settings")
    for setting in settings(kind, prefix):
        options: dict[str, Any] = {"metavar": "|".join(choices(setting.hint)) or "X"}
        if setting.is_table or int in parts(setting.hint):
            options["type"] = toml_value
        if setting.is_list:
            options |= {"nargs": "*", "action": _Items}
        elif setting.hint is bool:
            options |= {"nargs": "?", "const": True, "metavar": "true|false"}
        default = "" if setting.default in (None, ()) else f" (default: {setting.default})"
        names = dict.fromkeys([f"--{setting.key}", f"--{setting.key.replace('_', '-')}"])
        group.add_argument(
            *names,
            *["--from"] * (setting.key == "start"),
            dest=setting.key,
            default=argparse.SUPPRESS,
            help=setting.description + default,
            **options,
        )


def toml_value(text: str) -> Any:
    """A number, boolean, list or table as TOML writes it; anything else is text."""
    try:
        literal = text.lower() if text.lower() in ("true", "false") else text
        return tomllib.loads(f"value = {literal}")["value"]
    except tomllib.TOMLDecodeError:
        return text


def free_flags(words: list[str]) -> dict[str, Any]:
    """Flags that no field declares, such as `--task.kwargs.g 9.8`. The config judges their keys."""
    values: dict[str, list[Any]] = {}
    for word in words:
        if word.startswith("--"):
            key, equals, value = word[2:].partition("=")
            values[key] = [toml_value(value)] if equals else []
        elif values:
            values[key].append(toml_value(word))
        else:
            raise InputError(f'unexpected argument "{word}"')
    return {key: given[0] if len(given) == 1 else given or True for key, given in values.items()}
