"""What every policy shares: its birth, its inputs, its two sides, its gaits and its motor map."""

import functools
import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
from jaxtyping import Array

from metahebb.config import PolicyConfig
from metahebb.errors import InputError
from metahebb.policy import choice, genomes, motor_map, plasticity, vision
from metahebb.policy.mirror import Mirror, Reflection
from metahebb.spaces import Spaces
from metahebb.spaces.normalisation import Moments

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
