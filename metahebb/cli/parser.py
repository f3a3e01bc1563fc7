"""From the words of a command line to a command and its options."""

import argparse
import importlib.metadata
from typing import Any, NoReturn

import metahebb
from metahebb.cli.flags import add_flags, free_flags, toml_value
from metahebb.config import Config, Probe
from metahebb.errors import InputError, unknown

_SPEC = "a preset, a TOML or MJCF file, a Gymnasium id, or file.py:ClassOrFactory"
_AGENT = "a run folder, an agent file, or `demo`"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see `{self.prog} --help`")


def _parsers() -> tuple[_Parser, dict[str, _Parser]]:
    root = _Parser(prog="metahebb", description=metahebb.__doc__)
    root.add_argument("--version", action="version", version=importlib.metadata.version("metahebb"))
    commands = root.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, text: str, usage: str = "") -> Any:
        usage = f"metahebb {name} {usage} [options]"
        return commands.add_parser(
            name, help=text, description=text, usage=usage, allow_abbrev=False
        )

    train = command("train", "evolve an agent", "SPEC")
    resume = command("resume", "continue or extend a run", "RUN")
    evaluate = command("eval", "score an agent on its bodies, in the stock env", "AGENT")
    render = command("render", "film an agent, with its weights beside it", "AGENT")
    report = command("report", "write an HTML page about runs or a study", "RUN_OR_STUDY ...")
    study = command("study", "run arms × seeds, and compare the arms", "FILE.toml")
    command("demo", "score a packaged agent on seen and unseen bodies")
    command("list", "show the presets, policies and strategies")
    check = command("check", "try an env in seconds, before training on it", "SPEC")

    for parser in (train, check):
        parser.add_argument("spec", metavar="SPEC", help=_SPEC)
        add_flags(parser, Config)
    train.add_argument("--out", metavar="DIR", help="the run folder (default: new, under runs/)")
    resume.add_argument("run", metavar="RUN", help="a run folder")
    for budget in ("generations", "steps", "seconds"):
        resume.add_argument(f"--{budget}", metavar="TOTAL", type=toml_value, help="a new budget")
    for parser in (evaluate, render):
        parser.add_argument("agent", metavar="AGENT", help=_AGENT)
        parser.add_argument(
            "--bodies", nargs="+", metavar="NAME", help="names of bodies, or TOML files of new ones"
        )
        parser.add_argument("--seed", type=int, default=0, help="of the first episode")
        parser.add_argument("--spec", dest="env", metavar="SPEC", help="the env and rule to use")
        add_flags(parser, Probe, "probe.")
    evaluate.add_argument("--episodes", type=int, metavar="N", help="for each body")
    evaluate.add_argument("--json", action="store_true", help="print only JSON")
    render.add_argument("--out", metavar="FILE", help="an .mp4 or .gif (default: video.mp4)")
    render.add_argument("--size", type=int, default=320, help="of each view, in pixels")
    report.add_argument("folders", nargs="+", metavar="RUN_OR_STUDY")
    report.add_argument("--out", metavar="DIR", help="where to write (default: the first folder)")
    study.add_argument("file", metavar="FILE.toml")
    study.add_argument("--out", metavar="DIR", help="the study folder (default: studies/FILE)")
    for parser in (evaluate, render, study):
        parser.add_argument("--test", action="store_true", help="include the test bodies")
    for parser in (train, resume, evaluate, report, study):
        parser.add_argument("--workers", type=int, metavar="N", help="default: one for each core")
    for parser in (train, resume, study):
        parser.add_argument("--cluster", metavar="ADDRESS", help="use this Ray cluster's cores")
    return root, commands.choices


def parse(words: list[str]) -> tuple[str, dict[str, Any]]:
    root, commands = _parsers()
    if words and not words[0].startswith("-") and words[0] not in commands:
        raise unknown("command", words[0], commands)
    known, rest = root.parse_known_args(words or ["--help"])
    options, extra = vars(known), free_flags(rest)
    name = options.pop("command") or root.error("a command is required")
    flags = [flag for action in commands[name]._actions for flag in action.option_strings]
    for key in extra:
        if name not in ("train", "check") or "." not in key:
            raise unknown("option", f"--{key}", flags, most=0)
    if name in ("eval", "render"):
        probe = [key for key in options if key.startswith("probe.")]
        options["probe"] = {key.removeprefix("probe."): options.pop(key) for key in probe}
    return name, options | extra
