import pytest

from metahebb.config import Body, Edit, TaskConfig
from metahebb.scoring.splits import shown_split

HEAVY = Body("seen", (Edit("mass", None, 2),))
TRAINED = TaskConfig("Ant-v5", {"xml_file": "/run/a.xml"}, bodies={"heavy": HEAVY})


@pytest.mark.parametrize(
    ("env", "file", "body", "split"),
    [
        ("Ant-v5", "/moved/a.xml", HEAVY, "seen"),
        ("Ant-v5", "/run/a.xml", Body("seen"), "validation"),
        ("Ant-v5", "/run/b.xml", HEAVY, "validation"),
        ("Ant-v4", "/run/a.xml", HEAVY, "validation"),
        ("Ant-v5", "/run/a.xml", Body("test"), "test"),
    ],
)
def test_only_a_body_that_training_met_is_seen(env, file, body, split):
    scored = TaskConfig(env, {"xml_file": file}, bodies={"heavy": body})
    assert shown_split(TRAINED, scored, "heavy") == split


@pytest.mark.parametrize(("steps", "split"), [(30, "validation"), (31, "seen")])
def test_a_body_is_not_seen_if_training_ended_before_its_edit(steps, split):
    late = Body("seen", (Edit("motor", None, 0, at=30),))
    task = TaskConfig("Ant-v5", bodies={"late": late}, episode_steps=steps)
    assert shown_split(task, task.for_scoring(), "late") == split
