import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import metahebb
from experiments.paper import table
from experiments.paper.__main__ import main
from experiments.paper.scoring import FIRST_SEED
from experiments.paper.training import TOY_NOTE
from experiments.publishing import published_runs, read_rows
from metahebb.config.specs import load_config
from metahebb.output import plots, tables
from metahebb.policy.mirror import Mirror
from metahebb.spaces import Spaces
from metahebb.studies.study_file import read_study
from tests.helpers import ROOT

PAPER = ROOT / "experiments/paper"
WITHOUT_BULLET = (
    "import sys; sys.modules['pybullet'] = None\n"
    "from experiments.paper.__main__ import main; sys.exit(main(sys.argv[1:]))"
)


@pytest.mark.slow
def test_the_quick_pipeline_is_marked_and_redraws_without_bullet():
    pytest.importorskip("pybullet", reason='needs pip install ".[bullet]"')
    folder = Path("toy").resolve()
    assert main(["--quick", "--out", "toy"]) == 0
    assert TOY_NOTE in (folder / "table1.md").read_text("utf-8")
    runs = Path("studies/paper-quick-runs")
    scores = metahebb.evaluate(
        runs / "table1/plastic/seed-0", "front-left", episodes=2, seed=FIRST_SEED, test=True
    )
    expected = [episode["return"] for episode in scores["bodies"]["front-left"]["episodes"]]
    assert table.read(folder)["plastic"][0]["front-left"] == pytest.approx(expected, abs=0.05)
    last = read_rows(folder / "along.csv")[-1]
    agent = runs / "quadruped/paper-rule/seed-0"
    scores = metahebb.evaluate(agent, "front-left", episodes=5, seed=FIRST_SEED, test=True)
    assert float(last["front-left"]) == round(scores["bodies"]["front-left"]["return_mean"], 1)
    assert main(["--quick", "--out", "toy", "--arms", "plastik"]) == 2
    assert main(["--retrain", "--out", "toy"]) == 2

    agent = folder / "table1/plastic/seed-0/agent.npz"
    agent.rename("aside")
    assert main(["--rescore", "--out", "toy"]) == 2
    Path("aside").rename(agent)

    figures = {file: file.read_bytes() for file in folder.glob("figures/*.png")}
    assert {int(file.name[:2]) for file in figures} == set(range(1, 11))
    for file in figures:
        file.unlink()
    subprocess.run([sys.executable, "-c", WITHOUT_BULLET, "--out", folder], cwd=ROOT, check=True)
    assert {file: file.read_bytes() for file in figures} == figures


def test_the_best_seed_is_chosen_without_the_unseen_body():
    seeds = {
        seed: dict(zip(table.BODIES, np.add.outer([seen, seen, unseen], [-1, 1]), strict=True))
        for seed, (seen, unseen) in enumerate([(2000, 0), (100, 9000), (500, 50)])
    }
    assert [row[1:3] for row in table.rows({"arm": seeds})[3:]] == [
        ["0 (best)", "2,000 ± 1 (100%)"],
        ["2 (median)", "500 ± 1 (100%)"],
        ["1", "100 ± 1 (50%)"],
    ]


@pytest.mark.parametrize(
    ("file", "arm", "rate", "hidden"),
    [
        ("ablations", "ABCD-eta", 0.07, (16,)),  # scaled to a smaller population
        ("studies/quadruped", "paper-rule", 0.2, (128, 64)),
        ("studies/car", "hebbian", 0.2, (128, 64)),
    ],
)
def test_each_study_of_the_papers_recipe_has_the_same_one(file, arm, rate, hidden):
    paper, found = load_config("ant-paper"), read_study(PAPER / f"{file}.toml")[arm][0]
    assert replace(found.policy, bound="none") == replace(paper.policy, hidden=hidden)
    assert replace(found.search, population=500, learning_rate=0.2) == paper.search
    assert found.search.learning_rate == rate


def test_the_full_study_has_the_papers_budget_episodes_and_random_numbers():
    (rule, *others), (static, *_) = read_study(PAPER / "studies/quadruped.toml").values()
    task = rule.task
    assert (len(others), rule.generations, rule.steps) == (4, 500, None)
    assert (task.episode_steps, task.first_steps, task.shared_seeds) == (960, None, False)
    assert (task.fences, task.training_kwargs, task.kwargs) == ((), {}, {"stale": True})
    assert (static.task, replace(static.search, spread=1)) == (task, rule.search)


def test_our_arms_differ_only_in_their_policies():
    first, *others = (runs[0] for runs in read_study(PAPER / "table1.toml").values())
    assert [replace(other, policy=first.policy) for other in others] == [first] * 3


def test_the_quadrupeds_symmetry_is_pybullets():
    pytest.importorskip("pybullet", reason='needs pip install ".[bullet]"')
    spec = ROOT / "envs/quadruped/quadruped.toml"
    with metahebb.make_env(spec) as one, metahebb.make_env(spec) as other:
        spaces = Spaces(one.observation_space, one.action_space)
        mirror = Mirror(load_config(spec).policy.symmetry, spaces)
        for env in one, other:
            env.reset(seed=0)
            for joint in env.unwrapped.stock.robot.ordered_joints[::2]:
                joint.reset_current_position(0, 0)  # the hips, which start at random
        action = np.float32([0.9, -0.8, 0.3, 0.2, -0.5, 0.9, 0.4, 0.1])
        for _ in range(8):
            seen, image = one.step(action)[0], other.step(mirror.outputs(action))[0]
    # Bullet's solver takes the legs in turn, so its physics is only nearly symmetric.
    errors, sizes = (abs(mirror.features(seen) - each)[:24] for each in (image, seen))
    assert errors.max() < 0.1 * sizes.max()


def test_the_classroom_study_is_a_part_of_the_full_one():
    full = read_study(ROOT / "experiments/generalisation/arms.toml")
    assert read_study(PAPER / "studies/classroom.toml") == {
        arm: [replace(run, task=replace(run.task, simulator="cpu")) for run in full[arm][:3]]
        for arm in ("plastic", "static")
    }


def test_the_results_page_shows_the_committed_episodes():
    folder = ROOT / "results/paper"
    arms = table.read(folder)
    for arm, seeds in arms.items():
        agents = (folder / "table1" / arm).glob("seed-*/agent.npz")
        assert {f"seed-{seed}" for seed in seeds} == {agent.parent.name for agent in agents}
        assert {len(cell) for own in seeds.values() for cell in own.values()} == {
            table.episodes(arm)
        }
    assert tables.to_markdown(table.medians(arms)) in (folder / "README.md").read_text("utf-8")
    assert tables.to_markdown(table.rows(arms)) == (folder / "table1.md").read_text("utf-8")


def test_each_body_has_its_own_median():
    means = [(1, 50, 7), (2000, 40, 8), (3, 60, 9)]
    seeds = {
        k: {b: [x - 1, x + 1] for b, x in zip(table.BODIES, own, strict=True)}
        for k, own in enumerate(means)
    }
    expected = ["arm", "3", "3 (1 to 2,000)", "50 (40 to 60)", "8 (7 to 9)"]
    assert table.medians({"arm": seeds})[-1] == expected


def test_a_smoothed_curve_is_the_mean_of_its_neighbours():
    run = published_runs(ROOT / "results/paper/table1")["plastic"][0]
    fitness = [row["fitness_mean"] for row in run.metrics]
    plain, smooth = (plots.learning_curves({"": run}, n).axes[0].lines[0] for n in (1, 5))
    assert plain.get_ydata() == pytest.approx(fitness)
    assert smooth.get_ydata()[2:-2] == pytest.approx(np.convolve(fitness, [0.2] * 5, "valid"))
