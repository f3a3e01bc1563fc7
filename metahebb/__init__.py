"""Evolve Hebbian plasticity: agents born with random weights that teach themselves to act."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from metahebb.config import Probe as Probe
    from metahebb.errors import InputError as InputError
    from metahebb.errors import RunError as RunError
    from metahebb.physics.bullet_kernel import BulletKernel as BulletKernel
    from metahebb.policy.plasticity import Coefficient as Coefficient
    from metahebb.policy.plasticity import Rule as Rule
    from metahebb.reports.page import report as report
    from metahebb.reports.sweeps import sweep as sweep
    from metahebb.reports.video import render as render
    from metahebb.reports.viewer import view as view
    from metahebb.runs.agent import Agent as Agent
    from metahebb.runs.agent import load as load
    from metahebb.runs.exporting import export as export
    from metahebb.runs.folder import Run as Run
    from metahebb.scoring.evaluation import evaluate as evaluate
    from metahebb.scoring.recording import record as record
    from metahebb.scoring.sources import make_env as make_env
    from metahebb.studies.rescoring import evaluate_study as evaluate_study
    from metahebb.studies.rows import rows as rows
    from metahebb.studies.running import study as study
    from metahebb.tasks.jax_env import JaxEnv as JaxEnv
    from metahebb.training.checking import check as check
    from metahebb.training.lifecycle import resume as resume
    from metahebb.training.lifecycle import train as train
    from metahebb.training.problem import Problem as Problem

# Imported on first use, so that `--help` and a starting worker do not wait for JAX.
_HOMES = {
    "Agent": "runs.agent",
    "BulletKernel": "physics.bullet_kernel",
    "Coefficient": "policy.plasticity",
    "InputError": "errors",
    "JaxEnv": "tasks.jax_env",
    "Probe": "config.probe",
    "Problem": "training.problem",
    "Rule": "policy.plasticity",
    "Run": "runs.folder",
    "RunError": "errors",
    "check": "training.checking",
    "evaluate": "scoring.evaluation",
    "evaluate_study": "studies.rescoring",
    "export": "runs.exporting",
    "load": "runs.agent",
    "make_env": "scoring.sources",
    "record": "scoring.recording",
    "render": "reports.video",
    "report": "reports.page",
    "resume": "training.lifecycle",
    "rows": "studies.rows",
    "study": "studies.running",
    "sweep": "reports.sweeps",
    "train": "training.lifecycle",
    "view": "reports.viewer",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'metahebb' has no attribute {name!r}")
    return getattr(importlib.import_module(f"metahebb.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
