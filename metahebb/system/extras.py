"""Libraries that are installed only with an extra."""

import importlib
from types import ModuleType
from typing import Literal

from metahebb.errors import InputError

type Extra = Literal["box2d", "bullet", "gpu", "gymnax", "ray", "tensorboard"]

# What pip's own error would leave the user to work out.
_NEEDS: dict[Extra, str] = {
    "box2d": "it compiles, with g++ and the system's swig",
    "bullet": "it compiles, with g++",
    "gpu": "on Linux",
    "ray": "on Python 3.14: Ray has no build for 3.15",
}


def missing_extra(what: str, extra: Extra) -> InputError:
    needs = f" ({_NEEDS[extra]})" if extra in _NEEDS else ""
    return InputError(
        f'{what} needs an extra; in metahebb\'s folder: pip install ".[{extra}]"{needs}'
    )


def require(module: str, what: str, extra: Extra) -> ModuleType:
    """Import a module, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise missing_extra(what, extra) from None
