"""The journal leans on esper's internals. These fail if those change."""

import esper
import numpy as np
import pytest

from engine import Material, MeshRef, Transform
from engine.world.scene import Scene

KINDS = (Transform, MeshRef, Material)


@pytest.fixture
def scene():
    esper.switch_world("journal")
    yield Scene()
    esper.switch_world("default")
    for world in set(esper.list_worlds()) & {"journal", "other"}:
        esper.delete_world(world)


@pytest.mark.parametrize("seed", range(3))
def test_the_scene_follows_every_public_way_of_changing_a_world(scene, seed):
    rng = np.random.default_rng(seed)

    def pick(options):
        return options[rng.integers(len(options))]

    changes = [
        lambda entity, kind: esper.create_entity(kind(), pick(KINDS)()),
        lambda entity, kind: esper.create_entity(kind(), "a user's own component"),
        lambda entity, kind: esper.add_component(entity, kind()),
        lambda entity, kind: esper.try_remove_component(entity, kind),
        lambda entity, kind: (
            esper.has_component(entity, kind) and esper.remove_component(entity, kind)
        ),
        lambda entity, kind: esper.delete_entity(entity, immediate=pick([True, False])),
    ] * 20
    changes += [lambda *_: esper.clear_database()]
    changes += [lambda *_: esper.switch_world(pick(["journal", "other"]))]
    for _ in range(400):
        for _ in range(rng.integers(1, 5)):
            living = [entity for entity in esper.get_entities() if esper.entity_exists(entity)]
            pick(changes)(pick(living or [esper.create_entity(Transform())]), pick(KINDS))
        scene.sync()
        for kind in KINDS:
            slots = scene.slots_with(kind).tolist()
            mirrored = {int(scene.entities[slot]): scene.component(slot, kind) for slot in slots}
            assert mirrored == dict(esper.get_component(kind))


def test_one_new_entity_among_many_is_the_only_one_reported(scene):
    for _ in range(100):
        esper.create_entity(Transform())
    scene.sync()
    newcomer = esper.create_entity(Transform())
    assert scene.journal.take_touched() == [newcomer]
