"""Plastic, static and recurrent policies, each written for one individual."""

import itertools
from typing import Any, assert_never

import jax
import jax.numpy as jnp
from jaxtyping import Array

from metahebb.config import FROM_PYTHON, PolicyConfig
from metahebb.errors import InputError
from metahebb.policy import genomes, plasticity
from metahebb.policy.base import Activity, Policy, State, Traits
from metahebb.policy.plasticity import Layer, Rule
from metahebb.spaces import Spaces
from metahebb.system.imports import load_object


class Static(Policy):
    """The genome is the weights."""

    def _think(
        self, traits: Traits, state: State, inputs: Array, reward: Any
    ) -> tuple[State, Activity]:
        return state, self._forward(state.weights, inputs)


class Plastic(Policy):
    """The genome is the coefficients of a rule that rewires the weights at each step."""

    def __init__(self, config: PolicyConfig, spaces: Spaces, rule: Rule) -> None:
        super().__init__(config, spaces)
        self.rule = rule
        if config.modulated and rule.wants:
            raise InputError("a rule that takes the reward or the activity cannot be modulated too")
        self._sources = [
            {
                name: genomes.source(config, name, given, index, Layer(*shape, self.sizes))
                for name, given in rule.coefficients.items()
            }
            for index, shape in enumerate(self._layers)
        ]
        gaits = (config.gaits,) * (config.gaits > 1)
        for source in (source for layer in self._sources for source in layer.values()):
            for key, shape in source.shapes.items():
                self.layout.add(key, (*gaits, *shape), source.start)

    @property
    def rewarded(self) -> bool:
        return self.config.modulated or "reward" in self.rule.wants

    def _coefficients(self, genes: dict[str, Array]) -> Any:
        if self.config.gaits == 1:
            return self._folded(genes)
        sources = (source for layer in self._sources for source in layer.values())
        return jax.vmap(self._folded)({key: genes[key] for s in sources for key in s.shapes})

    def _folded(self, genes: dict[str, Array]) -> Any:
        return [
            self.rule.fold({name: s.combine(*map(genes.get, s.shapes)) for name, s in own.items()})
            for own in self._sources
        ]

    def _memory(self) -> Any:
        return [plasticity.newborn(self.config, self.rule, *shape) for shape in self._layers]

    def _think(
        self, traits: Traits, state: State, inputs: Array, reward: Any
    ) -> tuple[State, Activity]:
        config, rule = self.config, self.rule
        weights, memory = list(state.weights), list(state.memory)
        layers = list(enumerate(traits.coefficients))
        # The reward that arrives now belongs to the activity of the step before.
        for k, own in layers if config.modulated else ():
            weights[k], memory[k] = plasticity.learn(
                config, rule, own, weights[k], memory[k], memory[k].traces, reward
            )
        activity = self._forward(tuple(weights), inputs)
        for k, own in layers:
            pre, post = self._biased(activity[k]), activity[k + 1]
            memory[k], seen = plasticity.notice(config, memory[k], pre, post)
            if not config.modulated:
                weights[k], memory[k] = plasticity.learn(
                    config, rule, own, weights[k], memory[k], seen, reward=reward, activity=activity
                )
        return state._replace(weights=tuple(weights), memory=memory), activity


class GRU(Policy):
    """Gated recurrent hidden layers and a tanh readout. With no hidden layer, the outputs recur.

    Each recurrent layer has two matrices, from its input and from itself. Their columns are the
    reset gate, the update gate and the candidate.
    """

    @property
    def _recurrent(self) -> tuple[int, ...]:
        return self.config.hidden or self.sizes[-1:]

    def _weight_shapes(self, sizes: tuple[int, ...]) -> list[tuple[int, int]]:
        dense, count = super()._weight_shapes(sizes), len(self._recurrent)
        gated = [[(pre, 3 * size), (size, 3 * size)] for pre, size in dense[:count]]
        return [*itertools.chain(*gated), *dense[count:]]

    def _memory(self) -> Any:
        return [jnp.zeros(size) for size in self._recurrent]

    def _think(
        self, traits: Traits, state: State, inputs: Array, reward: Any
    ) -> tuple[State, Activity]:
        activity = [inputs]
        for layer, old in enumerate(state.memory):
            fed = (self._biased(activity[-1]) @ state.weights[2 * layer]).reshape(3, -1)
            own = (old @ state.weights[2 * layer + 1]).reshape(3, -1)
            reset, keep = jax.nn.sigmoid(fed[:2] + own[:2])
            activity.append(keep * old + (1 - keep) * jnp.tanh(fed[2] + reset * own[2]))
        readout = self._forward(state.weights[2 * len(state.memory) :], activity[-1])
        return state._replace(memory=activity[1:]), (*activity, *readout[1:])


def make_policy(config: PolicyConfig, spaces: Spaces, rule: Rule | None = None) -> Policy:
    match config.kind:
        case "plastic":
            return Plastic(config, spaces, rule or plasticity.hebbian(config))
        case "static":
            return Static(config, spaces)
        case "gru":
            return GRU(config, spaces)
        case other:
            assert_never(other)


def find_rule(config: PolicyConfig, given: Rule | None) -> Rule | None:
    """The user's own rule, if the policy has one."""
    if config.kind != "plastic" or config.rule is None:
        return None
    if given is None and config.rule == FROM_PYTHON:
        raise InputError("the rule was a Python object, which is never stored; pass it as rule=...")
    rule = given or load_object(config.rule)
    if not isinstance(rule, Rule):
        raise InputError(f"{config.rule} is a {type(rule).__name__}, not a metahebb.Rule")
    return rule
