"""python -m experiments.paper.coefficients FILE.npy: score coefficients in the authors' layout.

The array is 12,288 × 5. Its columns are A, B, C, η and D, and a layer's synapse from `pre` to
`post` has the row offset + pre × outputs + post.
"""

import argparse
import math
import sys
from pathlib import Path

import numpy as np

import metahebb
from experiments.paper import table
from experiments.paper.scoring import FIRST_SEED
from experiments.paper.training import HERE
from metahebb import Agent, InputError
from metahebb.studies.study_file import read_study
from metahebb.training.planning import make_plan

COLUMNS = ("A", "B", "C", "eta", "D")


def read(file: Path) -> np.ndarray:
    """Never a pickle, such as `torch.save` writes: loading one runs its code."""
    try:
        with file.open("rb") as opened:
            array = np.lib.format.read_array(opened, allow_pickle=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {file} as an array from numpy.save: {error}") from None
    if array.dtype.kind not in "fiu" or not np.isfinite(array).all():
        raise InputError(f"{file} holds something other than finite numbers")
    return array


def as_agent(coefficients: np.ndarray) -> Agent:
    config = read_study(HERE / "studies/quadruped.toml")["paper-rule"][0]
    plan = make_plan(config)
    if coefficients.shape != (shape := (plan.policy.synapses, len(COLUMNS))):
        raise InputError(f"the coefficients have shape {coefficients.shape}, not {shape}")
    agent = Agent(config, plan.spaces, np.zeros_like(plan.genome), None, 0)
    for layer, matrix in enumerate(plan.policy.shapes):
        rows, coefficients = np.split(coefficients, [math.prod(matrix)])
        for name, column in zip(COLUMNS, rows.T, strict=True):
            agent.genes[f"{name}/{layer}"][...] = column.reshape(matrix)
    return agent


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--episodes", type=int, default=100, help="for each body of Table 1")
    parser.add_argument("--save", type=Path, metavar="FILE.npz", help="also write it as an agent")
    asked = parser.parse_args(arguments)
    try:
        agent = as_agent(read(asked.file))
        if asked.save:
            agent.save(asked.save)
        scores = metahebb.evaluate(
            agent, list(table.BODIES), episodes=asked.episodes, seed=FIRST_SEED, test=True
        )
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    for name, body in scores["bodies"].items():
        print(name, table.cell(np.array([each["return"] for each in body["episodes"]], float)))
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
