"""The visibility system applies each change once, even if the frame that took it fails."""

import esper
import pytest

from engine import Camera, GloamError, MeshRef
from scene_helpers import component_of, spawn_camera, spawn_mesh


@pytest.fixture
def camera(app):
    return component_of(spawn_camera((0, 0, 0), (0, 0, -1), far=50), Camera)


def test_changes_are_kept_when_a_frame_fails_before_it_has_applied_them(app, camera):
    hidden, leaving, _ = (spawn_mesh((x, 0, -5)) for x in (-1, 0, 1))
    app.step()
    assert app.stats.meshes_visible == 3

    component_of(hidden, MeshRef).visible = False
    component_of(leaving).position = 0, 0, 5
    camera.near = 60
    with pytest.raises(GloamError, match=r"Camera\.near"):
        app.step()
    camera.near = 0.1
    app.step()
    assert app.stats.meshes_visible == 1


def test_an_entity_that_lost_its_mesh_is_uploaded_once_more_and_then_no_longer(app, camera):
    entity = spawn_mesh((0, 0, -5))
    app.step()
    esper.remove_component(entity, MeshRef)
    uploaded = []
    for x in range(3):
        component_of(entity).position = x, 0, -5
        app.step()
        uploaded.append(len(app._runtime.frame_state.frame.instances.moved))
    assert uploaded == [1, 0, 0]
    assert app.stats.meshes_visible == 0
