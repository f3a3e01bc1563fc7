"""Live a block of episodes in a host simulator. Scores, probes and video all come through here."""

import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from metahebb.bodies.schedule import Edits, blinded, physical, stages
from metahebb.bodies.wiring import Wiring, rewires, wiring
from metahebb.config import TaskConfig
from metahebb.rollout import step
from metahebb.rollout.episodes import Block, Outcome
from metahebb.rollout.lanes import Lanes
from metahebb.simulators.gymnasium_envs import GymnasiumSimulator
from metahebb.simulators.interface import HostSimulator, Totals
from metahebb.system.watchdog import watchdog


class HostRollout:
    """Iterating yields after each step, and leaves the results in `outcome`."""

    def __init__(
        self, task: TaskConfig, lanes: Lanes, simulator: HostSimulator, block: Block
    ) -> None:
        self._task, self.lanes, self.simulator, self._block = task, lanes, simulator, block
        self._spaces = spaces = lanes.policy.spaces
        count = len(block.episodes)
        self._totals = np.zeros((len(Totals._fields), count))
        self._endings = step.Endings(
            Totals(*self._totals),
            np.zeros(count, int),
            np.zeros(count, bool),
            np.zeros(count),
            np.zeros((count, 2, spaces.features)),
        )
        self._sums = np.zeros((2, lanes.width, spaces.features))
        self._stages = [stages(trial.body) for trial in block.trials]
        blind = any(blinded(trial.body.edits) for trial in block.trials)
        self.blind = np.zeros((lanes.width, spaces.size), bool) if blind else None
        self._wiring: Wiring[np.ndarray] | None = None
        if any(rewires(trial.body.edits) for trial in block.trials):
            self._wiring = Wiring(
                *(np.tile(part, (lanes.width, 1)) for part in wiring((), spaces.outputs))
            )
        self._clock = 0
        self.ending = False  # for a block of one episode: whether this step was its last
        self._living: dict[int, tuple[int, int]] = {}  # lane: episode, and the clock at its birth
        # At each clock: (lane, episode, its new edits, or None if its time is up).
        self._due: defaultdict[int, list[tuple[int, int, Edits | None]]] = defaultdict(list)
        self._begin(block.episodes[0])
        alone = isinstance(simulator, GymnasiumSimulator) and simulator.alone
        self._at_once = 1 if alone else lanes.width
        for episode in block.episodes[1 : self._at_once]:
            self._begin(episode)

    @property
    def outcome(self) -> Outcome:
        return step.conclude(self._task, self._endings)

    def run(self) -> Outcome:
        with np.errstate(all="ignore"):  # a NaN fails its episode, and needs no warning
            for _ in self:
                pass
        return self.outcome

    def __iter__(self) -> Iterator[None]:
        try:
            yield from self._steps()
        finally:
            self.simulator.rest()

    def _steps(self) -> Iterator[None]:
        lanes, simulator, decode = self.lanes, self.simulator, self._spaces.decode
        normaliser, features = self._block.normaliser, self._spaces.features
        fences = [(fence.target, fence.limits) for fence in self._block.fences]
        (total, squares), live = self._sums, self._live()
        while self._living:
            inputs, centred = step.sense(simulator.observation, self.blind, normaliser, features)
            total += centred
            squares += centred * centred
            outputs = lanes.step(inputs, simulator.reward)
            lost: list[int] = []
            if math.isnan(outputs.sum()):  # one cheap test for all lanes comes first
                broken = step.lost(outputs)[live]
                lost, live = live[broken].tolist(), live[~broken]
                outputs = np.nan_to_num(outputs)
            ended = simulator.step(live, decode(step.drive(outputs, self._wiring)))
            if fences and (out := live[step.strayed(simulator.observation, fences)[live]].tolist()):
                ended = sorted({*ended, *out})
            watchdog.feed()
            self._clock += 1
            self.ending = bool(lost or ended or self._clock == self._block.steps)
            yield
            if lost or ended or self._clock in self._due:
                self._refill(lost, ended)
                live = self._live()

    def _live(self) -> np.ndarray:
        live = np.array(sorted(self._living), np.int32)
        self.lanes.set_live(live)
        return live

    def _refill(self, lost: list[int], ended: list[int]) -> None:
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
                self.simulator.set_edits(lane, physical(edits))
                self._connect(lane, edits)

    def _begin(self, episode: int) -> None:
        block, lane = self._block, episode % self.lanes.width
        place = episode - block.episodes[0] // block.each * block.each
        genome, index = block.genomes[place // block.each], place % len(block.trials)
        body, seed, controls = block.trials[index]
        self.lanes.give_birth(lane, genome, seed, *([controls] if controls else []))
        self._due[self._clock + block.steps].append((lane, episode, None))
        for age, edits in self._stages[index].items():
            if age == 0:
                self.simulator.reset(lane, body, physical(edits), seed, block.steps)
                self._connect(lane, edits)
            else:
                self._due[self._clock + age].append((lane, episode, edits))
        watchdog.feed()
        self._sums[:, lane] = 0
        self._living[lane] = episode, self._clock

    def _connect(self, lane: int, edits: Edits) -> None:
        """Make the edits that lie between the network and the simulator."""
        if self._wiring is not None:
            self._wiring.source[lane], self._wiring.sign[lane] = wiring(edits, self._spaces.outputs)
        if self.blind is not None:
            self.blind[lane] = step.blindness(edits, self._spaces.size)

    def _finish(self, lane: int, *, lost: bool = False) -> None:
        episode, born = self._living.pop(lane)
        row, endings = episode - self._block.episodes[0], self._endings
        self._totals[:, row] = self.simulator.totals(lane)
        endings.steps[row], endings.lost[row] = self._clock - born, lost
        endings.observed[row] = self.simulator.observation[lane].sum()
        endings.sums[row] = self._sums[:, lane]
        if episode + self._at_once in self._block.episodes:
            self._begin(episode + self._at_once)
