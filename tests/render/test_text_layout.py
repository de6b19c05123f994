"""Line endings, fonts for each script, and the order of right-to-left text."""

import unicodedata

import pytest
from PIL import ImageFont, features

from engine.render.overlay import bidi, panels
from engine.render.overlay.text_layout import lines_of, missing_characters
from engine.render.overlay.text_raster import text_picture
from engine.resources.font import Font, default_font, fallback_fonts


def picture(text, font=None, width=None):
    image = text_picture(text, font or default_font(), 20, width, 0)
    return image.size, image.tobytes()


@pytest.mark.parametrize("ending", ["\r\n", "\r", "\u2028", "\x85"])
@pytest.mark.parametrize("width", [None, 50])
def test_every_line_ending_is_a_newline(ending, width):
    assert picture(f"one{ending}{ending}two", width=width) == picture("one\n\ntwo", width=width)


def test_a_byte_order_mark_and_controls_draw_nothing():
    assert picture("\ufeffone\x1a") == picture("one")


@pytest.mark.parametrize(
    "words",
    ["시작 종료", "はい いえ", "アイ ウエ", "開始 終了", "开关 设备", "שם לא", "ไป มา", "კი რა"],
)
def test_different_words_look_different_in_the_hud_and_the_panels(words):
    first, second = words.split()
    assert missing_characters(words, default_font()) == ""
    assert picture(first) != picture(second)
    assert panels.panel([("", first)], 1) != panels.panel([("", second)], 1)


def test_hangul_in_separate_letters_is_joined():
    assert picture(unicodedata.normalize("NFD", "한글")) == picture("한글")


def test_the_default_fonts_draw_what_a_games_own_font_lacks():
    thai = next(it for it in fallback_fonts() if "Thai" in it.name)
    own, default = (lines_of("a한", it, 20)[0] for it in (Font(thai.data), default_font()))
    assert own.width == default.width > 0
    assert picture("a한", Font(thai.data)) != picture("b글", Font(thai.data))


def test_text_with_no_spaces_is_broken_to_the_width():
    widths = [line.width for line in lines_of("漢" * 95, default_font(), 20, 810)]
    assert widths == [800, 800, 300]


@pytest.mark.parametrize(
    ("logical", "visual"),
    [  # a capital stands for a Hebrew letter
        ("abc DEF ghi", "abc FED ghi"),
        ("ABC def GHI!", "!IHG def CBA"),
        ("ABC 12.5% DEF", "FED 12.5% CBA"),
        ("ABC def (ghi)", "def (ghi) CBA"),
        ("ABC (def)", ")def( CBA"),  # the brackets are then drawn mirrored
        ("abc: DEF 12 (x)", "abc: 12 FED (x)"),
    ],
)
def test_right_to_left_text_is_ordered(logical, visual):
    text = "".join("\u05d0" if it.isupper() else it for it in logical)
    levels = bidi.embedding_levels(text, bidi.paragraph_level(text))
    assert "".join(bidi.visual_order(list(zip(levels, logical, strict=True)))) == visual


@pytest.mark.skipif(not features.check("raqm"), reason="Pillow has no FriBiDi here")
def test_arabic_letters_join():
    [joined], [apart] = (lines_of(it * 3, default_font(), 20) for it in ("ب", "ب\u200c"))
    assert joined.width < 0.7 * apart.width


def test_the_sandbox_joins_hangul_and_keeps_wide_spaces():
    gui = pytest.importorskip("engine.sandbox.gui")
    assert gui.printable(unicodedata.normalize("NFD", "한글\u3000a\n")) == "한글\u3000a\ufffd"


def test_with_no_fribidi_a_lines_width_still_goes_with_its_size(monkeypatch):
    monkeypatch.setattr(ImageFont.core, "HAVE_RAQM", False)
    font = Font(default_font().data)
    assert font.sized(20).layout_engine == ImageFont.Layout.BASIC
    small, large = (lines_of("Привет, Gloam", font, size)[0].width for size in (20, 40))
    assert 2 * small == pytest.approx(large)
    assert large == pytest.approx(font.sized(400).getlength("Привет, Gloam") / 10, abs=0.5)
