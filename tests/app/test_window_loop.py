"""What an App does in a window, here one that is mocked: warm-up, dynamic resolution and Esc."""

from unittest.mock import Mock

import pytest

from engine.app import window_loop
from frame_helpers import draws_of, tap
from scene_helpers import spawn_camera, spawn_mesh, spawn_sun

ORIGIN = (0, 0, 0)


@pytest.fixture
def window(app, monkeypatch):
    monkeypatch.setattr(window_loop, "Gamepads", Mock())
    window = Mock(size=app.size, pixel_ratio=1, close_requested=False, title="Game")
    window.free_mouse.return_value = False  # it was free already
    app._window_loop = app._main_loop._window_loop = window_loop.WindowLoop(window, app._runtime)
    app.overlay.keys = False
    spawn_camera((0, 0, 5), ORIGIN)
    yield window
    app._window_loop.close()


def pipelines(gl):
    """What a driver compiles for, of each draw of a mesh."""
    return {
        (it.program, it.features, "BLEND" in it.enabled, "DEPTH_CLAMP" in it.enabled)
        for it in draws_of(gl, "lit.frag") + draws_of(gl, "depth.frag")
    }


def test_a_gpu_draws_with_each_program_before_its_meshes_come_into_view(app, gl, window):
    spawn_sun((0, -1, 0))
    for options in ({}, {"shading": "pbr"}, {"alpha_mode": "mask"}, {"opacity": 0.5}):
        spawn_mesh((0, 0, 9), **options)
    app.step()
    warmed = pipelines(gl)
    for draw in draws_of(gl, "lit.frag"):
        x, _, _, w = draw.uniforms["clip_from_world"] @ (1, 2, 3, 1)
        assert x > w
        assert min(draw.viewport[2:]) > 0
    gl.forget()
    spawn_camera((0, 0, 5), (0, 0, 9))
    app.step()
    assert len(draws_of(gl, "lit.frag")) == 4
    assert pipelines(gl) <= warmed


def sizes_drawn(app, gl, gpu_seconds, frame_seconds):
    gl._state.query_nanoseconds = round(1e9 * gpu_seconds)
    app._runtime.clock.real_dt = frame_seconds
    gl.forget()
    for _ in range(22):
        app.step()
    assert not gl._state.waits
    return [draw.target.size for draw in draws_of(gl, "lit.frag")]


def test_a_slow_gpu_gets_a_smaller_scene_and_compiles_nothing_for_its_meshes(app, gl, window):
    spawn_mesh()
    assert set(sizes_drawn(app, gl, 0.002, 5)) == {(320, 180)}
    programs = pipelines(gl)
    assert (160, 90) in sizes_drawn(app, gl, 5, 5)
    assert pipelines(gl) == programs
    assert app.screenshot().size == (320, 180)


def test_a_render_scale_holds_however_slow_the_gpu_is(app, gl, window):
    spawn_mesh()
    app.settings.render_scale = 1
    assert set(sizes_drawn(app, gl, 5, 5)) == {(320, 180)}


def test_esc_quits_a_paused_game_only_when_pressed_twice_in_a_row(app, window):
    app.paused = True
    for key in ("escape", "down", "escape"):
        tap(app, key)
    assert not window.close_requested
    tap(app, "escape")
    assert window.close_requested


@pytest.mark.parametrize("polled", [False, True])
def test_esc_that_pauses_and_resumes_neither_quits_nor_keeps_the_mouse_free(app, window, polled):
    def toggle():
        app.paused = not app.paused

    if polled:
        app.on("update", lambda dt: app.input.pressed("escape") and toggle())
    else:
        app.input.on_press("escape", toggle)
    for paused in (True, False, True, False):
        tap(app, "escape")
        assert (app.paused, window.close_requested) == (paused, False)
    window.free_mouse.assert_not_called()


def test_esc_quits_a_running_game_whose_mouse_is_free(app, window):
    tap(app, "escape")
    assert window.close_requested


@pytest.mark.parametrize("is_shipped", [False, True])
def test_the_list_of_keys_starts_hidden_in_a_shipped_game(app, window, monkeypatch, is_shipped):
    monkeypatch.setattr("sys.frozen", is_shipped, raising=False)
    app.overlay.keys = is_shipped
    window_loop.WindowLoop(window, app._runtime).close()
    assert app.overlay.keys != is_shipped
