"""Shorthand for putting a level together."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import esper
import numpy as np
from pyglm import glm

from engine import LightComponent, Material, Mesh, MeshRef, ShadowCaster, Transform

Point = Sequence[float]
Span = tuple[float, float]
Opening = tuple[Span, Span]  # along the wall, and upwards

ASSETS = Path(__file__).parents[2] / "assets"
KNEE, HEAD = 0.3, 1.8  # the player is stopped by whatever lies between these heights


class Builder:
    """Makes entities, and notes what blocks the player and what moves."""

    def __init__(self) -> None:
        self.footprints: list[tuple[float, float, float, float]] = []  # west, north, east, south
        self.animations: list[Callable[[float], None]] = []  # each is called with the time
        self.indoor_animations: list[Callable[[float], None]] = []
        self.iron = Material(color="#33363b", roughness=0.45)
        self.timber = Material(color="#b8a48c", color_map=ASSETS / "floorboards.jpg", uv_scale=0.6)
        self._crate = Material(
            "phong",
            color_map=ASSETS / "crate.jpg",
            specular_map=ASSETS / "crate_specular.jpg",
            shininess=48,
        )

    def block(self, x: Span, y: Span, z: Span, material: Material) -> None:
        """A box whose texture is laid on by the metre, and so runs on into its neighbours."""
        low, high = np.array([x, y, z]).T
        centre = (low + high) / 2
        mesh = MeshRef(_box(high - low, centre))
        esper.create_entity(Transform(centre), mesh, material, ShadowCaster())
        self._note_footprint(centre.tolist(), (high - low).tolist())

    def wall(self, x: Span, y: Span, z: Span, material: Material, *openings: Opening) -> None:
        """A block with doors and windows through its thin side."""
        runs_east = x[1] - x[0] > z[1] - z[0]
        start, end = x if runs_east else z
        pieces = []
        for (left, right), (sill, lintel) in sorted(openings):
            pieces += [((start, left), y), ((left, right), (y[0], sill))]
            pieces += [((left, right), (lintel, y[1]))]
            start = right
        for along, height in [*pieces, ((start, end), y)]:
            if height[0] < height[1]:
                self.block(along if runs_east else x, height, z if runs_east else along, material)

    def shape(
        self,
        mesh: str,
        position: Point,
        scale: Point | float,
        material: Material,
        rotation: Iterable[float] = (1, 0, 0, 0),
        parent: int | None = None,
    ) -> int:
        """A primitive that casts a shadow."""
        transform = Transform(position, rotation, scale, parent)
        if parent is None:
            turn = np.array(glm.mat3_cast(transform.rotation))
            self._note_footprint(position, (np.abs(turn) @ transform.scale).tolist())
        return esper.create_entity(transform, MeshRef(mesh), material, ShadowCaster())

    def crate(self, x: float, z: float, side: float, turn: float = 0, base: float = 0) -> None:
        self.shape("cube", (x, base + side / 2, z), side, self._crate, turned(turn))

    def barrel(self, x: float, z: float) -> None:
        self.shape("cylinder", (x, 0.47, z), (0.66, 0.94, 0.66), self.timber)
        for height in (0.14, 0.47, 0.8):
            self.shape("cylinder", (x, height, z), (0.68, 0.05, 0.68), self.iron)

    def bulb(
        self, position: Point, diameter: float, light: LightComponent, parent: int | None = None
    ) -> int:
        """A light that can be seen."""
        glow = Material("unlit", color=light.color, emissive=light.color, emissive_strength=5)
        transform = Transform(position, scale=diameter, parent=parent)
        return esper.create_entity(transform, MeshRef("sphere"), glow, light)

    def _note_footprint(self, centre: Point, size: Point) -> None:
        (x, y, z), (width, height, depth) = centre, size
        if y + height / 2 > KNEE and y - height / 2 < HEAD:
            self.footprints.append((x - width / 2, z - depth / 2, x + width / 2, z + depth / 2))


def turned(degrees: float, axis: Point = (0, 1, 0)) -> glm.quat:
    return glm.angleAxis(glm.radians(degrees), glm.normalize(glm.vec3(*axis)))


def aimed(position: Point, target: Point) -> Transform:
    transform = Transform(position)
    transform.look_at(target)
    return transform


def _box(size: Point, centre: Point) -> Mesh:
    positions, uvs = [], []
    for axis, sign in itertools.product(range(3), (1, -1)):
        normal = sign * np.eye(3)[axis]
        up = np.eye(3)[2 if axis == 1 else 1]
        right = np.cross(up, normal)
        for across, upward in ((-1, -1), (1, -1), (1, 1), (-1, -1), (1, 1), (-1, 1)):
            corner = (normal + across * right + upward * up) * size / 2
            positions.append(corner)
            uvs.append(((corner + centre) @ right, (corner + centre) @ -up))
    return Mesh(positions, uvs=uvs)
