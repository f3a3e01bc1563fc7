"""From the words of a command line to a command and its options."""

import argparse
import importlib.metadata
from typing import Any, Literal, NoReturn

import metahebb
from metahebb.cli.flags import add_flags, add_run_flags, free_flags, toml_value
from metahebb.config import Probe
from metahebb.config.body import Kind
from metahebb.config.schema import settings
from metahebb.config.validation import choices
from metahebb.errors import InputError, unknown

type Command = Literal[
    "train",
    "resume",
    "eval",
    "render",
    "view",
    "export",
    "report",
    "study",
    "sweep",
    "demo",
    "list",
    "check",
]

_SPEC = "a preset, a TOML or MJCF file, a Gymnasium id, or file.py:ClassOrFactory"
_AGENT = "a run folder, an agent file, or `demo`"
_TRAIN_EXAMPLES = """

examples:
  metahebb train ant                          a preset; `metahebb list` has the rest
  metahebb train Hopper-v5 --seconds 120      any Gymnasium env, for two minutes
  metahebb train robot.xml --out runs/robot   your own MuJoCo robot
  metahebb train ant --policy.kind static     fixed weights, to compare with
  metahebb train mine.toml --seed 1           settings from a file"""
_SWEEP_EXAMPLES = """

examples:
  metahebb sweep demo --edit motor --target hip_1 hip_4 --values 0 0.25 0.5 1
  metahebb sweep studies/kinds --edit slope --values -10 0 10 --out slopes"""
_CHECK_EXAMPLES = """

examples:
  metahebb check env.py:MyEnv                 does it seed, and how fast is it?
  metahebb check robot.xml                    how does it stand, and what would simulate it?
  metahebb check ant --policy.hidden 128 64   how many genes, and how much memory?"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see `{self.prog} --help`")


def _parsers(*, show_all: bool = False) -> tuple[_Parser, dict[str, _Parser]]:
    root = _Parser(prog="metahebb", description=metahebb.__doc__)
    root.add_argument("--version", action="version", version=importlib.metadata.version("metahebb"))
    commands = root.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: Command, text: str, usage: str = "", examples: str = "") -> _Parser:
        return commands.add_parser(
            name,
            help=text,
            description=text + examples,
            usage=f"metahebb {name} {usage} [options]",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )

    train = command("train", "evolve an agent", "SPEC", _TRAIN_EXAMPLES)
    resume = command("resume", "continue or extend a run", "RUN")
    evaluate = command("eval", "score an agent or a study, in the stock env", "AGENT_OR_STUDY")
    render = command("render", "film an agent, with its weights beside it", "AGENT")
    view = command("view", "watch an agent live, and damage it with keys", "AGENT")
    export = command("export", "write an agent for use without metahebb", "AGENT --out FILE")
    report = command("report", "write an HTML page about runs or a study", "RUN_OR_STUDY ...")
    study = command("study", "run arms × seeds, and compare the arms", "FILE.toml")
    sweep = command(
        "sweep", "plot score against the dose of an edit", "AGENT_OR_STUDY", _SWEEP_EXAMPLES
    )
    command("demo", "score a packaged agent on seen and unseen bodies")
    command("list", "show the presets, policies and strategies")
    check = command(
        "check", "try an env in seconds, before training on it", "SPEC", _CHECK_EXAMPLES
    )

    for parser in (train, check):
        parser.add_argument("spec", metavar="SPEC", help=_SPEC)
        parser.add_argument("--help-all", action="help", help="show every setting and exit")
        parser.add_argument("--bodies", metavar="auto", help="add a standard set of damaged bodies")
        add_run_flags(parser, show_all=show_all)
    train.add_argument("--out", metavar="DIR", help="the run folder (default: new, under runs/)")
    resume.add_argument("run", metavar="RUN", help="a run folder")
    for budget in ("generations", "steps", "seconds"):
        resume.add_argument(f"--{budget}", metavar="TOTAL", type=toml_value, help="a new budget")
    for parser in (render, view, export):
        parser.add_argument("agent", metavar="AGENT", help=_AGENT)
    for parser in (evaluate, sweep):
        parser.add_argument("agent", metavar="AGENT_OR_STUDY", help=f"a study folder, {_AGENT}")
        parser.add_argument("--episodes", type=int, metavar="N", help="for each body")
    _add_doses(sweep)
    export.add_argument("--out", metavar="FILE", required=True, help="such as agent.jax")
    export.add_argument("--spec", dest="env", metavar="SPEC", help="one that names its rule")
    for parser in (evaluate, render, view):
        parser.add_argument(
            "--bodies", nargs="+", metavar="NAME", help="bodies, TOML files of new ones, or `auto`"
        )
    for parser in (evaluate, render, view, sweep):
        parser.add_argument("--seed", type=int, default=0, help="of the first episode")
        parser.add_argument("--spec", dest="env", metavar="SPEC", help="the env and rule to use")
    for parser in (evaluate, render, sweep):
        add_flags(parser.add_argument_group("probes"), settings(Probe, "probe."))
    formats = evaluate.add_mutually_exclusive_group()
    formats.add_argument("--json", action="store_true", help="print only JSON")
    formats.add_argument(
        "--csv", nargs="?", const="-", metavar="FILE", help="a row an episode (default: print them)"
    )
    render.add_argument("--out", metavar="FILE", help="an .mp4 or .gif (default: video.mp4)")
    render.add_argument("--size", type=int, default=320, help="of each view, in pixels")
    report.add_argument("folders", nargs="+", metavar="RUN_OR_STUDY")
    report.add_argument("--out", metavar="DIR", help="where to write (default: the first folder)")
    study.add_argument("file", metavar="FILE.toml")
    study.add_argument("--out", metavar="DIR", help="the study folder (default: studies/FILE)")
    for parser in (evaluate, render, view, study):
        parser.add_argument("--test", action="store_true", help="include the test bodies")
    for parser in (train, resume, evaluate, report, study, sweep):
        parser.add_argument("--workers", type=int, metavar="N", help="default: one for each core")
    for parser in (train, resume, study):
        parser.add_argument("--cluster", metavar="ADDRESS", help="use this Ray cluster's cores")
    return root, commands.choices


def _add_doses(sweep: _Parser) -> None:
    def target(word: str) -> str | int:
        return int(word) if word.isdecimal() else word

    add = sweep.add_argument
    add("--edit", required=True, metavar="KIND", help=", ".join(choices(Kind)))
    add(
        "--target",
        dest="targets",
        nargs="+",
        type=target,
        default=[],
        metavar="NAME",
        help="each in turn",
    )
    add("--values", nargs="+", type=float, default=[], metavar="X", help="the doses")
    add("--at", type=int, default=0, metavar="STEP", help="when it strikes (default: at birth)")
    add("--out", metavar="DIR", help="for sweep.csv and sweep.png (default: sweep)")


def _refuse_repeats(words: list[str], destinations: dict[str, str]) -> None:
    """argparse would keep the last value, and drop the first without a word."""
    given = set()
    for flag in (word.partition("=")[0] for word in words if word.startswith("--")):
        if (destination := destinations.get(flag, flag)) in given:
            raise InputError(f"{flag} is given twice")
        given.add(destination)


def parse(words: list[str]) -> tuple[Command, dict[str, Any]]:
    root, commands = _parsers(show_all="--help-all" in words)
    if words and not words[0].startswith("-") and words[0] not in commands:
        raise unknown("command", words[0], commands)
    known, rest = root.parse_known_args(words or ["--help"])
    options, extra = vars(known), free_flags(rest)
    name = options.pop("command") or root.error("a command is required")
    flags = {flag: each.dest for each in commands[name]._actions for flag in each.option_strings}
    _refuse_repeats(words, flags)
    for key in extra:
        if name not in ("train", "check") or "." not in key:
            raise unknown("option", f"--{key}", flags, most=0)
    if name in ("eval", "render", "sweep"):
        probe = [key for key in options if key.startswith("probe.")]
        options["probe"] = {key.removeprefix("probe."): options.pop(key) for key in probe}
    return name, options | extra
