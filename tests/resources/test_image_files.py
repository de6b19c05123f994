"""Finding image files, and reading them in each of Pillow's modes."""

import numpy as np
import pytest
from PIL import Image

from engine import GloamError, Material
from engine.resources.image_data import ImageData
from host import ROOT


def _palette():
    image = Image.fromarray(np.array([[0, 1]], np.uint8), "P")
    image.putpalette([255, 0, 0, 0, 0, 255])
    image.info["transparency"] = 1
    return image


@pytest.mark.parametrize(
    ("image", "texels"),
    [
        (Image.new("L", (1, 1), 90), [[90, 90, 90, 255]]),
        (Image.new("LA", (1, 1), (90, 7)), [[90, 90, 90, 7]]),
        (_palette(), [[255, 0, 0, 255], [0, 0, 255, 0]]),
        (
            Image.fromarray(np.array([[0, 32768, 65535]], np.uint16)),
            [[level] * 3 + [255] for level in (0, 128, 255)],
        ),
    ],
)
def test_an_image_file_reads_as_a_viewer_shows_it(tmp_path, image, texels):
    image.save(tmp_path / "map.png")
    assert ImageData.of(tmp_path / "map.png").pixels[0].tolist() == texels


@pytest.mark.parametrize("mode", Image.MODES)
def test_white_stays_white_in_every_mode(mode):
    deep = {"I": 65535, "F": 1.0, "LAB": (255, 128, 128), "La": (255, 255), "PA": None}
    white = Image.new("RGB", (3, 2), "white")
    if (level := deep.get(mode.partition(";")[0])) is not None:
        white = Image.new(mode, white.size, level)
    else:
        white = white.convert("RGBA").convert(mode)
    pixels = ImageData.of(white).pixels
    assert (pixels.shape, pixels.min() >= 254) == ((2, 3, 4), True)


def test_a_missing_texture_is_named_with_its_likely_spelling(tmp_path):
    Image.new("L", (1, 1)).save(tmp_path / "crate.png")
    with pytest.raises(GloamError, match=r"no texture at .*Crates\.PNG: did you mean 'crate\.png'"):
        Material(color_map=tmp_path / "Crates.PNG")


@pytest.mark.parametrize("kept", [0, 200])
def test_a_damaged_texture_is_named(tmp_path, kept):
    (tmp_path / "cut.png").write_bytes((ROOT / "assets/fence.png").read_bytes()[:kept])
    with pytest.raises(GloamError, match=r"cut\.png cannot be read as an image"):
        Material(color_map=tmp_path / "cut.png")


def test_a_relative_path_starts_at_the_script_that_names_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert Material(color_map="../../assets/fence.png").color_map == ROOT / "assets/fence.png"
