"""What a material's shader draws on real GL. Most tests compare it with a plain mesh's picture."""

import time

import numpy as np
import pytest
from PIL import Image

from engine import Animator, App, GloamError, Material, Mesh, MeshRef, Morph, Settings, Transform
from frame_helpers import next_picture, red_at
from gltf_builder import morphing_quad, skinned_arm
from scene_helpers import (
    component_of,
    spawn_camera,
    spawn_floor,
    spawn_light,
    spawn_mesh,
    spawn_sun,
)

SIZE = (128, 72)
MOVES = """
uniform vec3 shift;
void vertex(inout Vertex v) { v.position += shift + vec3(time, 0.0, 0.0); }
"""


@pytest.fixture
def shader(tmp_path):
    def shader(text, name="mine.glsl"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return shader


def still_picture(app):
    app.step(0)
    return np.asarray(app.screenshot(), int)


def share_differing(first, second):
    return (np.abs(first - second).max(axis=2) > 8).mean()


def test_a_light_function_gets_each_lights_falloff_cone_cookie_and_shadow(
    either_tuning, open_app, shader
):
    app = open_app(SIZE, pipeline="hdr", exposure=0.5, fog_density=0.05, bloom=0)
    spawn_camera((0, 5, 6), (0, 0, 0))
    meshes = spawn_floor(color=(1, 0.8, 0.6)), spawn_mesh((0, 1, 0))
    spawn_sun((1, -1, 0), intensity=0.3)
    spawn_light("point", (2, 2, 1), color="#4080ff", attenuation=(1, 0, 0.5))
    spawn_light("spot", (0, 4, -2), (0, 0, 0), cookie=Image.linear_gradient("L"))
    plain = next_picture(app)
    lambert = shader("""
        uniform float cap = 9.0;
        vec3 light(Surface s, Light l) {
            return s.color * min(l.color, cap) * max(dot(s.normal, l.direction), 0.0);
        }""")
    for mesh in meshes:
        component_of(mesh, Material).shader = lambert
    assert plain.std() > 10
    assert np.abs(next_picture(app) - plain).max() <= 1


def test_light_is_called_from_behind_and_for_an_unlit_material(open_app, shader):
    app = open_app(SIZE, pipeline="hdr", exposure=2, bloom=0)
    spawn_camera((0, 3, 0.1), (0, 0, 0))
    spawn_sun((0, 1, 0), intensity=0.5)
    code = """vec3 light(Surface s, Light l) {
        return vec3(l.color.r * l.color.r, -l.direction.y / 4.0, 0.0);
    }"""
    spawn_mesh(mesh="plane", shading="unlit", shader=shader(code))
    assert next_picture(app)[36, 64] == pytest.approx((188, 188, 0), abs=1)  # 0.5, in sRGB


def test_a_material_function_changes_what_the_fields_would(open_app, shader):
    app = open_app(SIZE, pipeline="hdr", ambient=(0.3, 0.3, 0.3), bloom=0, ambient_occlusion=False)
    spawn_camera((0, 0, 2), (0, 0, 0))
    spawn_sun((1, -1, -1), shadow=False)
    fields = {"color": (1, 0.5, 0.2), "roughness": 0.3, "metallic": 1, "emissive": (0, 0, 0.5)}
    ball = spawn_mesh(mesh="sphere", shading="pbr", **fields)
    plain = next_picture(app)
    code = """void material(inout Surface s) {
        s.color *= from_srgb(vec3(1, 0.5, 1)); s.roughness /= 2.0; s.metallic = 1.0;
        s.emissive = from_srgb(vec3(0, 0, 0.5)); s.normal *= 3.0;
    }"""
    app.destroy(ball)
    spawn_mesh(mesh="sphere", shading="pbr", color=(1, 1, 0.2), roughness=0.6, shader=shader(code))
    assert np.abs(next_picture(app) - plain).max() <= 1


@pytest.mark.parametrize("light", ["sun", "point"])
def test_a_mesh_moved_from_far_away_shows_with_its_shadow_and_both_follow_time(
    open_app, shader, light
):
    app = open_app(SIZE, ambient=(0.2, 0.2, 0.2))
    spawn_camera((0, 5, 6), (0, 0, 0))
    spawn_floor(color=(0.5, 0.5, 0.5))
    spawn_sun((1, -2, 0)) if light == "sun" else spawn_light("point", (-2, 5, 0), range=20)
    plain = spawn_mesh((0, 1, 0))
    expected = [still_picture(app)]
    for position in ((2, 1, 0), (2, 1, -2)):
        component_of(plain).position = position
        expected.append(still_picture(app))
    app.destroy(plain)
    moved = spawn_mesh((0, 1, 900), shader=shader(MOVES), params={"shift": (0, 0, -900)})
    assert share_differing(still_picture(app), expected[0]) < 0.004
    app.step(2)
    assert share_differing(still_picture(app), expected[1]) < 0.004
    component_of(moved, Material).params["shift"] = (0, 0, -902)
    assert share_differing(still_picture(app), expected[2]) < 0.004
    assert share_differing(expected[1], expected[2]) > 0.02


@pytest.mark.parametrize(
    ("cut", "alpha_mode"),
    [("discard", "opaque"), ("s.alpha = 0.0", "mask"), ("s.alpha = 0.0", "opaque")],
)
def test_a_hole_is_in_the_shadow_too_at_its_place_in_the_world(open_app, shader, cut, alpha_mode):
    app, far = open_app(SIZE), 5000
    spawn_camera((far, 6, 6), (far, 0, 0))
    spawn_mesh((far, -0.1, 0), (20, 0.2, 20), color=(0.5, 0.5, 0.5))
    spawn_sun((0, -1, 0))
    code = f"void material(inout Surface s) {{ if (s.position.x > {far}.0 + time) {cut}; }}"
    spawn_mesh((far, 2, 0), 3, "plane", shader=shader(code), alpha_mode=alpha_mode)
    points = [(far + x, y, 0) for y in (2, 0) for x in (-1, 1)]
    assert red_at(app, points) == pytest.approx([1, 0.5, 0, 0.5], abs=0.01)
    app.step(2)
    assert red_at(app, points) == pytest.approx([1, 1, 0, 0], abs=0.01)


def test_vertex_runs_after_morphs_and_before_skinning_and_on_lines(open_app, shader, tmp_path):
    app = open_app(SIZE)
    spawn_camera((0, 0, 9), (0, 0, 0))
    code = shader("""
        varying float blue;
        void vertex(inout Vertex v) { v.position.y += 1.0; v.color.g = 0.0; blue = 0.2; }
        void material(inout Surface s) { s.color.b = blue; }""")
    material = Material("unlit", shader=code)
    skinned_arm().save(tmp_path / "arm.glb")
    morphing_quad().save(tmp_path / "quad.glb")
    bent = Animator("bend", 1, speed=0, loop=False)
    app.spawn(MeshRef(tmp_path / "arm.glb"), material, bent)
    quad = app.spawn(MeshRef(tmp_path / "quad.glb"), material, Transform((0, -3, 0)))
    component_of(app.find("quad", under=quad), Morph).weights = (1, 0)
    app.spawn(Mesh([(-6, -3, 0), (-2, -3, 0)], mode="lines"), material)
    shown = [(-1.7, 1, 0), (4, -1.5, 0), (-4, -2, 0)]
    hidden = [(0, 0.5, 0), (4, -3.5, 0), (-4, -3, 0)]
    assert red_at(app, shown + hidden).tolist() == [1, 1, 1, 0, 0, 0]
    assert {tuple(it) for it in next_picture(app).reshape(-1, 3)} == {(0, 0, 0), (255, 0, 51)}


def test_every_kind_of_param_arrives_and_no_name_clashes(open_app, shader):
    app = open_app((8, 8))
    spawn_camera((0, 0, 1), (0, 0, 0))
    code = shader("""
        #define surface 2
        #define visit(x) (x)
        uniform float exposure = 0.5, unused;
        uniform bool PBR; uniform bvec2 lights; uniform ivec3 ambient; uniform uint pixel;
        uniform mat3x2 uv; uniform mat2 turn; uniform int counts[3]; uniform vec2 color[2];
        uniform sampler2D color_map;
        struct Tile { float unit; };
        const float PI = 3.0;
        float unit(Tile tile) { return visit(tile.unit) * PI; }
        float main() { return unit(Tile(surface)); }
        void material(inout Surface s) {
            bool is_right = PBR && lights == bvec2(false, true) && ambient == ivec3(1, -2, 3)
                && pixel == 4000000000u && uv * vec3(0, 0, 1) == vec2(3, 6)
                && turn * vec2(0, 1) == vec2(2, 4) && counts[0] == 7 && color[1].x == 3.0
                && main() == 6.0;
            s.color = vec3(is_right, exposure, texture(color_map, s.uv).b);
        }""")
    params = {"PBR": True, "lights": (False, True), "ambient": (1, -2, 3), "pixel": 4 * 10**9}
    params |= {"uv": [(1, 2, 3), (4, 5, 6)], "turn": np.array([(1, 2), (3, 4)]), "unused": 1}
    params |= {"counts": [7, 8, 9], "color": [(1, 2), (3, 4)], "exposure": 0.2}
    params["color_map"] = np.full((2, 2, 3), 77, np.uint8)
    material = component_of(spawn_mesh(shading="unlit", shader=code, params=params), Material)
    assert next_picture(app)[4, 4].tolist() == [255, 51, 77]
    del material.params["exposure"]
    assert next_picture(app)[4, 4] == pytest.approx([255, 127.5, 77], abs=1)


def test_picking_finds_a_mesh_where_it_is_drawn_and_not_in_its_holes(open_app, shader):
    app = open_app((32, 32))
    spawn_camera((0, 0, 3), (0, 0, 0))
    cut = "void material(inout Surface s) { if (s.position.x > 0.0) discard; }"
    cube = spawn_mesh((50, 0, 0), shader=shader(MOVES + cut), params={"shift": (-50, 0, 0)})
    app.step(0)
    assert app.capture("entities")[16, [14, 17]].tolist() == [cube, 0]
    assert app.capture("depth")[16, 14] == pytest.approx(2.5)


def test_a_saved_shader_that_does_not_compile_leaves_the_last_good_one(real_gl, shader):
    def pixel_after_saving(color):
        shader(f"void material(inout Surface s) {{\ns.color = {color};\n}}")
        deadline, before = time.monotonic() + 20, (app.overlay.fault, app.screenshot().getpixel(at))
        while (app.overlay.fault, app.screenshot().getpixel(at)) == before:
            assert time.monotonic() < deadline
            app.step()
        app.overlay.fault, fault = "", app.overlay.fault
        app.step()
        return app.screenshot().getpixel(at)[:3], fault

    plain, at = Settings(pipeline="classic", msaa=0), (8, 8)
    with App((16, 16), headless=True, reload=True, settings=plain) as app:
        app._level_switcher._is_forgiving = True
        spawn_camera((0, 0, 1), (0, 0, 0))
        spawn_mesh(shading="unlit", shader=shader(""))
        app.step()
        assert pixel_after_saving("vec3(1, 0, 0)") == ((255, 0, 0), "")
        pixel, fault = pixel_after_saving("vec2(0, 1)")
        assert (pixel, "mine.glsl:2: " in fault) == ((255, 0, 0), True)


def test_a_compile_error_has_the_users_file_line_and_names(open_app, shader):
    app = open_app((8, 8))
    shader("// a library\n\nfloat noise(vec2 at) {\n    return at;\n}", "noise.glsl")
    spawn_mesh(
        shader=shader('#include "noise.glsl"\nvoid material(inout Surface s) {\nnoise(true);}')
    )
    with pytest.raises(GloamError, match=r"noise\.glsl:4: .*`noise") as raised:
        app.step()
    assert "mine.glsl:3: " in str(raised.value)
    assert "user_" not in str(raised.value)


def test_an_array_of_floats_arrives_as_it_is_and_is_saved_so(open_app, shader, tmp_path):
    code = """uniform sampler2D heights;
        void material(inout Surface s) {
            vec4 texel = texture(heights, s.uv);
            s.color = vec3(texel.r - 1000.0, -texel.g, texel.a);
        }"""
    heights = np.full((2, 3, 3), (1000.25, -0.5, 0))
    app = open_app((8, 8), pipeline="hdr")
    spawn_camera((0, 0, 1.5), (0, 0, 0))
    cube = spawn_mesh(shading="unlit", shader=shader(code), params={"heights": heights})
    app.save(tmp_path / "save.json")
    for _ in range(2):
        app.step()
        assert app.capture("color")[4, 4] == pytest.approx((0.25, 0.5, 1), abs=0.001)
        app.destroy(cube)
        app.load(tmp_path / "save.json")
