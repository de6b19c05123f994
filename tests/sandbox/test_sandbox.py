"""The sandbox, worked through its widgets on the mock. tests/pixels has what needs a picture."""

import dataclasses
import enum
import subprocess
import sys

import esper
import numpy as np
import pytest
from pyglm import glm

from engine import (
    Camera,
    Collider,
    FirstPerson,
    GloamWarning,
    LightComponent,
    Material,
    MeshRef,
    Name,
    RigidBody,
    Transform,
    sandbox,
    turned,
)
from engine.components import COMPONENTS
from engine.components.record import changed_values, fields_of
from engine.sandbox.outline import Outline
from gltf_builder import skinned_arm
from sandbox_driver import SandboxDriver, gizmo_positions, track_widgets


@pytest.fixture
def hand(game, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    game.resize((1200, 1400))
    game.spawn(
        Camera(), FirstPerson(), position=(3, 3, 8), rotation=turned(20) * turned(-18, (1, 0, 0))
    )
    return SandboxDriver(game, track_widgets(monkeypatch.setattr))


def select(hand, entity):
    hand.settle()
    hand.click(f"##{entity}")
    assert hand.selected == entity
    return entity


def test_it_is_not_imported_until_it_is_opened():
    program = (
        "import sys; from engine import App; from engine.testing import MockGL\n"
        "app = App(gl=MockGL()); app.step(); print('slimgui' in sys.modules)\n"
        "app.overlay.sandbox = True; app.step(); print('slimgui' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program]).split() == [b"False", b"True"]


def test_with_no_slimgui_the_game_goes_on_and_one_warning_says_why(game, monkeypatch):
    monkeypatch.setattr(sandbox, "is_available", lambda: False)
    with pytest.warns(GloamWarning, match="slimgui"):
        game.tap("f2")
    game.advance(0.5)
    assert game.time > 0.5


def test_it_holds_the_game_steps_it_and_plays_it_slowly(hand, game):
    ticks = []
    game.on("update", ticks.append)
    ball = game.get(game.spawn("sphere", RigidBody(), position=(0, 9, 0)), Transform)
    hand.settle()
    assert (ticks, ball.position.y) == ([], 9)
    hand.click("Step")
    assert ticks == [1 / 60]
    assert 8.99 < ball.position.y < 9
    hand.click("##speed", along=0.5)
    hand.click("Play")
    assert ticks[-1] == pytest.approx(0.5 / 60, rel=0.1)
    game.tap("f2")
    game.step()
    assert ticks[-1] == 1 / 60


def test_the_free_camera_leaves_the_player_who_gets_no_keys(hand, game):
    player, pressed = game.get(game.camera, Transform), []
    game.input.on_press("s", lambda: pressed.append(True))
    hand.click("Play")
    game.hold("s", seconds=1)
    frame = game._runtime.frame_state.frame
    assert np.linalg.norm(frame.camera.position - frame.player.position) == pytest.approx(
        4, abs=0.2
    )
    assert (player.position, pressed) == ((3, 3, 8), [])
    hand.press("home")
    assert game._runtime.frame_state.frame.camera is game._runtime.frame_state.frame.player


def test_culling_can_stay_with_the_player(hand, game):
    game.spawn("cube")
    game.spawn("cube", position=(5, 5, 13))  # behind the player
    game.hold("s", "lshift", seconds=1)
    assert game.stats.meshes_visible == 2
    hand.click("View", "Cull and fit cascades for the player")
    assert game.stats.meshes_visible == 1


def test_every_field_of_every_component_has_a_row(hand, game, tmp_path):
    skinned_arm().save(tmp_path / "arm.glb")
    needs = {"Flashlight": [LightComponent("spot")], "Animator": [tmp_path / "arm.glb"]}
    for kind in COMPONENTS:
        extra = needs.get(kind.__name__, [])
        entity = select(hand, game.spawn(kind(), *extra, shadow=False))
        assert set(fields_of(kind)) <= set(hand.places["words"])
        game.destroy(entity)
    hand.click("Settings")
    assert set(fields_of(type(game.settings))) <= set(hand.places["words"])


def test_a_mesh_is_hidden_and_shown_again_by_undo(hand, game):
    select(hand, cube := game.spawn("cube"))
    hand.click("visible", along=0.05)
    assert not game.get(cube, MeshRef).visible
    hand.editor.state.edits.history.undo()
    assert game.get(cube, MeshRef).visible


def test_fields_are_edited_undone_and_redone(hand, game):
    light = LightComponent("spot")
    select(hand, game.spawn(light))
    hand.fill("color", "#ff8000")
    hand.fill("intensity", "0.1")
    hand.fill("range", "7")
    hand.fill("rotation", "45", along=0.5)
    hand.click("kind", "point", "enabled", along=0.05)
    edited = changed_values(light)
    assert edited == {
        "color": pytest.approx((1, 128 / 255, 0)),
        "intensity": 0.1,
        "range": 7,
        "enabled": False,
    }
    assert game.get(hand.selected, Transform).forward == pytest.approx(
        (-0.7071, 0, -0.7071), abs=1e-4
    )
    for _ in range(6):
        hand.press("lctrl", "z")
    assert changed_values(light) == {"kind": "spot"}
    assert hand.editor.state.edits.history.is_saved
    for _ in range(6):
        hand.press("lctrl", "y")
    assert changed_values(light) == edited


@pytest.mark.parametrize(
    ("field", "text", "complaint"),
    [
        ("height", "tall", "Camera.height must be"),
        ("near", "900", "less than"),
        ("parent", "99", "living"),
    ],
)
def test_a_bad_value_is_refused_with_its_reason(hand, game, field, text, complaint):
    select(hand, game.camera)
    hand.fill(field, text)
    assert complaint in hand.words
    assert changed_values(game.get(game.camera, Camera)) == {}
    assert hand.editor.state.edits.history.is_saved


def test_components_are_added_and_removed_but_not_into_a_broken_world(hand, game):
    cube = select(hand, game.spawn("cube", shadow=False))
    hand.click("##add", "Collider")
    assert game.has(cube, Collider)
    hand.click("Collider", along=0.96)
    assert not game.has(cube, Collider)
    hand.click("##add", "Flashlight")
    assert "belongs on an entity of its own" in hand.words
    hand.press("lctrl", "z")
    assert game.has(cube, Collider)


class Mood(enum.Enum):
    CALM, CROSS = 1, 2


@dataclasses.dataclass(frozen=True)
class Wallet:
    coins: int = 3


@dataclasses.dataclass
class Guard:
    health: float = 1.0
    mood: Mood = Mood.CALM
    title: str = "sentry"
    post: glm.vec3 = dataclasses.field(default_factory=glm.vec3)
    rounds: list = dataclasses.field(default_factory=list)
    purse: Wallet = dataclasses.field(default_factory=Wallet)


def test_a_games_own_dataclasses_are_edited_with_no_extra_code(hand, game):
    guard = Guard()
    select(hand, game.spawn(guard))
    for field, text in {
        "health": "0.5",
        "title": "héro",
        "post": "2",
        "rounds": "[1, 'a']",
        "coins": "9",
    }.items():
        hand.fill(field, text)
    hand.click("mood", "CROSS")
    assert guard == Guard(0.5, Mood.CROSS, "héro", glm.vec3(2, 0, 0), [1, "a"], Wallet(9))
    holder = select(hand, game.spawn(Wallet()))
    hand.fill("coins", "4")
    assert game.get(holder, Wallet) == Wallet(4)


def test_the_handles_move_turn_and_scale_in_one_step_each(hand, game):
    parent = game.spawn(rotation=turned(70), scale=2)
    cube = game.get(entity := game.spawn("cube", parent=parent), Transform)
    hand.editor.state.selected = entity
    hand.settle()
    shown = {it.name: it.path for it in hand.editor.viewport.handles.shown}
    hand.drag(shown["x"][-1], shown["x"][-1] + (1.1, 0, 0))
    assert cube.world_position == pytest.approx((1.1, 0, 0), abs=0.02)
    hand.click("Snap")
    tip = hand.editor.viewport.handles.shown[1].path[-1]
    hand.drag(tip, tip + np.array([0, 0.55, 0]))
    assert cube.world_position.y == pytest.approx(0.5)

    hand.click("Turn")
    ring, before = hand.editor.viewport.handles.shown[1].path, glm.vec3(*cube.forward)
    hand.drag(ring[6], ring[10])  # 30 degrees
    assert cube.forward == pytest.approx(tuple(turned(30) * before), abs=1e-5)

    hand.click("Scale")
    start, tip = hand.editor.viewport.handles.shown[1].path
    hand.drag(tip, tip + (tip - start) * 1.25)
    assert cube.scale == pytest.approx((1, 2, 1))
    for _ in range(4):
        hand.press("lctrl", "z")
    assert changed_values(cube) == {"parent": parent}


def test_a_lights_mark_selects_it_and_its_handles_set_its_cone_and_range(hand, game):
    light = LightComponent("spot", range=1.2, inner_angle=10, outer_angle=30)
    lamp = game.spawn(light, position=(0, 1, 0), rotation=turned(-90, (1, 0, 0)))
    hand.settle()
    hand.click((0, 1, 0))
    assert hand.selected == lamp
    hand.drag(gizmo_positions(game)["range"], (0, -0.6, 0))
    assert light.range == pytest.approx(1.6, abs=0.02)
    x, y = gizmo_positions(game)["outer_angle"]
    hand.drag((x, y), (x + 0.4 * (x - gizmo_positions(game)["range"][0]), y))
    assert light.outer_angle == pytest.approx(np.degrees(np.arcsin(0.7)), abs=3)


def test_adding_duplicating_deleting_and_reparenting_are_undone_and_redone(hand, game, tmp_path):
    def state():
        game.save(tmp_path / "state.json")
        return (tmp_path / "state.json").read_text()

    skinned_arm().save(tmp_path / "arm.glb")
    states = [state()]
    hand.click("Add", "Cube")
    cube = hand.selected
    states.append(state())
    hand.click("Add", "Spot light")
    lamp = hand.selected
    states.append(state())
    hand.drag(f"##{lamp}", f"##{cube}")
    assert game.get(lamp, Transform).parent == cube
    states.append(state())
    select(hand, cube)
    hand.press("lctrl", "d")
    assert game.stats.lights == 2
    states.append(state())
    game._runtime.controls.dropped_files.append(tmp_path / "arm.glb")
    hand.settle()
    assert game.get(hand.selected, MeshRef).mesh.name == "arm.glb"
    states.append(state())
    hand.press("delete")
    states.append(state())
    select(hand, cube)
    hand.press("delete")
    assert game.stats.lights == 1
    states.append(state())

    for expected in states[-2::-1]:
        hand.press("lctrl", "z")
        assert state() == expected
    for expected in states[1:]:
        hand.press("lctrl", "y")
        assert state() == expected


def test_a_copy_of_a_model_keeps_the_changes_to_its_parts(hand, game, tmp_path):
    skinned_arm().save(tmp_path / "arm.glb")
    root = game.spawn(tmp_path / "arm.glb")
    game.get(elbow := game.find("elbow"), Transform).scale = 2
    game.spawn(LightComponent(), parent=elbow, name="ring")
    select(hand, root)
    hand.press("lctrl", "d")
    twin = game.find("elbow", under=hand.selected)
    assert game.get(twin, Transform).scale == (2, 2, 2)
    assert game.get(game.find("ring", under=hand.selected), Transform).parent == twin != elbow


def test_reparenting_keeps_the_place_and_refuses_a_cycle(hand, game):
    parent = game.spawn(position=(1, 2, 3), rotation=turned(50, (1, 2, 3)), scale=2)
    child = game.spawn("cube", position=(4, 0, 0), rotation=turned(30), scale=(-1, 2, 3))
    hand.settle()
    matrices, slot = game._runtime.scene.matrices, game._runtime.scene.slot_of(child)
    before = matrices[slot].copy()
    hand.drag(f"##{child}", f"##{parent}")
    assert game._runtime.scene.matrices[slot] == pytest.approx(before, abs=1e-5)
    hand.drag(f"##{parent}", f"##{child}")
    assert "cycle" in hand.words


def test_the_search_finds_names_tags_meshes_types_and_numbers(game):
    things = [
        game.spawn("cone", name="Door ##1"),
        game.spawn(tags=["doorway"]),
        game.spawn(Wallet()),
    ]
    outline = Outline(game._runtime.scene)
    for search, found in {
        "DOOR": [0, 1],
        "##": [0],
        "cone": [0],
        "wallet": [2],
        str(things[1]): [1],
    }.items():
        outline.follow(search)
        assert outline.entities.tolist() == [things[index] for index in found]
    game.get(things[0], Name).text = "gate"
    outline.follow("gate")
    game.get(things[0], Name).text = "wall"
    outline.follow("gate")
    assert outline.entities.tolist() == []


def test_the_tree_lays_out_only_the_rows_in_sight(hand, game):
    crowd = [esper.create_entity(Transform()) for _ in range(20_000)]
    hand.editor.state.selected = crowd[15_000]
    hand.settle()
    rows = [label for label in hand.places if label[2:].isdigit()]
    assert f"##{crowd[15_000]}" in rows
    assert len(rows) < 80


def test_a_chord_whose_ctrl_comes_up_within_a_slow_frame_still_counts(hand, game):
    hand.click("Add", "Cube")
    game.input.press("lctrl")
    game.step()
    game.input.press("z")
    game.input.release("lctrl")
    game.input.release("z")
    hand.settle()
    assert hand.selected is None


def test_alt_does_not_stick_when_it_takes_the_focus_away(hand, game):
    hand.click("Add", "Cube")
    game.input.press("lalt")
    game.input.release_all()
    hand.press("delete")
    assert hand.selected is None


def test_a_name_stays_plain_text(hand, game):
    select(hand, game.spawn(name="100%s ##x\n\0\ud800"))
    assert "100%s ##x\ufffd\ufffd\ufffd" in hand.places["words"]


def test_saving_names_what_it_leaves_out_and_opening_asks_about_unsaved_edits(hand, game, tmp_path):
    game.spawn(Wallet())
    hand.click("Add", "Sphere")
    hand.press("lctrl", "s")
    hand.type("first")
    assert "without Wallet" in hand.words
    hand.click("Add", "Cone")
    for answer, cones in ("Cancel", 1), ("Discard", 0):
        hand.press("lctrl", "o")
        hand.type("first.json")
        assert "would lose your edits" in hand.words
        hand.click(answer)
        assert [it.mesh for _, it in esper.get_component(MeshRef)] == ["sphere", "cone"][
            : 1 + cones
        ]
    hand.click("Add", "Plane")
    hand.press("lctrl", "s")
    assert '"plane"' in (tmp_path / "first.json").read_text()


def test_a_file_that_cannot_be_opened_or_written_loses_nothing(hand, game, tmp_path):
    (tmp_path / "bad.json").write_text("{")
    hand.click("Add", "Cube")
    hand.press("lctrl", "o")
    hand.type("bad.json")
    hand.click("Discard")
    assert "bad.json: line 1" in hand.words
    hand.press("lctrl", "s")
    hand.type("nowhere/scene.json")
    assert "cannot be written" in hand.words
    assert game.has(hand.selected, Material)
    assert not game._runtime.sandbox.allows("Closing", print)


def test_a_switch_of_level_waits_for_an_answer_and_can_save_first(hand, game, tmp_path):
    hand.click("Add", "Cube")
    game.tap("f2")
    game.switch_level("soft-shadows")
    hand.settle()
    assert game.stats.lights == 0
    hand.click("Save")
    hand.type("kept.json")
    assert '"cube"' in (tmp_path / "kept.json").read_text()
    assert game.stats.lights > 0


@pytest.mark.parametrize("how", ["assign", "remove"])
def test_undo_brings_a_replaced_model_back_as_it_was(hand, game, tmp_path, how):
    root, edits = game.spawn(skinned_arm().save(tmp_path / "arm.glb")), hand.editor.state.edits
    game.get(elbow := game.find("elbow"), Transform).scale = 3
    lamp = game.spawn(LightComponent(), parent=elbow)
    hand.settle()
    if how == "assign":
        edits.assign(game.get(root, MeshRef), "mesh", "cube")
    else:
        edits.put(root, MeshRef, None)
    for turn in (edits.history.undo, edits.history.redo, edits.history.undo):
        hand.settle()
        assert esper.entity_exists(lamp) == (turn == edits.history.redo)
        turn()
    hand.settle()
    assert (game.find("elbow"), game.get(lamp, Transform).parent) == (elbow, elbow)
    assert (game.get(elbow, Transform).scale, len(esper.get_component(Name))) == ((3, 3, 3), 3)
