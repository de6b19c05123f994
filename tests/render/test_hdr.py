"""Exposure, tone mapping, bloom, the sky and ambient occlusion."""

import colorsys

import numpy as np
import pytest
from PIL import Image

from engine import GloamWarning, Material, Transform
from engine.maths.color import linear_to_srgb, to_working_space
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

MIDDLE = (0, 0, 0)


@pytest.fixture
def app(open_app):
    app = open_app((160, 120), pipeline="hdr")
    spawn_camera((0, 0, 4), MIDDLE)
    return app


def glowing(strength, color=(1, 1, 1), **shape):
    return spawn_mesh(color=(0, 0, 0), emissive=color, emissive_strength=strength, **shape)


def test_exposure_multiplies_every_light(app):
    app.settings.ambient, app.settings.sky = (
        linear_to_srgb([0.01] * 3),
        [linear_to_srgb([0.02] * 3)] * 3,
    )
    spawn_mesh(emissive=linear_to_srgb([0.03] * 3))
    spawn_sun((0, 0, -1), intensity=0.04)
    app.settings.exposure = 4
    assert red_at(app, MIDDLE) == pytest.approx(linear_to_srgb(0.4), abs=0.005)


@pytest.mark.parametrize("bloom", [0, 0.15])
def test_a_bright_colour_keeps_its_hue_on_screen_as_it_fades_to_white(app, bloom):
    app.settings.bloom = bloom
    colors = [(1, 0.42, 0), (1, 0.2, 0.05), (1, 0.75, 0.3), (0, 0.4, 1), (0.5, 0, 1), (0.3, 1, 0)]
    places = [(0.8 * index - 2, 0, 0) for index in range(len(colors))]
    lamps = [glowing(1, it, position=at, scale=0.3) for it, at in zip(colors, places, strict=True)]
    meant = before = np.array([colorsys.rgb_to_hsv(*color) for color in colors])
    for strength in (2, 4, 8, 16):
        for lamp in lamps:
            component_of(lamp, Material).emissive_strength = strength
        shown = np.array(
            [colorsys.rgb_to_hsv(*it) for it in colors_at(app, next_picture(app), places)]
        )
        assert 360 * shown[:, 0] == pytest.approx(360 * meant[:, 0], abs=3)
        assert (shown[:, 1] < before[:, 1]).all()
        before = shown


def test_dither_keeps_levels_between_two_steps(app):
    app.settings.sky = [[10.3 / 255] * 3] * 3
    assert next_picture(app).mean() == pytest.approx(10.3, abs=0.05)


@pytest.mark.parametrize("msaa", [0, 4])
def test_only_what_is_too_bright_to_show_glows(either_tuning, app, msaa):
    app.settings.msaa = msaa
    lamp, beside = component_of(glowing(1), Material), [(x, 0, 0) for x in (0.7, 1, 2)]
    assert not red_at(app, beside).any()
    lamp.emissive_strength = 20
    near, further, far = red_at(app, beside)
    assert near > further > far + 0.1
    lamp.emissive_strength = 1
    assert not red_at(app, beside).any()
    lamp.emissive_strength, app.settings.quality = 20, "low"
    assert not red_at(app, beside).any()


def test_a_glow_follows_its_lamp_and_keeps_its_strength_at_a_size_that_does_not_halve(open_app):
    app = open_app((151, 135), pipeline="hdr", bloom=0.05)
    spawn_camera((0, 0, 4), MIDDLE, height=13.5)  # ten pixels to a metre
    lamp, totals = component_of(glowing(21, scale=0.4), Transform), []
    for step in range(0, 16, 2):
        lamp.position = step / 10 + 0.05, step / 10 + 0.05, 0
        light = to_working_space(next_picture(app)[..., 0] / 255, linear=True)
        rows, columns = np.nonzero(light > 0.9)
        light[rows, columns] = 0
        centre = np.indices(light.shape).reshape(2, -1) @ light.ravel() / light.sum()
        assert centre == pytest.approx((rows.mean(), columns.mean()), abs=1)
        totals.append(light.sum())
    assert min(totals) > 0.9 * max(totals) > 0.5 * 0.05 * 20 * 16


def test_a_lamp_does_not_flare_in_a_corner_of_the_picture(open_app):
    app = open_app((146, 130), pipeline="hdr", bloom=0.05)
    spawn_camera((0, 0, 4), MIDDLE, height=13)
    lamp, totals = component_of(glowing(21, scale=0.4), Transform), []
    for lamp.position in (MIDDLE, (-7.1, -6.3, 0), (7.1, 6.3, 0)):
        light = to_working_space(next_picture(app)[..., 0] / 255, linear=True)
        totals.append(light[light < 0.9].sum())
    assert totals[0] > 5
    assert totals[1:] == pytest.approx([totals[0]] * 2, rel=0.3)


def test_the_picture_is_the_same_with_and_without_the_post_pass(app):
    app.settings.background = 1, 0.9, 0.2
    spawn_mesh(mesh="sphere", scale=2, shading="pbr")
    spawn_sun((1, -1, -1), intensity=0.95)
    deferred, app.settings.bloom = next_picture(app), 0
    assert np.abs(next_picture(app) - deferred).max() <= 1
    assert deferred[0, 0] == pytest.approx([255, 229.5, 51], abs=1)


def test_msaa_smooths_the_edge_of_something_very_bright(app):
    app.settings.msaa, app.settings.bloom = 4, 1e-9
    glowing(500, rotation=turned(20, (0, 0, 1)))
    pixels = next_picture(app)[..., 0]
    assert ((pixels > 100) & (pixels < 240)).sum() > 60


def test_a_gradient_sky_is_seen_and_lights_from_its_own_side(app):
    app.settings.sky = (0.8, 0, 0), (0, 0.8, 0), (0, 0, 0.8)
    spawn_mesh(mesh="sphere", scale=2)
    pixels = next_picture(app)
    assert pixels[[0, 60, -1], 20].argmax(axis=1).tolist() == [0, 1, 2]
    assert colors_at(app, pixels, [(0, 0.9, 0.4), (0, -0.9, 0.4)]).argmax(axis=1).tolist() == [0, 2]


def test_metal_mirrors_a_panorama_and_roughness_blurs_it(app):
    behind, left, ahead, right = (200, 0, 0), (0, 200, 0), (0, 0, 200), (200, 200, 0)
    strip = np.roll(np.uint8([[behind, left, ahead, right]] * 32).repeat(16, axis=1), -8, axis=1)
    app.settings.sky = Image.fromarray(strip)
    ball = component_of(
        spawn_mesh(mesh="sphere", scale=2, shading="pbr", metallic=1, roughness=0), Material
    )
    points = [(0, 0, 1), (-0.65, 0, 0.76), (0.65, 0, 0.76), (1.6, 0, 0)]
    assert (
        np.abs(colors_at(app, next_picture(app), points) - (behind, left, right, ahead)).max() < 6
    )
    ball.roughness = 1
    # Of the light on a matte surface, sin(45 degrees) comes from the quarter that it faces.
    aside = (1 - 0.5**0.5) / 2
    expected = linear_to_srgb(
        to_working_space(200 / 255, linear=True) * np.array([1 - aside, 2 * aside, 0])
    )
    assert next_picture(app)[60, 80] == pytest.approx(255 * expected, abs=4)


def test_fog_hides_the_horizon_but_not_the_whole_sky(app):
    app.settings.sky, app.settings.fog_color, app.settings.fog_density = (
        ["#c00000"] * 3,
        "#000000",
        0.01,
    )
    overhead, horizon = next_picture(app)[[0, 59], 80, 0]
    assert (overhead > 120, horizon < 25) == (True, True)


@pytest.mark.parametrize("size", [0.01, 1, 100])
def test_ambient_occlusion_darkens_corners_and_nothing_else(open_app, size):
    app = open_app(pipeline="hdr", ambient=(0.7, 0.7, 0.7))
    spawn_camera(np.multiply((0, 2, 4), size), MIDDLE, near=0.1 * size, far=100 * size)
    spawn_mesh(scale=20 * size, mesh="plane")
    spawn_mesh((0, 0, -size / 2), size)
    corner, *in_the_open = np.multiply([(0, 0, 0.04), (0, 0, 1.5), (2, 0, 0), (0, 0.5, -0.5)], size)
    assert red_at(app, corner) < 0.64
    assert red_at(app, in_the_open) == pytest.approx([0.7] * 3, abs=0.008)
    app.settings.quality = "low"
    assert red_at(app, corner) == pytest.approx(0.7, abs=0.008)


def test_ambient_occlusion_leaves_lamps_alone(open_app):
    app = open_app(pipeline="hdr", ambient=(0.001, 0, 0))
    spawn_camera((0, 2, 4), MIDDLE)
    spawn_floor()
    spawn_mesh()
    spawn_light("point", (0, 3, 3), intensity=0.5)
    occluded, app.settings.ambient_occlusion = next_picture(app), False
    assert np.abs(next_picture(app) - occluded).max() <= 1


@pytest.mark.parametrize(
    ("name", "value"), [("sky", ["#ffffff"] * 3), ("exposure", 3), ("bloom", 1)]
)
def test_the_classic_pipeline_stays_exact_and_says_so(open_app, name, value):
    app = open_app(ambient=(0.5, 0.5, 0.5))
    spawn_floor()
    glowing(9)
    before = next_picture(app)
    setattr(app.settings, name, value)
    with pytest.warns(GloamWarning, match=f"{name} has no effect"):
        assert (next_picture(app) == before).all()
