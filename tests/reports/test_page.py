import re
import shutil
from pathlib import Path

import pytest

import metahebb


@pytest.mark.slow
def test_a_report_is_self_contained_and_names_stay_text(ant_run):
    hostile = "_$x^$ & 'so' on"
    shutil.copytree(ant_run, hostile)
    with Path(hostile, "config.toml").open("a") as file:
        file.write("# <script>alert(1)</script>\n")
    page = metahebb.report(hostile, ant_run, workers=1).read_text()
    assert "_$x^$ &amp; &#39;so&#39; on" in page and "<script" not in page
    assert re.findall(r'(?:src|href)="(.{14})', page) == ["data:image/png"] * 5
    assert "<th>zero-action return</th>" in page
    stems = ["coefficients", "freeze", "learning", "pca", "weights"]
    found = sorted(path.name for path in Path(hostile, "figures").iterdir())
    assert found == [f"{stem}.{kind}" for stem in stems for kind in ("pdf", "png")]
