"""When reflections work, what they draw, and when they rest, on the mock."""

import esper
import numpy as np
import pytest
from PIL import Image

from engine import (
    App,
    Camera,
    LightComponent,
    Material,
    MeshRef,
    RenderTexture,
    Settings,
    Transform,
)
from engine.extract.reflection_layers import Layer
from engine.testing import MockGL
from frame_helpers import next_draws

pytestmark = pytest.mark.usefixtures("reflections_on")


def roughness_map(*greens):
    return Image.fromarray(np.array([[(0, it, 255) for it in greens]], np.uint8))


def layers_in_use(app):
    app.step()
    bits = app._runtime.frame_state.frame.main.effects.reflections
    return [it.name for it in Layer if bits >> it & 1]


def traces(app, gl):
    return len(next_draws(app, gl, "reflection.frag"))


def test_a_scene_with_nothing_smooth_makes_the_same_calls_as_with_reflections_off(bounce_on):
    def calls(reflections):
        with App((64, 36), gl=(gl := MockGL()), settings=Settings(reflections=reflections)) as app:
            app.spawn("cube")
            app.spawn("cube", Material(opacity=0.5), shadow=False)
            app.spawn("cube", Material("phong", roughness=0))
            app.spawn("cube", Material(roughness=1, metallic_roughness_map=roughness_map(160, 255)))
            app.step()
            app.step()
            return [name for name, *_ in gl.calls]

    assert calls(True) == calls(False)


@pytest.mark.parametrize(
    ("fields", "layers"),
    [
        ({"roughness": 0.6}, []),
        ({"roughness": 0.59}, ["ROUGH"]),
        ({"roughness": 0.2}, ["GLOSSY"]),
        ({"roughness": 0}, ["SHARP"]),
        ({"metallic_roughness_map": roughness_map(0, 255)}, ["GLOSSY"]),
        ({"metallic_roughness_map": roughness_map(0, 255), "metallic": 1}, ["SHARP"]),
        ({"clearcoat": 1}, ["COAT"]),
        ({"clearcoat": 1, "roughness": 0.4}, ["ROUGH", "COAT"]),
        ({"transmission": 1, "roughness": 0}, ["GLASS"]),
        ({"opacity": 0.5, "clearcoat": 1}, ["GLASS"]),
    ],
)
def test_a_material_is_traced_as_finely_as_its_smoothest_part_needs(app, fields, layers):
    mesh = app.spawn("cube", Material(**fields))
    assert layers_in_use(app) == layers
    app.destroy(mesh)
    assert layers_in_use(app) == []


def test_a_shader_that_sets_the_roughness_may_make_a_rough_material_smooth(app, tmp_path):
    (file := tmp_path / "wet.glsl").write_text(
        "void material(inout Surface s) { s.roughness = 0.; }"
    )
    app.spawn("cube", Material(shader=file))
    assert layers_in_use(app) == ["GLOSSY"]


@pytest.mark.parametrize(
    ("name", "value"), [("reflections", False), ("quality", "low"), ("pipeline", "classic")]
)
def test_they_are_on_by_default_and_free_their_textures_when_they_go_off(app, gl, name, value):
    app.spawn("cube", Material(roughness=0))
    assert "REFLECTIONS" in next_draws(app, gl, "lit.frag")[0].features
    setattr(app.settings, name, value)
    assert "REFLECTIONS" not in next_draws(app, gl, "lit.frag")[0].features
    assert not [key for key in app._runtime.renderer.pool.images if "reflect" in key[1]]
    delattr(app.settings, name)
    assert traces(app, gl) == 1


def test_each_camera_traces_only_while_it_sees_something_smooth(app, gl):
    mirror = app.spawn("cube", Material(roughness=0))
    app.spawn(Camera(), position=(0, 0, 4))
    app.spawn(Camera(target=RenderTexture((32, 32))), position=(0, 0, 8))
    assert traces(app, gl) == 2
    app.get(mirror, Transform).position = (0, 0, 6)
    assert traces(app, gl) == 1


def test_a_settled_world_traces_nothing_until_something_changes(app, gl):
    app.spawn("cube", Material(roughness=0))
    lamp, bulb = LightComponent("point"), Material("unlit")
    entity = app.spawn("sphere", lamp, bulb, position=(0, 0, 30), shadow=False)
    for change in (
        lambda: setattr(lamp, "intensity", 2),
        lambda: setattr(bulb, "color", "#ff0000"),
        lambda: setattr(app.get(app.camera, Transform), "position", (0, 1, 6)),
        lambda: setattr(app.settings, "ambient", (1, 1, 1)),
        lambda: app.destroy(entity),
    ):
        app.settle()
        assert traces(app, gl) == 0
        change()
        assert traces(app, gl) == 1


def test_a_mesh_with_no_shadow_is_traced_and_leaves_bounce_light_alone(app, bounce_on):
    app.spawn("cube", Material(roughness=0))
    bulb = app.spawn("sphere", glow := Material(emissive=(1, 1, 1)), shadow=False)
    app.settle()
    before = app._runtime.frame_state.frame.traced
    assert (len(before.slots), before.instances, before.emitters) == (2, 1, 0)
    app.get(bulb, Transform).position, glow.emissive_strength = (0, 2, 0), 2
    app.step()
    after = app._runtime.frame_state.frame.traced
    assert after.revision > before.revision
    assert after.version is before.version


def test_a_crowd_that_the_tracer_has_no_room_for_is_not_drawn_again(app, gl):
    mirror = app.spawn("sphere", Material(roughness=0))
    for _ in range(2100):
        esper.create_entity(MeshRef("cube"), Transform())
    drawn = next_draws(app, gl, "reflection_surface.frag")
    assert {entity for it in drawn for entity in it.entities} == {mirror}


@pytest.mark.parametrize("opacity", [1, 0.5])
def test_a_shader_keeps_its_seven_samplers(app, gl, bounce_on, tmp_path, opacity):
    names = [f"map{index}" for index in range(7)]
    reads = "".join(f"s.color *= texture({name}, s.uv).rgb;" for name in names)
    (file := tmp_path / "many.glsl").write_text(
        f"uniform sampler2D {', '.join(names)}; void material(inout Surface s) {{ {reads} }}"
    )
    app.spawn("cube", Material(shader=file, roughness=0, opacity=opacity))
    assert {"BOUNCE", "REFLECTIONS"} <= next_draws(app, gl, "lit.frag")[0].features
