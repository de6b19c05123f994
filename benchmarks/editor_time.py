"""Times the sandbox's own work with every entity of a large scene selected, on the mock.

python benchmarks/editor_time.py [ENTITIES]

It prints processor time: for what lasts, a frame's; for a command, that of the frames it takes,
and the longest gap in which a window would neither be painted nor answer.
"""

import gc
import itertools
import json
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from engine.platform.heartbeat import Heartbeat
from engine.testing import MockGL, PuppetApp

SIZE = 1280, 720


def write_field_of_cubes(path: Path, count: int) -> None:
    side = round(count**0.5)
    places = ([n % side - side / 2, 0.25, n // side - side / 2] for n in range(count))
    cubes = [{"Transform": {"position": it, "scale": 0.5}, "MeshRef": {}} for it in places]
    camera = {"Transform": {"position": [0, 9, 30]}, "Camera": {}}
    path.write_text(json.dumps({"version": 2, "entities": [camera, *cubes]}))


def measure(app: PuppetApp, scene: Path) -> None:
    sandbox = app._runtime.sandbox  # noqa: SLF001

    def step() -> float:
        start = time.process_time()
        app.step()
        return 1000 * (time.process_time() - start)

    def frames(label: str, before: Callable[[int], object] = lambda _: None) -> None:
        times = []
        for number in range(9):
            before(number)
            times.append(step())
        print(f"{label:32}{statistics.median(times):8.1f} ms a frame")

    def once(label: str, begin: Callable[[], object]) -> None:
        # The mock has no window. A real one is answered by such a heartbeat in a long command.
        answers = [time.process_time()]
        heartbeat = Heartbeat(
            lambda: answers.append(time.process_time()) if sandbox.is_busy else None
        )
        heartbeat.start()
        begin()
        for _ in range(4):
            answers.append(time.process_time())
            app.step()
        heartbeat.stop()
        answers.append(time.process_time())
        gap = max(end - start for start, end in itertools.pairwise(answers))
        spent = answers[-1] - answers[0]
        print(f"{label:32}{1000 * spent:8.1f} ms, longest gap {1000 * gap:4.0f} ms")

    def command(label: str, *keys: str) -> None:
        once(label, lambda: app.hold(*keys, seconds=1 / 60))

    def drag(label: str, tool: str, handle: int) -> None:
        app.tap(tool)
        app.step()
        viewport = sandbox.editor.viewport  # type: ignore[union-attr]
        path = viewport.gizmos.shown[handle].path
        x, y = viewport.view.on_screen(path[6 % len(path) - 1]).tolist()
        app.input.point_mouse(x, SIZE[1] - y)
        app.step()
        app.input.press("mouse_left")
        app.step()
        frames(label, lambda n: app.input.point_mouse(x + 3 * n + 3, SIZE[1] - y - n))
        once("  letting go", lambda: app.input.release("mouse_left"))
        command("  undoing it", "lctrl", "z")

    frames("the game")
    app.tap("f2")
    app.advance(3 / 60)
    frames("nothing selected")
    app.tap("w")  # leaves the game's camera, which is selected too
    command("select all", "lctrl", "a")
    frames("all selected")
    drag("moving all", "1", 0)
    drag("dragging all along surfaces", "1", -1)
    drag("turning all", "2", 2)
    drag("scaling all", "3", 0)
    command("group", "lctrl", "g")
    command("  undoing it", "lctrl", "z")
    command("select all", "lctrl", "a")
    for label, *keys in (("delete", "delete"), ("duplicate", "lctrl", "d")):
        command(label, *keys)
        command("  undoing it", "lctrl", "z")
    command("select all", "lctrl", "a")
    command("copy", "lctrl", "c")
    command("hide", "h")
    command("paste", "lctrl", "v")
    command("  undoing it", "lctrl", "z")
    command("save", "lctrl", "s")
    once("open", lambda: sandbox.editor.files.open(scene))  # type: ignore[union-attr]
    command("play", "space")
    command("stop", "f8")


def main(count: int) -> None:
    with tempfile.TemporaryDirectory() as folder, PuppetApp(SIZE, gl=MockGL(record=False)) as app:
        write_field_of_cubes(scene := Path(folder) / "cubes.json", count)
        app.load(scene)
        app.step()
        gc.freeze()  # as a window's loop does
        measure(app, scene)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
