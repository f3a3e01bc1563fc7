"""Rules with no teacher, and evolution finding one of them."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from experiments.textbook.common import Result, own_output, stretched_cloud, weight_history
from metahebb import Rule
from metahebb.config import SearchConfig
from metahebb.training.search import Search

INSTAR = Rule({}, lambda _, weights, pre, post, state: (post * (pre - weights), state))
OUTSTAR = Rule({}, lambda _, weights, pre, post, state: (pre * (post - weights), state))


def growth() -> Result:
    random = np.random.default_rng(0)
    (data, _), start = stretched_cloud(random, 5, 6000), random.uniform(-0.1, 0.1, (5, 1))
    first = np.linalg.eigh(np.cov(data.T))[1][:, -1]

    def squashed(drive: Any, target: Any) -> Any:
        return jnp.tanh(drive)

    histories = {
        "Hebb": weight_history(start, data, post=squashed, rate=0.005, A=1),
        "Hebb with decay": weight_history(start, data, post=squashed, rate=0.005, leak=0.002, A=1),
        "Oja": weight_history(start, data, post=own_output, rate=0.005, A=1, O=-1),
    }
    lengths = {name: np.linalg.norm(w[..., 0], axis=1) for name, w in histories.items()}
    found = {
        f"{name}: length halfway, at the end": n[[3000, -1]].tolist() for name, n in lengths.items()
    }
    found["Oja: cosine with the first component"] = (
        abs(first @ histories["Oja"][-1, :, 0]) / lengths["Oja"][-1]
    )

    def draw(axis: Any) -> None:
        for name, length in lengths.items():
            axis.plot(length, label=name)
        axis.set(xlabel="samples", ylabel="length of the weight vector")

    return Result("Hebb, decay and Oja", found, draw)


def stars() -> Result:
    random, pattern, on = np.random.default_rng(0), np.array([0.5, -1, 2]), np.ones((100, 1))
    copies = np.tile(pattern, (100, 1))
    instar = weight_history(np.zeros((3, 1)), copies, on, rate=0.1, rule=INSTAR)[-1, :, 0]
    outstar = weight_history(np.zeros((1, 3)), on, copies, rate=0.1, rule=OUTSTAR)[-1, 0]
    angles, cluster = np.radians([90, 210, 330]), random.integers(3, size=3000)
    data = np.stack([np.cos(angles), np.sin(angles)], 1)[cluster] + random.normal(
        0, 0.12, (3000, 2)
    )
    means = np.array([data[cluster == index].mean(0) for index in range(3)])
    start = 0.2 * np.stack([np.cos(angles + 0.7), np.sin(angles + 0.7)])

    def winner(drive: Any, target: Any) -> Any:
        return jax.nn.one_hot(drive.argmax(), 3)

    paths = np.asarray(weight_history(start, data, post=winner, rate=0.01, rule=INSTAR))
    found = {
        "instar: distance from the pattern": np.linalg.norm(instar - pattern),
        "outstar: distance from the pattern": np.linalg.norm(outstar - pattern),
        "competition: furthest from its cluster's mean": np.linalg.norm(
            paths[-1].T - means, axis=1
        ).max(),
    }

    def draw(axis: Any) -> None:
        axis.plot(*data[:600].T, ".", color="lightgrey", ms=2)
        axis.plot(paths[:, 0], paths[:, 1])
        axis.plot(*means.T, "k+", label="cluster means")
        axis.set(xlabel="first input, or weight", ylabel="second input, or weight")

    return Result("Instar, outstar and competition", found, draw)


def rediscover_oja() -> Result:
    """Evolve one rule, shared by all synapses, to find the first component in five dimensions."""
    random = np.random.default_rng(0)

    def problems(dimensions: int) -> list[np.ndarray]:
        data, firsts = zip(
            *(stretched_cloud(random, dimensions, 1000) for _ in range(16)), strict=True
        )
        return [np.array(data), np.array(firsts), random.uniform(-0.1, 0.1, (16, dimensions, 1))]

    def miss(genome: Any, data: Any, first: Any, start: Any) -> Any:
        terms = dict(zip("ABCDO", genome, strict=True))
        weights = weight_history(start, data, post=own_output, rate=0.01, **terms)[-1, :, 0]
        return jnp.minimum(jnp.linalg.norm(weights - first), jnp.linalg.norm(weights + first))

    misses = jax.jit(jax.vmap(jax.vmap(miss, (None, 0, 0, 0)), (0, None, None, None)))
    search = Search(SearchConfig("full-cma", population=32, sigma=0.3), 5, seed=0)
    state, means = search.init(np.zeros(5, np.float32)), []
    for generation in range(100):
        genomes, state = search.ask(state, generation)
        state = search.tell(state, genomes, -np.asarray(misses(genomes, *problems(5))).mean(1))
        means.append(search.mean(state))
    found = {"A, B, C, D, O as shares of A": (means[-1] / abs(means[-1][0])).tolist()}
    for unseen in (2, 20, 50):
        error = misses(means[-1][None], *problems(unseen)).mean()
        found[f"distance from the component in {unseen} dimensions"] = error

    def draw(axis: Any) -> None:
        axis.plot(means, label=list("ABCDO"))
        axis.set(xlabel="generation", ylabel="coefficient")

    return Result("Evolution finds Oja's rule", found, draw)
