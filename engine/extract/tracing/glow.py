"""Makes the tables from which `sample_emitter` picks an instance, and then one of its polygons."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.extract.tracing.layout import CHOICE, Flag, Texels, as_texels
from engine.extract.tracing.map_store import MapStore
from engine.extract.tracing.mesh_blocks import MeshDetails
from engine.maths.arrays import Floats, Ints, Records
from engine.maths.bvh import OCTANTS

LUMINANCE = np.array([0.2126, 0.7152, 0.0722])
_MAP_SAMPLES = 1 << 12  # over all of a mesh's polygons, each of which gets at least one
_DARK_SHARE = 0.02  # of the mean: the samples may have missed a polygon's bright pixels


class GlowDetails(NamedTuple):
    """How much a mesh glows, for a luminance of 1."""

    # (3, 3): by axis of the mesh's block, the polygons that face most nearly along it. Each row is
    # their summed normals, made positive, with a length of their area times their maps' luminance.
    areas: Floats


def choices(weights: Floats, addresses: Ints) -> NDArray[np.void]:
    """Return the table that picks each address in proportion to its weight."""
    table = np.zeros(len(weights), CHOICE)
    edges = np.append(0, weights.cumsum() / weights.sum()).astype(np.float32)
    table["below"], table["probability"], table["address"] = edges[:-1], np.diff(edges), addresses
    return table


def glow_table(
    polygons: Records, mesh: MeshDetails, instance: np.void, stretch: Floats, maps: MapStore
) -> tuple[Texels, GlowDetails]:
    """Return the table of a mesh's polygons, by the light that each gives off.

    `stretch` is how much the instance enlarges an area that faces along each axis.
    """
    rows = polygons["rows"][:, :, :3].astype(np.float64)
    areas = polygons["far_corner"].sum(axis=1) / 2 / np.abs(np.linalg.det(rows))
    light = areas * _brightness(polygons, instance, maps, "emissive_map")
    if instance["shape"] & Flag.UNLIT:
        glow, color = instance["emission"] @ LUMINANCE, instance["color"] @ LUMINANCE
        shown = areas * _brightness(polygons, instance, maps, "color_map")
        light = (glow * light + color * shown) / (glow + color)
    facing = np.abs(rows[:, 2])
    by_axis = (facing * stretch).argmax(axis=1) == np.arange(3)[:, None]
    sizes = np.linalg.norm(facing * stretch, axis=1)
    sums = (by_axis * light) @ facing
    sums *= ((by_axis @ (light * sizes)) / (np.linalg.norm(sums * stretch, axis=1) + 1e-30))[
        :, None
    ]
    weights = sizes * (light + areas * (_DARK_SHARE * light.sum() / areas.sum() + 1e-12))
    addresses = OCTANTS * mesh.nodes + mesh.stride * np.arange(mesh.polygons)
    return as_texels(choices(weights, addresses)), GlowDetails(sums)


def _brightness(polygons: Records, instance: np.void, maps: MapStore, name: str) -> Floats:
    """Return the mean luminance of one of an instance's maps over each polygon."""
    record = instance[name]
    count = min(max(_MAP_SAMPLES // len(polygons), 1), 1024) if record["address"] else 1
    s, t = (0.5 + np.arange(count) * np.array([[0.7548777], [0.5698403]])) % 1  # the R2 sequence
    weights = np.stack([(1 - s) * (1 - t), s * (1 - t), s * t, (1 - s) * t])
    size = int(record["size"])
    u, v = (polygons["uvs"][:, size >> 20 & 1] @ weights).swapaxes(0, 1)
    at = (row[0] * u + row[1] * v + row[2] for row in (record["u"], record["v"]))
    return np.asarray((maps.colors_at(int(record["address"]), size, *at) @ LUMINANCE).mean(axis=1))
