"""Every setting, with its default, range and meaning. Flags and the reference derive from here."""

from metahebb.config.body import Body, Edit, OneOf, Range, StepRange
from metahebb.config.fields import FROM_PYTHON, MOST_STEPS, about, strict
from metahebb.config.policy import TERMS, PolicyConfig, Symmetry
from metahebb.config.probe import Probe
from metahebb.config.run import BUDGETS, Config
from metahebb.config.search import SearchConfig
from metahebb.config.task import FIRST_TRAINING_SEED, Fence, TaskConfig, Wrapper

__all__ = [
    "BUDGETS",
    "FIRST_TRAINING_SEED",
    "FROM_PYTHON",
    "MOST_STEPS",
    "TERMS",
    "Body",
    "Config",
    "Edit",
    "Fence",
    "OneOf",
    "PolicyConfig",
    "Probe",
    "Range",
    "SearchConfig",
    "StepRange",
    "Symmetry",
    "TaskConfig",
    "Wrapper",
    "about",
    "strict",
]
