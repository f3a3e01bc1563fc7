"""A rule to copy: Bienenstock, Cooper and Munro's, whose threshold slides with recent activity."""

from typing import Any

import jax.numpy as jnp

from metahebb import Rule


def update(genes: Any, weights: Any, pre: Any, post: Any, threshold: Any) -> tuple[Any, Any]:
    change = genes["rate"] * pre * post * (post - threshold) + genes["drift"]
    return change, 0.9 * threshold + 0.1 * post**2


BCM = Rule({"rate": 0.0, "drift": 0.0}, update, init=lambda pre, post: jnp.zeros((1, post)))
