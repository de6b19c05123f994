"""Converts a glTF node's transform, light and camera to components."""

import math

import numpy as np
from pyglm import glm

from engine.components import Camera, LightComponent, Transform
from engine.core.limits import LARGEST
from engine.loaders.gltf import schema
from engine.maths import glm_helpers
from engine.maths.arrays import Floats
from engine.maths.color import linear_to_srgb

_MAX_DEPTH_RATIO = (
    1e6  # far / near for an infinite projection: a 24-bit depth is of no use beyond it
)
_MAX_SHEAR = 1e-4  # the cosine between two axes above which a matrix counts as sheared


def transforms_of(node: schema.Node) -> list[Transform]:
    """Return a node's Transform, or for a matrix with shear, a parent's and a child's."""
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
        if np.abs(axes.T @ axes - np.eye(3)).max() < _MAX_SHEAR:
            return [Transform(position, _rotation(axes), scale.tolist())]
    outer, scale, inner = np.linalg.svd(linear)
    for rotation in (outer.T, inner):  # a mirroring belongs in the scale
        if np.linalg.det(rotation) < 0:
            rotation[0] *= -1
            scale[0] *= -1
    return [
        Transform(position, _rotation(outer), scale.tolist()),
        Transform(rotation=_rotation(inner)),
    ]


def light_of(light: schema.Light) -> LightComponent:
    """Return a KHR_lights_punctual light as a component.

    A white surface shows 1 / pi of glTF's candela or lux, but all of Gloam's intensity, so the
    intensity is divided by pi.
    """
    brightest = max(*light.color, 1)
    inner, outer = (
        min(math.degrees(angle), 90)
        for angle in (light.spot.inner_cone_angle, light.spot.outer_cone_angle)
    )
    return LightComponent(
        light.type,
        linear_to_srgb(np.divide(light.color, brightest)).tolist(),
        brightest * light.intensity / math.pi,
        attenuation=(0, 0, 1),
        range=None if light.type == "directional" else light.range or None,
        inner_angle=inner,
        outer_angle=outer,
        cone_exponent=2 if light.type == "spot" else 1,  # KHR_lights_punctual squares the ramp
    )


def camera_of(camera: schema.Camera) -> Camera:
    """Return a glTF camera as a component. Its aspect ratio is left to the window.

    It is inactive, so that loading a prop does not change the view.
    """
    lens: schema.Lens | None = getattr(camera, camera.type)
    if lens is None:
        raise ValueError(f"it lacks its {camera.type} lens")
    far = lens.zfar or _MAX_DEPTH_RATIO * lens.znear
    if not 0 <= lens.znear < far:
        raise ValueError(f"znear must be from 0 to under zfar, not {lens.znear:g} and {far:g}")
    near = lens.znear or far / _MAX_DEPTH_RATIO
    if camera.type == "orthographic":
        return Camera(near=near, far=far, height=2 * abs(lens.ymag), active=False)
    return Camera(math.degrees(lens.yfov), near, far, active=False)


def _rotation(axes: Floats) -> list[float]:
    return list(glm.quat_cast(glm_helpers.from_array(axes)))
