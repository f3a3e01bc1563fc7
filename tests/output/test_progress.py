import pytest

import metahebb
from tests.helpers import toy


@pytest.mark.slow
def test_forced_colour_draws_no_bar(monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    metahebb.train(toy("Target"), generations=1, workers=1, search={"population": 4})
    shown = capsys.readouterr().out
    assert "generation 1" in shown and "\r" not in shown
