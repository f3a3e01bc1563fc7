"""Which strategy a search config means for a genome, and whether it fits in memory."""

from metahebb.config import SearchConfig
from metahebb.errors import InputError
from metahebb.system.limits import require_room

# `cma` keeps a full covariance up to here; experiments/covariance.py measures the trade.
# Stored checkpoints depend on this number, so changing it needs a migration.
FULL_CMA_GENES = 64
MOST_GENES = 100_000_000


def strategy_for(config: SearchConfig, genes: int) -> str:
    if config.strategy != "cma":
        return config.strategy
    return "full-cma" if genes <= FULL_CMA_GENES else "sep-cma"


def search_bytes(config: SearchConfig, genes: int) -> int:
    """Peak memory: the population and the update's copies of it, and any n×n matrices."""
    matrices = 8 * genes**2 if strategy_for(config, genes) == "full-cma" else 0
    return 4 * (matrices + (4 * config.population + 16) * genes)


def require_memory(config: SearchConfig, genes: int, episode_bytes: int) -> None:
    """`episode_bytes` is the size of what a generation's episodes send back."""
    if genes > MOST_GENES:
        raise InputError(f"the genome has {genes:,} genes, and the limit is {MOST_GENES:,}")
    strategy = strategy_for(config, genes)
    remedy = "sep-cma" if strategy == "full-cma" else "a smaller population"
    require_room(
        search_bytes(config, genes) + episode_bytes,
        f"{strategy} on {genes:,} genes with a population of {config.population:,}",
        f"use {remedy}, or share coefficients to shrink the genome",
    )
