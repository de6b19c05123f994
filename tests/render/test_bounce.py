"""Bounce light on real GL: against a path tracer, against exact answers, and as it changes."""

import esper
import numpy as np
import pytest

from engine import App, Camera, LightComponent, Material, MeshRef, Transform, turned
from engine.render.bounce.inspection import bounced_level
from truth import bounce_figures, bounce_judge

pytestmark = pytest.mark.usefixtures("bounce_on")
HALF = (0.7354,) * 3  # the sRGB colour of an albedo of 0.5


def matte(color=HALF, **fields):
    return Material(shading="phong", color=color, specular=(0, 0, 0), **fields)


def build_room(app, material, thickness=0.1):
    """Return the walls of a closed room, 4 m each way, with the camera inside it."""
    app.spawn(Camera(), position=(0, 0, 1.5))
    return [
        app.spawn("cube", material(), position=side * 2 * axis, scale=np.where(axis, thickness, 4))
        for axis in np.eye(3)
        for side in (1, -1)
    ]


def light_on(app, entity):
    return app.capture("color")[app.capture("entities") == entity].mean()


@pytest.fixture
def small(open_app):
    return open_app((96, 54), pipeline="hdr", bloom=0)


@pytest.mark.parametrize("name", ["flashlight", "turned-window"])
def test_a_settled_picture_matches_the_path_tracer(real_gl, tmp_path, name):
    with App(bounce_judge.SIZE, headless=True) as app:
        figures = bounce_figures.measure(app, name, tmp_path, live=False)
    assert all(figures[key] <= limit for key, limit in bounce_judge.LIMITS.items()), figures


def test_a_glowing_room_adds_up_every_bounce_on_every_kind_of_surface(small, tmp_path):
    """Walls that give off 0.25 and reflect half end at 0.5, as does any white that they light."""
    walls = build_room(small, lambda: matte(emissive=(1, 1, 1), emissive_strength=0.25))
    (shader := tmp_path / "lift.glsl").write_text(
        "void vertex(inout Vertex v) { v.position.y += 1.0; }"
    )
    white = (1, 1, 1)
    materials = [matte(white), Material(), Material(shader=shader), matte(white, opacity=0.99)]
    receivers = [  # they cast no shadow, so they leave the light as it is
        esper.create_entity(MeshRef("sphere"), it, Transform((index - 1.5, 0, -1), scale=0.7))
        for index, it in enumerate(materials)
    ]
    small.settle()
    for entity in (walls[-1], *receivers):
        assert light_on(small, entity) == pytest.approx(0.5, rel=0.04)

    runtime, normal = small._runtime, np.array([0, 0, 1])
    at_wall = np.array([0, -1, -1.95])
    level = bounced_level(runtime.renderer, runtime.frame_state.frame, at_wall, normal)
    assert level == pytest.approx(0.5, rel=0.04)
    assert bounced_level(runtime.renderer, runtime.frame_state.frame, 2 * at_wall, normal) is None

    small.settings.exposure, small.settings.view = 2, "bounce"
    small.settings.render_scale = 0.9  # `capture` then draws the view again
    for _ in range(8):
        small.step()
    assert light_on(small, walls[-1]) == pytest.approx(2 * 0.25, rel=0.06)


def test_no_sky_or_sun_comes_through_thin_walls_until_one_is_taken_away(small):
    walls = build_room(small, matte, thickness=0.002)
    small.settings.sky, small.settings.sky_intensity = ("#ffffff",) * 3, 10
    small.settle()
    assert small.capture("color").mean() < 1e-4
    small.destroy(walls[2])
    for _ in range(20):
        small.step()
    assert small.capture("color").mean() > 0.5


def test_sunlight_follows_the_sun_and_stays_on_its_surfaces_between_gathers(small):
    walls = build_room(small, matte)
    small.destroy(walls[2])
    sun = small.spawn(LightComponent("directional"), look_at=(1, -1, 0))
    small.settings.view = "bounce"
    small.settle()
    before, camera = small.capture("color"), small.get(small.camera, Transform)
    camera.rotation = turned(3.5)
    small.step()  # it reprojects
    reprojected = small.capture("color")
    small.step()
    gathered = small.capture("color")
    assert np.abs(reprojected - gathered).mean() < 0.4 * np.abs(before - gathered).mean()

    def set_sun(app):
        app.get(sun, Transform).look_at((0.1, 1, 0))

    assert bounce_figures.percent_left(small, set_sun, 30) < 10


def test_a_teleport_out_of_empty_space_finds_light_as_soon_as_any_other(small):
    wall = build_room(small, lambda: matte(emissive=(1, 1, 1), emissive_strength=0.25))[-1]
    camera = small.get(small.camera, Transform)
    for frame in range(100):
        camera.position = 0, 0.001 * (frame % 2), -30 if frame < 50 else 1.5
        small.step()
    assert light_on(small, wall) == pytest.approx(0.5, rel=0.06)


def test_light_that_is_switched_off_fades_within_thirty_frames_even_in_pure_white(small):
    build_room(small, lambda: matte((1, 1, 1)))
    lamp = LightComponent("spot", intensity=0.5, attenuation=(0, 0, 1))
    small.spawn(lamp, position=(0, 0, 1), look_at=(0, 0, 2))  # it lights only what is behind
    small.settle()
    assert 0.002 < small.capture("color").mean() < 0.02
    assert bounce_figures.flicker(small) == 0

    def switch_off(app):
        lamp.enabled = False

    assert bounce_figures.percent_left(small, switch_off, 30) < 10
