"""Settings of a whole run."""

from dataclasses import dataclass, field
from typing import Annotated

from metahebb.config.fields import about, strict
from metahebb.config.policy import PolicyConfig
from metahebb.config.search import SearchConfig
from metahebb.config.task import TaskConfig

BUDGETS = ("generations", "steps", "seconds")
DEFAULT_BUDGET = {"generations": 300, "steps": 3_500_000}


@strict
@dataclass(frozen=True)
class Config:
    """A whole run. It stops at the first of its budgets."""

    task: TaskConfig
    policy: PolicyConfig = field(default_factory=PolicyConfig)
    search: SearchConfig = field(default_factory=SearchConfig)
    seed: Annotated[int, about("Decides everything random in the run.", ge=0, lt=2**32)] = 0
    generations: Annotated[int | None, about("Budget of generations.", ge=1, lt=2**63)] = None
    steps: Annotated[int | None, about("Budget of environment steps.", ge=1, lt=2**63)] = None
    seconds: Annotated[
        float | None, about("Budget of time in training, without start-up.", gt=0)
    ] = None
    start: Annotated[str | None, about("An agent whose genome the search starts from.")] = None
    score_every: Annotated[
        int, about("Generations between scores of the agent on the seen bodies; 0, never.", ge=0)
    ] = 20
    tensorboard: Annotated[bool, about("Also log the metrics for TensorBoard.")] = False

    def __post_init__(self) -> None:
        if all(getattr(self, name) is None for name in BUDGETS):
            for name, value in DEFAULT_BUDGET.items():
                object.__setattr__(self, name, value)

    def share_done(self, generation: int, env_steps: int, seconds: float) -> float:
        """How much of its tightest budget a run has used."""
        used = [(generation, self.generations), (env_steps, self.steps), (seconds, self.seconds)]
        return max(amount / budget for amount, budget in used if budget is not None)
