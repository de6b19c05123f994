"""Keeps what the live picture showed at one moment, and finds the cells that have changed since."""

import functools
import itertools

import numpy as np
from numpy.typing import NDArray

from engine.extract.frame import Frame
from engine.maths.arrays import Floats, Ints, Mask
from engine.world.particles.motion import moved

Pixels = NDArray[np.uint8]  # (height, width, 4), bottom row first
_CELL = 8  # pixels along a side, or a little fewer so that the cells fill the picture
# Colours are compared by their logarithms, so that a flicker is the same change everywhere.
_LOGARITHMS = np.log(np.arange(256, dtype=np.float32) + 24)
_MOST_DIMMING, _FAINTEST_EDGE = 0.25, 0.08
_MOST_ROUNDED = 0.0005  # of a picture's channels
_DEPTH_TOLERANCE = 0.01  # of the distance
_MOST_PARTICLES = 20_000  # of more, a sample covers the same cells
_THIN = 2  # live pixels across
_CORNERS = np.array(list(itertools.product((0, 3), (1, 4), (2, 5)))).T  # rows of a box


class Moment:
    """Holds a frame's live picture, and what tells whether the same things are still in it.

    `depths` is the main view's depth buffer, if that can be read.
    """

    def __init__(self, frame: Frame, picture: Pixels, depths: Floats | None) -> None:
        self.picture, self._frame, self.depths = picture, frame, depths
        self.shape = -(-picture.shape[0] // _CELL), -(-picture.shape[1] // _CELL)  # in cells
        self.samples = sampled(picture, self.shape)
        self.logarithms = _LOGARITHMS.take(self.samples)
        self._slots = np.append(frame.main.opaque.slots, frame.main.transparent.slots)
        self._boxes = frame.instances.boxes.take(self._slots, axis=1)  # of the meshes in view
        self.time, rows = frame.time, frame.main.particles.rows
        rows = rows[:: len(rows) // _MOST_PARTICLES + 1]
        self._particles = frame.particles.particles[rows] if frame.particles else None

    def changed_since(self, before: "Moment") -> Mask:
        """Return the cells that show something else. Light that only flickers does not count.

        This moment's frame must be the latest.
        """
        changed = self._recolored(before)
        if self.depths is not None and before.depths is not None:
            changed |= self._at_other_depths(self.depths, before.depths)
        for left, bottom, right, top in before.thin_meshes_gone_by(
            self._frame.instances.boxes
        ).tolist():
            changed[bottom:top, left:right] = True
        return changed | before.particle_cells if self.time != before.time else changed

    @functools.cached_property
    def particle_cells(self) -> Mask:
        """The cells with a particle's middle. The live picture may miss a small particle."""
        cells, records, particles = (
            np.zeros(self.shape, bool),
            self._frame.particles,
            self._particles,
        )
        if records is None or particles is None:
            return cells
        emitters = records.emitters[particles["emitter"].astype(np.intp)]
        path = particles["position"].T, particles["velocity"].T, emitters["acceleration"].T
        points = moved(*path, emitters["drag"], records.time - particles["since"])[0]
        places = self._projected(points)
        across, up, depths = places[:, ((places >= 0) & (places < 1)).all(axis=0)]
        if self.depths is not None:
            texels = (np.array([up, across]).T * self.depths.shape).astype(np.intp)
            is_seen = depths <= self.depths[tuple(texels.T)]
            across, up = across[is_seen], up[is_seen]
        cells[self._cells_at(across, up)[::-1]] = True
        return cells

    def differs_by_rounding(self, before: "Moment") -> bool:
        """Return whether a few pixels differ by one level at most, as when a shadow map moves."""
        now, then = self.picture.ravel(), before.picture.ravel()
        differs = now != then
        if np.count_nonzero(differs) > _MOST_ROUNDED * len(now):
            return False
        return bool(np.abs(now[differs].astype(int) - then[differs]).max(initial=0) <= 1)

    def differs_at_all(self, before: "Moment") -> Mask:
        """Return the cells whose colours differ however little, and those at their edge."""
        differs = self.samples != before.samples
        differs[:, 1:] |= differs[:, :-1]
        differs[:, :, 1:] |= differs[:, :, :-1]
        return _in_cells(differs)

    def _recolored(self, before: "Moment") -> Mask:
        """Return the cells whose colours differ by much, or in which an edge has come or gone."""
        change = self.logarithms - before.logarithms
        differs = np.abs(change) > _MOST_DIMMING
        differs[:, 1:] |= np.abs(change[:, 1:] - change[:, :-1]) > _FAINTEST_EDGE
        differs[:, :, 1:] |= np.abs(change[:, :, 1:] - change[:, :, :-1]) > _FAINTEST_EDGE
        return _in_cells(differs)

    def _at_other_depths(self, now: Floats, before: Floats) -> Mask:
        """Return the cells with another surface, which in the dark only bounce light may show."""
        cells = np.zeros(self.shape, bool)
        if now.shape == before.shape:
            rows, columns = np.nonzero(np.abs(now - before) > _DEPTH_TOLERANCE * (1 - before))
            across, up = self._cells_at((columns + 0.5) / now.shape[1], (rows + 0.5) / now.shape[0])
            cells[up, across] = True
        return cells

    def thin_meshes_gone_by(self, later: Floats) -> Ints:
        """Return the cells round each mesh that has moved, and that the live picture may miss.

        Each row has a left, bottom, right and top.
        """
        if not len(self._slots):
            return np.zeros((0, 4), np.intp)
        has_moved = (later.take(self._slots, axis=1, mode="clip") != self._boxes).any(axis=0)
        places = self._projected(self._boxes[:, has_moved][_CORNERS])[:2]
        low, high = places.min(axis=1), places.max(axis=1)
        is_thin = ((high - low).T * self._frame.main.size < _THIN).any(axis=1)
        low, high = (np.array(self._cells_at(*it[:, is_thin])) for it in (low, high))
        return np.unique(np.vstack([low, high + 1]).T, axis=0)

    def _projected(self, points: Floats) -> Floats:
        """Return where (3, ...) points are in the main view, from 0 to 1. Behind it that is NaN."""
        matrix = self._frame.main.camera.clip_from_world
        with np.errstate(all="ignore"):  # a box may be endless
            clip = (np.tensordot(matrix[:, :3], points, 1).T + matrix[:, 3]).T
            return np.asarray(0.5 + 0.5 * clip[:3] / np.where(clip[3] > 0, clip[3], np.nan))

    def _cells_at(self, across: Floats, up: Floats) -> tuple[Ints, Ints]:
        """Return the columns and rows of places that run from 0 to 1 over the main view."""
        (left, bottom, width, height), size = self._frame.main.viewport, self._frame.size
        columns = (left + across * width) * self.shape[1] / size[0]
        rows = (bottom + up * height) * self.shape[0] / size[1]
        return (
            columns.clip(0, self.shape[1] - 1).astype(np.intp),
            rows.clip(0, self.shape[0] - 1).astype(np.intp),
        )


def _in_cells(samples: Mask) -> Mask:
    """Return the cells in which any channel of any sample is set."""
    anywhere = samples[0] | samples[1] | samples[2]
    rows = anywhere[::2] | anywhere[1::2]
    return np.asarray(rows[:, ::2] | rows[:, 1::2])


def sampled(picture: Pixels, cells: tuple[int, int]) -> NDArray[np.uint8]:
    """Return four pixels of each cell, with the shape (3, rows, columns)."""
    rows, columns = (
        (2 * np.arange(2 * count) + 1) * side // (4 * count)
        for count, side in zip(cells, picture.shape, strict=False)
    )
    pixels = picture.view(np.uint32)[..., 0].take(rows, axis=0).take(columns, axis=1)
    return np.ascontiguousarray(np.moveaxis(pixels[..., None].view(np.uint8), 2, 0)[:3])
