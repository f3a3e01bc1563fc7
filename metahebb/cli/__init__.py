"""The command line: parse, call the Python API, print."""

from metahebb.cli.commands import main

__all__ = ["main"]
