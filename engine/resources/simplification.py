"""Reduces the number of a mesh's triangles, by clustering its vertices on a grid."""

import numpy as np

from engine.maths.arrays import Floats, Ints

_FINEST = 1 << 16  # cells along the longest side
_PULL_TO_MEAN = 1e-3  # beside the planes' pull: it places a vertex where they leave it free


def simplified(positions: Floats, triangles: Ints, most: int) -> tuple[Floats, Ints, Floats]:
    """Return new positions for the vertices, at most `most` of the triangles, and the errors.

    The vertices in a cell all move to the point that is nearest to their triangles' planes, which
    keeps walls flat and corners sharp. They keep their indices, and so their UVs and colours.
    A vertex's error is about how far the old surface may be from the new one there.
    """
    a, b, c = positions.take(triangles.T, axis=0)
    normals, low = np.cross(b - a, c - a), positions.min(axis=0)
    areas, side = np.linalg.norm(normals, axis=1), float((positions - low).max()) or 1.0
    # A surface has about two triangles for each cell that it crosses. This starts a little finer.
    cell = max(0.8 * float(np.sqrt(np.median(areas) * len(areas) / most)), side / _FINEST)
    while True:
        x, y, z = ((positions - low) / cell).astype(np.int64).T
        clusters = np.unique(x << 40 | y << 20 | z, return_inverse=True)[1]
        kept = _distinct(clusters[triangles])
        if len(kept) <= most:
            break
        cell *= max(1.1, float(np.sqrt(len(kept) / most)))

    def totals(groups: Ints, values: Floats) -> Floats:
        return np.column_stack([np.bincount(groups, it, clusters.max() + 1) for it in values.T])

    means = totals(clusters, positions) / np.bincount(clusters)[:, None]
    weighted = normals / np.maximum(areas, 1e-30)[:, None]
    products = (normals[:, :, None] * weighted[:, None]).reshape(-1, 9)
    quadrics, pulls = np.zeros((len(means), 9)), np.zeros((len(means), 3))
    for corner in clusters[triangles.T]:
        heights = np.einsum("ni,ni->n", weighted, a - means[corner])
        quadrics += totals(corner, products)
        pulls += totals(corner, normals * heights[:, None])
    quadrics[:, ::4] += _PULL_TO_MEAN * quadrics[:, ::4].sum(axis=1, keepdims=True) + 1e-30
    shifts = np.linalg.solve(quadrics.reshape(-1, 3, 3), pulls[:, :, None])[:, :, 0]
    centres, errors = means + shifts.clip(-cell, cell), np.zeros(len(means))
    for corner in clusters[triangles.T]:
        np.maximum.at(errors, corner, np.abs(np.einsum("ni,ni->n", weighted, a - centres[corner])))
    return centres[clusters], triangles[kept], np.minimum(2 * errors, cell)[clusters]


def _distinct(triangles: Ints) -> Ints:
    """Return the indices of the triangles that have three corners, without repeats."""
    a, b, c = triangles.T
    whole = np.flatnonzero((a != b) & (b != c) & (c != a))
    turns = triangles[whole].argmin(axis=1)[:, None] + np.arange(3)
    a, b, c = np.take_along_axis(triangles[whole], turns % 3, axis=1).T
    edges = np.unique(a << 32 | b, return_inverse=True)[1]
    return np.asarray(whole[np.sort(np.unique(edges << 32 | c, return_index=True)[1])])
