"""Measures navigation on a level: `python benchmarks/navigation.py LEVEL.glb [PAIRS]`.

The pairs of places come from random walks of real Characters, so they owe nothing to the mesh.
"""

import itertools
import math
import sys
import time
from pathlib import Path

import numpy as np

from engine import Character, Collider, NavAgent, Transform
from engine.components.fields import Triple
from engine.loaders.models import read_model
from engine.loaders.rest_pose import rest_shapes
from engine.testing import MockGL, PuppetApp

Pair = tuple[Triple, Triple]

PAIRS_A_WALK = 4
WALK_SECONDS = 60
SIDES = [(1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1)]


def open_level(level: Path) -> PuppetApp:
    app = PuppetApp((64, 64), gl=MockGL(record=False))
    app.resize((0, 0))  # minimised, so that no time goes on drawing
    app.spawn(level, Collider())
    app.step()
    return app


def indoor_places(
    app: PuppetApp, level: Path, rng: np.random.Generator, count: int
) -> list[Triple]:
    """Return the middles of random floor triangles that have headroom, and walls on all sides."""
    shapes = rest_shapes(read_model(level))
    corners = np.concatenate([points[mesh.indices] for mesh, points in shapes])
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    sizes, places = np.linalg.norm(normals, axis=1), []
    for x, y, z in rng.permutation(
        corners[(normals[:, 1] > 0.9 * sizes) & (sizes > 1)].mean(axis=1)
    ):
        walls = [app.raycast((x, y + 1, z), side) for side in SIDES]
        has_room = not app.raycast((x, y + 0.1, z), (0, 1, 0), 2)
        if has_room and all(wall and wall.distance > 0.5 for wall in walls):
            places.append((x, y, z))
        if len(places) == count:
            return places
    sys.exit(f"{level} has only {len(places)} indoor places to start from")


def random_walks(level: Path, rng: np.random.Generator, count: int) -> list[list[Triple]]:
    """Return the places at which each of several wandering Characters has stood, in order."""
    bottom = min(points[:, 1].min() for _, points in rest_shapes(read_model(level)))
    with open_level(level) as app:
        starts = indoor_places(app, level, rng, count)
        walkers = [
            app.spawn(Character(layer="walker", ignores="walker"), position=it) for it in starts
        ]
        trails: list[list[Triple]] = [[] for _ in walkers]
        for _ in range(2 * WALK_SECONDS):
            for walker, trail in zip(walkers, trails, strict=True):
                character, (x, y, z) = (
                    app.get(walker, Character),
                    app.get(walker, Transform).position,
                )
                # What falls out of a level may land in a box that is built round it.
                if character.grounded and y > bottom + 0.5:
                    trail.append((x, y, z))
                if math.hypot(*character.velocity) < 1.5 or rng.random() < 0.1:
                    angle = rng.uniform(0, math.tau)
                    character.walk = 4 * math.cos(angle), 0, 4 * math.sin(angle)
            app.step(0.25)
            app.step(0.25)
    return trails


def walked_pairs(level: Path, count: int) -> list[Pair]:
    """Return pairs of places, of which a Character has walked from the first to the second."""
    rng = np.random.default_rng(1)
    pairs = []
    for trail in random_walks(level, rng, math.ceil(1.2 * count / PAIRS_A_WALK)):
        every = list(itertools.combinations(trail, 2))
        pairs += [every[index] for index in rng.permutation(len(every))[:PAIRS_A_WALK].tolist()]
    return pairs[:count]


def time_paths(level: Path, pairs: list[Pair]) -> None:
    with open_level(level) as app:
        longest_first = sorted(pairs, key=lambda pair: -math.dist(*pair))
        for title in ("in a new level", "again"):
            times, found = [], 0
            for pair in longest_first:
                start = time.process_time()
                found += app.find_path(*pair) is not None
                times.append(1000 * (time.process_time() - start))
            print(
                f"find_path {title}: {found} of {len(pairs)} found. The first, and longest, took "
                f"{times[0]:.1f} ms; the rest {np.median(times[1:]):.2f} ms in the median and "
                f"{np.mean(times[1:]):.2f} ms on average"
            )


def send_agents(level: Path, pairs: list[Pair]) -> None:
    arrivals, times = 0, []
    with open_level(level) as app:
        for start, goal in pairs:
            entity = app.spawn(Character(), agent := NavAgent(goal), position=start)
            for _ in range(60 * WALK_SECONDS * 2):
                began = time.process_time()
                app.step(1 / 60)
                times.append(1000 * (time.process_time() - began))
                if agent.arrived or agent.unreachable:
                    break
            place = app.get(entity, Transform).position
            if agent.arrived and math.dist(place, goal) < 0.7:
                arrivals += 1
            else:
                ends = " to ".join(str(np.round(it, 2).tolist()) for it in (start, goal))
                print(f"  {'no way' if agent.unreachable else 'lost'} from {ends}")
            app.destroy(entity)
    print(
        f"NavAgent in a new level: {arrivals} of {len(pairs)} arrived. A frame took "
        f"{np.median(times):.2f} ms in the median and {max(times):.1f} ms at most"
    )


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    file = Path(sys.argv[1]).resolve()
    chosen = walked_pairs(file, int(sys.argv[2]) if len(sys.argv) > 2 else 100)
    print(
        f"{len(chosen)} pairs, {np.mean([math.dist(*it) for it in chosen]):.1f} m apart on average"
    )
    time_paths(file, chosen)
    send_agents(file, chosen)
