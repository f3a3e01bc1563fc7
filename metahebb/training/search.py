"""Evolution strategies from evosax, behind one interface that maximises."""

import functools
from typing import Any

import jax
import numpy as np
import optax

from metahebb.config import SearchConfig
from metahebb.policy.numerics import QUICK_COMPILE, WIDE_VECTORS, default_numerics
from metahebb.rollout.executables import stored_jit
from metahebb.training.strategies import strategy_for

with default_numerics():  # importing it makes an array, which must not claim a GPU
    from evosax import algorithms
    from evosax.core.fitness_shaping import identity_fitness_shaping_fn

type SearchState = Any  # evosax has a class for each strategy; only this module looks inside

# Beyond this, a population is large enough to be worth JAX's faster generator, and pruning.
_MANY_GENES = 10_000


class _OpenES(algorithms.Open_ES):
    """The same mirrored samples. XLA draws them ten times more slowly inside a concatenation."""

    def _ask(self, key: jax.Array, state: Any, params: Any) -> tuple[jax.Array, Any]:
        noise = jax.random.normal(key, (self.population_size // 2, self.num_dims))
        noise = jax.lax.optimization_barrier(noise)  # or it is drawn twice, in thrice the memory
        mirrored = (noise * np.float32([[[1]], [[-1]]])).reshape(-1, self.num_dims)
        return state.mean + state.std * mirrored, state


class Search:
    """`ask` and `tell` are pure functions of the state, the seed and the generation."""

    @default_numerics()
    def __init__(self, config: SearchConfig, genes: int, seed: int) -> None:
        assert config.sigma is not None
        self._config, self._genes, self._seed, self._sigma = config, genes, seed, config.sigma
        self._strategy = strategy_for(config, genes)
        # `tell` shapes the fitness itself, because evosax mishandles ties and infinities.
        options: dict[str, Any] = {
            "fitness_shaping_fn": identity_fitness_shaping_fn,
            "metrics_fn": lambda *_: {},
        }
        if self._strategy in ("open-es", "pgpe"):
            rate = optax.exponential_decay(config.learning_rate, 1, config.learning_rate_decay)
            options["optimizer"] = getattr(optax, config.optimiser)(rate)
        kind = {
            "full-cma": algorithms.CMA_ES,
            "sep-cma": algorithms.Sep_CMA_ES,
            "open-es": _OpenES,
            "pgpe": algorithms.PGPE,
            "snes": algorithms.SNES,
        }[self._strategy]
        self._algorithm = kind(config.population, np.zeros(genes, np.float32), **options)
        # Sharing a rank's weight among ties is sound only if no weight is negative.
        self._algorithm.use_negative_weights = False
        # One compile, where running the formulas eagerly takes one for each operation.
        params = jax.device_get(stored_jit(lambda: self._algorithm.default_params)())
        if self._strategy != "open-es":
            params = params.replace(std_init=np.float32(config.sigma))
        if self._strategy == "sep-cma":
            params = params.replace(**_separable_rates(genes, float(params.mu_eff)))
        self._params = params
        generator = "philox4x32" if genes > _MANY_GENES else "threefry2x32"
        self._key = functools.partial(jax.random.wrap_key_data, impl=generator)
        self._ask = stored_jit(
            lambda bits, *rest: self._algorithm.ask(self._key(bits), *rest),
            QUICK_COMPILE | WIDE_VECTORS,
        )
        self._tell = stored_jit(lambda bits, *rest: self._algorithm.tell(self._key(bits), *rest)[0])

    @default_numerics()
    def init(self, mean: np.ndarray) -> SearchState:
        state = self._algorithm.init(self._key(jax.device_put(self._bits(0))), mean, self._params)
        return self.restore(self.arrays(state), state)

    @default_numerics()
    def ask(self, state: SearchState, generation: int) -> tuple[np.ndarray, SearchState]:
        if self._strategy == "open-es":
            sigma = self._sigma * self._config.sigma_decay**generation
            state = state.replace(std=np.float32(sigma))
        genomes, state = self._ask(self._bits(generation), state, self._params)
        return np.asarray(genomes), state

    @default_numerics()
    def tell(self, state: SearchState, genomes: np.ndarray, fitness: np.ndarray) -> SearchState:
        """Fitness that is not finite ranks last. If all are tied there is nothing to learn."""
        if self._config.penalty:
            squares = np.einsum("ij,ij->i", genomes, genomes)
            fitness = fitness - self._config.penalty * squares / self._genes
        loss = np.where(np.isfinite(fitness), -fitness, np.inf)
        if (loss == loss[0]).all():
            return state
        params = self._params
        if self._strategy in ("open-es", "pgpe"):
            ranks = np.linspace(-0.5, 0.5, len(loss))
            # The paper scales its ranks to unit variance, so its learning rate holds here.
            shaped = _share(ranks / ranks.std() if self._strategy == "open-es" else ranks, loss)
        else:
            shaped = _share(params.weights, loss)
        if self._strategy.endswith("cma"):
            # Ties shorten the mean's step, which step-size control must not take for convergence.
            params = params.replace(mu_eff=1 / (shaped**2).sum())
            kept = np.flatnonzero(shaped)
            if self._genes > _MANY_GENES and len(kept) == np.count_nonzero(params.weights):
                genomes, shaped = genomes[kept], shaped[kept]  # the rest have no weight
        # Until it is done, it holds this population in memory beside the next.
        told = jax.block_until_ready(self._tell(self._bits(0), genomes, shaped, state, params))
        # `ask` keeps this strategy's schedule, and evosax would put its own sigma back.
        return told.replace(std=state.std) if self._strategy == "open-es" else told

    def mean(self, state: SearchState) -> np.ndarray:
        return np.asarray(state.mean)

    def sigma(self, state: SearchState) -> float:
        """The root-mean-square deviation of a gene."""
        variance = np.asarray(getattr(state, "C", 1.0))
        variance = np.diag(variance) if variance.ndim == 2 else variance
        return float(np.sqrt(np.mean(np.asarray(state.std) ** 2 * variance)))

    def arrays(self, state: SearchState) -> dict[str, np.ndarray]:
        leaves = jax.tree.leaves_with_path(state)
        return {f"search{jax.tree_util.keystr(path)}": np.asarray(leaf) for path, leaf in leaves}

    def restore(self, arrays: dict[str, np.ndarray], like: SearchState) -> SearchState:
        """The state that gave `arrays`. Raises KeyError or ValueError if they are not one."""
        leaves = [
            arrays[name].reshape(old.shape).astype(old.dtype)
            for name, old in self.arrays(like).items()
        ]
        return jax.tree.unflatten(jax.tree.structure(like), leaves)

    def _bits(self, generation: int) -> np.ndarray:
        return np.random.SeedSequence([self._seed, generation]).generate_state(2)


def _share(by_rank: np.ndarray, loss: np.ndarray) -> np.ndarray:
    """Give each individual its rank's value, and tied ones the mean of their ranks' values."""
    _, group, counts = np.unique(loss, return_inverse=True, return_counts=True)
    totals = np.add.reduceat(np.asarray(by_rank, float), np.cumsum(counts) - counts)
    return (totals / counts)[group].astype(np.float32)


def _separable_rates(genes: int, mu_eff: float) -> dict[str, np.float32]:
    """Ros and Hansen's (2008) covariance learning rates; evosax keeps the full matrix's."""
    faster = (genes + 2) / 3
    c_1 = min(1.0, faster * 2 / ((genes + 1.3) ** 2 + mu_eff))
    c_mu = min(1 - c_1, faster * 2 * (mu_eff - 2 + 1 / mu_eff) / ((genes + 2) ** 2 + mu_eff))
    return {"c_1": np.float32(c_1), "c_mu": np.float32(c_mu)}
