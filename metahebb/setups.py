"""Everything that a process needs to live episodes, as one value that can be sent to it."""

from dataclasses import dataclass, replace
from pathlib import Path

from metahebb.config import FROM_PYTHON, PolicyConfig, TaskConfig
from metahebb.errors import InputError
from metahebb.lanes import Lanes
from metahebb.noise import in_training
from metahebb.plasticity import Rule
from metahebb.policies import Policy, make_policy
from metahebb.probes import Probed
from metahebb.simulators import Simulator
from metahebb.simulators.batched import BatchedSimulator
from metahebb.simulators.general import GeneralSimulator
from metahebb.spaces import Spaces
from metahebb.tasks import EnvMaker
from metahebb.usercode import Code, load_object


@dataclass(frozen=True)
class Setup:
    task: TaskConfig
    policy: PolicyConfig
    spaces: Spaces
    code: Code
    fresh: bool  # whether each episode needs a newly built env
    batched: bool = False
    width: int = 1
    probed: bool = False
    files: frozenset[Path] = frozenset()  # the user's, which a run keeps and a cluster is sent

    def for_scoring(self) -> "Setup":
        """The env's own step and physics, one life at a time, exactly as `Agent.act` lives it."""
        # With other arguments it is another env, whose reuse has not been tried.
        fresh = self.fresh or bool(self.task.training_kwargs)
        return replace(self, task=self.task.for_scoring(), fresh=fresh, batched=False, width=1)

    def make_policy(self) -> Policy:
        return make_policy(self.policy, self.spaces, find_rule(self.policy, self.code.rule))

    def make_lanes(self, *, recorded: bool = False) -> Lanes:
        policy = self.make_policy()
        individual = Probed(policy) if self.probed else in_training(policy, self.task)
        return Lanes(policy, self.width, individual, recorded=recorded)

    def make_simulator(self) -> Simulator:
        make = EnvMaker(self.task, self.code.env)
        if self.batched:
            return BatchedSimulator(make, self.width, rewarded=self.policy.modulated)
        return GeneralSimulator(make, self.spaces, self.width, fresh=self.fresh)


def find_rule(config: PolicyConfig, given: Rule | None) -> Rule | None:
    """The user's own rule, if the policy has one."""
    if config.kind != "plastic" or config.rule is None:
        return None
    if given is None and config.rule == FROM_PYTHON:
        raise InputError("the rule was a Python object, which is never stored; pass it as rule=...")
    rule = given or load_object(config.rule)
    if not isinstance(rule, Rule):
        raise InputError(f"{config.rule} is a {type(rule).__name__}, not a metahebb.Rule")
    return rule
