"""Local learning rules, for one layer of one individual.

Every update is

    W ← bound((1 − leak)·W + rate·Δw),

where a `Rule` gives Δw from the activity on the two sides of each synapse.
"""

import functools
import inspect
from annotationlib import Format
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, assert_never

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from metahebb.config import PolicyConfig
from metahebb.config.policy import Birth, Bound

Coefficients = dict[str, Array]

_TINY = 1e-12


def _stateless(pre: int, post: int) -> None:
    return None


def _unchanged(coefficients: Coefficients) -> Coefficients:
    return coefficients


class Layer(NamedTuple):
    """The sizes from which a coefficient's shape can follow."""

    pre: int
    post: int
    neurons: tuple[int, ...]  # in each of the network's layers, from its input to its output


@dataclass(frozen=True)
class Coefficient:
    """A coefficient with a shape of its own, which `policy.sharing` leaves as it is.

    Attributes:
        shape: A tuple, or a function from a layer's `pre`, `post` and `neurons` to one:
            `lambda layer: (layer.pre, 4)`.
        start: Where the search starts it.
        shared: Whether one array serves all layers.
    """

    shape: tuple[int, ...] | Callable[[Layer], tuple[int, ...]] = ()
    start: float = 0.0
    shared: bool = False


@dataclass(frozen=True)
class Rule:
    """A local learning rule.

    Attributes:
        coefficients: The name of each evolved coefficient, and its `Coefficient`. A number in its
            place is the start of one that each synapse has.
        update: `update(coefficients, weights, pre, post, state)` returns `(Δw, state)`. `pre` is a
            column and `post` a row, so that both broadcast against the weights. A sixth or seventh
            parameter, named `reward` or `activity`, gets the reward for the last action or the
            activity of every layer.
        init: `init(n_pre, n_post)` returns the rule's own state at birth.
        fold: Transforms the coefficients once a life, to save work at each step.
    """

    coefficients: Mapping[str, float | Coefficient]
    update: Callable[..., tuple[Any, Any]]
    init: Callable[[int, int], Any] = _stateless
    fold: Callable[[Coefficients], Coefficients] = _unchanged

    @functools.cached_property
    def wants(self) -> frozenset[str]:
        """Which of `reward` and `activity` its update takes, after its first five arguments."""
        signature = inspect.signature(self.update, annotation_format=Format.STRING)
        return frozenset(list(signature.parameters)[5:]) & {"reward", "activity"}


def hebbian(config: PolicyConfig) -> Rule:
    """The rule of Najarro and Risi (2020), cut down or extended to `config.terms`:

        Δw = η·(gain·(A·pre·post + B·pre + C·post + O·post²·w + T·timing) + D) + E

    A = 1, O = −1 is Oja's rule. `timing` is trace(pre)·post − pre·trace(post), the rate form of
    spike-timing-dependent plasticity.

    >>> rule = hebbian(PolicyConfig(terms="AD", gain=1))
    >>> coefficients = rule.fold({"A": jnp.array(2.0), "D": jnp.array(1.0)})
    >>> pre, post = jnp.array([[3.0]]), jnp.array([[0.5]])
    >>> rule.update(coefficients, jnp.zeros((1, 1)), pre, post, None)[0].item()
    4.0
    """

    def fold(coefficients: Coefficients) -> Coefficients:
        eta = coefficients.get("eta", 1.0)
        factors = {"D": eta, "E": 1.0}
        return {t: coefficients[t] * factors.get(t, eta * config.gain) for t in config.terms}

    def init(pre: int, post: int) -> Any:
        return (jnp.zeros((pre, 1)), jnp.zeros((1, post))) if "T" in config.terms else None

    # Arithmetic alone, so that it also serves for one traced synapse (rollout/fused.py).
    def update(coefficients: Any, weights: Any, pre: Any, post: Any, past: Any) -> tuple[Any, Any]:
        terms: dict[str, Any] = {
            "A": pre * post,
            "B": pre,
            "C": post,
            "D": 1.0,
            "E": 1.0,
            "O": post * post * weights,
        }
        if past is not None:
            terms["T"] = past[0] * post - pre * past[1]
            past = _smooth(past, (pre, post), config.window)
        return sum(coefficients[term] * terms[term] for term in config.terms), past

    starts = dict.fromkeys(config.terms, 0.0) | ({"eta": 1.0} if config.eta else {})
    return Rule(starts, update, init, fold)


def bound(weights: Float[Array, "pre post"], kind: Bound, limit: float) -> Float[Array, "pre post"]:
    """Hold a layer's weights to `limit`: each one, the largest, their spread, or each neuron's."""
    match kind:
        case "none":
            return weights
        case "clip":
            return jnp.clip(weights, -limit, limit)
        case "max":
            size = jnp.abs(weights).max()
        case "variance":
            # A layer of equal weights has no spread to divide by.
            size = jnp.where(jnp.ptp(weights) > 0, weights.std(), limit)
        case "oja":
            size = jnp.linalg.norm(weights, axis=0, keepdims=True)
        case _:
            assert_never(kind)
    return weights * (limit / jnp.maximum(size, _TINY))


class Memory(NamedTuple):
    """What a plastic layer remembers beside its weights. Parts that it does not need are None."""

    traces: Any
    age: Any
    rule: Any


def newborn(config: PolicyConfig, rule: Rule, pre: int, post: int) -> Memory:
    traced = config.trace > 0 or config.modulated
    return Memory(
        traces=(jnp.zeros(pre), jnp.zeros(post)) if traced else None,
        age=jnp.zeros((), jnp.int32) if config.period > 1 else None,
        rule=rule.init(pre, post),
    )


def notice(
    config: PolicyConfig, memory: Memory, pre: Float[Array, " pre"], post: Float[Array, " post"]
) -> tuple[Memory, tuple[Array, Array]]:
    """Take in one step's activity. Returns the activity as the rule sees it."""
    if memory.traces is None:
        return memory, (pre, post)
    traces = _smooth(memory.traces, (pre, post), config.trace)
    return memory._replace(traces=traces), traces


def grow(config: PolicyConfig, weights: Any, change: Any, modulation: Any, share: Any = 1) -> Any:
    """The weights after a `share` of an update."""
    return (1 - config.leak * share) * weights + config.rate * share * modulation * change


def learn(
    config: PolicyConfig,
    rule: Rule,
    coefficients: Coefficients,
    weights: Float[Array, "pre post"],
    memory: Memory,
    activity: tuple[Float[Array, " pre"], Float[Array, " post"]],
    modulation: Float[Array, ""] | float = 1.0,
    /,
    **context: Any,
) -> tuple[Float[Array, "pre post"], Memory]:
    """One step of plasticity."""
    pre, post = activity
    wanted = {name: context[name] for name in rule.wants}
    change, state = rule.update(
        coefficients, weights, pre[:, None], post[None, :], memory.rule, **wanted
    )
    grown = bound(grow(config, weights, change, modulation), config.bound, config.limit)
    if memory.age is None:
        return grown, memory._replace(rule=state)
    age = (memory.age + 1) % config.period
    grown, state = jax.tree.map(
        lambda new, old: jnp.where(age == 0, new, old), (grown, state), (weights, memory.rule)
    )
    return grown, memory._replace(age=age, rule=state)


def birth_weights(
    kind: Birth, scale: float, key: Array, shapes: list[tuple[int, int]]
) -> tuple[Array, ...]:
    """Random weights for each layer: uniform on ±scale, normal with that deviation, or zero."""

    def draw(key: Array, shape: tuple[int, int]) -> Array:
        match kind:
            case "uniform":
                return jax.random.uniform(key, shape, jnp.float32, -scale, scale)
            case "normal":
                return scale * jax.random.normal(key, shape, jnp.float32)
            case "zero":
                return jnp.zeros(shape, jnp.float32)
            case _:
                assert_never(kind)

    return tuple(map(draw, jax.random.split(key, len(shapes)), shapes, strict=False))


def _smooth(traces: Any, activity: Any, decay: float) -> Any:
    return jax.tree.map(lambda old, new: decay * old + (1 - decay) * new, traces, activity)
