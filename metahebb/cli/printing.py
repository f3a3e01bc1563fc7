"""What `demo`, `list`, `check` and `eval --csv` print."""

import statistics
from collections.abc import Callable
from pathlib import Path
from typing import Any

import metahebb
from metahebb.config import Config
from metahebb.config.schema import settings
from metahebb.config.specs import PRESETS
from metahebb.config.validation import choices
from metahebb.errors import InputError, printable
from metahebb.output.display import say, scores, table
from metahebb.output.tables import number, to_csv
from metahebb.runs.folder import Evaluation
from metahebb.system.files import write_text
from metahebb.system.streams import divert_stdout
from metahebb.tasks.walking.summary import Summary

DEMO_BODIES = (
    "intact",
    "front-left-cut",
    "rear-right-cut",
    "heavy",
    "rewired",
    "rewired-in-mid-life",
)


def demo(evaluation: Evaluation) -> None:
    say("This Ant is born with random weights in every episode. Only its learning rules evolved.")
    scores(evaluation)
    say("Watch it:       metahebb render demo")
    say("Train your own: metahebb train ant")


def evaluation(found: Any) -> None:
    """Of an agent, or of a study."""
    if "arms" not in found:
        return scores(found)
    table(found["bodies"], (0, 1))
    table(found["table"])
    say(found["caption"])


def episodes(file: str, evaluate: Callable[[], Any]) -> None:
    """Evaluate, and write the episodes to a file or, for "-", in place of all other output."""
    if file == "-":
        with divert_stdout() as out:
            out.write(printable(to_csv(metahebb.rows(evaluate()))).encode())
        return
    if (path := Path(file)).suffix.lower() != ".csv" or path.is_dir():
        raise InputError(f"{path} should be a file that ends in .csv")
    found = evaluate()
    path.parent.mkdir(parents=True, exist_ok=True)
    write_text(path, to_csv(metahebb.rows(found)))
    evaluation(found)
    say(f"Wrote {path}")


def catalogue() -> None:
    """Each preset's first line describes it."""
    firsts = {name: path.read_text("utf-8").partition("\n")[0] for name, path in PRESETS.items()}
    table([("preset", ""), *((name, line[2:]) for name, line in firsts.items())], (0, 1))
    named = [(each.key, ", ".join(choices(each.hint))) for each in settings(Config)]
    table([("setting", "choices"), *(row for row in named if row[1])], (0, 1))
    say("A SPEC can also be a TOML or MJCF file, a Gymnasium id, or file.py:ClassOrFactory.")


def findings(found: dict[str, Any]) -> None:
    def mean(returns: list[float]) -> str:
        return f"{number(statistics.fmean(returns))} (mean of {len(returns)} episodes)"

    alike = "; ".join(f"{first} = {second}" for first, second in found["bodies_alike"])
    distinct = ", all different" if found["bodies"] > 1 else ""
    reuse = "rebuilt for each episode" if found["rebuilt_each_episode"] else "reused"
    if found["rebuilt_each_episode"] and not found["side_by_side"]:
        reuse = f"one at a time, {reuse}; task.isolated is faster"
    faster = "its JAX twin" if found["offers_twin"] else "the kernel"
    rows = {
        "env": found["env"],
        "observations": " ".join(found["observation_space"].split())[:160],
        "actions": " ".join(found["action_space"].split())[:160],
        "scored episode": f"at most {found['episode_steps']:,} steps",
        "layers": ", ".join(f"{pre}×{post}" for pre, post in found["layers"]),
        "genome": f"{found['genes']:,} genes, searched by {found['strategy']}",
        "memory": f"about {found['memory_bytes'] / 1e9:.1f} GB",
        "simulator": found["simulator"]
        + (f", not {faster}: {found['fallback']}" if found["fallback"] else ""),
        "speed": f"{found['steps_per_second']:,.0f} steps/s for each worker",
        "zero-action return": mean(found["zero_action_returns"]),
        "random return": mean(found["random_returns"]),
        "seeding": "works" if found["repeatable"] else "BROKEN: one seed gives different episodes",
        "reuse": reuse,
        "bodies": f"{found['bodies']}"
        + (f", but some behave ALIKE: {alike}" if alike else distinct),
    }
    if found["missing_library"]:
        rows["scores"] = f"NONE, and the returns above are the twin's: {found['missing_library']}"
    if found["fast_physics"]:
        rows["fast physics"] = ", ".join(found["fast_physics"])
    table(list(rows.items()), (0, 1))


def robot(found: Summary, picture: str) -> None:
    """Beside each finding is the argument that overrides it."""
    lowest, size = found["min_height"], " × ".join(f"{side:.2f}" for side in found["size"])
    low = (
        "" if lowest is None else f"below {lowest:.3g} m (it stands at {found['height']:.3g}), or "
    )
    left_out = f"; left out: {', '.join(found['left_out'])}" if found["left_out"] else ""
    kinds = ", ".join(f"{count} {kind}" for kind, count in found["controls"].items())
    rows = [
        (
            "robot",
            f'"{found["trunk"]}", {found["root"]}, {size} m, {found["mass"]:.3g} kg',
            "robot",
        ),
        ("forward", f"its {found['forward']}", "forward"),
        ("pose", found["pose"], "keyframe"),
        ("floor", found["floor"] + left_out, "scenery"),
        ("fallen", f"{low}tilted by {found['max_tilt']:g}°", "min_height, max_tilt"),
        ("control rate", f"{found['rate']:.3g} Hz, {found['frame_skip']} timesteps", "frame_skip"),
        ("controls", kinds, "action_scale"),
    ]
    table([("read from the model", "", "--task.kwargs.NAME"), *rows], (0, 1, 2))
    ranges = zip(found["motors"], found["centre"], found["reach"], strict=True)
    motors = [(name, f"{centre + 0:.3g} ± {reach:.3g}") for name, centre, reach in ranges]
    table([("motor", "ctrl at action 0 ± 1"), *motors], (0, 1))
    say(f"Links: {', '.join(found['links'])}")
    say(f"Joints: {', '.join(found['joints'])}")
    say(picture)
