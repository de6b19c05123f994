"""Converts FBX lights and cameras to components."""

import math

import numpy as np

from engine.components import Camera, LightComponent
from engine.loaders.fbx.document import Document, Object
from engine.loaders.fbx.records import Record
from engine.maths.color import linear_to_srgb

_DIRECTIONAL, _SPOT = 1, 2  # of LightType. Area and volume lights become point lights.
_BOTH_ANGLES, _HORIZONTAL, _VERTICAL, _FOCAL_LENGTH = range(4)  # of ApertureMode
_MAX_DEPTH_RATIO = 1e6  # far / near: a 24-bit depth is of no use beyond it
_MILLIMETRES_AN_INCH = 25.4
_ORTHOGRAPHIC_WIDTH = 30  # in the file's units, at an OrthoZoom of 1


def light_of(light: Object, document: Document, unit: float) -> LightComponent:
    """Return a light as a component. `unit` is the file's, in metres."""
    kinds = {_DIRECTIONAL: "directional", _SPOT: "spot"}
    kind = kinds.get(int(light.number("LightType")), "point")
    color = np.maximum(light.vector("Color", 1), 0)
    brightest = max(*color.tolist(), 1)
    intensity = brightest * max(light.number("Intensity", 100), 0) / 100
    power = int(min(max(light.number("DecayType"), 0), 2))
    if document.is_from_blender:  # it writes watts, or a sun's watts on a square metre
        intensity, power = intensity / (math.pi if kind == "directional" else 4 * math.pi**2), 2
    elif kind != "directional":  # the intensity is that at DecayStart, or at one unit
        intensity *= (max(light.number("DecayStart"), 1) * unit) ** power
    outer = light.number("OuterAngle", light.number("Cone angle", 45))
    inner = light.number("InnerAngle", light.number("HotSpot"))
    return LightComponent(
        kind,
        linear_to_srgb(color / brightest).tolist(),
        intensity,
        attenuation=np.eye(3)[power].tolist(),
        inner_angle=min(max(inner / 2, 0), 90),
        outer_angle=min(max(outer / 2, 0), 90),
        enabled=bool(light.number("CastLight", 1)),
    )


def camera_of(camera: Object, document: Document, unit: float) -> Camera:
    """Return a camera as a component. It is inactive, so that loading it keeps the view."""
    near = max(camera.number("NearPlane", 10) * unit, 1e-3)
    far = Record("FarPlane", camera.value("FarPlane"), []).number(4000)  # it may be huge
    far = max(2 * near, min(far * unit, _MAX_DEPTH_RATIO * near))
    film_height = camera.number("FilmHeight", 0.612)
    aspect = _ratio(camera.number("AspectWidth"), camera.number("AspectHeight"))
    aspect = aspect or _ratio(camera.number("FilmWidth", 0.816), film_height) or 1
    if camera.number("CameraProjectionType") == 1:
        # Blender writes the width itself, in metres.
        scale = 1 if document.is_from_blender else _ORTHOGRAPHIC_WIDTH * unit
        width = scale * (abs(camera.number("OrthoZoom", 1)) or 1)
        return Camera(near=near, far=far, height=width / aspect, active=False)
    mode, degrees = camera.number("ApertureMode", _VERTICAL), camera.number("FieldOfView", 40)
    if mode == _FOCAL_LENGTH:
        slope = _ratio(film_height * _MILLIMETRES_AN_INCH / 2, camera.number("FocalLength", 35))
        degrees = 2 * math.degrees(math.atan(slope))
    elif mode == _HORIZONTAL:
        degrees = 2 * math.degrees(math.atan(math.tan(math.radians(degrees / 2)) / aspect))
    elif mode == _BOTH_ANGLES:
        degrees = camera.number("FieldOfViewY", 40)
    return Camera(min(max(degrees, 0.1), 179), near, far, active=False)


def _ratio(a: float, b: float) -> float:
    return a / b if a > 0 and b > 0 else 0
