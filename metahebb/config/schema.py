"""List the fields of a config dataclass, for the flags and the reference."""

import dataclasses
import typing
from collections.abc import Iterator
from typing import Any, NamedTuple

from metahebb.config.validation import parts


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
