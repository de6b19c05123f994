"""The lit pass, and the fog pass that feeds it."""

import gc

import esper
import numpy as np
import pytest
from PIL import Image

from engine import GloamWarning, LightComponent, Material, Mesh, MeshRef
from frame_helpers import next_draws
from scene_helpers import component_of, spawn_camera, spawn_light, spawn_mesh, spawn_sun


@pytest.fixture(autouse=True)
def camera(app):
    return spawn_camera((0, 0, 5), (0, 0, 0))


def test_a_thousand_colours_on_one_mesh_are_one_draw(app, gl):
    app.settings.quality = "low"
    for index in range(1000):
        spawn_mesh(color=(index / 1000, 0, 0), shininess=index)
    [draw] = next_draws(app, gl, "lit.frag")
    assert (draw.instances, draw.vertices, draw.viewport) == (1000, 36, (0, 0, 320, 180))
    assert (app.stats.draw_calls, app.stats.triangles) == (1, 12_000)


def test_meshes_maps_shading_and_mirroring_each_split_a_batch(app, gl):
    red = Image.new("RGB", (3, 2), "red")
    for options in ({}, {"mesh": "cone"}, {"color_map": red}, {"shading": "pbr"}, {"scale": -1}):
        spawn_mesh(**options)
        spawn_mesh(**options)
    draws = next_draws(app, gl, "lit.frag")
    assert [draw.instances for draw in draws] == [2] * 5
    assert sum(draw.clockwise for draw in draws) == 1
    [texture] = [draw.textures["color_map"] for draw in draws if "COLOR_MAP" in draw.features]
    assert (texture.size, texture.has_mipmaps) == ((3, 2), True)
    assert texture.texels.reshape(-1, 4).tolist() == [[255, 0, 0, 255]] * 6


def test_a_change_to_a_shared_material_reaches_all_who_share_it(app, gl):
    shared = Material("phong")
    for _ in range(3):
        esper.add_component(spawn_mesh(), shared)
    app.step()
    shared.shading = "unlit"
    [draw] = next_draws(app, gl, "lit.frag")
    assert (draw.instances, "PHONG" in draw.features) == (3, False)


def test_the_camera_reaches_the_shader(app, gl):
    spawn_mesh()
    uniforms = next_draws(app, gl, "lit.frag")[0].uniforms
    top_edge = np.array([0, 5 * np.tan(np.radians(30)), -5]) + uniforms["camera_position"]
    x, y, _, w = uniforms["clip_from_world"] @ np.append(top_edge, 1)
    assert (x / w, y / w) == pytest.approx((0, 1), abs=1e-5)


def test_a_new_light_compiles_no_lit_program(app, gl):
    spawn_mesh()
    spawn_sun((0, -1, 0))
    features = next_draws(app, gl, "lit.frag")[0].features
    for kind in ("point", "spot", "directional") * 4:
        spawn_light(kind, (0, 2, 0), (0, 0, 0), ambient=0.1)
        assert next_draws(app, gl, "lit.frag")[0].features == features
        assert "glCompileShader" not in dict(gl.calls)


def test_with_no_cookie_and_no_shadow_their_samplers_still_have_a_texture(app, gl):
    spawn_mesh()
    textures = next_draws(app, gl, "lit.frag")[0].textures
    assert (textures["cookies"].size, textures["shadow_atlas"].size) == ((1, 1, 1), (1, 1))


def test_turning_to_what_was_behind_compiles_and_uploads_nothing(app, gl, camera):
    spawn_sun((0, -1, 0))
    spawn_mesh()
    spawn_mesh(
        (0, 0, 9), mesh="cone", shading="pbr", color_map=Image.new("L", (1, 1)), alpha_mode="mask"
    )
    app.step()
    component_of(camera).look_at((0, 0, 9))
    [draw] = next_draws(app, gl, "lit.frag")
    assert "MASKED" in draw.features
    assert not {"glCompileShader", "glGenerateMipmap", "glGenBuffers"} & dict(gl.calls).keys()


def test_a_still_frame_uploads_no_instances_and_makes_no_objects(app, gl):
    spawn_mesh()
    app.step()
    next_draws(app, gl, "lit.frag")
    names = {name for name, _ in gl.calls}
    assert not [name for name in names if name.startswith(("glTex", "glGen", "glCreate"))]


def test_meshes_and_maps_are_freed_after_their_last_user(app, gl):
    crate = spawn_mesh()
    app.step()
    before = gl.live_objects
    esper.add_component(crate, MeshRef(Mesh(np.eye(3))))
    component_of(crate, Material).color_map = Image.new("L", (1, 1))
    app.step()
    assert gl.live_objects["Texture"] == before["Texture"] + 1
    esper.delete_entity(crate)
    gc.collect()
    for _ in range(2):
        app.step()
    kept = {"Program": 0, "Sampler": 0}  # there are few, and they may be wanted again
    assert gl.live_objects | kept == before | kept


def test_more_samples_than_the_driver_has_is_warned_of(app, gl):
    spawn_mesh()
    app.settings.msaa = 16
    with pytest.warns(GloamWarning, match="using 4"):
        assert next_draws(app, gl, "lit.frag")[0].target.samples == 4


@pytest.mark.parametrize(("name", "off"), [("quality", "low"), ("fog_density", 0), ("scatter", 0)])
def test_scattering_runs_at_half_size_and_is_free_when_unused(app, gl, name, off):
    spawn_mesh()
    beam = component_of(
        spawn_light("spot", (0, 3, 0), (0, 0, 0), shadow=False, scatter=1), LightComponent
    )
    app.settings.fog_density, app.settings.bloom, app.settings.ambient_occlusion = 0.1, 0, False
    [rays] = next_draws(app, gl, "scatter.frag")
    assert rays.target.size == (160, 90)
    targets = gl.live_objects["Framebuffer"]
    setattr(beam if name == "scatter" else app.settings, name, off)
    assert "SCATTERING" not in next_draws(app, gl, "lit.frag")[0].features
    assert {draw.program for draw in gl.draws} <= {"lit.frag", "background.frag"}
    app.step()
    assert gl.live_objects["Framebuffer"] == targets - 3
