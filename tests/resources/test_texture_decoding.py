"""EXIF orientation, two-channel normal maps and the colour of transparent texels."""

import io
import struct

import numpy as np
import pytest
from PIL import Image

from engine import Material
from engine.resources.image_data import ImageData
from engine.resources.texture_map import state_of
from gltf_builder import Gltf, components_in

TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"
GREYS = np.uint8([[0, 50, 100], [150, 200, 250]])


def tagged(kind, orientation):
    exif, file = Image.Exif(), io.BytesIO()
    exif[0x0112] = orientation
    Image.fromarray(GREYS).convert("RGB").save(file, kind, exif=exif, lossless=True, quality=100)
    return file.getvalue()


def obj_material(folder, statements):
    (folder / "a.mtl").write_text(f"newmtl a\n{statements}")
    (folder / "a.obj").write_text(f"mtllib a.mtl\nusemtl a\n{TRIANGLE}")
    return components_in(folder / "a.obj", Material)[0]


def greys(texture):
    return state_of(texture).binding.picture.pixels[..., 0].astype(int)


@pytest.mark.parametrize("orientation", [2, 3, 6, 8])
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_a_gltf_texture_is_read_as_stored(tmp_path, kind, orientation):
    file = Gltf()
    image = file.add("images", bufferView=file.view(tagged(kind, orientation)))
    paint = file.material(emissiveTexture={"index": file.add("textures", source=image)})
    file.node(mesh=file.quad(material=paint))
    [material] = components_in(file.save(tmp_path / "a.glb"), Material)
    assert greys(material.emissive_map) == pytest.approx(GREYS, abs=3)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("kind", ["png", "tiff"])
def test_an_obj_texture_is_read_as_stored(tmp_path, kind, orientation):
    (path := tmp_path / f"map.{kind}").write_bytes(tagged(kind, orientation))
    upright = ImageData.of(path)
    texture = obj_material(tmp_path, f"map_Kd {path.name}").color_map
    assert greys(texture).tolist() == GREYS.tolist()
    assert (upright.pixels[..., 0].tolist() == GREYS.tolist()) == (orientation == 1)
    assert (texture.image == path) == (orientation == 1)  # a save names the file only then


def bc5(fourcc, x, y):
    fields = (124, 0x81007, 4, 4, 16, 0, 0, 32, 4, fourcc, *[0] * 5, 0x1000, *[0] * 4)
    blocks = b"".join(bytes([level, level, 0, 0, 0, 0, 0, 0]) for level in (x, y))
    return struct.pack("<4s7I44x2I4s5I5I", b"DDS ", *fields) + blocks


@pytest.mark.parametrize(
    "source",
    [
        bc5(b"ATI2", 204, 128),
        bc5(b"BC5S", 76, 0),
        Image.new("RGB", (2, 2), (204, 128, 0)),
        Image.new("RGBA", (2, 2), (255, 128, 128, 204)),
        Image.new("RGB", (2, 2), (204, 128, 230)),
    ],
    ids=["BC5", "signed BC5", "no blue", "DXT5nm", "ordinary"],
)
def test_a_normal_maps_missing_z_is_computed(source):
    normal = ImageData.of(source).as_normal_map().pixels[0, 0, :3] / 127.5 - 1
    assert normal == pytest.approx([0.6, 0, 0.8], abs=0.01)


def test_a_two_channel_bump_map_holds_normals_and_not_heights(tmp_path):
    (tmp_path / "map.dds").write_bytes(bc5(b"ATI2", 150, 128))
    assert greys(obj_material(tmp_path, "bump map.dds").normal_map)[0, 0] == 150


def test_a_map_that_needs_no_correction_is_uploaded_once():
    picture = ImageData.of(Image.new("RGBA", (2, 2), (128, 128, 255, 9)))
    assert picture.as_normal_map() is picture.as_transparent_map() is picture


@pytest.mark.parametrize("size", [(16, 16), (1, 37), (13, 40)])
def test_transparent_texels_take_the_colour_of_visible_neighbours(size):
    texels = np.full((*size, 4), (255, 255, 255, 0), np.uint8)
    texels[:, :4], texels[:, 12:14] = (200, 0, 0, 255), (0, 0, 200, 30)
    bled = ImageData.of(Image.fromarray(texels)).as_transparent_map().pixels
    visible = texels[..., 3] > 0
    assert (bled[visible] == texels[visible]).all()
    assert (bled[..., 3] == texels[..., 3]).all()
    assert bled[..., 1].max() == 0  # no white is left, however far from a visible texel
    assert (bled[:, 4, :3] == (200, 0, 0)).all()
    assert (bled[:, [11, 14], :3] == (0, 0, 200)).all()


def test_a_wholly_transparent_map_is_left_as_it_is():
    picture = ImageData.of(Image.new("RGBA", (3, 3), (1, 2, 3, 0)))
    assert (picture.as_transparent_map().pixels == picture.pixels).all()
