"""Compile a JAX function once for each machine, and keep it on disk beside the kernels."""

import os
from collections.abc import Callable
from typing import Any

import jax
import jaxlib
from jax.experimental import serialize_executable

from metahebb.physics import cache
from metahebb.physics.compiler import KernelError, Target
from metahebb.policy.numerics import QUICK_COMPILE, default_device

type Options = dict[str, Any]  # for the compiler


def stored_jit(function: Callable[..., Any], options: Options | None = None) -> Callable[..., Any]:
    """`jax.jit`, with what it compiles kept on disk."""
    known: dict[object, jax.stages.Compiled] = {}

    def call(*arguments: Any) -> Any:
        leaves = map(jax.typeof, jax.tree.leaves(arguments))
        kinds = tuple((each.shape, each.dtype, each.weak_type) for each in leaves)
        if kinds not in known:
            known[kinds] = compiled(lambda each: function(*each), arguments, options or {})
        return known[kinds](arguments)

    return call


def compiled[T](
    function: Callable[[T], Any], example: T, options: Options = QUICK_COMPILE
) -> jax.stages.Compiled:
    """JAX's own cache is a setting of the whole process, and does not notice a damaged file."""
    if default_device().platform != "cpu":
        # A GPU would otherwise round the factors of each product to ten bits.
        with jax.default_matmul_precision("highest"):
            return jax.jit(function).lower(example).compile()
    with jax.default_matmul_precision(None):  # "highest" is no more exact here, and far slower
        lowered = jax.jit(function).lower(example)
    if jax.config.jax_compilation_cache_dir:  # what comes out of that cannot be stored again
        return lowered.compile(options)
    try:
        machine = Target.current(), jaxlib.__version__, os.environ.get("XLA_FLAGS"), options
    except KernelError:  # the CPU has no name to file it under
        return lowered.compile(options)
    # The text leaves out the arguments that are not used, whose shapes the executable still checks.
    arguments = [(each.shape, each.dtype) for each in jax.tree.leaves(lowered.args_info)]
    stored = cache.cached(
        cache.key("loop", lowered.as_text(), arguments, *machine),
        lambda: serialize_executable.serialize(lowered.compile(options))[0],
    )
    return serialize_executable.deserialize_and_load(
        stored, lowered.in_tree, lowered.out_tree, execution_devices=[default_device()]
    )
