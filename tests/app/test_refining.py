"""When a still view is refined, and what is shown. The window and the clock are fakes."""

import sys
from concurrent.futures import Future
from unittest.mock import MagicMock, Mock

import esper
import numpy as np
import pytest

from engine import Camera, HudText, Material, Particles, RenderPass, RenderTexture, Transform
from engine.app import window_loop
from engine.app.frame_director import FrameDirector
from engine.app.refining.background_renderer import BackgroundRenderer
from engine.app.refining.refiner import Refiner
from engine.app.refining.rounds import Rounds, Stage
from engine.gpu.sliced_gl import Cancelled, SlicedGL
from engine.gpu.targets import Framebuffer
from engine.platform.offscreen import open_for_thread
from scene_helpers import spawn_camera, spawn_mesh
from window_driver import wait_until

ORIGIN, GREEN = (0, 0, 0), (0, 255, 0)


class FakeRounds:
    """Hands over one plain picture for each round."""

    def __init__(self):
        self.stage, self.begun, self.extractions = Stage.DONE, 0, 0
        self.color = GREEN

    def begin(self, frame, *, has_rays):
        self.stage, self.size = Stage.SHARP, frame.size
        self.begun += 1

    def cancel(self):
        self.stage = Stage.DONE

    def advance(self):
        if self.stage is not Stage.DONE and self.extractions < self.begun:
            self.extractions = self.begun
            return None
        was_working, self.stage = self.stage is not Stage.DONE, Stage.DONE
        picture = np.full((*self.size[::-1], 4), (*self.color, 255), np.uint8)
        return (picture, False) if was_working else None

    def close(self):
        pass


class Game:
    def __init__(self, app, rounds):
        self.app, self.rounds, self.now = app, rounds, 0.0
        self.window = Mock(size=app.size, pixel_ratio=1, close_requested=False, title="Game")
        self.loop = loop = window_loop.WindowLoop(self.window, app._runtime)
        app._window_loop = app._main_loop._window_loop = loop
        self.refiner = Refiner(app._runtime, rounds, lambda: self.now)
        shaders = loop.director.shaders
        loop.director = FrameDirector(app._runtime, shaders, self.refiner, lambda: self.now)
        loop.director.is_playing, app.overlay.keys = True, False

    def play(self, frames=1):
        for _ in range(frames):
            self.now += 0.1
            self.app.step()
        return np.asarray(self.app.screenshot())

    def refined_share(self, frames=1):
        return (self.play(frames) == GREEN).all(axis=2).mean()


@pytest.fixture
def open_game(open_app, monkeypatch):
    monkeypatch.setattr(window_loop, "Gamepads", Mock())
    monkeypatch.setattr(window_loop.WindowLoop, "_open_linker", lambda self: None)
    monkeypatch.setattr(window_loop, "LoadingScreen", lambda *_: MagicMock(is_showing=False))
    games = []

    def open_game(make_rounds=lambda runtime: FakeRounds()):
        app = open_app((320, 192))
        games.append(Game(app, make_rounds(app._runtime)))
        spawn_camera((0, 0, 10), ORIGIN)
        games[-1].cube = spawn_mesh(shading="unlit", color=(1, 0, 0))
        return games[-1]

    yield open_game
    for game in games:
        game.loop.close()


@pytest.fixture
def game(open_game):
    return open_game()


def test_a_still_view_is_refined_and_then_draws_nothing_until_the_camera_moves(game):
    assert game.refined_share(3) == 0
    assert game.refined_share(12) == 1
    game.window.flip.reset_mock()
    game.play(3)
    assert game.app.stats.draw_calls == 0
    assert game.window.flip.call_count <= 1
    game.app.get(game.app.camera, Transform).position += (0.01, 0, 0)
    assert game.refined_share() == 0


@pytest.mark.parametrize(("levels", "rounds"), [(1, 1), (3, 2)])
def test_a_pixel_that_only_rounds_the_other_way_starts_no_new_round(
    game, monkeypatch, levels, rounds
):
    game.play(15)
    read = Framebuffer.read

    def read_otherwise(framebuffer):
        pixels = read(framebuffer)
        pixels[0, 0, 0] += levels
        return pixels

    monkeypatch.setattr(Framebuffer, "read", read_otherwise)
    game.refiner._check_at = 0
    game.play(20)
    assert game.rounds.begun == rounds


def test_the_hud_stays_live_over_the_refined_picture(game):
    game.play(15)
    label = game.app.spawn(HudText("Paused"))
    assert 0.9 < game.refined_share() < 1
    game.app.destroy(label)
    assert game.refined_share() == 1


@pytest.mark.parametrize("tuned", [False, True])
def test_a_small_thing_that_moves_stays_live_and_is_refined_once_it_rests(
    open_game, request, tuned
):
    if tuned:  # the picture is then stored upside down, with blue first
        request.getfixturevalue("tuning_on")
    game = open_game()
    game.app.settings.render_scale = 1
    place = game.app.get(game.cube, Transform)
    place.position, place.scale = (0, 3, 0), 0.3
    game.play(15)
    for _ in range(10):
        place.position += (0.02, 0, 0)
        picture = game.play()
    assert 0.6 < (picture == GREEN).all(axis=2).mean() < 1
    assert ((picture[:96, :, 0] > 90) & (picture[:96, :, 1] == 0)).any()
    assert (picture[96:] == GREEN).all()
    assert game.rounds.begun == 1
    assert game.refined_share(30) == 1


@pytest.mark.parametrize(
    "change",
    [
        lambda game: setattr(game.app.get(game.cube, Transform), "scale", 16),
        lambda game: setattr(game.app.settings, "background", (0.2, 0.2, 0.2)),
        lambda game: setattr(game.app.settings, "reflections", False),
    ],
    ids=["much of the picture", "a setting", "a setting of the refined picture"],
)
def test_a_large_change_drops_the_refined_picture_at_once(game, change):
    game.play(15)
    change(game)
    assert game.refined_share() == 0


def test_a_change_too_dim_to_mark_a_cell_is_refined(game, tmp_path):
    (tmp_path / "lift.glsl").write_text(
        "uniform float lift = 0.0; vec3 effect(vec2 uv) { return vec3(lift); }"
    )
    effect = game.app.add_post_effect(tmp_path / "lift.glsl")
    game.play(15)
    effect.params["lift"] = 2 / 255
    game.play(15)
    assert game.rounds.begun == 2


def test_a_small_thing_that_never_rests_does_not_keep_the_rest_out_of_date(game):
    place = game.app.get(game.cube, Transform)
    place.scale = 0.3
    game.play(15)
    for index in range(110):
        place.position = (0.1 * (index % 2), 0, 0)
        game.play()
    assert game.rounds.begun == 2


@pytest.mark.parametrize("depth", [0, 50], ids=["in view", "out of view"])
def test_what_keeps_moving_starts_no_round_again_however_slow_the_frames(game, depth):
    place = game.app.get(game.cube, Transform)
    place.scale = 0.3
    for index in range(14):
        place.position = (0.1 * (index % 2), 0, depth)
        game.now += 0.6
        game.play()
    assert game.rounds.begun == 1


def test_a_view_that_is_mostly_animated_is_never_refined(game):
    game.app.get(game.cube, Transform).scale = 16
    for index in range(20):
        game.app.get(game.cube, Material).color = (index % 2, 0, 0)
        game.play()
    assert not game.rounds.begun


def test_the_still_half_of_a_picture_is_refined_beside_one_that_never_rests(game):
    place = game.app.get(game.cube, Transform)
    place.position, place.scale = (-15, 0, 0), (30, 30, 0.1)
    for index in range(20):
        game.app.get(game.cube, Material).color = (1, 0, 0) if index % 3 else (0, 0, 1)
        picture = game.play()
    assert (picture[:, 200:] == GREEN).all()
    assert not picture[:, :160, 1].any()
    assert game.rounds.begun == 1


def test_a_flicker_shows_in_the_refined_picture(game):
    game.app.get(game.cube, Transform).scale = 16
    game.rounds.color, material, seen = (100, 200, 100), game.app.get(game.cube, Material), set()
    for index in range(20):
        material.color = (0.5 + 0.05 * (index % 2), 0, 0)
        picture = game.play()
        if index > 15:
            seen |= set(map(tuple, picture[::16, ::16].reshape(-1, 3).tolist()))
    dim, bright = sorted(seen)
    assert dim[1:] == bright[1:] == (200, 100)
    assert bright[0] - dim[0] == pytest.approx(13, abs=1)


@pytest.mark.parametrize("scale", [2, (0.001, 2, 0.001)], ids=["dark on dark", "too thin"])
def test_a_mesh_that_the_live_picture_does_not_show_leaves_no_trace_when_it_moves(game, scale):
    game.app.settings.background, game.app.settings.msaa = (0, 0, 0), 0
    game.app.get(game.cube, Material).color = (0, 0, 0)
    (place := game.app.get(game.cube, Transform)).scale = scale
    assert game.refined_share(15) == 1
    place.position = (100, 0, 0)
    picture = game.play()
    assert not picture[96, 160].any()
    assert (picture[:, :100] == GREEN).all()


@pytest.mark.parametrize(("depth", "is_live"), [(3, True), (-3, False)], ids=["seen", "hidden"])
def test_a_spark_too_small_for_the_live_picture_does_not_stay_frozen(game, depth, is_live):
    game.app.settings.msaa = 0
    game.app.spawn(Particles(burst=1, lifetime=100, speed=0, size=1e-4), position=(0, 0, depth))
    picture = game.play(15)
    assert (picture[96, 160] != GREEN).any() == is_live
    assert (picture[:, :100] == GREEN).all()


def test_a_live_part_is_as_much_brighter_as_the_refined_picture_round_it(game):
    game.app.settings.background, game.rounds.color = (0.2, 0.2, 0.2), (102, 102, 102)
    (place := game.app.get(game.cube, Transform)).scale = 0.3
    game.play(15)
    place.position = (100, 0, 0)
    assert np.abs(game.play() - 102.0).max() < 12  # the live picture has 51


def test_a_games_own_pass_rules_refining_out_but_a_system_after_the_passes_does_not(game):
    class Late(esper.Processor):
        runs = 0

        def process(self, dt):
            self.runs += 1

    class Own(RenderPass):
        def draw(self, view, gpu):
            pass

    game.app.add_system(late := Late(), after="overlay")
    assert game.refined_share(15) == 1
    assert late.runs == 15
    game.app.add_system(Own())
    assert game.refined_share(15) == 0


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the thread's context needs a window")
@pytest.mark.parametrize("chosen_scale", [None, 0.25])
def test_another_thread_draws_at_full_size_unless_a_scale_was_chosen(open_game, chosen_scale):
    def make_rounds(runtime):
        return Rounds(runtime, lambda: BackgroundRenderer(open_for_thread(None), runtime.warn_once))

    game = open_game(make_rounds)
    app, runtime = game.app, game.app._runtime
    app.get(game.cube, Transform).position = (0.13, 2, 0)
    app.settings.msaa, app.settings.render_scale = 0, 1
    whole = game.play()
    app.settings.render_scale = chosen_scale
    game.loop._gpu_resolution = Mock(scale=0.25)
    small = game.play()
    assert not np.array_equal(small, whole)
    objects = len(runtime.device._live)
    wait_until(lambda: game.play().size and game.refiner.stage is Stage.DONE)
    assert np.array_equal(game.play(), small if chosen_scale else whole)
    # The kept picture's framebuffers, and the blend's. Nothing of the other thread's is here.
    assert len(runtime.device._live) == objects + (3 if chosen_scale else 13)


def test_a_refined_picture_has_what_a_stopped_camera_drew(open_game):
    def make_rounds(runtime):
        return Rounds(runtime, lambda: BackgroundRenderer(open_for_thread(None), runtime.warn_once))

    game, photograph = open_game(make_rounds), RenderTexture((16, 16))
    camera = game.app.spawn(Camera(target=photograph), position=(0, 0.4, 2))
    game.play()
    game.app.destroy(camera)
    game.app.destroy(game.cube)
    spawn_mesh(scale=5, shading="unlit", color_map=photograph)
    game.app.settings.render_scale = 1
    whole = game.play()
    game.app.settings.render_scale, game.loop._gpu_resolution = None, Mock(scale=0.25)
    wait_until(lambda: game.play().size and game.refiner.stage is Stage.DONE)
    assert whole[..., 0].max() > 200
    assert np.array_equal(game.play(), whole)


@pytest.mark.parametrize(
    ("chosen", "expected"),
    [
        ({}, [("high", False, False), ("high", True, False), ("high", True, True)]),
        ({"bounce": False}, [("high", False, False)]),
        ({"quality": "low"}, [("low", False, False)]),
    ],
)
@pytest.mark.usefixtures("bounce_on")
def test_the_pictures_get_better_as_far_as_the_chosen_settings_allow(app, chosen, expected):
    def draw(job):
        (future := Future()).set_result(job.frame if job.is_drawn else None)
        return future

    runtime, frames = app._runtime, []
    runtime.settings_sources.suggest("quality", "low")
    runtime.display.render_scale = 0.25
    for name, value in chosen.items():
        setattr(app.settings, name, value)
    spawn_camera((0, 0, 10), ORIGIN)
    spawn_mesh()
    app.step()
    rounds = Rounds(runtime, lambda: Mock(draw=draw))
    rounds.begin(runtime.frame_state.frame, has_rays=False)
    while rounds.stage is not Stage.DONE:
        frames += (rounds.advance() or ())[:1]
    assert {it.main.size for it in frames} == {app.size}
    effects = [(it.main.effects, it.settles) for it in frames]
    assert [("low" if it.one_tap else "high", it.bounce, end) for it, end in effects] == expected
    history = frames[-1].world
    rounds.begin(runtime.frame_state.frame, has_rays=True)
    result = next(filter(None, (rounds.advance() for _ in range(100))))
    assert result[0].world is not history


def test_the_editors_view_is_refined_under_its_panels(game):
    game.app.overlay.sandbox = True
    game.app._runtime.overrides.speed = 0
    game.play(20)
    assert game.rounds.begun
    assert game.refined_share() < 1


def test_a_fullscreen_draw_goes_in_strips_that_cover_it_and_stops_when_cancelled():
    sliced = SlicedGL(gl := Mock())
    sliced.glViewport(0, 10, 100, 200)
    sliced.glDrawArrays(5, 0, 4)
    *strips, _ = (it.args for it in gl.glScissor.call_args_list)
    rows = [row for _, bottom, _, height in strips for row in range(bottom, bottom + height)]
    assert rows == list(range(10, 210))
    assert gl.glDrawArrays.call_count == gl.glFinish.call_count == len(strips) > 1
    sliced.is_cancelled = True
    with pytest.raises(Cancelled):
        sliced.glDrawElementsInstanced()
    assert not gl.glDrawElementsInstanced.called
