"""Figures of what evolved. Each function returns a Matplotlib Figure."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from metahebb.errors import printable
from metahebb.output.plots import DIVERGING, add_legend, line_styles, styled


@styled
def weights_over_life(moments: Mapping[int, Sequence[np.ndarray]], reward: np.ndarray) -> Figure:
    """`moments[step]` has each layer's weights. They stand above the life's reward."""
    layers = list(zip(*moments.values(), strict=True))
    figure = Figure((8.5, 1.7 * len(layers) + 1.8))
    grid = figure.add_gridspec(len(layers) + 1, len(moments))
    for row, matrices in enumerate(layers):
        axes = [figure.add_subplot(grid[row, column]) for column in range(len(moments))]
        for axis, step, matrix in zip(axes, moments, matrices, strict=True):
            # Each has its own scale, because unbounded weights grow a thousandfold.
            limit = colour_limit(matrix)
            image = axis.imshow(
                matrix.T / limit, DIVERGING, vmin=-1, vmax=1, aspect="auto", interpolation="nearest"
            )
            moment = f"step {step}" if step else "birth"
            scale = f"{float(f'{limit:.3g}'):,g}"
            axis.set(title=f"{moment}, scale {scale}", xticks=[], yticks=[])
            axis.set_xlabel(f"{len(matrix)} inputs")
        axes[0].set_ylabel(f"layer {row + 1}\n{matrices[0].shape[1]} outputs")
        figure.colorbar(image, ax=axes, label="weight ÷ scale", pad=0.01)
    axis = figure.add_subplot(grid[-1, :])
    axis.plot(np.arange(1, len(reward) + 1), reward, lw=0.7)
    axis.set(xlabel="time (steps)", ylabel="reward a step")
    return figure


@styled
def recovery(rewards: Mapping[str, np.ndarray], first: int, last: int) -> Figure:
    """Mean reward around a disturbance. Each array has a row a life and a column a step."""
    figure, looks = Figure((8.5, 3.2)), line_styles(list(rewards))
    axis = figure.subplots()
    for name, lives in rewards.items():
        axis.plot(np.arange(1, lives.shape[1] + 1), lives.mean(0), lw=0.9, **looks[name])
    axis.axvspan(first, last, color="0.85", zorder=0)
    axis.set(xlabel="time (steps); grey: the disturbance", ylabel="mean reward a step")
    add_legend(figure, looks)
    return figure


def colour_limit(values: np.ndarray) -> float:
    finite = np.abs(values[np.isfinite(values)])
    return float(np.quantile(finite, 0.99) or finite.max() or 1) if finite.size else 1.0


def principal_components(points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's first `count` coordinates, and the share of the variance along each."""
    from scipy.sparse.linalg import svds

    centred = points.astype(float)
    centred -= centred.mean(0)
    np.nan_to_num(centred, copy=False, posinf=0, neginf=0)
    total = np.vdot(centred, centred)
    coordinates, shares = np.zeros((len(points), count)), np.zeros(count)
    if total > 0:
        small = min(centred.shape) <= 2 * count
        u, s, _ = np.linalg.svd(centred, False) if small else svds(centred, count, random_state=0)
        order = np.argsort(-s)[:count]
        coordinates[:, : len(order)], shares[: len(order)] = (
            u[:, order] * s[order],
            s[order] ** 2 / total,
        )
    return coordinates, shares


def weight_paths(lives: Mapping[str, Sequence[np.ndarray]]) -> tuple[dict[str, Any], np.ndarray]:
    """Each life's `weights` on the first three principal components of all, and their shares."""
    flat = [np.hstack([w.reshape(len(w), -1) for w in weights]) for weights in lives.values()]
    points, shares = principal_components(np.concatenate(flat), 3)
    paths = np.split(points, np.cumsum([len(life) for life in flat])[:-1])
    return dict(zip(lives, paths, strict=True)), shares


@styled
def weight_trajectories(lives: Mapping[str, np.ndarray], shares: np.ndarray) -> Figure:
    """Draws what `weight_paths` returns."""
    figure, looks, paths = Figure((8.5, 3.9)), line_styles(list(lives)), list(lives.values())
    for axis, other in zip(figure.subplots(1, 2), (1, 2), strict=True):
        for path, look in zip(paths, looks.values(), strict=True):
            axis.plot(path[:, 0], path[:, other], lw=0.6, alpha=0.8, **look)
        axis.plot([p[0, 0] for p in paths], [p[0, other] for p in paths], "k*", ms=9)
        axis.set_xlabel(f"component 1 ({shares[0]:.0%} of variance; star: birth)")
        axis.set_ylabel(f"component {other + 1} ({shares[other]:.0%} of variance)")
    add_legend(figure, looks)
    return figure


@styled
def coefficient_histograms(genes: Mapping[str, np.ndarray]) -> Figure:
    """One histogram for each kind of gene in `Agent.genes`, over all layers."""
    kinds: dict[str, list[np.ndarray]] = {}
    for name, values in genes.items():
        kinds.setdefault(name.partition("/")[0], []).append(values.ravel())
    figure = Figure((min(8.5, 3.5 * len(kinds)), 2.3))
    axes = figure.subplots(1, len(kinds), squeeze=False, sharey=True)[0]
    for axis, (kind, parts) in zip(axes, kinds.items(), strict=True):
        axis.hist(np.concatenate(parts).astype(float), bins=30, histtype="stepfilled")
        axis.set_xlabel(f"value of {kind}")
    axes[0].set_ylabel("genes (count)")
    return figure


@styled
def freeze_curve(steps: Sequence[int], scores: Mapping[str, np.ndarray], label: str) -> Figure:
    """Scores against the step of freezing. Each array has a row a step and a column an episode."""
    figure, looks = Figure((8.5, 3.2)), line_styles(list(scores))
    axis = figure.subplots()
    for name, values in scores.items():
        axis.plot(range(len(steps)), np.ma.masked_invalid(values).mean(1), "o", ms=4, **looks[name])
        axis.plot(range(len(steps)), values, ".", ms=3, alpha=0.4, color=looks[name]["color"])
    axis.set_xticks(range(len(steps)), [*map(str, steps[:-1]), "never"])
    axis.set(xlabel="plasticity frozen after (steps)", ylabel=label)
    add_legend(figure, looks)
    return figure


@styled
def bodies_by_arm(scores: Mapping[str, Mapping[str, Sequence[float]]], label: str) -> Figure:
    """`scores[arm][body]` has a value for each seed. A dot is a seed and a bar is their mean."""
    bodies = list(dict.fromkeys(body for arm in scores.values() for body in arm))
    figure = Figure((8.5, 1.2 + len(bodies) * (0.12 + 0.12 * len(scores))))
    axis, looks, height = figure.subplots(), line_styles(list(scores)), 0.8 / len(scores)
    for index, (arm, values) in enumerate(scores.items()):
        for body, seeds in values.items():
            y = bodies.index(body) - 0.4 + height * (index + 0.5)
            axis.barh(y, np.mean(seeds), height * 0.9, color=looks[arm]["color"], alpha=0.35)
            axis.plot(seeds, [y] * len(seeds), ".", ms=4, color=looks[arm]["color"])
    axis.set_yticks(range(len(bodies)), list(map(printable, bodies)))
    axis.set(xlabel=label, ylim=(len(bodies) - 0.5, -0.5))
    add_legend(figure, looks)
    return figure
