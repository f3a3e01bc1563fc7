from metahebb.errors import unknown
from metahebb.output import display


def test_control_characters_are_shown_and_not_obeyed(capsys):
    name = "[red]前\x1b[2J\x9b\r\u202e\n"
    display.table([[name], [name]])
    display.say(name)
    shown = capsys.readouterr().out + str(unknown("body", name, [name]))
    assert shown.count(r"[red]前\x1b[2J\x9b\r\u202e") == 6
    assert shown.replace("\n", "").isprintable()
