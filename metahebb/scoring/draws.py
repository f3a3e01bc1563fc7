"""What chance gave a scored episode."""

from collections.abc import Sequence
from typing import Any

from metahebb.bodies.schedule import extremes, is_range
from metahebb.bodies.wiring import Motors, left_to_chance, named
from metahebb.config import Body
from metahebb.config.validation import plain
from metahebb.tasks.arguments import typed_arguments
from metahebb.tasks.envs import EnvMaker


def describe_draw(
    declared: Sequence[Body], body: Body, make: EnvMaker, motors: Motors
) -> dict[str, Any] | None:
    """`body` was drawn from the first of `declared`, and in mid-life from any second."""
    found: dict[str, Any] = {}
    if any(map(_draws_edits, declared)):
        found["edits"] = [plain(named(edit, motors)) for edit in body.edits]
    if kwargs := {key: v for key, v in body.kwargs.items() if is_range(declared[0].kwargs[key])}:
        found["kwargs"] = typed_arguments(make.factory, make.task.env, kwargs)
    return found or None


def _draws_edits(body: Body) -> bool:
    """A shuffle counts even if its seed is fixed, since only its list says what it is."""
    return extremes(body)[0].edits != body.edits or any(
        edit.kind == "rewire" or left_to_chance(edit) for edit in body.edits
    )
