"""Making, placing, changing and reverting prefabs in the editor."""

import json

import esper
import pytest

from engine import LightComponent, Material, Name, Transform
from engine.sandbox.document import overrides
from gltf_builder import skinned_arm

POST = {"id": "post", "Name": {"text": "post"}, "Transform": {"position": [4, 0, 1]}, "MeshRef": {}}
BULB = {
    "id": "bulb",
    "Name": {"text": "bulb"},
    "Transform": {"position": [0, 2, 0], "parent": "post"},
    "LightComponent": {},
    "Wire": {"to": "switch", "volts": 3},
}
SWITCH = {"id": "switch", "Name": {"text": "switch"}, "Switch": {"lamp": "bulb"}}


def made(edit, game):
    hand = edit(POST, BULB, SWITCH)
    hand.select(game.find("post"))
    hand.click("File", "Make a prefab")
    hand.type("lamp.json")
    return hand


def test_a_prefab_takes_the_selections_place_and_references_cross_it_both_ways(edit, game):
    hand = made(edit, game)
    assert game.get(game.find("bulb"), Transform).world_position == (4, 2, 1)
    switch, root, bulb = hand.saved()
    assert (root["Transform"], root["MeshRef"]) == (POST["Transform"], {"mesh": "lamp.json"})
    assert (bulb["part"], bulb["Wire"]) == ("bulb", {"to": "switch"})
    assert switch["Switch"]["lamp"] == {"$entity": bulb["id"], "$text": "bulb"}
    hand.press("lctrl", "z")
    assert hand.saved() == [POST, BULB, SWITCH]


def test_a_copys_changes_are_listed_and_a_reverted_one_follows_the_file_again(edit, game):
    hand = made(edit, game)
    light = game.get(bulb := game.find("bulb"), LightComponent)
    hand.assign(light, "intensity", 7)
    hand.assign(light, "range", 3)
    hand.assign(hand.own(bulb, "Wire"), "volts", 9)
    assert {"bulb: LightComponent.intensity", "bulb: Wire.volts"} <= set(hand.places["words"])
    before = json.dumps(hand.saved())  # in which the order counts
    hand.choose("Revert##0")
    hand.press("lctrl", "z")
    assert json.dumps(hand.saved()) == before
    hand.click("Revert##0")
    assert (light.intensity, hand.saved()[2]["LightComponent"]) == (1, {"range": 3})
    hand.click("Revert all##prefab")
    assert (light.range, hand.own(bulb, "Wire").volts) == (None, 3)
    assert hand.saved()[2].keys() == {"part_of", "part", "id"}
    hand.editor.state.edits.delete(bulb)
    hand.settle()
    hand.click("Place afresh##prefab")
    assert (game.has(game.find("bulb"), LightComponent), len(hand.saved())) == (True, 2)


def test_parts_that_share_a_component_are_reverted_together(edit, game, tmp_path):
    walls = [POST | {"Material": {}}, {"id": "wall", "Material": {"same_as": "post"}}]
    (tmp_path / "room.json").write_text(json.dumps({"version": 2, "entities": walls}))
    hand = edit(room := {"id": "room", "MeshRef": {"mesh": "room.json"}})
    hand.editor.state.selected = post = game.find("post")
    hand.assign(game.get(post, Material), "metallic", 1)
    hand.click("Revert##0")
    assert (game.get(post, Material).metallic, hand.saved()) == (0, [room])


def test_a_scene_cannot_come_to_hold_itself(edit, game, tmp_path):
    hand = made(edit, game)
    lamp = (tmp_path / "lamp.json").read_bytes()
    hand.press("lctrl", "lshift", "s")
    hand.type("lamp.json")
    assert ("cannot hold itself" in hand.words, (tmp_path / "lamp.json").read_bytes()) == (
        True,
        lamp,
    )
    hand.saved()
    hand.click("Open##prefab", "Add", "Scene")
    hand.type("a.json")
    assert "cannot hold itself" in hand.words
    assert [it["id"] for it in json.loads(lamp)["entities"]] == ["post", "bulb"]


@pytest.mark.parametrize("way", ["duplicate", "paste", "outlive"])
def test_a_model_that_leaves_its_prefab_keeps_what_that_changed(edit, game, tmp_path, way):
    changes = [
        {"id": "lamp", "Name": {"text": "lamp"}, "MeshRef": {"mesh": "lamp.json"}},
        {"part_of": "lamp", "part": "bulb", "LightComponent": {"range": 7}, "Wire": {"volts": 9}},
        {"part_of": "lamp", "part": "switch", "deleted": True},
    ]
    for name, entities in ("lamp", [POST, BULB, SWITCH]), ("street", changes):
        (tmp_path / f"{name}.json").write_text(json.dumps({"version": 2, "entities": entities}))
    hand = edit(street := {"Name": {"text": "street"}, "MeshRef": {"mesh": "street.json"}})
    edits, lamp = hand.editor.state.edits, game.find("lamp")
    hand.editor.state.selected = lamp
    if way == "outlive":
        edits.reparent(lamp, None)
        edits.delete(game.find("street"))
    for key in {"duplicate": "d", "paste": "cv", "outlive": ""}[way]:
        hand.press("lctrl", key)
    hand.saved()
    edited = hand.file.read_bytes()
    while edits.history.undoable:
        edits.history.undo()
    assert hand.saved() == [street]
    hand.file.write_bytes(edited)
    hand.editor.files.open(hand.file)
    hand.settle()
    bulbs = esper.get_component(LightComponent)
    found = [(it.range, hand.own(entity, "Wire").volts) for entity, it in bulbs]
    assert found == [(7, 9)] * (1 if way == "outlive" else 2)
    assert "switch" not in [it.text for _, it in esper.get_component(Name)]


def nested(edit, tmp_path, *changes):
    """Open a level with a street, which has a lamp, and these changes to that."""
    lamp = {"id": "lamp", "Name": {"text": "lamp"}, "MeshRef": {"mesh": "lamp.json"}}
    for name, entities in ("lamp", [POST, BULB, SWITCH]), ("street", [lamp, *changes]):
        (tmp_path / f"{name}.json").write_text(json.dumps({"version": 2, "entities": entities}))
    street = {"Name": {"text": "street"}, "MeshRef": {"mesh": "street.json"}}
    return edit(street, {"Name": {"text": "hook"}, "Transform": {}})


def reopen(hand):
    hand.saved()
    hand.editor.files.open(hand.file)
    hand.settle()


def test_what_goes_under_a_part_that_a_prefab_reparented_stays_in_place(edit, game, tmp_path):
    moved = {"part_of": "lamp", "part": "bulb", "Transform": {"parent": "lamp"}}
    hand = nested(edit, tmp_path, moved)
    hand.editor.state.edits.reparent(game.find("hook"), game.find("bulb"))
    reopen(hand)
    assert game.get(game.find("hook"), Transform).world_position == (0, 0, 0)


def test_placing_afresh_takes_a_part_that_was_moved_out_and_spares_its_child(edit, game, tmp_path):
    hand = nested(edit, tmp_path)
    state = hand.editor.state
    state.edits.reparent(bulb := game.find("bulb"), None)
    state.edits.reparent(game.find("hook"), bulb)
    overrides.place_afresh(state, overrides.copy_holding(state, game.find("street")))
    hand.settle()
    assert len(esper.get_component(LightComponent)) == 1
    reopen(hand)
    assert game.get(game.find("hook"), Transform).parent == game.find("street")


def test_a_prefab_that_was_moved_out_of_another_is_still_its_part_and_is_copied_as_changed(
    edit, game, tmp_path
):
    change = {"part_of": "lamp", "part": "bulb", "LightComponent": {"intensity": 7}}
    hand = nested(edit, tmp_path, change)
    state = hand.editor.state
    state.edits.reparent(lamp := game.find("lamp"), hook := game.find("hook"))
    assert overrides.copy_holding(state, lamp).root == game.find("street")
    state.selected = hook
    hand.press("lctrl", "d")
    reopen(hand)
    assert [it.intensity for _, it in esper.get_component(LightComponent)] == [7, 7]


def test_a_duplicate_has_each_part_once_though_its_nested_model_was_moved_out(edit, game, tmp_path):
    hand = nested(
        edit, tmp_path, {"part_of": "lamp", "part": "bulb", "Transform": {"parent": None}}
    )
    edits = hand.editor.state.edits
    edits.reparent(game.find("lamp"), game.find("hook"))
    edits.duplicate(game.find("street"))
    assert len(esper.get_component(LightComponent)) == 2


def test_reverting_all_of_a_material_gives_the_roots_again(edit, game, tmp_path):
    skinned_arm().save(tmp_path / "arm.glb")
    arm = {"id": "arm", "MeshRef": {"mesh": "arm.glb"}}
    (tmp_path / "kit.json").write_text(json.dumps({"version": 2, "entities": [arm]}))
    state = edit({"MeshRef": {"mesh": "kit.json"}, "Material": {"roughness": 0.25}}).editor.state
    state.edits.put(sleeve := game.find("sleeve"), Material, Material(roughness=0.5, metallic=1))
    copy = overrides.copy_holding(state, sleeve)
    overrides.revert(state, copy, list(copy.overrides()))
    assert game.get(sleeve, Material).roughness == 0.25


@pytest.mark.parametrize("is_saved_game", [False, True])
def test_a_part_that_outlives_its_nested_model_is_saved_once(edit, game, tmp_path, is_saved_game):
    moved = {"part_of": "lamp", "part": "bulb", "id": "bulb", "Transform": {"parent": None}}
    shade = {"id": "shade", "Name": {"text": "shade"}, "Transform": {"parent": "bulb"}}
    hand = nested(edit, tmp_path, moved, shade)
    hand.editor.state.edits.delete(game.find("lamp"))
    hand.saved()
    if is_saved_game:
        game.save(hand.file)
    hand.editor.files.open(hand.file)
    hand.settle()
    [(bulb, _)] = esper.get_component(LightComponent)
    assert game.get(game.find("shade"), Transform).parent == bulb


def test_undoing_a_duplicate_takes_its_part_that_is_under_something_else(edit, game, tmp_path):
    edits = nested(edit, tmp_path).editor.state.edits
    edits.reparent(game.find("bulb"), game.find("hook"))
    edits.history.seal()
    edits.duplicate(game.find("street"))
    for turn, count in (edits.history.undo, 1), (edits.history.redo, 2):
        turn()
        game.step()
        assert len(esper.get_component(LightComponent)) == count
