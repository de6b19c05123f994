"""Makes the distinct textured meshes of the `level` workload: boulders, pillars and urns."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

TEXTURE_SIDES = (32, 64, 128)


@dataclass(frozen=True)
class Prop:
    """Holds one mesh, which stands on y = 0 in its own space, and its texture."""

    positions: NDArray[np.float32]
    normals: NDArray[np.float32]
    uvs: NDArray[np.float32]  # within 0 to 1, so that an engine may pack the textures in an atlas
    triangles: NDArray[np.uint32]
    texels: NDArray[np.uint8]  # (side, side, 3), sRGB


def make_prop(seed: int) -> Prop:
    """Return a shape of revolution with dents, of 64 to 448 triangles."""
    random = np.random.default_rng(seed)
    columns, rows = random.integers(8, 17), random.integers(4, 15)
    u, v = np.meshgrid(np.linspace(0, 1, columns + 1), np.linspace(0, 1, rows + 1))
    waist = 1 + random.uniform(0, 0.3) * np.sin(random.uniform(3, 12) * v + random.uniform(0, 6))
    dents = 1 + random.uniform(0, 0.15) * np.sin(2 * np.pi * random.integers(2, 5) * u + 5 * v)
    radius = random.uniform(0.2, 0.55) * waist * dents * np.sqrt(1.0001 - v**4)
    height, angle = random.uniform(0.4, 1) ** 2 * 2.5, 2 * np.pi * u
    grid = np.dstack([radius * np.sin(angle), height * v, radius * np.cos(angle)])
    normals = np.cross(np.gradient(grid, axis=1), np.gradient(grid, axis=0)).reshape(-1, 3)
    at = np.arange(u.size, dtype=np.uint32).reshape(u.shape)
    a, b, c, d = at[:-1, :-1], at[:-1, 1:], at[1:, 1:], at[1:, :-1]

    side = TEXTURE_SIDES[seed % len(TEXTURE_SIDES)]
    blocks = random.uniform(0.6, 1, (8, 8, 1)).repeat(side // 8, axis=0).repeat(side // 8, axis=1)
    texels = blocks * random.uniform(0.85, 1, (side, side, 1)) * random.uniform(130, 255, 3)
    return Prop(
        grid.reshape(-1, 3).astype(np.float32),
        (normals / np.linalg.norm(normals, axis=1, keepdims=True)).astype(np.float32),
        np.column_stack([u.ravel(), v.ravel()]).astype(np.float32),
        np.dstack([a, b, c, a, c, d]).reshape(-1, 3),
        texels.astype(np.uint8),
    )
