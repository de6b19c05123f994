"""Prints how many times as long a frame takes with bounce light as without, with no window.

Give it a model, and a point inside that, to time that level too.
"""

import argparse
import statistics
import time
from pathlib import Path

from engine import App, Flashlight, LightComponent, MeshRef, Transform, turned

WARM_UP_FRAMES, TIMED_FRAMES, ROUNDS = 24, 12, 2
TURN = 0.5  # degrees a frame


def frame_seconds(app: App, *, turning: bool) -> float:
    """Return the time of one frame, until its pixels have been read back."""
    camera, start = app.get(app.camera, Transform), time.perf_counter()
    if turning:
        camera.rotation = turned(TURN) * camera.rotation
    app.step()
    app.screenshot()
    return time.perf_counter() - start


def mean_seconds(app: App, *, bounce: bool, settled: bool = False) -> float:
    """Return the mean, since frames take turns at the work. Each call times the same views."""
    camera = app.get(app.camera, Transform)
    start, warm_up = tuple(camera.rotation), WARM_UP_FRAMES if bounce and not settled else 2
    app.settings.bounce = bounce
    if settled:
        app.step()  # a game may answer the setting by changing its lights
        app.settle()
    else:
        camera.rotation = turned(-TURN * warm_up) * camera.rotation
    for _ in range(warm_up):
        frame_seconds(app, turning=not settled)
    mean = statistics.mean(frame_seconds(app, turning=not settled) for _ in range(TIMED_FRAMES))
    camera.rotation = start
    return mean


def report(name: str, app: App) -> None:
    """Print the ratio while the camera turns, and once a paused game has settled."""
    times = [[mean_seconds(app, bounce=on) for on in (False, True)] for _ in range(ROUNDS)]
    without, ratio = times[0][0], statistics.mean(on / off for off, on in times)
    app.paused = True
    still_on, still_off = (mean_seconds(app, bounce=on, settled=True) for on in (True, False))
    app.paused = False
    print(
        f"{name}: {1000 * without:.0f} ms without; "
        f"{ratio:.2f} times that while turning, {still_on / still_off:.2f} once settled"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, nargs=2, default=(640, 360))
    parser.add_argument("--views", nargs="*", default=("yard", "hall", "cellar"))
    parser.add_argument("--level", type=Path)
    parser.add_argument("--at", type=float, nargs=3, default=(0, 1.7, 0))
    args = parser.parse_args()
    for view in args.views:
        with App(args.size, headless=True) as app:
            app.load("walkthrough")
            app.emit("pose", view)
            app.get(app.find("flashlight"), LightComponent).enabled = True
            report(view, app)
    if args.level:
        with App(args.size, headless=True) as app:
            app.settings.sky = "#4070c0", "#c0d0e0", "#403830"
            app.spawn(MeshRef(args.level.resolve()))
            app.spawn(LightComponent("directional", intensity=2), look_at=(1, -2, 0.5))
            app.spawn(LightComponent("spot", intensity=3), Flashlight())
            app.get(app.camera, Transform).position = args.at
            report(args.level.name, app)
