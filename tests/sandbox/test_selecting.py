"""Selecting many entities, and moving, editing, grouping, hiding and locking them together."""

import dataclasses

import esper
import numpy as np
import pytest

from engine import LightComponent, Material, MeshRef, Name, Transform, turned
from engine.components.record import changed_values
from gltf_builder import skinned_arm
from sandbox_driver import gizmo_positions, on_screen


@dataclasses.dataclass
class Health:
    points: float = 1.0


def world_matrices(game, entities):
    game.step()
    scene = game._runtime.scene
    return scene.matrices[[scene.slot_of(it) for it in entities]].copy()


def box_round(game, *points, margin=25):
    places = np.array([on_screen(game, it) for it in points])
    return tuple(places.min(axis=0) - margin), tuple(places.max(axis=0) + margin)


def test_shift_adds_an_icon_to_the_selection_or_takes_it_out(ui, game):
    lamp, mark = game.spawn(LightComponent(), position=(-1, 0, 0)), game.spawn(position=(1, 2, 0))
    ui.settle()
    ui.click((-1, 0, 0))
    with ui.holding("lshift"):
        ui.click((1, 2, 0))
        assert (ui.selection, ui.selected) == ([lamp, mark], mark)
        ui.click((1, -3, 0))
        assert ui.selection == [lamp, mark]
        ui.click((1, 2, 0))
    assert (ui.selection, ui.selected) == ([lamp], lamp)


@pytest.mark.parametrize("view_key", [None, "7"])
def test_a_box_selects_what_is_wholly_inside_it(ui, game, tmp_path, view_key):
    game.spawn("plane", scale=30)
    near, far = (game.spawn("cube", position=(x, 0.2, 0), scale=0.2) for x in (-1, 1))
    lamp = game.spawn(LightComponent(), position=(-0.5, 0.5, 0))
    arm = game.spawn(skinned_arm().save(tmp_path / "arm.glb"), position=(-0.7, 0.1, 0), scale=0.1)
    ui.settle()
    if view_key:
        ui.press(view_key)
    ui.drag(*box_round(game, (-1.1, 0, 0), (-0.5, 0.5, 0)))
    assert ui.selection == [near, lamp, arm]
    with ui.holding("lshift"):
        ui.drag(*box_round(game, (1, 0.2, 0), margin=40))
    assert ui.selection == [near, far, lamp, arm]
    with ui.holding("lctrl"):
        ui.drag(*box_round(game, (-1.1, 0, 0), (-0.5, 0.5, 0)))
    assert ui.selection == [far]


def test_the_tree_selects_ranges_and_drags_the_selection_to_a_parent(ui, game):
    a, b, c, d, top = (game.spawn(position=(x, 1, 2), rotation=turned(9 * x)) for x in range(5))
    before = world_matrices(game, [a, c, d])
    ui.select(a)
    with ui.holding("lshift"):
        ui.click(f"##{d}")
    with ui.holding("lctrl"):
        ui.click(f"##{b}")
    assert ui.selection == [a, c, d]
    ui.drag(f"##{c}", f"##{top}")
    assert [game.get(it, Transform).parent for it in (a, b, c, d)] == [top, None, top, top]
    assert world_matrices(game, [a, c, d]) == pytest.approx(before, abs=1e-6)
    ui.press("lctrl", "z")
    assert (world_matrices(game, [a, c, d]) == before).all()


@pytest.mark.parametrize("tool", ["1", "2", "3"])
def test_many_are_moved_turned_and_scaled_as_one_and_a_child_only_once(ui, game, tool):
    parent = game.spawn("cube", position=(1, 0, 0), rotation=turned(40, (1, 2, 0)))
    child = game.spawn("cube", parent=parent, position=(0, 1, 0))
    mirror = game.spawn(rotation=turned(70, (0, 1, 1)), scale=(-2, 2, 2))
    other = game.spawn("cube", parent=mirror)
    game.get(other, Transform).world_position = (-1, 0, 0)
    before = world_matrices(game, three := [parent, child, other])
    ui.editor.state.selection.set(three)
    ui.press(tool)
    ui.press("y")
    shown = {it.name: it.path for it in ui.editor.viewport.gizmos.shown}
    if tool == "1":
        ui.drag(gizmo_positions(game)["xz"], np.add(shown["xz"][:4].mean(axis=0), (1, 0, -0.5)))
        change = np.array([[1, 0, 0, 1], [0, 1, 0, 0], [0, 0, 1, -0.5], [0, 0, 0, 1]])
    elif tool == "2":
        ui.drag(shown["y"][6], shown["y"][18])
        change = np.array([[0, 0, 1, 0], [0, 1, 0, 0], [-1, 0, 0, 0], [0, 0, 0, 1]])
    else:
        x, y = gizmo_positions(game)["all"]
        ui.drag((x, y), (x + 85, y))
        change = np.diag([2, 2, 2, 1])
    expected = change[:3, :3] @ before
    expected[:, :, 3] += change[:3, 3]
    assert world_matrices(game, three) == pytest.approx(expected, abs=1e-6)
    assert changed_values(game.get(child, Transform)) == {"position": (0, 1, 0), "parent": parent}
    ui.press("lctrl", "z")
    assert (world_matrices(game, three) == before).all()


def test_local_axes_follow_the_entity_and_escape_cancels_a_drag(ui, game):
    cube = game.get(ui.select(game.spawn("cube", rotation=turned(90))), Transform)
    ui.press("t")
    tip = ui.editor.viewport.gizmos.shown[0].path[-1]
    ui.move(tip)
    with ui.holding("mouse_left"):
        ui.move(np.add(tip, (0, 0, -1)))
        assert cube.position == pytest.approx((0, 0, -1), abs=0.03)
        ui.press("escape")
    history = ui.editor.state.edits.history
    assert (cube.position, history.undoable, history.redoable) == ((0, 0, 0), None, None)
    assert len(ui.selection) == 1


def test_the_inspector_edits_what_all_have_and_keeps_each_ones_other_numbers(ui, game):
    first = game.spawn("cube", Material(roughness=0.2), Health(5.0), position=(1, 2, 3))
    second = game.spawn("cone", Material(), Health(), LightComponent(), rotation=turned(30))
    ui.editor.state.selection.set([first, second], active=second)
    ui.settle()
    assert ("Material" in ui.places, "LightComponent" in ui.places) == (True, False)
    mixed = ui.editor._inspector._many.mixed
    assert mixed(Transform, "rotation").tolist() == [False, True, False]
    assert (mixed(Material, "roughness").all(), mixed(Material, "color").any()) == (True, False)

    def described():
        return [[repr(it) for it in esper.components_for_entity(e)] for e in (first, second)]

    before = described()
    ui.fill("position.y", "0")  # which the active one has already
    ui.fill("rotation.x", "10")
    ui.fill("mesh", "sphere", along=0.8)
    ui.fill("roughness", "0.7")
    ui.click("Material")  # folds it, so that the rest fits
    ui.fill("points", "9")
    for entity, position, yaw in (first, (1, 0, 3), 0), (second, (0, 0, 0), 30):
        transform, rotation = game.get(entity, Transform), turned(yaw) * turned(10, (1, 0, 0))
        assert transform.position == position
        assert tuple(transform.rotation) == pytest.approx(tuple(rotation), abs=1e-4)
        assert game.get(entity, MeshRef).mesh == "sphere"
        assert (game.get(entity, Material).roughness, game.get(entity, Health).points) == (0.7, 9)
    for _ in range(5):
        ui.press("lctrl", "z")
    assert described() == before


def test_a_value_that_one_of_many_refuses_changes_none(ui, game):
    first, second = game.spawn(), game.spawn()
    ui.editor.state.selection.set([first, second])
    ui.settle()
    ui.fill("parent", str(second))
    assert "cycle" in ui.words
    assert game.get(first, Transform).parent is None


def test_select_all_and_delete_are_one_step_and_spare_the_hidden_and_the_locked(ui, game):
    hidden, locked, top, own = (
        *(game.spawn("cube") for _ in range(3)),
        esper.create_entity(Health()),
    )
    child, camera = game.spawn("cube", parent=top), game.camera
    ui.select(hidden)
    ui.press("h")
    ui.select(locked)
    ui.press("lctrl", "l")
    assert ui.editor.viewport.gizmos.shown == []
    ui.press("delete")
    assert "locked" in ui.words
    ui.press("lctrl", "a")
    assert ui.selection == [camera, top, own, child]
    ui.editor.state.selection.remove([camera])
    ui.press("delete")
    assert sorted(esper.get_entities()) == [camera, hidden, locked]
    ui.press("lctrl", "z")
    assert ui.selection == [top, own, child]


def test_hiding_changes_only_the_editors_picture(ui, game):
    parent, kept = game.spawn(), game.spawn("cube")
    child = game.spawn("cube", parent=parent)
    ui.settle()
    ui.click(f"##{parent}", along=0.95)  # its eye
    assert (game.stats.meshes_visible, game.get(child, MeshRef).visible) == (1, True)
    assert ui.editor.state.edits.history.is_saved
    ui.press("f2")
    assert game.stats.meshes_visible == 2
    ui.press("f2")
    ui.press("lalt", "h")
    assert game.stats.meshes_visible == 2
    ui.select(kept)
    ui.press("lshift", "h")
    assert game.stats.meshes_visible == 1


def test_a_group_is_selected_as_one_and_ungrouped_in_place(ui, game):
    lamps = [game.spawn(LightComponent(), position=(x, 0, 0)) for x in (-2, 1)]
    before = world_matrices(game, lamps)
    ui.editor.state.selection.set(lamps)
    ui.press("lctrl", "g")
    group = ui.selected
    assert game.get(group, Transform).position == (-0.5, 0, 0)
    assert (world_matrices(game, lamps) == before).all()
    ui.press("escape")
    ui.click((-2, 0, 0))
    assert ui.selection == [group]
    ui.click((-2, 0, 0))
    assert ui.selection == lamps[:1]

    transform = game.get(group, Transform)
    transform.rotation, transform.scale = turned(30, (1, 1, 0)), 2
    before = world_matrices(game, lamps)
    ui.select(group)
    ui.press("lctrl", "lshift", "g")
    assert (ui.selection, esper.entity_exists(group)) == (lamps, False)
    assert world_matrices(game, lamps) == pytest.approx(before, abs=1e-6)
    ui.press("lctrl", "z")
    assert [game.get(it, Transform).parent for it in lamps] == [group, group]


def test_the_context_menu_renames_in_the_tree_and_adds_where_it_was_opened(ui, game):
    cube = game.spawn("cube")
    ui.settle()
    ui.click(f"##{cube}", button="mouse_right")
    ui.click("Rename")
    ui.type("Tür ##1")
    assert game.get(cube, Name).text == "Tür ##1"
    ui.press("enter")
    ui.app.input.type_text("other")
    ui.press("escape")
    assert (game.get(cube, Name).text, ui.selected) == ("Tür ##1", cube)

    ui.click((-1.5, 0, 2), button="mouse_right")
    ui.click("Add here", "Sphere")
    assert game.get(ui.selected, Transform).position == pytest.approx((-1.5, 0.5, 2), abs=0.03)
    ui.drag((600, 300), (650, 300), button="mouse_right")
    assert "Add here" not in ui.places
