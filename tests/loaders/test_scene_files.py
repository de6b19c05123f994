"""Reading and writing scene files."""

import json
import os
import shutil

import esper
import numpy as np
import pytest
from PIL import Image

from engine import App, GloamError, GloamWarning, LightComponent, Material, Mesh, MeshRef
from engine.testing import MockGL
from host import ROOT
from scene_helpers import component_of, spawn_mesh

SCENE = {
    "version": 1,
    "settings": {"pipeline": "classic", "background": [0, 0, 0]},
    "entities": [
        {"id": "tôrch", "Transform": {"parent": "eye"}, "LightComponent": {"kind": "spot"}},
        {"id": "eye", "Transform": {"position": [0, 1.7, 4]}, "Camera": {"fov": 60}},
        {"id": "crate", "MeshRef": {"mesh": "cube"}, "Material": {"color_map": "art/crate.jpg"}},
    ],
}


@pytest.fixture
def level(tmp_path):
    (tmp_path / "game/art").mkdir(parents=True)
    shutil.copy(ROOT / "assets/crate.jpg", tmp_path / "game/art")
    return tmp_path / "game/level.json"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_scene_loads_as_editors_save_it(app, level, encoding):
    level.write_text(json.dumps(SCENE, indent=2, ensure_ascii=False), encoding, newline="\r\n")
    app.settings.msaa = 0
    ids = app.load(level)
    assert (component_of(ids["tôrch"]).parent, app.camera) == (ids["eye"], ids["eye"])
    assert component_of(ids["tôrch"], LightComponent).kind == "spot"
    assert component_of(ids["crate"], Material).color_map == level.parent / "art/crate.jpg"
    assert (app.settings.pipeline, app.settings.msaa) == ("classic", 0)


def test_a_saved_folder_can_move_and_saves_again_to_the_same_bytes(app, level):
    level.write_text(json.dumps(SCENE))
    app.load(level)
    art = Image.fromarray(np.random.default_rng(0).integers(0, 256, (3, 2, 4), np.uint8))
    own = spawn_mesh(
        (0.1, 0.2, 0.3), mesh=Mesh(np.eye(3) / 3), rotation=(1, 2, 3, 4), color_map=art
    )
    spawn_mesh(parent=own, mesh=component_of(own, MeshRef).mesh)
    app.save(level)
    moved = level.parent.rename(level.parent.with_name("elsewhere")) / level.name
    with App(gl=MockGL()) as other:
        loaded = other.load(moved)["entity-1"]
        assert np.array_equal(component_of(loaded, Material).color_map, art)
        other.save(moved.with_name("again.json"))
    assert moved.with_name("again.json").read_bytes() == moved.read_bytes()


def entities(*entries):
    return json.dumps({"version": 1, "entities": [{"Transform": {}}, *entries]})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1, column 1: the file ends too soon"),
        ('// my level\n{"version": 1}', "line 1, column 1: JSON allows no comments"),
        ('{"version": 1,\n}', "line [12], column .*no comma after the last item"),
        ("[]", "Expected `object`"),
        ("{}", "missing required field `version`"),
        ('{"version": 3, "sky": 1}', "version 3.*update Gloam"),
        ('{"version": 1, "entites": []}', "unknown field `entites`"),
        ('{"version": 1, "settings": {"msa": 0}}', "settings: .*did you mean 'msaa'"),
        ('{"version": 1, "version": 1}', "stands twice"),
        (entities({"transform": {}}), r"entities\[1\]: .*did you mean 'Transform'"),
        (entities({"Camera": {"FOV": 1}}), r"entities\[1\]: .*did you mean 'fov'"),
        (entities({"Camera": {"fov": "60"}}), r"Camera\.fov must be a number"),
        (entities({"ShadowCaster": True}), "must be an object"),
        (entities({"Transform": {"position": [0, float("nan"), 0]}}), "finite"),
        (entities({"Transform": {"parent": "nobody"}}), "no entity has an id"),
        (entities({"id": "a", "Transform": {"parent": "a"}}), "cycle"),
        (entities({"id": "a"}, {"id": "a"}), "has the id 'a' already"),
        (entities({"Material": {"color_map": "gone.png"}}), r"no texture at .*gone\.png"),
        (entities({"MeshRef": {"mesh": 0}}), r"no meshes\[0\]"),
    ],
)
def test_a_bad_scene_is_named_with_place_and_cause_and_adds_nothing(app, level, text, message):
    level.write_text(text)
    with pytest.raises(GloamError, match=rf"level\.json: .*{message}"):
        app.load(level)
    assert not list(esper.get_entities())


def test_what_a_scene_cannot_hold_is_named(app, level):
    class Health:
        pass

    esper.add_component(spawn_mesh(), Health())
    with pytest.warns(GloamWarning, match="without Health"):
        app.save(level)


def test_a_save_that_fails_leaves_the_old_file_whole(app, level, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    level.write_text("the old scene")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(GloamError, match="No space left"):
        app.save(level)
    assert level.read_text() == "the old scene"
    assert sorted(path.name for path in level.parent.iterdir()) == ["art", "level.json"]


def test_the_command_lines_settings_stay_out_of_a_saved_scene(app, tmp_path):
    (tmp_path / "room.json").write_text('{"version": 1, "settings": {"msaa": 2, "quality": "low"}}')
    app.load(tmp_path / "room.json")
    app._runtime.settings_sources.apply_command_line(
        {"view": "normals", "msaa": 0, "quality": "low"}
    )
    app.save(tmp_path / "room.json")
    assert json.loads((tmp_path / "room.json").read_text())["settings"] == {
        "msaa": 2,
        "quality": "low",
    }
