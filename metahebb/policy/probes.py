"""Interventions in a life, around any policy. They are data, so one compile serves them all."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from metahebb.config import Probe
from metahebb.policy.base import Activity, Policy, State

_NEVER = 2**31 - 1


class Controls(NamedTuple):
    """The part of a probe that acts on the network."""

    freeze: int
    average: bool
    lesion: int
    share: float
    redraw: bool
    saturate: tuple[int, int]
    grafted: bool
    graft: tuple[np.ndarray, ...]


def controls(probe: Probe, policy: Policy, graft: tuple[np.ndarray, ...] | None) -> Controls:
    """`graft`, if given, replaces the birth weights."""
    return Controls(
        freeze=_NEVER if probe.freeze is None else probe.freeze,
        average=probe.average,
        lesion=_NEVER if probe.lesion is None else probe.lesion,
        share=float(probe.share),
        redraw=probe.redraw,
        saturate=probe.saturate or (0, 0),
        grafted=graft is not None,
        graft=graft or tuple(np.zeros(shape, np.float32) for shape in policy.shapes),
    )


class Probed:
    """A policy under `Controls`."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy

    def init(self, genome: Array, key: Array, controls: Controls) -> tuple[Any, State]:
        traits, state = self._policy.init(genome, key)
        weights = _where(controls.grafted, controls.graft, state.weights)
        spare = self._policy.init(genome, jax.random.fold_in(key, 1))[1].weights
        keys = jax.random.split(jax.random.fold_in(key, 2), len(weights))
        hit = tuple(
            jax.random.permutation(key, matrix.size).reshape(matrix.shape)
            < jnp.round(controls.share * matrix.size)
            for key, matrix in zip(keys, weights, strict=True)
        )
        scar = tuple(matrix * controls.redraw for matrix in spare)
        total = tuple(map(jnp.zeros_like, weights))
        return (
            (traits, controls._replace(graft=()), hit, scar),
            state._replace(weights=weights, memory=(state.memory, total)),
        )

    def step(
        self, fixed: Any, state: State, observation: Array, reward: Array | None = None
    ) -> tuple[State, Activity]:
        traits, controls, hit, scar = fixed
        (memory, total), age = state.memory, state.age
        before = jax.tree.map(
            lambda hit, scar, old: jnp.where(hit & (age == controls.lesion), scar, old),
            hit,
            scar,
            state.weights,
        )
        frozen = age >= controls.freeze
        state = state._replace(weights=before, memory=memory)
        grown, activity = self._policy.step(traits, state, observation, reward)
        if self._policy.config.modulated:
            # This policy learns before it acts, so a frozen one must act on `before` itself.
            still, own = self._policy.act_only(state, activity[0])
            last, activity = _where(frozen, (still.last, own), (grown.last, activity))
            grown = grown._replace(last=last)
        total = jax.tree.map(jnp.add, total, grown.weights)
        mean = tuple(matrix / (age + 1) for matrix in total)
        weights = _where(controls.average & (age + 1 == controls.freeze), mean, grown.weights)
        saturated = (controls.saturate[0] <= age) & (age < controls.saturate[1])
        return (
            grown._replace(weights=_where(frozen, before, weights), memory=(grown.memory, total)),
            (*activity[:-1], jnp.where(saturated, 1.0, activity[-1])),
        )


def _where(condition: Any, chosen: Any, otherwise: Any) -> Any:
    return jax.tree.map(lambda a, b: jnp.where(condition, a, b), chosen, otherwise)
