"""A scene whose files are missing opens in the editor, and loses nothing there."""

import json

import esper
import pytest
from PIL import Image

from engine import GloamError, GloamWarning, Material, MeshRef

ENTITIES = [
    {"id": "arm", "Name": {"text": "arm"}, "MeshRef": {"mesh": "arm.glb"}},
    {"part_of": "arm", "part": "elbow", "id": "elbow", "Transform": {"scale": [2, 2, 2]}},
    {"part_of": "arm", "part": ["elbow", 1], "deleted": True},
    {"Name": {"text": "ring"}, "Transform": {"parent": "elbow"}},
    {"id": "kit", "MeshRef": {"mesh": "kit.json"}, "Animator": {"clip": "lift"}},
    {"part_of": "kit", "part": "lid", "Material": {"metallic": 1}, "Wire": {"volts": 3}},
    {"Name": {"text": "box"}, "Transform": {}, "MeshRef": {}, "Material": {"color_map": "a.png"}},
    {"Transform": {}, "MeshRef": {}, "Material": {"normal_map": {"image": "n.png"}}},
    {"Transform": {}, "Sound": {"file": "a.wav"}, "Label": {"text": "a", "font": "a.ttf"}},
    {"Transform": {}, "MeshRef": {"mesh": "rock.obj"}, "Collider": {"shape": "mesh"}},
    {"Transform": {}, "MeshRef": {}, "Material": {"shader": "a.glsl"}},
]


def test_the_names_and_the_changes_to_parts_are_kept_and_the_error_is_shown(edit, game):
    with pytest.warns(GloamWarning, match="is missing"):
        hand = edit(*ENTITIES)
    assert "arm.glb is missing" in hand.words
    assert hand.saved() == ENTITIES
    hand.click("Play", "Stop")
    hand.editor.state.edits.duplicate(game.find("arm"))
    assert [it.get("part") for it in hand.saved()[len(ENTITIES) :]].count("elbow") == 1
    hand.press("lctrl", "z")
    assert hand.saved() == ENTITIES


def test_another_file_can_be_chosen_and_that_can_be_undone(edit, game, tmp_path):
    Image.new("RGB", (1, 1)).save(tmp_path / "b.png")
    with pytest.warns(GloamWarning):
        hand = edit(*ENTITIES)
    hand.assign(game.get(game.find("box"), Material), "color_map", tmp_path / "b.png")
    hand.assign(game.get(game.find("arm"), MeshRef), "mesh", "cone")
    assert ('"b.png"' in (text := json.dumps(hand.saved())), "arm.glb" in text) == (True, False)
    for _ in range(2):
        hand.press("lctrl", "z")
    assert hand.saved() == ENTITIES


def test_a_file_that_a_prefab_lacks_is_named_too(edit, tmp_path):
    (tmp_path / "kit.json").write_text(json.dumps({"version": 2, "entities": ENTITIES[:4]}))
    with pytest.warns(GloamWarning):
        hand = edit(placed := {"MeshRef": {"mesh": "kit.json"}})
    assert ("arm.glb is missing" in hand.words, hand.saved()) == (True, [placed])


def test_a_game_still_refuses_the_scene(game, tmp_path):
    (tmp_path / "a.json").write_text(json.dumps({"version": 2, "entities": ENTITIES[:4]}))
    with pytest.raises(GloamError, match="there is no model"):
        game.load(tmp_path / "a.json")
    assert not esper.get_component(MeshRef)
