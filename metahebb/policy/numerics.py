"""The settings of JAX on which a result depends, whatever the user's process has chosen."""

from collections.abc import Iterator
from contextlib import contextmanager

import jax
from jax.typing import ArrayLike

# The default level takes six times as long over a random generator, and the code is no faster.
QUICK_COMPILE = {"xla_backend_optimization_level": 1}
# XLA keeps to 256 bits unless told. A processor without wider vectors is not affected.
WIDE_VECTORS = {"xla_cpu_prefer_vector_width": 512}


@contextmanager
def default_numerics(*, accelerated: bool = False) -> Iterator[None]:
    """JAX's own defaults. Keep the env outside it: one written in JAX may want other settings.

    Work stays on the CPU unless it is `accelerated`. A GPU rounds otherwise, cannot call the
    kernel, and loses most of its memory to the first array that JAX puts there.
    """
    device = default_device() if accelerated else jax.devices("cpu")[0]
    with jax.enable_x64(False), jax.threefry_partitionable(True), jax.default_device(device):
        yield


def default_device() -> jax.Device:
    """Where work goes now. `jax.default_backend` takes no notice of `jax.default_device`."""
    chosen = jax.config.jax_default_device
    return chosen if isinstance(chosen, jax.Device) else jax.devices(chosen)[0]


def birth_key(seed: ArrayLike) -> jax.Array:
    return jax.random.key(seed, impl="threefry2x32")
