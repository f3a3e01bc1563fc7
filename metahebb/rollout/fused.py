"""A plastic layer's update and its forward pass, compiled into one pass over its weights.

XLA makes several passes, and a large network is then several times slower than its robot. The
equations are the rule's own, traced for one row of synapses. Each update waits for
the next step's forward pass, which changes no output.
"""

import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.custom_batching import custom_vmap
from jax.tree_util import Partial

from metahebb.physics import KernelError
from metahebb.physics.control import Cells, View, repeat
from metahebb.physics.foreign import Foreign, Signature
from metahebb.physics.program import Operand, Program
from metahebb.policy import plasticity
from metahebb.policy.base import Activity, Policy, State, Traits
from metahebb.policy.networks import Plastic
from metahebb.policy.numerics import birth_key, default_device

_ARGUMENTS = {
    "weights": 3,
    "table": 5,  # individuals, inputs, vectors of outputs, coefficients, a vector
    "individual": 1,
    "partner": 1,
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
_ARITHMETIC = {"add", "sub", "mul", "div", "neg", "convert_element_type"}


def fused(policy: Policy, *, paired: bool = False) -> Policy:
    """The fused form of this policy, if it has one on this machine, or else the policy itself.

    If lanes often share an individual, `paired` has two of them read its coefficients at once.
    """
    config = policy.config
    if (
        not isinstance(policy, Plastic)
        or config.mirror
        or config.gaits > 1
        or policy.synapses < _FEWEST_SYNAPSES
        or (config.sharing, config.bound, config.period) != ("synapse", "none", 1)
        or max(post for _, post in policy.shapes) > _MOST_OUTPUTS
        or default_device().platform != "cpu"
        or not _is_arithmetic(policy)
    ):
        return policy
    try:
        return Fused(policy, paired)
    except KernelError, TypeError, AttributeError:  # a rule can ask more of an array than it shows
        return policy


def _folded(policy: Plastic) -> list[dict[str, jax.ShapeDtypeStruct]]:
    genome = jax.ShapeDtypeStruct((policy.layout.size,), jnp.float32)
    return jax.eval_shape(policy.init, genome, birth_key(0))[0].coefficients


def _is_arithmetic(policy: Plastic) -> bool:
    """Whether each synapse's change follows from its own numbers, by + − × and ÷ alone."""
    rule = policy.rule
    for own, (pre, post) in zip(_folded(policy), policy.shapes, strict=False):
        if rule.wants or rule.init(pre, post) is not None or not isinstance(own, dict):
            return False
        arrays = [np.zeros(shape, np.float32) for shape in ((pre, post), (pre, 1), (1, post))]
        traced = jax.make_jaxpr(rule.update)(own, *arrays, None)
        if traced.consts or not {step.primitive.name for step in traced.eqns} <= _ARITHMETIC:
            return False
        if any(getattr(each, "shape", None) != (pre, post) for each in own.values()):
            return False
    return True


class Fused(Plastic):
    """It steps only under `vmap`, with `layers` in place of its traits' coefficients."""

    def __init__(self, policy: Plastic, paired: bool) -> None:
        super().__init__(policy.config, policy.spaces, policy.rule)
        self._names, self._paired = list(_folded(policy)[0]), paired
        self._passes = [self._compile(*shape) for shape in self._layers]

    def layers(self, tables: list[jax.Array], individual: jax.Array, live: jax.Array) -> Any:
        """A function for each lane and layer. It reads the individual's coefficients in place."""
        rows = jnp.clip(individual, 0, len(tables[0]) - 1).astype(jnp.int32)
        partner = lanes = jnp.arange(len(rows), dtype=jnp.int32)
        if self._paired:
            # Of an individual's live lanes, the first takes the second along, and so on.
            kin = (rows[:, None] == rows) & live
            later = kin & (lanes[:, None] < lanes)
            partner = jnp.where(later.any(1), later.argmax(1), lanes)
            live &= (kin & (lanes[:, None] > lanes)).sum(1) % 2 == 0
        return [
            Partial(functools.partial(call, table), rows, partner, live)
            for call, table in zip(self._passes, tables, strict=True)
        ]

    def _coefficients(self, genes: dict[str, jax.Array]) -> Any:
        """In the order in which the pass reads them."""
        return [
            jnp.stack([own[name].reshape(pre, -1, _width(post)) for name in self._names], 2)
            for own, (pre, post) in zip(super()._coefficients(genes), self._layers, strict=True)
        ]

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
        width = _width(outputs)
        trace = functools.partial(self._trace, inputs, outputs)
        trace(program := Program())
        signature = Signature(_ARGUMENTS, {"drive": 2}, 1, width)
        foreign = Foreign.of(signature, trace, program.render("", width))

        @custom_vmap
        def call(table: Any, row: Any, partner: Any, live: Any, weights: Any, *rest: Any) -> Any:
            return weights, jnp.full(outputs, jnp.nan)  # for their shapes alone

        @call.def_vmap
        def all_lanes(lanes: int, batched: list[bool], *arrays: jax.Array) -> Any:
            assert batched == [False] + [True] * (len(_ARGUMENTS) - 1)
            table, rows, partners, live, weights, *activity = arrays
            floats = [array.astype(jnp.float32) for array in activity]
            given = weights, table, rows, partners, *floats, live
            return tuple(foreign(*given, shapes=[(lanes, outputs)])), (True, True)

        return call

    def _trace(self, inputs: int, outputs: int, program: Program) -> None:
        """One lane's pass, and its partner's. A row of synapses is `count` vectors."""
        config, width, names = self.config, _width(outputs), self._names
        count, lanes = outputs // width, list[Operand](["%lane"])
        if self._paired:
            lanes.append(View(program, "%partner")["%lane"].index())

        def own(name: str, *shape: int) -> list[View]:
            return [View(program, f"%{name}", *shape)[lane] for lane in lanes]

        table = View(program, "%table", inputs, count, len(names), width)
        table = table[own("individual")[0].index()]
        modulations = [each.number() if config.modulated else 1.0 for each in own("modulation")]
        shares = [each.number() for each in own("learns")]
        posts = [each.vectors(count).get() for each in own("seen_post", outputs)]
        drives = [Cells.holding(program, [0.0] * count) for _ in lanes]
        for turn in repeat(program, str(inputs)):
            i = turn.index
            pres, seen = ([x[i].number() for x in own(k, inputs)] for k in ("pre", "seen_pre"))
            rows = [each[i].vectors(count) for each in own("weights", inputs, outputs)]
            for j in range(count):
                part = slice(j, j + 1)
                terms = dict(zip(names, table[i][str(j)].vectors(len(names)).get(), strict=True))
                # All are read before any is written, for a lane alone is its own partner.
                for k, weight in enumerate([row[part].get()[0] for row in rows]):
                    change, _ = self.rule.update(terms, weight, seen[k], posts[k][j], None)
                    # A `where` would become a masked store, which triples the time on AMD's AVX2.
                    grown = plasticity.grow(config, weight, change, modulations[k], shares[k])
                    rows[k][part].set([grown])
                    drives[k][part].add([pres[k] * grown])
        for result, drive in zip(own("drive", outputs), drives, strict=True):
            result.vectors(count).set(drive.get())


def _width(outputs: int) -> int:
    return outputs if outputs % _VECTOR else _VECTOR
