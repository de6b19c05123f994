"""A dense mesh's levels of detail keep its shape, its seams and its skin, within their errors."""

import numpy as np
import pytest

from engine import Mesh
from engine.resources.deforming import DeformingMesh
from engine.resources.lod import levels
from engine.resources.mesh import face_normals
from mesh_builder import globe, sheet


def levels_of(mesh):
    return levels.meshes_from(mesh, levels.simplify(levels.request_for(mesh)))


def area_of(mesh):
    return np.linalg.norm(face_normals(mesh.positions, mesh.indices), axis=1).sum() / 2


def samples(mesh, values):
    """Return an attribute at the middle of each triangle."""
    return values[mesh.indices].mean(axis=1)


def test_each_level_is_a_third_of_the_last_and_its_error_tells_how_far_it_strays():
    last = mesh = globe(48)
    coarse = levels_of(mesh)
    assert len(coarse) >= 3
    for level, error in coarse:
        assert len(level.indices) <= len(last.indices) / 3
        deepest = 1 - np.linalg.norm(samples(level, level.positions), axis=1).min()
        assert error / 5 < deepest < 2 * error
        uvs = level.uvs[level.indices]
        assert np.ptp(uvs[..., 0], axis=1).max() < 0.9, "a triangle crosses the seam"
        last = level


def test_a_flat_sheet_loses_nearly_all_its_triangles_and_keeps_its_outline_and_its_hole():
    whole = sheet(40, lambda x, z: 0 * x)
    is_hole = np.abs(samples(whole, whole.positions)[:, ::2]).max(axis=1) < 0.3
    mesh = Mesh(whole.positions, whole.indices[~is_hole], whole.normals, whole.uvs)
    level, error = levels_of(mesh)[-1]
    assert len(level.indices) < len(mesh.indices) / 8
    assert error < 1e-5
    assert area_of(level) == pytest.approx(area_of(mesh))


@pytest.mark.parametrize("attribute", ["colors", "uvs", "joint_weights", "targets"])
def test_what_only_an_attribute_shows_is_kept_too(attribute):
    flat = sheet(80, lambda x, z: 0 * x)
    stripe = (np.abs(flat.positions[:, :1]) < 0.2).astype(np.float32)
    given = {attribute: stripe.repeat(3 if attribute == "colors" else 2, axis=1)}
    mesh = DeformingMesh(flat.positions, flat.indices, **given if attribute[0] in "cu" else {})
    if attribute == "joint_weights":
        mesh.joints = np.tile([0, 1, 0, 0], (len(stripe), 1))
        mesh.joint_weights = np.hstack([stripe, 1 - stripe, 0 * stripe, 0 * stripe])
    elif attribute == "targets":
        mesh.targets = stripe.repeat(3, axis=1)[:, None, None]
    level, error = levels_of(mesh)[1]
    values = getattr(level, attribute).reshape(len(level.positions), -1)[:, 0]
    from_middle = np.abs(samples(level, level.positions)[:, 0])
    assert error < 1e-4  # the stripe fades between 0.175 and 0.2, where its vertices end
    np.testing.assert_allclose(samples(level, values)[from_middle < 0.15], 1)
    np.testing.assert_allclose(samples(level, values)[from_middle > 0.2], 0)


def test_tiles_keep_their_borders_so_that_no_crack_opens_between_them():
    def border(mesh):
        return {tuple(it) for it in mesh.positions[np.abs(mesh.positions).max(axis=1) == 1]}

    tile = sheet(40, lambda x, z: 0.3 * np.sin(x) * np.cos(z))
    coarse = levels_of(tile)
    assert len(coarse) >= 2
    assert all(border(level) == border(tile) for level, _ in coarse)


def test_loose_leaves_are_never_thinned_out():
    corners = np.random.default_rng(0).uniform(0, 0.01, (900, 3, 3))
    assert levels_of(Mesh((corners + np.arange(900)[:, None, None]).reshape(-1, 3))) == []
