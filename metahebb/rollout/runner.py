"""Cut episodes into blocks for the workers, and put their outcomes together again."""

import atexit
import math
import time
from collections.abc import Callable, Sequence

import numpy as np

from metahebb.config import Fence
from metahebb.parallel.workers import Workers
from metahebb.rollout.episodes import Block, Outcome, Trial
from metahebb.rollout.host import HostRollout
from metahebb.rollout.packing import PackedPlan
from metahebb.rollout.plan import Plan
from metahebb.rollout.scan import ScanRollout
from metahebb.simulators.interface import HostSimulator, JaxSimulator, Simulator
from metahebb.spaces.normalisation import Normaliser
from metahebb.tasks.guards import simulating

type Rollout = Callable[[Block], Outcome]

_MOST_OPEN = 6  # four gaits, their rules, and the scores
# Larger ones leave the processor's cache, and the system clears new memory for each.
_MOST_BLOCK_BYTES = 2**24
# A block should have enough lanes for a step to take this long, or its fixed cost shows.
_STEP_SECONDS = 4e-4
_REMOTE_FACTOR = 3  # a block costs more to send to a cluster
# The plans that this process has compiled, the least recently used first.
_open: dict[str, tuple[Rollout, Simulator]] = {}


class EpisodeRunner:
    """Plays one plan's episodes on the workers or, with none, in this process."""

    def __init__(self, plan: Plan, workers: Workers | None) -> None:
        workers = workers if plan.simulator.uses_workers else None
        self.plan, self._workers, self._fewest = plan, workers, max(1, plan.width // 4)
        self._packed = PackedPlan(plan, with_files=bool(workers and workers.remote))
        self._packed = workers.share(self._packed) if workers else self._packed

    def play(
        self,
        genomes: np.ndarray,
        trials: Sequence[Trial],
        steps: int,
        normaliser: Normaliser,
        fences: tuple[Fence, ...] = (),
        own: int | None = None,
    ) -> Outcome:
        """Each genome meets each trial, or else the next `own`. The rows are in that order."""
        workers, began = self._workers.count if self._workers else 1, time.perf_counter()
        outcome = self._play(genomes, trials, steps, normaliser, fences, own)
        # The cut changes no result, so it is free to follow the clock.
        rate = outcome.scores["steps"].sum() / ((time.perf_counter() - began) * workers)
        latency = _REMOTE_FACTOR if self._workers and self._workers.remote else 1
        self._fewest = int(np.clip(rate * _STEP_SECONDS * latency, 1, self.plan.width))
        return outcome

    def warm_up(
        self, genomes: np.ndarray, trials: Sequence[Trial], normaliser: Normaliser, own: int | None
    ) -> None:
        """Have each worker compile what `play` will need for these, by living one step."""
        if not issubclass(self.plan.simulator, JaxSimulator):  # whose loop is for a block's size
            workers = self._workers.count if self._workers else 1
            genomes, trials, own = genomes[:workers], trials[:1], None
        self._play(genomes, trials, 1, normaliser, (), own)

    def _play(
        self,
        genomes: np.ndarray,
        trials: Sequence[Trial],
        steps: int,
        normaliser: Normaliser,
        fences: tuple[Fence, ...],
        own: int | None,
    ) -> Outcome:
        each, width = own or len(trials), self.plan.width
        episodes, most = len(genomes) * each, max(1, _MOST_BLOCK_BYTES // genomes[0].nbytes) * each
        workers = self._workers.count if self._workers else 1
        # A compiled loop is fastest on one block for each worker.
        compiled = issubclass(self.plan.simulator, JaxSimulator)
        fewest, most = (episodes, max(most, width)) if compiled else (self._fewest, most)
        blocks = []
        for span in cut(episodes, width, workers, fewest, most):
            first, stop = span[0] // each, span[-1] // each + 1
            met = trials[first * own : stop * own] if own else trials
            blocks.append(Block(genomes[first:stop], met, span, steps, normaliser, fences, own))
        if self._workers:
            outcomes = self._workers.map(_play, [(self._packed, block) for block in blocks])
        else:
            outcomes = [_play(self._packed, block) for block in blocks]
        return Outcome(*map(np.concatenate, zip(*outcomes, strict=True)))


def cut(episodes: int, width: int, workers: int, fewest: int, most: int) -> list[range]:
    """Large blocks first, to keep the lanes full; small ones last, so that workers end together."""
    spans, start = [], 0
    while start < episodes:
        even = math.ceil((episodes - start) / workers)
        size = max(2 * even // 3, fewest) if workers > 1 else even
        size = min(most, even if even - size < fewest / 2 else size // width * width or size)
        stop = min(start + size * workers, episodes)
        spans += [range(first, min(first + size, stop)) for first in range(start, stop, size)]
        start = stop
    return spans


def make_rollout(plan: Plan, simulator: Simulator) -> Rollout:
    match simulator:
        case HostSimulator():
            lanes = plan.make_lanes()
            return lambda block: HostRollout(plan.config.task, lanes, simulator, block).run()
        case JaxSimulator():
            return ScanRollout(plan, simulator).run
    raise TypeError(f"{simulator!r} is neither a host simulator nor a JAX one")


def _play(packed: PackedPlan, block: Block) -> Outcome:
    if (opened := _open.pop(packed.key, None)) is None:
        with simulating(packed.timeout):
            _close(keep=_MOST_OPEN - 1)
            plan = packed.open()
            simulator = plan.make_simulator()
            opened = make_rollout(plan, simulator), simulator
    rollout, simulator = _open[packed.key] = opened
    # A compiled loop has no env that could hang.
    with simulating(packed.timeout if isinstance(simulator, HostSimulator) else None):
        return rollout(block)


@atexit.register
def _close(keep: int = 0) -> None:
    while len(_open) > keep:
        _open.pop(next(iter(_open)))[1].close()
