from metahebb.output import tables


def test_names_stay_text_in_every_table():
    assert tables.to_csv([{"arm": "=1+1", "x": -2}]) == "arm,x\n'=1+1,-2\n"
    assert r"| a\|\<b\> [c]\(d) |" in tables.to_markdown([["h"], ["a|<b> [c](d)"]])
    assert r"\textbackslash{}input\{x\} 5\% \\" in tables.to_latex([["h"], [r"\input{x} 5%"]])
    assert "\x1b" not in tables.to_markdown([["a\x1b"]]) + tables.to_latex([["a\x1b"]])


def test_the_zero_action_score_is_shown_where_there_is_one():
    means = dict.fromkeys(["distance_mean", "distance_std", "return_std", "speed_mean"])
    body = means | {"split": "seen", "return_mean": 20, "steps_mean": 5, "failed": 0}
    older = [["body", "split", "return", "steps"], ["a", "seen", "20.0", "5"]]
    assert tables.score_rows({"bodies": {"a": body}}) == older
    body["zero_action"] = {"return": 11, "distance": None}
    assert dict(zip(*tables.score_rows({"bodies": {"a": body}}), strict=True)) == {
        **dict(zip(*older, strict=True)),
        "zero-action return": "11.0",
    }


def test_a_csv_has_the_columns_of_every_row():
    assert tables.to_csv([{"a": 1}, {"b": {"at": 2}}]) == 'a,b\n1,\n,"{""at"": 2}"\n'


def test_a_family_shows_its_mean_and_its_worst_body():
    bodies = {
        name: {"split": "test", "family": name[0], "distance_mean": None, "return_mean": score}
        for name, score in {"a1": 5, "a2": 1, "b1": 3, "b2": None}.items()
    }
    assert [row[2:] for row in tables.family_rows({"bodies": bodies})] == [
        ["bodies", "mean return", "worst", "in"],
        ["2", "3.00", "1.00", "a2"],
        ["2", "-", "-", "b2"],  # whose episodes all failed
    ]
