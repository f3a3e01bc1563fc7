"""python -m experiments.covariance: up to how many genes does a full covariance pay?

Both strategies get an ordinary run's budget on a quadratic of condition 1,000. Rotated, it is the
case that only a full covariance can learn; aligned with the genes, it is the separable one's best.
"""

import time

import numpy as np

from experiments.publishing import RESULTS, write_rows
from metahebb.config import SearchConfig
from metahebb.training.search import Search

POPULATION, GENERATIONS, SEEDS = 64, 300, 3


def descend(strategy: str, genes: int, rotated: bool, seed: int) -> tuple[float, float]:
    """The decades by which the loss falls, and milliseconds a generation."""
    random = np.random.default_rng(seed)
    axes = np.linalg.qr(random.normal(size=(genes, genes)))[0] if rotated else np.eye(genes)
    axes, start = (
        axes * np.geomspace(1, 1000, genes) ** 0.5,
        random.normal(size=genes).astype(np.float32),
    )
    search = Search(SearchConfig(strategy, POPULATION, sigma=0.5), genes, seed)  # type: ignore[arg-type]
    state, times = search.init(start), []
    for generation in range(GENERATIONS):
        began = time.perf_counter()
        genomes, state = search.ask(state, generation)
        state = search.tell(state, genomes, -((genomes @ axes) ** 2).sum(1))
        times.append(time.perf_counter() - began)
    first, last = (((point @ axes) ** 2).sum() for point in (start, search.mean(state)))
    return float(np.log10(first / last)), 1000 * float(np.median(times))


def main() -> None:
    rows = []
    for genes in (16, 32, 64, 128, 256, 512):
        for strategy in ("full-cma", "sep-cma"):
            for rotated in (True, False):
                for seed in range(SEEDS):
                    decades, cost = descend(strategy, genes, rotated, seed)
                    case = {"genes": genes, "strategy": strategy, "rotated": rotated, "seed": seed}
                    rows.append(
                        case | {"decades": round(decades, 2), "milliseconds": round(cost, 1)}
                    )
                    print(rows[-1], flush=True)
    write_rows(RESULTS / "covariance" / "decades.csv", rows)


if __name__ == "__main__":
    main()
