"""Culls the chunks of one large mesh, and chooses a level of detail for each."""

import numpy as np

from engine.maths.arrays import Floats
from engine.maths.camera_view import CameraView
from engine.maths.geometry import boxes_in_planes
from engine.resources.lod.levels import MOST_LEVELS
from engine.resources.lod.simplifier import Chunks
from engine.resources.mesh import Mesh, bounding_box


class ChunkedMesh:
    """Holds the chunks of a large mesh, and their levels."""

    def __init__(self, chunks: Chunks) -> None:
        self._meshes = [[chunk, *(it for it, _ in levels)] for chunk, levels in chunks]
        self._boxes = np.array([bounding_box(chunk) for chunk, _ in chunks]).reshape(-1, 6)
        self._errors = np.full((len(chunks), MOST_LEVELS), np.inf)
        for row, (_, levels) in zip(self._errors, chunks, strict=True):
            row[: len(levels)] = [error for _, error in levels]

    def seen_by(self, camera: CameraView, matrix: Floats, tolerance: float) -> list[Mesh]:
        """Return a mesh for each chunk in view, nearest first, given the 3x4 `world_from_model`.

        `tolerance` is the error that a chunk may have, for each metre of half the view's height.
        """
        centres = self._boxes[:, :3] @ matrix[:, :3].T + matrix[:, 3]
        halves = self._boxes[:, 3:] @ np.abs(matrix[:, :3].T)
        distances = (np.abs(centres - camera.position) - halves).max(axis=1, initial=0)
        levels = (self._errors < tolerance * camera.tan_y * distances[:, None]).sum(axis=1)
        boxes = np.hstack([centres - halves, centres + halves]).T.astype(np.float32)
        seen = boxes_in_planes(camera.planes, boxes).nonzero()[0]
        nearest_first = seen[distances[seen].argsort(kind="stable")].tolist()
        return [self._meshes[index][levels.item(index)] for index in nearest_first]
