"""python -m experiments.paper.trials: run the tuning trials, and log them."""

from pathlib import Path

from experiments.publishing import RESULTS, RUNS
from experiments.tuning import run_campaign

ROUNDS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth")

if __name__ == "__main__":
    files = [Path(__file__).with_name(f"{name}.toml") for name in ROUNDS]
    run_campaign(files, RUNS / "paper-trials", RESULTS / "paper" / "trials.csv")
