"""A model's instances, and scene files that hold them."""

import gc
import json
import weakref

import esper
import pytest
from PIL import Image

from engine import (
    Animator,
    App,
    Camera,
    GloamError,
    Material,
    Mesh,
    MeshRef,
    Morph,
    Name,
    ShadowCaster,
    TextureMap,
    Transform,
)
from engine.components.mesh_ref import model_of
from engine.core import progress
from engine.testing import MockGL
from frame_helpers import next_draws
from gltf_builder import Gltf, morphing_quad, skinned_arm
from scene_helpers import component_of


@pytest.fixture
def path(tmp_path):
    return skinned_arm().save(tmp_path / "arm.glb")


def test_nodes_are_entities_that_are_found_by_name(app, path):
    first, second = (esper.create_entity(Transform((x, 0, 0)), MeshRef(path)) for x in (1, 2))
    assert component_of(app.find("elbow")).world_position == (1, 1, 0)
    assert component_of(app.find("elbow", under=second)).world_position == (2, 1, 0)
    assert component_of(app.find("shoulder", under=first)).parent == first
    with pytest.raises(LookupError, match="did you mean 'elbow'"):
        app.find("Elbow")
    with pytest.raises(LookupError, match="no entity under"):
        app.find("sleeve", under=app.find("elbow"))


def test_load_gives_the_names(app, path):
    assert app.load(path) == {
        name: app.find(name) for name in ("arm", "shoulder", "elbow", "sleeve")
    }


def test_instances_share_a_draw_but_not_a_material(app, gl, path):
    sleeves = [app.load(path)["sleeve"] for _ in range(3)]
    component_of(sleeves[0], Material).color = 1, 0, 0
    assert [draw.instances for draw in next_draws(app, gl, "lit.frag")] == [3]
    assert component_of(sleeves[1], Material).color == (1, 1, 1)


def test_a_model_is_freed_with_its_last_instance(app, gl, path):
    app.step()
    app.step()
    entities, before = app.stats.entities, gl.live_objects
    root = esper.create_entity(MeshRef(path), Animator("bend"))
    model = weakref.ref(model_of(component_of(root, MeshRef)))
    app.step()
    esper.delete_entity(root)
    for _ in range(2):
        app.step()
        gc.collect()
    assert (model(), app.stats.entities) == (None, entities)
    assert gl.live_objects["Buffer"] == before["Buffer"]


def test_assigning_another_mesh_swaps_the_parts(app, path, tmp_path):
    esper.create_entity(reference := MeshRef("cube"))
    counts = []
    for mesh in ("cube", path, morphing_quad().save(tmp_path / "quad.glb"), "cone"):
        reference.mesh = mesh
        app.step()
        counts.append((app.stats.entities, app.stats.meshes_visible))
    assert counts == [(2, 1), (5, 1), (3, 1), (2, 1)]


@pytest.mark.parametrize("kind", [Material, ShadowCaster])
def test_the_roots_component_reaches_its_meshes_until_it_is_removed(app, path, kind):
    root = esper.create_entity(MeshRef(path))
    own = esper.try_component(app.find("sleeve"), kind)
    esper.add_component(root, shared := kind())
    assert component_of(app.find("sleeve"), kind) is shared
    assert not esper.has_component(app.find("elbow"), kind)
    esper.remove_component(root, kind)
    assert esper.try_component(app.find("sleeve"), kind) is own


def test_a_models_camera_takes_the_view_only_when_asked(app, tmp_path):
    file = Gltf()
    lens = file.add("cameras", type="perspective", perspective={"yfov": 1, "znear": 1})
    file.node(name="lens", camera=lens)
    own = app.camera
    theirs = app.load(file.save(tmp_path / "set.glb"))["lens"]
    assert app.camera == own
    component_of(theirs, Camera).active = True
    assert app.camera == theirs


def test_a_bad_file_leaves_the_world_as_it_was(app, path):
    path.write_bytes(path.read_bytes()[:-4])
    with pytest.raises(GloamError, match="cut short"):
        app.load(path)
    assert not list(esper.get_entities())


def test_a_long_load_reports_its_progress(app, path, monkeypatch):
    monkeypatch.setattr(progress, "_DELAY", 0)
    monkeypatch.setattr(progress, "watchers", [(shares := []).append])
    app.load(path)
    assert shares
    assert all(0 <= share <= 1 for share in shares)


def test_an_untouched_model_is_saved_as_its_path(app, path, tmp_path):
    app.load(path)
    app.save(tmp_path / "scene.json")
    [entry] = json.loads((tmp_path / "scene.json").read_text())["entities"]
    assert entry["MeshRef"] == {"mesh": "arm.glb"}


def test_changes_to_parts_survive_saving(app, path, tmp_path):
    names, quad = app.load(path), app.load(morphing_quad().save(tmp_path / "slider.glb"))
    component_of(names["elbow"]).position = 0, 3, 0
    component_of(names["sleeve"], Material).color = 1, 0, 0
    esper.remove_component(names["sleeve"], ShadowCaster)
    esper.create_entity(Name("ring"), Transform(parent=names["elbow"]))
    component_of(quad["quad"], Morph)["up"] = 0.5
    component_of(quad["quad"]).parent = names["shoulder"]
    esper.delete_entity(app.load(path)["sleeve"])
    app.save(tmp_path / "first.json")

    with App(gl=MockGL()) as other:
        other.load(tmp_path / "first.json")
        sleeve = other.find("sleeve")
        assert component_of(other.find("ring")).world_position == (0, 3, 0)
        assert (component_of(sleeve, Material).color, component_of(sleeve, Material).roughness) == (
            (1, 0, 0),
            1,
        )
        assert not esper.has_component(sleeve, ShadowCaster)
        assert component_of(other.find("quad", under=other.find("shoulder")), Morph)["up"] == 0.5
        other.save(tmp_path / "second.json")
        assert len(esper.get_component(MeshRef)) == 5
    assert (tmp_path / "second.json").read_text() == (tmp_path / "first.json").read_text()


def test_texture_maps_mesh_arrays_and_skies_survive_saving(app, tmp_path):
    Image.new("RGB", (2, 1), "blue").save(tmp_path / "sky.png")
    app.settings.sky = tmp_path / "sky.png"
    glow = TextureMap(Image.new("L", (1, 1), 9), wrap="clamp", rotation=30)
    line = Mesh([(0, 0, 0), (1, 0, 0)], colors=[(1, 0, 0), (0, 0, 1)], mode="lines")
    esper.create_entity(MeshRef(line), Material(emissive_map=glow))
    app.save(tmp_path / "first.json")
    with App(gl=MockGL()) as other:
        other.load(tmp_path / "first.json")
        [(_, (reference, material))] = esper.get_components(MeshRef, Material)
        assert (other.settings.sky, repr(material.emissive_map)) == (app.settings.sky, repr(glow))
        assert (reference.mesh.mode, reference.mesh.colors.tolist()) == (
            "lines",
            line.colors.tolist(),
        )


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"part_of": "arm", "part": "elbo"}, "did you mean 'elbow'"),
        ({"part_of": "arm", "part": [3]}, r"no part \[3\]"),
        ({"part_of": "arm", "part": 0}, "part must be a part's name"),
        ({"part_of": "leg", "part": [0]}, "part_of must be the id"),
        ({"part_of": "arm", "part": [0], "Material": {"color": 2}}, "Material.color must be"),
        ({"part_of": "arm", "part": [0], "id": "a", "Transform": {"parent": "a"}}, "form a cycle"),
    ],
)
def test_a_bad_part_entry_is_refused_before_the_world_is_touched(app, path, entry, message):
    entities = [{"id": "arm", "MeshRef": {"mesh": path.name}}, entry]
    (scene := path.with_name("scene.json")).write_text(
        json.dumps({"version": 1, "entities": entities})
    )
    with pytest.raises(GloamError, match=message):
        app.load(scene)
    assert not list(esper.get_entities())
