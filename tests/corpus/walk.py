"""Walks at random round a real level: `python tests/corpus/walk.py LEVEL.glb`."""

import sys
from pathlib import Path

import numpy as np

from engine import Camera, Character, Collider, FirstPerson, Transform
from engine.cli.model_info import rest_bounds, rest_shapes
from engine.loaders.models import read_model
from engine.testing import MockGL, PuppetApp

SIDES = [(1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1)]


def floor_triangles(model):
    """Return the corners of the triangles whose fronts face up.

    A ray cannot tell a floor from the back of a ceiling, and a level is hollow behind its walls.
    """
    corners = np.concatenate([points[mesh.indices] for mesh, points in rest_shapes(model)])
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    areas = np.linalg.norm(normals, axis=1) / 2
    return corners[(normals[:, 1] > 0.9 * 2 * areas) & (areas > 0.5)]


def indoor_floor(app, rng, floors):
    """Return the middle of a random floor triangle that has headroom, and walls on all sides."""
    while True:
        point = rng.choice(floors).mean(axis=0)
        knee, eye = np.add(point, [(0, 0.3, 0), (0, 1.7, 0)])
        walls = [app.raycast(eye, side) for side in SIDES]
        if not app.raycast(knee, (0, 1, 0), 2) and all(it and it.distance > 0.5 for it in walls):
            return point


def wander(app, rng, start, bottom):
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
    # What falls out of a level may land in a box that is built round it.
    if not app.get(player, Character).grounded or camera.position.y < bottom + 2:
        errors.append(f"it fell, from {start}")
    app.destroy(player)
    return walked, errors


if __name__ == "__main__":
    level, rng = Path(sys.argv[1]).resolve(), np.random.default_rng(1)
    with PuppetApp((64, 64), gl=MockGL(record=False)) as app:
        app.resize((0, 0))  # minimised: check.py draws the level
        app.spawn(level, Collider())
        model = read_model(level)
        floors, bottom = floor_triangles(model), rest_bounds(model)[0, 1]
        starts = [indoor_floor(app, rng, floors) for _ in range(8)]
        metres, errors = zip(*(wander(app, rng, start, bottom) for start in starts), strict=True)
    errors = [error for some in errors for error in some]
    errors += [f"it got only {it:.1f} m in 20 s" for it in metres if it < 15]
    print(f"{sum(metres):.0f} m walked, {len(errors)} errors")
    sys.exit("\n".join(errors) or None)
