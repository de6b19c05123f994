"""A game's own render passes: their slots, their shaders and their place in a frame."""

from dataclasses import dataclass

import esper
import numpy as np
import pytest

from engine import Camera, GloamError, RenderPass, TextureSlot
from frame_helpers import draws_of, next_draws, next_picture
from pass_helpers import pass_of
from scene_helpers import looking_at, spawn_camera, spawn_floor, spawn_mesh, spawn_sun

SCENE_COLOR, SCENE_DEPTH = TextureSlot.SCENE_COLOR, TextureSlot.SCENE_DEPTH
MASK = TextureSlot("mask", "rgba8", 0.5, "HAS_MASK")
WHITE = "out vec4 pixel; void main() { pixel = vec4(1.0); }"
SHOW_MASK = """uniform sampler2D mask; in vec2 screen; out vec4 pixel;
void main() { pixel = HAS_MASK ? texture(mask, screen) : vec4(0.5); }"""


@pytest.fixture
def scene(app):
    spawn_camera((0, 0, 5), (0, 0, 0))
    spawn_mesh()
    app.settings.quality = "low"


def spawn_inset():
    return esper.create_entity(looking_at((0, 9, 1), (0, 0, 0)), Camera(viewport=(0, 0, 0.5, 0.5)))


# On the mock


def test_reading_what_no_earlier_pass_writes_names_the_pass_and_the_slot(app):
    with pytest.raises(GloamError, match=r"Early reads SCENE_COLOR .* after LitPass"):
        app.add_system(pass_of(name="Early", reads=(SCENE_COLOR,)), before="lit")
    with pytest.raises(GloamError, match="Lonely reads mask, which no earlier pass writes"):
        app.add_system(pass_of(name="Lonely", reads=(MASK,), writes=(MASK,)))
    app.step()
    assert not {"Early", "Lonely"} & app.stats.system_ms.keys()


def test_each_of_the_engines_passes_reads_only_what_comes_before_it(app):
    written = {TextureSlot.INDIRECT_LIGHT}  # a game's pass may write it
    passes = [it for it in app._runtime.schedule.systems.values() if isinstance(it, RenderPass)]
    for render_pass in passes:
        assert set(render_pass.reads) <= written
        written |= set(render_pass.writes)
    assert TextureSlot.OUTPUT in written


@pytest.mark.parametrize(
    ("attributes", "place", "message"),
    [
        ({"writes": MASK}, {}, "must be a tuple of TextureSlots"),
        ({"reads": ("scene_color",)}, {}, "must be a tuple of TextureSlots"),
        ({"writes": (TextureSlot("scene_color"),)}, {}, "the engine's SCENE_COLOR"),
        ({"writes": (MASK, TextureSlot("mask"))}, {}, "so has another"),
        ({"writes": (TextureSlot("a", layer=("b", 0)), TextureSlot("c", layer=("b", 0)))}, {}, "b"),
        ({}, {"before": "physics"}, 'after "visibility"'),
    ],
)
def test_a_pass_that_could_not_draw_is_refused(app, attributes, place, message):
    with pytest.raises((TypeError, ValueError, GloamError), match=message):
        app.add_system(pass_of(**attributes), **place)


@pytest.mark.parametrize(
    "fields",
    [
        {"name": "my mask"},
        {"define": "1X"},
        {"format": "rgb"},
        {"scale": 0},
        {"scale": float("nan")},
        {"size": (0, 4)},
        {"size": 4},
        {"shared": True},
        {"filter": "cubic"},
        {"layer": ("array", -1)},
        {"layer": ("array", 0), "persistent": True},
    ],
    ids=str,
)
def test_a_bad_slot_is_refused(fields):
    with pytest.raises(ValueError, match=r"(?i)slot|format|filter"):
        TextureSlot(**{"name": "mask"} | fields)


def test_a_pass_given_straight_to_esper_says_how_to_add_it(app, scene):
    esper.add_processor(pass_of())
    with pytest.raises(GloamError, match=r"Mine .*app\.add_system"):
        app.step()


@pytest.mark.parametrize(
    ("text", "call", "message"),
    [
        (WHITE, lambda gpu, it: gpu.draw_fullscreen(it, SCENE_COLOR), "add it to its `writes`"),
        (WHITE, lambda gpu, it: gpu.draw_fullscreen(it), r"before it has called begin\(\)"),
        (WHITE, lambda gpu, it: gpu.draw_fullscreen(it, MASK, tnit=1), "names no uniform"),
        (WHITE, lambda gpu, it: gpu.draw_fullscreen(it, MASK, area=(0, 0, 0.5, 1)), "whole"),
        (WHITE, lambda gpu, it: gpu.draw_fullscreen("mien.glsl", MASK), "no shader at"),
        (WHITE, lambda gpu, it: gpu.read(MASK), "nothing has drawn"),
        (WHITE, lambda gpu, it: gpu.upload(MASK, np.zeros((2, 2, 4), int)), "do not fit"),
        (WHITE, lambda gpu, it: gpu.upload(MASK, np.zeros((90, 160, 4))), "give it integers"),
        (
            "uniform vec3 tint;\n" + WHITE,
            lambda gpu, it: gpu.draw_fullscreen(it, MASK, tint=1),
            ":1",
        ),
        ("uniform float blend;" + WHITE, lambda gpu, it: gpu.draw_fullscreen(it, MASK), "keyword"),
        ("\nuniform sampler2D scene_color;" + WHITE, None, r"mine.glsl:2.* no slot named scene_c"),
        ("uniform usampler2D mask;" + WHITE, None, "must be a sampler2D"),
        ("vec3 effect(vec2 uv) { return scene_color(uv); }", None, "add it to its `reads`"),
        ("float other() { return 1.0; }", None, r"`void main\(\)` or"),
    ],
)
def test_a_mistake_in_drawing_names_its_cause(app, scene, glsl, text, call, message):
    file, call = glsl(text), call or (lambda gpu, it: gpu.draw_fullscreen(it, MASK))
    app.add_system(pass_of(lambda view, gpu: call(gpu, file), writes=(MASK,)))
    with pytest.raises((GloamError, ValueError), match=message):
        app.step()


def test_the_state_of_a_pass_may_be_given_as_numpys_booleans(app, gl, scene):
    def draw(view, gpu):
        gpu.begin(MASK, depth_clamp=np.True_, writes_color=np.False_, writes_depth=np.False_)

    app.add_system(pass_of(draw, writes=(MASK,)))
    app.step()
    assert ("glColorMask", (False,) * 4) in gl.calls


def test_a_reader_gets_the_texture_and_the_define_only_if_the_slot_was_written(
    app, gl, scene, glsl
):
    white, show, is_on = glsl(WHITE, "white.glsl"), glsl(SHOW_MASK), [True]
    app.add_system(
        pass_of(
            lambda view, gpu: gpu.draw_fullscreen(white, MASK),
            writes=(MASK,),
            enabled=lambda self, view: is_on[0],
        )
    )
    app.add_system(
        pass_of(
            lambda view, gpu: gpu.draw_fullscreen(show, SCENE_COLOR),
            reads=(MASK,),
            writes=(SCENE_COLOR,),
        )
    )
    [reader], [writer] = next_draws(app, gl, "mine.glsl"), draws_of(gl, "white.glsl")
    assert (reader.textures["mask"], "HAS_MASK" in reader.features) == (writer.target.color, True)
    assert writer.target.size == (160, 90)
    textures, is_on[0] = gl.live_objects["Texture"], False
    [reader] = next_draws(app, gl, "mine.glsl")
    assert (reader.textures["mask"].size, "HAS_MASK" in reader.features) == ((1, 1), False)
    app.step()
    assert gl.live_objects["Texture"] == textures - 1


def test_the_prepass_and_linear_light_are_there_only_for_a_pass_that_reads_them(app, gl, scene):
    def costs():
        [lit] = next_draws(app, gl, "lit.frag")
        return len(draws_of(gl, "depth.frag")), "HDR_TARGET" in lit.features

    is_on = [False]
    reads = TextureSlot.PREPASS_DEPTH, SCENE_COLOR
    app.add_system(pass_of(reads=reads, enabled=lambda self, view: is_on[0]))
    assert costs() == (0, False)
    is_on[0] = True
    assert costs() == (1, True)


def test_a_pass_draws_for_each_view_and_other_systems_run_once(app, gl, scene):
    log = []

    class Plain(esper.Processor):
        def process(self, dt):
            log.append("plain")

    spawn_inset()
    app.add_system(
        pass_of(lambda view, gpu: log.append(view.size), process=lambda _, dt: log.append(dt))
    )
    app.add_system(pass_of(lambda view, gpu: log.append("once"), per_view=False))
    app.add_system(Plain(), after="lit")
    app.add_system(pass_of(lambda view, gpu: log.append("last")), after="hud")
    app.step(0.5)
    assert log == [0.5, (320, 180), "once", "plain", (160, 90), "last"]


def test_views_of_different_sizes_keep_their_textures(app, gl, scene):
    app.settings.quality, inset = "high", spawn_inset()
    app.step()
    gl.forget()
    app.step()
    assert not [name for name, _ in gl.calls if name.startswith(("glGen", "glDelete"))]
    textures = gl.live_objects["Texture"]
    app.destroy(inset)
    app.step()
    app.step()
    assert gl.live_objects["Texture"] < textures - 5


def test_passes_that_compare_equal_are_still_two(app, scene):
    log = []

    @dataclass
    class Logger(RenderPass):
        def draw(self, view, gpu):
            log.append(view.size)

    spawn_inset()
    app.add_system(Logger(), after="lit")
    app.add_system(Logger(), after="post")
    app.step()
    assert log == [(320, 180), (320, 180), (160, 90), (160, 90)]


def test_uniforms_of_a_pass_that_draws_once_reach_every_view(app, gl, scene, glsl):
    file = glsl("uniform float wind, camera_far; uniform float exposure = 3.0;" + WHITE)
    spawn_inset()
    app.add_system(pass_of(lambda view, gpu: gpu.set_uniforms(wind=7), per_view=False))
    app.add_system(pass_of(lambda view, gpu: gpu.draw_fullscreen(file, MASK), writes=(MASK,)))
    draws = next_draws(app, gl, "mine.glsl")
    found = [[it.uniforms[name] for name in ("wind", "camera_far", "exposure")] for it in draws]
    assert np.squeeze(found).tolist() == [[7, Camera().far, 3]] * 2


def test_split_parts_the_meshes_by_entity(app, gl, scene, glsl):
    file, cones = glsl(WHITE), [spawn_mesh(mesh="cone") for _ in range(4)]

    def draw(view, gpu):
        gpu.begin(MASK)
        for meshes in gpu.split(view.opaque, cones[1::2]):
            gpu.draw_meshes(meshes, file)

    app.add_system(pass_of(draw, writes=(MASK,)))
    chosen, *others = next_draws(app, gl, "mine.glsl")
    assert sorted(chosen.entities) == cones[1::2]
    assert sorted(it.instances for it in others) == [1, 2]


def test_the_lit_pass_reads_indirect_light_once_an_earlier_pass_writes_it(app, gl, scene):
    slot = TextureSlot.INDIRECT_LIGHT
    assert slot.define not in next_draws(app, gl, "lit.frag")[0].features
    app.add_system(pass_of(lambda view, gpu: gpu.begin(slot), writes=(slot,)), before="lit")
    assert slot.define in next_draws(app, gl, "lit.frag")[0].features


# On real GL


def run_pass(app, draw, frames=1, **attributes):
    """Add a pass, and return what its `draw` returns in each of some frames."""
    results = []
    app.add_system(pass_of(lambda view, gpu: results.append(draw(view, gpu)), **attributes))
    for _ in range(frames):
        app.step()
    return results


def test_a_persistent_slot_reads_its_own_last_contents_whole_in_part_and_blended(open_app, glsl):
    slot = TextureSlot("count", "r32f", size=(4, 1), persistent=True)
    add = glsl("""uniform sampler2D count; out vec4 pixel;
        void main() { pixel = vec4(texelFetch(count, ivec2(0), 0).r + 1.0, 0, 0, 0); }""")

    def draw(view, gpu):
        if not gpu.frame.time > 0.02:
            gpu.draw_fullscreen(add, slot)
        gpu.draw_fullscreen(add, slot, area=(0, 0, 2, 1))
        gpu.draw_fullscreen(add, slot, area=(3, 0, 1, 1), blend=True)  # an alpha of 0 adds
        return gpu.read(slot).ravel().tolist()

    assert run_pass(open_app((8, 8)), draw, 2, writes=(slot,)) == [[2, 2, 1, 4], [3, 3, 1, 8]]


def test_a_new_level_starts_with_empty_slots(open_app, tmp_path):
    (tmp_path / "game.py").write_text("""from engine import RenderPass, TextureSlot
SLOT = TextureSlot("count", "r32f", size=(1, 1), shared=True)
def setup(app):
    class Count(RenderPass):
        writes = (SLOT,)
        def draw(self, view, gpu):
            gpu.begin(SLOT)
            gpu.upload(SLOT, count := gpu.read(SLOT) + 1)
            app.overlay.caption = f"{count.item():g}"
    app.add_system(Count())""")
    app, counts = open_app((8, 8)), []
    for _ in range(2):
        app.switch_level(tmp_path / "game.py")
        for _ in range(2):
            app.step()
            counts.append(app.overlay.caption)
    assert counts == ["1", "2", "1", "2"]


def test_arrays_go_in_and_several_outputs_come_out(open_app, glsl):
    data = TextureSlot("data", "rgba32ui", persistent=True)
    whole, half = TextureSlot("whole", "r32ui", size=(2, 1)), TextureSlot("halves", size=(2, 1))
    file = glsl("""#version 330 core
        uniform usampler2D data;
        layout(location = 0) out uint first; layout(location = 1) out vec4 second;
        void main(void) {
            uvec4 texel = texelFetch(data, ivec2(gl_FragCoord.x, 1), 0);
            first = 4000000000u + texel.x;
            second = vec4(texel) / 2.0;
        }""")

    def draw(view, gpu):
        gpu.upload(data, np.arange(4 * 1026).reshape(-1, 4) % 4096)
        gpu.upload(data, [[[9, 8, 7, 6]]], at=(1, 1))
        gpu.draw_fullscreen(file, (whole, half))
        return gpu.read(whole).ravel().tolist(), gpu.read(half)[0].tolist()

    [(wholes, halves)] = run_pass(open_app((8, 8)), draw, writes=(data, whole, half))
    assert wholes == [4_000_000_000, 4_000_000_009]
    assert halves == [[0, 0.5, 1, 1.5], [4.5, 4, 3.5, 3]]


def test_a_slot_that_is_not_persistent_starts_each_frame_cleared(open_app):
    def draw(view, gpu):
        gpu.begin(MASK)
        before = gpu.read(MASK).max()
        gpu.clear((1, 1, 1, 1))
        return before, gpu.read(MASK).min()

    assert run_pass(open_app((8, 8)), draw, 2, writes=(MASK,)) == [(0, 255)] * 2


def test_layers_are_read_apart_or_together_even_while_another_is_drawn(open_app, glsl):
    layers = [TextureSlot(f"layer_{it}", size=(1, 1), layer=("layers", it)) for it in range(3)]
    add = glsl("""uniform sampler2D layer_0; uniform sampler2DArray layers; out vec4 pixel;
        void main() { pixel = texture(layer_0, vec2(0)) + texture(layers, vec3(0, 0, 1)); }""")

    def fill(view, gpu):
        for slot, value in zip(layers, (1, 10), strict=False):
            gpu.begin(slot)
            gpu.clear([value] * 4)

    def draw(view, gpu):
        gpu.draw_fullscreen(add, layers[2])
        return gpu.read(layers[2]).max()

    app = open_app((8, 8))
    app.add_system(pass_of(fill, writes=layers[:2]))
    assert run_pass(app, draw, reads=layers[:2], writes=layers[2:]) == [11]


@pytest.mark.parametrize("msaa", [0, 4])
def test_meshes_drawn_after_an_effect_are_still_hidden_by_the_scenes_depth(open_app, glsl, msaa):
    app = open_app((32, 32), msaa=msaa)
    spawn_camera((0, 0, 5), (0, 0, 0))
    spawn_mesh(shading="unlit", color=(0.4, 0, 0))
    wall = spawn_mesh((0, 0, -2), (20, 20, 1), shading="unlit")
    green = glsl("out vec4 pixel; void main() { pixel = vec4(0, 1, 0, 1); }")
    app.add_post_effect(glsl("vec3 effect(vec2 uv) { return 2.0 * scene_color(uv); }", "2.glsl"))

    def draw(view, gpu):
        gpu.begin(SCENE_COLOR, SCENE_DEPTH, polygon_offset=(-1, -4))
        gpu.draw_meshes(gpu.split(view.opaque, [wall])[0], green)

    app.add_system(pass_of(draw, writes=(SCENE_COLOR, SCENE_DEPTH)), before="post")
    picture = next_picture(app)
    assert (picture[16, 16].tolist(), picture[2, 2].tolist()) == ([204, 0, 0], [0, 255, 0])


def test_a_pass_after_post_reads_and_changes_the_finished_picture(open_app, glsl):
    app, output = open_app((16, 16), background=(0.2, 0.4, 1)), TextureSlot.OUTPUT
    invert = glsl("""uniform sampler2D output_picture; in vec2 screen; out vec4 pixel;
        void main() { pixel = vec4(1.0 - texture(output_picture, screen).rgb, 1); }""")
    draw = lambda view, gpu: gpu.draw_fullscreen(invert, output, area=(0, 0, 16, 8))  # noqa: E731
    app.add_system(pass_of(draw, reads=(output,), writes=(output,)), after="post")
    assert next_picture(app)[[0, -1], 0].tolist() == [[51, 102, 255], [204, 153, 0]]


@pytest.mark.parametrize("msaa", [0, 4])
def test_a_skipped_draw_that_reads_the_scene_leaves_it_as_it_was(open_app, glsl, msaa):
    app = open_app((8, 8), background=(0, 1, 0), msaa=msaa)
    dim = glsl("vec3 effect(vec2 uv) { return 0.5 * scene_color(uv); }")

    def draw(view, gpu):
        gpu.begin(SCENE_COLOR)
        with gpu.query() as nothing:
            pass
        with gpu.only_if(nothing):
            gpu.draw_fullscreen(dim, SCENE_COLOR)

    app.add_system(pass_of(draw, reads=(SCENE_COLOR,), writes=(SCENE_COLOR,)), before="post")
    assert next_picture(app)[4, 4, 1] > 200


def test_a_shadow_pass_of_public_names_draws_the_engines_picture_and_none_draws_no_shadow(open_app):
    def draw(view, gpu):
        for job in view.shadows.jobs:
            gpu.begin(atlas, area=job.viewport, depth_clamp=True, polygon_offset=(1, 4))
            gpu.clear()
            gpu.draw_casters(job)

    app, atlas = open_app((64, 64), quality="low"), TextureSlot.SHADOW_ATLAS
    spawn_camera((0, 6, 1), (0, 0, 0))
    spawn_floor(8)
    spawn_mesh((0, 1, 0))
    spawn_sun((1, -1, 0))
    original = next_picture(app)
    assert original[32, 46].max() == 0
    app.replace_system("shadows", None)
    assert next_picture(app)[32, 46].min() > 100
    app.replace_system("shadows", pass_of(draw, writes=(atlas,)))
    assert (next_picture(app) == original).all()


def test_a_persistent_slot_stays_defined_when_its_pass_raises(
    app, gl, scene, tmp_path, monkeypatch
):
    kept = TextureSlot("mask", "rgba8", define="HAS_MASK", persistent=True)
    (tmp_path / "white.glsl").write_text(WHITE)
    (tmp_path / "show.glsl").write_text(SHOW_MASK)

    class Writer(RenderPass):
        writes = (kept,)

        def draw(self, view, gpu):
            gpu.draw_fullscreen(tmp_path / "white.glsl", into=kept)
            raise ValueError("a mistake after the draw")

    class Reader(RenderPass):
        reads, writes = (kept,), (SCENE_COLOR,)

        def draw(self, view, gpu):
            gpu.draw_fullscreen(tmp_path / "show.glsl", into=SCENE_COLOR)

    errors = []  # play goes on, as it does with hot reload
    monkeypatch.setattr(app._main_loop._level_switcher, "report_error", errors.append)
    app.add_system(Writer(), after="lit")
    app.add_system(Reader(), before="post")
    for _ in range(2):
        assert "HAS_MASK" in next_draws(app, gl, "show.glsl")[0].features
    assert len(errors) == 2
