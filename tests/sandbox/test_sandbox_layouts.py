"""The sandbox flies by the keys' positions, and takes shortcuts by their letters."""

import pytest

from engine import Camera, Transform
from sandbox_driver import SandboxDriver, track_widgets

AZERTY = {"q": "a", "w": "z", "a": "q", "z": "w"}
RUSSIAN = {"w": "ц", "z": "я", "d": "в"}


@pytest.fixture
def hand(game, monkeypatch):
    game.resize((1200, 700))
    game.spawn(Camera())
    return SandboxDriver(game, track_widgets(monkeypatch.setattr))


@pytest.mark.parametrize(
    ("layout", "undo_key", "other_key", "advice"),
    [(AZERTY, "w", "z", "Z Q S D A E fly"), (RUSSIAN, "z", "w", "Ц A S")],
)
def test_in_another_layout(game, hand, layout, undo_key, other_key, advice):
    for key, character in layout.items():
        game.input.label_key(key, character)
    hand.press("w")
    assert game._runtime.overrides.camera.position[2] < 0
    assert advice in hand.words

    hand.click("Add", "Cube")
    cube = hand.selected
    hand.press("lctrl", other_key)
    assert game.has(cube, Transform)
    hand.press("lctrl", undo_key)
    assert not game.has(cube, Transform)


def test_the_ime_is_asked_for_only_while_a_field_is_edited(game, hand):
    assert not game._runtime.controls.take_text_request()
    hand.click("##search")
    assert game._runtime.controls.take_text_request()
