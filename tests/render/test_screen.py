"""The picture's size, and what is drawn over it."""

import esper
import numpy as np
import pytest
from PIL import Image

from engine import HudImage, HudText, Name
from frame_helpers import next_picture, red_at
from scene_helpers import spawn_camera, spawn_floor, spawn_light, spawn_mesh, spawn_sun, turned


@pytest.fixture
def app(open_app):
    app = open_app((640, 400))
    spawn_camera((0, 3, 6), (0, 0, 0))
    spawn_floor(color=(0.5, 0.5, 0.5))
    spawn_mesh((0, 0.5, 0))
    spawn_sun((1, -1, 0))
    spawn_light("spot", (1, 3, 1), (0, 0, 0), range=4, intensity=0.2)
    return app


def changed_box(before, after):
    rows, columns = np.nonzero((before != after).any(axis=2))
    return np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])


def test_a_dense_screen_gets_the_same_picture_and_text_at_twice_the_pixels(app):
    def with_and_without_keys():
        app.overlay.keys = False
        bare = next_picture(app)
        app.overlay.keys = True
        return bare, changed_box(bare, next_picture(app))

    plain, plain_keys = with_and_without_keys()
    app.resize((640, 400), pixel_ratio=2)
    dense, dense_keys = with_and_without_keys()
    assert np.abs(dense.reshape(400, 2, 640, 2, 3).mean(axis=(1, 3)) - plain).mean() < 0.5
    assert dense_keys / 2 == pytest.approx(plain_keys, abs=8)


def test_drawing_resumes_after_a_size_of_zero(app):
    before = next_picture(app)
    app.resize((0, 0))
    app.step()
    assert app.stats.draw_calls == 0
    app.resize((640, 400))
    assert np.array_equal(next_picture(app), before)


@pytest.mark.parametrize(
    ("name", "corner"), [("keys", (0, 3)), ("stats", (2, 1)), ("shadow_maps", (2, 3))]
)
def test_each_part_of_the_overlay_has_its_corner_and_leaves_no_trace(app, name, corner):
    bare = next_picture(app)
    setattr(app.overlay, name, True)
    shown = next_picture(app)
    left, top, right, bottom = box = changed_box(bare, shown)
    assert np.abs(box - (0, 0, 640, 400))[list(corner)].max() < 20
    assert shown[top:bottom, left:right].std() > 15
    setattr(app.overlay, name, False)
    assert np.array_equal(next_picture(app), bare)


def test_light_shapes_are_lines_over_the_scene(app):
    bare = next_picture(app)
    app.overlay.lights = True
    assert 0.005 < (next_picture(app) != bare).any(axis=2).mean() < 0.1


def test_two_apps_can_be_open_and_each_draws_its_own_world(app, open_app):
    first = next_picture(app)
    other = open_app(background=(1, 0, 0))
    assert np.unique(next_picture(other).reshape(-1, 3), axis=0).tolist() == [[255, 0, 0]]
    assert np.array_equal(next_picture(app), first)


def test_a_scene_drawn_at_half_size_still_fills_the_picture(app):
    whole = next_picture(app)
    app.settings.render_scale = 0.5
    assert 0 < np.abs(next_picture(app) - whole).mean() < 1


def test_the_hud_is_drawn_in_its_own_colours_over_the_scene(open_app):
    app = open_app(pipeline="hdr", exposure=4, background=(0, 0, 1))
    art = Image.new("RGBA", (2, 2), (255, 0, 0, 255))
    art.paste((0, 255, 0, 0), (0, 1, 2, 2))
    esper.create_entity(HudImage(art, "top-left", size=40))
    esper.create_entity(HudImage(anchor="bottom-right", size=20, color=(1, 1, 0), opacity=0.5))
    pixels = next_picture(app)
    assert pixels[2, 2].tolist() == [255, 0, 0]
    assert pixels[20, 20, 1] <= 1  # the colour of clear texels does not bleed
    assert pixels[-5, -5] == pytest.approx((128, 128, 127), abs=2)


def test_text_is_twice_as_fine_on_a_dense_screen_and_in_the_same_place(open_app):
    app, boxes = open_app(), []
    esper.create_entity(HudText("Привет, Gloam", "bottom-left", (20, 30)))
    for ratio in (1, 2):
        app.resize((320, 180), ratio)
        rows, columns = np.nonzero(next_picture(app)[..., 0] > 128)
        boxes.append(np.array([rows.min(), rows.max(), columns.min(), columns.max()]) / ratio)
    assert boxes[0] == pytest.approx(boxes[1], abs=2)
    assert boxes[0][2] == pytest.approx(21, abs=2)


def test_light_at_agrees_with_the_picture(open_app):
    app = open_app()
    spawn_camera((0, 9, 0.01), (0, 0, 0))
    spawn_floor()
    spawn_mesh((0.5, 1.5, 0), mesh="sphere")
    spawn_mesh((-1.5, 1, 1), rotation=turned(30))
    spawn_light(
        "spot", (1, 5, 0), (0, 0, 0), inner_angle=20, outer_angle=40, attenuation=(1, 0.1, 0)
    )
    points = np.array([(x, 0, z) for x in np.arange(-4, 4, 0.4) for z in np.arange(-3, 3, 0.4)])
    facing = 5 / np.linalg.norm(points - (1, 5, 0), axis=1)
    levels = np.array([app.light_at(point).level for point in points])
    in_view = red_at(app, points), levels * facing
    assert (
        np.abs(np.subtract(*in_view)) < 0.03
    ).mean() > 0.93  # the rest are hidden, or on an edge
    assert sum(bool(app.light_at(point).blocked) for point in points) > 15


@pytest.mark.parametrize("size", [(640, 400), (333, 251)])
@pytest.mark.usefixtures("either_tuning")
def test_a_quarter_size_scene_on_low_is_upscaled_to_the_same_picture(app, size):
    app.resize(size)
    app.settings.quality, app.settings.pipeline = "low", "hdr"
    whole = next_picture(app)
    app.settings.render_scale = 0.25
    assert 0 < np.abs(next_picture(app) - whole).mean() < 3


def test_the_sandbox_shows_different_names_in_hangul_kana_and_han_differently(open_app):
    app, pictures = open_app((640, 200)), set()
    app.spawn(name := Name("a"))
    app.overlay.sandbox = True
    for name.text in ("시작", "종료", "はい", "いえ", "開始", "終了"):
        app.step()
        app.step()
        pictures.add(next_picture(app).tobytes())
    assert len(pictures) == 6
