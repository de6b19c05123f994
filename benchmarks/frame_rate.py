"""The walkthrough's frame rate in a real window, in each of its places."""

import statistics
import time

from engine import App, LightComponent

VIEWS = ("yard", "hall", "cellar", "ending")
SETTLING, MEASURING = 40, 60  # frames


async def tour(app: App) -> None:
    for view in VIEWS:
        app.emit("pose", view)
        app.get(app.find("flashlight"), LightComponent).enabled = True
        times = []
        for _ in range(SETTLING + MEASURING):
            now = time.perf_counter()
            key, way = ("a", -1) if int(2 * now) % 2 else ("d", 1)
            app.input.release_all()
            app.input.press(key)
            app.input.move_mouse(10 * way, 0)
            await app.wait()
            times.append(time.perf_counter() - now)
        print(f"{view}: {1 / statistics.median(times[SETTLING:]):.1f} frames a second")
    app.quit()


if __name__ == "__main__":
    with App((1280, 720)) as app:
        app.load("walkthrough")
        app.start(tour(app))
        app.run()
