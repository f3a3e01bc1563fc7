"""Rules that were tried in tuning, with fast and slow weights together.

Each is meant for `leak = 1` and `rate = 1`, so that the weights are D plus a slow Hebbian part.
"""

from typing import Any

import jax.numpy as jnp

from metahebb import Rule


def _two_speeds(leak: float, gain: float, *, by_neuron: bool = False) -> Rule:
    def fold(genes: dict[str, Any]) -> dict[str, Any]:
        if not by_neuron:
            return genes
        return genes | {"A": genes["A"][:1], "B": genes["B"][:, :1], "C": genes["C"][:1]}

    def update(c: Any, weights: Any, pre: Any, post: Any, slow: Any) -> tuple[Any, Any]:
        slow = (1 - leak) * slow + leak * (c["A"] * pre * post + c["B"] * pre + c["C"] * post)
        return c["D"] + gain * slow, slow

    return Rule(dict.fromkeys("ABCD", 0.0), update, lambda *shape: jnp.zeros(shape), fold)


SLOW = _two_speeds(0.03, 1.0)
BY_NEURON = _two_speeds(0.05, 0.3, by_neuron=True)
