"""The sandbox flies by the keys' positions, and takes shortcuts by their letters."""

import pytest

from engine import (
    Transform,
)

AZERTY = {"q": "a", "w": "z", "a": "q", "z": "w"}
RUSSIAN = {"w": "ц", "z": "я", "d": "в"}


@pytest.mark.parametrize(
    ("layout", "undo_key", "other_key", "advice"),
    [(AZERTY, "w", "z", "Z Q S D A E fly"), (RUSSIAN, "z", "w", "Ц A S")],
)
def test_in_another_layout_flying_goes_by_position_and_undo_by_letter(
    game, ui, layout, undo_key, other_key, advice
):
    for key, character in layout.items():
        game.input.label_key(key, character)
    ui.press("w")
    assert game._runtime.overrides.camera.position[2] < game.get(game.camera, Transform).position.z
    assert advice in ui.words

    ui.click("Add", "Cube")
    cube = ui.selected
    ui.press("lctrl", other_key)
    assert game.has(cube, Transform)
    ui.press("lctrl", undo_key)
    assert not game.has(cube, Transform)


def test_the_ime_is_asked_for_only_while_a_field_is_edited(game, ui):
    assert not game._runtime.controls.take_text_request()
    ui.click("##search")
    assert game._runtime.controls.take_text_request()


def test_a_chord_whose_ctrl_comes_up_within_a_slow_frame_still_counts(ui, game):
    ui.click("Add", "Cube")
    cube = ui.selected
    assert game.has(cube, Transform)
    game.input.press("lctrl")
    game.step()
    game.input.press("z")
    game.input.release("lctrl")
    game.input.release("z")
    ui.settle()
    assert not game.has(cube, Transform)


def test_alt_does_not_stick_when_it_takes_the_focus_away(ui, game):
    ui.click("Add", "Cube")
    cube = ui.selected
    assert game.has(cube, Transform)
    game.input.press("lalt")
    game.input.release_all()
    ui.press("delete")
    assert not game.has(cube, Transform)
