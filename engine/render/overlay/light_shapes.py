"""Builds the overlay's lines for each light: its position, cone, range and shadow frusta."""

import numpy as np

from engine.components.light import DIRECTIONAL, POINT, SPOT
from engine.lighting.lights import useful_radius
from engine.maths.arrays import Floats, Records

_TURN = np.linspace(0, 2 * np.pi, 49)
_RING = np.column_stack([np.cos(_TURN), np.sin(_TURN), np.zeros_like(_TURN)])
_CIRCLE = _RING.repeat(2, axis=0)[1:-1]  # like every shape here, the two ends of each line
_SPHERE = np.vstack([np.roll(_CIRCLE, shift, axis=1) for shift in range(3)])
_SPOKES = np.stack([np.zeros((4, 3)), _RING[:-1:12]], axis=1).reshape(-1, 3)
_CONE = np.vstack([_CIRCLE, _SPOKES])
_STAR = np.stack([-np.eye(3), np.eye(3)], axis=1).reshape(-1, 3)
_ARROW = np.array(
    [(0, 0, 0), (0, 0, -1), (0, 0, -1), (0.1, 0, -0.8), (0, 0, -1), (-0.1, 0, -0.8)], np.float64
)
_CORNERS = np.array([(x, y, z) for z in (0, 1) for y in (-1, 1) for x in (-1, 1)], np.float64)
_BOX = _CORNERS[[n for a in range(8) for bit in (1, 2, 4) if not a & bit for n in (a, a | bit)]]
_FRUSTUM_COLOR = (0.4, 0.8, 1.0, 0.35)


def light_lines(lights: Records, views: Records) -> Floats:
    """Return the lines as rows of x, y, z, red, green, blue and alpha, two rows to a line."""
    points, spots, suns = (lights[lights["kind"] == kind] for kind in (POINT, SPOT, DIRECTIONAL))
    return np.vstack(
        [
            _transformed(_STAR * 0.15, lights, _tint(lights, 1)),
            _transformed(_ARROW * 2, suns, _tint(suns, 1)),
            _transformed(_SPHERE * _range(points), points, _tint(points, 0.7)),
            _transformed(_cone(spots, spots["outer_angle"]), spots, _tint(spots, 0.9)),
            _transformed(_cone(spots, spots["inner_angle"]), spots, _tint(spots, 0.35)),
            _transformed(_frusta(views), views, np.tile(_FRUSTUM_COLOR, (len(views), 1))),
        ]
    )


def _range(lights: Records) -> Floats:
    """Return each range, or with none the distance at which the light is 1/16 as strong."""
    faded = useful_radius(lights, dimming=16).clip(max=1e4)
    return np.where(np.isnan(lights["range"]), faded, lights["range"])[:, None, None]


def _cone(spots: Records, degrees: Floats) -> Floats:
    angle = np.radians(np.minimum(degrees, spots["outer_angle"]))[:, None, None]
    on_rim = _CONE.any(axis=1, keepdims=True)
    return np.asarray((_CONE * np.sin(angle) - on_rim * np.cos(angle) * (0, 0, 1)) * _range(spots))


def _frusta(views: Records) -> Floats:
    near, far = views["near"][:, None], views["far"][:, None]
    depth = near + (far - near) * _BOX[:, 2]
    width = views["half_width"][:, None] * np.where(views["perspective"][:, None], depth, 1)
    return np.dstack([_BOX[:, 0] * width, _BOX[:, 1] * width, -depth])


def _tint(lights: Records, alpha: float) -> Floats:
    return np.column_stack([lights["color"], np.full(len(lights), alpha)])


def _transformed(shape: Floats, owners: Records, colors: Floats) -> Floats:
    points = shape @ owners["basis"].transpose(0, 2, 1) + owners["position"][:, None]
    return np.hstack([points.reshape(-1, 3), colors.repeat(points.shape[1], axis=0)])
