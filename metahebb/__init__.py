"""Evolve Hebbian plasticity: agents born with random weights that teach themselves to act."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from metahebb.agents import Agent as Agent
    from metahebb.agents import load as load
    from metahebb.checking import check as check
    from metahebb.config import Probe as Probe
    from metahebb.errors import InputError as InputError
    from metahebb.errors import RunError as RunError
    from metahebb.evaluation import evaluate as evaluate
    from metahebb.plasticity import Rule as Rule
    from metahebb.recording import record as record
    from metahebb.reports import report as report
    from metahebb.runs import Run as Run
    from metahebb.studies import study as study
    from metahebb.training import resume as resume
    from metahebb.training import train as train
    from metahebb.video import render as render

# Imported on first use, so that `--help` and a starting worker do not wait for JAX.
_HOMES = {
    "Agent": "agents",
    "InputError": "errors",
    "Probe": "config",
    "Rule": "plasticity",
    "Run": "runs",
    "RunError": "errors",
    "check": "checking",
    "evaluate": "evaluation",
    "load": "agents",
    "record": "recording",
    "render": "video",
    "report": "reports",
    "resume": "training",
    "study": "studies",
    "train": "training",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'metahebb' has no attribute {name!r}")
    return getattr(importlib.import_module(f"metahebb.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
