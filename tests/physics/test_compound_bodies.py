"""A body whose parts change one by one is the same as one that is made all at once."""

import random

import esper
import numpy as np
import pytest

from engine import Collider, Mesh, MeshRef, RigidBody, Transform, turned
from engine.physics.simulation import Simulation
from engine.physics.solver import shaping
from engine.systems.physics import PhysicsSystem

ROCK = Mesh(
    [(-0.6, -0.4, -0.5), (0.6, -0.4, -0.4), (0, -0.4, 0.7), (0.1, 0.5, 0)],
    [(0, 1, 2), (0, 3, 1), (1, 3, 2), (2, 3, 0)],
)
MESHES = ["cube", "sphere", ROCK]


def change_one(game, rng, bodies, parts):
    parts[:] = [it for it in parts if game.has(it, Transform)]
    place, deed = [rng.uniform(-2, 2) for _ in range(3)], rng.randrange(14)
    if deed < 4 or not parts:
        components = [rng.choice(MESHES)] * (rng.random() < 0.7) + [Collider()] * (deed % 2)
        parts.append(game.spawn(*components, position=place, parent=rng.choice(bodies + parts)))
        return
    part, rigid = rng.choice(parts), game.get(rng.choice(bodies), RigidBody)
    if deed == 4:
        game.destroy(part)
    elif deed == 5:
        game.get(part, Transform).position = place
    elif deed == 6:
        game.get(part, Transform).scale = rng.choice([0.5, (1, 2, 1), 0])
    elif deed == 7:
        older = [it for it in parts if it < part]
        game.get(part, Transform).parent = rng.choice(bodies + older)
    elif deed == 8:
        esper.add_component(part, MeshRef(rng.choice(MESHES)))
    elif deed == 9:
        rigid.mass = rng.choice([None, 3, 70])
    elif deed == 10:
        rigid.kind = rng.choice(["dynamic", "kinematic"])
    elif deed == 11 and game.has(part, Collider):
        esper.remove_component(part, Collider)
    else:
        edits = {"trigger": True}, {"layer": "glass"}, {"ignores": "glass"}, {"friction": 0.1}
        esper.add_component(part, Collider(**rng.choice([*edits, {"size": 2}, {"shape": "hull"}])))


def described(simulation):
    """Return each body's colliders and mass, as names and as numbers."""
    names, numbers, queries = [], [], simulation.solver.queries
    for body in sorted(simulation.bodies.by_slot.values(), key=lambda it: it.entity):
        handle = body.handle
        names.append((handle.is_round, handle.has_trigger, len(handle.native.colliders)))
        numbers += [handle.mass, simulation.solver.bounding_sphere(handle)[1]]
        numbers += handle.native.local_center_of_mass.to_tuple()
        for key in handle.colliders:
            part, collider = queries.parts[key], queries.world.colliders[key]
            names.append((part.entity, part.kind, part.trigger, part.layers))
            numbers += [*part.pose.position, part.volume, collider.mass, collider.friction]
    return names, numbers


@pytest.mark.parametrize("seed", range(3))
def test_a_body_that_is_edited_is_the_same_as_a_new_one(game, seed):
    rng, parts = random.Random(seed), []
    bodies = [
        game.spawn(RigidBody(gravity_scale=0), position=(x, 0, 0), rotation=turned(x))
        for x in (0, 70)
    ]
    physics = esper.get_processor(PhysicsSystem)
    for _ in range(20):
        for _ in range(rng.randint(1, 5)):
            change_one(game, rng, bodies, parts)
        edited, new = physics.simulation(), Simulation(physics._scene)
        new.sync((0, -9.81, 0), set())
        (names, numbers), (new_names, new_numbers) = described(edited), described(new)
        assert names == new_names
        np.testing.assert_allclose(numbers, new_numbers, rtol=1e-4, atol=1e-4)


def test_a_change_to_one_part_builds_no_other(game, monkeypatch):
    body = game.spawn(RigidBody(mass=5))
    parts = [game.spawn("cube", Collider(), position=(x, 0, 0), parent=body) for x in range(5)]
    assert game.raycast((4, 9, 0), (0, -1, 0))
    built, real = [], shaping.to_placed_shape
    monkeypatch.setattr(shaping, "to_placed_shape", lambda *it: built.append(it) or real(*it))
    game.get(parts[1], Transform).position.y = 2
    game.destroy(parts[4])
    game.spawn("sphere", parent=parts[0])  # which is not solid
    hits = [game.raycast((x, 9, 0), (0, -1, 0)) for x in range(5)]
    assert [it and it.point.y for it in hits] == [0.5, 2.5, 0.5, 0.5, None]
    assert len(built) == 1


def test_moves_that_are_each_too_small_to_count_add_up(game):
    body = game.spawn(RigidBody("kinematic"))
    slow, quick = (game.spawn("cube", Collider(), position=(x, 0, 0), parent=body) for x in (0, 2))
    for index in range(21):
        game.get(slow, Transform).position.y = 5e-7 * index
        game.get(quick, Transform).position.y = index
        hit = game.raycast((0, 1, 0), (0, -1, 0))
    assert hit.point.y == pytest.approx(0.50001, abs=2e-6)


@pytest.mark.parametrize("change", ["added", "moved"])
def test_a_sleeping_body_tips_over_towards_a_new_weight(game, ground, change):
    body = game.spawn("cube", RigidBody(), Collider(), position=(0, 0.5, 0))
    weight = game.spawn("cube", Collider(), position=(0, 1, 0), parent=body)
    game.step(3)
    if change == "added":
        weight = game.spawn("cube", Collider(), parent=body)
    game.get(weight, Transform).position = 4, 1, 0
    game.step(2)
    assert game.get(weight, Transform).world_position.y < 0.8
