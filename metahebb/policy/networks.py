"""Plastic, static and recurrent policies, each written for one individual."""

import functools
import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, assert_never

import jax
import jax.numpy as jnp
from jaxtyping import Array

from metahebb.config import FROM_PYTHON, PolicyConfig
from metahebb.errors import InputError
from metahebb.policy import choice, genomes, motor_map, plasticity, vision
from metahebb.policy.mirror import Mirror, Reflection
from metahebb.policy.plasticity import Layer, Rule
from metahebb.spaces import Spaces
from metahebb.spaces.normalisation import Moments
from metahebb.system.imports import load_object

OBSERVATION_CLIP = 5.0
# Large enough for two inputs to be heard among the dozens from the body.
CLOCK_AMPLITUDE = 4.0
MOST_SYNAPSES = 20_000_000
_MAP_STREAM, _CHOICE_STREAM = 2**16, 2**16 + 1  # of the birth key, apart from every layer's

Activity = tuple[Array, ...]


class Traits(NamedTuple):
    """What the genome fixes for a whole life."""

    kernels: list[list[Array]]
    coefficients: Any
    choice: choice.Coefficients | None
    motor_map: motor_map.Coefficients | None


class State(NamedTuple):
    """What a life can change."""

    weights: tuple[Array, ...]
    memory: Any
    echoes: Any
    last: Any  # what a recurrent policy's layers did
    age: Any
    gait: Any  # 1 for the one that acted last
    motor_map: motor_map.Memory | None


class Individual(Protocol):
    """A policy, or one that is wrapped in noise or in a probe."""

    def init(self, genome: Array, key: Array, /) -> tuple[Any, State]: ...

    def step(
        self, traits: Any, state: State, observation: Array, reward: Array | None = None, /
    ) -> tuple[State, Activity]: ...


class Policy(ABC):
    """`init` gives birth and `step` acts. `layout` says what the genome holds."""

    def __init__(self, config: PolicyConfig, spaces: Spaces) -> None:
        self.config, self.spaces = config, spaces
        self._mirror = mirror = Mirror(config.symmetry, spaces) if config.symmetry else None
        self._sides = sides = 2 if mirror else 1
        self._fed_back = (sides * sum(config.hidden) + spaces.outputs) * config.recurrent
        inputs = spaces.features + vision.FEATURES * len(spaces.images)
        self._echoes = len(config.echoes), inputs
        inputs = inputs * (1 + len(config.echoes)) + 2 * bool(config.clock) + self._fed_back
        # These two are of one side's network.
        self.sizes = inputs, *config.hidden, mirror.driven if mirror else spaces.outputs
        self._layers = self._weight_shapes(self.sizes)
        # Of every matrix of weights: the layers, one side's rows above the other's; the
        # choice among gaits; and the motor map.
        self.shapes = [(sides * pre, post) for pre, post in self._layers]
        self.shapes += [(1, config.gaits)] * (config.gaits > 1)
        self.shapes += [(spaces.outputs, spaces.outputs)] * config.motor_map
        self.synapses = sum(map(math.prod, self.shapes))
        if self.synapses > MOST_SYNAPSES:
            raise InputError(
                f"the network has {self.synapses:,} synapses, and the limit is {MOST_SYNAPSES:,}; "
                "use smaller policy.hidden sizes"
            )
        self.layout = genomes.Layout()
        for image, shape in enumerate(spaces.images):
            for layer, kernel in enumerate(vision.kernel_shapes(shape[2])):
                self.layout.add(f"kernel/{image}/{layer}", kernel)
        inherits = config.kind != "plastic" or config.birth == "evolved"
        self.inherited = len(self._layers) * inherits  # how many matrices the genome holds
        for layer, matrix in enumerate(self._layers[: self.inherited]):
            self.layout.add(f"weights/{layer}", matrix)
        if config.gaits > 1:
            if spaces.images or (config.goal or 0) >= spaces.features:
                raise InputError(
                    f"policy.gaits needs a goal among the observations, and no images: {spaces}"
                )
            choice.add_genes(self.layout, config.gaits)
        if config.motor_map:
            motor_map.add_genes(self.layout, spaces)

    @property
    def rewarded(self) -> bool:
        """Whether `step` needs the reward."""
        return False

    def pooled(self, moments: Moments | None) -> Moments | None:
        """The statistics that should scale its observations."""
        return self._mirror.pooled(moments) if self._mirror and moments else moments

    def init(self, genome: Array, key: Array) -> tuple[Traits, State]:
        genes = self.layout.split(genome)
        images = range(len(self.spaces.images))
        kernels = [[genes[f"kernel/{image}/{layer}"] for layer in (0, 1)] for image in images]
        config = self.config
        if config.kind != "plastic" or config.birth == "evolved":
            own = (genes[f"weights/{layer}"] for layer in range(self.inherited))
            weights = tuple(jnp.concatenate([matrix] * self._sides) for matrix in own)
        else:
            shapes = self.shapes[: len(self._layers)]
            weights = plasticity.birth_weights(config.birth, config.birth_scale, key, shapes)
        echoes = jnp.zeros(self._echoes) if self.config.echoes else None
        last, memory = jnp.zeros(self._fed_back) if config.recurrent else None, self._memory()
        if self._mirror:
            memory = jax.tree.map(lambda one: jnp.stack([one, one]), memory)
        state = State(weights, memory, echoes, last, jnp.zeros((), jnp.int32), None, None)
        traits = Traits(kernels, self._coefficients(genes), None, None)
        if config.gaits > 1:
            matrix, gait = choice.newborn(jax.random.fold_in(key, _CHOICE_STREAM), config.gaits)
            state = state._replace(weights=(*state.weights, matrix), gait=gait)
            traits = traits._replace(choice=choice.coefficients(genes))
        if config.motor_map:
            own_key = jax.random.fold_in(key, _MAP_STREAM)
            matrix, memory = motor_map.newborn(own_key, self.spaces.outputs)
            state = state._replace(weights=(*state.weights, matrix), motor_map=memory)
            traits = traits._replace(motor_map=motor_map.coefficients(genes))
        return traits, state

    def step(
        self, traits: Traits, state: State, observation: Array, reward: Array | None = None
    ) -> tuple[State, Activity]:
        """Returns each layer's activity, from the input to the output in [-1, 1]."""
        offset = self.spaces.features
        inputs = [observation[:offset]]
        if self.config.normalise:
            inputs[0] = jnp.clip(inputs[0], -OBSERVATION_CLIP, OBSERVATION_CLIP)
        for kernels, shape in zip(traits.kernels, self.spaces.images, strict=True):
            image = observation[offset : offset + math.prod(shape)].reshape(shape)
            inputs.append(vision.features(kernels, image))
            offset += image.size
        heard, echoes = jnp.concatenate(inputs), state.echoes
        if echoes is not None:
            decays = jnp.array(self.config.echoes)[:, None]
            heard, echoes = jnp.append(heard, echoes), decays * echoes + (1 - decays) * heard[None]
        if period := self.config.clock:
            phase = 2 * jnp.pi / period * (state.age % period).astype(jnp.float32)
            heard = jnp.append(heard, CLOCK_AMPLITUDE * jnp.stack([jnp.sin(phase), jnp.cos(phase)]))
        if state.last is not None:
            heard = jnp.append(heard, state.last)
        depth = len(self._layers)
        layers, others = state.weights[:depth], list(state.weights[depth:])
        if traits.choice:
            calm = state.motor_map.calm if state.motor_map else 1.0  # babble is no gait's fault
            success = heard[self.config.goal]
            others[0], gait = choice.step(traits.choice, others[0], state.gait, success, calm)
            own = jax.tree.map(lambda each: each[jnp.argmax(gait)], traits.coefficients)
            traits, state = traits._replace(coefficients=own), state._replace(gait=gait)
        think = functools.partial(self._think, traits, reward=reward)
        state, activity = self._on_each_side(think, state._replace(weights=layers), heard)
        if traits.motor_map and state.motor_map:
            features = observation[: self.spaces.features]  # a clip would hide fast movements
            others[-1], memory = motor_map.step(
                traits.motor_map, others[-1], state.motor_map, features, activity[-1]
            )
            state, activity = state._replace(motor_map=memory), (*activity, memory.command)
        weights = *state.weights, *others
        return state._replace(weights=weights, echoes=echoes, age=state.age + 1), activity

    def act_only(self, state: State, inputs: Array) -> tuple[State, Activity]:
        """The forward pass of a network of plain layers, on its first layer's inputs."""
        return self._on_each_side(
            lambda own, x: (own, self._forward(own.weights, x)), state, inputs
        )

    def _on_each_side(
        self, think: Callable[[State, Array], tuple[State, Activity]], state: State, inputs: Array
    ) -> tuple[State, Activity]:
        if mirror := self._mirror:

            def side(weights: Any, memory: Any, view: Array) -> Any:
                own, activity = think(state._replace(weights=weights, memory=memory), view)
                return own.weights, own.memory, activity[1:]

            halves = tuple(matrix.reshape(2, -1, matrix.shape[1]) for matrix in state.weights)
            views = jnp.stack([inputs, self._reflection(mirror)(inputs)])
            halves, memory, (*hidden, outputs) = jax.vmap(side)(halves, state.memory, views)
            weights = tuple(half.reshape(-1, half.shape[2]) for half in halves)
            state = state._replace(weights=weights, memory=memory)
            activity = inputs, *map(jnp.ravel, hidden), mirror.commands(outputs)
        else:
            state, activity = think(state, inputs)
        if self.config.recurrent:
            state = state._replace(last=jnp.concatenate(activity[1:]))
        return state, activity

    def _reflection(self, mirror: Mirror) -> Reflection:
        """Of the first layer's inputs. The sides are half a turn of the clock apart."""
        config = self.config
        parts = [mirror.features] * (1 + len(config.echoes))
        parts += [Reflection.of(2, (), (0, 1))] * bool(config.clock)
        if config.recurrent:
            for size in config.hidden:
                parts.append(Reflection.of(2 * size, tuple(enumerate(range(size, 2 * size))), ()))
            parts.append(mirror.outputs)
        return Reflection.joined(parts)

    @abstractmethod
    def _think(
        self, traits: Traits, state: State, inputs: Array, reward: Any
    ) -> tuple[State, Activity]: ...

    def _weight_shapes(self, sizes: tuple[int, ...]) -> list[tuple[int, int]]:
        return [(pre + self.config.bias, post) for pre, post in itertools.pairwise(sizes)]

    def _coefficients(self, genes: dict[str, Array]) -> Any:
        return None

    def _memory(self) -> Any:
        return None

    def _biased(self, activity: Array) -> Array:
        return jnp.append(activity, jnp.float32(1)) if self.config.bias else activity

    def _forward(self, weights: tuple[Array, ...], inputs: Array) -> Activity:
        activity = [inputs]
        for matrix in weights:
            activity.append(jnp.tanh(self._biased(activity[-1]) @ matrix))
        return tuple(activity)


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
