"""Chooses the cascades of each sun for each camera, and keeps them while they would be the same."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
from pyglm import glm

from engine.components.light import DIRECTIONAL
from engine.extract.instance_transforms import InstanceTransforms
from engine.lighting import cascades
from engine.lighting.cascades import Cascade, CascadeSplits
from engine.lighting.lights import WIDEST_SUN
from engine.lighting.tile_sizes import Viewer
from engine.maths import geometry, glm_helpers
from engine.maths.arrays import Mask, Records


class Sun(NamedTuple):
    """Holds one directional light that casts shadows."""

    light: int  # its index among the lights
    basis: glm.dmat3x3
    softness: float  # the tangent of its size
    only_map: Cascade | None  # if its ShadowCaster has an `extent`


class SunMaps(NamedTuple):
    """Holds the maps of every sun for one camera."""

    splits: tuple[float, float, float]  # as `CascadeSplits.for_shaders`
    cascades: list[list[Cascade]]  # by sun
    shapes: list[list[tuple[int, float]]]  # the name and the half-width of each of those


def suns_among(lights: Records, wanted: Mask) -> list[Sun]:
    """Return the directional lights among those that are `wanted`."""
    suns = []
    for index in np.flatnonzero(wanted & (lights["kind"] == DIRECTIONAL)).tolist():
        sun, only_map = lights[index], None
        if not math.isnan(extent := float(sun["extent"])):
            centre = glm.dvec3(*sun["position"].tolist())
            only_map = Cascade(cascades.WHOLE_SCENE, extent / 2, centre=centre)
        softness = math.tan(math.radians(min(sun["size"], WIDEST_SUN)))
        suns.append(Sun(index, glm_helpers.from_array(sun["basis"]), softness, only_map))
    return suns


class SunMapChooser:
    """Chooses one camera's `SunMaps`."""

    def __init__(self, transforms: InstanceTransforms) -> None:
        self._transforms = transforms
        self._last: tuple[object, SunMaps] | None = None

    def choose(self, suns: list[Sun], viewer: Viewer) -> SunMaps:
        """Return the maps. A camera's pose changes only their number, unless it is orthographic."""
        camera, quality, transforms = viewer.camera, viewer.quality, self._transforms
        scheme = cascades.choose_split_scheme(
            camera.near, quality.cascade_ratio, quality.fine_foreground
        )
        first_split = partial(cascades.first_split, camera, scheme)
        first = transforms.clearance(viewer.key, camera.eye, first_split)
        splits = cascades.choose_cascade_splits(
            camera, scheme, first, viewer.farthest, quality.most_cascades
        )
        # With no slack, there is no map of the whole scene, whose size would be a guess.
        slack = 0 if len(transforms.displaced_casters) else quality.cascade_slack
        inputs = suns, splits, camera.lens, quality, transforms.caster_box, slack
        if self._last and self._last[0] == inputs and not camera.is_orthographic:
            return self._last[1]
        spheres, maps = self._spheres(splits, viewer), []
        for _, basis, softness, only_map in suns:
            fitting = transforms.caster_box, softness * quality.effects, slack
            maps.append(
                [only_map]
                if only_map
                else cascades.fit(spheres, basis, *fitting, quality.cascade_strides)
            )
        shapes = [[(it.name, it.half_width) for it in of_sun] for of_sun in maps]
        self._last = inputs, SunMaps(splits.for_shaders, maps, shapes)
        return self._last[1]

    def _spheres(self, splits: CascadeSplits, viewer: Viewer) -> list[Cascade]:
        camera, bounds = viewer.camera, self._transforms.bounds
        if not camera.is_orthographic:
            return cascades.cascades_around(splits, camera.tan_corner)
        assert bounds is not None
        if viewer.also_covered is not None:
            bounds = geometry.enclosing_box(np.column_stack([bounds, viewer.also_covered]))
        if len(self._transforms.displaced):  # one map cannot reach further, and stay sharp
            bounds = bounds + np.repeat([[-1], [1]], 3, axis=0) * camera.half_y
        return [cascades.around_box_view(camera, bounds)]
