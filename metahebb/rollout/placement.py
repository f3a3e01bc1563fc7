"""Decide what simulates a plan's training, and in how many lanes."""

from dataclasses import replace

from metahebb.rollout.lanes import block_width
from metahebb.rollout.plan import Plan
from metahebb.simulators.interface import JaxSimulator
from metahebb.simulators.selection import choose_simulator
from metahebb.tasks.envs import EnvMaker


def with_simulator(plan: Plan, *, kernel: bool) -> Plan:
    task, policy = plan.config.task, plan.policy
    make = EnvMaker(task, plan.env)
    episodes = plan.config.search.population * len(task.seen) * task.episodes
    simulator, reason = choose_simulator(
        make, plan.spaces, rewarded=plan.rewarded, kernel=kernel, twinned=plan.facts.twinned
    )
    if issubclass(simulator, JaxSimulator):
        width = simulator.width(make, episodes, policy.layout.size + policy.synapses)
    else:
        width = block_width(policy, episodes, min(task.lanes, plan.facts.most_lanes))
    # An env that has no MuJoCo model never had the kernel to lose.
    fallback = plan.facts.twin_refusal or (reason if plan.facts.models else "")
    return replace(plan, simulator=simulator, fallback=fallback, width=width)
