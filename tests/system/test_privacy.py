from pathlib import Path

import pytest

from metahebb.system.privacy import seems_private
from tests.runs.projects import write


@pytest.mark.parametrize(
    ("name", "text", "private"),
    [
        ("levels/1.txt", "#..#", False),
        ("keyboard.py", "token = next_token(text)", False),
        (".aws/config", "", True),
        ("Credentials.json", "", True),
        ("server.pem", "", True),
        ("site.yaml", "wandb_api_key: 0123abcd\r\n", True),
        ("site.json", '{"password": "hunter2"}', True),
        ("site.py", 'URL = "postgres://me:hunter2@db/x"', True),
    ],
)
def test_a_file_is_judged_by_its_name_and_text_and_not_by_its_projects(name, text, private):
    project = Path.cwd() / "private"
    write({project / name: text})
    assert seems_private(project / name, project) == private
