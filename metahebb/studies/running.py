"""Run a study: arms × seeds at equal step budgets."""

import functools
import os
import shlex
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import cloudpickle

from metahebb.config import Config
from metahebb.errors import InputError, RunError
from metahebb.output.display import say, table
from metahebb.parallel.cluster import Cluster, make_workers
from metahebb.parallel.workers import Workers, worker_count
from metahebb.runs.agent import load
from metahebb.runs.folder import Busy, Row, Run
from metahebb.runs.resuming import require_resumable
from metahebb.scoring.evaluation import summarise, summarise_defaults
from metahebb.scoring.scorer import Scorer
from metahebb.scoring.standard_share import is_bare_robot
from metahebb.studies.comparison import INDEX, Comparison
from metahebb.studies.staleness import (
    originals,
    require_as_before,
    require_own_folder,
    require_unchanged,
)
from metahebb.studies.study_file import read_study
from metahebb.system.files import read_json, write_json
from metahebb.system.fingerprints import Fingerprints
from metahebb.system.manifest import Manifest
from metahebb.training.lifecycle import begin, check_externals, complete, reopen
from metahebb.training.planning import make_plan
from metahebb.training.watching import watched

Jobs = list[tuple[Run, Config]]
Callback = Callable[[Run, Row], None]

CORES_FOR_A_RUN = 16


class _Options(NamedTuple):
    test: bool
    quiet: bool
    callback: Callback | None


def study(
    file: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    test: bool = False,
    workers: int | None = None,
    cluster: str | None = None,
    callback: Callback | None = None,
    quiet: bool = False,
) -> Path:
    """Finish each run of a study that is not finished or taken, then compare the arms.

    `callback(run, row)` gets each generation's metrics; on a cluster, in another process.
    Returns the study folder. If a run failed, raises RunError once the others are done.
    """
    folder = Path("studies", Path(file).stem) if out is None else Path(out)
    arms = read_study(Path(file))
    jobs = [
        (Run(folder / arm / f"seed-{config.seed}"), check_externals(config))
        for configs in zip(*arms.values(), strict=True)  # seed by seed, for an early comparison
        for arm, config in zip(arms, configs, strict=True)
    ]
    require_own_folder(folder)
    for run, config in jobs:
        require_unchanged(run, config)
    folder.mkdir(parents=True, exist_ok=True)
    index = {arm: [config.seed for config in configs] for arm, configs in arms.items()}
    write_json(folder / INDEX, {"arms": index})
    options = _Options(test, quiet, callback)
    with make_workers(workers, cluster) as pool:
        if isinstance(pool, Cluster):
            # One run cannot fill a cluster, so several go at once, each with its own driver.
            count = min(len(jobs), max(2, pool.cores // CORES_FOR_A_RUN), worker_count(None) * 2)
            with Workers(count, one_thread=False) as drivers:
                calls = [(jobs, cluster, 2 / count, cloudpickle.dumps(options))] * count
                outcomes = drivers.map(_work_on_cluster, calls)
        else:
            outcomes = [_work_through(jobs, pool, options)]
    failed = {path: error for outcome in outcomes for path, error in outcome.items()}
    comparison = Comparison.write_tables(folder, test=test)
    if not quiet:
        _show(comparison, folder)
    if failed:
        kind = InputError if all(isinstance(e, InputError) for e in failed.values()) else RunError
        causes: dict[str, Path] = {}  # each once, under the first run that it stopped
        for path, error in failed.items():
            causes.setdefault(str(error), path)
        lines = [f"{path}: {cause}" for cause, path in causes.items()]
        raise kind("\n".join([f"{len(failed)} of {len(jobs)} runs failed", *lines]))
    return folder


def _work_through(jobs: Jobs, pool: Workers, options: _Options) -> dict[Path, Exception]:
    """Returns the failures."""
    failed: dict[Path, Exception] = {}
    known: Fingerprints = {}
    for run, config in jobs:
        try:
            with suppress(Busy):
                _finish(run, config, pool, known, options)
            known |= originals(run)
        except (InputError, RunError) as error:
            failed[run.path] = error
    return failed


def _work_on_cluster(
    jobs: Jobs, address: str, share: float, options: bytes
) -> dict[Path, Exception]:
    with Cluster(address, share) as pool:
        return _work_through(jobs, pool, cloudpickle.loads(options))


def _finish(
    run: Run, config: Config, pool: Workers, known: Fingerprints, options: _Options
) -> None:
    """`known` holds the user's files as the study's earlier runs found them."""
    test, quiet, callback = options
    if run.scores_file.exists() and (not test or run.test_scores_file.exists()):
        return
    run.path.mkdir(parents=True, exist_ok=True)
    with run.locked():
        require_unchanged(run, config)
        if not run.scores_file.exists():
            pool.start()
            if run.exists:
                require_resumable(run)
                plan = reopen(run, run.config)
            else:
                plan = make_plan(config)
                require_as_before(plan.files, known)
                plan = begin(run, plan)
            listener = functools.partial(callback, run) if callback else None
            complete(run, plan, pool, listener, quiet, conclude=False)
        if test and not run.test_scores_file.exists():
            _score_test_bodies(run, pool)


def _score_test_bodies(run: Run, pool: Workers) -> None:
    plan = reopen(run, run.config, training=False)
    scorer = Scorer(load(run), plan)
    names, scores = scorer.bodies(None, test=True), read_json(run.scores_file)
    known = scores["bodies"]
    pool = watched(pool, Manifest.open(run.path), plan.config)
    if is_bare_robot(scorer.task):
        names = list(known := summarise_defaults(scorer, workers=pool, test=True)["bodies"])
    elif fresh := [name for name in names if name not in known]:
        known |= summarise(scorer, fresh, workers=pool)["bodies"]
    scores["bodies"] = {name: known[name] for name in names}
    write_json(run.test_scores_file, scores)


def _show(found: Comparison, folder: Path) -> None:
    if found.scores:
        table(found.rows())
    say(found.caption())
    say(f"Figures: metahebb report {shlex.quote(str(folder))}")
