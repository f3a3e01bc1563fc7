"""The evolved, non-plastic front end for images, after the car of Najarro and Risi (2020)."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

SIDE = 84
FEATURES = 648


def kernel_shapes(channels: int) -> list[tuple[int, ...]]:
    return [(3, 3, channels, 6), (5, 5, 6, 8)]


def features(
    kernels: list[Array], image: Float[Array, "height width channels"]
) -> Float[Array, " features"]:
    """Resize to 84×84; then 3×3 convolution, pooling, 5×5 convolution at stride 2, pooling."""
    maps = jax.image.resize(image, (SIDE, SIDE, image.shape[2]), "linear")
    for kernel, stride in zip(kernels, (1, 2), strict=True):
        maps = jax.lax.conv_general_dilated(
            maps[None],
            kernel,
            (stride, stride),
            "VALID",
            dimension_numbers=("NHWC", "HWIO", "NHWC"),
        )[0]
        side = maps.shape[0] // 2
        maps = jnp.tanh(maps[: 2 * side, : 2 * side].reshape(side, 2, side, 2, -1).max((1, 3)))
    return maps.ravel()
