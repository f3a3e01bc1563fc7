import io

import pandas as pd
import pytest

import metahebb
from metahebb.cli import main
from tests.helpers import cli


def test_pandas_takes_a_runs_rows_as_they_are(ant_run):
    means = pd.DataFrame(metahebb.rows(ant_run)).groupby("body")["distance"].mean()
    wanted = {name: body["distance_mean"] for name, body in ant_run.scores()["bodies"].items()}
    assert means.to_dict() == pytest.approx(wanted)
    with pytest.raises(metahebb.InputError, match="neither a study nor a run"):
        metahebb.rows(".")


def test_a_rescored_study_has_its_arms_and_seeds(ant_run):
    found = metahebb.rows({"arms": {"plastic": {7: ant_run.scores()}}})
    assert found == [{"arm": "plastic", "seed": 7} | row for row in metahebb.rows(ant_run)]


@pytest.mark.slow
def test_eval_prints_or_writes_the_same_rows(ant_run):
    words = ["eval", str(ant_run.path), "--bodies", "intact", "heavy", "--csv"]
    printed = pd.read_csv(io.StringIO(cli(*words).stdout))
    stored = pd.DataFrame(metahebb.rows(ant_run)).query("body in ['intact', 'heavy']")
    pd.testing.assert_frame_equal(printed, stored.reset_index(drop=True))
    assert main([*words, "out/scores.csv"]) == 0
    pd.testing.assert_frame_equal(pd.read_csv("out/scores.csv"), printed)
    assert main([*words, str(ant_run.agent_file)]) == 2
