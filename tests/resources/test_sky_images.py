"""Skies from Radiance and OpenEXR files and from cube crosses, and KTX2 textures."""

import struct
import sys
import zlib
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from PIL import Image, ImageOps

from engine import GloamError, GloamWarning, Settings, pyinstaller
from engine.app.hot_reloader import reload_resources
from engine.components.settings import sky_of
from engine.resources.codecs import decoder_process, native
from engine.resources.image_data import ImageData
from engine.resources.panorama import Panorama, solid_angles
from engine.resources.sky import blurred
from engine.resources.sky_images import read_light, read_sky
from image_builder import UASTC_RRRG, exr, ktx2, radiance, rgbe, uastc

LIGHT = np.float32(np.random.default_rng(0).integers(128, 256, (20, 40, 3)))
LIGHT[:, :, 0], LIGHT[3, 5] = 192, (2**20, 2**19, 2**18)
RED, GREEN = (255, 0, 0, 255), (0, 255, 0, 128)


@pytest.fixture
def written(tmp_path):
    def written(data, name="sky"):
        (path := tmp_path / name).write_bytes(data)
        return path

    return written


def energy(light):
    return (np.float64(light) * solid_angles(*light.shape[:2])[:, None, None]).sum(axis=(0, 1))


def directions(rows, columns):
    """Return the direction of each texel of a panorama, as shaders/sky.glsl has them."""
    down = np.pi * (np.arange(rows)[:, None] + 0.5) / rows
    around = 2 * np.pi * ((np.arange(columns) + 0.5) / columns - 0.5)
    parts = np.sin(down) * np.sin(around), np.cos(down), -np.sin(down) * np.cos(around)
    return np.dstack(np.broadcast_arrays(*parts))


def cross(layout, side=32):
    """Return a cross in which each texel's colour is its direction, from 0 to 1."""
    v, u = (np.mgrid[:side, :side] + 0.5) * 2 / side - 1
    one = np.ones_like(u)
    faces = {"F": (u, -v, -one), "R": (one, -v, u), "B": (-u, -v, one), "L": (-one, -v, -u)}
    faces |= {"U": (u, one, -v), "D": (u, -one, v), "b": (u, v, one), ".": (-one, -one, -one)}
    vectors = np.vstack([np.hstack([np.dstack(faces[it]) for it in row]) for row in layout])
    return np.float32(0.5 + 0.5 * vectors / np.linalg.norm(vectors, axis=2, keepdims=True))


@pytest.mark.parametrize(
    "data",
    [
        lambda: radiance(LIGHT),
        lambda: radiance(LIGHT, runs=False),
        lambda: radiance(LIGHT[::-1, ::-1], size="+Y 20 -X 40"),
        lambda: radiance(LIGHT.swapaxes(0, 1), size="+X 40 -Y 20"),
        lambda: exr({"RGB": LIGHT}),
        lambda: exr({f"Layer.Combined.{it}": LIGHT[..., at] for at, it in enumerate("RGB")}),
    ],
)
def test_a_sky_file_keeps_its_whole_range(written, data):
    sky = sky_of(Settings(sky=written(data())))
    assert np.array_equal(np.float32(sky.light) * sky.scale, LIGHT)


def test_a_sky_that_is_saved_again_is_reloaded(written):
    settings = Settings(sky=(path := written(radiance(LIGHT))))
    reload_resources([written(radiance(LIGHT[:10, :20]), path.name)])
    assert sky_of(settings).light.shape == (10, 20, 3)


def test_the_older_runs_of_radiance_are_read(written):
    first, second = (it.tobytes() for it in rgbe(np.float32([[(1, 2, 3), (4, 5, 6)]]))[0])
    light = read_light(written(b"#?RGBE\n\n-Y 1 +X 260\n" + first + b"\1\1\1\2\1\1\1\1" + second))
    assert light[0].tolist() == [[1, 2, 3]] * 259 + [[4, 5, 6]]


def test_values_that_are_no_light_are_repaired(written):
    light = read_light(written(exr({"Y": np.float16([[np.nan, -1, np.inf, 7]])})))
    assert light[0].tolist() == [[0] * 3, [0] * 3, [7] * 3, [7] * 3]


def windowed(stored, shown):
    """Return LIGHT as a file whose data window starts at `stored`, with a display window."""
    corners = np.int32(stored), np.int32(stored) + np.int32((39, 19))
    return exr({"RGB": LIGHT}, dataWindow=corners, displayWindow=tuple(map(np.int32, shown)))


def test_an_exr_is_padded_and_cropped_to_its_display_window(written):
    expected = np.zeros((30, 60, 3))
    expected[:17, 25:] = LIGHT[3:, :35]
    assert np.array_equal(read_light(written(windowed((30, -1), ((5, 2), (64, 31))))), expected)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_an_exr_is_turned_upright_as_a_photograph_is(written, orientation):
    photograph = Image.fromarray(LIGHT[..., 1])
    photograph.getexif()[0x0112] = orientation
    light = read_light(written(exr({"RGB": LIGHT}, Orientation=orientation)))
    assert np.array_equal(light[..., 1], ImageOps.exif_transpose(photograph))


def huge_exr():
    data = exr({"RGB": LIGHT})
    return data.replace(struct.pack("<4i", 0, 0, 39, 19), struct.pack("<4i", 0, 0, 99_999, 19))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (lambda: radiance(LIGHT)[:-9], "cut short"),
        (lambda: radiance(LIGHT, runs=False)[:-9], "cut short"),
        (lambda: radiance(LIGHT, size="-Y 9000 +X 9000"), "81,000,000 pixels"),
        (lambda: radiance(LIGHT[:, :20]), "is 20x20, but a sky must be"),
        (lambda: exr({"RGB": LIGHT})[:-99], "cannot be read as a sky"),
        (lambda: exr({"Z": LIGHT[..., 0]}), "no channels called R"),
        (lambda: exr({"RGB": LIGHT}, Orientation=9), "orientation is not"),
        (lambda: windowed((60, 0), ((0, 0), (59, 29))), "outside its display window"),
        (lambda: windowed((0, 0), ((0, 0), (99_999, 9))), "100,000 pixels along a side"),
        (huge_exr, "100,000 pixels along a side"),
    ],
)
def test_a_wrong_sky_file_is_refused(written, data, message, capfd):
    with pytest.raises(GloamError, match=message):
        Settings(sky=written(data()))
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("row", [0, 1, 60, 149])
def test_every_level_and_blur_holds_all_of_a_suns_light(row):
    light = np.full((150, 300, 3), 0.5, np.float32)
    light[row, 299] = 1e8
    expected, sky = energy(light), Panorama(light)
    levels = list(sky.mip_levels())
    assert [len(it[0]) for it in levels] == [150, 75, 37, 18, 9, 4, 2, 1]
    assert sky.scale * levels[2][9, 18] == pytest.approx(0.5, rel=1e-3)  # far from the sun
    for level in (sky.light, *levels):
        assert sky.scale * energy(level) == pytest.approx(expected, rel=1e-3)
    for blur in blurred(sky):
        assert sky.scale * energy(blur) == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize(
    "layout", [(".U..", "LFRB", ".D.."), ("..U.", "BLFR", "..D."), (".U.", "LFR", ".D.", ".b.")]
)
def test_a_cross_becomes_the_panorama_that_is_seen_from_inside_it(written, layout):
    colors = cross(layout)
    from_file = read_sky(written(exr({"RGB": colors}))).light
    assert np.abs(2.0 * from_file - 1 - directions(*from_file.shape[:2])).max() < 0.03
    from_image = read_sky(Image.fromarray(np.uint8(255 * colors ** (1 / 2.2)))).light
    assert np.abs(from_image - from_file).max() < 0.02


@pytest.mark.parametrize("place", [(5, 40), (33, 1), (40, 70), (63, 127), (90, 60)])
def test_a_crosss_sun_keeps_its_light_and_its_direction(written, place):
    towards = 2 * cross((".U..", "LFRB", ".D.."))[place] - 1
    light = np.zeros((96, 128, 3), np.float32)
    light[place] = 1e6
    sky = read_sky(written(exr({"RGB": light})))
    solid_angle = (2 / 32) ** 2 * np.abs(towards).max() ** 3
    assert sky.scale * energy(sky.light) == pytest.approx(1e6 * solid_angle, rel=0.02)
    brightest = directions(128, 256).reshape(-1, 3)[sky.light[..., 0].argmax()]
    assert brightest @ towards > 0.998


def test_a_picture_of_another_shape_is_stretched_with_a_warning():
    photo = Image.fromarray(np.random.default_rng(0).integers(0, 256, (30, 40, 3), np.uint8))
    with pytest.warns(GloamWarning, match="is 40x30, and is stretched"):
        assert isinstance(read_sky(photo), ImageData)


def test_a_bright_photo_in_the_shape_of_a_cross_gives_a_warning(written):
    with pytest.warns(GloamWarning, match="is 24x18, and .* not blank"):
        read_sky(written(radiance(LIGHT[:18, :24])))


def test_a_cross_from_an_image_is_saved_in_a_scene(app, tmp_path):
    app.settings.sky = image = Image.fromarray(np.uint8(255 * cross((".U..", "LFRB", ".D.."), 4)))
    app.save(tmp_path / "level.json")
    app.settings.sky = None
    app.load(tmp_path / "level.json")
    assert np.array_equal(sky_of(app.settings).light, read_sky(image).light)


@pytest.mark.parametrize(
    ("data", "top", "bottom"),
    [
        (uastc([[RED], [GREEN]]), RED, GREEN),
        (uastc([[RED], [GREEN]], pairs=b"KTXorientation\0ru\0\0\0"), GREEN, RED),
        (uastc([[(9, 9, 9, 70)]], channel=UASTC_RRRG), (9, 70, 0, 255), (9, 70, 0, 255)),
        (ktx2(bytes(RED + GREEN), (1, 2), vk_format=43), RED, GREEN),
        (
            ktx2(zlib.compress(bytes(RED + GREEN)), (1, 2), vk_format=43, supercompression=3),
            RED,
            GREEN,
        ),
    ],
    ids=["uastc", "bottom up", "two channels", "plain", "zlib"],
)
def test_ktx2_is_an_image_like_any_other(written, data, top, bottom):
    assert ImageData.of(written(data)).pixels[[0, -1], 0].tolist() == [[*top], [*bottom]]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (uastc([[RED]])[:-1], "cut short"),
        (ktx2(bytes(16), (2**15, 4)), "32,768 pixels along a side"),
        (ktx2(bytes(16), (4, 4), vk_format=145), "no Basis Universal"),
    ],
    ids=["short", "large", "bc7"],
)
def test_a_wrong_ktx2_file_is_refused(written, data, message):
    with pytest.raises(GloamError, match=message):
        ImageData.of(written(data))


def test_a_decoder_that_dies_gives_one_error_and_the_next_file_opens(written, monkeypatch):
    dying = "import os; os.write(1, b'ready'); os.read(0, 1); os._exit(1)"
    decoder_process._process.stop()
    with monkeypatch.context() as patch:
        patch.setattr(native, "__file__", str(written(dying.encode(), "dying.py")))
        with pytest.raises(GloamError, match="crashed or stalled its decoder"):
            read_light(written(exr({"RGB": LIGHT})))
    assert np.array_equal(read_light(written(exr({"RGB": LIGHT}))), LIGHT)


def test_a_process_that_never_answers_is_given_up(written, monkeypatch):
    decoder_process._process.stop()
    monkeypatch.setattr(native, "__file__", str(written(b"input()", "mute.py")))
    # Under Wine, a process that is killed as it starts can leave its pipe open.
    monkeypatch.setattr(decoder_process, "_MOST_SECONDS", 3 if sys.platform == "win32" else 0.01)
    assert np.array_equal(read_light(written(exr({"RGB": LIGHT}))), LIGHT)


def test_pyinstallers_hook_makes_a_shipped_game_its_own_decoder(monkeypatch):
    hook = Path(pyinstaller.hook_folders()[0], "rthooks", "serve_decoders.py")
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    monkeypatch.setattr(sys, "_gloam_decoder_flag", None, raising=False)
    monkeypatch.setattr(native, "serve", (served := Mock()))
    exec(hook.read_text(), {})
    assert not served.called
    monkeypatch.setattr(sys, "argv", decoder_process._command())
    with pytest.raises(SystemExit):
        exec(hook.read_text(), {})
    assert served.called


def test_a_frozen_game_with_no_hook_decodes_in_its_own_process(written, monkeypatch):
    decoder_process._process.stop()
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    monkeypatch.delattr(decoder_process.subprocess, "Popen")
    assert np.array_equal(read_light(written(exr({"RGB": LIGHT}))), LIGHT)
