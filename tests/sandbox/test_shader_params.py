"""The inspector has a widget for each uniform of a material's shader."""

import json

import pytest
from PIL import Image

from engine import Material
from sandbox_driver import SandboxDriver, track_widgets

SHADER = """
uniform float height = 0.5; uniform bool choppy; uniform ivec2 tiles; uniform vec3 tint;
uniform mat2 turn; uniform float weights[9]; uniform sampler2D foam;
"""


@pytest.fixture
def material(ui, game, tmp_path):
    game.resize((1280, 2000))
    (tmp_path / "water.glsl").write_text(SHADER)
    ui.select(game.spawn(material := Material(shader=tmp_path / "water.glsl")))
    return material


def test_each_uniform_is_edited_reset_and_undone(ui, material, tmp_path):
    Image.new("RGB", (1, 1)).save(tmp_path / "foam.png")
    assert {"turn", "weights"} <= set(ui.places["words"])
    ui.fill("height", "2")
    ui.click("choppy", along=0.05)
    ui.fill("tint", "#ff0000")
    ui.fill("foam", str(tmp_path / "foam.png"))
    edited = {"height": 2, "choppy": True, "tint": (1, 0, 0), "foam": tmp_path / "foam.png"}
    assert material.params == edited
    for _ in edited:
        ui.press("lctrl", "z")
    assert material.params == {}


def test_another_shader_keeps_the_params_that_suit_it_until_that_is_undone(ui, material, tmp_path):
    material.params = before = {"height": 2, "choppy": True, "tint": (1, 0, 0)}
    (tmp_path / "ice.glsl").write_text("uniform float height, tint;")
    ui.fill("shader", str(tmp_path / "ice.glsl"))
    assert (material.shader.name, material.params) == ("ice.glsl", {"height": 2})
    ui.press("lctrl", "z")
    assert (material.shader.name, material.params) == ("water.glsl", before)


def test_the_file_gets_the_edited_param_and_not_those_that_play_changed(
    game, tmp_path, monkeypatch
):
    (tmp_path / "water.glsl").write_text(SHADER)
    sea = {"id": "sea", "Material": {"shader": "water.glsl", "params": {"height": 1}}}
    (file := tmp_path / "sea.json").write_text(json.dumps({"version": 2, "entities": [sea]}))
    game.resize((1280, 2000))
    entity = game.load(file)["sea"]
    game.get(entity, Material).params.update(height=9, tiles=(1, 2))
    ui = SandboxDriver(game, track_widgets(monkeypatch.setattr))
    ui.select(entity)
    ui.click("choppy", along=0.05)
    ui.press("lctrl", "s")
    [saved] = json.loads(file.read_text())["entities"]
    assert saved["Material"] == {"shader": "water.glsl", "params": {"height": 1, "choppy": True}}
