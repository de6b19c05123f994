"""`App.capture` gives the last frame's light, depths, normals and entities exactly."""

import numpy as np
import pytest
from PIL import Image

from engine import Camera, HudImage, Material, RenderTexture, Transform, turned
from gltf_builder import skinned_arm
from scene_helpers import spawn_mesh, spawn_sun

SIZE = WIDTH, HEIGHT = 64, 48
KINDS = ("color", "depth", "normals", "entities")


def rays(fov=60, size=SIZE):
    """The direction through each pixel of a camera that is not turned, with a depth of 1."""
    (width, height), tangent = size, np.tan(np.radians(fov / 2))
    x, y = np.meshgrid(np.arange(width) + 0.5 - width / 2, height / 2 - 0.5 - np.arange(height))
    return np.dstack([2 * tangent / height * x, 2 * tangent / height * y, -np.ones_like(x)])


@pytest.mark.parametrize(
    "settings",
    [
        {"pipeline": "hdr", "bloom": 0},
        {"pipeline": "hdr", "bloom": 0.5, "msaa": 4},
        {"pipeline": "hdr", "bloom": 0.5, "render_scale": 0.5},
        {"pipeline": "classic"},
    ],
    ids=str,
)
def test_color_is_the_light_before_bloom_and_tone_mapping(open_app, settings):
    app = open_app(SIZE, background=(1, 0.5, 0), **settings)
    app.spawn(Camera(height=3), position=(0, 0, 5))
    spawn_mesh((0, 1, 0), color=(1, 0, 1))
    spawn_mesh((0.25, 1.25, 2), 0.5)  # shades the bottom left quarter of the first
    spawn_sun((-0.3, -0.3, -1), intensity=5)
    app.spawn(HudImage(fill=True))
    app.step()
    shown, light = app.screenshot(), app.capture("color")
    assert (light.shape, light.dtype) == ((HEIGHT, WIDTH, 3), np.float32)
    half = 0.214 if settings["pipeline"] == "hdr" else 0.5
    np.testing.assert_allclose(light[17:], np.tile((1, half, 0), (31, WIDTH, 1)), atol=1e-3)
    lit = 5 / np.sqrt(1.18)
    np.testing.assert_allclose(light[1:5, 24:31], np.tile((lit, 0, lit), (4, 7, 1)), rtol=2e-3)
    assert not light[12:15, 25:29].any()
    assert app.screenshot() == shown


@pytest.mark.parametrize("settings", [{"msaa": 4}, {"render_scale": 0.5}], ids=str)
def test_depths_normals_and_entities_are_those_at_each_pixels_middle(open_app, settings):
    app, eye = open_app(SIZE, **settings), np.array([5000.0, 2, 7000])
    app.spawn(Camera(), position=eye)
    floor = app.spawn("plane", position=eye - (0, 2, 0), scale=40)
    wall = app.spawn("cube", position=eye + np.array([0, 0, -5.5]), scale=(2, 1.4, 1))
    app.step()
    depth, normals, entities = map(app.capture, KINDS[1:])
    x, y, _ = rays().transpose(2, 0, 1)
    on_wall = (np.abs(5 * x) < 1) & (np.abs(5 * y) < 0.7)
    on_floor = (y < -2 / 20) & ~on_wall
    assert (entities == np.select([on_wall, on_floor], [wall, floor], 0)).all()
    assert depth.dtype == normals.dtype == np.float32
    np.testing.assert_allclose(depth, np.select([on_wall, on_floor], [5, -2 / y], np.inf), 2e-3)
    np.testing.assert_allclose(normals, np.dstack([0 * x, on_floor, on_wall]), atol=1e-6)


def test_a_cut_out_shows_what_is_behind_it_and_glass_does_not(open_app):
    app, mask = open_app(SIZE), Image.new("RGBA", (2, 1), "white")
    mask.putpixel((0, 0), (0, 0, 0, 0))
    app.spawn(Camera(height=2), position=(0, 0, 5))
    wall, upright = spawn_mesh((0, 0, -1), (9, 9, 1)), turned(90, (1, 0, 0))
    cut = Material(color_map=mask, alpha_mode="mask")
    fence = app.spawn("plane", cut, position=(0, 0.5, 0), rotation=upright)
    glass = app.spawn("plane", Material(opacity=0.3), position=(0, -0.5, 0), rotation=upright)
    app.step()
    places = [12, 12, 36], [26, 38, 26]
    assert app.capture("entities")[places].tolist() == [wall, fence, glass]
    assert app.capture("depth")[places] == pytest.approx([5.5, 5, 5])


def test_a_skinned_mesh_is_captured_in_its_pose(open_app, tmp_path):
    app = open_app(SIZE, background=(0, 0, 1))
    skinned_arm().save(tmp_path / "arm.glb")
    app.spawn(Camera(height=5), position=(0, 1, 5))
    app.spawn(tmp_path / "arm.glb")
    app.step()
    at_rest = app.capture("entities") > 0
    app.get(app.find("elbow"), Transform).rotation = turned(80, (0, 0, 1))
    app.step()
    posed = app.capture("entities") > 0
    assert (posed == (np.asarray(app.screenshot())[..., 2] < 255)).all()
    assert (posed != at_rest).sum() > 20


def test_a_mesh_is_captured_as_its_shader_moves_cuts_and_turns_it(open_app, tmp_path):
    app, shader = open_app(SIZE), tmp_path / "odd.glsl"
    shader.write_text("""
        void vertex(inout Vertex v) { v.position.z += 1.0; }
        void material(inout Surface s) {
            s.alpha = step(0.0, s.position.x);
            s.normal = vec3(1, 0, 0);
        }
    """)
    app.spawn(Camera(height=2), position=(0, 0, 5))
    cube = app.spawn("cube", Material("unlit", shader=shader, alpha_mode="mask"))
    app.step()
    places = [24, 24], [26, 38]
    assert app.capture("entities")[places].tolist() == [0, cube]
    assert app.capture("depth")[places] == pytest.approx([np.inf, 3.5])
    assert app.capture("normals")[24, 38] == pytest.approx([1, 0, 0])


@pytest.mark.parametrize("settings", [{}, {"pipeline": "hdr", "render_scale": 0.5}], ids=str)
def test_color_has_the_post_effects_of_each_viewport(open_app, tmp_path, settings):
    app, effect = open_app(SIZE, **settings), tmp_path / "ramp.glsl"
    effect.write_text("vec3 effect(vec2 uv) { return scene_color(uv) + vec3(4.0 * uv, 0.0); }")
    app.add_post_effect(effect)
    app.spawn(Camera(viewport=(0, 0, 0.5, 1))), app.spawn(Camera(viewport=(0.5, 0, 0.5, 1)))
    app.step()
    light = app.capture("color")
    assert light[0, :, 0] == pytest.approx(np.tile(np.arange(32) + 0.5, 2) / 8, rel=2e-3)
    assert light[:, 0, 1] == pytest.approx((47.5 - np.arange(48)) / 12, rel=2e-3)


def test_what_changed_since_the_frame_is_not_captured(open_app):
    app = open_app(SIZE)
    camera, cube = app.spawn(Camera(), position=(0, 0, 3)), spawn_mesh()
    spawn_sun((0, 0, -1))
    app.step()
    before = [app.capture(kind) for kind in KINDS]
    app.destroy(cube)
    assert app.camera == camera  # which takes the change in
    spawn_mesh(color=(1, 0, 0), scale=2)
    app.get(app.camera, Transform).position.x = 1
    app.settings.background = 1, 1, 1
    app.resize((20, 20))
    assert before[3].max() == cube
    for kind, expected in zip(KINDS, before, strict=True):
        assert np.array_equal(app.capture(kind), expected)


def test_each_viewport_is_captured_from_its_own_camera(open_app):
    app = open_app(SIZE)
    app.spawn(Camera(viewport=(0, 0, 0.5, 1), height=0.5), position=(0, 0, 3))
    app.spawn(Camera(viewport=(0.5, 0.5, 0.5, 0.5), height=0.5), position=(9, 0, 7))
    app.spawn(Camera(target=RenderTexture(SIZE)), position=(0, 0, 1))
    left, right = spawn_mesh(color=(1, 0, 0)), spawn_mesh((9, 0, 0), color=(0, 1, 0))
    spawn_sun((0, 0, -1))
    app.step()
    corners = [0, -1, 0, -1], [0, 0, -1, -1]
    assert app.capture("entities")[corners].tolist() == [left, left, right, 0]
    assert app.capture("depth")[corners] == pytest.approx([2.5, 2.5, 6.5, np.inf])
    light = [(1, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 0)]
    np.testing.assert_allclose(app.capture("color")[corners], light, atol=1e-3)


def test_the_mock_captures_empty_pixels_and_keeps_nothing_for_it(app, gl):
    with pytest.raises(RuntimeError, match=r"call step\(\) before capture"):
        app.capture("depth")
    app.settings.bloom = 0
    spawn_mesh()
    for _ in range(2):
        app.step()
        app.capture("color")  # the first also makes a placeholder, which lasts
    app.step(), app.step()
    before = dict(gl.live_objects)
    color, depth, normals, entities = map(app.capture, KINDS)
    assert color.shape == normals.shape == (*depth.shape, 3) == (*entities.shape, 3)
    assert (depth.shape, np.isinf(depth).all(), entities.any()) == ((180, 320), True, False)
    app.step(), app.step()
    for kind in ("Texture", "Framebuffer", "Renderbuffer"):
        assert gl.live_objects.get(kind) == before.get(kind)
    with pytest.raises(ValueError, match="normals"):
        app.capture("normal")
