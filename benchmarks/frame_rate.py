"""Prints the walkthrough's frame rate in a real window, at four places in the game."""

import statistics
import time

from engine import App, LightComponent

VIEWS = ("yard", "hall", "cellar", "ending")
WARM_UP_FRAMES = 40  # enough for dynamic resolution to choose a scale
TIMED_FRAMES = 60


async def tour(app: App) -> None:
    """Strafe and turn at each place, and print the median frame rate there."""
    for view in VIEWS:
        app.emit("pose", view)
        app.get(app.find("flashlight"), LightComponent).enabled = True
        times = []
        for _ in range(WARM_UP_FRAMES + TIMED_FRAMES):
            now = time.perf_counter()
            key, direction = ("a", -1) if int(2 * now) % 2 else ("d", 1)
            app.input.release_all()
            app.input.press(key)
            app.input.move_mouse(10 * direction, 0)
            await app.wait()
            times.append(time.perf_counter() - now)
        print(f"{view}: {1 / statistics.median(times[WARM_UP_FRAMES:]):.1f} frames a second")
    app.quit()


if __name__ == "__main__":
    with App((1280, 720)) as app:
        app.load("walkthrough")
        app.start(tour(app))
        app.run()
