"""A key's name is its position, and its label comes from the player's layout."""

import pytest

from engine.core.key_labels import US_CHARACTERS, shortcut_letter
from engine.render.overlay import texts
from engine.testing import MockGL, PuppetApp

AZERTY = {"q": "a", "w": "z", "a": "q", "z": "w", "semicolon": "m", "m": ","}


def use_layout(app, characters):
    for key, character in characters.items():
        app.input.label_key(key, character)


def test_keys_and_actions_have_the_layouts_labels(app):
    use_layout(app, AZERTY | {"minus": "ß", "f": "ф"})
    app.input.bind("use", "pad_x", "q")
    app.input.bind("unbound")
    names = "w", "forward", "use", "m", "minus", "flashlight", "1", "sprint", "pad_a", "unbound"
    labels = ["Z", "Z", "A", ",", "ß", "Ф", "1", "Shift", "Pad A", ""]
    assert [app.input.label(name) for name in names] == labels


def test_the_list_of_keys_shows_them(app):
    use_layout(app, AZERTY)
    rows = texts.key_rows(
        app._runtime.controls, walking=True, flying=False, jumping=False, flashlight=False
    )
    assert ("Z Q S D, arrows", "move") in rows


@pytest.mark.parametrize(
    ("layout", "key", "letter"),
    [
        (AZERTY, "w", "z"),
        (AZERTY, "semicolon", "m"),
        (AZERTY, "m", None),
        ({"z": "я"}, "z", "z"),
        ({}, "delete", None),
    ],
)
def test_a_shortcut_follows_the_latin_letter_or_else_the_position(layout, key, letter):
    assert shortcut_letter(key, US_CHARACTERS | layout) == letter


def test_a_recording_keeps_the_layout(game, tmp_path):
    game.input.label_key("w", "z")
    recording = game.record()
    game.input.label_key("a", "ф")
    game.step()
    recording.save(tmp_path / "run.json")
    with PuppetApp(gl=MockGL(record=False)) as again:
        again.replay(tmp_path / "run.json")
        assert [again.input.label(key) for key in "was"] == ["Z", "Ф", "S"]


def test_a_recording_with_no_layout_replays(game, tmp_path):
    reports = '["held","w"],["press","plus"],["type_text","é"],["point_mouse",3.0,4.0]'
    (tmp_path / "run.json").write_text(
        f'{{"recording": 1, "frames": [[0.5,[{reports}]]]}}', "utf-8"
    )
    game.replay(tmp_path / "run.json")
    controls = game.input
    assert (controls.held("forward"), controls.keys_pressed, controls.text) == (
        True,
        ("plus",),
        "é",
    )


@pytest.mark.parametrize(
    ("key", "character", "error"),
    [("f1", "a", ValueError), ("w", 3, TypeError), ("w", "", TypeError)],
)
def test_a_bad_label_is_refused(app, key, character, error):
    with pytest.raises(error, match="label"):
        app.input.label_key(key, character)
