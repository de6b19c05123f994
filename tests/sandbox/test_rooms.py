"""Rooms go side by side, and a doorway is cut through the walls that it is put in."""

import esper
import numpy as np
import pytest
from pyglm import glm

from engine import Joint, Material, MeshRef, Sound, Transform, turned
from host import ROOT


def solid_volume():
    cubes = [it for it, mesh in esper.get_component(MeshRef) if mesh.mesh == "cube"]
    walls = [it for it in cubes if not esper.has_component(it, Joint)]
    return sum(np.prod(esper.component_for_entity(it, Transform).scale) for it in walls)


def test_a_room_goes_behind_the_wall_that_is_clicked_and_never_into_another(edit, game):
    hand = edit()
    hand.choose("Add", "Room")
    hand.add_here((1, 1.5, -2.8), "Room")
    hand.add_here((1, 1.5, -2.8), "Room")
    places = [tuple(game.get(it, Transform).position) for it in game.tagged("room")]
    assert places == [(0, 0, 0), (0, 0, -6), (6, 0, 0)]
    assert hand.editor.outliner.outline.entities.tolist() == game.tagged("room")  # no camera


def test_a_doorway_is_cut_in_a_turned_wall_from_the_floor_up_and_is_one_step(edit, game):
    floor = {"Transform": {"position": [0, 0.5, 0], "scale": [20, 1, 20]}, "MeshRef": {}}
    pose = {"position": [0, 2, 0], "scale": [0.3, 5, 4], "rotation": list(turned(-60))}
    hand = edit(floor, {"Transform": pose, "MeshRef": {}, "Material": {"color": "#ff0000"}})
    before, volume = hand.saved(), solid_volume()
    hand.add_here(tuple(turned(-60) * glm.vec3(0.15, 2, 1.9)), "Door")  # by its very end
    door = game.get(hand.selected, Transform).position
    assert door == pytest.approx(tuple(turned(-60) * glm.vec3(0, 2.07, 1.2)), abs=1e-4)
    assert volume - solid_volume() == pytest.approx(1.1 * 2.15 * 0.3, abs=1e-3)
    assert len({id(it) for _, it in esper.get_component(Material)}) == 2
    assert sum("same_as" in it.get("Material", {}) for it in hand.saved()) == 3
    hand.press("lctrl", "z")
    assert hand.saved() == before


def test_a_sound_from_elsewhere_is_chosen_by_a_double_click_and_copied_in(edit, game, tmp_path):
    hand = edit()
    hand.choose("Add", "Sound")
    hand.press("lctrl", "a")
    game.input.type_text(str(ROOT / "assets/sounds"))
    hand.settle()
    hand.move("##entry 1")
    for _ in range(2):
        game.tap("mouse_left")
        game.step()
    hand.settle()
    hand.choose("Copy")
    assert game.get(hand.selected, Transform).position == (0, 0.4, 0)
    assert game.get(hand.selected, Sound).loop
    assert (tmp_path / hand.saved()[0]["Sound"]["file"]).parent == tmp_path
