"""A pass's own shaders: the engine's includes, vertex shaders, and what `#ifdef` sees."""

import re

import numpy as np
import pytest

from engine import GloamError, Material, TextureSlot
from engine.core import paths
from pass_helpers import pass_of
from scene_helpers import spawn_camera, spawn_sun

SCENE = SCENE_COLOR, SCENE_DEPTH = TextureSlot.SCENE_COLOR, TextureSlot.SCENE_DEPTH
MASK = TextureSlot("mask", "rgba8", define="HAS_MASK")
FLAT = "uniform vec3 color; out vec4 pixel; void main() { pixel = vec4(color, 1.0); }"
HULL = """#include <engine/vertex.glsl>
uniform float width;
uniform mat4 clip_from_world;  // which the include declares too
void main() {
    Vertex vertex = fetch_vertex(instance_slot);
    vertex.position += width * vertex.normal;
    write_vertex_outputs(instance_slot, vertex);
}"""


@pytest.fixture
def lit_ball(headless_app):
    headless_app.resize((48, 48))
    headless_app.settings.quality = "low"
    spawn_camera((0, 0, 3), (0, 0, 0))
    headless_app.spawn("sphere", Material(color="#4080c0"))
    return headless_app


def colors(app):
    app.step()
    return app.capture("color")


@pytest.mark.parametrize(
    "function",
    [
        "out vec4 pixel; void main() { pixel = vec4(HAS_MASK ? VALUE : 0.0); }",
        "vec3 effect(vec2 uv) { return vec3(HAS_MASK ? VALUE : 0.0); }",
    ],
)
def test_ifdef_sees_a_slots_define_and_a_feature(app, gl, glsl, function):
    head = "#if HAS_MASK && defined(STRONG)\nuniform float with_mask;\n#define VALUE with_mask\n"
    file = glsl(f"{head}#else\nuniform float without;\n#define VALUE without\n#endif\n{function}")
    writer = pass_of(lambda view, gpu: gpu.begin(MASK), writes=(MASK,))

    def draw(view, gpu):
        gpu.draw_fullscreen(file, SCENE_COLOR, features=["STRONG"], with_mask=1, without=2)

    def values():
        gl.forget()
        app.step()
        last = [it for it in gl.draws if it.system == "Mine"][-1:]
        return [it.uniforms.get(name) for it in last for name in ("with_mask", "without")]

    app.add_system(writer, before="lit")
    app.add_system(pass_of(draw, reads=(MASK,), writes=(SCENE_COLOR,)))
    assert values() == [1, None]
    writer.enabled = lambda view: False
    assert values() == [None, 2]


@pytest.mark.parametrize(
    ("include", "cause"),
    [
        ("eyes.glsl", r"mine.glsl:2: .*did you mean 'eye.glsl'"),
        ("shadows.glsl", "add TextureSlot.SHADOW_ATLAS to the `reads` of Mine"),
        ("scene_light.glsl", "mine.glsl: nothing sets the uniform"),
    ],
)
def test_an_include_that_cannot_work_says_why(app, glsl, include, cause):
    file = glsl(f"\n#include <engine/{include}>\n{FLAT}")
    app.add_system(pass_of(lambda view, gpu: gpu.draw_fullscreen(file, MASK), writes=(MASK,)))
    with pytest.raises(GloamError, match=cause):
        app.step()


def test_a_fullscreen_shader_has_time_unasked_and_no_input_but_screen(app, gl, glsl):
    files = [glsl("out vec4 pixel; void main() { pixel = vec4(time); }")]
    app.add_system(pass_of(lambda view, gpu: gpu.draw_fullscreen(files[-1], MASK), writes=(MASK,)))
    app.step(0.25)
    assert [it.uniforms["time"] for it in gl.draws if it.program == "mine.glsl"] == [0.25]
    files.append(glsl(f"\nin vec2 uv; {FLAT}", "other.glsl"))
    with pytest.raises(GloamError, match=r"other.glsl:2: nothing writes uv"):
        app.step()


def test_a_material_and_an_effect_cannot_include_the_engines_files(app, glsl):
    file = glsl("#include <engine/eye.glsl>\nvec3 effect(vec2 uv) { return vec3(1.0); }")
    for use in (lambda: Material(shader=file), lambda: app.add_post_effect(file)):
        with pytest.raises(GloamError, match=r"mine.glsl:1: only a pass's shader"):
            use()


def test_a_copy_of_the_lit_shader_draws_what_the_engines_does(lit_ball, glsl):
    spawn_sun((1, -2, -1))
    lit_ball.spawn("plane", position=(0, -0.5, 0), scale=9)
    expected = colors(lit_ball)
    text = (paths.SHADERS / "lit.frag").read_text("utf-8")
    file = glsl(re.sub(r'#include "(.+)"', r"#include <engine/\1>", text))

    def draw(view, gpu):
        gpu.begin(*SCENE)
        gpu.clear()
        gpu.draw_meshes(view.opaque, file)

    lit_ball.replace_system("lit", pass_of(draw, reads=(TextureSlot.SHADOW_ATLAS,), writes=SCENE))
    is_mesh = lit_ball.capture("entities") > 0
    assert np.ptp(expected[is_mesh]) > 0.3
    assert np.median(np.abs(colors(lit_ball) - expected)[is_mesh].max(axis=1)) < 0.002


def test_a_vertex_shader_of_ones_own_draws_a_hull_behind_a_mesh(lit_ball, glsl):
    flat, hull = glsl(FLAT), glsl(HULL, "hull.vert")

    def draw(view, gpu):
        gpu.begin(*SCENE)
        gpu.draw_meshes(view.opaque, flat, vertex=hull, sides="back", width=0.2, color=(9, 0, 0))

    lit_ball.add_system(pass_of(draw, writes=SCENE))
    is_hull, is_ball = colors(lit_ball)[..., 0] > 8, lit_ball.capture("entities") > 0
    assert not is_hull[is_ball].any()
    assert is_hull.sum() / is_ball.sum() == pytest.approx(1.4**2 - 1, abs=0.25)


def test_a_compile_error_has_none_of_the_drivers_warnings(lit_ball, glsl):
    lit_ball.spawn("cube", Material(shader=glsl("void material(inout Surface s) { s.uv = 1; }")))
    with pytest.raises(GloamError, match=r"mine.glsl:1") as error:
        lit_ball.step()
    assert "warning" not in str(error.value).lower()
