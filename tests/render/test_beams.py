"""Cookies, distance fog and the light that fog scatters."""

import numpy as np
import pytest
from PIL import Image

from engine import LightComponent
from frame_helpers import colors_at, next_picture
from scene_helpers import (
    component_of,
    spawn_camera,
    spawn_floor,
    spawn_light,
    spawn_mesh,
    spawn_sun,
)

ORIGIN = (0, 0, 0)


@pytest.fixture
def app(either_tuning, open_app):
    app = open_app(pipeline="hdr", fog_color=(0, 0, 0), fog_density=0.05)
    spawn_camera((0, 0, 6), ORIGIN)
    return app


def linear_at(app, points):
    encoded = colors_at(app, next_picture(app), points)[..., 0] / 255
    return np.where(encoded < 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)


@pytest.mark.usefixtures("either_tuning")
def test_each_spot_projects_its_own_cookie_upright(open_app):
    app = open_app()
    spawn_camera((0, 0, 6), ORIGIN)
    spawn_mesh((0, 0, -0.1), (20, 20, 0.2))
    texels = np.array([[(1, 0, 0), (0, 1, 0)], [(0, 0, 1), (0, 0, 0)]], np.uint8)
    quarters = Image.fromarray(255 * texels).resize((64, 64), Image.Resampling.NEAREST)
    cone = {"inner_angle": 20, "outer_angle": 20}
    spawn_light("spot", (-2, 0, 4), (-2, 0, 0), cookie=quarters, **cone)
    spawn_light("spot", (2, 0, 4), (2, 0, 0), cookie=Image.new("RGB", (3, 5), "yellow"), **cone)
    pixels = next_picture(app)
    corners = [[(x, y, 0) for x in (-2.5, -1.5)] for y in (0.5, -0.5)]
    assert (colors_at(app, pixels, corners) / 255).round(1).tolist() == texels.tolist()
    assert colors_at(app, pixels, (2, 0, 0)).tolist() == [255, 255, 0]


def test_a_very_small_picture_keeps_a_cookies_pattern(open_app):
    app = open_app((640, 360), pipeline="hdr", quality="low")
    spawn_camera((0, 0, 6), ORIGIN)
    spawn_mesh((0, 0, -0.1), (20, 20, 0.2))
    texels = np.random.default_rng(1).integers(0, 256, (4, 4, 3), np.uint8)
    cookie = Image.fromarray(texels).resize((512, 512), Image.Resampling.NEAREST)
    spawn_light("spot", (0, 0, 4), ORIGIN, cookie=cookie, inner_angle=25, outer_angle=25)
    middles = [(x, y, 0) for x in (-0.47, 0.47) for y in (-0.47, 0.47)]
    whole = colors_at(app, next_picture(app), middles)
    app.settings.render_scale = 0.25
    assert colors_at(app, next_picture(app), middles) == pytest.approx(whole, abs=2)
    assert len(np.unique(whole, axis=0)) == 4


@pytest.mark.parametrize("quality", ["high", "low"])
@pytest.mark.parametrize("distance", [2, 10, 30])
def test_fog_takes_its_share_of_a_surface_by_distance(app, distance, quality):
    app.settings.quality = quality
    spawn_mesh((0, 0, 6 - distance - 0.5), (9, 9, 1), shading="unlit", color="#bcbcbc")
    assert linear_at(app, ORIGIN) == pytest.approx(0.503 * np.exp(-0.05 * distance), rel=0.03)


def test_the_background_takes_the_colour_of_the_fog(app):
    app.settings.fog_color = "#406080"
    assert np.abs(next_picture(app) - (0x40, 0x60, 0x80)).max() <= 1


def test_a_lamps_glow_is_the_integral_along_the_ray(app):
    spawn_light("point", (0, 1, 0), shadow=False, attenuation=(1, 0, 1), scatter=2, range=20)
    along = np.linspace(0, 26, 5000)
    distance = np.hypot(6 - along, 1)
    phase = (1 - 0.3**2) / (1 + 0.3**2 - 0.6 * (6 - along) / distance) ** 1.5
    arriving = (1 - (distance / 20) ** 4).clip(0) / (1 + distance**2)
    expected = 2 * 0.05 * np.trapezoid(arriving * phase * np.exp(-0.05 * along), along)
    assert linear_at(app, ORIGIN) == pytest.approx(expected, rel=0.05)


def test_a_beam_shows_in_the_air_and_a_blocker_cuts_it(app):
    spawn_light("spot", (0, 4, 0), ORIGIN, scatter=2)
    in_beam, beside = linear_at(app, [(0, -1, 0), (3, -1, 0)])
    assert in_beam > 0.1
    assert beside == 0
    spawn_mesh((0, 1, 0), (3, 0.1, 3))
    above, below = linear_at(app, [(0, 2.2, 0), (0, -1, 0)])
    assert above > 0.05
    assert below == 0


def test_a_hole_in_a_roof_makes_a_shaft_of_sunlight(app):
    for x in (-100.5, 100.5):
        spawn_mesh((x, 3, 0), (200, 0.1, 400))
    spawn_sun((0, -1, 0), scatter=1)
    component_of(app.camera).position = 5, 0, 0
    component_of(app.camera).look_at(ORIGIN)
    assert linear_at(app, ORIGIN) == pytest.approx(0.05 * np.exp(-0.25) * 0.8, rel=0.15)
    component_of(app.camera).look_at((9, 0, 0))
    assert linear_at(app, (9, 0, 0)) == 0


def test_a_wall_hides_the_beam_behind_it(app):
    spawn_light("spot", (0, 4, 0), ORIGIN, scatter=2)
    spawn_mesh((-1, 0, 4), (2, 4, 0.1), shading="unlit", color=(0, 0, 0))
    hidden, shown = linear_at(app, [(-0.1, 0, 0), (0.1, 0, 0)])
    assert hidden < 0.002
    assert shown > 0.1


def test_the_air_is_unlit_at_low_quality_or_with_no_scatter(app):
    spawn_floor(1, color=(0, 0, 0))
    beam = component_of(spawn_light("spot", (0, 4, 0), ORIGIN), LightComponent)
    assert next_picture(app).max() == 0
    beam.scatter = 2
    assert next_picture(app).max() > 50
    app.settings.quality = "low"
    assert next_picture(app).max() == 0
