"""A plastic layer's update and its forward pass, compiled into one pass over its weights.

XLA makes several passes, and a large network is then several times slower than its robot. The
equations are those of policy/plasticity.py, traced for one row of synapses. Each update waits for
the next step's forward pass, which changes no output.
"""

import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax.custom_batching import custom_vmap
from jax.tree_util import Partial

from metahebb.physics import KernelError
from metahebb.physics.control import Cells, View, repeat
from metahebb.physics.foreign import Foreign, Signature
from metahebb.physics.program import Program
from metahebb.policy import plasticity
from metahebb.policy.networks import Activity, Plastic, Policy, State, Traits
from metahebb.policy.numerics import default_device

_ARGUMENTS = {
    "weights": 3,
    "table": 4,  # individuals, inputs, terms, outputs
    "individual": 1,
    "pre": 2,
    "seen_pre": 2,
    "seen_post": 2,
    "modulation": 1,
    "learns": 1,
    "live": 1,
}
_VECTOR = 16
_FEWEST_SYNAPSES = 1000  # below this, XLA is as fast
_MOST_OUTPUTS = 1024  # a row's code is written out, so a wider one takes long to compile


def fused(policy: Policy) -> Policy:
    """The fused form of this policy, if it has one on this machine, or else the policy itself."""
    config = policy.config
    if (
        not isinstance(policy, Plastic)
        or config.rule
        or policy.synapses < _FEWEST_SYNAPSES
        or "T" in config.terms
        or (config.sharing, config.bound, config.period) != ("synapse", "none", 1)
        or max(post for _, post in policy.shapes) > _MOST_OUTPUTS
        or default_device().platform != "cpu"
    ):
        return policy
    try:
        return Fused(policy)
    except KernelError:
        return policy


class Fused(Plastic):
    """It steps only under `vmap`, with `layers` in place of its traits' coefficients."""

    def __init__(self, policy: Plastic) -> None:
        super().__init__(policy.config, policy.spaces, policy.rule)
        self._passes = [self._compile(*shape) for shape in self._layers]

    def layers(self, tables: list[jax.Array], individual: jax.Array, live: jax.Array) -> Any:
        """A function for each lane and layer. It reads the individual's coefficients in place."""
        rows = jnp.clip(individual, 0, len(tables[0]) - 1).astype(jnp.int32)
        return [
            Partial(functools.partial(call, table), rows, live)
            for call, table in zip(self._passes, tables, strict=True)
        ]

    def _coefficients(self, genes: dict[str, jax.Array]) -> Any:
        layers = super()._coefficients(genes)
        return [jnp.stack([layer[term] for term in self.config.terms], 1) for layer in layers]

    def _memory(self) -> Any:
        return [
            memory._replace(traces=(jnp.zeros(pre), jnp.zeros(post)))
            for memory, (pre, post) in zip(super()._memory(), self._layers, strict=True)
        ]

    def _think(
        self, traits: Traits, state: State, inputs: jax.Array, reward: Any
    ) -> tuple[State, Activity]:
        config, activity, layers = self.config, [inputs], []
        learns = jnp.float32((state.age > 0) | config.modulated)
        for layer, weights, memory in zip(traits.coefficients, *state[:2], strict=True):
            pre = self._biased(activity[-1])
            weights, drive = layer(weights, pre, *memory.traces, reward, learns)
            activity.append(jnp.tanh(drive))
            layers.append((weights, plasticity.notice(config, memory, pre, activity[-1])[0]))
        weights, memory = zip(*layers, strict=True)
        return state._replace(weights=weights, memory=list(memory)), tuple(activity)

    def _compile(self, inputs: int, outputs: int) -> Callable[..., Any]:
        width = outputs if outputs % _VECTOR else _VECTOR
        trace = functools.partial(self._trace, inputs, outputs, outputs // width)
        trace(program := Program())
        signature = Signature(_ARGUMENTS, {"drive": 2}, 1, width)
        foreign = Foreign.of(signature, trace, program.render("", width))

        @custom_vmap
        def call(table: jax.Array, row: Any, live: Any, weights: Any, *activity: Any) -> Any:
            return weights, jnp.full(outputs, jnp.nan)  # for their shapes alone

        @call.def_vmap
        def all_lanes(lanes: int, batched: list[bool], *arrays: jax.Array) -> Any:
            assert batched == [False] + [True] * (len(_ARGUMENTS) - 1)
            table, rows, live, weights, *activity = arrays
            floats = [array.astype(jnp.float32) for array in activity]
            results = foreign(weights, table, rows, *floats, live, shapes=[(lanes, outputs)])
            return tuple(results), (True, True)

        return call

    def _trace(self, inputs: int, outputs: int, count: int, program: Program) -> None:
        """One lane's pass. A row of synapses is `count` vectors."""
        config = self.config

        def own(name: str, *shape: int) -> View:
            return View(program, f"%{name}", *shape)["%lane"]

        table = View(program, "%table", inputs, len(config.terms), outputs)
        table = table[own("individual").index()]
        modulation = own("modulation").number() if config.modulated else 1.0
        learns, posts = own("learns").number(), own("seen_post", outputs).vectors(count).get()
        drive = Cells.holding(program, [0.0] * count)
        for turn in repeat(program, str(inputs)):
            i = turn.index
            pre, seen = own("pre", inputs)[i].number(), own("seen_pre", inputs)[i].number()
            row = own("weights", inputs, outputs)[i].vectors(count)
            terms = {t: table[i][str(k)].vectors(count) for k, t in enumerate(config.terms)}
            for j, post in enumerate(posts):
                part = slice(j, j + 1)
                (weight,) = row[part].get()
                coefficients = {term: cells[part].get()[0] for term, cells in terms.items()}
                change, _ = self.rule.update(coefficients, weight, seen, post, None)
                # A `where` would become a masked store, which triples the time on AMD's AVX2.
                weight = plasticity.grow(config, weight, change, modulation, learns)
                row[part].set([weight])
                drive[part].add([pre * weight])
        own("drive", outputs).vectors(count).set(drive.get())
