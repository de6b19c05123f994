"""Shorthand for setting up scenes and reading pictures."""

import contextlib
import os
import sys
from pathlib import Path

import esper
import numpy as np
import pytest
from pyglm import glm

from engine import Camera, Collider, LightComponent, Material, MeshRef, ShadowCaster, Transform

ROOT = Path(__file__).parents[2]
UNFADING = (1, 0, 0)


def unavailable(reason):
    """CI installs everything, so there a missing tool is a failure."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def make_link(path, target):
    """Make a symbolic link, or skip the test: Windows needs a privilege, and Wine makes none."""
    with contextlib.suppress(OSError if sys.platform == "win32" else ()):
        path.symlink_to(target, (path.parent / target).is_dir())
    if not path.is_symlink():
        pytest.skip("symbolic links cannot be made here")
    return path


def turned(degrees, axis=(0, 1, 0)):
    return glm.angleAxis(glm.radians(degrees), glm.normalize(glm.vec3(*axis)))


def block(app, low, high, *parts, **place):
    """A solid box between two corners."""
    middle, size = np.add(low, high) / 2, np.subtract(high, low)
    return app.spawn("cube", *parts or [Collider()], position=middle, scale=size, **place)


def aimed(position, target):
    transform = Transform(position)
    transform.look_at(target)
    return transform


def camera(position, target, **lens):
    return esper.create_entity(aimed(position, target), Camera(**lens))


def thing(position=(0, 0, 0), scale=1, mesh="cube", rotation=(1, 0, 0, 0), parent=None, **material):
    """A white shadow caster with no highlight."""
    matte = Material(**{"shading": "phong", "specular": (0, 0, 0)} | material)
    transform = Transform(position, rotation, scale, parent)
    return esper.create_entity(transform, MeshRef(mesh), matte, ShadowCaster())


def floor(side=40, **material):
    return thing((0, -0.1, 0), (side, 0.2, side), **material)


def light(kind, position, target=None, shadow=True, **fields):
    transform = aimed(position, target) if target else Transform(position)
    parts = [transform, LightComponent(kind, **{"attenuation": UNFADING} | fields)]
    return esper.create_entity(*parts, *[ShadowCaster()] * shadow)


def sun(direction, **fields):
    return light("directional", (0, 0, 0), direction, **fields)


def part(entity, kind=Transform):
    return esper.component_for_entity(entity, kind)


def tap(app, key):
    app.input.press(key)
    app.input.release(key)
    app.step()


def picture(app):
    """The next frame, as whole numbers from 0 to 255, top row first."""
    app.step()
    return np.asarray(app.screenshot(), int)


def seen_at(app, pixels, points):
    """The colour of the pixel in which each point of the world falls."""
    eye, (height, width) = part(app.camera), pixels.shape[:2]
    local = np.subtract(points, eye.position) @ np.array(glm.mat3_cast(eye.rotation))
    zoom = height / 2 / np.tan(np.radians(part(app.camera, Camera).fov) / 2) / -local[..., 2]
    x, y = width / 2 + local[..., 0] * zoom, height / 2 - local[..., 1] * zoom
    assert np.all((zoom > 0) & (x >= 0) & (y >= 0)), "a point is off the screen"
    return pixels[y.astype(int), x.astype(int)]


def red_at(app, points):
    """The red at these points in the next frame, from 0 to 1."""
    return seen_at(app, picture(app), points)[..., 0] / 255


def drawn(gl, program):
    return [draw for draw in gl.draws if draw.program == program]


def next_draws(app, gl, program):
    gl.forget()
    app.step()
    return drawn(gl, program)
