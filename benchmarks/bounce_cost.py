"""Prints how many times as long a frame takes with bounce light as without, with no window.

Give it a model, and a point inside that, to time that level too.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from engine import App, Flashlight, LightComponent, MeshRef, Transform, turned

WARM_UP_FRAMES, TIMED_FRAMES = 24, 24
TURN = 0.5  # degrees a frame


def frame_seconds(app: App, turn: float) -> float:
    """Return the time of one frame, until its pixels have been read back."""
    camera, start = app.get(app.camera, Transform), time.perf_counter()
    if turn:
        camera.rotation = turned(turn) * camera.rotation
    app.step()
    app.screenshot()
    return time.perf_counter() - start


def mean_seconds(apps: list[App], turn: float, warm_up: int) -> list[float]:
    """Return each App's mean, since bounce light does more in some frames than in others.

    The Apps take turns at the same views, so that a drift in the machine's speed slows both.
    """
    times = [[frame_seconds(app, turn) for app in apps] for _ in range(warm_up + TIMED_FRAMES)]
    means: list[float] = np.mean(times[warm_up:], axis=0).tolist()
    return means


def report(name: str, size: tuple[int, int], build: Callable[[App], None]) -> None:
    """Print the ratio while the camera turns, and once a paused game has settled."""
    with App(size, headless=True) as plain, App(size, headless=True) as bouncing:
        apps = [plain, bouncing]
        for app in apps:
            build(app)
            app.settings.bounce = app is bouncing
        off, on = mean_seconds(apps, TURN, WARM_UP_FRAMES)
        for app in apps:
            app.paused = True
            app.settle()
        still_off, still_on = mean_seconds(apps, 0, 2)
    print(
        f"{name}: {1000 * off:.0f} ms without; "
        f"{on / off:.2f} times that while turning, {still_on / still_off:.2f} once settled"
    )


def walkthrough(view: str, app: App) -> None:
    app.load("walkthrough")
    app.emit("pose", view)
    app.get(app.find("flashlight"), LightComponent).enabled = True


def level(model: Path, eye: list[float], app: App) -> None:
    app.settings.sky = "#4070c0", "#c0d0e0", "#403830"
    app.spawn(MeshRef(model))
    app.spawn(LightComponent("directional", intensity=2), look_at=(1, -2, 0.5))
    app.spawn(LightComponent("spot", intensity=3), Flashlight())
    app.get(app.camera, Transform).position = eye


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, nargs=2, default=(640, 360))
    parser.add_argument("--views", nargs="*", default=("yard", "hall", "cellar"))
    parser.add_argument("--level", type=Path)
    parser.add_argument("--at", type=float, nargs=3, default=(0, 1.7, 0))
    args = parser.parse_args()
    for view in args.views:
        report(view, args.size, partial(walkthrough, view))
    if args.level:
        report(args.level.name, args.size, partial(level, args.level.resolve(), args.at))
