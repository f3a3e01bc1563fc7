"""python -m experiments.adaptation.trials: run the tuning trials, and log them."""

from pathlib import Path

from experiments.publishing import RESULTS, RUNS
from experiments.tuning import run_campaign

if __name__ == "__main__":
    files = sorted(Path(__file__).parent.glob("*.toml"))
    run_campaign(
        files, RUNS / "adaptation-trials", RESULTS / "adaptation" / "trials.csv", "distance"
    )
