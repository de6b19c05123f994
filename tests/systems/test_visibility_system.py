"""The visibility system picks the camera, and culls meshes and lights."""

import math
import sys

import esper
import numpy as np
import pytest

from engine import (
    Camera,
    GloamError,
    GloamWarning,
    LightComponent,
    Material,
    Transform,
    Transforms,
)
from engine.core.editor_overrides import EditorCamera
from engine.extract import culling
from engine.extract.batching import lit_lists
from scene_helpers import component_of, spawn_camera, spawn_light, spawn_mesh, spawn_sun


@pytest.fixture(autouse=True)
def camera(app):
    return spawn_camera((0, 0, 0), (0, 0, -1), far=50)


@pytest.mark.parametrize(
    ("position", "scale", "seen"),
    [
        ((0, 0, -5), 1, 1),
        ((0, 0, 5), 1, 0),
        ((9, 0, -5), 1, 0),
        ((9, 0, -5), (9, 1, 1), 1),
        ((0, 0, -51), 1, 0),
        ((0, 0, -5), 0, 0),
    ],
)
def test_meshes_outside_the_view_are_culled(app, position, scale, seen):
    spawn_mesh(position, scale)
    app.step()
    assert app.stats.meshes_visible == seen


@pytest.mark.parametrize(
    ("kind", "fields", "seen"),
    [
        ("point", {"range": 2}, 0),
        ("point", {"range": 4}, 1),
        ("point", {}, 1),
        ("spot", {"range": 4}, 0),
        ("spot", {"range": 4, "ambient": 0.1}, 1),
        ("directional", {}, 1),
    ],
)
def test_a_light_behind_the_camera_is_culled_unless_it_reaches_the_view(app, kind, fields, seen):
    spawn_light(kind, (0, 0, 3), (0, 0, 9), **fields)
    app.step()
    assert (app.stats.lights, app.stats.lights_visible) == (1, seen)


def test_the_newest_camera_is_used(app, camera):
    spawn_mesh((0, 0, 5))
    newer = spawn_camera((0, 0, 0), (0, 0, 1))
    app.step()
    assert (app.camera, app.stats.meshes_visible) == (newer, 1)
    esper.delete_entity(newer)
    app.step()
    assert (app.camera, app.stats.meshes_visible) == (camera, 0)


def test_near_past_far_is_an_error(app, camera):
    component_of(camera, Camera).near = 60
    with pytest.raises(GloamError, match="not 60 and 50"):
        app.step()


def test_what_can_have_no_effect_is_warned_of(app):
    component_of(
        spawn_light("point", (0, 0, -3)), LightComponent
    ).cookie = "../../assets/flashlight.png"
    with pytest.warns(GloamWarning, match="cookie has no effect"):
        app.step()
    app.settings.pipeline, app.settings.fog_density = "classic", 0.1
    with pytest.warns(GloamWarning, match="fog_density has no effect"):
        app.step()


def test_a_frames_python_and_gl_calls_do_not_grow_with_the_entities(app, gl, camera):
    def lines_and_calls(count):
        group = Transforms(spawn_mesh((0, 0, -5), color=(i / count, 0, 0)) for i in range(count))
        for _ in range(2):
            app.step()
        lines = []

        def trace(frame, event, argument):
            lines.append(event)
            return trace

        gl.forget()
        group.positions += 0.01
        esper.delete_entity(esper.create_entity(Transform()))
        component_of(camera).position.x += 0.01
        outer = sys.gettrace()
        sys.settrace(trace)
        app.step()
        sys.settrace(outer)
        return len(lines), len(gl.calls), len(gl.draws)

    spawn_sun((0, -1, 0))
    few = lines_and_calls(500)
    assert lines_and_calls(5000) == pytest.approx(few, rel=0.05)


def test_the_stand_in_camera_gives_way_to_the_games(game):
    camera = game.spawn(lens := Camera(active=False))
    game.step()
    assert game.camera != camera
    lens.active = True
    assert game.camera == camera


def test_a_large_scene_draws_what_testing_every_box_would(app, camera, monkeypatch):
    monkeypatch.setattr(culling, "_MANY_SLOTS", 0)
    monkeypatch.setattr(culling, "_REST", 0)
    places = np.random.default_rng(0).uniform(-30, 30, (600, 3))
    looks = [{}, {"double_sided": True}, {"opacity": 0.5}]
    meshes = [
        app.spawn("cube", Material(**looks[index % 3]), position=place)
        for index, place in enumerate(places)
    ]
    runner, sleeper = (app.get(it, Transform) for it in meshes[:2])
    system, shortlisted = app._runtime.schedule.systems["visibility"], 0
    for frame in range(90):
        app.get(camera, Transform).look_at((math.sin(frame / 150), 0, -math.cos(frame / 150)))
        runner.position = frame - 45, 0, -20
        runner.scale = (-1 if frame > 50 else 1, 1, 1) if frame != 30 else 0
        if frame == 20:
            sleeper.position = 0, 0, -5
        if frame == 70:
            app.destroy(meshes[1])
        app.step()
        view, drawables = app._runtime.frame_state.frame.main, system._drawables
        inside = np.flatnonzero(drawables.transforms.inside(view.camera.planes))
        expected = lit_lists(drawables, inside, view.camera)
        for drawn, wanted in zip((view.opaque, view.transparent), expected, strict=True):
            assert (drawn.slots.tolist(), drawn.batches) == (wanted.slots.tolist(), wanted.batches)
        shortlisted += system._makers[0]._culler._shortlist is not None
    assert shortlisted > 80


def main_view(app):
    app.step()
    return app._runtime.frame_state.frame.main


def test_a_small_scene_draws_what_testing_every_box_would(app, camera):
    rng, system = np.random.default_rng(0), app._runtime.schedule.systems["visibility"]
    looks = [{}, {"double_sided": True}, {"opacity": 0.5}]
    places = rng.uniform(-12, 12, (24, 3))
    meshes = [app.spawn("cube", Material(**looks[n % 3]), position=places[n]) for n in range(24)]
    eye, lists = app.get(camera, Transform), []
    events = {
        20: lambda: setattr(app.get(meshes[0], Transform), "position", eye.forward * 5),
        30: lambda: setattr(app.get(meshes[0], Transform), "scale", (-1, 1, 1)),
        40: lambda: setattr(app.get(meshes[0], Material), "opacity", 0.5),
        50: lambda: setattr(app.get(camera, Camera), "fov", 100),
        60: lambda: app.destroy(meshes[0]),
    }
    for frame in range(120):
        if frame < 80:
            eye.look_at((math.sin(frame / 50), 0, -math.cos(frame / 50)))
        else:
            eye.position.z += 0.1
        events.get(frame, lambda: None)()
        view, drawables = main_view(app), system._drawables
        inside = np.flatnonzero(drawables.transforms.inside(view.camera.planes))
        expected = lit_lists(drawables, inside, view.camera)
        for drawn, wanted in zip((view.opaque, view.transparent), expected, strict=True):
            assert (drawn.slots.tolist(), drawn.batches) == (wanted.slots.tolist(), wanted.batches)
        lists.append(view.opaque)
    assert len(set(map(id, lists))) < 30


def test_what_did_not_change_is_the_same_object_in_the_next_frame(app, camera):
    spawn_mesh((0, 0, -5))
    spawn_sun((0, -1, 0))
    lamp = spawn_light("point", (0, 3, -5), range=4)
    main_view(app)
    first, second = main_view(app), main_view(app)
    for name in ("camera", "effects", "opaque", "lighting", "shadows"):
        assert getattr(first, name) is getattr(second, name), name

    component_of(camera).position.x += 1
    assert main_view(app).lighting.cluster_masks.tolist() != first.lighting.cluster_masks.tolist()
    app.settings.fog_density = 0.1
    assert main_view(app).effects.fog
    assert app._runtime.frame_state.frame.environment.fog_density == 0.1
    component_of(lamp, LightComponent).scatter = 1
    assert main_view(app).effects.scattering
    spawn_mesh((0, 0, 9), opacity=0.5)
    assert main_view(app).effects.see_through


@pytest.mark.parametrize("near", [128, 1000])
def test_the_editors_axis_view_shows_meshes_whatever_the_players_near_plane(app, camera, near):
    esper.add_component(camera, Camera(near=near, far=1e5))
    spawn_mesh((0, 0, -5))
    spawn_sun((0, -1, 0))
    editor = EditorCamera(np.zeros(3), np.eye(3), culls_for_player=False, height=10, reach=64)
    app._runtime.overrides.camera = editor
    assert len(main_view(app).opaque.slots) == 1


def test_a_pass_cannot_assign_to_the_frame_that_later_passes_read(app):
    app.step()
    with pytest.raises(AttributeError):
        app._runtime.frame_state.frame.time = 1
