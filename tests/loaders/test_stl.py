"""Reading STL files, binary and text."""

import struct

import numpy as np
import pytest

from engine import GloamError, GloamWarning, Name
from gltf_builder import components_in, meshes_in

CORNERS = [[0, 0, 0], [2, 0, 0], [0, 2, 0]]
TEXT = """solid My Part
  facet normal 0 0 0
    outer loop
      vertex 0 0 0
      vertex 2.0e+000 0 0
      vertex 0 2 0
    endloop
  endfacet
endsolid My Part
"""


def binary(header=b"", colors=(0,), count=None):
    facets = [struct.pack("<12x9fH", *np.ravel(CORNERS), color) for color in colors]
    declared = len(colors) if count is None else count
    return header.ljust(80) + struct.pack("<I", declared) + b"".join(facets)


@pytest.fixture
def saved(tmp_path):
    def saved(data):
        (tmp_path / "part.STL").write_bytes(data if isinstance(data, bytes) else data.encode())
        return tmp_path / "part.STL"

    return saved


@pytest.mark.parametrize(
    "data",
    [
        TEXT,
        TEXT.upper(),
        "\ufeff" + TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        TEXT.replace("\n", " "),
        TEXT.replace("normal 0 0 0", "normal -1.#IND00 nan nan"),
        TEXT.replace("Part", "Tür").encode("latin-1"),
        "solid empty\nendsolid\n" + TEXT,
        binary(),
        binary(b"solid made by a CAD program"),
        binary(count=0),
        binary() + bytes(100),
    ],
)
def test_however_it_was_saved_it_is_the_same_flat_triangle(saved, data):
    [mesh] = meshes_in(saved(data))
    assert (mesh.positions.tolist(), mesh.normals.tolist()) == (CORNERS, [[0, 0, 1]] * 3)
    assert mesh.colors is None


def test_each_solid_is_a_named_part(saved):
    names = components_in(saved(TEXT + TEXT.replace("My Part", "나무")), Name)
    assert [name.text for name in names] == ["My Part", "나무"]


@pytest.mark.parametrize(
    ("header", "colors", "expected"),
    [
        (b"", (0x801F, 0), [[0, 0, 1], [0.8, 0.8, 0.8]]),
        (b"COLOR=\0\xff\0\xff", (0x001F, 0x8000), [[1, 0, 0], [0, 1, 0]]),
        (b"COLOR=\0\xff\0\xff", (0, 0), [[0, 1, 0], [0, 1, 0]]),
    ],
)
def test_both_kinds_of_facet_colour_are_read(saved, header, colors, expected):
    [mesh] = meshes_in(saved(binary(header, colors)))
    assert mesh.colors[::3] == pytest.approx(np.array(expected))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (TEXT.replace("endsolid My Part", ""), "may be cut short"),
        (TEXT + "more", "line 10 is in no solid"),
        (binary(colors=(0, 0), count=1), "data after those"),
    ],
)
def test_what_may_be_lost_is_warned_of(saved, data, message):
    with pytest.warns(GloamWarning, match=message):
        meshes_in(saved(data))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "not an STL file"),
        ("<html>" * 50, "not an STL file"),
        (TEXT.encode("utf-16"), "UTF-16"),
        (binary(b"solid", count=10_000_000), "declares 10,000,000 facets, and holds 1"),
        (binary(colors=()), "no facets"),
        (TEXT.replace("vertex 0 2 0", "vertex 0 2"), "line 2: a facet needs"),
        (TEXT[: TEXT.index("endloop")], "line 2: a facet needs"),
        (TEXT.replace("2.0e+000", "2,5"), "line 5: '2,5' .* decimal point"),
        (TEXT.replace("2.0e+000", "nan"), "finite"),
    ],
)
def test_damage_is_named(saved, data, message):
    with pytest.raises(GloamError, match=rf"part\.STL: .*{message}"):
        meshes_in(saved(data))
