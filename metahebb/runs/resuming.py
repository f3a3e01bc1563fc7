"""Refuse to go on with a run where that would spoil what it holds."""

from collections.abc import Collection

from metahebb.config import BUDGETS, Config
from metahebb.config.tables import Table, flatten
from metahebb.config.validation import plain
from metahebb.errors import InputError
from metahebb.runs.folder import Run
from metahebb.runs.formats import open_container, settings_in

# These change no genome and no score.
INCIDENTAL = ("tensorboard", "task.timeout", "task.lanes", "task.isolated")


def differing(old: Table, new: Table, but: Collection[str] = ()) -> list[str]:
    old, new = flatten(old), flatten(new)
    return [key for key in old | new if old.get(key) != new.get(key) and key not in but]


def require_unedited(run: Run) -> None:
    """The agent's header holds the settings that it evolved under."""
    if not run.agent_file.exists():
        return
    with open_container(run.agent_file, "agent") as (header, _):
        evolved = settings_in(header, run.agent_file)
    free = (*INCIDENTAL, *BUDGETS, "score_every", "task.eval_episodes")
    if edited := differing(_of_training(evolved), _of_training(run.stored_config), free):
        raise InputError(
            f"{run.config_file} has been edited: the agent evolved with another "
            f"{', '.join(edited[:5])}; undo that, or start a new run from it with "
            f"`train {run.config_file} --from {run.path}`"
        )


def require_resumable(run: Run) -> tuple[int, int, float]:
    """Returns the generations, steps and seconds that the run has used."""
    require_unedited(run)
    advice = "; start a new run from its agent with `train --from`" * run.agent_file.exists()
    if not run.checkpoint_file.exists():
        # The first checkpoint comes before any of these.
        if run.agent_file.exists() or run.scores_file.exists() or run.metrics:
            raise InputError(f"{run.path} has no checkpoint, so it cannot be resumed{advice}")
        return 0, 0, 0.0
    with open_container(run.checkpoint_file, "checkpoint") as (header, _):
        used = int(header["generation"]), int(header["env_steps"]), float(header["seconds"])
    reached = _scored_generation(run) or 0
    if run.agent_file.exists():
        with open_container(run.agent_file, "agent") as (header, _):
            reached = max(reached, int(header["generation"]))
    if reached > used[0]:
        raise InputError(
            f"{run.checkpoint_file} is of generation {used[0]}, and the run reached {reached}, "
            f"so it cannot be resumed{advice}"
        )
    return used


def _scored_generation(run: Run) -> int | None:
    scores = run.scores()
    return scores["generation"] if scores else None


def has_work_left(run: Run, config: Config) -> bool:
    """Whether a run needs anything more under `config`, whose budget may be a new one."""
    used, own = require_resumable(run), run.stored_config
    spent = config.share_done(*used) >= 1
    finished = spent and _scored_generation(run) == used[0]
    same = all(getattr(config, name) == getattr(own, name) for name in BUDGETS)
    too_few = config.generations is not None and config.generations < used[0]
    if too_few or (finished and not same and config.generations != used[0]):
        raise InputError(
            f"{run.path} already has {used[0]} generations, of {used[1]:,} steps and "
            f"{used[2]:,.0f} seconds; ask for a larger total"
        )
    return not finished


def _of_training(config: Config) -> Table:
    table: Table = plain(config)
    table["task"]["bodies"] = plain(list(config.task.seen.items()))  # whose order sets the seeds
    return table
