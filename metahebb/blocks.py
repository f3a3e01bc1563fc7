"""Cut episodes into blocks for the workers, and put their outcomes together again."""

import atexit
import math
import time
from collections.abc import Sequence

import numpy as np

from metahebb.config import Fence
from metahebb.lanes import Lanes
from metahebb.normalisation import Normaliser
from metahebb.parcels import Parcel
from metahebb.rollout import Block, Outcome, Rollout, Trial
from metahebb.setups import Setup
from metahebb.simulators import Simulator
from metahebb.tasks import simulating
from metahebb.workers import Workers

_MOST_ENGINES = 4
_MOST_BLOCK_BYTES = 2**25
# A block should have enough lanes for a step to take this long, or its fixed cost shows.
_STEP_SECONDS = 4e-4
_REMOTE_FACTOR = 3  # a block costs more to send to a cluster
_engines: dict[str, tuple[Lanes, Simulator]] = {}


class Player:
    """Plays one setup's episodes on the workers or, with none, in this process."""

    def __init__(self, setup: Setup, workers: Workers | None) -> None:
        self._setup, self._workers, self._fewest = setup, workers, max(1, setup.width // 4)
        self._parcel = Parcel(setup, with_files=bool(workers and workers.remote))
        self._parcel = workers.share(self._parcel) if workers else self._parcel

    def play(
        self,
        genomes: np.ndarray,
        trials: Sequence[Trial],
        steps: int,
        normaliser: Normaliser,
        fences: tuple[Fence, ...] = (),
    ) -> Outcome:
        """Each genome meets each trial. The rows are in that order."""
        each = len(trials)
        most = max(1, _MOST_BLOCK_BYTES // genomes[0].nbytes) * each
        workers = self._workers.count if self._workers else 1
        terms = steps, normaliser, fences
        blocks = [
            Block(genomes[span[0] // each : span[-1] // each + 1], trials, span, *terms)
            for span in cut(len(genomes) * each, self._setup.width, workers, self._fewest, most)
        ]
        began = time.perf_counter()
        if self._workers:
            outcomes = self._workers.map(_play, [(self._parcel, block) for block in blocks])
        else:
            outcomes = [_play(self._parcel, block) for block in blocks]
        outcome = Outcome(*map(np.concatenate, zip(*outcomes, strict=True)))
        # The cut changes no result, so it is free to follow the clock.
        rate = outcome.scores["steps"].sum() / ((time.perf_counter() - began) * workers)
        latency = _REMOTE_FACTOR if self._workers and self._workers.remote else 1
        self._fewest = int(np.clip(rate * _STEP_SECONDS * latency, 1, self._setup.width))
        return outcome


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


def _play(parcel: Parcel, block: Block) -> Outcome:
    with simulating(parcel.timeout):
        engine = _engines.pop(parcel.key, None)
        if engine is None:
            _close_engines(keep=_MOST_ENGINES - 1)
            setup = parcel.open()
            engine = setup.make_lanes(), setup.make_simulator()
        _engines[parcel.key] = engine
        return Rollout(*engine, block).run()


@atexit.register
def _close_engines(keep: int = 0) -> None:
    while len(_engines) > keep:
        _engines.pop(next(iter(_engines)))[1].close()
