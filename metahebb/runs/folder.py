"""The run folder."""

import csv
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypedDict, cast

import filelock

from metahebb.config import Config
from metahebb.config.paths import moved, portable
from metahebb.config.specs import read_stored
from metahebb.config.stored import FORMAT_VERSION, stored_toml
from metahebb.config.validation import validate
from metahebb.errors import InputError
from metahebb.runs.formats import open_container, save_container, settings_in
from metahebb.runs.metadata import describe_run, differences
from metahebb.runs.user_files import keep_files
from metahebb.system.files import PARTIAL, read_json, write_json, write_text
from metahebb.system.manifest import Manifest

METRICS = (
    "generation",
    "env_steps",
    "seconds",
    "fitness_mean",
    "fitness_best",
    "failed",
    "episode_steps",
    "sigma",
    "agent_return",
    "agent_distance",
)
_LOCK = ".lock"
# Marks a folder whose creation was cut short, and which therefore holds nothing of value.
_UNBORN = ".creating"

type Row = dict[str, Any]  # of METRICS
type BodyScores = dict[str, Any]  # docs/files.md lists its keys


class Evaluation(TypedDict):
    """What `eval --json` prints."""

    generation: int
    probe: dict[str, object] | None
    bodies: dict[str, BodyScores]


class Busy(InputError):
    """Another process is writing the run."""


class Run(os.PathLike[str]):
    """A run folder. It can be passed wherever a path can."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.config_file = self.path / "config.toml"
        self.meta_file = self.path / "meta.json"
        self.metrics_file = self.path / "metrics.csv"
        self.checkpoint_file = self.path / "checkpoint.npz"
        self.agent_file = self.path / "agent.npz"
        self.scores_file = self.path / "evaluation.json"
        self.test_scores_file = self.path / "evaluation-test.json"
        self.curve_file = self.path / "curve.png"

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r})"

    @property
    def exists(self) -> bool:
        return self.config_file.is_file()

    @property
    def config(self) -> Config:
        """Its settings, with each of the user's files where it is now to be opened."""
        return moved(self.stored_config, Manifest.open(self.path).located)

    @property
    def stored_config(self) -> Config:
        if not self.exists:
            raise InputError(f"{self.path} is not a run folder: it has no config.toml")
        return validate(Config, read_stored(self.config_file), str(self.config_file))

    def as_stored(self, config: Config) -> Config:
        return moved(config, Manifest.read(self.path).stored)

    @property
    def metrics(self) -> list[Row]:
        """One dict a generation. A value that was not measured is None."""
        return [self._parse(line) for line in csv.DictReader(self._metric_lines())]

    def scores(self, *, test: bool = False) -> Evaluation | None:
        """The closing evaluation, as `eval --json` gives it; None if the run has not finished."""
        file = self.test_scores_file if test else self.scores_file
        return cast(Evaluation, read_json(file)) if file.exists() else None

    def forget_scores(self) -> None:
        """Move the closing scores out of the way of a longer run, with the agent that has them."""
        files = [file for file in (self.test_scores_file, self.scores_file) if file.exists()]
        if not files:
            return
        folder = self.path / "earlier" / f"generation-{read_json(files[-1]).get('generation')}"
        folder.mkdir(parents=True, exist_ok=True)
        with open_container(self.agent_file, "agent") as (header, arrays):
            header["config"] = portable(settings_in(header, self.agent_file), folder.resolve())
        header["format_version"] = FORMAT_VERSION
        save_container(folder / self.agent_file.name, "agent", header, arrays)
        for file in files:
            file.replace(folder / file.name)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the only writer. The system frees the lock when the process ends, however it ends."""
        lock = filelock.FileLock(self.path / _LOCK)
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            raise Busy(f"{self.path} is being written by another process") from None
        try:
            for leftover in self.path.glob(f".*{PARTIAL}"):
                leftover.unlink()
            yield
        finally:
            lock.release()

    @property
    def vacant(self) -> bool:
        if not self.path.is_dir():
            return not self.path.exists()
        names = {entry.name for entry in self.path.iterdir()}
        return names <= {_LOCK} or (_UNBORN in names and not self.exists)

    def require_vacant(self) -> None:
        if self.exists:
            raise InputError(
                f"{self.path} already holds a run; continue it with `metahebb resume`, "
                "or choose another --out"
            )
        if not self.vacant:
            raise InputError(f"{self.path} exists and is not an empty folder; choose another --out")

    def create(self, config: Config, files: Mapping[Path, str], simulator: str) -> None:
        """Note and copy the user's files, then write the config, which makes the folder a run."""
        self.require_vacant()
        (self.path / _UNBORN).touch()
        write_json(self.meta_file, describe_run(simulator))
        keep_files(self.path, config, files)
        if config.start is not None:
            start = shutil.copyfile(config.start, self.path.resolve() / "start.npz")
            config = replace(config, start=str(start))
        self.keep_metrics(0)
        self.write_config(config)
        (self.path / _UNBORN).unlink()

    def write_config(self, config: Config) -> None:
        write_text(self.config_file, stored_toml(self.as_stored(config), self.path.resolve()))

    @property
    def began_on_kernel(self) -> bool:
        return read_json(self.meta_file).get("simulator") in ("kernel", "jax")

    def note_changes(self, simulator: str) -> list[str]:
        """Record a library or simulator that has changed since the run last trained; name it."""
        meta, now = read_json(self.meta_file), describe_run(simulator)
        changed = differences([meta, *meta.get("resumed", [])][-1], now)
        if changed:
            write_json(self.meta_file, meta | {"resumed": [*meta.get("resumed", []), now]})
        return changed

    def keep_metrics(self, generations: int) -> None:
        """Drop the rows that a killed process wrote after its last checkpoint."""
        lines = self._metric_lines()[1:] if generations else []
        if len(lines) < generations:
            raise InputError(
                f"{self.metrics_file} is damaged: it has {len(lines)} rows, "
                f"and the checkpoint has {generations} generations"
            )
        write_text(self.metrics_file, "\n".join([",".join(METRICS), *lines[:generations], ""]))

    def append_metrics(self, row: Row) -> None:
        with self.metrics_file.open("a", newline="", encoding="utf-8") as file:
            csv.DictWriter(file, METRICS, lineterminator="\n").writerow(row)

    def sync_metrics(self) -> None:
        with self.metrics_file.open("ab") as file:
            os.fsync(file.fileno())

    def _metric_lines(self) -> list[str]:
        try:
            text = self.metrics_file.read_text(encoding="utf-8-sig")
        except FileNotFoundError, UnicodeDecodeError:
            raise InputError(f"{self.metrics_file} is missing or damaged") from None
        return text.split("\n")[:-1]  # a last line without its newline was cut short

    def _parse(self, line: dict[str, str]) -> Row:
        whole = ("generation", "env_steps", "failed", "episode_steps")
        try:
            return {
                name: (int if name in whole else float)(line[name]) if line[name] != "" else None
                for name in METRICS
            }
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{self.metrics_file} is damaged: {error}") from None


def claim_folder(name: str) -> Path:
    """Make runs/NAME, or runs/NAME-2 and so on if that is taken, even by a process just ahead."""
    Path("runs").mkdir(exist_ok=True)
    path, number = Path("runs", name), 1
    while True:
        try:
            path.mkdir()
            return path
        except FileExistsError:
            number += 1
            path = Path("runs", f"{name}-{number}")
