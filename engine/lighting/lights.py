"""Holds the scene's lights as one array, and works out how far each reaches."""

from functools import cached_property

import numpy as np
from pyglm import glm

from engine.components import LightComponent, ShadowCaster
from engine.components.light import DIRECTIONAL, POINT, SPOT
from engine.components.record import fields_of
from engine.components.table import Columns
from engine.maths import geometry
from engine.maths.arrays import Floats, Ints, Mask, Records, copied
from engine.maths.color import to_working_space
from engine.maths.leeway import Sphere

# A light's own fields, its ShadowCaster's, and what follows from its transform.
LIGHT = np.dtype(
    [
        *(
            (name, field.dtype)
            for kind in (LightComponent, ShadowCaster)
            for name, field in fields_of(kind).items()
        ),
        ("entity", np.int64),
        ("slot", np.intp),
        ("shadowed", np.bool_),
        ("position", np.float64, 3),
        ("basis", np.float64, (3, 3)),
        ("radiance", np.float64, 3),  # colour times intensity, in the pipeline's space
        ("reach", np.float64),  # beyond this distance it adds nothing that can be seen
        ("spread", np.float64),  # nor beyond this angle from its axis, in radians
    ],
    align=True,
)

WIDEST_SUN = 45  # degrees of `size`: a shadow is then as blurred as it is long
_FEW_LIGHTS = 32  # up to here, it is quicker to take them all for cones than to pick those out

# Half a step of an eight-bit picture. sRGB stretches the darkest values 12.92 times.
_FAINTEST = {False: 0.5 / 255, True: 0.5 / 255 / 12.92}
# A glossy PBR highlight can be brighter than a white diffuse surface; Phong's never is.
_HIGHLIGHT_ALLOWANCE = {False: 1, True: 16}


def gather(fields: Columns, *, linear: bool) -> Records:
    """Return `LIGHT` records from the fields of the lights' components.

    The caller fills in `entity`, `slot` and `shadowed`, and `placed` fills in the transforms.
    """
    lights = np.zeros(len(fields["kind"]), LIGHT)
    for name, column in fields.items():
        lights[name] = column
    strength = fields["intensity"] * fields["enabled"]
    lights["radiance"] = to_working_space(fields["color"], linear=linear) * strength[:, None]

    summed_terms = fields["ambient"] + fields["diffuse"]
    summed_terms += _HIGHLIGHT_ALLOWANCE[linear] * fields["specular"]
    peak = (lights["radiance"] * summed_terms).max(axis=1)
    # The lights that are cut off share the allowance, or their missing tails would add up.
    unranged = np.count_nonzero(np.isnan(fields["range"]) & (fields["kind"] != DIRECTIONAL))
    fade = distance_of_divisor(fields["attenuation"], peak * unranged / _FAINTEST[linear])
    reach = np.where(np.isnan(fields["range"]), fade, fields["range"])
    lights["reach"] = np.where(fields["kind"] == DIRECTIONAL, geometry.FAR_AWAY, reach) * (peak > 0)
    # The ambient share is not confined to a spot's cone.
    is_cone = (fields["kind"] == SPOT) & ~fields["ambient"].any(axis=1)
    lights["spread"] = np.where(is_cone, np.radians(fields["outer_angle"]), np.pi)
    return lights


def placed(lights: Records, matrices: Floats, origin: Floats, *, turned: bool) -> Records:
    """Return a copy of the lights at the positions of their world matrices, less `origin`.

    Their bases are worked out again only if `turned`.
    """
    lights = copied(lights)
    lights["position"] = matrices[:, :, 3] - origin
    if turned:
        # Only a spot's roll matters. Turning another light in place must not turn its shadow maps.
        kind = lights["kind"][:, None]
        lights["basis"] = geometry.basis_facing(
            np.where(kind == POINT, (0, 0, 1), matrices[:, :, 2]),
            np.where(kind == SPOT, matrices[:, :, 1], (0, 1, 0)),
        )
    return lights


def distance_of_divisor(attenuation: Floats, divisor: Floats) -> Floats:
    """Return the distance d at which Kc + Kl d + Kq d^2 grows to `divisor`."""
    constant, linear, quadratic = attenuation.T
    rise = np.maximum(divisor - constant, 0)
    # This form of the quadratic formula holds when Kq is 0.
    below = linear + np.sqrt(linear**2 + 4 * quadratic * rise)
    return np.asarray(2 * rise / np.maximum(below, 2 * rise / geometry.FAR_AWAY + 1e-300))


def useful_radius(lights: Records, dimming: float) -> Floats:
    """Return how far each local light goes before it is `dimming` times fainter than at 1 m."""
    at_one_metre = lights["attenuation"].sum(axis=1)
    fade = distance_of_divisor(lights["attenuation"], at_one_metre * dimming)
    return np.asarray(np.fmin(fade, lights["range"]))


class LitVolumes:
    """Holds the sphere or the cone that each of some local lights reaches."""

    def __init__(self, lights: Records) -> None:
        self._points = np.ones((4, len(lights)), np.float32)
        self._points[:3] = lights["position"].T
        self._reach = lights["reach"].astype(np.float32)
        cones: Ints = (lights["spread"] < np.pi).nonzero()[0]
        self._has_cones = len(cones) > 0
        self._cones = slice(None) if len(lights) <= max(_FEW_LIGHTS, len(cones)) else cones
        if self._has_cones:
            spread = lights["spread"][self._cones]
            self._cos, self._sin = np.array([np.cos(spread), np.sin(spread)], np.float32)
            self._axes = -lights["basis"][self._cones, :, 2].T.astype(np.float32)

    @cached_property
    def bounds(self) -> Sphere:
        """A sphere that holds each light, and all of each cone. A lit sphere may reach past it."""
        places, lengths = self._points[:3].astype(float), np.zeros(len(self._reach))
        if self._has_cones:
            lengths[self._cones] = self._reach[self._cones] * (self._cos > -1)
        centre = (places.min(axis=1) + places.max(axis=1)) / 2
        distances = np.linalg.norm(places - centre[:, None], axis=0)
        return Sphere(glm.dvec3(*centre.tolist()), float((distances + lengths).max()))

    @cached_property
    def least_reach(self) -> float:
        """The distance that the faintest light goes."""
        return float(self._reach.min())

    def depths_within(self, planes: Floats) -> Floats:
        """Return how far each light shines past all the planes: less than 0 if it falls short."""
        planes = planes.astype(np.float32)
        heights = planes @ self._points
        depths = heights + self._reach
        if self._has_cones:
            depths[:, self._cones] = heights[:, self._cones] + self._cone_extents(planes)[0]
        return np.asarray(np.minimum.reduce(depths))

    def sides_reached(self, planes: Floats, margin: float) -> tuple[Mask, Mask]:
        """Return whether each light shines in front of each plane, and whether behind it.

        Both arrays have the shape (planes, lights). The lights go `margin` metres further.
        """
        planes = planes.astype(np.float32)
        heights = planes @ self._points
        if self._has_cones and isinstance(self._cones, slice):
            return _sides(heights, *self._cone_extents(planes), margin)
        in_front, behind = _sides(heights, self._reach, self._reach, margin)
        if self._has_cones:
            sides = _sides(heights[:, self._cones], *self._cone_extents(planes), margin)
            in_front[:, self._cones], behind[:, self._cones] = sides
        return in_front, behind

    def _cone_extents(self, planes: Floats) -> tuple[Floats, Floats]:
        """Return how far each cone goes along each plane's normal, and against it."""
        # A cone's furthest point along a direction lies on its ray that is nearest to that.
        cosines, reach = planes[:, :3] @ self._axes, self._reach[self._cones]
        along = cosines * self._cos
        sideways = np.sqrt(np.maximum(1 - cosines * cosines, 0)) * self._sin
        forwards = np.maximum(sideways + along, cosines > self._cos)
        backwards = np.maximum(sideways - along, cosines < -self._cos)
        return reach * forwards, reach * backwards


def _sides(heights: Floats, ahead: Floats, behind: Floats, margin: float) -> tuple[Mask, Mask]:
    return heights >= -margin - ahead, heights <= margin + behind
