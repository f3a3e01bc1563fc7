from pathlib import Path

import pytest

import metahebb


@pytest.mark.parametrize("bodies", [["a.toml", "b.toml"], ["intact", "intact"]])
def test_a_body_given_twice_is_refused(bodies):
    for name, factor in (("a", 2), ("b", 3)):
        Path(f"{name}.toml").write_text(f"bodies.x.edits = [{{kind = 'mass', value = {factor}}}]")
    with pytest.raises(metahebb.InputError, match="is given twice"):
        metahebb.evaluate("demo", bodies)
