"""Describes shadow views. A view is one shadow map of one light: its frustum and projection."""

from typing import Any

import numpy as np

from engine.components.light import SPOT
from engine.core import shader_layout
from engine.maths import geometry
from engine.maths.arrays import Floats, Ints, Records

# A map stays valid while these do, and nothing inside it changes. `ShadowMap` has the same fields.
SHAPE: list[tuple[Any, ...]] = [
    ("position", np.float64, 3),
    ("basis", np.float64, (3, 3)),
    ("perspective", np.bool_),
    ("half_width", np.float64),  # in metres; at distance 1 in perspective
    ("limit", np.float64),  # casters further ahead than this are left out
    ("working_depth", np.float64),  # the depth over which precision matters
    ("automatic_bias", np.bool_),
    ("holds_all", np.bool_),  # it was fitted round every caster of the scene
    ("corner", np.int64, 2),
    ("size", np.int64),
    ("tint_corner", np.int64, 2),  # of a second tile, for what see-through casters let through
    ("tint_size", np.int64),  # 0 if it has none
]
VIEW = np.dtype(
    [
        *SHAPE,
        ("key", np.int64),  # the same from frame to frame
        ("entity", np.int64),
        ("light", np.intp),
        ("stale", np.bool_),
        # The rest is set when it is drawn, since its depth range is fitted to its casters.
        ("near", np.float64),
        ("far", np.float64),
        ("tile", shader_layout.TILE),  # all but its `shift` and `depth_map` follow from the SHAPE
    ],
    align=True,
)

LARGEST_TINT_TILE = 2048
_SHAPE_WORDS = np.dtype(SHAPE, align=True).itemsize // 8
_BORDER = 4  # texels round a perspective view that only the filter and the bias reach
_WIDEST_SINGLE_VIEW = 55  # degrees; past this, one map spends its texels on the rim

# Each face's basis in the light's own space. shadow_maps.glsl picks among them in this order, and
# the last, which looks backwards, is the one that a wide spot does without.
CUBE_FACES = np.array(
    [
        [(1, 0, 0), (0, 1, 0), (0, 0, 1)],
        [(0, 0, 1), (0, 1, 0), (-1, 0, 0)],
        [(0, 0, -1), (0, 1, 0), (1, 0, 0)],
        [(1, 0, 0), (0, 0, 1), (0, -1, 0)],
        [(1, 0, 0), (0, 0, -1), (0, 1, 0)],
        [(-1, 0, 0), (0, 1, 0), (0, 0, -1)],
    ],
    np.float64,
).transpose(0, 2, 1)


def shapes(views: Records) -> Ints:
    """Return each view's SHAPE fields as a row of integers, for testing whether they changed."""
    words = views.view(np.int64).reshape(len(views), VIEW.itemsize // 8)
    return words[:, :_SHAPE_WORDS]


def face_counts(lights: Records) -> Ints:
    """Return how many views each local light needs."""
    spot_faces = np.where(lights["outer_angle"] > _WIDEST_SINGLE_VIEW, 5, 1)
    return np.where(lights["kind"] == SPOT, spot_faces, 6)


def aim_faces(views: Records, lights: Records, faces: Ints) -> None:
    """Point each view through one face of its light. `lights` has one row a view."""
    views["perspective"] = True
    views["position"] = lights["position"]
    views["basis"] = lights["basis"] @ CUBE_FACES[faces]
    half_angle = np.where(face_counts(lights) == 1, lights["outer_angle"].clip(min=0.1), 45)
    widening = views["size"] / (views["size"] - 2 * _BORDER)
    views["half_width"] = np.tan(np.radians(half_angle)) * widening
    views["limit"] = np.fmin(np.fmin(lights["range"], lights["extent"]), geometry.FAR_AWAY)


def planes(views: Records) -> Floats:
    """Return five culling planes for each view: four sides and the far end.

    There is no near plane, since casters behind a sun's view still shade it.
    """
    local = np.zeros((len(views), 5, 4))
    local[:, :4, :2] = (1, 0), (-1, 0), (0, 1), (0, -1)
    local[:, :4, 2] = -(views["half_width"] * views["perspective"])[:, None]
    local[:, :4, 3] = (views["half_width"] * ~views["perspective"])[:, None]
    local[:, 4, 2], local[:, 4, 3] = 1, views["limit"]
    return geometry.transform_planes(local, views["position"], views["basis"])


def local_light_boxes(views: Records) -> Floats:
    """Return a box round all that each perspective view can see, as its low and high corners."""
    basis, depth = views["basis"], views["limit"][:, None]
    middle = -basis[:, :, 2] * depth
    spread = np.abs(basis[:, :, :2]).sum(axis=2) * views["half_width"][:, None] * depth
    offsets = np.hstack([np.minimum(middle - spread, 0), np.maximum(middle + spread, 0)])
    return np.asarray(np.tile(views["position"], 2) + offsets)


def describe_tiles(views: Records) -> None:
    """Fill in the parts of each view's tile that follow from its SHAPE."""
    tiles, half_size = views["tile"], views["size"] / 2
    tiles["centre"] = views["corner"] + half_size[:, None]
    tiles["half_size"] = half_size
    tiles["tint_corner"], tiles["tint_side"] = views["tint_corner"], views["tint_size"] // 2
    tiles["zoom"] = half_size / views["half_width"]


def tile_records(views: Records) -> Records:
    """Return the `shader_layout.TILE` records with which shaders find the views in the atlas."""
    return np.frombuffer(views["tile"].tobytes(), shader_layout.TILE)
