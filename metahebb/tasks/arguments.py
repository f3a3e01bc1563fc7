"""Pass the user's arguments to an env or a wrapper, each as the type that its parameter takes."""

import copy
import functools
import inspect
import re
from annotationlib import Format
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec, load_env_creator

from metahebb.errors import InputError, unknown

_SWITCHES = {"yes": True, "on": True, "y": True, "no": False, "off": False, "n": False}
_LITERAL = re.compile(r"true|false|[-+]?[\d.,]+(e[-+]?\d+)?", re.IGNORECASE)


@dataclass(frozen=True)
class Drawn:
    """A draw from a range with whole ends. Only the parameter can say which kind is meant."""

    whole: int
    real: float


def construct[T](make: Callable[..., T], name: str, /, **kwargs: object) -> T:
    """`make(**kwargs)`, with copies that it is free to keep and change."""
    arguments = typed_arguments(make, name, kwargs)
    try:
        return make(**arguments)
    except TypeError as error:
        wrong = [key for key in kwargs if f"unexpected keyword argument '{key}'" in str(error)]
        if wrong:
            raise InputError(f"{name}: {unknown('argument', wrong[0], _types(make))}") from None
        raise


def typed_arguments(
    make: Callable[..., object], name: str, kwargs: Mapping[str, object]
) -> dict[str, object]:
    return copy.deepcopy({key: _typed(make, name, key, value) for key, value in kwargs.items()})


def entry_point(make: Callable[..., object]) -> tuple[Callable[..., object], EnvSpec | None]:
    """The class or function behind `make`, and its registration if it is Gymnasium's `make`."""
    if not (isinstance(make, functools.partial) and make.func is gym.make):
        return make, None
    entry = make.args[0].entry_point
    return entry if callable(entry) else load_env_creator(entry), make.args[0]


def _typed(make: Callable[..., object], name: str, key: str, value: object) -> object:
    if not isinstance(value, str | Drawn):
        return value
    types = _types(make).get(key, set())
    if isinstance(value, Drawn):
        return value.whole if "int" in types and "float" not in types else value.real
    if "str" in types:
        return value
    switch = _SWITCHES.get(value.lower())
    if "bool" in types and switch is not None:
        return switch
    if types & {"bool", "int", "float"} and _LITERAL.fullmatch(value):
        raise InputError(f'{name}: {key} is the text "{value}"; remove the quotes')
    if "bool" in types:
        raise InputError(f'{name}: {key} should be true or false, not "{value}"')
    if switch is False or value.lower() == "false":
        raise InputError(
            f'{name}: {key} is the text "{value}", which Python takes for true; write false '
            "without quotes or, if text is meant, annotate the parameter as str"
        )
    return value


def _types(make: Callable[..., object]) -> dict[str, set[str]]:
    """The names of the types of each parameter, from its annotation and its default."""
    types: dict[str, set[str]] = {}
    make, registration = entry_point(make)
    if registration:
        types["max_episode_steps"] = {"int"}
    # A class that takes **kwargs passes them on to its base.
    for owner in make.__mro__[:-1] if isinstance(make, type) else [make]:
        parameters = inspect.signature(owner, annotation_format=Format.STRING).parameters.values()
        for each in parameters:
            if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
                hint = "" if each.annotation is each.empty else str(each.annotation)
                names = re.findall(r"\w+", hint.replace("Literal", "str"))
                types.setdefault(each.name, {*names, type(each.default).__name__})
        if all(each.kind is not each.VAR_KEYWORD for each in parameters):
            break
    return types
