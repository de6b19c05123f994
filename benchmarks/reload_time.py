"""Prints the seconds from saving a game's script to the new version's first frame, in a window.

The render scale is a quarter, which dynamic resolution would choose on a slow machine.
"""

import shutil
import statistics
import tempfile
import time
from pathlib import Path

from engine import App, Settings

ROOT = Path(__file__).parents[1]
SAVES = 5


def reload_seconds(script: Path) -> float:
    """Append a line to the running script several times, and return the median reload time."""
    times = []
    with App((1280, 720), settings=Settings(render_scale=0.25), reload=True) as app:
        app.load(script)
        for _ in range(SAVES):
            while app.time < 0.5:
                app.step()
            start = time.perf_counter()
            script.write_text(script.read_text() + "\n")
            while app.time >= 0.5:  # a new level's time starts at 0
                app.step()
            times.append(time.perf_counter() - start)
    return statistics.median(times)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for part in ("game", "assets"):
            shutil.copytree(ROOT / part, Path(folder, part))
        for name in ("template/main.py", "walkthrough.py"):
            print(f"{name}: {reload_seconds(Path(folder, 'game', name)):.2f} s")
