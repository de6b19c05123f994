"""Times 100,000 moving entities and 1,024 lights, 32 of them shadowed, at 1920x1080.

It is meant for a real GPU.
"""

import argparse
import statistics
import time

import esper
import numpy as np

from engine import App, Camera, LightComponent, Settings, ShadowCaster, Transform, Transforms
from engine.testing import MockGL
from engine_time import SPACING, all_move, cube

ENTITIES, LIGHTS, SHADOWED = 100_000, 1024, 32
TARGET_MS = 16.7


def add_lights(half_width: float) -> Transforms:
    """Scatter the shadowed spot lights and the point lights, and return the point lights."""
    rng, point_lights = np.random.default_rng(1), []
    for index, (x, z) in enumerate(rng.uniform(-half_width, half_width, (LIGHTS, 2)).tolist()):
        color = rng.uniform(0.4, 1, 3)
        if index < SHADOWED:
            transform = Transform((x, 9, z))
            transform.look_at((x + 5, 0, z))
            spot = LightComponent("spot", color, 8, range=25, inner_angle=30, outer_angle=40)
            esper.create_entity(transform, spot, ShadowCaster())
        else:
            point_lights.append(
                esper.create_entity(Transform((x, 2, z)), LightComponent(color=color, range=7))
            )
    return Transforms(point_lights)


def main(frames: int, picture: str, mock: bool) -> None:
    half_width = SPACING * ENTITIES**0.5 / 2
    gl, settings = MockGL(record=False) if mock else None, Settings(ambient=(0.1, 0.1, 0.1))
    with App((1920, 1080), headless=True, settings=settings, gl=gl) as app:
        move = all_move(ENTITIES)
        esper.component_for_entity(cube([0, -0.1, 0], 0.5), Transform).scale = 260, 0.2, 260
        point_lights, camera = (
            add_lights(half_width),
            Transform((0, 0.5 * half_width, 1.3 * half_width)),
        )
        camera.look_at((0, 0, 0))
        esper.create_entity(camera, Camera())
        app.step()
        app.screenshot()
        # The CPU may run ahead of the GPU, as in a game. The last screenshot waits for the GPU.
        start, engine_ms = time.perf_counter(), []
        for frame in range(frames):
            move(frame)
            point_lights.positions += (0.02, 0, 0)
            app.step()
            engine_ms.append(app.stats.frame_ms)
        last = app.screenshot()
        frame_ms = 1000 * (time.perf_counter() - start) / frames
        if not mock:
            last.save(picture)
        stats = app.stats
        print(f"{stats.meshes_visible:,} meshes and {stats.lights_visible} lights in view")
        print(f"{stats.lights_shadowed} shadowed, {stats.shadow_views_drawn} maps redrawn a frame")
        in_step = statistics.median(engine_ms)
        print(f"{frame_ms:.1f} ms a frame (target {TARGET_MS}), {in_step:.1f} in step()")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=300)
    parser.add_argument("--screenshot", default="gloam-stress.png")
    parser.add_argument("--mock", action="store_true", help="time only the engine's CPU work")
    args = parser.parse_args()
    main(args.frames, args.screenshot, args.mock)
