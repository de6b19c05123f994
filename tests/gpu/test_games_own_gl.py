"""A game may call GL itself, directly or through pyglet, and leave any state behind."""

import os
import subprocess
import sys

import esper
import numpy as np
import pytest

from engine import App, HudText, Material, RenderPass, TextureMap, TextureSlot
from engine.testing import MisuseError, MockGL
from gl_helpers import bind_buffer, draw_triangle, generate, use_program
from scene_helpers import spawn_camera, spawn_floor, spawn_mesh, spawn_sun

SWITCHES = """BLEND COLOR_LOGIC_OP CULL_FACE DEPTH_CLAMP DEPTH_TEST FRAMEBUFFER_SRGB LINE_SMOOTH
POLYGON_OFFSET_FILL POLYGON_SMOOTH PRIMITIVE_RESTART RASTERIZER_DISCARD SAMPLE_ALPHA_TO_COVERAGE
SAMPLE_COVERAGE SAMPLE_MASK SCISSOR_TEST STENCIL_TEST CLIP_DISTANCE0 PROGRAM_POINT_SIZE"""


class Calling(esper.Processor):
    def __init__(self, function):
        self.process = lambda dt: function()


def disturb(gl):
    for name in SWITCHES.split():
        gl.glEnable(getattr(gl, f"GL_{name}"))
    gl.glDisable(gl.GL_MULTISAMPLE)
    gl.glBlendEquation(gl.GL_MIN), gl.glBlendFunc(gl.GL_ZERO, gl.GL_ZERO), gl.glLogicOp(gl.GL_XOR)
    gl.glColorMask(0, 0, 0, 0), gl.glDepthMask(0), gl.glDepthFunc(gl.GL_NEVER)
    gl.glDepthRange(1, 0), gl.glClearDepth(0), gl.glStencilFunc(gl.GL_NEVER, 0, 0)
    gl.glCullFace(gl.GL_FRONT_AND_BACK), gl.glFrontFace(gl.GL_CW), gl.glSampleMaski(0, 0)
    gl.glPolygonMode(gl.GL_FRONT_AND_BACK, gl.GL_POINT), gl.glSampleCoverage(0, 0)
    gl.glScissor(0, 0, 1, 1), gl.glViewport(0, 0, 1, 1), gl.glDrawBuffer(0), gl.glReadBuffer(0)
    for way in ("PACK", "UNPACK"):
        bind_buffer(gl, getattr(gl, f"GL_PIXEL_{way}_BUFFER"), bytes(4))
        for name in ("ROW_LENGTH", "SKIP_ROWS", "SKIP_PIXELS", "SWAP_BYTES"):
            gl.glPixelStorei(getattr(gl, f"GL_{way}_{name}"), 3)
    for unit in range(16):
        gl.glBindSampler(unit, generate(gl, "Samplers"))
        gl.glVertexAttrib4f(unit, 9, 9, 9, 9)
    gl.glActiveTexture(gl.GL_TEXTURE5)
    gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, generate(gl, "Framebuffers"))
    if not isinstance(gl, MockGL):
        gl.glEnable(0)  # an error that nobody asks for


def play(app):
    """Return the pictures of frames that upload, draw shadows, blend and make new targets."""
    spawn_camera((0, 3, 5), (0, 0, 0)), spawn_sun((1, -2, 0)), spawn_floor()
    pictures, noise = [], np.random.default_rng(1).integers(256, size=(5, 5, 3), dtype=np.uint8)
    for frame in range(2):
        app.spawn("cube", Material(color_map=TextureMap(noise)), position=(frame, 1, 0))
        app.spawn(HudText(f"frame {frame}"))
        app.resize((64 + frame, 36))
        app.step()
        pictures.append(np.asarray(app.screenshot()))
    return np.hstack(pictures)


def disturb_everywhere(app):
    gl = app.gl
    for name in app.systems:
        app.add_system(Calling(lambda: disturb(gl)), after=name)
    app.on("update", lambda dt: disturb(gl))
    screenshot = app.screenshot
    app.screenshot = lambda: (disturb(gl), screenshot())[1]


def test_the_picture_is_the_same_whatever_state_a_game_leaves(open_app, capsys):
    wanted = play(open_app(msaa=4))
    disturb_everywhere(app := open_app(msaa=4))
    assert wanted.std() > 20
    assert np.array_equal(play(app), wanted)
    assert "one of the game's own GL calls" in capsys.readouterr().err


def test_the_mock_sees_the_same_draws_whatever_state_a_game_leaves():
    def draws(prepare):
        with App(gl=(gl := MockGL())) as app:
            prepare(app)
            app.overlay.sandbox = True
            play(app)
            return [(it.system, it.program, it.enabled, it.viewport) for it in gl.draws]

    assert draws(disturb_everywhere) == draws(lambda app: None)


def test_a_frame_with_no_code_of_the_games_restores_nothing(app, gl):
    def restores():
        gl.forget()
        app.step()
        return sum(name == "glDepthRange" for name, _ in gl.calls)

    spawn_mesh()
    assert restores() == 0
    app.add_system(Calling(lambda: None), after="lit")
    assert restores() == 1


@pytest.mark.parametrize("after", ["scripts", "lit", "post"])
def test_a_system_inherits_none_of_the_engines_objects(app, after):
    spawn_mesh()
    app.step()
    app.add_system(Calling(lambda: app.gl.glDrawArrays(app.gl.GL_POINTS, 0, 1)), after=after)
    with pytest.raises(MisuseError, match="no program"):
        app.step()


def paint_red(app):
    use_program(app.gl, "out vec4 color; void main() { color = vec4(1, 0, 0, 1); }")
    draw_triangle(app.gl)


@pytest.mark.parametrize("settings", [{}, {"msaa": 4}, {"render_scale": 0.5}])
@pytest.mark.parametrize("after", ["lit", "post", "sandbox"])
def test_what_a_system_draws_is_in_the_picture(open_app, after, settings):
    app = open_app((8, 6), **settings)
    app.add_system(Calling(lambda: paint_red(app)), after=after)
    app.step()
    assert app.screenshot().getcolors() == [(48, (255, 0, 0))]


@pytest.mark.parametrize("settings", [{}, {"msaa": 4, "pipeline": "hdr"}])
@pytest.mark.parametrize("name", ["lit", "post"])
def test_a_plain_processor_may_draw_in_the_place_of_a_pass(open_app, name, settings):
    app = open_app((8, 6), **settings)
    app.replace_system(name, Calling(lambda: paint_red(app)))
    app.step()
    picture = np.asarray(app.screenshot())
    assert picture[..., 0].min() > 200
    assert picture[..., 1:].max() < 100


PYGLET_GAME = """
import sys
if sys.argv[1] == "no libraries":
    import pyglet.lib
    def refuse(*names, **others):
        raise ImportError(f"Library {names} not found")
    pyglet.lib.load_library = refuse
import esper
from engine import App
from engine.testing import MockGL
if sys.argv[1] != "late import":
    from pyglet.graphics.shader import Shader

class Triangle(esper.Processor):
    def process(self, dt):
        import pyglet
        from pyglet.graphics.shader import Shader, ShaderProgram
        vertex = "#version 330\\nin vec2 at; void main() { gl_Position = vec4(at, 0, 1); }"
        fragment = "#version 330\\nuniform vec4 tint; out vec4 color; void main() { color = tint; }"
        program = ShaderProgram(Shader(vertex, "vertex"), Shader(fragment, "fragment"))
        program["tint"] = 0, 1, 0, 1
        batch, corners = pyglet.graphics.Batch(), ("f", (-1, -1, 3, -1, -1, 3))
        triangle = program.vertex_list(3, pyglet.gl.GL_TRIANGLES, batch=batch, at=corners)
        batch.draw()
        pyglet.shapes.Rectangle(0, 0, 2, 3, (255, 0, 0)).draw()

for kind in sys.argv[2:]:
    with App((8, 6), gl=MockGL() if kind == "mock" else None, headless=kind == "headless") as app:
        app.overlay.keys = False
        app.add_system(Triangle(), after="post")
        app.step()
        if kind == "mock":
            first, _ = [draw for draw in app.gl.draws if draw.system == "Triangle"]
            assert (first.vertices, first.uniforms["tint"].tolist()) == (3, [0, 1, 0, 1])
        else:
            assert sorted(app.screenshot().getcolors()) == [(6, (255, 0, 0)), (42, (0, 255, 0))]
"""


def run_pyglet_game(*arguments, **environment):
    environment |= {name: value for name, value in os.environ.items() if name != "DISPLAY"}
    command = [sys.executable, "-c", PYGLET_GAME, *arguments]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert "Traceback" not in result.stderr
    assert result.returncode == 0


def test_pyglets_shaders_and_batches_work_headless_and_on_the_mock_in_turn(real_gl):
    run_pyglet_game("early import", "headless", "mock", "headless")


@pytest.mark.skipif(not sys.platform.startswith("linux"), reason="other systems always have them")
def test_pyglet_works_on_the_mock_with_no_gl_library():
    run_pyglet_game("no libraries", "mock")


def test_pyglet_works_on_the_mock_when_a_system_is_the_first_to_import_it():
    run_pyglet_game("late import", "mock")


def test_pyglet_works_in_a_window(display):
    run_pyglet_game("early import", "mock", "window", DISPLAY=display)


def test_a_pass_may_change_the_program_and_the_viewport_between_its_draws(app, gl, tmp_path):
    (file := tmp_path / "red.glsl").write_text("vec3 effect(vec2 uv) { return vec3(1, 0, 0); }")
    slot = TextureSlot("red", size=(4, 4))

    class Mixed(RenderPass):
        writes = (slot,)

        def draw(self, view, gpu):
            for _ in range(2):
                gpu.draw_fullscreen(file, slot)
                gl.glUseProgram(0), gl.glBindVertexArray(0), gl.glViewport(0, 0, 1, 1)

    app.add_system(Mixed(), after="lit")
    app.step()
    assert [it.viewport for it in gl.draws if it.system == "Mixed"] == [(0, 0, 4, 4)] * 2


def test_a_library_may_bind_textures_between_frames_without_asking_for_gl():
    def textures_of_a_frame():
        gl.forget()
        app.step()
        return [draw.textures for draw in gl.draws]

    with App(gl=(gl := MockGL()), size=(64, 36)) as app:
        app.settings.bounce = False
        spawn_camera((0, 3, 5), (0, 0, 0)), spawn_sun((1, -2, 0)), spawn_floor()
        before = [textures_of_a_frame() for _ in range(3)][-1]
        binds = [name for name, _ in gl.calls].count("glBindTexture")
        assert binds < len({id(it) for textures in before for it in textures.values()})
        for _ in range(2):  # on whichever unit is active, and then on the first
            for kind in (gl.GL_TEXTURE_2D, gl.GL_TEXTURE_2D_ARRAY):
                gl.glBindTexture(kind, generate(gl, "Textures"))
            gl.glActiveTexture(gl.GL_TEXTURE0)
        assert textures_of_a_frame() == before
