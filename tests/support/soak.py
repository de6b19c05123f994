"""A long, random game: `python tests/support/soak.py FRAMES [--real]`.

It spawns, deletes, reparents, reloads, resizes and switches level. A GL error or a NaN raises.
"""

import gc
import random
import sys
import tempfile
from pathlib import Path

import esper
import numpy as np

from engine import (
    Animator,
    App,
    Collider,
    HudText,
    LightComponent,
    Material,
    Mesh,
    RigidBody,
    Settings,
    Transform,
    turned,
)
from engine.testing import MockGL
from gltf_builder import skinned_arm

LEVEL = """
from engine import *
def setup(app):
    app.spawn("plane", Collider(), scale={size})
    app.spawn(LightComponent("directional"), rotation=turned(-50, (1, 0, 0)))
"""
MOST_ENTITIES, LEVEL_FRAMES = 40, 100


def spawn_random(app, rng, folder):
    """Spawn a mesh, a body, a model, a light or a text, and return the entity."""
    parts = rng.choice(
        [
            lambda: ["cube", Material(color=(rng.random(), 0.5, 0.5)), RigidBody()],
            lambda: ["sphere", Material(opacity=0.5), Collider()],
            lambda: [Mesh(np.eye(3) * rng.uniform(0.5, 1))],
            lambda: [folder / "arm.glb", Animator("bend")],
            lambda: [LightComponent(rng.choice(["point", "spot"]), range=4)],
            lambda: [HudText(str(rng.random()))],
        ]
    )()
    if isinstance(parts[0], HudText):
        return app.spawn(*parts)
    place = rng.uniform(-3, 3), rng.uniform(0, 3), rng.uniform(-3, 1)
    return app.spawn(*parts, position=place, rotation=turned(rng.uniform(0, 360)))


def change_at_random(app, rng, folder, entities):
    """Spawn, destroy, reparent or scale one entity, or resize the window."""
    entities[:] = filter(esper.entity_exists, entities)
    act = rng.random()
    if len(entities) < 2 or (act < 0.6 and len(entities) < MOST_ENTITIES):
        entities.append(spawn_random(app, rng, folder))
    elif act < 0.75:
        app.destroy(rng.choice(entities))
    elif act < 0.87:
        child, parent = sorted(rng.sample(entities, 2), reverse=True)  # so there is no cycle
        app.get(child, Transform).parent = rng.choice([parent, None])
    elif act < 0.96:
        app.get(rng.choice(entities), Transform).scale = rng.choice([0, -1, 0.5, 1, (1, 2, 0.5)])
    else:
        app.resize(rng.choice([(0, 0), (48, 32), (33, 57)]), rng.choice([1, 2]))


def soak(frames, folder, gl=None, seed=0):
    """Play, and at the start of some levels yield the frame's number and three counts.

    They are of the GL objects that should be freed, the programs and samplers, which are cached,
    and Python's memory blocks.
    """
    rng, level, entities = random.Random(seed), folder / "level.py", []
    skinned_arm().save(folder / "arm.glb")
    level.write_text(LEVEL.format(size=20))
    with App((48, 32), headless=True, gl=gl, settings=Settings(quality="low"), reload=True) as app:
        app.load(level)
        for frame in range(1, frames + 1):
            world = esper.current_world
            change_at_random(app, rng, folder, entities)
            if frame % LEVEL_FRAMES == LEVEL_FRAMES // 2:
                level.write_text(LEVEL.format(size=20 + frame))
            elif frame % LEVEL_FRAMES == 0:
                app.resize((48, 32))
                app.switch_level(level)
            app.step(rng.choice([1 / 60, 1 / 60, 0, 0.05]))
            runtime = app._runtime
            runtime.device.check(f"frame {frame}")
            assert np.isfinite(runtime.scene.matrices).all(), f"NaN in frame {frame}"
            entities *= esper.current_world == world
            if frame % max(frames // 10, LEVEL_FRAMES) == 0:
                gc.collect()
                app.step()
                kept = sum(kind not in ("Program", "Sampler") for kind, _ in runtime.device._live)
                yield frame, kept, len(runtime.device._live) - kept, sys.getallocatedblocks()


if __name__ == "__main__":
    import resource

    with tempfile.TemporaryDirectory() as name:
        gl = None if "--real" in sys.argv else MockGL(record=False)
        for row in soak(int(sys.argv[1]), Path(name), gl):
            print(
                "frame {}: {} GL objects, {} programs and samplers, {} Python blocks".format(*row)
            )
    print(f"peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB")
