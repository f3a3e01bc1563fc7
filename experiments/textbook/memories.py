"""Hebb's rule with a teacher: A = 1 and nothing else."""

from typing import Any

import numpy as np

from experiments.textbook.common import AND, GATE, Result, weight_history

LETTERS = {
    "C": "### #.. #.. ###",
    "O": "### #.# #.# ###",
    "U": "#.# #.# #.# ###",
    "X": "#.# .#. .#. #.#",
    "Y": "#.# #.# .#. .#.",
}
ORTHOGONAL, CORRELATED = "CXY", "COU"


def and_gate() -> Result:
    history = np.vstack([np.zeros(3), weight_history(np.zeros((3, 1)), GATE, AND, A=1)[..., 0]])

    def draw(axis: Any) -> None:
        axis.plot(history, "o-", label=["first input", "second input", "bias"])
        axis.set(xlabel="samples", ylabel="weight", xticks=range(5))

    return Result("Hebb net on the AND gate", {"weights": history[-1].tolist()}, draw)


def pixels(names: str) -> np.ndarray:
    return np.array([[(c == "#") * 2.0 - 1 for c in LETTERS[n] if c != " "] for n in names])


def letters() -> Result:
    found, pictures = {}, []
    for kind, names in (("orthogonal", ORTHOGONAL), ("correlated", CORRELATED)):
        patterns = pixels(names)
        hebb = np.asarray(
            weight_history(np.zeros((12, 12)), patterns, patterns, rate=1 / 12, A=1)[-1]
        )
        recalls = {
            "Hebb": patterns @ hebb,
            "pseudoinverse": patterns @ np.linalg.pinv(patterns) @ patterns,
        }
        for rule, recall in recalls.items():
            found[f"{rule}, {kind}: wrong pixels"] = int((np.sign(recall) != patterns).sum())
        pictures.append([patterns, *map(np.sign, recalls.values())])

    def draw(axis: Any) -> None:
        rows = [np.concatenate(row).reshape(-1, 4, 3) for row in zip(*pictures, strict=True)]
        framed = np.pad(rows, [(0, 0), (0, 0), (1, 1), (1, 1)], constant_values=-1)
        axis.imshow(np.block([list(row) for row in framed]), "Greys")
        axis.set_yticks([2.5, 8.5, 14.5], ["stored", "Hebb", "pseudo-\ninverse"])
        axis.set_xticks([7, 22], ["orthogonal", "correlated"])

    return Result("Recall of 4×3 letters", found, draw)


def hopfield(neurons: int = 1000) -> Result:
    random, added = np.random.default_rng(0), neurons // 100
    patterns = random.choice([-1.0, 1.0], (22 * added, neurons)).astype(np.float32)
    weights, loads, recalled = np.zeros((neurons, neurons)), [], []
    for count in range(added, len(patterns) + 1, added):
        new = patterns[count - added : count]
        weights = np.array(weight_history(weights, new, new, A=1)[-1])
        np.fill_diagonal(weights, 0)
        wanted = patterns[:count][-60:]
        state = np.where(random.random(wanted.shape) < 0.1, -wanted, wanted)
        for _ in range(40):
            state = np.where(state @ weights >= 0, np.float32(1), np.float32(-1))
        loads.append(count / neurons)
        recalled.append(float(((state * wanted).mean(1) > 0.9).mean()))
    found = {
        "share recalled at 0.10 patterns a neuron": recalled[9],
        "share recalled at 0.20": recalled[19],
        "first load at which a recall fails": loads[np.argmax(np.array(recalled) < 1)],
        "first load with under half recalled": loads[np.argmax(np.array(recalled) < 0.5)],
    }

    def draw(axis: Any) -> None:
        axis.plot(loads, recalled, ".-")
        axis.axvline(0.138, color="grey", ls=":", label="theory")
        axis.set(xlabel="patterns a neuron", ylabel="share of patterns recalled")

    return Result("Hopfield memory", found, draw)
