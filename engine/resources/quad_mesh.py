"""Defines `QuadMesh`, the rectangle that a Sprite or a Label is drawn on."""

import numpy as np

from engine.maths.arrays import Floats, unit
from engine.resources.mesh import Mesh

Rectangle = tuple[float, float, float, float]  # the least x and y, and then the greatest


class QuadMesh(Mesh):
    """A rectangle that faces +Z, which shaders/billboard.glsl may turn to face the view.

    `texels` is its part of the image, in UVs. `billboard` is as `Sprite.billboard`. `anisotropy` is
    at least the ratio of its entity's greatest scale to its least.
    """

    def __init__(
        self,
        area: Rectangle,
        texels: Rectangle,
        billboard: bool | str,
        anisotropy: float,
        *,
        is_lettering: bool,
    ) -> None:
        (left, bottom, right, top), (u0, v0, u1, v1) = area, texels
        corners = np.array([(left, bottom, 0), (right, bottom, 0), (right, top, 0), (left, top, 0)])
        uvs = [(u0, v1), (u1, v1), (u1, v0), (u0, v0)]
        if billboard:  # two vertices that no triangle uses make its box hold it however it turns
            reach = anisotropy * np.linalg.norm(corners, axis=1).max()
            corners, uvs = np.vstack([corners, [[-reach] * 3, [reach] * 3]]), [*uvs, *uvs[:2]]
        super().__init__(corners, [0, 1, 2, 0, 2, 3], [(0, 0, 1)] * len(uvs), uvs)
        switches = {
            "BILLBOARD": bool(billboard),
            "UPRIGHT": billboard == "upright",
            "LETTERING": is_lettering,
        }
        self.features = frozenset(name for name, is_on in switches.items() if is_on)

    def facing(self, matrix: Floats, back: Floats) -> Floats:
        """Return a (3, 4) world matrix as the shader turns it for a view from that direction."""
        if "BILLBOARD" not in self.features:
            return matrix
        back = unit(back * (1, "UPRIGHT" not in self.features, 1), (0, 0, 1))
        right = unit(np.cross((0, 1, 0), back), (1, 0, 0))
        width, height, _ = np.linalg.norm(matrix[:, :3], axis=0)
        side = -1 if np.linalg.det(matrix[:, :3]) < 0 else 1
        up = np.cross(back, right)
        return np.column_stack([right * width * side, up * height, back * width, matrix[:, 3]])
