"""Start and resume runs."""

import os
import shlex
import tempfile
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from metahebb.bodies.standard import AUTO
from metahebb.config import BUDGETS, FROM_PYTHON, Config
from metahebb.config.specs import Spec, load_config, spec_name
from metahebb.config.tables import layer, nest
from metahebb.config.validation import plain, validate
from metahebb.errors import InputError, RunError
from metahebb.output import display
from metahebb.output.display import say
from metahebb.output.progress import progress
from metahebb.output.tensorboard import require_tensorboard, tensorboard_log
from metahebb.parallel.cluster import make_workers
from metahebb.parallel.workers import Workers
from metahebb.policy.plasticity import Rule
from metahebb.rollout.plan import Plan
from metahebb.runs.agent import Agent, agent_file
from metahebb.runs.folder import Row, Run, claim_folder
from metahebb.runs.resuming import has_work_left
from metahebb.runs.user_files import record, unchanged
from metahebb.scoring.evaluation import summarise_defaults
from metahebb.scoring.scorer import Scorer
from metahebb.system.files import write_json
from metahebb.system.fingerprints import EVERYTHING, listed
from metahebb.system.manifest import COPIES, FilesChanged, Manifest
from metahebb.tasks.envs import EnvFactory
from metahebb.training.planning import make_plan
from metahebb.training.strategies import strategy_for
from metahebb.training.watching import watched

Callback = Callable[[Row], object]


def train(
    spec: Spec,
    out: str | os.PathLike[str] | None = None,
    *,
    workers: int | None = None,
    cluster: str | None = None,
    rule: Rule | None = None,
    callback: Callback | None = None,
    quiet: bool = False,
    **settings: Any,
) -> Run:
    """Evolve an agent, score it, and return its run folder.

    Args:
        spec: A preset, a TOML or MJCF file, a Gymnasium id, `file.py:Name`, or an env factory.
        out: The run folder; by default a new one under runs/.
        workers: Processes; by default one a core.
        cluster: The address of a Ray cluster to use instead.
        rule: A custom learning rule.
        callback: Called with each generation's row of metrics.
        quiet: Print nothing.
        settings: Any key of the config, as in `seed=1, search={"population": 32}`.
            `bodies="auto"` is short for `task={"auto_bodies": True}`. `start` can be an Agent.
    """
    if out is not None:
        Run(out).require_vacant()
    with configured(spec, settings, rule) as config, make_workers(workers, cluster) as pool:
        pool.start()
        plan = make_plan(config, spec if callable(spec) else None, rule)
        run = Run(claim_folder(spec_name(spec)) if out is None else out)
        run.path.mkdir(parents=True, exist_ok=True)
        with run.locked():
            complete(run, begin(run, plan), pool, callback, quiet)
    return run


def resume(
    run: str | os.PathLike[str],
    *,
    generations: int | None = None,
    steps: int | None = None,
    seconds: float | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    env: EnvFactory | None = None,
    rule: Rule | None = None,
    callback: Callback | None = None,
    quiet: bool = False,
) -> Run:
    """Continue a run to its budget, or to a new total. The result is that of an unbroken run.

    `env` and `rule` are needed only if the run was given them as Python objects.
    """
    run = Run(run)
    given = dict(zip(BUDGETS, (generations, steps, seconds), strict=True))
    budgets = {name: value for name, value in given.items() if value is not None}
    config = validate(Config, layer(plain(run.config), budgets))
    with run.locked():
        if has_work_left(run, config):
            with make_workers(workers, cluster) as pool:
                pool.start()
                complete(run, reopen(run, config, env, rule), pool, callback, quiet)
        elif not quiet and (scores := run.scores()):
            display.conclude(run, scores)
    return run


@contextmanager
def configured(spec: Spec, settings: Mapping[str, Any], rule: Rule | None) -> Iterator[Config]:
    """A config holds only paths, so an Agent that is the start has a file for the while."""
    if not isinstance(start := settings.get("start"), Agent):
        yield configure(spec, settings, rule)
        return
    with tempfile.TemporaryDirectory() as folder:
        start.save(file := Path(folder, "start.npz").resolve())
        try:
            yield configure(spec, {**settings, "start": file}, rule)
        except InputError as error:
            error.args = (str(error).replace(str(file), "the start agent"),)
            raise


def configure(spec: Spec, settings: Mapping[str, Any], rule: Rule | None = None) -> Config:
    given = {key: value for key, value in settings.items() if value is not None}
    if "bodies" in given:
        if given.pop("bodies") != AUTO:
            raise InputError(
                'in training, bodies can only be "auto"; declare others in task.bodies'
            )
        given["task.auto_bodies"] = True
    if "start" in given:
        given["start"] = str(agent_file(given["start"]))  # before `demo` is taken for a path
    return check_externals(
        load_config(spec, nest(given | ({"policy.rule": FROM_PYTHON} if rule else {})))
    )


def check_externals(config: Config) -> Config:
    """Check the parts of a config that lie outside it."""
    if config.tensorboard:
        require_tensorboard()
    if config.start is None:
        return config
    return replace(config, start=str(agent_file(config.start).resolve()))


def begin(run: Run, plan: Plan) -> Plan:
    """Create a locked run. From here on its own copy of the user's code is the one that runs."""
    run.create(plan.config, plan.files, plan.simulator.name)
    if not plan.files and plan.config.start is None:
        return plan
    return replace(plan, config=run.config, files=Manifest.open(run.path).present())


def reopen(
    run: Run,
    config: Config,
    env: EnvFactory | None = None,
    rule: Rule | None = None,
    *,
    training: bool = True,
) -> Plan:
    """The plan of a locked run that exists, on the simulator and the files that it began with."""
    manifest = Manifest.open(run.path)
    with unchanged(manifest, config):
        plan = make_plan(config, env, rule, kernel=training and run.began_on_kernel, stored=True)
    record(manifest, plan.files)
    manifest.save()
    return replace(plan, files=manifest.present())


def complete(
    run: Run,
    plan: Plan,
    workers: Workers,
    callback: Callback | None,
    quiet: bool,
    conclude: bool = True,
) -> None:
    """Take a locked run from wherever it is to its closing scores."""
    manifest = Manifest.open(run.path)
    pool = watched(workers, manifest, plan.config)
    try:
        scorer = _evolve(run, plan, pool, callback, quiet)
        if missing := plan.facts.missing_library:
            command = f"metahebb resume {shlex.quote(str(run.path))}"
            warnings.warn(f"saved, but not scored: {missing}; then {command}", stacklevel=1)
            return
        scores = summarise_defaults(scorer, workers=pool)
    except FilesChanged as error:
        other = Manifest.open(run.path)
        if other.place == manifest.place or other.changes(other.place):
            error.add_note(_how_to_resume(run))
            raise
    else:
        from metahebb.output import plots  # matplotlib takes a second to import

        plots.save(plots.learning_curves({run.path.name: run}), run.curve_file)
        run.forget_scores()
        write_json(run.scores_file, scores)
        if conclude and not quiet:
            display.conclude(run, scores)
        return
    # The run has its own copy of all that it needs, and goes on with that.
    plan = reopen(run, run.config, plan.env, plan.rule)
    complete(run, plan, workers, callback, quiet, conclude)


def _evolve(
    run: Run, plan: Plan, workers: Workers, callback: Callback | None, quiet: bool
) -> Scorer:
    config = plan.config
    with ExitStack() as stack:
        listeners: list[Callback] = [callback] if callback else []
        if not quiet:
            _announce(run, plan, workers.count)
        from metahebb.training.evolution import Evolution  # evosax takes a second to import

        evolution = Evolution(run, plan, workers)
        done = evolution.progress.generation
        if changed := run.note_changes(plan.simulator.name):
            warnings.warn(
                f"{', '.join(changed)}, so the result may differ from an unbroken run's",
                stacklevel=1,
            )
        if run.as_stored(config) != run.stored_config:
            run.write_config(config)
        if config.tensorboard:
            listeners.append(stack.enter_context(tensorboard_log(run.path / "tensorboard", done)))
        if not quiet:
            listeners.insert(0, stack.enter_context(progress(config, evolution.progress[:3])))

        def report(row: Row) -> None:
            for listener in listeners:
                listener(dict(row))

        try:
            evolution.run(report)
        except (RunError, OSError, KeyboardInterrupt) as error:
            error.add_note(_how_to_resume(run))
            raise
    return Scorer(evolution.agent, plan, evolution.stock_runner)


def _how_to_resume(run: Run) -> str:
    return f"To continue the run: metahebb resume {shlex.quote(str(run.path))}"


def _announce(run: Run, plan: Plan, workers: int) -> None:
    config, genes = plan.config, plan.policy.layout.size
    say(
        f"{run.path}: {config.policy.kind} policy, {genes:,} genes, "
        f"{strategy_for(config.search, genes)}, population {config.search.population}, "
        f"{workers} worker{'s' * (workers > 1)}, on {plan.simulator.name}"
    )
    if kept := [file.name for file in listed(run.path / COPIES / EVERYTHING)]:
        more = f" and {len(kept) - 5:,} more" if len(kept) > 5 else ""
        say(f"It keeps a copy of {', '.join(sorted(kept)[:5])}{more}")
    if plan.facts.missing_library:
        say(f"It will have no scores: {plan.facts.missing_library}")
    if plan.facts.twin_refusal:
        say(f"Training on the Gymnasium env, not its faster JAX twin: {plan.fallback}")
    elif plan.fallback:
        say(f"Training on MuJoCo, not the faster kernel: {plan.fallback}")
