"""Prints how far chains and a rope bridge stretch, and whether they gain energy, by frame rate."""

import itertools
import math
from collections.abc import Callable

import numpy as np
from pyglm import glm

from engine import App, Character, Collider, Joint, RigidBody, Transform
from engine.testing import MockGL

RATES, SECONDS = (10, 30, 60, 240), 8
LINKS, PITCH = 30, 0.3  # metres from one link to the next


def chain(app: App, mesh: str, scale: tuple[float, float, float], weight: float) -> list[int]:
    """Spawn a chain that is held out level, with a weight in kilograms as its last link."""
    links: list[int] = []
    for index in range(LINKS):
        joint = Joint("ball", links[-1] if links else None, (-PITCH / 2 / scale[0], 0, 0))
        body = RigidBody(mass=weight if weight and index == LINKS - 1 else 0.1)
        place = PITCH * (index + 0.5), 0, 0
        links.append(app.spawn(mesh, body, joint, position=place, scale=scale))
    return links


def bridge(app: App) -> list[int]:
    """Spawn planks between two banks, and a Character that walks over them."""
    for x in (-5, LINKS * PITCH + 5):
        app.spawn("cube", Collider(), position=(x, -1, 0), scale=(10, 2, 4))
    planks: list[int] = []
    for index in range(LINKS):
        joint = Joint("hinge", planks[-1] if planks else None, (-PITCH / 2 / 0.27, 0, 0), (0, 0, 1))
        place = PITCH * (index + 0.5), -0.03, 0
        planks.append(app.spawn("cube", RigidBody(), joint, position=place, scale=(0.27, 0.06, 1)))
    app.spawn(Joint("hinge", axis=(0, 0, 1)), parent=planks[-1], position=(PITCH / 2 / 0.27, 0, 0))
    app.spawn(Character(walk=(2, 0, 0)), position=(-1, 0, 0), name="walker")
    return planks


def measure(build: Callable[[App], list[int]], rate: int) -> str:
    """Return the greatest stretch and the greatest energy, as a share of that of the whole fall."""
    with App(gl=MockGL(record=False)) as app:
        app.resize((0, 0))
        links = build(app)
        parts = [(app.get(it, Transform), app.get(it, RigidBody)) for it in links]
        fall = sum((body.mass or 0) * 9.81 * it.position.x for it, body in parts)
        stretch, energy, lowest = 0.0, -np.inf, 0.0
        for frame in range(SECONDS * rate):
            app.step(1 / rate)
            if (frame + 1) % (rate // 10):  # only at the end of a step do the velocities fit
                continue
            arms = [(it.position, it.rotation * glm.vec3(PITCH / 2, 0, 0)) for it, _ in parts]
            gaps = (math.dist(a + b, c - d) for (a, b), (c, d) in itertools.pairwise(arms))
            stretch = max(stretch, sum(gaps) / (LINKS * PITCH))
            lowest = min(lowest, *(it.position.y for it, _ in parts))
            each = (
                (body.mass or 0) * (9.81 * it.position.y + math.hypot(*body.velocity) ** 2 / 2)
                for it, body in parts
            )
            energy = max(energy, sum(each))
        if fall:
            return f"{stretch:.2%} stretch, {energy / fall:+.2%} energy"
        x, y, _ = app.get(app.find("walker"), Transform).position
        return f"{stretch:.2%} stretch, {-lowest:.2f} m sag, walker at ({x:.1f}, {y:.1f})"


CASES: dict[str, Callable[[App], list[int]]] = {
    "rods": lambda app: chain(app, "cube", (0.28, 0.05, 0.05), 0),
    "beads": lambda app: chain(app, "sphere", (0.1, 0.1, 0.1), 0),
    "rods, 10 kg": lambda app: chain(app, "cube", (0.28, 0.05, 0.05), 10),
    "beads, 100 kg": lambda app: chain(app, "sphere", (0.1, 0.1, 0.1), 100),
    "rods, 5 t": lambda app: chain(app, "cube", (0.28, 0.05, 0.05), 5000),
    "bridge": bridge,
}

if __name__ == "__main__":
    for (name, build), rate in itertools.product(CASES.items(), RATES):
        print(f"{name} at {rate} frames a second: {measure(build, rate)}")
