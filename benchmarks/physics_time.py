"""Prints the milliseconds of physics in a frame of four steps, as at 15 frames a second."""

import statistics
from collections.abc import Callable

from engine import App, Collider, RigidBody, Transform
from engine.testing import MockGL

BODIES, FRAMES = 500, 20


def falling(app: App) -> list[int]:
    """Spawn cubes that fall without touching each other."""
    places = [(index % 25, 100, index // 25) for index in range(BODIES)]
    return [app.spawn("cube", RigidBody(), position=place, scale=0.5) for place in places]


def asleep(app: App) -> None:
    app.spawn("plane", Collider(), position=(0, 99.75, 0), scale=100)
    falling(app)


def with_fixed_update(app: App) -> None:
    falling(app)
    app.on("fixed_update", lambda dt: None)


def growing(app: App) -> None:
    for body in falling(app)[:20]:
        app.tween(app.get(body, Transform), 60, scale=0.9)


CASES: dict[str, Callable[[App], object]] = {
    "asleep": asleep,
    "falling": falling,
    "falling, with a fixed_update": with_fixed_update,
    "falling, and 20 change their scale": growing,
}


def physics_ms(build: Callable[[App], object]) -> float:
    """Return the physics system's median time over a case's last frames."""
    with App(gl=MockGL(record=False)) as app:
        build(app)
        times = []
        for _ in range(4 * FRAMES):  # long enough for resting bodies to fall asleep
            app.step(1 / 15)
            times.append(app.stats.system_ms["physics"])
    return statistics.median(times[-FRAMES:])


if __name__ == "__main__":
    for name, build in CASES.items():
        print(f"{BODIES} bodies, {name}: {physics_ms(build):.1f} ms")
