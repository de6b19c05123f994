"""Reading PLY files, binary and text."""

import numpy as np
import pytest
from PIL import Image

from engine import GloamError, GloamWarning, Material
from engine.loaders.models import read_model
from engine.loaders.rest_pose import rest_shapes
from engine.resources.mesh import face_normals
from gltf_builder import components_in, meshes_in
from ply_builder import FORMATS, INDICES, RGB, XYZ, ply

POINTS = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (2, 0, 0)]
VERTICES = XYZ, POINTS
TRIANGLE = ply(vertex=VERTICES, face=(INDICES, [[(0, 1, 2)]]))


@pytest.fixture
def saved(tmp_path):
    def saved(data):
        (tmp_path / "scan.ply").write_bytes(data)
        return tmp_path / "scan.ply"

    return saved


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("polygons", [[(0, 1, 2), (0, 2, 3), (1, 4, 2)], [(0, 1, 2, 3), (1, 4, 2)]])
def test_faces_of_any_size_are_read_among_other_properties(saved, form, polygons):
    vertex = f"double quality,{XYZ},{RGB}", [(0.5, *point, 255, 51, 0) for point in POINTS]
    face = f"ushort flags,{INDICES},float quality", [(7, polygon, 0.5) for polygon in polygons]
    [mesh] = meshes_in(saved(ply(form, vertex=vertex, face=face)))
    assert mesh.indices.tolist() == [[0, 1, 2], [0, 2, 3], [1, 4, 2]]
    assert np.array_equal(mesh.positions, POINTS)
    assert mesh.colors == pytest.approx(np.array([[1, 0.2, 0]] * 5))


@pytest.mark.parametrize(
    "data",
    [
        b"\xef\xbb\xbf" + TRIANGLE.replace(b"\n", b"\r\n"),
        TRIANGLE.replace(b"\n", b"\r"),
        TRIANGLE.replace(b" ", b"\t ").replace(b"\n", b"  \n\n"),
        TRIANGLE.replace(b"comment", "Made by Müller, before end_header".encode("latin-1")),
        TRIANGLE.replace(b"vertex_indices", b"vertex_index").replace(b"float", b"float32"),
        TRIANGLE.rstrip(),
    ],
)
def test_however_it_was_saved_it_is_the_same_triangle(saved, data):
    [mesh] = meshes_in(saved(data))
    assert np.array_equal(mesh.positions[mesh.indices[0]], POINTS[:3])


@pytest.mark.parametrize(
    ("kind", "white"), [("uchar", 255), ("ushort", 65535), ("float", 1), ("float", 255)]
)
def test_a_point_cloud_shows_its_colours_on_any_scale(saved, kind, white):
    properties = f"{XYZ},{RGB},uchar alpha".replace("uchar", kind)
    path = saved(ply(vertex=(properties, [(1, 2, 3, white, white / 5, 0, 0)])))
    [mesh], [material] = meshes_in(path), components_in(path, Material)
    assert (mesh.mode, material.shading, material.alpha_mode) == ("points", "unlit", "opaque")
    assert mesh.colors[0] == pytest.approx([1, 0.2, 0])


def test_points_that_a_scanner_missed_are_left_out(saved):
    with pytest.warns(GloamWarning, match="1 of its points"):
        [mesh] = meshes_in(saved(ply(vertex=(XYZ, [*POINTS, (np.nan,) * 3]))))
    assert len(mesh.positions) == len(POINTS)


def test_a_sharp_edge_stays_sharp_without_normals(saved):
    vertex = XYZ, [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]
    [mesh] = meshes_in(saved(ply(vertex=vertex, face=(INDICES, [[(0, 1, 2)], [(0, 3, 1)]]))))
    assert mesh.normals[mesh.indices].tolist() == [[[0, 0, 1]] * 3, [[0, 1, 0]] * 3]


def test_faces_may_have_their_own_colours(saved):
    face = f"{INDICES},{RGB}", [((0, 1, 2), 255, 0, 0), ((0, 2, 3), 0, 0, 255)]
    [mesh] = meshes_in(saved(ply(vertex=VERTICES, face=face)))
    assert mesh.colors[mesh.indices].tolist() == [[[1, 0, 0]] * 3, [[0, 0, 1]] * 3]


def test_meshlabs_image_is_read_only_from_the_models_folder(saved, tmp_path):
    Image.new("RGB", (1, 1)).save(tmp_path / "My Skin.png")
    face = f"{INDICES},list uchar float texcoord", [((0, 1, 2), (0, 0, 1, 0, 1, 0.75))]
    path = saved(ply(comment="TextureFile My Skin.png", vertex=VERTICES, face=face))
    [mesh] = meshes_in(path)
    assert mesh.uvs[mesh.indices[0]].tolist() == [[0, 1], [1, 1], [1, 0.25]]
    assert components_in(path, Material)[0].color_map is not None
    (inner := tmp_path / "downloads/scan.ply").parent.mkdir()
    inner.write_bytes(path.read_bytes().replace(b"My Skin", b"../My Skin"))
    with pytest.warns(GloamWarning, match="leads outside"):
        assert components_in(inner, Material)[0].color_map is None


def test_strips_keep_their_winding_and_edges_become_lines(saved):
    strips = "list int int vertex_indices", [[(0, 1, 3, 2, -1, 1, 4, 2)]]
    edges = "int vertex1,int vertex2", [(0, 4)]
    surface, lines = meshes_in(saved(ply(vertex=VERTICES, tristrips=strips, edge=edges)))
    assert face_normals(surface.positions, surface.indices).tolist() == [[0, 0, 1]] * 3
    assert (lines.mode, lines.indices.tolist()) == ("lines", [[0, 4]])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"<html>", "not a PLY file"),
        (TRIANGLE.decode().encode("utf-16"), "UTF-16"),
        (TRIANGLE[:60], "no end_header"),
        (TRIANGLE.replace(b"float y", b"real y"), "line 6: 'property real y'"),
        (TRIANGLE.replace(b"float y", b"float w"), "an x, a y and a z"),
        (TRIANGLE.replace(b"1 1 0", b"1 1,5 0"), "line 13: '1,5' .* decimal point"),
        (TRIANGLE.replace(b"3 0 1 2", b"3 0 1 5"), "an index is 5, of 5 vertices"),
        (TRIANGLE.replace(b"3 0 1 2", b"-3 0 1 2"), "a list of -3"),
        (TRIANGLE + b"3 0 1 2", "more numbers than its header"),
        (TRIANGLE.replace(b"vertex 5", b"vertex 60000000"), "'vertex': the file is cut short"),
        (TRIANGLE.replace(b"vertex 5", b"vertex 70000000"), "limit is 67,108,864"),
        (ply("binary_big_endian", vertex=VERTICES)[:-1], "cut short"),
    ],
)
def test_damage_is_named(saved, data, message):
    with pytest.raises(GloamError, match=rf"scan\.ply: .*{message}"):
        meshes_in(saved(data))


def test_a_survey_in_map_coordinates_keeps_its_detail(tmp_path):
    points = np.array([(500_000.01, 5_400_000.01, 1), (500_000.11, 5_400_000.13, 2)])
    header = "ply\nformat binary_little_endian 1.0\nelement vertex 2\n"
    header += "".join(f"property double {axis}\n" for axis in "xyz") + "end_header\n"
    (path := tmp_path / "site.ply").write_bytes(header.encode() + points.astype("<f8").tobytes())
    [(_, placed)] = rest_shapes(read_model(path))
    assert np.abs(placed - points).max() < 1e-6
