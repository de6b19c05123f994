"""Models in map coordinates keep their detail, in every format that can hold it."""

import numpy as np
import pytest

from engine import GloamWarning, Transform
from engine.loaders.models import read_model
from engine.loaders.rest_pose import rest_shapes
from fbx_builder import Fbx
from gltf_builder import components_in

TRIANGLE = np.array([(0.123, 0.011, 1), (0.223, 0.011, 1), (0.123, 0.131, 2)])
SITE, NEXT_DOOR, NEXT_TOWN = np.array([(5e5, -54e5, 0), (5e5 + 9, -54e5, 0), (56e4, -55e5, 0)])


def rows(start, points):
    return "".join(f"{start}{x:.3f} {y:.3f} {z:.3f}\n" for x, y, z in points)


def obj(path, triangles):
    parts = (f"o part{n}\n{rows('v ', it)}f -3 -2 -1\n" for n, it in enumerate(triangles))
    path.write_text("".join(parts))


def stl(path, triangles):
    solid = "solid\nfacet normal 0 0 0\nouter loop\n{}endloop\nendfacet\nendsolid\n"
    path.write_text("".join(solid.format(rows("vertex ", it)) for it in triangles))


def ply(path, triangles):
    header = f"ply\nformat ascii 1.0\nelement vertex {3 * len(triangles)}\n"
    header += "".join(f"property float {axis}\n" for axis in "xyz") + "end_header\n"
    path.write_text(header + rows("", np.vstack(triangles)))


def fbx(path, triangles):
    file = Fbx(UnitScaleFactor=100.0)
    for points in triangles:
        file.geometry(file.node(subtype="Mesh"), points=points, polygons=[(0, 1, 2)])
    file.save(path)


@pytest.mark.parametrize(
    ("write", "other"),
    [
        (ply, NEXT_DOOR),
        *((write, it) for write in (obj, stl, fbx) for it in (NEXT_DOOR, NEXT_TOWN, 0)),
    ],
)
def test_each_part_keeps_its_millimetres(tmp_path, write, other):
    triangles = TRIANGLE + SITE, TRIANGLE + other
    write(path := tmp_path / f"site.{write.__name__}", triangles)
    placed = np.vstack([points for _, points in rest_shapes(read_model(path))])
    assert np.abs(np.sort(placed, axis=0) - np.sort(np.vstack(triangles), axis=0)).max() < 1e-5


@pytest.mark.parametrize("write", [obj, stl])
def test_neighbouring_parts_share_an_origin_so_that_they_meet(tmp_path, write):
    write(path := tmp_path / f"site.{write.__name__}", [TRIANGLE + SITE, TRIANGLE + NEXT_DOOR])
    origins = [tuple(it.position) for it in components_in(path, Transform)]
    assert origins == [(500_005, -5_400_000, 0)] * 2


def test_a_skinned_mesh_in_map_coordinates_gives_a_warning(tmp_path):
    file = Fbx(UnitScaleFactor=100.0)
    mesh = file.geometry(file.node(subtype="Mesh"), points=TRIANGLE + SITE, polygons=[(0, 1, 2)])
    file.skin(mesh, (file.node("bone", subtype="LimbNode"), {0: 1, 1: 1, 2: 1}, (0, 0, 0)))
    with pytest.warns(GloamWarning, match="skinned far from its origin"):
        read_model(file.save(tmp_path / "site.fbx"))
