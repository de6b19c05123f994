"""Copying and pasting entities, as the text of a scene file."""

import dataclasses
import json

import esper
import pytest
from PIL import Image

from engine import Entity, LightComponent, Material, Transform
from gltf_builder import skinned_arm


@dataclasses.dataclass
class Switch:
    lamps: list[Entity]


@pytest.fixture
def window(ui):
    """Stands in for the system's clipboard."""
    return ui.editor.state.host.controls.desktop


def test_pasting_with_nothing_copied_says_so(ui):
    ui.press("lctrl", "v")
    assert "holds no entities" in ui.words


def test_copies_refer_to_each_other_and_to_what_stayed_behind(ui, game):
    game.register(Switch)
    parent, outside = game.spawn(position=(5, 0, 0), scale=2), game.spawn(LightComponent())
    lamp = game.spawn(LightComponent(), parent=parent, position=(0, 1, 0))
    switch = game.spawn(Switch([lamp, outside]))
    ui.editor.state.selection.set([lamp, switch])
    ui.press("lctrl", "x")
    assert not esper.entity_exists(lamp)
    ui.press("lctrl", "v")
    new_lamp, new_switch = ui.selection
    assert game.get(new_switch, Switch).lamps == [new_lamp, outside]
    transform = game.get(new_lamp, Transform)
    assert (transform.position, transform.scale, transform.parent) == ((5, 2, 0), (2, 2, 2), None)
    ui.press("lctrl", "z")
    ui.press("lctrl", "z")
    assert (esper.entity_exists(new_lamp), game.get(lamp, Transform).parent) == (False, parent)


def test_files_stay_right_in_a_scene_of_another_folder(ui, game, window, tmp_path):
    for folder, color in ("a", "red"), ("b", "blue"):
        (tmp_path / folder).mkdir()
        Image.new("RGB", (1, 1), color).save(tmp_path / folder / "tür.png")
    (other := tmp_path / "b/level.json").write_text('{"version": 2}')
    root = game.spawn(skinned_arm().save(tmp_path / "a/arm.glb"))
    game.get(game.find("elbow"), Transform).scale = 3
    cube = game.spawn("cube", Material(color_map=tmp_path / "a/tür.png"))
    ui.editor.state.selection.set([root, cube])
    ui.press("lctrl", "c")
    window.clipboard = window.clipboard.replace("\n", "\r\n")
    ui.editor.files.open(other)
    ui.settle()
    ui.press("lctrl", "v")
    assert game.get(game.find("elbow"), Transform).scale == (3, 3, 3)
    ui.press("lctrl", "s")
    arm, _, cube = json.loads(other.read_text(encoding="utf-8"))["entities"]
    assert (arm["MeshRef"], cube["Material"]) == (
        {"mesh": "../a/arm.glb"},
        {"color_map": "../a/tür.png"},
    )


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("hello", "holds no entities"),
        ('{"version": 2, "entities": [{"Transform": {}},', "ends too soon"),
        ('{"version": 2, "entities": [{"Transform": {}}, {"Camera": {"fov": 0}}]}', "Camera.fov"),
        ('{"version": 2, "entities": [{"MeshRef": {"mesh": "../arm.glb"}}]}', "leads outside"),
    ],
)
def test_pasted_text_is_checked_like_a_scene_file(ui, window, text, reason):
    window.clipboard, before = text, list(esper.get_entities())
    ui.press("lctrl", "v")
    assert reason in ui.words
    assert (list(esper.get_entities()), ui.editor.state.edits.history.undoable) == (before, None)
