"""Helpers that build the level from blocks, walls, bars and props."""

import itertools
import math
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from engine import App, Collider, Material, Mesh, RigidBody, Transform, turned
from harbour.palette import Palette
from harbour.solids import Span, ball, joined, lathed, slab

Point = Sequence[float]
Opening = tuple[Span, Span]  # its span along the wall, and its span in y


class Builder(Palette):
    """Spawns the level's shapes. Slabs are collected, and joined into one mesh by `finish`."""

    def __init__(self, app: App) -> None:
        super().__init__()
        self.app = app
        self.holder: int | None = None  # the parent of shapes that are given none
        self._slabs: dict[Material, list[Mesh]] = {}
        self.bead, self.ball = ball(sides=6), ball(sides=12)
        self.lampshade = lathed((0.001, 0.5), (0.5, -0.5), (0.49, -0.5), (0.001, 0.4), sides=16)
        self._hoop = lathed((0.295, 0.025), (0.315, 0), (0.295, -0.025), sides=16)

    def block(self, x: Span, y: Span, z: Span, material: Material) -> None:
        """Add a visible box with a collider."""
        self.slab(x, y[0], y[1], z, material)
        self.solid(x, y, z, ["wooden"] if material is self.timber else [])

    def slab(
        self, xs: ArrayLike, lows: ArrayLike, highs: ArrayLike, z: Span, material: Material
    ) -> None:
        """Add a `solids.slab` with no collider."""
        self._slabs.setdefault(material, []).append(slab(xs, lows, highs, z))

    def ground(self, x: Span, y: Span, z: Span, material: Material) -> None:
        """Add ground that is out of reach. It casts no shadow, so the moon's maps are finer."""
        self.app.spawn(slab(x, y[0], y[1], z), material, name="ground", shadow=False)
        self.solid(x, y, z)

    def finish(self, place: str) -> None:
        """Spawn the collected slabs as one mesh for each material, to save draw calls."""
        for material, slabs in self._slabs.items():
            self.app.spawn(joined(slabs), material, name=f"{place} structure")
        self._slabs = {}

    def wall(self, x: Span, y: Span, z: Span, material: Material, *openings: Opening) -> None:
        """Add a wall with doors and windows, which must all have the same height."""
        runs_east = x[1] - x[0] > z[1] - z[0]
        start, end = run = x if runs_east else z
        sill, lintel = openings[0][1]
        edges = [start, *itertools.chain(*sorted(along for along, _ in openings)), end]
        piers = [(along, (sill, lintel)) for along in zip(edges[::2], edges[1::2], strict=True)]
        for along, height in [(run, (y[0], sill)), (run, (lintel, y[1])), *piers]:
            if height[0] < height[1] and along[0] < along[1]:
                self.block(along if runs_east else x, height, z if runs_east else along, material)

    def barrier(self, x: Span, z: Span) -> None:
        """Add an invisible wall that is too tall to jump."""
        self.solid(x, (0, 12), z)

    def shape(
        self,
        mesh: str | Mesh,
        position: Point,
        scale: Point | float,
        *parts: object,
        rotation: Iterable[float] | None = None,
        parent: int | None = None,
        shadow: bool = True,
    ) -> int:
        """Spawn a mesh with these components, and return the entity."""
        return self.app.spawn(
            mesh,
            *parts,
            position=position,
            scale=scale,
            rotation=rotation,
            parent=parent or self.holder,
            shadow=shadow,
        )

    def bar(
        self, start: Point, end: Point, width: float, *parts: object, shadow: bool = True
    ) -> None:
        """Add a beam, a rail or a wire between two points. It is iron unless given a material."""
        middle = np.mean([start, end], axis=0).tolist()
        place = Transform(middle, scale=(width, width, math.dist(start, end)))
        self.app.spawn("cube", place, *(parts or [self.iron]), shadow=shadow, look_at=end)

    def stairs(self, x: Span, y: Span, z: Span, material: Material, thickness: float) -> None:
        """Add stairs from height y[0] at z[0] to height y[1] at z[1]."""
        count = round(abs(y[1] - y[0]) / 0.19)
        rise, run = (y[1] - y[0]) / count, (z[1] - z[0]) / count
        for step in range(count):
            top = y[0] + rise * (step + (rise > 0))
            edges = z[0] + run * step, z[0] + run * (step + 1)
            self.block(x, (top - thickness, top), (min(edges), max(edges)), material)

    def stack(self, x: float, z: float, *sides: float, base: float = 0, turn: float = 0) -> None:
        """Add a stack of fixed crates, with these side lengths from the bottom up."""
        for tier, side in enumerate(sides):
            spin = turned(turn + 13 * tier * (-1) ** tier)
            self.shape("cube", (x, base + side / 2, z), side, self.crate, Collider(), rotation=spin)
            base += side

    def loose_crate(self, x: float, z: float, side: float = 0.9, turn: float = 0) -> None:
        """Add a crate that the player can push and pull."""
        place = Transform((x, side / 2, z), turned(turn), side)
        body = RigidBody(upright=True)
        self.app.spawn("cube", self.crate, place, body, tags=["crate", "wooden"])

    def barrel(self, x: float, z: float, material: Material, base: float = 0) -> None:
        self.shape("cylinder", (x, base + 0.45, z), (0.6, 0.9, 0.6), material, Collider())
        for height in (0.3, 0.6):
            self.shape(self._hoop, (x, base + height, z), 1, self.iron, shadow=False)

    def solid(self, x: Span, y: Span, z: Span, tags: Iterable[str] = ()) -> None:
        """Add an invisible box collider."""
        low, high = np.array([x, y, z]).T
        self.app.spawn(Collider("box", size=high - low), position=(low + high) / 2, tags=tags)
