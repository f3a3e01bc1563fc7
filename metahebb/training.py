"""Start and resume runs."""

import os
import shlex
import time
import warnings
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from metahebb import display, storage
from metahebb.agents import agent_file
from metahebb.clusters import make_workers
from metahebb.config import BUDGETS, FROM_PYTHON, Config
from metahebb.errors import InputError, RunError
from metahebb.evaluation import summarise
from metahebb.examiner import Examiner
from metahebb.plans import Plan, make_plan
from metahebb.plasticity import Rule
from metahebb.runs import Row, Run, claim_folder
from metahebb.specs import Spec, layer, load_config, nest, spec_name
from metahebb.tensorboard import require_tensorboard, tensorboard_log
from metahebb.usercode import Code
from metahebb.validation import plain, validate
from metahebb.workers import Workers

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
    """
    started = time.monotonic()
    config = configure(spec, settings, rule)
    if out is not None:
        Run(out).require_vacant()
    code = Code(spec if callable(spec) else None, rule)
    with make_workers(workers, cluster) as pool:
        pool.start()
        plan = make_plan(config, code)
        run = Run(claim_folder(spec_name(spec)) if out is None else out)
        run.path.mkdir(parents=True, exist_ok=True)
        with run.locked():
            complete(run, begin(run, plan), pool, started, callback, quiet)
    return run


def resume(
    run: str | os.PathLike[str],
    *,
    generations: int | None = None,
    steps: int | None = None,
    seconds: float | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    env: Callable[..., Any] | None = None,
    rule: Rule | None = None,
    callback: Callback | None = None,
    quiet: bool = False,
) -> Run:
    """Continue a run to its budget, or to a new total. The result is that of an unbroken run.

    `env` and `rule` are needed only if the run was given them as Python objects.
    """
    started, run = time.monotonic(), Run(run)
    given = dict(zip(BUDGETS, (generations, steps, seconds), strict=True))
    budgets = {name: value for name, value in given.items() if value is not None}
    config = validate(Config, layer(plain(run.config), budgets))
    with run.locked(), make_workers(workers, cluster) as pool:
        pool.start()
        complete(run, make_plan(config, Code(env, rule)), pool, started, callback, quiet)
    return run


def configure(spec: Spec, settings: Mapping[str, Any], rule: Rule | None = None) -> Config:
    given = {key: value for key, value in settings.items() if value is not None}
    if "start" in given:
        given["start"] = str(agent_file(given["start"]))  # before `demo` is taken for a path
    return settle(load_config(spec, nest(given | ({"policy.rule": FROM_PYTHON} if rule else {}))))


def settle(config: Config) -> Config:
    """Check the parts of a config that lie outside it."""
    if config.tensorboard:
        require_tensorboard()
    if config.start is None:
        return config
    return replace(config, start=str(agent_file(config.start).resolve()))


def begin(run: Run, plan: Plan) -> Plan:
    """Create a locked run. From here on only its copies of the user's files count."""
    run.create(plan.config, plan.setup.files)
    return make_plan(run.config, plan.setup.code) if plan.setup.files else plan


def complete(
    run: Run,
    plan: Plan,
    workers: Workers,
    started: float,
    callback: Callback | None,
    quiet: bool,
    conclude: bool = True,
) -> None:
    """Take a locked run from wherever it is to its closing scores."""
    config = plan.config
    with ExitStack() as stack:
        listeners: list[Callback] = [callback] if callback else []
        if not quiet:
            display.announce(run, plan, workers.count)
        from metahebb.evolution import Evolution  # evosax takes a second to import

        evolution = Evolution(run, plan, workers)
        done = evolution.progress.generation
        if config.generations is not None and config.generations < done:
            raise InputError(f"{run.path} already has {done} generations; ask for a larger total")
        if changed := run.note_versions():
            warnings.warn(
                f"{', '.join(changed)}, so the result may differ from an unbroken run's",
                stacklevel=1,
            )
        if config != run.config:
            run.forget_scores()
            run.write_config(config)
        if config.tensorboard:
            listeners.append(stack.enter_context(tensorboard_log(run.path / "tensorboard", done)))
        if not quiet:
            listeners.insert(0, stack.enter_context(display.progress(config, evolution.progress)))

        def report(row: Row) -> None:
            for listener in listeners:
                listener(dict(row))

        try:
            evolution.run(started, report)
        except (RunError, OSError, KeyboardInterrupt) as error:
            error.add_note(f"To continue the run: metahebb resume {shlex.quote(str(run.path))}")
            raise
    examiner = Examiner(evolution.agent, plan.setup, plan.survey)
    scores = summarise(examiner, examiner.bodies(None, test=False), workers=workers)
    from metahebb import plots  # and so does matplotlib

    plots.save(plots.learning_curves({run.path.name: run}), run.curve_file)
    storage.write_json(run.scores_file, scores)
    if conclude and not quiet:
        display.conclude(run, scores)
