"""Chooses the cascades of each sun for each camera, and keeps them while they would be the same."""

import math
from typing import NamedTuple

import numpy as np
from pyglm import glm

from engine.components.light import DIRECTIONAL
from engine.extract.instance_transforms import InstanceTransforms
from engine.lighting import cascades
from engine.lighting.cascades import Cascade, CascadeSplits, SplitLadder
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

    def __init__(self, transforms: InstanceTransforms, viewer: Viewer) -> None:
        """Serve that viewer for as long as it keeps its lens and its quality."""
        self.made_for = lens, quality = viewer.camera.lens, viewer.quality
        self._transforms = transforms
        self._ladder = SplitLadder(lens, quality.cascade_ratio, quality.fine_foreground)
        # These stay as they are when only the casters' box changes.
        self._split: tuple[object, tuple[float, float, float], list[Cascade]] | None = None
        self._last: tuple[object, SunMaps] | None = None

    def choose(self, suns: list[Sun], viewer: Viewer) -> SunMaps:
        """Return the maps. A camera's pose changes only their number, unless it is orthographic."""
        camera, quality, transforms = viewer.camera, viewer.quality, self._transforms
        rung_at = self._ladder.rung_at
        rungs = transforms.clearance(viewer.key, camera.eye, rung_at), rung_at(viewer.farthest)
        # With no slack, there is no map of the whole scene, whose size would be a guess.
        slack = 0 if len(transforms.displaced_casters) else quality.cascade_slack
        inputs = suns, rungs, transforms.caster_box, slack
        if self._last and self._last[0] == inputs and not camera.is_orthographic:
            return self._last[1]
        if not self._split or self._split[0] != rungs or camera.is_orthographic:
            splits = self._ladder.splits(*rungs, quality.most_cascades)
            self._split = rungs, splits.for_shaders, self._spheres(splits, viewer)
        (_, for_shaders, spheres), maps = self._split, []
        for _, basis, softness, only_map in suns:
            fitting = transforms.caster_box, softness * quality.effects, slack
            maps.append(
                [only_map]
                if only_map
                else cascades.fit(spheres, basis, *fitting, quality.cascade_strides)
            )
        shapes = [[it[:2] for it in of_sun] for of_sun in maps]
        self._last = inputs, SunMaps(for_shaders, maps, shapes)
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
