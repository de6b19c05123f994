"""The HUD system places, orders and draws text and images."""

import contextlib

import esper
import pytest
from PIL import Image, features

from engine import Crosshair, GloamError, GloamWarning, HudImage, HudText
from frame_helpers import next_draws


def areas(app, gl):
    return [draw.viewport for draw in next_draws(app, gl, "panel.frag")]


@pytest.mark.parametrize("ratio", [1, 2])
@pytest.mark.parametrize(
    ("anchor", "corner"),
    [
        ("bottom-left", (5, -3)),
        ("center", (145, 77)),
        ("top-right", (285, 157)),
        ("top", (145, 157)),
    ],
)
def test_an_image_keeps_to_its_anchor_at_any_pixel_density(app, gl, anchor, corner, ratio):
    app.resize((320, 180), ratio)
    esper.create_entity(HudImage(Image.new("RGB", (40, 20)), anchor, offset=(5, -3)))
    assert areas(app, gl) == [tuple(ratio * value for value in (*corner, 40, 20))]


def test_a_widget_follows_a_resize(app, gl):
    esper.create_entity(HudImage(fill=True), Crosshair())
    app.step()
    app.resize((500, 300))
    whole, (left, bottom, width, height) = areas(app, gl)
    assert (whole, left + width / 2, bottom + height / 2) == ((0, 0, 500, 300), 250, 150)


def test_layers_then_age_decide_what_is_on_top_and_under_the_mouse(app, gl):
    app.resize((320, 180), 2)
    top, _, newer = (esper.create_entity(HudImage(size=s, layer=10 // s)) for s in (10, 50, 30))
    assert [area[2] for area in areas(app, gl)] == [100, 60, 20]
    for point, wanted in (((160, 90), top), ((170, 90), newer), ((10, 10), None)):
        app.input.point_mouse(*point)
        assert app.hud_under_mouse() == wanted


def test_text_is_set_again_only_when_it_changes_and_the_old_is_freed(app, gl):
    esper.create_entity(text := HudText("0"))
    first = next_draws(app, gl, "panel.frag")[0].textures["panel"]
    objects, text.opacity, text.offset = dict(gl.live_objects), 0.5, (9, 9)
    assert next_draws(app, gl, "panel.frag")[0].textures["panel"] is first
    for score in range(1, 9):
        text.text = str(score)
        assert next_draws(app, gl, "panel.frag")[0].textures["panel"] is not first
    assert gl.live_objects == objects
    text.text = ""
    assert not areas(app, gl)


@pytest.mark.parametrize("words", ["one two three four five six", "aVeryLongWordWithNoSpaceInIt"])
def test_long_lines_are_broken_to_the_width(app, gl, words):
    esper.create_entity(text := HudText(words))
    [(*_, wide, low)] = areas(app, gl)
    text.width = 100
    [(*_, narrow, tall)] = areas(app, gl)
    assert narrow <= 115 < wide
    assert tall > 2 * low


def test_the_default_font_has_many_scripts_and_says_what_it_lacks(app):
    esper.create_entity(text := HudText("Żółć Ελληνικά Привет שלום مرحبا हिन्दी ไทย ქართული"))
    unshaped = pytest.warns(GloamWarning, match="Pillow needs FriBiDi")  # as on a plain Windows
    with contextlib.nullcontext() if features.check("raqm") else unshaped:
        app.step()
    text.text = "한글 かな カナ 漢字 汉字\u3000\ufeff"
    app.step()
    text.text = "a\u1401"
    with pytest.warns(GloamWarning, match="no default font has '\u1401'"):
        app.step()


def test_a_file_that_is_no_font_is_named(tmp_path):
    (tmp_path / "font.ttf").write_text("no")
    with pytest.raises(GloamError, match=r"font\.ttf cannot be read as a font"):
        HudText(font=tmp_path / "font.ttf")
