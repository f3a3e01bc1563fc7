"""How many of a compiled loop's lanes to fill.

The physics of a vector of lanes costs the same however few are live. But a large network is much
faster while its lanes fit in the processor's cache, whose size no portable call reports. The
choice changes no result, so it is free to follow the clock.
"""

from metahebb.physics import LANES
from metahebb.rollout.plan import Plan

_SMALL_BYTES = 2**19  # these fit in the second-level cache of any recent core
_BLOCKS_PER_TRIAL = 16


class Occupancy:
    def __init__(self, plan: Plan) -> None:
        size = 4 * plan.width * (plan.policy.synapses + plan.policy.layout.size)
        tight = size > _SMALL_BYTES and plan.width == LANES and plan.simulator.uses_workers
        self._seconds = dict.fromkeys([16, 12, 8] if tight else [plan.width], 0.0)
        self._lanes, self._blocks = plan.width, 0

    def next(self) -> int:
        """The fastest so far, or now and then each in turn."""
        choices = list(self._seconds)
        trials, since = divmod(self._blocks, _BLOCKS_PER_TRIAL)
        self._blocks += 1
        fastest = min(choices, key=self._seconds.__getitem__)
        self._lanes = fastest if since else choices[trials % len(choices)]
        return self._lanes

    def took(self, seconds_per_step: float) -> None:
        old = self._seconds[self._lanes] or seconds_per_step
        self._seconds[self._lanes] = (old + seconds_per_step) / 2
