"""Random worlds go on the same, bit for bit, whether they are saved, loaded or left alone."""

import contextlib
import random

import esper
import numpy as np
import pytest

from engine import Camera, Character, Collider, Mesh, Name, RigidBody, Transform, turned
from engine.testing import MockGL, PuppetApp

SHAPES = ["cube", "cube", "sphere", "cylinder", "capsule", "cone"]
ROCK = Mesh(
    [(-0.6, -0.4, -0.5), (0.6, -0.4, -0.4), (0, -0.4, 0.7), (0.1, 0.5, 0)],
    [(0, 1, 2), (0, 3, 1), (1, 3, 2), (2, 3, 0)],
)


def hills(rng, side=9):
    points = [(2 * x - 8, rng.uniform(-0.3, 0), 2 * z - 8) for x, z in np.ndindex(side, side)]
    corners = [x * side + z for x, z in np.ndindex(side - 1, side - 1)]
    halves = (0, 1, side), (1, side + 1, side)
    return Mesh(points, [np.add(corner, half) for corner in corners for half in halves])


class Play:
    """Builds a random world, and plays it. What happens in a frame depends only on the seed."""

    def __init__(self, app, seed, frame=0):
        self.app, self.seed, self.frame, self.log = app, seed, frame, []
        self.centre = np.array(random.Random(seed).choice([(0, 0, 0)] * 2 + [(9e3, 40, -2e4)]))
        self.dt = random.Random(seed + 1).choice([1 / 60, 1 / 45, 0.05])
        app.on(random.Random(seed + 2).choice(["update", "fixed_update"]), self.drive_lift)
        app.on("update", lambda _: self.meddle(random.Random(f"{seed} {self.frame}"), 0.15))
        for event in ("touch", "separate"):
            app.on(event, lambda *pair, event=event: self.note(event, pair))

    def spawn(self, name, *parts, at, **place):
        return self.app.spawn(*parts, Name(name), position=self.centre + at, **place)

    def build(self):
        rng = random.Random(self.seed)
        floor = ["slab", "tiles", "hills"][self.seed % 3]
        if floor == "tiles":
            for x, z in np.ndindex(4, 4):
                at = 4 * x - 6, -0.5, 4 * z - 6
                self.spawn(f"tile {x} {z}", "cube", Collider(), at=at, scale=(4, 1, 4))
        else:
            mesh, scale = (hills(rng), 1) if floor == "hills" else ("plane", 16)
            self.spawn("floor", mesh, Collider(), at=(0, 0, 0), scale=scale)
        self.spawn("zone", "cube", Collider(trigger=True), at=(1, 1, 0), scale=2)
        self.spawn("lift", "cube", Collider(), at=(-3, 0.1, 3), scale=(3, 0.3, 3))
        self.spawn("cargo", "cube", RigidBody(), at=(-3, 0.8, 3))
        self.spawn("sleeper", "cube", RigidBody(), at=(6, 0.5, -6))
        lean = rng.choice([0, 0.35])
        for y in range(4):
            self.spawn(f"pile {y}", "cube", RigidBody(), at=(lean * y, y + 0.5, 0))
        self.spawn("walker", Character(walk=(1.5, 0, 0)), at=(-2, 0.1, 0.1))
        self.spawn("rider", Camera(), Character(), at=(rng.choice([-4, -3]), 3.2, 3))
        for index in range(5):
            self.throw(rng, f"thrown {index}")

    def throw(self, rng, name):
        def vector(reach):
            return np.array([rng.uniform(-reach, reach) for _ in range(3)])

        body = RigidBody(
            velocity=vector(rng.choice([2, 2, 20])), spin=vector(rng.choice([90, 4e3]))
        )
        mesh, scale = rng.choice([*SHAPES, ROCK]), rng.choice([0.5, 0.5, (0.4, 0.7, 0.6)])
        at, turn = np.add(vector(2), (0, 3, 0)), turned(rng.uniform(0, 360), vector(1))
        entity = self.spawn(name, mesh, body, Collider(), at=at, scale=scale, rotation=turn)
        for index in range(rng.choice([0, 0, 2])):
            part = rng.choice(["cube", ROCK]), Collider(), Name(f"{name} part {index}")
            self.app.spawn(*part, position=vector(1), parent=entity)

    def living(self, kind):
        found = esper.get_components(Name, kind)
        return sorted((name.text, it, own) for it, (name, own) in found if self.app.has(it, kind))

    def drive_lift(self, dt):
        lift = self.app.get(self.app.find("lift"), Transform)
        lift.position.x += 0.4 * dt
        lift.rotation = turned(25 * dt) * lift.rotation

    def meddle(self, rng, chance):
        """Perhaps do one of the things that a game does to its bodies."""
        if rng.random() > chance:
            return
        _, entity, body = rng.choice(self.living(RigidBody))
        legs, deed = rng.choice(self.living(Character))[2], rng.randrange(8)
        if deed < 2:
            self.app.destroy(entity)
            for index in range(deed + 1):
                self.throw(rng, f"thrown {self.frame} {index} {chance}")
        elif deed == 2:
            body.push((0, 60, 20))
        elif deed == 3:
            self.app.get(entity, Transform).scale *= 1.1
        elif deed == 4:
            self.app.get(entity, Transform).position.y += 0.5
        elif deed == 5:
            legs.jump, legs.crouch = True, not legs.crouch
        elif deed == 6:
            legs.walk = rng.uniform(-2, 2), 0, rng.uniform(-2, 2)
        else:
            self.app.raycast(np.add(self.centre, (0, 9, 0)), (0, -1, 0))

    def note(self, event, pair):
        if all(self.app.has(it, Name) for it in pair):
            self.log.append((self.frame, event, *(self.app.get(it, Name).text for it in pair)))

    def run(self, frames):
        """Play, and return each event, pose and velocity in order."""
        self.log = []
        for _ in range(frames):
            self.app.step(self.dt)
            self.frame += 1
            for name, _, it in self.living(Transform):
                self.log.append((self.frame, name, *it.position, *it.rotation))
            for name, _, it in self.living(RigidBody):
                self.log.append((self.frame, name, *it.velocity, *it.spin))
        return self.log


@contextlib.contextmanager
def new_play(seed, frame=0):
    with PuppetApp((32, 18), gl=MockGL(record=False)) as app:
        app.resize((0, 0))
        yield Play(app, seed, frame)


def play_through(seed, before, after, file=None, *, meddles=False):
    with new_play(seed) as play:
        play.build()
        play.run(before)
        play.meddle(random.Random(seed), chance=meddles)
        if file:
            play.app.save(file)
        return play.run(after)


def play_loaded(seed, before, after, file):
    with new_play(seed, before) as play:
        play.app.load(file)
        return play.run(after)


def assert_same(one, other):
    assert next((pair for pair in zip(one, other, strict=True) if pair[0] != pair[1]), None) is None


@pytest.mark.parametrize("seed", [0, 2, 4, 5, 6, 10])
def test_a_loaded_world_goes_on_as_the_saved_one_does(seed, tmp_path):
    before, file = random.Random(seed).randrange(1, 40), tmp_path / "save.json"
    saved = play_through(seed, before, 25, file, meddles=True)
    assert_same(play_loaded(seed, before, 25, file), saved)


@pytest.mark.parametrize(("seed", "most_triangles"), [(3, 1000), (8, 1000), (8, 10)])
def test_saving_in_every_frame_does_not_change_how_a_world_goes_on(
    seed, most_triangles, tmp_path, monkeypatch
):
    monkeypatch.setattr("engine.physics.simulation.MOST_TRIANGLES", most_triangles)
    with new_play(seed) as play:
        play.build()
        play.app.on("update", lambda _: play.app.save(tmp_path / "save.json"))
        saved = play.run(25)
    assert_same(saved, play_through(seed, 0, 25))
