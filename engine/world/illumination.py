"""Works out on the CPU how much of each light reaches a point, by the formula of docs/lights.md."""

import math
from dataclasses import dataclass

import numpy as np

from engine.components import LightComponent, ShadowCaster
from engine.components.light import DIRECTIONAL, SPOT
from engine.components.record import table_of
from engine.core.limits import LARGEST
from engine.lighting import lights as light_arrays
from engine.lighting import packing
from engine.maths.arrays import Floats, Ints, Mask, Records, unit
from engine.maths.color import to_working_space
from engine.resources.texture_map import Sampling, binding_numbered
from engine.world.mesh_raycaster import MeshRaycaster
from engine.world.scene import Scene
from engine.world.shadow_exclusions import shadow_exclusions

_LUMINANCE = np.array([0.2126, 0.7152, 0.0722])


@dataclass(frozen=True)
class Illumination:
    """An Illumination says how brightly a point is lit. `App.light_at` returns one."""

    level: float
    """The brightness that a white surface would show if it faced each light, summed.

    A white light of intensity 1 gives 1 before its falloff. Glass in the way takes its share.
    Ambient light is left out.
    """
    lights: dict[int, float]
    """Each light's part of `level`, by the light's entity, brightest first."""
    blocked: dict[int, int]
    """For each light that would add to `level` but is in shadow, the entity in its way."""


@dataclass(frozen=True)
class LightSamples:
    """Holds the terms of the lighting formula at one point, with an element for each light."""

    lights: Records
    to_light: Floats  # unit vectors
    strength: Floats
    falloff: Floats
    cone: Floats  # with the cookie
    shadow: Floats  # the share that is left by the meshes in the way
    blockers: dict[int, int]  # by the light's index: the entity that leaves none of it
    filters: dict[int, int]  # or else the see-through entity that takes most of it

    @property
    def unshadowed(self) -> Floats:
        return self.strength * self.falloff * self.cone

    def total(self) -> Illumination:
        """Return the sum of the lights, less their shadows."""
        entities, levels = self.lights["entity"].tolist(), self.unshadowed * self.shadow
        order = np.argsort(-levels, kind="stable")[: np.count_nonzero(levels)].tolist()
        return Illumination(
            float(levels.sum()),
            {entities[index]: float(levels[index]) for index in order},
            {entities[index]: blocker for index, blocker in self.blockers.items()},
        )


def within_range(scene: Scene, point: Floats) -> Ints:
    """Return the slots of the lights whose `range` reaches the point."""
    slots = scene.slots_with(LightComponent)
    rows, columns = scene.rows(LightComponent)[slots], table_of(LightComponent).columns
    is_past = np.linalg.norm(scene.matrices[slots, :, 3] - point, axis=1) >= columns["range"][rows]
    return np.asarray(slots[~is_past | (columns["kind"][rows] == DIRECTIONAL)])


def sample_lights(
    scene: Scene,
    raycaster: MeshRaycaster,
    point: Floats,
    casters: Mask,
    slots: Ints,
    *,
    linear: bool,
) -> LightSamples:
    """Return the formula's terms at a point in the world, for the lights in `slots`.

    `casters` marks the slots whose meshes may block a light. With `linear`, colours are converted
    from sRGB, as in the HDR pipeline.
    """
    lights = light_arrays.gather(scene.values(LightComponent, slots), linear=linear)
    lights["slot"], lights["entity"] = slots, scene.entities[slots]
    lights = light_arrays.placed(lights, scene.matrices[slots], point, turned=True)
    is_sun, back = lights["kind"] == DIRECTIONAL, lights["basis"][:, :, 2]
    distances = np.linalg.norm(lights["position"], axis=1)
    to_light = np.where(is_sun[:, None], back, unit(lights["position"], (0, 1, 0)))

    divisor = (lights["attenuation"] * distances[:, None] ** (0, 1, 2)).sum(axis=1)
    edge = np.nan_to_num(distances / lights["range"]).clip(max=1)
    falloff = (1 - edge**4) / divisor.clip(min=1e-12) * (distances < lights["reach"])
    records = packing.shader_records(lights)
    inside = np.einsum("ij,ij->i", to_light, back) - records["cos_outer"]
    cone = (inside * records["cone_sharpness"]).clip(0, 1) ** lights["cone_exponent"]
    for index in np.flatnonzero(cone * lights["cookie"] * (lights["kind"] == SPOT)).tolist():
        cone[index] *= _cookie_factor(lights[index], records["cookie_scale"][index], linear)

    brightness = lights["radiance"] * lights["diffuse"] * _LUMINANCE
    terms = brightness.sum(axis=1), np.where(is_sun, 1, falloff), cone, np.ones(len(lights))
    samples = LightSamples(lights, to_light, *terms, {}, {})
    is_shadowed = scene.rows(ShadowCaster)[slots] > 0
    for index in np.flatnonzero(samples.unshadowed * is_shadowed).tolist():
        length = _distance_past(raycaster.bounds(), point) if is_sun[index] else distances[index]
        blocking = casters.copy()
        blocking[shadow_exclusions(scene, int(slots[index]))] = False
        if crossed := raycaster.crossings(point, to_light[index] * length, blocking, linear=linear):
            shares = np.array([it.transmittance for it in crossed])
            weights = brightness[index] / brightness[index].sum()
            samples.shadow[index] = shares.prod(axis=0) @ weights
            culprits = samples.filters if samples.shadow[index] else samples.blockers
            culprits[index] = int(scene.entities[crossed[(shares @ weights).argmin()].slot])
    return samples


def _cookie_factor(light: np.void, scale: float, linear: bool) -> float:
    """Return the fraction of a spot light that its cookie lets through towards the origin."""
    right, up, back = -light["position"] @ light["basis"]
    scale /= max(-back, 1e-9)
    cookie = binding_numbered(light["cookie"])._replace(sampling=Sampling(("clamp", "clamp")))
    *color, alpha = cookie.texel(0.5 + right * scale, 0.5 - up * scale)
    return float(to_working_space(color, linear=linear) @ _LUMINANCE * alpha)


def _distance_past(bounds: Floats, point: Floats) -> float:
    """Return a distance from the point that is past every mesh."""
    return min(math.hypot(*np.abs(bounds.reshape(2, 3) - point).max(axis=0)) + 1, LARGEST)
