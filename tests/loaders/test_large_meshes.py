"""Large files are read in batches, which must not show in the result."""

import numpy as np
import pytest

from engine import GloamError
from engine.loaders.text_numbers import parse_numbers
from engine.loaders.welding import distinct
from gltf_builder import meshes_in

COUNT = 9000  # of polygons: more than any batch holds


def test_an_obj_of_many_batches_keeps_its_faces_and_its_line_numbers(tmp_path):
    lines = [f"v {x} {y} 0" for x in range(COUNT + 1) for y in (0, 1)]
    lines += [f"f {n + 1} {n + 3} {n + 4} {n + 2}" for n in range(0, 2 * COUNT, 2)]
    (path := tmp_path / "strip.obj").write_text("\n".join(lines))
    [mesh] = meshes_in(path)
    lefts = mesh.positions[mesh.indices, 0].min(axis=1)
    assert lefts.tolist() == np.arange(COUNT).repeat(2).tolist()
    path.write_text("\n".join([*lines, "f 1 2 x"]))
    with pytest.raises(GloamError, match=f"line {len(lines) + 1}: 'x'"):
        meshes_in(path)


@pytest.mark.parametrize("turn", ["vn 0 0 1\nv {} 0 0\n", "v {} 0 0\nvt 0 0\nvn 0 0 1\n"])
def test_vertex_lines_may_take_turns(tmp_path, turn):
    text = "".join(map(turn.format, range(COUNT)))
    (path := tmp_path / "scan.obj").write_text(f"{text}f 1//1 -2//-2 5000//5000\n")
    [mesh] = meshes_in(path)
    assert mesh.positions[mesh.indices[0], 0].tolist() == [0, COUNT - 2, 4999]
    path.write_text(text.replace("v 5000 ", "v x "))
    line = text.splitlines().index("v 5000 0 0") + 1
    with pytest.raises(GloamError, match=f"line {line}: 'x'"):
        meshes_in(path)


def test_no_number_is_split_between_batches():
    numbers = list(range(10**8, 10**8 + 40_000))
    assert parse_numbers(" ".join(map(str, numbers)).encode(), np.int64).tolist() == numbers


@pytest.mark.parametrize("variety", [2, 30])
def test_only_equal_corners_share_a_vertex(variety):
    keys = np.random.default_rng(0).integers(variety, size=(3, 5000))
    samples, groups = distinct(list(keys))
    assert np.array_equal(keys[:, samples[groups]], keys)
    assert len(samples) == np.unique(keys, axis=1).shape[1]


@pytest.mark.parametrize("smoothing", ["off", "1"])
@pytest.mark.parametrize("faces", [2, 300], ids=["welded together", "welded apart"])
def test_objects_that_share_a_files_vertices_each_get_their_own(tmp_path, smoothing, faces):
    lines = [f"v {x} {y} 0" for x in range(faces + 2) for y in (0, 1)] + [f"s {smoothing}"]
    for x in range(faces):
        for shift, name in enumerate("ab"):
            n = 2 * (x + shift)
            lines += [f"o {name}", f"f {n + 1} {n + 3} {n + 4} {n + 2}"]
    (path := tmp_path / "pair.obj").write_text("\n".join(lines))
    for shift, mesh in zip((0, 1), meshes_in(path), strict=True):
        lefts = mesh.positions[mesh.indices, 0].min(axis=1)
        assert lefts.tolist() == (shift + np.arange(faces).repeat(2)).tolist()
        assert len(mesh.positions) == (4 * faces if smoothing == "off" else 2 * faces + 2)
