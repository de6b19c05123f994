"""Real key codes under real X11 layouts."""

import os
import subprocess

import pytest

KEY_CODES = {"q": 24, "w": 25, "a": 38, "semicolon": 47, "bracketleft": 34, "1": 10}
GAME = """
def setup(app):
    app.overlay.keys = False
    pressed, typed, names = [], [], ("forward", "a", "semicolon", "bracketleft", "1")
    app.on("update", lambda dt: pressed.extend(app.input.keys_pressed))
    app.on("update", lambda dt: typed.extend(app.input.text))
    labels = lambda: " ".join(map(app.input.label, names))
    Reporter(app, lambda app: dict(
        pressed=pressed, typed="".join(typed), labels=labels(), held=app.input.held("1")
    ))
"""


@pytest.fixture
def set_layout(display):
    def set_layout(layout):
        subprocess.run(["setxkbmap", layout], env=os.environ | {"DISPLAY": display}, check=True)

    yield set_layout
    set_layout("us")


def test_keys_go_by_position_and_text_and_labels_by_the_layout(launch, set_layout, tmp_path):
    (compose := tmp_path / "compose").write_text("<dead_circumflex> <a> : acircumflex\n")
    player = launch(GAME, size=(64, 64), LC_ALL="C.UTF-8", XCOMPOSEFILE=str(compose))
    player.do("key 65")  # the server takes a new layout only once xdotool's keyboard is in use

    def strike(*names):
        before = player.state()
        after = player.do("key " + " ".join(str(KEY_CODES[name]) for name in names))
        assert after["pressed"][len(before["pressed"]) :] == list(names)
        return after["typed"][len(before["typed"]) :], after["labels"]

    for layout, typed, labels in [
        ("ru", "цфж1", "Ц Ф Ж Х 1"),  # noqa: RUF001
        ("kr", "wa;1", "W A ; [ 1"),
        ("fr", "zqm&", "Z Q M ^ 1"),
    ]:
        set_layout(layout)
        assert strike("w", "a", "semicolon", "1") == (typed, labels)
    assert strike("bracketleft", "q")[0] == "â"  # a dead key

    # Shift changes a key's keysym between its press and its release.
    assert player.do("keydown 10 keydown 50")["held"]
    assert not player.do("keyup 10 keyup 50")["held"]

    set_layout("us,ru")
    second = player.do("key Cyrillic_tse")  # xdotool switches to the second layout for it
    assert (second["pressed"][-1], second["typed"][-1]) == ("w", "ц")
