"""What a glTF node may have besides a mesh: a place, a light and a camera."""

import math

import numpy as np
from pyglm import glm

from engine.components import Camera, LightComponent, Transform
from engine.core.limits import LARGEST
from engine.loaders.gltf import schema
from engine.maths import glm_helpers
from engine.maths.arrays import Floats
from engine.maths.color import encoded

_ENDLESS = 1e6  # near planes: as far as a 24-bit depth is of any use
_SHEARED = 1e-4  # the cosine between two axes


def transforms_of(node: schema.Node) -> list[Transform]:
    """One, or for a matrix that shears, a parent and its child."""
    if node.matrix is None:
        x, y, z, w = node.rotation
        return [Transform(node.translation, (w, x, y, z), node.scale)]
    matrix = np.reshape(node.matrix, (4, 4)).T
    if not np.abs(matrix).max() < LARGEST:
        raise ValueError("its matrix must be finite")
    linear, position = matrix[:3, :3], matrix[:3, 3].tolist()
    scale = np.linalg.norm(linear, axis=0)
    if scale.all():
        scale[0] *= np.copysign(1, np.linalg.det(linear))
        axes = linear / scale
        if np.abs(axes.T @ axes - np.eye(3)).max() < _SHEARED:
            return [Transform(position, _rotation(axes), scale.tolist())]
    outer, scale, inner = np.linalg.svd(linear)
    for turn in (outer.T, inner):  # a mirroring belongs in the scale
        if np.linalg.det(turn) < 0:
            turn[0] *= -1
            scale[0] *= -1
    return [
        Transform(position, _rotation(outer), scale.tolist()),
        Transform(rotation=_rotation(inner)),
    ]


def light_of(light: schema.Light) -> LightComponent:
    """A white surface shows 1 / pi of glTF's candela or lux, and all of Gloam's intensity."""
    brightest = max(*light.color, 1)
    inner, outer = (
        min(math.degrees(angle), 90)
        for angle in (light.spot.inner_cone_angle, light.spot.outer_cone_angle)
    )
    return LightComponent(
        light.type,
        encoded(np.divide(light.color, brightest)).tolist(),
        brightest * light.intensity / math.pi,
        attenuation=(0, 0, 1),
        range=None if light.type == "directional" else light.range or None,
        inner_angle=inner,
        outer_angle=outer,
        cone_exponent=2 if light.type == "spot" else 1,  # KHR_lights_punctual squares the ramp
    )


def camera_of(camera: schema.Camera) -> Camera:
    """The picture's shape decides its width. It is not active: a prop must not take the view."""
    lens: schema.Lens | None = getattr(camera, camera.type)
    if lens is None:
        raise ValueError(f"it lacks its {camera.type} lens")
    far = lens.zfar or _ENDLESS * lens.znear
    if not 0 <= lens.znear < far:
        raise ValueError(f"znear must be from 0 to under zfar, not {lens.znear:g} and {far:g}")
    near = lens.znear or far / _ENDLESS
    if camera.type == "orthographic":
        return Camera(near=near, far=far, height=2 * abs(lens.ymag), active=False)
    return Camera(math.degrees(lens.yfov), near, far, active=False)


def _rotation(axes: Floats) -> list[float]:
    return list(glm.quat_cast(glm_helpers.from_array(axes)))
