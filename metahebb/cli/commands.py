"""Run a command, and turn the way it ends into an exit status."""

import _thread
import atexit
import gc
import io
import json
import os
import signal
import sys
import threading
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn, assert_never

import metahebb
from metahebb.cli.parser import Command, parse
from metahebb.errors import InputError, RunError, printable
from metahebb.system.streams import divert_stdout
from metahebb.system.watchdog import watchdog


def _run(name: Command, options: dict[str, Any]) -> None:
    from metahebb.cli import printing
    from metahebb.output import display

    match name:
        case "train":
            metahebb.train(**options)
        case "resume":
            metahebb.resume(**options)
        case "study":
            metahebb.study(**options)
        case "eval" if (file := options.pop("csv")) is not None:
            del options["json"]
            printing.episodes(file, lambda: _evaluate(options))
        case "eval" if options.pop("json"):
            with divert_stdout() as out:
                out.write(f"{json.dumps(_evaluate(options), indent=2)}\n".encode())
        case "eval":
            printing.evaluation(_evaluate(options))
        case "sweep":
            metahebb.sweep(**options)
        case "render":
            display.say(f"Wrote {metahebb.render(**options)}")
        case "view":
            metahebb.view(**options)
        case "export":
            display.say(f"Wrote {metahebb.export(**options)}")
        case "report":
            display.say(f"Wrote {metahebb.report(*options.pop('folders'), **options)}")
        case "check":
            printing.findings(found := metahebb.check(**options))
            if found["robot"]:
                printing.robot(found["robot"], _picture(**options))
        case "demo":
            printing.demo(metahebb.evaluate("demo", printing.DEMO_BODIES))
        case "list":
            printing.catalogue()
        case _:
            assert_never(name)


def _evaluate(options: dict[str, Any]) -> Any:
    from metahebb.studies.agents import is_study

    agent = options.pop("agent")
    return (metahebb.evaluate_study if is_study(agent) else metahebb.evaluate)(agent, **options)


def _picture(spec: str, **settings: Any) -> str:
    """Save one of the start, and say where. A check is still worth having without it."""
    from metahebb.reports.start import save_start

    try:
        return f"A picture of the start: {save_start(spec, settings)}"
    except (RunError, OSError) as error:
        return f"No picture of the start: {error}"


def _interrupt(*_: object) -> NoReturn:
    raise KeyboardInterrupt


def _unraisable(report: Any) -> None:
    """An interrupt that lands in JAX's garbage-collection callback would be lost: send it again."""
    if report.exc_type is KeyboardInterrupt:
        threading.Timer(0.05, _thread.interrupt_main, [signal.SIGTERM]).start()
    else:
        sys.__unraisablehook__(report)


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns the exit status: 0 done, 1 failure, 2 bad input, 130 interrupted."""
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a pipe's encoding may lack a character
    signal.signal(signal.SIGTERM, _interrupt)  # a scheduler's way to say Ctrl-C
    watchdog.enabled = arguments is None  # only a process of its own may be ended
    atexit.register(gc.freeze)  # or Python spends most of a second on JAX's objects as it ends
    sys.unraisablehook = _unraisable
    warnings.formatwarning = lambda message, *_, **__: printable(f"warning: {message}\n")
    try:
        _run(*parse(list(sys.argv[1:] if arguments is None else arguments)))
    except (InputError, RunError, OSError, KeyboardInterrupt) as error:
        interrupted = isinstance(error, KeyboardInterrupt)
        lines = [
            "interrupted" if interrupted else f"error: {error}",
            *getattr(error, "__notes__", []),
        ]
        print(printable("\n".join(lines)), file=sys.stderr)
        wrong_path = PermissionError | NotADirectoryError | FileExistsError | FileNotFoundError
        return 130 if interrupted else 2 if isinstance(error, InputError | wrong_path) else 1
    return 0
