"""Refuse a setting that the user gave and that can have no effect."""

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import fields

from metahebb.config.policy import PolicyConfig
from metahebb.config.run import Config
from metahebb.config.tables import Table, flatten
from metahebb.config.task import LONG_EPISODE, TaskConfig
from metahebb.config.validation import validate
from metahebb.errors import InputError

# Names of settings, and when they have no effect.
type Idle = Iterator[tuple[str, str]]

EULER_TASKS = ("HalfCheetah-v", "Pusher-v")
_AFTER_FORMAT_1 = {"recurrent", "mirror", "symmetry", "motor_map", "gaits", "goal"}
_OF_ANY_NETWORK = {"kind", "hidden", "bias", "normalise", "echoes", "clock"}
_OF_ANY_NETWORK |= {"recurrent", "mirror", "symmetry"}


def refuse_idle(given: Table, wholes: Iterable[Table], source: str = "") -> None:
    """`given` is one file's own settings, or the flags. `wholes` are configs that include them.

    A setting is a mistake only if it has no effect in any of those that are valid.
    """
    if _is_stored(given):
        return
    mistakes, reasons = list(flatten(given)), {}
    for whole in wholes:
        with contextlib.suppress(InputError):
            reasons = _idle_settings(validate(Config, whole), mistakes)
            if not (mistakes := [key for key in mistakes if key in reasons]):
                return
    if reasons:
        message = f"{mistakes[0]} has no effect {reasons[mistakes[0]]}; leave it out"
        raise InputError(f"{source}: {message}" if source else message)


def _is_stored(given: Table) -> bool:
    """A run's config.toml spells out every setting, whether or not the user chose it."""
    policy = given.get("policy")
    always = {field.name for field in fields(PolicyConfig) if field.default is not None}
    return isinstance(policy, dict) and always - _AFTER_FORMAT_1 <= set(policy)


def _idle_settings(config: Config, asked: list[str]) -> dict[str, str]:
    sections = {"policy": _policy(config.policy), "search": _search(config)}
    sections["task"] = _task(config.task, asked)
    reasons: dict[str, str] = {}
    for section, idle in sections.items():
        for names, reason in idle:
            for name in names.split():
                reasons.setdefault(f"{section}.{name}", reason)
    return reasons | dict(_late_edits(config.task))


def _late_edits(task: TaskConfig) -> Idle:
    """In lives that the task has shortened. `check_bodies` finds the rest by building the env."""
    steps = task.max_steps or task.kwargs.get("max_episode_steps")
    for name, body in task.bodies.items():
        if (
            isinstance(steps, int)
            and body.split != "seen"
            and "max_episode_steps" not in body.kwargs
        ):
            for at in (edit.start for edit in body.edits if edit.start >= steps):
                reason = f"at step {at:,}, which never comes in an episode of {steps:,} steps"
                yield f"task.bodies.{name}.edits", reason


def _policy(policy: PolicyConfig) -> Idle:
    if policy.kind != "plastic":
        plastic = (field.name for field in fields(policy) if field.name not in _OF_ANY_NETWORK)
        yield " ".join(plastic), f"on a {policy.kind} policy, which has no learning rule"
    if policy.rule is not None:
        yield "terms eta gain window", "when policy.rule replaces the terms"
    elif set(policy.terms) <= set("DE"):
        yield "gain trace", "when no term depends on activity"
    if policy.gaits == 1:
        yield "goal", "with one of policy.gaits"
    if policy.terms == "E":
        yield "eta", "on the term E"
    if "T" not in policy.terms:
        yield "window", "without T among policy.terms"
    if policy.sharing != "rules":
        yield "rules", 'without policy.sharing = "rules"'
    if policy.bound == "none":
        yield "limit", "without a policy.bound"
    if policy.birth in ("zero", "evolved"):
        yield "birth_scale", f'with policy.birth = "{policy.birth}"'


def _search(config: Config) -> Idle:
    strategy = config.search.strategy
    if strategy not in ("open-es", "pgpe"):
        yield "optimiser learning_rate learning_rate_decay", f"on {strategy}, only open-es and pgpe"
    if strategy != "open-es":
        yield "sigma_decay", f"on {strategy}, only open-es"
    if config.start is not None:
        yield "spread", "when the search starts from an agent"


def _task(task: TaskConfig, asked: list[str]) -> Idle:
    if task.physics != "fast":
        yield "substeps", 'without task.physics = "fast"'
    elif task.env.startswith(EULER_TASKS) and not (task.substeps or _names(task, "xml_file")):
        yield "physics", f"on {task.env} without task.substeps: it has no RK4 to replace"
    if not (task.sensor_noise or task.motor_noise):
        yield "noise_steps", "without task.sensor_noise or task.motor_noise"
    if task.fitness != "return":
        yield "alive_bonus", f'on task.fitness = "{task.fitness}", only on "return"'
    if len(task.seen) == 1 and not task.auto_bodies:
        yield "combine", "with one seen body"
    if task.episode_steps:
        yield "training_kwargs.max_episode_steps", "beside task.episode_steps"
    for key in task.training_kwargs:
        if all(key in body.kwargs for body in task.seen.values()):
            yield f"training_kwargs.{key}", "when every seen body has its own"
    if {"task.first_steps", "task.growth"} & set(asked) and (last := _training_steps(task)):
        if task.first_steps is None and (task.episode_steps or last <= LONG_EPISODE):
            yield "growth", "without task.first_steps"
        if task.first_steps is not None and task.first_steps >= last:
            # Equal lengths are the way to undo a growth that is inherited.
            names = "growth first_steps" if task.first_steps > last else "growth"
            yield names, f"when a training episode has no more than {last:,} steps to grow to"


def _names(task: TaskConfig, argument: str) -> bool:
    """Whether training gives the env this argument."""
    tables = [task.kwargs, task.training_kwargs, *(body.kwargs for body in task.seen.values())]
    return any(argument in table for table in tables)


def _training_steps(task: TaskConfig) -> int | None:
    """The full length of a training episode, if it can be told without building the env."""
    if task.episode_steps:
        return task.episode_steps
    if _names(task, "max_episode_steps"):
        return None
    from gymnasium import registry  # `--help` should not wait for it

    return task.max_steps or getattr(registry.get(task.env), "max_episode_steps", None)
