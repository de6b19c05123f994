"""When bounce light works and when it rests, on the mock."""

from collections import Counter

import esper
import pytest

from engine import (
    Camera,
    LightComponent,
    Material,
    RenderPass,
    RenderTexture,
    TextureSlot,
    Transform,
    turned,
)
from frame_helpers import next_draws, tap

pytestmark = pytest.mark.usefixtures("bounce_on")


@pytest.fixture
def lamp(app):
    app.spawn("cube", Material(), name="crate")
    return app.get(app.spawn(LightComponent("spot"), position=(0, 0, 3)), LightComponent)


def is_bouncing(app, gl):
    return "BOUNCE" in next_draws(app, gl, "lit.frag")[0].features


def gathers(app, gl):
    return len(next_draws(app, gl, "gather.frag"))


@pytest.mark.parametrize(
    ("name", "value"), [("bounce", False), ("quality", "low"), ("pipeline", "classic")]
)
def test_it_is_on_by_default_and_frees_its_textures_when_it_goes_off(app, gl, lamp, name, value):
    assert is_bouncing(app, gl)
    setattr(app.settings, name, value)
    assert not is_bouncing(app, gl)
    assert not [key for key in app._runtime.renderer.pool.images if "probe" in key[1]]
    delattr(app.settings, name)
    assert is_bouncing(app, gl)


def test_the_frame_in_which_it_goes_off_draws_no_depths_for_it(app, gl, lamp):
    assert is_bouncing(app, gl)
    app.settings.quality = "low"
    gl.forget()
    app.step()
    assert "prepass" not in {draw.system for draw in gl.draws}


def test_a_cameras_texture_gets_no_old_light_in_the_frame_in_which_it_goes_off(app, lamp):
    app.spawn(Camera(target=RenderTexture((8, 8))))
    slot, are_empty = TextureSlot.INDIRECT_LIGHT, []

    class Reader(RenderPass):
        reads = (slot,)

        def draw(self, view, gpu):
            are_empty.append(gpu.is_empty(slot))

    app.add_system(Reader())
    app.step()
    app.settings.bounce = False
    app.step()
    assert are_empty == [False, False, True, True]


def test_the_key_switches_it_and_raises_the_quality_that_it_needs(app, gl, lamp):
    tap(app, "f7")
    assert not is_bouncing(app, gl)
    app.settings.quality = "low"
    tap(app, "f7")
    assert is_bouncing(app, gl)


def test_a_settled_world_traces_nothing_until_something_changes(app, gl, lamp):
    crate = app.find("crate")
    changes = [
        lambda: setattr(lamp, "intensity", 2),
        lambda: setattr(app.get(crate, Material), "color", "#ff0000"),
        lambda: setattr(app.get(app.camera, Transform), "position", (0, 1, 6)),
        lambda: setattr(app.settings, "sky", ("#000080",) * 3),
    ]
    for change in changes:
        app.settle()
        app.step()
        settled = app.stats.draw_calls
        change()
        app.step()
        first = app.stats.draw_calls
        app.step()
        assert first > settled
        assert first + app.stats.draw_calls > 2 * settled + 8


def test_a_script_that_keeps_assigning_the_same_values_lets_it_rest(app, gl, lamp):
    crate = app.get(app.find("crate"), Transform)

    def assign(dt):
        lamp.intensity, crate.position = 2, (0, 1, 0)

    app.on("update", assign)
    app.step()
    app.step()
    app.settle()
    assert (gathers(app, gl), gathers(app, gl)) == (0, 0)


def test_settling_runs_no_script_and_leaves_time_and_input_to_the_next_frame(game):
    presses = []
    game.spawn("cube")
    game.input.on_press("e", lambda: presses.append(game.time))
    game.on("update", lambda dt: presses.append("update"))
    game.input.press("e")
    recording = game.record()
    game.settle()
    assert (presses, game.time, len(recording)) == ([], 0, 0)
    game.step(0.5)
    assert presses == [0.5, "update"]


def test_each_camera_has_its_own_bounce_light(app, gl, lamp):
    def gathers_after_a_turn():
        for _, (_, transform) in esper.get_components(Camera, Transform):
            transform.rotation = turned(10) * transform.rotation
        return gathers(app, gl)

    assert gathers(app, gl) == 1
    monitor = app.spawn(Camera(target=RenderTexture((32, 32))), position=(0, 0, 4))
    assert gathers_after_a_turn() == 2
    app.destroy(monitor)
    assert gathers_after_a_turn() == 1


def test_a_mesh_that_its_shader_moves_is_not_traced(app, gl, tmp_path):
    (file := tmp_path / "wave.glsl").write_text(
        "void vertex(inout Vertex v) { v.position.y += time; }"
    )
    app.spawn("cube")
    app.spawn("plane", Material(shader=file))
    app.step()
    assert app._runtime.frame_state.frame.traced.instances == 1


def draws_in(app, gl, frames, change):
    """Return how often each shader is drawn in some frames, with a change before each."""
    gl.forget()
    for frame in range(frames):
        change(frame)
        app.step()
    return Counter(draw.program for draw in gl.draws)


@pytest.mark.parametrize(("turn", "surveys", "gathers"), [(0.35, 3, 3), (2, 12, 6), (10, 12, 12)])
def test_a_slow_camera_needs_less_work_but_its_surfaces_are_lit_in_every_frame(
    app, gl, lamp, turn, surveys, gathers
):
    camera = app.get(app.camera, Transform)

    def look_round(frame):
        camera.rotation = turned(turn * (frame % 2))

    draws_in(app, gl, 60, look_round)
    draws = draws_in(app, gl, 12, look_round)
    assert draws["probe_requests.frag"] == pytest.approx(surveys, abs=1)
    assert (draws["gather.frag"], draws["gather_reproject.frag"]) == (gathers, 12 - gathers)


@pytest.mark.parametrize(
    "change",
    [
        lambda app: setattr(app.settings, "exposure", 2),
        lambda app: setattr(app.settings, "render_scale", 0.5),
        lambda app: setattr(app.get(app.camera, Camera), "fov", 30),
        lambda app: setattr(app.get(app.camera, Transform), "position", (5000, 0, 0)),
    ],
)
def test_light_is_not_reprojected_into_a_view_that_is_unlike_the_last(app, gl, lamp, change):
    app.step()
    change(app)
    assert gathers(app, gl) == 1


def test_probes_get_denser_at_once_in_a_view_that_has_grown(app, gl, lamp):
    def detail_at(size):
        app.resize(size)
        for _ in range(8):
            app.step()
        return next_draws(app, gl, "probe_requests.frag")[0].uniforms["probe_detail"]

    assert detail_at((80, 45)) == pytest.approx(detail_at((320, 180)) / 2)
