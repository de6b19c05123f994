"""`App.add_post_effect`."""

import time

import esper
import numpy as np
import pytest
from PIL import Image

from engine import App, Camera, GloamError, HudImage, RenderTexture
from frame_helpers import next_draws, next_picture
from scene_helpers import looking_at, spawn_camera, spawn_mesh, spawn_sun, turned

LINEAR = """uniform float gain = 1.0;
uniform vec3 offset;
vec3 effect(vec2 uv) { return gain * scene_color(uv) + offset; }"""


@pytest.fixture
def linear(tmp_path):
    (tmp_path / "linear.glsl").write_text(LINEAR)
    return tmp_path / "linear.glsl"


def gains(app, gl):
    return [draw.uniforms["gain"].item() for draw in next_draws(app, gl, "effect.frag")]


def test_effects_run_in_order_until_they_are_switched_off_or_removed(app, gl, linear):
    first, second, third = (app.add_post_effect(linear, gain=gain) for gain in (1, 2, 3))
    assert gains(app, gl) == [1, 2, 3]
    first.enabled, third.params["gain"] = False, 5
    assert gains(app, gl) == [2, 5]
    second.remove()
    second.remove()
    first.enabled, first.params = True, {"gain": 4}
    assert gains(app, gl) == [4, 5]
    app.settings.view = "normals"
    assert gains(app, gl) == []


def test_an_effect_that_is_off_costs_no_gl_call(app, gl, linear):
    def calls():
        for _ in range(3):
            next_draws(app, gl, "")
        return [name for name, _ in gl.calls]

    app.settings.quality = "low"
    spawn_mesh()
    before, effect = calls(), app.add_post_effect(linear)
    assert calls() != before
    effect.enabled = False
    assert calls() == before


def test_it_runs_for_each_camera_at_the_render_scale(app, gl, linear):
    spawn_camera((0, 0, 5), (0, 0, 0))
    esper.create_entity(looking_at((0, 9, 1), (0, 0, 0)), Camera(viewport=(0, 0, 0.5, 1)))
    app.settings.render_scale = 0.5
    app.add_post_effect(linear)
    assert [it.target.size for it in next_draws(app, gl, "effect.frag")] == [(160, 90), (80, 90)]


def test_a_monitor_gets_an_effect_once(app, gl, linear):
    spawn_camera((0, 0, 5), (0, 0, 0))
    app.spawn(Camera(target=(feed := RenderTexture((16, 16)))))
    spawn_mesh(color_map=feed)
    app.add_post_effect(linear)
    assert [it.target.size for it in next_draws(app, gl, "effect.frag")] == [app.size]


def test_it_ends_with_the_level_and_its_path_is_relative_to_the_script(app, gl, linear, tmp_path):
    (tmp_path / "a.py").write_text("def setup(app): app.add_post_effect('linear.glsl', gain=2)")
    (tmp_path / "b.py").write_text("def setup(app): pass")
    for name, expected in (("a.py", [2]), ("a.py", [2]), ("b.py", [])):
        app.switch_level(tmp_path / name)
        assert gains(app, gl) == expected


@pytest.mark.parametrize(
    ("text", "params", "message"),
    [
        (LINEAR, {"gian": 1}, r"linear.glsl.*'gian'.*'gain'"),
        (LINEAR, {"offset": 1}, r"linear.glsl:2"),
        ("\nvec4 effect(vec2 uv) { return vec4(1); }", {}, r"linear.glsl:2.*write vec3 effect"),
        ("", {}, r"linear.glsl.*must have the function"),
        (LINEAR + "void main() {}", {}, "has no `main`"),
        (f"uniform sampler2D {', '.join('abcdefghijklmno')};" + LINEAR, {}, "15 samplers.*a, b"),
    ],
)
def test_a_mistake_is_raised_at_once_and_adds_nothing(app, gl, linear, text, params, message):
    linear.write_text(text)
    with pytest.raises(GloamError, match=message):
        app.add_post_effect(linear, **params)
    assert gains(app, gl) == []


def test_a_param_may_have_any_name_and_an_unknown_one_changes_nothing(app, gl, linear):
    linear.write_text("""uniform float shader, blend, background, self;
        vec3 effect(vec2 uv) { return self * vec3(shader, blend, background); }""")
    effect = app.add_post_effect(linear, shader=1, blend=2, background=3, self=4)
    for change in (
        lambda: effect.params.update(gian=1),
        lambda: setattr(effect, "params", {"x": 1}),
    ):
        with pytest.raises(GloamError, match="names an"):
            change()
    [draw] = next_draws(app, gl, "effect.frag")
    assert [draw.uniforms[it].item() for it in ("shader", "blend", "background")] == [1, 2, 3]


def test_saving_the_file_shows_and_a_broken_one_leaves_the_last_good_one(gl, linear):
    def save_and_wait(text, is_done):
        linear.write_text(text)
        deadline = time.monotonic() + 20
        while not is_done():
            assert time.monotonic() < deadline
            time.sleep(0.01)
            app.step()

    with App((32, 32), gl=gl, reload=True) as app:
        app.add_post_effect(linear)
        app.step()
        save_and_wait(LINEAR.replace("1.0", "2.50"), lambda: gains(app, gl) == [2.5])
        with pytest.raises(GloamError, match="must have the function"):
            save_and_wait("uniform float gain;", lambda: False)
        assert gains(app, gl) == [2.5]


# On real GL


def test_a_compile_error_names_the_users_line(open_app, linear):
    linear.write_text(LINEAR.replace("+ offset", "+ ofset"))
    with pytest.raises(GloamError, match=r"linear.glsl:3.*ofset"):
        open_app((8, 8)).add_post_effect(linear)


@pytest.mark.parametrize(("pipeline", "grey"), [("classic", 128), ("hdr", 188)])
@pytest.mark.parametrize("settings", [{}, {"msaa": 4}, {"render_scale": 0.5}], ids=str)
def test_values_pass_unclipped_from_one_to_the_next_and_under_the_hud(
    open_app, linear, pipeline, grey, settings
):
    app = open_app((32, 32), pipeline=pipeline, background=(1, 1, 1), **settings)
    app.spawn(HudImage(color=(1, 0, 0), size=(8, 8), anchor="center"))
    app.add_post_effect(linear, gain=4, offset=(4, 4, 4))
    app.add_post_effect(linear, gain=1 / 16)
    picture = next_picture(app)
    assert picture[1, 1] == pytest.approx([grey] * 3, abs=1)
    assert picture[16, 16].tolist() == [255, 0, 0]


@pytest.mark.parametrize("pipeline", ["classic", "hdr"])
def test_an_effect_that_changes_nothing_keeps_smooth_edges_and_the_background(
    open_app, linear, pipeline
):
    for background in ((1, 0.95, 0.9), (0, 0, 0)):
        app = open_app((48, 48), pipeline=pipeline, msaa=4, background=background)
        if pipeline == "hdr":  # without an HDR target, samples are averaged after sRGB encoding
            app.settings.bloom = 1e-6
        spawn_camera((0, 0, 3), (0, 0, 0))
        spawn_mesh(rotation=turned(25, (0, 0, 1)))
        spawn_sun((0, 0, -1), intensity=0.1 if background[0] else 8, shadow=False)
        plain = next_picture(app)
        app.add_post_effect(linear)
        difference = np.abs(next_picture(app) - plain)
        assert len(np.unique(plain[..., 0])) > 3
        assert difference.max() <= 2
        app.close()


@pytest.mark.parametrize("camera", [{}, {"height": 6}], ids=["perspective", "orthographic"])
@pytest.mark.parametrize("msaa", [0, 4])
def test_uv_starts_at_the_bottom_left_and_depth_is_in_metres(open_app, linear, camera, msaa):
    linear.write_text("vec3 effect(vec2 uv) { return vec3(uv, scene_depth(uv) / 10.0); }")
    app = open_app((20, 20), msaa=msaa)
    spawn_camera((0, 0, 4.5), (0, 0, 0), far=8, **camera)
    spawn_mesh(scale=(2, 2, 1))
    app.add_post_effect(linear)
    picture = next_picture(app) / 255
    assert picture[-1, 0] == pytest.approx((0.025, 0.025, 0.8), abs=0.005)
    assert picture[8, 12] == pytest.approx((0.625, 0.575, 0.4), abs=0.005)


@pytest.mark.parametrize("msaa", [0, 4])
def test_a_pixel_that_it_discards_stays_as_it_was(open_app, linear, msaa):
    linear.write_text("vec3 effect(vec2 uv) { if (uv.x < 0.5) discard; return vec3(1.0); }")
    app = open_app((8, 8), msaa=msaa, background=(0.2, 0.2, 0.2))
    app.add_post_effect(linear)
    assert next_picture(app)[0, [0, -1], 0].tolist() == [51, 255]


def test_maps_and_time_reach_it_and_nan_is_black(open_app, linear):
    linear.write_text("""uniform sampler2D table; uniform float zero;
        vec3 effect(vec2 uv) { return vec3(texture(table, uv).r, time, zero / zero); }""")
    app = open_app((8, 8))
    app.add_post_effect(linear, table=Image.new("RGB", (1, 1), (77, 0, 0)))
    app.step(0.2)
    assert app.screenshot().getpixel((4, 4)) == (77, 51, 0)
