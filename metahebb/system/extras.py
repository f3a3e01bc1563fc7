"""Libraries that are installed only with an extra."""

import importlib
from types import ModuleType

from metahebb.errors import InputError


def missing_extra(what: str, extra: str) -> InputError:
    return InputError(f'{what} needs an extra; in metahebb\'s folder: pip install ".[{extra}]"')


def require(module: str, what: str, extra: str) -> ModuleType:
    """Import a module, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise missing_extra(what, extra) from None
