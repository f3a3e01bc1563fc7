"""Live a block of episodes. Training, scoring, probes and video all come through here."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from metahebb.bodies import Edits, blinded, stages
from metahebb.config import Body, Fence
from metahebb.lanes import Lanes
from metahebb.normalisation import Normaliser
from metahebb.probes import Controls
from metahebb.simulators import Simulator
from metahebb.watchdog import watchdog

SCORES = np.dtype(
    [("fitness", float), ("return", float), ("distance", float), ("failed", bool), ("steps", int)]
)


class Trial(NamedTuple):
    """What one episode asks of an individual. The seed decides both the start and the birth."""

    body: Body
    seed: int
    controls: Controls | None = None


@dataclass(frozen=True)
class Block:
    """Some consecutive episodes, in which each genome meets each trial in turn.

    Episode e runs in lane e % width however a generation is cut into blocks, so that the cut
    cannot change a result.
    """

    genomes: np.ndarray  # from the individual of the first episode on
    trials: Sequence[Trial]
    episodes: range
    steps: int
    normaliser: Normaliser
    fences: Sequence[Fence] = ()


class Outcome(NamedTuple):
    """One row an episode."""

    scores: np.ndarray
    sums: np.ndarray  # of each centred feature, and of its square


def sound(scores: np.ndarray, name: str) -> np.ndarray:
    """A column of `SCORES`, with NaN for each failed episode: what a blow-up pays is noise."""
    return np.where(scores["failed"], np.nan, scores[name])


def crossed(fence: Fence, observations: Any) -> Any:
    """For each row of flat observations, from NumPy or JAX."""
    value, (low, high) = observations[:, fence.target], fence.limits
    return (value < low) | (value > high)


class Rollout:
    """Iterating yields after each step, and leaves the results in `outcome`."""

    def __init__(self, lanes: Lanes, simulator: Simulator, block: Block) -> None:
        self.lanes, self.simulator, self._block = lanes, simulator, block
        self._spaces = spaces = lanes.policy.spaces
        count = len(block.episodes)
        self.outcome = Outcome(np.zeros(count, SCORES), np.zeros((count, 2, spaces.features)))
        self._sums = np.zeros((2, lanes.width, spaces.features))
        self._stages = [stages(trial.body) for trial in block.trials]
        blind = any(blinded(trial.body.edits) for trial in block.trials)
        self._blind = np.zeros((lanes.width, spaces.size), bool) if blind else None
        self._clock = 0
        self.ending = False  # for a block of one episode: whether this step was its last
        self._living: dict[int, tuple[int, int]] = {}  # lane: episode, and the clock at its birth
        # At each clock: (lane, episode, its new edits, or None if its time is up).
        self._due: defaultdict[int, list[tuple[int, int, Edits | None]]] = defaultdict(list)
        for episode in block.episodes[: lanes.width]:
            self._begin(episode)

    def run(self) -> Outcome:
        with np.errstate(all="ignore"):  # a NaN fails its episode, and needs no warning
            for _ in self:
                pass
        return self.outcome

    def __iter__(self) -> Iterator[None]:
        lanes, simulator, decode = self.lanes, self.simulator, self._spaces.decode
        normaliser, features = self._block.normaliser, self._spaces.features
        mean, (total, squares) = normaliser.mean[:features], self._sums
        live = self._live()
        while self._living:
            observation = simulator.observation
            if self._blind is not None:
                observation = np.where(self._blind, 0, observation)
            centred = observation[:, :features] - mean
            total += centred
            squares += centred * centred
            outputs = lanes.step(normaliser(observation), simulator.reward)
            lost: list[int] = []
            if math.isnan(outputs.sum()):
                broken = np.isnan(outputs).any(1)[live]
                lost, live = live[broken].tolist(), live[~broken]
                outputs = np.nan_to_num(outputs)
            ended = simulator.step(live, decode(outputs))
            for fence in self._block.fences:
                if strays := live[crossed(fence, simulator.observation)[live]].tolist():
                    ended = sorted({*ended, *strays})
            watchdog.feed()
            self._clock += 1
            self.ending = bool(lost or ended or self._clock == self._block.steps)
            yield
            if lost or ended or self._clock in self._due:
                self._turn_over(lost, ended)
                live = self._live()

    def _live(self) -> np.ndarray:
        live = np.array(sorted(self._living), np.int32)
        self.lanes.attend(live)
        return live

    def _turn_over(self, lost: list[int], ended: list[int]) -> None:
        for lane in lost:
            self._finish(lane, lost=True)
        for lane in ended:
            self._finish(lane)
        for lane, episode, edits in self._due.pop(self._clock, ()):
            if lane not in self._living or self._living[lane][0] != episode:
                continue
            if edits is None:
                self._finish(lane)
            else:
                self.simulator.strike(lane, edits)
                self._cover(lane, edits)

    def _begin(self, episode: int) -> None:
        block, lane = self._block, episode % self.lanes.width
        individual, index = divmod(episode, len(block.trials))
        body, seed, controls = block.trials[index]
        genome = block.genomes[individual - block.episodes[0] // len(block.trials)]
        self.lanes.give_birth(lane, genome, seed, *([controls] if controls else []))
        self._due[self._clock + block.steps].append((lane, episode, None))
        for step, edits in self._stages[index].items():
            if step == 0:
                self.simulator.reset(lane, body, edits, seed, block.steps)
                self._cover(lane, edits)
            else:
                self._due[self._clock + step].append((lane, episode, edits))
        watchdog.feed()
        self._sums[:, lane] = 0
        self._living[lane] = episode, self._clock

    def _cover(self, lane: int, edits: Edits) -> None:
        if self._blind is not None:
            self._blind[lane] = False
            self._blind[lane, blinded(edits)] = True

    def _finish(self, lane: int, *, lost: bool = False) -> None:
        episode, born = self._living.pop(lane)
        fitness, reward, distance, failed = self.simulator.tally(lane)
        sums = self._sums[:, lane]
        finite = math.isfinite(fitness + sums.sum() + self.simulator.observation[lane].sum())
        failed = failed or lost or not finite
        row = episode - self._block.episodes[0]
        self.outcome.scores[row] = fitness, reward, distance, failed, self._clock - born - lost
        if not failed:
            self.outcome.sums[row] = sums
        if episode + self.lanes.width in self._block.episodes:
            self._begin(episode + self.lanes.width)
