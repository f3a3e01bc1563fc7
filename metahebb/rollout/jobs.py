"""A block of episodes as arrays, for the compiled loop."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from metahebb.bodies.schedule import Edits, blinded, most_stages, physical
from metahebb.bodies.wiring import rewires, wiring
from metahebb.rollout import step
from metahebb.rollout.episodes import Block
from metahebb.rollout.plan import Plan
from metahebb.simulators.interface import JaxSimulator
from metahebb.spaces.normalisation import Normaliser

type Tree = Any  # arrays in any nesting

NEVER = 2**31 - 1


class Job(NamedTuple):
    """The shapes are the same in each generation, so one compile serves a run."""

    genomes: Tree
    first: Tree  # the first episode's place among those of its genome
    count: Tree
    lanes: Tree  # that may be live at once
    steps: Tree
    seeds: Tree
    periods: Tree  # of the noise, in the longest episode
    starts: Tree  # (..., trials)
    turns: Tree  # (stages + 1, trials): the age at which each stage of a body begins
    worlds: Tree  # (..., trials × stages)
    blind: Tree  # likewise, or None if no body is blind
    wiring: Tree  # likewise, or None if no body is reversed or rewired
    normaliser: Normaliser
    fences: Tree  # the limits of each fence of the config; infinite once it has gone


def make_job(
    plan: Plan,
    simulator: JaxSimulator[Any, Any, Any],
    block: Block,
    schedules: Sequence[dict[int, Edits]],
    rows: int,
    lanes: int,
) -> Job:
    """`schedules` has each trial's stages. The genomes are padded to `rows`, with their trials."""
    task, trials = plan.config.task, block.trials
    # What a draw happens to leave out must not change the shapes.
    bodies = [*task.seen.values(), *(trial.body for trial in trials)]
    depth, rewired = max(map(most_stages, bodies)), any(rewires(body.edits) for body in bodies)
    spare = max(0, rows * block.own - len(trials)) if block.own else 0
    genomes = block.genomes[:rows]
    if len(genomes) < rows:
        genomes = np.pad(genomes, ((0, rows - len(genomes)), (0, 0)))
    turns, edits = [], []
    for schedule in schedules:
        unused = depth - len(schedule)
        turns.append([*schedule, *[NEVER] * (unused + 1)])
        edits += [*schedule.values(), *[schedule[0]] * unused]
    starts = simulator.starts([(trial.body, trial.seed) for trial in trials])
    seeds = [trial.seed for trial in trials]
    for column in turns, starts, seeds:
        column += column[-1:] * spare
    edits += edits[-depth:] * spare
    blind = [step.blindness(each, plan.spaces.size) for each in edits]
    longest = max(block.steps, plan.steps(task.growth))
    return Job(
        genomes,
        np.int32(block.episodes[0] % block.each),
        np.int32(len(block.episodes)),
        np.int32(lanes),
        np.int32(block.steps),
        np.array(seeds, np.uint32),
        np.arange(math.ceil(longest / task.noise_steps), dtype=np.int32),
        _stack(starts),
        np.array(turns, np.int32).T,
        _stack([simulator.world(physical(each)) for each in edits]),
        _stack(blind) if any(map(blinded, edits)) else None,
        _stack([wiring(each, plan.spaces.outputs) for each in edits]) if rewired else None,
        block.normaliser,
        np.array([f.limits if f in block.fences else (-math.inf, math.inf) for f in task.fences]),
    )


def _stack(trees: Sequence[Tree]) -> Tree:
    return jax.tree.map(lambda *leaves: np.stack(leaves, -1), *trees)
