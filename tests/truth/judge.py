"""Compares the engine's pictures with the ray tracer's."""

import functools
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from engine import App, Settings
from truth import raytrace, scenes
from truth.raytrace import Floats, Mask

WIDTH, HEIGHT = 640, 360
# Percentages of the judged pixels; docs/shadows.md says what each one counts.
LIMITS = {"wrong": 0.5, "acne": 0.02, "leak": 0.1, "off": 0.1}

Judge = Callable[[Floats], dict[str, float]]  # from a picture's pixels to the figures in LIMITS


def near_change(labels: np.ndarray, pixels: int) -> Mask:
    """Return which pixels are within `pixels` of a place where the label changes."""
    grid = labels.reshape(HEIGHT, WIDTH, -1)
    edge = np.zeros((HEIGHT, WIDTH), bool)
    across, down = (grid[:, 1:] != grid[:, :-1]).any(2), (grid[1:] != grid[:-1]).any(2)
    edge[:, 1:] |= across
    edge[:, :-1] |= across
    edge[1:] |= down
    edge[:-1] |= down
    for _ in range(pixels - 1):
        padded = np.pad(edge, 1)
        rows = padded[:-2] | padded[1:-1] | padded[2:]
        edge = rows[:, :-2] | rows[:, 1:-1] | rows[:, 2:]
    return edge.ravel()


def inside_faces(surface: raytrace.Surface) -> Mask:
    """Return the pixels whose face a rasteriser cannot mistake."""
    return (surface.cube >= 0) & ~near_change(np.c_[surface.cube, surface.normal], 1)


def share(part: Mask, whole: Mask) -> float:
    if not whole.any():
        raise ValueError("this seed leaves no pixel to judge: take another")
    return 100 * float((part & whole).sum() / whole.sum())


def shadow_judge(scene: dict[str, Any]) -> Judge:
    """Trace a scene with one light, and return the judge of its "shadow" view."""
    surface = raytrace.trace_camera(scene, WIDTH, HEIGHT)
    (light,) = raytrace.having(scene, "LightComponent")
    toward, _, cone = raytrace.incoming(light, surface.point)
    facing = raytrace.dot(surface.normal, toward)
    judged = inside_faces(surface) & (facing > 0.1) & (cone > 0)
    lit = raytrace.unblocked(scene, light, surface) & (facing > 0)
    open_light = judged & lit & ~near_change(lit, 6)
    deep_shadow = judged & ~lit & ~near_change(lit, 3)

    def judge(picture: Floats) -> dict[str, float]:
        got = picture[:, 0]
        return {
            "wrong": share((got > 0.5) != lit, judged),
            "acne": share(got < 0.9, open_light),
            "leak": share(got > 0.5, deep_shadow),
        }

    return judge


def lighting_judge(scene: dict[str, Any]) -> Judge:
    """Trace a scene with no shadows, and return the judge of its "lit" view."""
    surface = raytrace.trace_camera(scene, WIDTH, HEIGHT)
    truth, judged = raytrace.phong(scene, surface), inside_faces(surface)
    return lambda picture: {"off": share(np.abs(picture - truth).max(axis=1) > 2 / 255, judged)}


@functools.lru_cache(maxsize=32)
def traced(name: str, seed: int) -> tuple[dict[str, Any], Judge]:
    """Return one of the scenes and its judge. It is cached, since tracing is slow."""
    scene = scenes.build((scenes.SHADOWS | scenes.LIGHTING)[name], seed)
    return scene, (shadow_judge if name in scenes.SHADOWS else lighting_judge)(scene)


def measure(name: str, seed: int, folder: Path, **settings: Any) -> dict[str, float]:
    """Draw one of the scenes from its file, and return the figures that `LIMITS` bounds."""
    scene, judge = traced(name, seed)
    file = folder / "scene.json"
    file.write_text(json.dumps(scene))
    chosen = Settings(msaa=0, view="shadow" if name in scenes.SHADOWS else "lit", **settings)
    with App((WIDTH, HEIGHT), headless=True, settings=chosen) as app:
        app.load(file)
        app.step()
        return judge(np.asarray(app.screenshot(), float).reshape(-1, 3) / 255)
