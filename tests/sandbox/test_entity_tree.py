"""Adding, copying, deleting, reparenting and finding entities in the sandbox."""

import dataclasses

import esper
import pytest

from engine import (
    LightComponent,
    MeshRef,
    Name,
    Transform,
    turned,
)
from engine.sandbox.outliner_rows import OutlinerRows
from gltf_builder import skinned_arm


@dataclasses.dataclass(frozen=True)
class Wallet:
    coins: int = 3


def test_adding_duplicating_deleting_and_reparenting_are_undone_and_redone(ui, game, tmp_path):
    def state():
        game.save(tmp_path / "state.json")
        return (tmp_path / "state.json").read_text()

    skinned_arm().save(tmp_path / "arm.glb")
    states = [state()]
    ui.click("Add", "Cube")
    cube = ui.selected
    states.append(state())
    ui.click("Add", "Spot light")
    lamp = ui.selected
    states.append(state())
    ui.drag(f"##{lamp}", f"##{cube}")
    assert game.get(lamp, Transform).parent == cube
    states.append(state())
    ui.select(cube)
    ui.press("lctrl", "d")
    assert game.stats.lights == 2
    states.append(state())
    game._runtime.controls.dropped_files.append(tmp_path / "arm.glb")
    ui.settle()
    assert game.get(ui.selected, MeshRef).mesh.name == "arm.glb"
    states.append(state())
    ui.press("delete")
    states.append(state())
    ui.select(cube)
    ui.press("delete")
    assert game.stats.lights == 1
    states.append(state())

    for expected in states[-2::-1]:
        ui.press("lctrl", "z")
        assert state() == expected
    for expected in states[1:]:
        ui.press("lctrl", "y")
        assert state() == expected


def test_a_copy_of_a_model_keeps_the_changes_to_its_parts(ui, game, tmp_path):
    skinned_arm().save(tmp_path / "arm.glb")
    root = game.spawn(tmp_path / "arm.glb")
    game.get(elbow := game.find("elbow"), Transform).scale = 2
    game.spawn(LightComponent(), parent=elbow, name="ring")
    ui.select(root)
    ui.press("lctrl", "d")
    twin = game.find("elbow", under=ui.selected)
    assert game.get(twin, Transform).scale == (2, 2, 2)
    assert game.get(game.find("ring", under=ui.selected), Transform).parent == twin != elbow


def test_reparenting_keeps_the_place_and_refuses_a_cycle(ui, game):
    parent = game.spawn(position=(1, 2, 3), rotation=turned(50, (1, 2, 3)), scale=2)
    child = game.spawn("cube", position=(4, 0, 0), rotation=turned(30), scale=(-1, 2, 3))
    ui.settle()
    matrices, slot = game._runtime.scene.matrices, game._runtime.scene.slot_of(child)
    before = matrices[slot].copy()
    ui.drag(f"##{child}", f"##{parent}")
    assert game._runtime.scene.matrices[slot] == pytest.approx(before, abs=1e-5)
    ui.drag(f"##{parent}", f"##{child}")
    assert "cycle" in ui.words


def test_the_search_finds_names_tags_meshes_types_and_numbers(game):
    entities = [
        game.spawn("cone", name="Door ##1"),
        game.spawn(tags=["doorway"]),
        game.spawn(Wallet()),
    ]
    outline = OutlinerRows(game._runtime.scene)
    for search, found in {
        "DOOR": [0, 1],
        "##": [0],
        "cone": [0],
        "wallet": [2],
        str(entities[1]): [1],
    }.items():
        outline.update(search)
        assert outline.entities.tolist() == [entities[index] for index in found]
    game.get(entities[0], Name).text = "gate"
    outline.update("gate")
    game.get(entities[0], Name).text = "wall"
    outline.update("gate")
    assert outline.entities.tolist() == []


def test_the_tree_lays_out_only_the_visible_rows(ui, game):
    crowd = [esper.create_entity(Transform()) for _ in range(20_000)]
    ui.editor.state.selected = crowd[15_000]
    ui.settle()
    rows = [label for label in ui.places if label[2:].isdigit()]
    assert f"##{crowd[15_000]}" in rows
    assert len(rows) < 80


@pytest.mark.parametrize("how", ["assign", "remove"])
def test_undo_brings_a_replaced_model_back_as_it_was(ui, game, tmp_path, how):
    root, edits = game.spawn(skinned_arm().save(tmp_path / "arm.glb")), ui.editor.state.edits
    game.get(elbow := game.find("elbow"), Transform).scale = 3
    lamp = game.spawn(LightComponent(), parent=elbow)
    ui.settle()
    if how == "assign":
        edits.assign(game.get(root, MeshRef), "mesh", "cube")
    else:
        edits.put(root, MeshRef, None)
    for turn in (edits.history.undo, edits.history.redo, edits.history.undo):
        ui.settle()
        assert esper.entity_exists(lamp) == (turn == edits.history.redo)
        turn()
    ui.settle()
    assert (game.find("elbow"), game.get(lamp, Transform).parent) == (elbow, elbow)
    assert (game.get(elbow, Transform).scale, len(esper.get_component(Name))) == ((3, 3, 3), 3)
