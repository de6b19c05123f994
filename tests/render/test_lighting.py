import numpy as np
import pytest
from PIL import Image

from engine import LightComponent, Material
from frame_helpers import colors_at, next_picture, red_at
from scene_helpers import (
    component_of,
    spawn_camera,
    spawn_floor,
    spawn_light,
    spawn_mesh,
    spawn_sun,
    turned,
)

ORIGIN = (0, 0, 0)


@pytest.fixture
def app(either_tuning, open_app):
    """Looking straight down at the origin."""
    app = open_app((201, 201))
    spawn_camera((0, 10, 0), ORIGIN)
    return app


def colour(app, point=ORIGIN):
    return colors_at(app, next_picture(app), point) / 255


def test_each_term_of_the_formula_counts(app):
    app.settings.ambient = (0.1, 0.2, 0.3)
    diffuse, specular = np.array([0.8, 0.5, 0.2]), np.array([0.1, 0.3, 0.5])
    spawn_floor(color=diffuse, specular=specular, shininess=4)
    shares = {"ambient": 0.1, "diffuse": (0.9, 0.8, 0.7), "specular": 0.6}
    lamp = spawn_light("point", (3, 4, 0), color=(1, 0.5, 0.8), intensity=2, range=10, **shares)
    component_of(lamp, LightComponent).attenuation = 1, 0.1, 0.02
    falloff = (1 - 0.5**4) / (1 + 0.1 * 5 + 0.02 * 25)
    terms = 0.1 * diffuse + np.array([0.9, 0.8, 0.7]) * 0.8 * diffuse + 0.6 * 0.8**4 * specular
    expected = (0.1, 0.2, 0.3) * diffuse + np.array([1, 0.5, 0.8]) * 2 * falloff * terms
    assert colour(app) == pytest.approx(expected, abs=1 / 255)


def test_lights_of_three_kinds_add_up(app):
    spawn_floor()
    spawn_sun((0, -1, 0), color=(0.5, 0, 0))
    spawn_light("point", (0, 2, 0), color=(0, 0.4, 0))
    spawn_light("spot", (0, 3, 0), ORIGIN, color=(0.2, 0, 0.3))
    assert colour(app) == pytest.approx((0.7, 0.4, 0.3), abs=1 / 255)


def test_a_light_that_is_switched_off_adds_nothing(app):
    spawn_floor()
    lamp = spawn_light("point", (0, 2, 0), ambient=0.5)
    assert colour(app).min() == 1
    component_of(lamp, LightComponent).enabled = False
    assert next_picture(app).max() == 0


@pytest.mark.parametrize(("exponent", "share"), [(1, 0.5), (2, 0.25)])
def test_half_way_across_a_spots_edge_its_cone_exponent_decides_the_light(app, exponent, share):
    spawn_floor()
    cone = {"inner_angle": 0, "outer_angle": 60, "cone_exponent": exponent}
    spawn_light("spot", (0, 3, 0), (7**0.5, 0, 0), shadow=False, **cone)  # a cosine of 0.75
    assert colour(app) == pytest.approx([share] * 3, abs=1 / 255)
    assert app.light_at(ORIGIN).level == pytest.approx(share)


def test_a_spots_ambient_share_reaches_outside_its_cone(app):
    spawn_floor()
    spawn_light("spot", (0, 2, 0), ORIGIN, ambient=0.4)
    assert red_at(app, (4, 0, 0)) == pytest.approx(0.4, abs=1 / 255)


@pytest.mark.parametrize("ambient", [0, 0.02])
def test_many_shadowed_spots_light_only_their_cones_but_for_their_ambient_share(app, ambient):
    spawn_floor()
    places = [(1.5 * index - 4, 0, 0) for index in range(6)]
    for x, _, _ in places:
        spawn_light("spot", (x, 1, 0), (x, 0, 0), intensity=0.5, ambient=ambient)
    everywhere = 6 * 0.5 * ambient
    assert red_at(app, places) == pytest.approx([0.5 + everywhere] * 6, abs=2 / 255)
    assert red_at(app, (0, 0, 3)) == pytest.approx(everywhere, abs=1 / 255)


def test_equal_angles_make_a_hard_edge(app):
    spawn_floor()
    spawn_light("spot", (0, 4, 0), ORIGIN, inner_angle=30, outer_angle=30)
    levels = next_picture(app)[..., 0]
    assert set(np.digitize(levels, [1, 255 * np.cos(np.radians(30)) - 1]).ravel()) == {0, 2}
    assert (red_at(app, [(2.2, 0, 0), (2.4, 0, 0)]) > 0).tolist() == [True, False]


def test_a_shut_cone_lights_nothing_and_spoils_nothing(app):
    app.settings.ambient = (0.2, 0.2, 0.2)
    spawn_floor()
    spawn_light("spot", (0, 4, 0), ORIGIN, inner_angle=0, outer_angle=0)
    assert np.unique(next_picture(app)).tolist() == [51]


def test_an_unlit_material_ignores_lights_and_shadows(app):
    spawn_floor(shading="unlit", color="#336699")
    spawn_mesh((3, 3, 0))
    spawn_sun((-1, -1, 0), intensity=3)
    assert colors_at(app, next_picture(app), ORIGIN).tolist() == [0x33, 0x66, 0x99]


def test_a_map_multiplies_its_factor_and_has_its_top_at_the_far_side(app):
    texels = np.array([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 255)]], np.uint8)
    quarters = Image.fromarray(texels).resize((64, 64), Image.Resampling.NEAREST)
    spawn_mesh(scale=8, mesh="plane", shading="unlit", color=(1, 0.6, 0.2), color_map=quarters)
    found = colors_at(app, next_picture(app), [[(-2, 0, -2), (2, 0, -2)], [(-2, 0, 2), (2, 0, 2)]])
    assert found.tolist() == (texels * (1, 0.6, 0.2)).round().tolist()


def test_a_specular_map_masks_the_highlight(app):
    halves = Image.fromarray(np.repeat([[0, 255]], 32, axis=1).astype(np.uint8))
    shiny = {"color": (0, 0, 0), "specular": (1, 1, 1), "shininess": 1}
    spawn_mesh(scale=8, mesh="plane", specular_map=halves, **shiny)
    spawn_sun((0, -1, 0))
    assert red_at(app, [(-2, 0, 0), (2, 0, 0)]) == pytest.approx([0, 10 / 104**0.5], abs=0.01)


def test_maps_repeat_and_are_mipmapped(app):
    stripes = Image.fromarray(np.repeat([[0, 255]], 8, axis=1).astype(np.uint8))
    ground = spawn_mesh(scale=16, mesh="plane", shading="unlit", color_map=stripes, uv_scale=4)
    assert red_at(app, [(x, 0, 0) for x in (-3, -1, 1, 3)]).tolist() == [0, 1, 0, 1]
    component_of(ground, Material).uv_scale = 1777
    assert np.abs(next_picture(app) - 127.5).max() < 2


def test_the_hdr_pipeline_shows_plain_colours_as_they_were_picked(app):
    app.settings.pipeline, app.settings.background = "hdr", "#102030"
    spawn_mesh(shading="unlit", color="#c86432")
    pixels = next_picture(app)
    assert np.abs(pixels[100, 100] - (0xC8, 0x64, 0x32)).max() <= 1
    assert np.abs(pixels[0, 0] - (0x10, 0x20, 0x30)).max() <= 1


def test_a_light_of_one_shows_about_one_on_a_white_rough_pbr_surface(app):
    spawn_floor(shading="pbr", roughness=1)
    spawn_sun((0, -1, 0))
    assert colour(app) == pytest.approx([1, 1, 1], abs=0.05)


@pytest.mark.parametrize(("msaa", "smooth"), [(0, False), (4, True)])
def test_msaa_smooths_edges(app, msaa, smooth):
    app.settings.msaa = msaa
    spawn_mesh(scale=4, rotation=turned(20), shading="unlit")
    assert (len(np.unique(next_picture(app))) > 2) == smooth


def test_4096_lights_each_light_their_own_patch(open_app):
    app = open_app((512, 512))
    spawn_camera((0, 56, 0), ORIGIN, far=100)
    spawn_floor(80)
    grid = np.arange(64) - 31.5
    spots = np.array([(x, 0, z) for x in grid for z in grid])
    levels = np.random.default_rng(1).uniform(0.3, 1, len(spots))
    for index, ((x, _, z), level) in enumerate(zip(spots.tolist(), levels, strict=True)):
        kind, wide = ("point", "spot")[index % 2], {"inner_angle": 40, "outer_angle": 50}
        spawn_light(kind, (x, 0.5, z), (x, 0, z), shadow=False, intensity=level, range=0.9, **wide)
    assert red_at(app, spots) == pytest.approx(levels * (1 - (0.5 / 0.9) ** 4), abs=0.04)
    assert app.stats.lights_visible == 4096

    app.settings.view = "light-count"  # red comes in at 8 lights, and is full at 23
    assert next_picture(app)[..., 0].max() < 255


def test_faint_lights_with_no_range_still_add_up(app):
    spawn_floor()
    for angle in np.linspace(0, 2 * np.pi, 300):
        place = (40 * np.cos(angle), 30, 40 * np.sin(angle))
        spawn_light("point", place, shadow=False, attenuation=(0, 0, 1), specular=0)
    assert red_at(app, ORIGIN) == pytest.approx(300 * 0.6 / 50**2, abs=1 / 255)


def test_twenty_shadowed_lights_work_on_a_material_with_every_map(app):
    app.settings.pipeline, app.settings.fog_density = "hdr", 0.001
    white = Image.new("RGBA", (2, 2), "white")
    spawn_floor(color_map=white, specular_map=white, alpha_mode="mask")
    spawn_sun((0, -1, 0.1), intensity=0.01, size=1)
    for index in range(19):
        kind = {"kind": "spot", "cookie": white} if index % 2 else {"kind": "point"}
        spawn_light(
            position=(0.01 * index, 5, 0), target=ORIGIN, intensity=0.01, scatter=0.01, **kind
        )
    assert red_at(app, ORIGIN) == pytest.approx(1.055 * 0.2 ** (1 / 2.4) - 0.055, abs=0.01)
    assert app.stats.lights_shadowed == 20


def test_each_of_more_lamps_than_one_summary_holds_shines_once(app):
    spawn_floor()
    rows = np.linspace(-5, 5, 130)
    places = np.stack(np.meshgrid(rows, 0.1, rows), axis=-1).reshape(-1, 3)
    for place in places.tolist():
        spawn_light("point", place, shadow=False, range=0.2, intensity=0.02, ambient=1, diffuse=0)
    shown = next_picture(app)[5:-5:8, 5:-5:8, 0]

    across = (np.arange(5, 196, 8) + 0.5 - 100.5) / 100.5 * 10 * np.tan(np.radians(30))
    aside = np.sort((across[:, None] - rows) ** 2)[:, :8]  # squared, to the nearest rows of lights
    assert aside[:, -1].min() > 0.2**2  # the rest are out of range
    squared = aside[:, None, :, None] + aside[None, :, None, :] + 0.1**2
    expected = 255 * 0.02 * (1 - (squared / 0.2**2) ** 2).clip(min=0).sum(axis=(2, 3))
    assert app.stats.lights_visible > 128 * 128
    assert expected.max() > 40
    np.testing.assert_allclose(shown, expected, atol=1)
