"""Holding the engine's pictures against the ray tracer's."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageFilter

from engine import App, Settings
from truth import raytrace, scenes
from truth.raytrace import Floats, Mask

WIDTH, HEIGHT = 640, 360
# Percentages of the judged pixels; docs/shadows.md says what each one counts.
LIMITS = {"wrong": 0.5, "acne": 0.02, "leak": 0.1, "off": 0.1}


def near_change(labels: np.ndarray, pixels: int) -> Mask:
    """Pixels within ``pixels`` of a place where the label changes."""
    grid = labels.reshape(HEIGHT, WIDTH, -1)
    edge = np.zeros((HEIGHT, WIDTH), bool)
    across, down = (grid[:, 1:] != grid[:, :-1]).any(2), (grid[1:] != grid[:-1]).any(2)
    edge[:, 1:] |= across
    edge[:, :-1] |= across
    edge[1:] |= down
    edge[:-1] |= down
    if pixels > 1:
        grown = Image.fromarray(edge.astype(np.uint8)).filter(ImageFilter.MaxFilter(2 * pixels - 1))
        edge = np.asarray(grown, bool)
    return edge.ravel()


def inside_faces(surface: raytrace.Surface) -> Mask:
    """Pixels whose face a rasteriser cannot mistake."""
    return (surface.cube >= 0) & ~near_change(np.c_[surface.cube, surface.normal], 1)


def share(part: Mask, whole: Mask) -> float:
    if not whole.any():
        raise ValueError("this seed leaves no pixel to judge: take another")
    return 100 * float((part & whole).sum() / whole.sum())


def judge_shadows(scene: dict[str, Any], picture: Floats) -> dict[str, float]:
    surface = raytrace.look(scene, WIDTH, HEIGHT)
    (light,) = raytrace.having(scene, "LightComponent")
    toward, _, cone = raytrace.incoming(light, surface.point)
    facing = raytrace.dot(surface.normal, toward)
    judged = inside_faces(surface) & (facing > 0.1) & (cone > 0)
    lit = raytrace.unblocked(scene, light, surface) & (facing > 0)
    got = picture[:, 0]
    wrong = (got > 0.5) != lit
    open_light = judged & lit & ~near_change(lit, 6)
    deep_shadow = judged & ~lit & ~near_change(lit, 3)
    return {
        "wrong": share(wrong, judged),
        "acne": share(got < 0.9, open_light),
        "leak": share(got > 0.5, deep_shadow),
    }


def judge_lighting(scene: dict[str, Any], picture: Floats) -> dict[str, float]:
    surface = raytrace.look(scene, WIDTH, HEIGHT)
    truth, judged = raytrace.phong(scene, surface), inside_faces(surface)
    off = np.abs(picture - truth).max(axis=1) > 2 / 255
    return {"off": share(off, judged)}


def measure(name: str, seed: int, folder: Path, **settings: Any) -> dict[str, float]:
    """Draw one of the scenes from its file, and give the figures that `LIMITS` bounds."""
    is_shadow = name in scenes.SHADOWS
    scene, file = (
        scenes.build((scenes.SHADOWS | scenes.LIGHTING)[name], seed),
        folder / "scene.json",
    )
    file.write_text(json.dumps(scene))
    chosen = Settings(msaa=0, view="shadow" if is_shadow else "lit", **settings)
    with App((WIDTH, HEIGHT), headless=True, settings=chosen) as app:
        app.load(file)
        app.step()
        picture = np.asarray(app.screenshot(), float).reshape(-1, 3) / 255
    return (judge_shadows if is_shadow else judge_lighting)(scene, picture)
