"""Prints the figures of docs/bounce.md. From tests/: `python -m truth.bounce_figures [NAME...]`.

`--live` steps frames in place of settling. `--keep FOLDER` saves each comparison as a picture.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np

from engine import App, LightComponent, Material, ShadowCaster, Transform, turned
from truth import bounce_judge
from truth.bounce_judge import SCENES

LIVE_LIMITS = {"error": 7.0, "flicker": 0.7, "left": 10.0}
LIVE_FRAMES, WALKING_FRAMES = 120, 119


def walk_in(app):
    """Walk backwards and turning to the camera's place, and arrive in the last frame."""
    app.step()
    camera, depths = app.get(app.camera, Transform), app.capture("depth")
    position, rotation = camera.position, camera.rotation
    way = 0.4 * np.percentile(depths, 25) * camera.forward
    for frame in range(1, LIVE_FRAMES):
        if (left := 1 - frame / WALKING_FRAMES) >= 0:
            camera.position, camera.rotation = position + left * way, turned(40 * left) * rotation
        app.step()


def flicker(app):
    """Return the mean change in levels from this frame to the next."""
    before = np.asarray(app.screenshot(), float)
    app.step()
    return float(np.abs(app.screenshot() - before).mean())


def percent_left(app, change, frames):
    """Return how much of the picture's light is left some frames after a change."""
    before = app.capture("color").mean()
    change(app)
    for _ in range(frames):
        app.step()
    return float(100 * app.capture("color").mean() / before)


def switch_off(app):
    app.get(app.camera + 1, LightComponent).enabled = False


def shut_door(app):
    app.spawn(
        "cube", Material(), ShadowCaster(), position=(0.93, 1.05, -1.45), scale=(0.1, 2.2, 1.2)
    )


CHANGES = {"flashlight": (switch_off, 30), "doorway": (shut_door, 60)}


def measure(app, name, folder, *, live):
    app.load(bounce_judge.write_scene(name, folder))
    (walk_in if live else App.settle)(app)
    figures, _ = bounce_judge.judge(app.screenshot(), name)
    bounce_judge.sheet(app.screenshot(), name).save(folder / f"{name}.png")
    if live:
        figures = {"error": figures["error"], "flicker": flicker(app)}
        if name in CHANGES:
            figures["left"] = percent_left(app, *CHANGES[name])
    return figures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(SCENES))
    parser.add_argument("--live", action="store_true")
    parser.add_argument("--keep", type=Path)
    args = parser.parse_args()
    limits, over = LIVE_LIMITS if args.live else bounce_judge.LIMITS, 0
    with tempfile.TemporaryDirectory() as scratch:
        for name in args.names:
            with App(bounce_judge.SIZE, headless=True) as app:
                figures = measure(app, name, args.keep or Path(scratch), live=args.live)
            over += any(value > limits[key] for key, value in figures.items())
            print(f"{name:18}", *(f"{key} {it:5.2f}" for key, it in figures.items()), flush=True)
    sys.exit(f"{over} scenes are over a limit" if over else 0)
