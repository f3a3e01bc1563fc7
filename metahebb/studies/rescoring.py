"""Score a finished study again, on other bodies or under a probe."""

import os
from dataclasses import replace
from typing import TypedDict

from metahebb.config import Config
from metahebb.config.specs import Spec
from metahebb.parallel.workers import Workers
from metahebb.policy.plasticity import Rule
from metahebb.runs.folder import Evaluation
from metahebb.scoring.evaluation import summarise, summarise_defaults
from metahebb.scoring.requests import Bodies, ProbeLike, as_probe
from metahebb.studies.agents import StudyAgents
from metahebb.studies.comparison import Comparison


class StudyEvaluation(TypedDict):
    """What `eval STUDY --json` prints. The tables are rows of text, under a header."""

    arms: dict[str, dict[int, Evaluation]]
    table: list[list[str]]
    bodies: list[list[str]]
    caption: str


def evaluate_study(
    study: str | os.PathLike[str],
    bodies: Bodies | None = None,
    *,
    episodes: int | None = None,
    seed: int = 0,
    test: bool = False,
    probe: ProbeLike = None,
    env: Spec | None = None,
    rule: Rule | None = None,
    workers: int | None = None,
    quiet: bool = False,
) -> StudyEvaluation:
    """`evaluate` for each agent of a study's folder, and the study's table of those scores.

    Nothing is written. An arm whose policy cannot take the probe is left out.
    """
    agents, probe = StudyAgents(study), as_probe(probe)
    arms: dict[str, dict[int, Evaluation]] = {}
    configs: dict[str, Config] = {}
    with Workers(workers) as pool:
        members = agents.members(bodies, test=test, probe=probe, env=env, rule=rule, quiet=quiet)
        for arm, number, scorer, names in members:
            # Zero actions score the same for each seed of an arm.
            first = next(iter(arms.setdefault(arm, {}).values()), None)
            options = episodes, seed, probe, pool
            if bodies:
                scores = summarise(scorer, names, *options, baseline=not first)
            else:
                scores = summarise_defaults(scorer, *options, test=test, baseline=not first)
            for name, body in first["bodies"].items() if first else ():
                scores["bodies"].get(name, {})["zero_action"] = body["zero_action"]
            arms[arm][number], trained = scores, scorer.agent.config
            configs[arm] = replace(trained, task=replace(scorer.task, fitness=trained.task.fitness))
    found = _Rescored(agents, arms, configs)
    caption = found.caption() + agents.note()
    return {"arms": arms, "table": found.rows(), "bodies": found.body_rows(), "caption": caption}


class _Rescored(Comparison):
    def __init__(
        self,
        agents: StudyAgents,
        arms: dict[str, dict[int, Evaluation]],
        configs: dict[str, Config],
    ) -> None:
        self.unfinished, self.extended, self._configs = agents.unfinished, agents.extended, configs
        self.scores = {
            arm: {seed: scores["bodies"] for seed, scores in seeds.items()}
            for arm, seeds in arms.items()
        }
