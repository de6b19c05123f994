"""Prints how a game starts in a real window, and how it answers while a still view is refined.

It starts the game with an empty Mesa shader cache, unless --warm is given. On Linux with no
desktop, run it under `xvfb-run -s "-screen 0 1280x720x24"`.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any


def noting(owner: type, method: str, times: list[float]) -> None:
    """Make a method append the time to a list whenever it is called."""
    plain = getattr(owner, method)

    def noted(*arguments: object) -> object:
        times.append(time.time())
        return plain(*arguments)

    setattr(owner, method, noted)


def longest_gap(times: list[float], start: float = 0) -> float:
    return max((b - a for a, b in pairwise(times) if a >= start), default=0)


def measure(options: argparse.Namespace) -> None:
    from engine import (
        App,
        Camera,
        LightComponent,
        Material,
        MeshRef,
        Particles,
        RenderTexture,
        Transform,
        turned,
    )
    from engine.app.refining.rounds import Stage
    from engine.platform import Window

    polls, flips, monitor = list[float](), list[float](), list[int]()
    noting(Window, "take_events", polls)
    noting(Window, "flip", flips)

    def turn(degrees: float) -> None:
        camera = app.get(app.camera, Transform)
        camera.rotation = turned(degrees) * camera.rotation

    def spawn_ahead(*components: Any) -> int:
        camera = app.get(app.camera, Transform)
        return app.spawn(*components, position=camera.world_position + 3 * camera.forward)

    def add_monitor() -> None:
        texture = RenderTexture((128, 128))
        monitor.append(spawn_ahead(Camera(target=texture)))
        monitor.append(spawn_ahead(MeshRef("cube"), Material("unlit", color_map=texture)))

    def save(name: str) -> None:
        if options.pictures:
            app.screenshot().save(options.pictures / f"{name}.png")

    def play(name: str, change: Callable[[], object]) -> Iterator[None]:
        """Look from side to side until a change shows, and print the frames' times."""
        times, working = [time.time()], [time.thread_time()]
        change()
        shown_at = times[0]
        while (
            times[-1] < times[0] + options.seconds / len(changes) or loop.director.shaders.is_busy
        ):
            turn(0.5 if len(times) // 20 % 2 else -0.5)
            yield
            times.append(time.time())
            working.append(time.thread_time())
            shown_at = times[-1] if loop.director.shaders.is_busy else shown_at
        typical = statistics.median(b - a for a, b in pairwise(times))
        print(
            f"{name}: median frame {1000 * typical:.0f} ms, worst {1000 * longest_gap(times):.0f} "
            f"({1000 * longest_gap(working):.0f} on the main thread), "
            f"shown after {shown_at - times[0]:.1f} s"
        )
        save(name.replace(" ", "-"))

    def stand_still() -> Iterator[None]:
        refiner = loop.director.refiner
        start, stage = time.time(), None
        app.paused = not options.animated
        while refiner and time.time() < start + options.refining and stage is not Stage.DONE:
            yield
            if stage is not refiner.stage:
                if stage:
                    print(f"still: {stage.name.lower()} picture after {time.time() - start:.1f} s")
                    save(stage.name.lower())
                stage = refiner.stage
        print(f"still: longest gap between polls {1000 * longest_gap(polls, start):.0f} ms")
        if stage is Stage.DONE:
            start, working = time.time(), time.process_time()
            while time.time() < start + 4:
                yield
            share = (time.process_time() - working) / (time.time() - start)
            print(f"still: a finished picture takes {share:.0%} of a core")
        start = time.time()
        app.settings.exposure *= 1.01  # as a move would, and in the editor too
        app.input.move_mouse(1, 0)
        yield
        print(f"still: a change shows after {1000 * (time.time() - start):.0f} ms")

    def tour() -> Iterator[None]:
        print(f"title after {flips[0] - options.started:.1f} s")
        print(f"first view after {flips[-1] - options.started:.1f} s")
        print(f"longest gap between polls until then: {1000 * longest_gap(polls):.0f} ms")
        if options.refining:
            yield from stand_still()
        app.paused = False
        for name, change in changes.items() if options.seconds else ():
            yield from play(name, change)
        app.quit()

    changes: dict[str, Callable[[], object]] = {
        "play": lambda: None,
        "first particles": lambda: spawn_ahead(Particles()),
        "first blended mesh": lambda: spawn_ahead(MeshRef("sphere"), Material(opacity=0.5)),
        "one more light": lambda: spawn_ahead(LightComponent("point")),
        "a post effect": lambda: app.add_post_effect(effect),
        "a monitor": add_monitor,
        "removing it": lambda: list(map(app.destroy, monitor)),
        "opening the editor": lambda: setattr(app.overlay, "sandbox", True),
        "closing it": lambda: setattr(app.overlay, "sandbox", False),
        "high quality": lambda: setattr(app.settings, "quality", "high"),
    }
    with tempfile.TemporaryDirectory() as folder, App(options.size, title=options.game) as app:
        effect = Path(folder, "warm.glsl")
        effect.write_text("vec3 effect(vec2 uv) { return scene_color(uv) * vec3(1.1, 1, 0.9); }")
        app.load(options.game)
        app.overlay.sandbox = options.edit
        # It is no task of the game's, since those stop while the editor is open.
        loop: Any = app._window_loop  # noqa: SLF001
        steps, rest = tour(), loop.rest
        loop.rest = lambda: (next(steps, None), rest())
        app.run()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", nargs="?", default="walkthrough")
    parser.add_argument("--size", type=int, nargs=2, default=(1280, 720))
    parser.add_argument("--seconds", type=float, default=60, help="of play")
    parser.add_argument("--refining", type=float, default=0, help="first stand still this long")
    parser.add_argument("--animated", action="store_true", help="stand still with no pause")
    parser.add_argument("--edit", action="store_true", help="start with the editor open")
    parser.add_argument("--warm", action="store_true", help="keep the shader cache")
    parser.add_argument("--pictures", type=Path, help="a folder for screenshots")
    parser.add_argument("--started", type=float, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.started:
        measure(options)
        return
    with tempfile.TemporaryDirectory() as cache:
        cold = {} if options.warm else {"MESA_SHADER_CACHE_DIR": cache}
        command = [sys.executable, *sys.argv, "--started", str(time.time())]
        subprocess.run(command, env=os.environ | cold, check=True)


if __name__ == "__main__":
    main()
