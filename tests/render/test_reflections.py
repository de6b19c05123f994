"""Reflections on real GL: against a path tracer, against exact answers, and as things move."""

import numpy as np
import pytest

from engine import Animator, App, Camera, Material, TextureMap, Transform, turned
from gltf_builder import skinned_arm
from truth import bounce_figures, bounce_judge

pytestmark = pytest.mark.usefixtures("reflections_on")
RED, GREEN, BLUE = (1, 0, 0), (0, 1, 0), (0, 0, 1)


def chrome(roughness=0, **fields):
    return Material(metallic=1, roughness=roughness, **fields)


def middle(app):
    app.step()
    light = app.capture("color")
    return light[len(light) // 2, light.shape[1] // 2]


@pytest.fixture
def small(open_app):
    app = open_app((64, 36), pipeline="hdr", bloom=0, msaa=4, sky=("#0000ff",) * 3)
    app.spawn(Camera(), position=(0, 0, 2))
    return app


def test_a_settled_picture_matches_the_path_tracer(real_gl, bounce_on, tmp_path):
    with App(bounce_judge.SIZE, headless=True) as app:
        figures = bounce_figures.measure(app, "mirror", tmp_path, live=False)
    assert all(figures[key] <= limit for key, limit in bounce_judge.LIMITS.items()), figures


def test_a_mirror_shows_what_is_behind_the_camera_sharply_and_leaves_no_trail(small):
    small.spawn("cube", chrome(), scale=(9, 9, 0.1))
    sign = small.spawn("cube", Material("unlit", color=RED), position=(0, 0, 4), shadow=False)
    assert middle(small) == pytest.approx(RED, abs=0.02)
    reds = small.capture("color")[..., 0]
    assert not ((reds > 0.02) & (reds < 0.95)).any()
    small.get(sign, Transform).position = (2, 0, 4)
    assert middle(small) == pytest.approx(BLUE, abs=0.02)

    small.get(sign, Transform).position = (0, 0, 4)
    small.settings.exposure = 2
    assert middle(small) == pytest.approx(RED, abs=0.02)  # an unlit colour ignores the exposure


@pytest.mark.parametrize("magnify", ["nearest", "linear"])
def test_a_mirror_keeps_the_square_texels_of_pixel_art_behind_the_camera(small, magnify):
    small.spawn("cube", chrome(), scale=(9, 9, 0.1))
    checks = TextureMap(np.uint8([[RED, GREEN], [GREEN, RED]]) * 255, magnify=magnify)
    small.spawn("cube", Material("unlit", color_map=checks), position=(0, 0, 4), scale=(4, 4, 0.1))
    small.step()
    reds = small.capture("color")[..., 0]
    assert reds.max() > 0.8
    assert ((reds > 0.1) & (reds < 0.8)).any() == (magnify == "linear")


def test_the_edges_in_a_chrome_ball_are_smooth_once_it_has_settled(small):
    small.spawn("sphere", chrome(), scale=1.6)
    place = {"position": (17.3, 10, 23), "rotation": turned(30, (0, 0, 1)), "scale": 40}
    small.spawn("cube", Material("unlit", color=RED), **place)
    small.settle()
    reds = small.capture("color")[14:22, 28:40, 0]
    assert np.ptp(reds) > 0.95
    assert ((reds > 0.1) & (reds < 0.9)).sum() >= 6


def test_a_mirror_shows_an_animated_mesh_that_is_behind_the_camera(small, tmp_path):
    file = skinned_arm()
    file["materials"][0]["emissiveFactor"] = list(RED)
    small.spawn("cube", chrome(), scale=(9, 9, 0.1))
    lift = Animator("lift", speed=0)
    small.spawn(file.save(tmp_path / "arm.glb"), lift, position=(0, -3, 4), scale=(3, 1, 1))
    reds = []
    for lift.time in (0.1, 0.4, 0.6, 0.9):
        reds.append(middle(small)[0])
    assert reds == pytest.approx([0, 1, 1, 0], abs=0.02)


def test_rough_metal_shows_a_tiny_lamp_smoothly_and_as_brightly_as_a_large_one(small):
    small.settings.sky = ("#000000",) * 3
    small.spawn("cube", chrome(0.45), scale=(9, 9, 0.1))
    glow = Material(color=(0, 0, 0), emissive=RED)
    lamp, pictures = small.spawn("sphere", glow, position=(0, 0, 4)), []
    for size in (0.6, 0.06):
        small.get(lamp, Transform).scale, glow.emissive_strength = size, 3 / size**2
        small.settle()
        pictures.append(small.capture("color")[8:28, 22:42, 0])
    large, tiny = pictures
    assert tiny.mean() == pytest.approx(large.mean(), rel=0.1)
    assert (tiny / large).std() < 0.1


def test_no_roughness_or_edge_of_chrome_indoors_lets_the_sky_in(small):
    for axis in (*np.eye(3), *-np.eye(3)):
        wall = Material("unlit", color=RED)
        small.spawn("cube", wall, position=3 * axis, scale=np.where(axis, 0.1, 6))
    for x, roughness in ((-1.2, 0), (0, 0.2), (1.2, 0.4)):
        small.spawn("sphere", chrome(roughness), position=(x, 0, -1))
    small.step()
    light = small.capture("color")
    assert light[..., 0].min() > 0.8
    assert light[..., 2].max() < 0.01


def test_a_mesh_that_is_not_traced_is_mirrored_from_the_screen_with_its_far_side(small, tmp_path):
    (shader := tmp_path / "moved.glsl").write_text(
        "void vertex(inout Vertex v) { v.position.x += 0.01; }\n"
        "void material(inout Surface s) { s.color = s.position.z < 0. ? vec3(0, 1, 0) : s.color; }"
    )
    small.spawn("cube", chrome(), position=(0, 0, -1), scale=(9, 9, 0.1))
    small.spawn(
        "sphere", Material("unlit", color=RED, shader=shader), position=(1, 0, 0), scale=0.6
    )
    small.step()
    # Its image is twice as far away, so half as far from the middle.
    depths, light = small.capture("depth")[18], small.capture("color")[18]
    column = 32 + round((np.flatnonzero(depths < 2.5).mean() - 32) / 2)
    assert light[column] == pytest.approx(GREEN, abs=0.05)
