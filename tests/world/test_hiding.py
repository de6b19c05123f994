import esper
import pytest

from engine import Collider, MeshRef
from frame_helpers import next_draws
from gltf_builder import skinned_arm
from scene_helpers import component_of, spawn_camera, spawn_mesh, spawn_sun


@pytest.fixture(autouse=True)
def eye(app):
    return spawn_camera((0, 1, 8), (0, 1, 0))


def shown(app):
    app.step()
    return app.stats.meshes_visible


def test_a_hidden_mesh_takes_its_family_with_it_and_brings_back_only_those_it_took(app):
    root = spawn_mesh()
    middle = app.spawn(parent=root)
    spawn_mesh(parent=middle)
    shy = spawn_mesh(parent=middle)
    component_of(shy, MeshRef).visible = False
    assert shown(app) == 2
    component_of(root, MeshRef).visible = False
    assert shown(app) == 0
    component_of(root, MeshRef).visible = True
    assert shown(app) == 2


def test_hiding_follows_changes_of_family(app):
    hidden, other = app.spawn(MeshRef(visible=False)), spawn_mesh()
    assert shown(app) == 1
    component_of(other).parent = hidden
    spawn_mesh(parent=hidden)
    assert shown(app) == 0
    component_of(other).parent = None
    assert shown(app) == 1
    esper.remove_component(hidden, MeshRef)
    assert shown(app) == 2


def test_hiding_follows_a_parent_that_is_set_after_the_transforms_system(app):
    hidden, other = app.spawn(MeshRef(visible=False)), spawn_mesh()

    class Adopting(esper.Processor):
        def process(self, dt):
            if component_of(other).parent is None:
                component_of(other).parent = hidden

    assert shown(app) == 1
    app.add_system(Adopting(), after="transforms")
    app.step()
    assert shown(app) == 0


def test_a_hidden_mesh_casts_no_shadow(app, gl):
    spawn_sun((0, -1, 0))
    spawn_mesh((3, 0, 0))
    roof = spawn_mesh((0, 2, 0))
    for visible in (True, False, True):
        component_of(roof, MeshRef).visible = visible
        assert {draw.instances for draw in next_draws(app, gl, "depth.frag")} == {1 + visible}
        assert app.light_at((0, 0, 0)).level == pytest.approx(0 if visible else 1)


def test_a_hidden_mesh_is_still_solid(app):
    wall = app.spawn(MeshRef(visible=False), Collider())
    assert app.raycast((0, 0, 5), (0, 0, -1)).entity == wall


def test_a_model_is_hidden_whole_and_is_saved_so(app, tmp_path):
    root = app.spawn(skinned_arm().save(tmp_path / "arm.glb"), name="prop")
    elbow = app.find("elbow")
    assert shown(app) == 1
    component_of(root, MeshRef).visible = False
    assert (shown(app), app.find("elbow")) == (0, elbow)
    app.save(tmp_path / "scene.json")
    app.switch_level(tmp_path / "scene.json")
    assert shown(app) == 0
    component_of(app.find("prop"), MeshRef).visible = True
    assert shown(app) == 1
