"""Follows the editor's tutorial with the mouse and the keys."""

import re

import esper
import pytest

from editor_driver import EditorDriver
from editor_tutorial import SIZE, build_the_level, play_it
from engine import Joint, LightComponent, Material, Transform
from engine.sandbox.files import thumbnails
from host import ROOT


def test_two_rooms_are_built_played_stopped_saved_and_opened(game, places, tmp_path, monkeypatch):
    def place_of(name):
        return tuple(game.get(game.find(name), Transform).world_position)

    monkeypatch.setattr(thumbnails._Child, "ask", lambda *_: {})
    game.resize(SIZE)
    hand = EditorDriver(game, places, file := tmp_path / "rooms.json", file)
    pictures = list(build_the_level(hand))
    start, built = place_of("player"), hand.saved()
    for picture in play_it(hand):
        pictures.append(picture)
        assert place_of("player")[0] < start[0] - 1
        assert abs(game.get(game.find("door"), Joint).angle) > 45
    assert (place_of("player"), hand.editor.files.is_saved, hand.saved()) == (start, True, built)

    hand.editor.files.open(file)
    hand.settle()
    assert place_of("door") == pytest.approx((3, 1.07, -0.5))
    assert (place_of("player"), place_of("wanderer")[0]) == (start, pytest.approx(-1, abs=0.2))
    reds = sorted(round(255 * it.color[0]) for _, it in esper.get_component(LightComponent))
    assert reds == [0x50, 0xFF, 0xFF]
    boards = [it for _, it in esper.get_component(Material) if it.color_map]
    assert [tuple(it.color) for it in boards] == [(1, 1, 1)] * 2
    assert (tmp_path / "wanderer.glb").is_file()
    page = (ROOT / "docs/editor-tutorial.md").read_text("utf-8")
    assert set(re.findall(r"pictures/editor-(\w+)\.jpg", page)) == set(pictures)
