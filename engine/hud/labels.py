"""Finds the pixels of the things in the world that widgets follow."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from engine.extract.cameras import PlacedCamera
from engine.maths.arrays import Floats, Ints
from engine.world.scene import Scene

SightTest = Callable[[Floats, Floats, int], bool]  # of an eye, a point and the entity that it is of
View = tuple[Floats, PlacedCamera]  # the origin that a camera's matrices are measured from, and it
_NOWHERE = np.inf, np.inf


class Label(NamedTuple):
    """What a root widget follows."""

    followed: int
    height: float
    through_walls: bool


class _Batch(NamedTuple):
    entities: list[int]
    followed: Ints  # slots
    heights: Floats
    behind_walls: list[int]  # the indices of those that walls can hide
    pixels: Floats


class Labels:
    """Holds the labels by their entities, and projects them as arrays."""

    def __init__(self, scene: Scene, is_in_sight: SightTest) -> None:
        self._scene, self._is_in_sight = scene, is_in_sight
        self._labels: dict[int, Label] = {}
        self._pixels: dict[int, tuple[float, float]] = {}
        self._all: _Batch | None = None

    def __contains__(self, entity: int) -> bool:
        return entity in self._labels

    def put(self, entity: int, label: Label | None) -> None:
        """Say what an entity's widgets follow, or that they follow nothing."""
        if label == self._labels.get(entity):
            return
        self._all = None
        if label:
            self._labels[entity] = label
        else:
            del self._labels[entity]
            self._pixels.pop(entity, None)

    def point_of(self, entity: int) -> tuple[float, float] | None:
        """Return the pixel that a label follows, or None if that is hidden or behind the camera."""
        pixel = self._pixels.get(entity, _NOWHERE)
        return None if pixel == _NOWHERE else pixel

    def project_all(self, view: View) -> list[int]:
        """Find where a camera sees what the labels follow. Return the labels that have moved."""
        if not self._labels:
            return []
        self._all = self._all or self._batch(list(self._labels))
        return self._project(self._all, view)

    def project_one(self, entity: int, view: View) -> list[int]:
        """Do the same for one entity, if it is a label."""
        if moved := self._project(self._batch([entity]), view) if entity in self else []:
            self._all = None
        return moved

    def _batch(self, entities: list[int]) -> _Batch:
        followed, heights, through_walls = zip(
            *map(self._labels.__getitem__, entities), strict=True
        )
        return _Batch(
            entities,
            self._scene.slots_of(np.array(followed, np.int64)),
            np.array(heights, float),
            [index for index, it in enumerate(through_walls) if not it],
            np.array([self._pixels.get(it, _NOWHERE) for it in entities]),
        )

    def _project(self, batch: _Batch, view: View) -> list[int]:
        scene, (origin, camera) = self._scene, view
        scene.propagate_transforms()
        points = np.ones((len(batch.entities), 4))
        points[:, :3] = scene.matrices[batch.followed, :, 3] - origin
        points[:, 1] += batch.heights
        x, y, z, w = camera.view.clip_from_world @ points.T
        is_seen = (z >= -w) & (w > 0) & ~scene.hidden()[batch.followed]
        for index in (it for it in batch.behind_walls if is_seen[it]):
            eye, _ = camera.view.ray(np.array([x[index], y[index]]) / w[index])
            entity = scene.entities.item(batch.followed[index])
            is_seen[index] = self._is_in_sight(origin + eye, origin + points[index, :3], entity)
        ndc = np.stack([x, y], axis=1) / np.where(is_seen, w, 1)[:, None]
        pixels = (ndc + 1) / 2 * camera.viewport[2:] + camera.viewport[:2]
        pixels[~is_seen] = np.inf
        indices = np.flatnonzero((pixels != batch.pixels).any(axis=1))
        moved, batch.pixels[:] = [batch.entities[it] for it in indices.tolist()], pixels
        self._pixels.update(zip(moved, map(tuple, pixels[indices].tolist()), strict=True))
        return moved
