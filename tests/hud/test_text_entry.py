"""A HudEntry edits a line of text in any script."""

import pytest

from engine import HudEntry, HudText
from engine.app.app import runtime_of


@pytest.fixture
def entry(game):
    game.focus = game.spawn(entry := HudEntry())
    return entry


def play(game, *steps):
    """Type each text in a list, and tap each key, with the modifiers before it."""
    for step in steps:
        if isinstance(step, list):
            game.input.type_text(*step)
        else:
            for report in game.input.press, game.input.release:
                for key in step.split("+"):
                    report(key)
    game.step()


@pytest.mark.parametrize(
    ("steps", "value"),
    [
        ([["ac"], "left", ["b"], "home", "delete", "end", ["d"]], "bcd"),
        ([["one two"], "lctrl+backspace", ["2"]], "one 2"),
        ([["abc"], "lshift+left", "lshift+left", "lctrl+x", "home", "lctrl+v"], "bca"),
        ([["abc"], "lcommand+a", "lcommand+c", "right", "lcommand+v"], "abcabc"),
        ([["abc"], "lctrl+a", ["x"], "lctrl+z"], "abc"),
        ([["a"], "lctrl+ralt+a", ["ą"]], "aą"),
        ([["한e\u0301👍🏽🇫🇷🇩🇪"], "backspace", "left", "backspace", "backspace"], "한🇫🇷"),
        ([["אב"], "right", ["ג"]], "אגב"),
        ([["{0} <b>%s\x00\ud800\r\n\\n"]], "{0} <b>%s \\n"),
        (["pad_a", "pad_down", "pad_right", "pad_down", "pad_right", "pad_x"], "Bb"),
    ],
)
def test_editing(game, entry, steps, value):
    play(game, *steps)
    assert entry.value == value


def test_typing_reaches_neither_keys_nor_text_of_the_game_until_enter(game, entry):
    log = []
    entry.on_change, entry.on_submit = log.append, lambda value: log.append(f"sent {value}")
    game.input.on_press("forward", lambda: log.append("walked"))
    game.input.press("w")
    play(game, ["w"], ["x"])
    assert (game.input.text, game.input.amount("forward")) == ("", 0)
    game.input.release("w")
    play(game, "enter", "w", ["w"])
    assert log == ["w", "wx", "sent wx", "walked"]
    assert (game.input.text, game.focus) == ("w", None)


def test_a_paste_is_one_line_and_stops_at_the_limit(game, entry):
    entry.limit, game.input.clipboard = 6, "ab\r\ncde\u0301fg" * 100_000
    play(game, "lctrl+v")
    assert entry.value == "ab cde\u0301"[:5]


@pytest.mark.parametrize("ratio", [1, 2])
def test_the_mouse_places_the_caret_and_selects(game, entry, rect, ratio):
    game.resize((640, 480), ratio)
    entry.value = "one two"
    x, y, *_ = rect(game.focus)
    width = rect(game.spawn(HudText("one ", "top")))[2]
    game.input.point_mouse(x + 15 + width, y + 20)
    game.input.press("mouse_left")
    game.step()
    game.input.point_mouse(x + 230, y + 20)
    game.input.release("mouse_left")
    play(game, ["2"])
    assert entry.value == "one 2"
    game.input.point_mouse(x + 25, y + 20)
    play(game, "mouse_left", "mouse_left", ["1"])
    assert entry.value == "1 2"
    game.input.point_mouse(1, 1)
    play(game, "mouse_left", ["x"])
    assert (entry.value, game.focus) == ("1 2", None)


def test_a_long_value_scrolls_to_show_the_caret(game, entry):
    def shown():
        quads = runtime_of(game).hud._quads
        return [it.part.source.text for it in quads if hasattr(it.part, "source")]

    play(game, ["start " + "middle " * 20 + "end"])
    assert shown()[0].endswith("middle end")
    play(game, "home")
    assert shown()[0].startswith("start middle")
    assert len(shown()[0]) < 30
