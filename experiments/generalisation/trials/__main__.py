"""python -m experiments.generalisation.trials: run the tuning trials, and log them."""

from pathlib import Path

from experiments.generalisation import OUT
from experiments.publishing import RUNS
from experiments.tuning import run_campaign

ROUNDS = ("tuning", "long", "fenced", "finalists")

if __name__ == "__main__":
    files = [Path(__file__).with_name(f"{name}.toml") for name in ROUNDS]
    run_campaign(files, RUNS / "generalisation-trials", OUT / "trials.csv")
