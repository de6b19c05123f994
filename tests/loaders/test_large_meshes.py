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
