"""The inspector edits the fields and the components of the selected entity."""

import dataclasses
import enum

import pytest
from pyglm import glm

from engine import (
    Animator,
    Camera,
    Collider,
    LightComponent,
    Material,
    MeshRef,
    Transform,
)
from engine.components import COMPONENTS
from engine.components.record import changed_values, fields_of
from gltf_builder import skinned_arm


def test_every_field_of_every_component_has_a_row(ui, game, tmp_path):
    skinned_arm().save(tmp_path / "arm.glb")
    needs = {"Flashlight": [LightComponent("spot")], "Animator": [tmp_path / "arm.glb"]}
    needs["AnimationLayer"] = [tmp_path / "arm.glb", Animator()]
    for kind in COMPONENTS:
        extra = needs.get(kind.__name__, [])
        entity = ui.select(game.spawn(kind(), *extra, shadow=False))
        if kind is Material:
            assert "sheen" not in ui.places["words"]
            ui.click("All fields")
        assert set(fields_of(kind)) <= set(ui.places["words"])
        game.destroy(entity)
    ui.click("Settings")
    assert set(fields_of(type(game.settings))) <= set(ui.places["words"])


def test_a_mesh_is_hidden_and_shown_again_by_undo(ui, game):
    ui.select(cube := game.spawn("cube"))
    ui.click("visible", along=0.05)
    assert not game.get(cube, MeshRef).visible
    ui.editor.state.edits.history.undo()
    assert game.get(cube, MeshRef).visible


def test_a_camera_is_given_a_viewport_and_a_texture_which_a_material_then_shows(ui, game):
    game.spawn(Camera())
    ui.select(game.spawn(camera := Camera(), position=(0, 0, 9)))
    ui.fill("target", "64x32", along=0.5)
    ui.fill("viewport", "0, 0, 0.5, 1")
    assert (camera.target.size, camera.viewport) == ((64, 32), (0, 0, 0.5, 1))
    ui.select(game.spawn(material := Material()))
    left, top, _, bottom = ui.places["color_map"]
    ui.click((left - 10, (top + bottom) / 2), "texture 1, 64x32")
    assert material.color_map is camera.target


def test_fields_are_edited_undone_and_redone(ui, game):
    light = LightComponent("spot")
    ui.select(game.spawn(light))
    ui.fill("color", "#ff8000")
    ui.fill("intensity", "0.1")
    ui.fill("range", "7")
    ui.fill("rotation", "45", along=0.5)
    ui.click("kind", "point", "enabled", along=0.05)
    edited = changed_values(light)
    assert edited == {
        "color": pytest.approx((1, 128 / 255, 0)),
        "intensity": 0.1,
        "range": 7,
        "enabled": False,
    }
    assert game.get(ui.selected, Transform).forward == pytest.approx(
        (-0.7071, 0, -0.7071), abs=1e-4
    )
    for _ in range(6):
        ui.press("lctrl", "z")
    assert changed_values(light) == {"kind": "spot"}
    assert ui.editor.state.edits.history.is_saved
    for _ in range(6):
        ui.press("lctrl", "y")
    assert changed_values(light) == edited


@pytest.mark.parametrize(
    ("field", "text", "complaint"),
    [
        ("height", "tall", "Camera.height must be"),
        ("near", "900", "less than"),
        ("parent", "99", "living"),
    ],
)
def test_a_bad_value_is_refused_with_its_reason(ui, game, field, text, complaint):
    ui.select(game.camera)
    ui.fill(field, text)
    assert complaint in ui.words
    assert changed_values(game.get(game.camera, Camera)) == {}
    assert ui.editor.state.edits.history.is_saved


def test_components_are_added_and_removed_but_not_into_a_broken_world(ui, game):
    cube = ui.select(game.spawn("cube", shadow=False))
    ui.click("##add", "Collider")
    assert game.has(cube, Collider)
    ui.click("Collider", along=0.96)
    assert not game.has(cube, Collider)
    ui.click("##add", "Flashlight")
    assert "belongs on an entity of its own" in ui.words
    ui.press("lctrl", "z")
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


def test_a_games_own_dataclasses_are_edited_with_no_extra_code(ui, game):
    guard = Guard()
    ui.select(game.spawn(guard))
    for field, text in {
        "health": "0.5",
        "title": "héro",
        "post": "2",
        "rounds": "[1, 'a']",
        "coins": "9",
    }.items():
        ui.fill(field, text)
    ui.click("mood", "CROSS")
    assert guard == Guard(0.5, Mood.CROSS, "héro", glm.vec3(2, 0, 0), [1, "a"], Wallet(9))
    holder = ui.select(game.spawn(Wallet()))
    ui.fill("coins", "4")
    assert game.get(holder, Wallet) == Wallet(4)


def test_a_name_stays_plain_text(ui, game):
    ui.select(game.spawn(name="100%s ##x\n\0\ud800"))
    assert "100%s ##x\ufffd\ufffd\ufffd" in ui.places["words"]
