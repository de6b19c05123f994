"""Walks at random round a real level: `python tests/corpus/walk.py LEVEL.glb`."""

import sys
from pathlib import Path

import numpy as np

from engine import Camera, Character, Collider, FirstPerson, Transform
from engine.cli.model_info import rest_bounds
from engine.loaders.models import read_model
from engine.testing import MockGL, PuppetApp

SIDES = [(1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1)]


def indoor_floor(app, rng, bounds):
    """Return a random point of a floor that has headroom, and walls on all sides."""
    while True:
        point = rng.uniform(*bounds)
        hit = app.raycast(point, (0, -1, 0))
        is_floor = hit and hit.normal.y > 0.9 and hit.distance > 2
        if is_floor and all(app.raycast(point, side) for side in SIDES):
            return hit.point


def wander(app, rng, start):
    """Walk for 20 seconds, and return the metres walked and what went wrong."""
    player = app.spawn(Camera(), FirstPerson(), Character(), position=np.add(start, (0, 1.7, 0)))
    camera, walked, errors = app.get(player, Transform), 0, []
    for _ in range(20):
        app.input.release_all()
        app.input.move_mouse(rng.uniform(-1000, 1000), 0)
        for key in ("w", *(key for key in ("lshift", "space", "c") if rng.random() < 0.3)):
            app.input.press(key)
        for _ in range(20):
            before = camera.position
            app.step(1 / 20)
            length = np.linalg.norm(way := camera.position - before)
            walked += length
            if length and app.raycast(before, way, length, ignore=[player]):
                errors.append(f"it passed through a surface from {before}")
    app.input.release_all()
    app.advance(3, dt=1 / 20)
    if not app.get(player, Character).grounded:
        errors.append(f"it fell, from {start}")
    app.destroy(player)
    return walked, errors


if __name__ == "__main__":
    level, rng = Path(sys.argv[1]).resolve(), np.random.default_rng(1)
    with PuppetApp((64, 64), gl=MockGL(record=False)) as app:
        app.resize((0, 0))  # minimised: check.py draws the level
        app.spawn(level, Collider())
        starts = [indoor_floor(app, rng, rest_bounds(read_model(level))) for _ in range(8)]
        metres, errors = zip(*(wander(app, rng, start) for start in starts), strict=True)
    errors = [error for some in errors for error in some]
    errors += [f"it got only {it:.1f} m in 20 s" for it in metres if it < 15]
    print(f"{sum(metres):.0f} m walked, {len(errors)} errors")
    sys.exit("\n".join(errors) or None)
