"""What a window shows while programs compile. The window and the background compiler are fakes."""

import threading
from unittest.mock import Mock

import esper
import numpy as np
import pytest
from PIL import Image

from engine import (
    Camera,
    GloamError,
    HudText,
    Material,
    Mesh,
    Particles,
    RenderPass,
    RenderTexture,
    TextureSlot,
)
from engine.app import window_loop
from engine.core.errors import GraphicsError
from engine.gpu.buffers import Layout
from engine.gpu.compiler import Compiler
from engine.gpu.linkers import DriverLinker, PendingProgram, ThreadLinker
from engine.gpu.programs import start_linking
from engine.gpu.state import State
from engine.gpu.textures import RGBA8
from engine.gpu.warm_up import WarmUpDraw
from engine.render.picking import pick
from engine.render.shaders import UNLIT, Sources, assemble
from engine.testing import MockGL
from frame_helpers import draws_of
from scene_helpers import spawn_camera, spawn_light, spawn_mesh, spawn_sun
from window_driver import wait_until

ORIGIN = (0, 0, 0)
TINT = "vec3 effect(vec2 uv) { return vec3(uv, 0.0); }"
SURFACE = "void material(inout Surface it) { it.color = vec3(0.25); }"


class Linker:
    """Finishes programs only when it is told to, or when the main thread waits."""

    def __init__(self, gl):
        self.gl, self.queue, self.waits, self.is_hurried = gl, [], 0, False

    def submit(self, program):
        self.queue.append(program)

    def is_done(self, program):
        if self.is_hurried and program in self.queue:
            self.finish(program)
        return program not in self.queue

    def hurry(self, is_waiting):
        self.is_hurried = is_waiting
        self.waits += is_waiting

    def finish(self, *programs):
        for program in programs or list(self.queue):
            self.queue.remove(program)
            start_linking(self.gl, program.name, *program.stages)

    def close(self):
        pass


class Game:
    def __init__(self, app, gl):
        self.app, self.gl, self.linker = app, gl, Linker(gl)
        self.window = Mock(size=app.size, pixel_ratio=1, close_requested=False, title="Game")
        self.loop = window_loop.WindowLoop(self.window, app._runtime)
        app._window_loop = app._main_loop._window_loop = self.loop
        app._runtime.renderer.shaders.compiler.linker = self.linker
        self.loop.director.is_playing, app.overlay.keys = True, False

    def frame(self, shader="lit.frag"):
        """Run a frame, and return the draws with a shader that reach the picture."""
        self.gl.forget()
        self.linker.waits = 0
        self.app.step()
        draws = draws_of(self.gl, shader)
        return [it for it in draws if it.target.size != (1, 1) and not is_clipped(it)]

    def catch_up(self, shader="lit.frag"):
        for _ in range(40):
            self.linker.finish()
            draws = self.frame(shader)
            assert not self.linker.waits
        return draws


def is_clipped(draw):
    return "clip_from_world" in draw.uniforms and not draw.uniforms["clip_from_world"][:, :3].any()


@pytest.fixture
def game(app, gl, monkeypatch):
    monkeypatch.setattr(window_loop, "Gamepads", Mock())
    game = Game(app, gl)
    spawn_camera((0, 0, 5), ORIGIN)
    spawn_sun((0, -1, 0))
    spawn_mesh()
    yield game
    game.loop.close()


@pytest.fixture
def playing(game):
    game.frame()
    game.catch_up()
    return game


def test_the_first_view_is_complete_and_waits_only_for_its_own_programs(game):
    game.app.spawn(HudText("Score"))
    spawn_mesh((0, 0, 50), color_map=Image.new("RGB", (2, 2)))
    assert len(game.frame()) == 1
    assert draws_of(game.gl, "depth.frag")
    assert draws_of(game.gl, "panel.frag")
    assert game.window.take_events.called
    left = [it.stages[1].files[0] for it in game.linker.queue]
    assert left == ["clear_depths.frag", "lit.frag"]


def test_a_new_kind_of_mesh_appears_with_its_shadow_once_its_programs_are_ready(playing):
    mask = Image.new("RGBA", (2, 2))
    spawn_mesh((1, 0, 0), alpha_mode="mask", color_map=mask)
    assert len(playing.frame()) == 1
    assert not playing.linker.waits
    playing.linker.finish()
    shadows = [it for _ in range(5) for it in playing.frame("depth.frag")]
    assert any("MASKED" in it.features and "DEPTH_CLAMP" in it.enabled for it in shadows)
    assert len(playing.frame()) == 2


def test_a_mesh_that_gains_a_map_is_drawn_without_it_meanwhile(playing, app):
    entity = spawn_mesh((1, 0, 0))
    playing.frame()
    app.get(entity, Material).color_map = Image.new("RGB", (2, 2))
    assert ["COLOR_MAP" in it.features for it in playing.frame()] == [False, False]
    assert sorted("COLOR_MAP" in it.features for it in playing.catch_up()) == [False, True]


def test_in_software_a_mesh_with_a_new_kind_of_map_goes_without_it_meanwhile(tuning_on, game):
    def mapped():
        return sorted("COLOR_MAP" in it.features for it in game.frame())

    spawn_mesh((1, 0, 0), color_map=Image.new("RGB", (4, 4)))
    game.frame()
    game.catch_up()
    spawn_mesh((2, 0, 0), color_map=Image.new("RGB", (8, 8)))
    assert mapped() == [False, True, True]
    assert not game.linker.queue
    spawn_mesh((-1, 0, 0), color_map=Image.new("RGB", (5, 5)))  # which is no power of two
    assert mapped() == mapped() == [False, False, True, True]
    game.catch_up()
    assert mapped() == [False, True, True, True]


def test_meshes_stay_in_the_picture_while_they_are_merged(playing):
    def add(count):
        for index in range(count):
            mesh = Mesh([(0, 0, 0), (1, 0, 0), (0, 1, 0)], uvs=[(0, 0), (1, 0), (0, 1)])
            spawn_mesh(mesh=mesh, color_map=Image.new("RGB", (4, 4), (index, count, 0)))

    add(1)
    playing.catch_up()
    add(40)
    playing.frame()
    assert sum("COLOR_MAP" in it.features for it in playing.frame()) == 41
    assert any("SHARED_ARRAYS" in it.features for it in playing.catch_up())


def toggle(app, name, first, second):
    setattr(app.settings, name, second if getattr(app.settings, name) == first else first)


@pytest.mark.parametrize(
    "change",
    [
        lambda app, folder: toggle(app, "quality", "low", "high"),
        lambda app, folder: toggle(app, "pipeline", "hdr", "classic"),
        lambda app, folder: toggle(app, "view", "normals", "lit"),
        lambda app, folder: spawn_mesh((1, 0, 0), opacity=0.5),
        lambda app, folder: app.spawn(Particles(burst=5, lifetime=100)),
        lambda app, folder: app.add_post_effect(folder / "tint.glsl"),
    ],
    ids=["quality", "pipeline", "view", "blended", "particles", "post effect"],
)
def test_a_change_to_the_whole_picture_is_put_off_until_it_can_be_drawn(
    playing, app, change, tmp_path
):
    def drawn():
        return {(it.program, it.features) for it in playing.gl.draws if it.target.size != (1, 1)}

    (tmp_path / "tint.glsl").write_text(TINT)
    playing.frame()
    before = drawn()
    change(app, tmp_path)
    for _ in range(3):
        playing.frame()
        assert not playing.linker.waits
        assert before <= drawn()
    playing.catch_up()
    assert drawn() - before


@pytest.mark.parametrize("is_added", [True, False])
def test_in_software_the_old_lights_stay_until_the_new_ones_can_be_drawn(tuning_on, game, is_added):
    lamp = spawn_light("point", (0, 2, 0), ORIGIN)
    game.frame()
    game.catch_up()
    spawn_light("spot", (0, 3, 1), ORIGIN) if is_added else game.app.destroy(lamp)
    assert len(game.frame()) == 1
    assert game.linker.queue
    assert not game.linker.waits
    assert game.app.stats.lights_visible == 1 + is_added
    assert len(game.catch_up()) == 1
    assert game.app.stats.lights_visible == 1 + 2 * is_added


def test_the_editor_opens_with_its_grid_on_low_quality_without_a_wait(game, app, monkeypatch):
    monkeypatch.setattr(
        "engine.sandbox.document.preview_environment.PreviewEnvironment._has_grid", True
    )
    app.settings.quality, app.settings.pipeline = "low", "hdr"
    game.frame()
    game.catch_up()
    app.overlay.sandbox = True
    assert game.catch_up("grid.frag")
    assert draws_of(game.gl, "widgets.frag")


class Tinting(RenderPass):
    reads = writes = (TextureSlot.SCENE_COLOR,)

    def __init__(self, folder, reads_back=False):
        self.file, self.reads_back, self.finished = folder / "tint.glsl", reads_back, 0
        self.file.write_text(TINT)

    def draw(self, view, gpu):
        gpu.draw_fullscreen(self.file, into=self.writes[0])
        if self.reads_back:
            gpu.read(self.writes[0])
        self.finished += 1


@pytest.mark.parametrize("pipeline", ["classic", "hdr"])
@pytest.mark.parametrize("reads_back", [False, True])
def test_a_games_pass_is_left_out_until_it_can_be_drawn(game, app, tmp_path, pipeline, reads_back):
    app.settings.quality, app.settings.pipeline = "low", pipeline
    game.frame()
    game.catch_up()
    app.add_system(tinting := Tinting(tmp_path, reads_back))
    for _ in range(3):
        assert game.frame()
        assert not game.linker.waits
    assert not (reads_back and tinting.finished)  # it would have read a slot with nothing in it
    assert game.catch_up("effect.frag")


def test_a_games_pass_that_keeps_what_it_draws_never_has_a_draw_skipped(playing, app, tmp_path):
    (baking := Tinting(tmp_path)).writes = (TextureSlot("baked", persistent=True),)
    app.add_system(baking)
    assert len(playing.frame("effect.frag")) == baking.finished > 0


def test_a_pass_that_may_start_late_does_so_with_empty_slots(either_tuning, playing, tmp_path):
    class Trail(Tinting):
        may_start_late, writes = True, (TextureSlot("trail", persistent=True),)

        def draw(self, view, gpu):
            were_empty.append(gpu.is_empty(self.writes[0]))
            super().draw(view, gpu)

    were_empty = []
    playing.app.add_system(Trail(tmp_path))
    for _ in range(3):
        assert playing.frame()
        assert not playing.linker.waits
    assert playing.catch_up("effect.frag")
    assert were_empty[:2] == [True, True]  # the first had its draw skipped
    assert not any(were_empty[-20:])


@pytest.mark.parametrize("has_in_common", ["class", "slot"])
def test_a_pass_that_starts_late_empties_no_slot_of_another(playing, tmp_path, has_in_common):
    class Trail(Tinting):
        may_start_late, writes = True, (TextureSlot("trail", persistent=True),)

    class Baking(Tinting):
        writes = Trail.writes

        def enabled(self, view):
            return not playing.app.paused

    playing.app.paused = True
    (tmp_path / "other").mkdir()
    other = (Trail if has_in_common == "class" else Baking)(tmp_path / "other")
    other.file.write_text(TINT.replace("0.0", "1.0"))
    playing.app.add_system(other)
    playing.catch_up()
    playing.app.paused, trail = False, Trail(tmp_path)
    if has_in_common == "class":
        trail.writes = (TextureSlot("second_trail", persistent=True),)
    playing.app.add_system(trail)
    targets = {it.target for it in playing.frame("effect.frag")}
    assert targets
    assert targets == {it.target for it in playing.catch_up("effect.frag")}


class Watching(RenderPass):
    """Notes each time that it is run, and how many meshes had been drawn by then."""

    reads = (TextureSlot.SCENE_COLOR,)

    def __init__(self, gl, how):
        self.gl, self.how, self.seen, self.seconds = gl, how, [], 0
        self.writes = (TextureSlot("kept", persistent=True),) * (how == "keeps")

    def process(self, dt):
        self.seconds += dt

    def draw(self, view, gpu):
        if self.how != "keeps":
            getattr(gpu, self.how)(TextureSlot.SCENE_COLOR)
        draws = draws_of(self.gl, "lit.frag")
        self.seen.append(sum(it.target.size != (1, 1) and not is_clipped(it) for it in draws))


@pytest.mark.parametrize("how", ["keeps", "read", "read_later"])
def test_a_games_pass_keeps_nothing_of_a_picture_that_is_drawn_again(either_tuning, game, how):
    game.app.add_system(watching := Watching(game.gl, how))
    game.frame()
    game.catch_up()
    toggle(game.app, "quality", "low", "high")
    game.frame()
    game.catch_up()
    assert watching.seen == [1] * 82


def test_a_new_pass_that_keeps_what_it_sees_gets_a_complete_picture(playing, app):
    app.add_system(Watching(playing.gl, "read"))
    playing.catch_up()
    spawn_mesh((1, 0, 0), alpha_mode="mask", color_map=Image.new("RGBA", (2, 2)))
    app.add_system(Watching(playing.gl, "keeps"))
    assert any("MASKED" in it.features for it in playing.frame())


def test_time_passes_once_for_the_systems_of_a_frame_that_is_drawn_again(game, app):
    class Timing(esper.Processor):
        seconds = 0

        def process(self, dt):
            self.seconds += dt

    app.add_system(watching := Watching(game.gl, "keeps"))
    app.add_system(timing := Timing(), after="lit")
    app.step(0.01)
    assert game.linker.waits
    assert watching.seconds == timing.seconds == pytest.approx(0.01)


@pytest.mark.parametrize("persistent", [False, True])
def test_a_pass_never_lacks_the_slot_of_one_that_is_left_out(playing, app, tmp_path, persistent):
    mask, copies = TextureSlot("mask"), []

    class Copying(RenderPass):
        reads, writes = (mask,), (TextureSlot("copy", persistent=persistent),)

        def draw(self, view, gpu):
            gpu.copy(mask, self.writes[0])
            copies.append(view)

    (masking := Tinting(tmp_path)).writes = (mask,)
    app.add_system(masking)
    app.add_system(Copying())
    assert bool(playing.frame("effect.frag")) == persistent
    playing.frame()
    assert playing.catch_up("effect.frag")
    assert copies


def test_a_post_effect_is_checked_where_it_is_added_and_linked_later(playing, app, broken):
    broken.write_text(TINT)
    with pytest.raises(GloamError, match=r"broken\.glsl:1"):
        app.add_post_effect(broken)
    (good := broken.with_name("tint.glsl")).write_text(TINT)
    programs = len(app._runtime.renderer.shaders._programs)
    app.add_post_effect(good)
    assert len(app._runtime.renderer.shaders._programs) == programs


def test_the_editor_has_its_programs_for_picking_before_the_first_click(playing, app):
    app.overlay.sandbox = True
    playing.catch_up()
    renderer = app._runtime.renderer
    programs = len(renderer.shaders._programs)
    pick(renderer, app._runtime.frame_state.frame, 1, 1)
    assert draws_of(playing.gl, "pick.frag")
    assert len(renderer.shaders._programs) == programs


def test_in_software_a_finished_program_is_warmed_up_before_it_draws_in_a_new_way(
    tuning_on, game, app
):
    def samples():
        return {it.target.samples for it in game.frame()}

    app.settings.msaa, app.settings.render_scale = 0, 1
    game.frame()
    game.catch_up()
    app.settings.msaa = 4
    assert samples() == samples() == {0}
    assert "lit.frag" in [it.stages[1].files[0] for it in game.linker.queue]
    game.catch_up()
    assert samples() == {4}


@pytest.mark.parametrize("material", [{"opacity": 0.5}, {"shading": "pbr", "transmission": 1}])
def test_the_first_overlap_of_see_through_meshes_needs_no_program(playing, app, material):
    app.settings.pipeline = "hdr"
    spawn_mesh((2, 0, 0), **material)
    app.spawn(Particles(burst=5, lifetime=100))
    playing.catch_up()
    spawn_mesh((2, 0, 0.5), **material)
    assert playing.frame("layer_bounds.frag")
    assert not playing.linker.waits
    assert not playing.linker.queue


@pytest.mark.parametrize("rate", [0, 60])
def test_in_software_a_look_is_rehearsed_with_or_without_particles_in_view(tuning_on, game, rate):
    game.app.spawn(Particles(rate=rate))
    game.frame()
    game.catch_up()
    spawn_light("point", (0, 2, 0), ORIGIN)
    assert bool(game.catch_up("particle.frag")) == bool(rate)


def test_in_software_particles_are_compiled_for_each_place_among_layers(tuning_on, game, app):
    spawn_mesh((2, 0, 0), opacity=0.5)
    app.spawn(Particles())
    bounds = set()
    for _ in range(40):
        game.frame()
        draws = (draw for it in game.linker.queue for draw in it.draws)
        bounds |= {frozenset(it[0] for it in draw.textures if "_layer" in it[0]) for draw in draws}
        game.linker.finish()
    bounds = {it - {"ambient_layers"} for it in bounds}
    assert bounds >= {
        *map(frozenset, [["front_layer"], ["back_layer"], ["front_layer", "back_layer"]])
    }


def test_what_rays_can_hit_is_built_once_while_high_quality_is_put_off(bounce_on, game, app):
    app.settings.quality = "low"
    game.frame()
    app.settings.quality = "high"
    game.frame()
    waiting = app._runtime.frame_state.frame
    game.catch_up()
    shown = app._runtime.frame_state.frame
    assert (waiting.main.effects.bounce, shown.main.effects.bounce) == (False, True)
    assert shown.traced.texels is waiting.traced.texels


def test_the_first_glass_among_blended_meshes_is_put_off(playing, app):
    app.settings.pipeline = "hdr"
    spawn_mesh((2, 0, 0), opacity=0.5)
    before = len(playing.catch_up())
    spawn_mesh((-2, 0, 0), shading="pbr", transmission=1)
    playing.frame()
    assert not playing.linker.waits
    assert len(playing.frame()) == before
    assert playing.catch_up("backdrop.frag")


def test_in_software_a_larger_atlas_is_made_once_and_only_to_be_drawn_into(tuning_on, game, app):
    def large_images():
        calls = (it[1] for it in game.gl.calls if it[0] == "glTexImage2D")
        return [it[3:5] for it in calls if it[3] >= 1024 and it[4] > 64]

    app.settings.quality = "low"
    game.frame()
    game.catch_up()
    app.settings.quality, made = "high", []
    game.frame()
    assert not large_images()
    for _ in range(40):
        game.linker.finish()
        game.frame()
        made += large_images()
    assert made == [app._runtime.frame_state.frame.main.shadows.atlas_size]


def test_in_software_shadows_are_drawn_into_the_true_atlas_after_a_rehearsal(tuning_on, playing):
    playing.app.add_system(Watching(playing.gl, "read"))
    sizes = {it.target.size for it in playing.frame("depth.frag") if it.system == "shadows"}
    assert sizes == {playing.app._runtime.frame_state.frame.main.shadows.atlas_size}


def test_a_wait_for_one_program_is_no_wait_for_a_look_that_was_put_off(game, app):
    app.settings.quality = "low"
    game.frame()
    app.settings.quality = "high"
    game.frame()
    put_off = list(game.linker.queue)
    spawn_deep_view()
    game.frame()
    assert game.linker.waits  # for a small program, which there was no time to compile ahead
    assert put_off
    assert game.linker.queue[: len(put_off)] == put_off


def spawn_deep_view():
    for depth in (400, 400.01):
        spawn_mesh((0, 0, -depth), scale=50)


def test_the_first_deep_view_needs_no_wait(playing):
    spawn_deep_view()
    assert playing.frame("far_depth.frag")
    assert not playing.linker.waits


def test_in_software_a_blit_enlarges_the_scene_until_the_shader_can(tuning_on, game, app):
    app.settings.quality, app.settings.render_scale, app.settings.msaa = "low", 1, 0
    game.frame()
    game.catch_up()
    app.settings.render_scale = 0.5
    assert not game.frame("enlarge.frag")
    assert not game.linker.waits
    assert "glBlitFramebuffer" in [it[0] for it in game.gl.calls]
    assert game.catch_up("enlarge.frag")


@pytest.mark.parametrize("viewport", [None, (0, 0, 0.5, 0.5)], ids=["main", "inset"])
def test_the_last_camera_stays_until_the_first_orthographic_view_can_be_drawn(
    either_tuning, playing, viewport
):
    (before,) = playing.frame()
    spawn_camera((0, 9, 1), ORIGIN, height=4, viewport=viewport)
    for _ in range(3):
        draws = playing.frame()
        assert not playing.linker.waits
        assert draws
        for it in draws:
            assert np.allclose(it.uniforms["clip_from_world"], before.uniforms["clip_from_world"])
    assert "ORTHOGRAPHIC" in playing.catch_up()[-1].features


def test_the_first_render_texture_needs_no_wait_in_a_game_with_bloom(game, app):
    app.settings.pipeline, app.settings.bloom = "hdr", 0.1
    game.frame()
    game.catch_up()
    app.spawn(Camera(target=RenderTexture((8, 8))), position=(0, 0, 5))
    assert game.frame("render_texture.frag")
    assert not game.linker.waits


@pytest.mark.parametrize("height", [None, 4], ids=["monitor", "minimap"])
def test_a_texture_stays_as_it_was_until_its_camera_can_draw_it(either_tuning, playing, height):
    texture = RenderTexture((8, 8))
    playing.app.spawn(Camera(target=texture, height=height), position=(0, 0, 5))
    spawn_mesh((1, 0, 0), color_map=texture)
    for _ in range(3):
        assert [it for it in playing.frame() if it.target.size == playing.app.size]
        assert not playing.linker.waits
        assert not draws_of(playing.gl, "render_texture.frag")
    assert (8, 8) in [it.target.size for it in playing.catch_up("render_texture.frag")]


@pytest.mark.parametrize("frames", [1, 3])
def test_a_camera_that_stops_meanwhile_gets_its_last_view(either_tuning, playing, app, frames):
    camera = app.spawn(Camera(target=RenderTexture((8, 8)), height=4), position=(0, 0, 5))
    subject = spawn_mesh((1, 0, 0), mesh="sphere")
    for _ in range(frames):
        playing.frame()
        assert not playing.linker.waits
    app.destroy(camera)
    app.destroy(subject)
    assert len([it for it in playing.frame() if it.target.size == (8, 8)]) == 2
    assert draws_of(playing.gl, "render_texture.frag")[-1].target.size == (8, 8)
    assert not playing.frame("render_texture.frag")


class Photographing(RenderPass):
    """Reads the textures' views back, and looks up their cameras."""

    reads = (TextureSlot.OUTPUT,)

    def __init__(self, app):
        self.app, self.photographs = app, []

    def enabled(self, view):
        return view.target is not None

    def draw(self, view, gpu):
        self.photographs.append((gpu.read(TextureSlot.OUTPUT), self.app.get(view.key, Camera)))


def take_a_photograph(playing):
    camera = playing.app.spawn(Camera(target=RenderTexture((8, 8)), height=4), position=(0, 0, 5))
    playing.frame()
    playing.app.destroy(camera)


def test_a_games_pass_gets_a_photograph_in_the_frame_that_takes_it(either_tuning, playing, app):
    app.add_system(photographing := Photographing(app), after="post")
    playing.catch_up()
    take_a_photograph(playing)
    assert len(photographing.photographs) == 1
    assert not playing.frame("render_texture.frag")


def test_a_late_photograph_leaves_out_a_pass_that_was_added_since(playing, app):
    take_a_photograph(playing)
    app.add_system(photographing := Photographing(app), after="post")
    assert playing.frame("render_texture.frag")
    assert not photographing.photographs


def test_an_error_in_a_late_photograph_is_reported_as_any_of_a_pass_is(playing, app, monkeypatch):
    monkeypatch.setattr(Photographing, "may_start_late", True)
    monkeypatch.setattr(app._main_loop._level_switcher, "report_error", report := Mock())
    app.add_system(Photographing(app), after="post")
    playing.catch_up()
    take_a_photograph(playing)
    assert not playing.linker.waits
    assert playing.frame("render_texture.frag")
    assert isinstance(report.call_args.args[0], LookupError)


@pytest.fixture
def monitor(playing):
    """A camera that has drawn a texture, and is switched off."""
    entity = playing.app.spawn(Camera(target=RenderTexture((8, 8))), position=(0, 0, 5))
    playing.catch_up()
    playing.app.get(entity, Camera).active = False
    playing.catch_up()
    return playing.app.get(entity, Camera)


@pytest.mark.parametrize("is_put_off", [False, True])
def test_a_photograph_lacks_nothing(playing, monitor, is_put_off):
    spawn_mesh((1, 0, 0), alpha_mode="mask", color_map=Image.new("RGBA", (2, 2)))
    spawn_mesh((-1, 0, 0), opacity=0.5) if is_put_off else spawn_mesh((-1, 0, 0))
    playing.frame()
    monitor.active, monitor.target = True, RenderTexture((6, 6))
    features = [it.features for it in playing.frame() if it.target.size == (6, 6)]
    assert any("MASKED" in it for it in features[-3:])
    assert not playing.app._runtime.visibility.held


def test_a_slow_frame_does_not_make_a_monitor_a_photograph(playing, app, monitor, monkeypatch):
    monkeypatch.setattr("engine.app.late_textures._LONGEST_BLINK", 0)
    monitor.active = True
    playing.frame()
    toggle(app, "quality", "low", "high")
    for _ in range(3):
        assert playing.frame("render_texture.frag")
        assert not playing.linker.waits


def test_a_monitor_that_is_drawn_now_and_then_makes_no_frame_wait(playing, monitor, monkeypatch):
    monkeypatch.setattr("engine.app.late_textures._LONGEST_BLINK", 1e9)
    spawn_mesh((1, 0, 0), alpha_mode="mask", color_map=Image.new("RGBA", (2, 2)))
    for monitor.active in (True, False, True):
        assert playing.frame()
        assert not playing.linker.waits


def test_a_still_hud_does_not_blink_while_the_program_that_keeps_it_compiles(game, app):
    for index in range(12):
        app.spawn(HudText(f"Line {index}"))
    for _ in range(4):
        assert len(game.frame("panel.frag")) == 12
    assert game.catch_up("hud_kept.frag")


def test_a_frame_outside_run_skips_nothing(playing):
    playing.loop.director.is_playing = False
    spawn_mesh((1, 0, 0), alpha_mode="mask", color_map=Image.new("RGBA", (2, 2)))
    assert any("MASKED" in it.features for it in playing.frame())


def test_a_capture_skips_nothing_in_a_system_after_the_passes(playing, app):
    compiler = app._runtime.renderer.shaders.compiler
    compiler.may_skip = True
    playing.gl.forget()
    app.capture("depth")
    assert draws_of(playing.gl, "pick.frag")


def test_a_capture_has_a_mesh_that_the_window_went_without(game, app):
    app.settings.pipeline, app.settings.bloom, app.settings.render_scale = "hdr", 0.1, 1
    game.frame()
    game.catch_up()
    spawn_mesh((1, 0, 0), alpha_mode="mask", color_map=Image.new("RGBA", (2, 2)))
    assert len(game.frame()) == 1
    app.capture("color")
    assert any("MASKED" in it.features for it in draws_of(game.gl, "lit.frag"))


def test_a_handler_captures_the_last_frame(playing, app):
    shapes = []
    app.input.on_press("c", lambda: shapes.append(app.capture("depth").shape))
    app.input.press("c")
    playing.frame()
    assert shapes == [app.size[::-1]]


def test_a_program_that_fails_in_the_background_raises_with_its_name(game, monkeypatch):
    monkeypatch.setattr("engine.gpu.compiler.is_linked", lambda *_: False)
    monkeypatch.setattr("engine.gpu.programs.is_linked", lambda *_: False)
    with pytest.raises(GloamError, match=r"\.frag does not link"):
        game.frame()


@pytest.fixture
def broken(gl, tmp_path, monkeypatch):
    """A material's shader that only the driver refuses."""
    (path := tmp_path / "broken.glsl").write_text(SURFACE)
    names, real_start = set(), start_linking

    def start(gl, name, *stages):
        real_start(gl, name, *stages)
        names.update([name] * (stages[1].files[0] == str(path)))

    def check(_, vertex, fragment):
        if fragment.files[0] == str(path):
            raise GraphicsError("broken.glsl:1: refused")

    def compile_now(self, stages, real=Compiler.compile):
        check(None, *stages)
        return real(self, stages)

    monkeypatch.setitem(globals(), "start_linking", start)
    monkeypatch.setattr("engine.gpu.compiler.is_linked", lambda _, name: name not in names)
    monkeypatch.setattr("engine.gpu.compiler.check_sources", check)
    monkeypatch.setattr(Compiler, "compile", compile_now)
    return path


@pytest.mark.parametrize("depth", [0, 50], ids=["in view", "out of view"])
def test_a_shader_that_fails_in_mid_play_raises(playing, broken, depth):
    spawn_mesh((1, 0, depth), shader=broken)
    with pytest.raises(GloamError, match=r"broken\.glsl:1"):
        playing.catch_up()


def test_a_shader_that_fails_raises_nothing_once_its_mesh_has_gone(playing, app, broken):
    entity = spawn_mesh((1, 0, 0), shader=broken)
    playing.frame()
    app.destroy(entity)
    assert len(playing.catch_up()) == 1


def test_a_shader_out_of_view_fails_a_frame_that_needs_no_other_program(playing, broken):
    playing.loop.director.is_playing = False
    spawn_mesh((0, 0, 50), shader=broken)
    with pytest.raises(GloamError, match=r"broken\.glsl:1"):
        playing.frame()


def test_in_the_editor_a_shader_fails_in_the_frame_in_which_its_edit_can_be_undone(
    playing, app, broken
):
    app.overlay.sandbox = True
    playing.frame()
    spawn_mesh((1, 0, 0), shader=broken)
    with pytest.raises(GloamError, match=r"broken\.glsl:1"):
        playing.frame()


def test_a_shadow_that_was_skipped_is_drawn_after_a_wait_for_its_program(playing):
    spawn_mesh((1, 0, 0), alpha_mode="mask", color_map=Image.new("RGBA", (2, 2)))
    playing.frame()
    playing.app._runtime.renderer.shaders.compiler.wait(for_all=True)
    shadows = playing.frame("depth.frag")
    assert any("MASKED" in it.features and "DEPTH_CLAMP" in it.enabled for it in shadows)


def test_a_cached_tint_does_not_keep_a_simpler_material(playing, app):
    glass = spawn_mesh((0, 2, 0), opacity=0.5)
    playing.catch_up()
    app.get(glass, Material).color_map = Image.new("RGB", (2, 2))
    tints = playing.frame("tint.frag")
    for _ in range(10):
        playing.linker.finish()
        tints = playing.frame("tint.frag") or tints
    assert tints
    assert all("COLOR_MAP" in it.features for it in tints)


def test_a_thread_whose_context_does_not_work_is_reported_and_ended(app):
    contexts = [Mock(gl=MockGL()), Mock(gl=None)]
    with pytest.raises(GloamError, match="second thread"):
        ThreadLinker(app._runtime.device, iter(contexts).__next__, 2)
    assert all(it.close.called for it in contexts)
    assert "gloam compiler" not in {it.name for it in threading.enumerate()}


def test_in_software_a_thread_fills_the_cache_with_copies_of_a_program(tuning_on, gl, app):
    stages = [assemble(Sources(), it, (), UNLIT) for it in ("screen.vert", "enlarge.frag")]
    device, drawn_with = app._runtime.device, []
    program = PendingProgram(device, tuple(stages), {})
    for blend in (False, True):
        kind = ((RGBA8,), False, 0), State(blend=blend), False, False, Layout(((0, 1),))
        program.note(WarmUpDraw(*kind, frozenset()))
    linker = ThreadLinker(device, lambda: Mock(gl=gl), 1)
    linker.hurry(True)
    linker.submit(program)
    wait_until(lambda: linker.is_done(program))
    linker.close()
    for name, arguments in gl.calls:
        if name == "glUseProgram":
            [current] = arguments
        elif name == "glDrawElementsInstanced":
            drawn_with.append(current)
    assert len({*drawn_with} - {program.name}) == len(drawn_with) == 2


def test_programs_that_a_real_driver_links_in_parallel_draw_the_same_picture(open_app, monkeypatch):
    monkeypatch.setattr(window_loop, "Gamepads", Mock())
    pictures = []
    for has_window in (False, True):
        app = open_app((64, 36))
        if not app._runtime.device.driver.compiles_in_parallel:
            pytest.skip("the driver lacks KHR_parallel_shader_compile")
        spawn_camera((0, 2, 5), ORIGIN)
        spawn_sun((0, -1, 0))
        spawn_mesh()
        window = Mock(size=app.size, pixel_ratio=1, close_requested=False, title="Game")
        if has_window:
            loop = app._main_loop._window_loop = window_loop.WindowLoop(window, app._runtime)
            app._cleanup.callback(loop.close)
            app.overlay.keys = False
            assert isinstance(app._runtime.renderer.shaders.compiler.linker, DriverLinker)
        app.step()
        pictures.append(np.asarray(app.screenshot()))
    assert pictures[0].any()
    assert np.array_equal(*pictures)
