"""Shorthand for running a frame and reading its pixels, or its draw calls on the mock."""

import numpy as np
from PIL import Image
from pyglm import glm

from engine import Camera
from scene_helpers import component_of


def tap(app, key):
    """Press and release a key, and run the frame that sees it."""
    app.input.press(key)
    app.input.release(key)
    app.step()


def next_picture(app):
    """Run a frame and return its pixels as whole numbers from 0 to 255, top row first."""
    app.step()
    return np.asarray(app.screenshot(), int)


def read_pixels(path):
    """Return the pixels of an image file."""
    with Image.open(path) as image:
        return np.asarray(image)


def colors_at(app, pixels, points):
    """Return the colour of the pixel in which each point of the world falls."""
    camera, (height, width) = component_of(app.camera), pixels.shape[:2]
    fov = component_of(app.camera, Camera).fov
    local = np.subtract(points, camera.position) @ np.array(glm.mat3_cast(camera.rotation))
    zoom = height / 2 / np.tan(np.radians(fov) / 2) / -local[..., 2]
    x, y = width / 2 + local[..., 0] * zoom, height / 2 - local[..., 1] * zoom
    assert np.all((zoom > 0) & (x >= 0) & (y >= 0)), "a point is off the screen"
    return pixels[y.astype(int), x.astype(int)]


def red_at(app, points):
    """Run a frame and return the red at these points of the world, from 0 to 1."""
    return colors_at(app, next_picture(app), points)[..., 0] / 255


def draws_of(gl, program):
    """Return the draws that the mock has recorded with this fragment shader."""
    return [draw for draw in gl.draws if draw.program == program]


def next_draws(app, gl, program):
    """Run a frame and return its draws with this fragment shader."""
    gl.forget()
    app.step()
    return draws_of(gl, program)
