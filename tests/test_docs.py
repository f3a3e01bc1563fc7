import itertools
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import metahebb
from experiments import reference
from tests.helpers import ROOT, cli

FOLDERS = ".", "envs", "experiments", "results", "results/paper"
PAGES = [*(ROOT / folder / "README.md" for folder in FOLDERS), *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', re.M | re.S)


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [
        "bodies",
        "environments",
        "jax-envs",
        "libraries",
        "python",
        "robots",
        "studies",
        "training",
        "tutorial",
    ],
)
def test_the_examples_run(page, monkeypatch):
    monkeypatch.setenv("WANDB_MODE", "offline")
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    shutil.copytree(ROOT / "envs", "envs")
    examples = EXAMPLE.findall((ROOT / f"docs/{page}.md").read_text("utf-8"))
    assert examples
    for (language, title), blocks in itertools.groupby(examples, lambda each: each[:2]):
        text = "".join(block[2] for block in blocks)  # neighbours run as one, as in a notebook
        if title:
            Path(title).write_text(text)
        elif language == "python":
            subprocess.run([sys.executable, "-c", text], check=True)
        else:
            for line in text.splitlines():
                done = cli(*shlex.split(line)[1:])
                assert done.returncode == 0, done.stderr
    if page == "environments":  # standing still costs about 25, and more in the wind
        assert metahebb.Run("runs/slide").scores()["bodies"]["breezy"]["return_mean"] > -10
    if page == "tutorial":
        intact = [row for row in metahebb.rows("studies/oja") if row["body"] == "intact"]
        assert len(intact) == 12 and min(row["distance"] for row in intact) > 0.5
        assert Path("oja.png").exists()


def test_the_settings_page_is_current():
    assert reference.PAGE.read_text("utf-8") == reference.page()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+)[)#]", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
