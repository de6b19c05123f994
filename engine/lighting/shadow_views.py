"""Describes shadow views. A view is one shadow map of one light: its frustum and projection."""

from typing import Any

import numpy as np

from engine.components.light import SPOT
from engine.core import shader_layout
from engine.maths import geometry
from engine.maths.arrays import Floats, Ints, Mask, Records

# A map stays valid while these do, and nothing inside it changes.
SHAPE: list[tuple[Any, ...]] = [
    ("position", np.float64, 3),
    ("basis", np.float64, (3, 3)),
    ("perspective", np.bool_),
    ("half_width", np.float64),  # in metres; at distance 1 in perspective
    ("limit", np.float64),  # casters further ahead than this are left out
    ("working_depth", np.float64),  # the depth over which precision matters
    ("automatic_bias", np.bool_),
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
        ("near", np.float64),  # fitted to its casters when it is drawn
        ("far", np.float64),
    ],
    align=True,
)

LARGEST_TINT_TILE = 2048
_SHAPE_WORDS = np.dtype(SHAPE, align=True).itemsize // 8
_BORDER = 4  # texels round a perspective view that only the filter and the bias reach
_WIDEST_SINGLE_VIEW = 55  # degrees; past this, one map spends its texels on the rim
# The nearest plane as a share of the working depth: one step of a 24-bit depth is then under a
# quarter of a texel at the far end.
_NEAREST_SHARE = 1 / 4096
_DEEPEST_UNKNOWN = 256  # metres of working depth, for a light that never dims and unknown casters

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


def depth_ranges(views: Records, casters: Floats, counts: Ints) -> tuple[Floats, Floats]:
    """Return the views' nears and fars, fitted to their casters' boxes, of which each has `counts`.

    Depth is clamped, so what is nearer still blocks the light. Both are rounded outwards, so that
    most moves of a caster leave the rest of a map as it was.
    """
    ahead, is_local, has_casters = -views["basis"][:, :, 2], views["perspective"], counts > 0
    spans = geometry.spans_along(ahead, casters, counts)
    near, far = spans - np.einsum("ij,ij->i", ahead, views["position"])
    far, depth, step = (
        np.minimum(far, views["limit"]),
        views["working_depth"],
        views["half_width"] / 4,
    )
    floor = np.maximum(np.minimum(far, depth), 1e-6) * _NEAREST_SHARE
    local_near = _exact_near(views, 2 ** (np.floor(2 * np.log2(np.maximum(0.9 * near, floor))) / 2))
    near = np.minimum(np.maximum(near, far - depth), far)
    near = np.where(is_local, local_near, np.floor(near / step - 1 / 16) * step)
    far = np.where(is_local, np.maximum(far, 2 * near), np.ceil(far / step + 1 / 16) * step)
    return np.where(has_casters, near, 1), np.where(has_casters, far, 2)


def widest_depth_ranges(views: Records) -> tuple[Floats, Floats]:
    """Return the views' nears and fars for casters that may be anywhere."""
    is_local, limit, depth = views["perspective"], views["limit"], views["working_depth"]
    local_far = np.minimum(limit, depth).clip(1e-6, _DEEPEST_UNKNOWN)
    far = np.where(is_local, local_far, np.minimum(limit, depth / 2) + views["half_width"] / 64)
    return np.where(is_local, _exact_near(views, local_far * _NEAREST_SHARE), far - depth), far


def has_depth_range(views: Records, near: Floats, far: Floats) -> Mask:
    """Return which views store the same depths as they would with these nears and fars."""
    return np.asarray((views["near"] == near) & (views["perspective"] | (views["far"] == far)))


def _exact_near(views: Records, near: Floats) -> Floats:
    """Round perspective views' nears up, so that their matrices keep those exactly in 32 bits.

    A matrix's z and w differ by twice the near, and both hold the light's position. Far from the
    origin, the difference survives only if it is a whole number of their rounding steps.
    """
    step = np.spacing((np.abs(views["position"]).sum(axis=1) + near).astype(np.float32))
    return np.asarray(np.ceil(near / step) * step)


def clip_from_world(views: Records) -> Floats:
    """Return each view's 4x4 view-projection matrix."""
    near, far, is_local = views["near"], views["far"], views["perspective"]
    matrices = np.empty((len(views), 4, 4))
    matrices[:, :3, :3] = axes = views["basis"].swapaxes(1, 2)
    matrices[:, :3, 3] = -np.einsum("nij,nj->ni", axes, views["position"])
    matrices[:, :2] /= views["half_width"][:, None, None]
    matrices[:, 3] = matrices[:, 2] * np.where(is_local, -1, 0)[:, None]
    matrices[:, 3, 3] += ~is_local
    # In perspective there is no far plane: depth is 1 - near / distance.
    matrices[:, 2] *= np.where(is_local, -1, 2 / (near - far))[:, None]
    matrices[:, 2, 3] += np.where(is_local, -2 * near, (near + far) / (near - far))
    return matrices


def tile_records(views: Records) -> Records:
    """Return the `shader_layout.TILE` records with which shaders find the views in the atlas."""
    tiles = np.zeros(len(views), shader_layout.TILE)
    half_size, perspective = views["size"] / 2, views["perspective"][:, None]
    tiles["centre"] = views["corner"] + half_size[:, None]
    tiles["half_size"] = half_size
    tiles["tint_corner"], tiles["tint_side"] = views["tint_corner"], views["tint_size"] // 2
    tiles["zoom"] = half_size / views["half_width"]
    # Shaders measure from a local light itself, but from the origin for a sun.
    local = np.einsum("ni,nij->nj", views["position"], views["basis"])
    tiles["shift"] = local[:, :2] * ~perspective
    span = views["far"] - views["near"]
    tiles["depth_map"] = np.where(
        perspective,
        np.column_stack([-views["near"], np.ones(len(views))]),
        np.column_stack([1 / span, (local[:, 2] - views["near"]) / span]),
    )
    return tiles
