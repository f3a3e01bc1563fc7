"""Command-line flags for the fields of the config dataclasses."""

import argparse
import re
import tomllib
from collections.abc import Iterable
from typing import Any

from metahebb.config import Config
from metahebb.config.schema import Setting, settings
from metahebb.config.validation import choices, parts
from metahebb.errors import InputError

# The settings that `--help` shows, in its order.
COMMON = (
    "generations",
    "steps",
    "seconds",
    "seed",
    "policy.kind",
    "policy.hidden",
    "search.population",
    "search.sigma",
    "task.episode_steps",
    "task.fitness",
)


class _Items(argparse.Action):
    """A list's items, or the whole list as TOML writes it: `128 64` or `[128, 64]`."""

    def __call__(self, parser: Any, found: Any, items: Any, flag: str | None = None) -> None:
        whole = items[0] if len(items) == 1 else None
        whole = toml_value(whole) if isinstance(whole, str) else whole
        setattr(found, self.dest, whole if isinstance(whole, list) else items)


def add_run_flags(parser: argparse.ArgumentParser, *, show_all: bool) -> None:
    """Every setting of a run: the common ones, and then the rest by section."""
    rest = {setting.key: setting for setting in settings(Config)}
    note = "Each overrides the SPEC, which overrides the default."
    add_flags(parser.add_argument_group("common settings", note), [rest.pop(k) for k in COMMON])
    sections: dict[str, list[Setting]] = {}
    for key, setting in rest.items():
        sections.setdefault(key.rpartition(".")[0] or "run", []).append(setting)
    for section, members in sections.items():
        add_flags(parser.add_argument_group(f"other {section} settings"), members, show=show_all)
    if not show_all:
        parser.epilog = f"--help-all shows the other {len(rest)} settings."


def add_flags(
    group: argparse._ArgumentGroup, members: Iterable[Setting], *, show: bool = True
) -> None:
    """Add `--key VALUE` for each setting. Only the flags that are given appear in the result."""
    for setting in members:
        options: dict[str, Any] = {"metavar": "|".join(choices(setting.hint)) or "X"}
        if setting.is_table or int in parts(setting.hint):
            options["type"] = toml_value
        if setting.is_list:
            options |= {"nargs": "*", "action": _Items}
        elif bool in parts(setting.hint):
            options |= {"nargs": "?", "const": True, "metavar": "true|false"}
        typed = setting.default if isinstance(setting.default, tuple) else [setting.default]
        default = (
            "" if setting.default in (None, ()) else f" (default: {' '.join(map(str, typed))})"
        )
        names = dict.fromkeys([f"--{setting.key}", f"--{setting.key.replace('_', '-')}"])
        group.add_argument(
            *names,
            *["--from"] * (setting.key == "start"),
            dest=setting.key,
            default=argparse.SUPPRESS,
            help=(setting.description + default).replace("%", "%%") if show else argparse.SUPPRESS,
            **options,
        )


def toml_value(text: str) -> Any:
    """A number, boolean, list or table as TOML writes it; anything else is text."""
    try:
        literal = text.lower() if text.lower() in ("true", "false") else text
        return tomllib.loads(f"value = {literal}")["value"]
    except tomllib.TOMLDecodeError:
        # TOML wants a digit on each side of the point, and people do not.
        return float(text) if re.fullmatch(r"[-+]?(\d+\.\d*|\.\d+)([eE][-+]?\d+)?", text) else text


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
