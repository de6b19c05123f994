"""Times the engine's CPU work for one case on a MockGL, and prints one line of JSON.

That work is what limits the frame rate on a fast GPU. A machine's speed varies, so a fixed piece
of work is timed in the same run, as `unit_ms`. Compare `frame_ms / unit_ms` between runs.
"""

import argparse
import contextlib
import functools
import gc
import itertools
import json
import math
import statistics
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import esper
import numpy as np
from PIL import Image
from pyglm import glm

from engine import (
    Animator,
    App,
    Camera,
    Character,
    Collider,
    LightComponent,
    Material,
    Mesh,
    MeshRef,
    Particles,
    RigidBody,
    ShadowCaster,
    Transform,
    Transforms,
)
from engine.testing import MockGL

# A case creates its entities and returns this, which is called with each frame's number.
Change = Callable[[int], object]
SPACING = 0.8  # metres between entities
PYRAMID = np.array([(0, 1, 0), (-1, 0, 1), (1, 0, 1), (0, 0, -1)]) / 2


def pyglm_unit() -> Callable[[], object]:
    """Return the reference workload: a list comprehension that builds 100,000 PyGLM matrices."""
    poses = [(glm.vec3(i, 0, 0), glm.quat(), glm.vec3(1)) for i in range(100_000)]
    return lambda: [glm.translate(p) * glm.mat4_cast(r) * glm.scale(s) for p, r, s in poses]


def panda3d_unit() -> Callable[[], object]:
    """Return the reference workload for `one_at_a_time`: its loop over 10,000 Panda3D nodes."""
    from panda3d.core import NodePath

    root = NodePath("root")
    nodes = [root.attach_new_node("box") for _ in range(10_000)]
    positions = itertools.cycle([grid(len(nodes), height) for height in (0.2, 0.3)])

    def move(keep_alive: object = root) -> None:
        for node, (x, y, z) in zip(nodes, next(positions), strict=True):
            node.set_pos(x, y, z)

    return move


def _milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)


def grid(count: int, height: float = 0.2) -> list[list[float]]:
    """Return `count` positions on a square grid that is centred on the origin."""
    side = math.ceil(math.sqrt(count))
    x, z = (np.divmod(np.arange(count), side) - np.array(side / 2)) * SPACING
    return [[east, height, south] for east, south in zip(x.tolist(), z.tolist(), strict=True)]


def cube(position: list[float], shade: float) -> int:
    """Create a cube that casts shadows, with `shade` as the red of its colour."""
    parts = Transform(position, scale=0.4), MeshRef("cube"), Material(color=(shade, 0.5, 0.5))
    return esper.create_entity(*parts, ShadowCaster())


def cubes(count: int) -> list[int]:
    return [cube(position, index / count) for index, position in enumerate(grid(count))]


def floor(count: int) -> Change:
    """Create one plane, as large as this many cubes would cover."""
    side = SPACING * math.sqrt(count)
    esper.create_entity(Transform(scale=side), MeshRef("plane"), ShadowCaster())
    return lambda frame: None


def still(count: int) -> Change:
    """Create cubes that never move."""
    cubes(count)
    return lambda frame: None


def all_move(count: int) -> Change:
    """Create cubes whose positions are all assigned in each frame, through `Transforms`."""
    group = Transforms(cubes(count))
    positions = [np.array(grid(count, height)) for height in (0.2, 0.3)]
    return lambda frame: setattr(group, "positions", positions[frame % 2])


def all_turn(count: int) -> Change:
    """Create cubes whose positions and rotations are all assigned in each frame."""
    group = Transforms(cubes(count))
    positions = [np.array(grid(count, height)) for height in (0.2, 0.3)]
    turns = np.random.default_rng(0).normal(size=(2, count, 4))

    def change(frame: int) -> None:
        group.positions, group.rotations = positions[frame % 2], turns[frame % 2]

    return change


def spawn(count: int) -> Change:
    """Create cubes, of which one is deleted and replaced in each frame."""
    entities, positions = cubes(count), grid(count)

    def replace_one(frame: int) -> None:
        index = frame * 7919 % count
        esper.delete_entity(entities[index])
        entities[index] = cube(positions[index], 0.5)

    return replace_one


def one_at_a_time(count: int) -> Change:
    """Create cubes that a Python loop moves in each frame, one Transform at a time."""
    transforms = [esper.component_for_entity(entity, Transform) for entity in cubes(count)]
    positions = [grid(count, height) for height in (0.2, 0.3)]

    def move(frame: int) -> None:
        for transform, (x, y, z) in zip(transforms, positions[frame % 2], strict=True):
            transform.position = x, y, z

    return move


def distinct(count: int) -> Change:
    """Create pyramids that each have their own mesh, and their own texture of one of four sizes."""
    for index, position in enumerate(grid(count)):
        mesh = Mesh(PYRAMID * (0.5 + index / count / 2), [0, 1, 2, 0, 2, 3, 0, 3, 1, 1, 3, 2])
        texture = Image.new("RGB", (16 << index % 4,) * 2, (index % 256, index // 256, 0))
        parts = Transform(position), MeshRef(mesh), Material(color_map=texture)
        esper.create_entity(*parts, ShadowCaster())
    return lambda frame: None


def deep(count: int) -> Change:
    """Create a chain of cubes, each the child of the one before, whose root moves."""
    root = Transform()
    parent = esper.create_entity(root)
    for _ in range(count):
        link = Transform((0.02, 0, 0), (1, 0, 0.002, 0), parent=parent)
        parent = esper.create_entity(link, MeshRef("cube"), ShadowCaster())
    return lambda frame: setattr(root, "position", (0, frame % 2, 0))


def lights(count: int) -> Change:
    """Create still cubes, and as many point lights that move in each frame."""
    cubes(count)
    group = Transforms(
        esper.create_entity(Transform(), LightComponent(range=2)) for _ in range(count)
    )
    positions = [np.array(grid(count, height)) for height in (1, 1.1)]
    return lambda frame: setattr(group, "positions", positions[frame % 2])


def lamps(count: int) -> Change:
    """Create still point lights with shadows over five times as many cubes, of which some move."""
    group, positions = Transforms(cubes(5 * count)[::50]), [grid(5 * count, y) for y in (0.2, 0.3)]
    for x, y, z in grid(count, 1.5):
        place = Transform((math.sqrt(5) * x, y, math.sqrt(5) * z))
        esper.create_entity(place, LightComponent(range=2.5), ShadowCaster())
    return lambda frame: setattr(group, "positions", positions[frame % 2][::50])


def particles(count: int) -> Change:
    """Create an emitter that keeps this many alpha-blended particles alive, with every force."""
    stream = Particles(count / 2, (1.5, 2.5), (5, 20), 180, limit=2 * count, prewarm=True)
    stream.gravity_scale, stream.drag, stream.turbulence = 0.1, 0.5, 0.2
    esper.create_entity(Transform(), stream)
    return lambda frame: None


def emitters(count: int) -> Change:
    """Create emitters that each keep 50 particles alive, and all move in each frame."""
    group = Transforms(
        esper.create_entity(Transform(), Particles(50, spread=20, prewarm=True))
        for _ in range(count)
    )
    positions = [np.array(grid(count, height)) for height in (1, 1.1)]
    return lambda frame: setattr(group, "positions", positions[frame % 2])


def falling(count: int) -> Change:
    """Create cubes that fall without touching each other."""
    for entity in cubes(count):
        esper.add_component(entity, RigidBody())
    return lambda frame: None


def walking(count: int) -> Change:
    """Create Characters that walk side by side over a floor."""
    esper.create_entity(Transform(scale=200), MeshRef("plane"), Collider())
    for position in grid(count, 0.5):
        walker = Character(walk=(1.5, 0, 0.5))
        esper.create_entity(Transform(position), MeshRef("capsule"), walker, ShadowCaster())
    return lambda frame: None


def steered(count: int) -> Change:
    """Create Characters whose `walk` and rotation are assigned in each frame."""
    walking(count)
    walkers = [parts for _, parts in esper.get_components(Character, Transform)]

    def steer(frame: int) -> None:
        walk = 1.5 * math.sin(frame / 60), 0, 1.5 * math.cos(frame / 60)
        rotation = math.cos(frame / 120), 0, math.sin(frame / 120), 0
        for character, transform in walkers:
            character.walk, transform.rotation = walk, rotation

    return steer


def crowd(count: int, model: Path) -> Change:
    """Create instances of a model that play its walk clip, or its first, at different times."""
    clips = MeshRef(model).clips
    clip = next((name for name in clips if name.lower().startswith("walk")), next(iter(clips)))
    for index, position in enumerate(grid(count, 0)):
        animator = Animator(clip, time=clips[clip] * index / count)
        esper.create_entity(
            Transform(position, scale=0.3), MeshRef(model), animator, ShadowCaster()
        )
    return lambda frame: None


def spawned(count: int, app: App) -> Change:
    """Create the cubes of `still` through `App.spawn`."""
    for index, position in enumerate(grid(count)):
        app.spawn("cube", Material(color=(index / count, 0.5, 0.5)), position=position, scale=0.4)
    return lambda frame: None


def tweens(count: int, app: App) -> Change:
    """Create cubes that each have a tween of their position, which outlasts the run."""
    for index, (entity, goal) in enumerate(zip(cubes(count), grid(count, 2), strict=True)):
        app.tween(entity, 60 + index / count, position=goal)
    return lambda frame: None


APP_CASES = {case.__name__: case for case in (spawned, tweens)}  # these need the App
CASES: dict[str, Callable[[int], Change]] = {
    case.__name__: case
    for case in (
        floor,
        still,
        all_move,
        all_turn,
        spawn,
        one_at_a_time,
        distinct,
        falling,
        walking,
        steered,
        deep,
        lights,
        lamps,
        particles,
        emitters,
    )
}


def build_scene(app: App, case: str, count: int) -> Change:
    """Create a case's entities, a shadowed sun, and a camera that circles with most in view."""
    change = APP_CASES[case](count, app) if case in APP_CASES else CASES[case](count)
    camera, sun = Transform(), Transform()
    sun.look_at((2, -2, 1))
    esper.create_entity(sun, LightComponent("directional"), ShadowCaster())
    radius = 0.55 * SPACING * math.sqrt(count)
    esper.create_entity(camera, Camera(far=4 * radius))

    def advance(frame: int) -> None:
        angle = math.radians(frame / 5)
        camera.position = radius * math.sin(angle), radius / 3, radius * math.cos(angle)
        camera.look_at((0, 0, 0))
        change(frame)

    return advance


def measure(case: str, count: int, frames: int) -> dict[str, float]:
    """Return a case's timings. `frame_ms` is its own change, `change_ms`, plus `App.step`."""
    unit = panda3d_unit() if case == "one_at_a_time" else pyglm_unit()
    with App(gl=MockGL(record=False)) as app:
        start = time.perf_counter()
        advance = build_scene(app, case, count)
        advance(0)
        app.step()
        built = time.perf_counter() - start
        changes, steps, units, collections = [], [], [], [0.0]

        def time_collection(phase: str, details: object) -> None:
            now = 1000 * time.perf_counter()
            collections.append(now if phase == "start" else now - collections.pop())

        gc.callbacks.append(time_collection)
        for frame in range(1, frames + 1):
            changes.append(_milliseconds(functools.partial(advance, frame)))
            steps.append(_milliseconds(app.step))
            if frame % 10 == 1:  # among the frames, since a machine's speed drifts
                units.append(_milliseconds(unit))
        totals = np.add(changes, steps)
        return {
            "unit_ms": statistics.median(units),
            "frame_ms": float(np.median(totals)),
            "change_ms": statistics.median(changes),
            "p99_ms": float(np.percentile(totals, 99)),
            "longest_gc_ms": max(collections),
            "build_s": built,
            "draws": app.stats.draw_calls,
        }


def crowd_against_cubes(count: int, model: Path, frames: int) -> dict[str, float]:
    """Time a crowd and 10,000 cubes that move one at a time, in two Apps that take turns."""
    CASES["crowd"] = functools.partial(crowd, model=model)
    times: dict[str, list[float]] = {"crowd_ms": [], "cubes_ms": []}
    with contextlib.ExitStack() as apps:
        turns = []
        for case in (("crowd", count), ("one_at_a_time", 10_000)):
            app = apps.enter_context(App(gl=MockGL(record=False)))
            turns.append((app, build_scene(app, *case)))
        for frame in range(frames):
            for (app, advance), taken in zip(turns, times.values(), strict=True):
                _ = app.camera  # reading this makes the App's world esper's current one
                taken.append(
                    _milliseconds(functools.partial(advance, frame)) + _milliseconds(app.step)
                )
    return {name: statistics.median(taken) for name, taken in times.items()}


def bytes_per_entity(count: int) -> dict[str, float]:
    """Return the bytes allocated for each entity after one frame, including esper's."""
    with App(gl=MockGL(record=False)) as app:
        app.step()
        tracemalloc.start()
        build_scene(app, "still", count)(0)
        app.step()
        return {"bytes": tracemalloc.get_traced_memory()[0] / count}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=[*CASES, *APP_CASES, "memory", "crowd"])
    parser.add_argument("count", type=int)
    parser.add_argument("--frames", type=int, default=300)
    parser.add_argument("--model", type=Path, help="an animated model, for the crowd case")
    args = parser.parse_args()
    if args.case == "crowd" and not args.model:
        parser.error("the crowd case needs --model")
    if args.case == "memory":
        result = bytes_per_entity(args.count)
    elif args.case == "crowd":
        result = crowd_against_cubes(args.count, args.model.resolve(), args.frames)
    else:
        result = measure(args.case, args.count, args.frames)
    print(json.dumps({name: round(value, 2) for name, value in result.items()}))
