"""The agents of a finished study, and a scorer for each."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from metahebb.config import Probe
from metahebb.config.specs import Spec
from metahebb.errors import InputError
from metahebb.output.display import say
from metahebb.policy.plasticity import Rule
from metahebb.runs.folder import Run
from metahebb.scoring.probe_checks import UnfitProbe
from metahebb.scoring.requests import Bodies, make_scorer
from metahebb.scoring.scorer import Scorer
from metahebb.studies.comparison import INDEX, Comparison

_AGENTS = "*/seed-*/agent.npz"


def is_study(path: object) -> bool:
    """A study's folder, or any that has agents laid out as in one."""
    if not isinstance(path, str | os.PathLike) or Run(path).exists:
        return False
    return Path(path, INDEX).is_file() or any(Path(path).glob(_AGENTS))


class Member(NamedTuple):
    arm: str
    seed: int
    scorer: Scorer
    bodies: list[str]


class StudyAgents:
    """Those that the study's own table counts."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        if not is_study(folder):
            raise InputError(f"{folder} is no study folder: it has no {INDEX}, and no {_AGENTS}")
        self.unfinished: list[str] = []
        self.extended: tuple[str, ...] = ()
        self.unprobed: dict[str, UnfitProbe] = {}  # the arms whose policy cannot take the probe
        if Path(folder, INDEX).is_file():
            found = Comparison(Path(folder), test=False)
            self.unfinished, self.extended = found.unfinished, found.extended
            homes = [run.path for runs in found.runs.values() for run in runs]
        else:
            homes = [file.parent for file in Path(folder).glob(_AGENTS)]
            homes = [home for home in homes if home.name.removeprefix("seed-").isdecimal()]
            homes.sort(key=lambda home: (home.parent.name, _seed(home)))
        if not homes:
            raise InputError(f"the study {folder} has no finished run yet")
        self._homes = homes

    def members(
        self,
        bodies: Bodies | None,
        *,
        test: bool,
        probe: Probe,
        env: Spec | None,
        rule: Rule | None,
        quiet: bool,
    ) -> Iterator[Member]:
        """One at a time, since each run may have its own copy of the user's code."""
        for count, home in enumerate(self._homes, 1):
            if (arm := home.parent.name) in self.unprobed:
                continue
            try:
                scorer, names = make_scorer(
                    home, bodies, test=test, probe=probe, env=env, rule=rule
                )
            except UnfitProbe as error:
                self.unprobed[arm] = error
                continue
            except InputError as error:
                raise InputError(f"{home}: {error}") from None
            if not quiet:
                say(f"Scoring {arm}/{home.name} ({count} of {len(self._homes)})")
            yield Member(arm, _seed(home), scorer, names)
        if len(self.unprobed) == len({home.parent for home in self._homes}):
            raise self.unprobed.popitem()[1]

    def note(self) -> str:
        return "".join(f" {arm} is left out: {error}." for arm, error in self.unprobed.items())


def _seed(home: Path) -> int:
    return int(home.name.removeprefix("seed-"))
