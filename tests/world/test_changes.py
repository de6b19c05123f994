"""What `Scene.follow` reports, with no App and no systems."""

import math
import weakref

import esper
import numpy as np
import pytest

from engine import Material, MeshRef, Sound, Transform, Transforms
from engine.core.errors import WorldError
from engine.maths import geometry
from engine.world.scene import Scene

POSITION = (Transform, "position")
MASKS = ("added", "removed", "moved", "reshaped")


@pytest.fixture
def scene():
    esper.switch_world("changes")
    yield Scene()
    esper.switch_world("default")
    for world in set(esper.list_worlds()) & {"changes", "other"}:
        esper.delete_world(world)


def take(scene, follower):
    scene.sync()
    scene.propagate_transforms()
    return follower.take()


def follow(scene, *keys, **options):
    """A follower that has seen the world as it is now."""
    follower = scene.follow(*keys, **options)
    take(scene, follower)
    return follower


def report(scene, changes):
    """The entities now in the marked slots, for each mask that marks any. A free slot gives 0."""
    masks = {name: getattr(changes, name) for name in MASKS} | dict(changes.written)
    assert {len(mask) for mask in masks.values()} == {len(scene)}
    return {key: sorted(scene.entities[mask].tolist()) for key, mask in masks.items() if mask.any()}


def test_the_first_take_is_a_reset_that_reports_every_entity(scene):
    plain, painted = esper.create_entity(Transform()), esper.create_entity(Material())
    changes = take(scene, scene.follow(Material))
    assert changes.reset
    both = [plain, painted]
    assert report(scene, changes) == {
        "added": both,
        "moved": both,
        "reshaped": both,
        Material: [painted],
    }


def test_a_change_is_reported_once(scene):
    esper.create_entity(transform := Transform(), material := Material())
    follower = follow(scene, Material)
    transform.scale, material.roughness = 2, 0.1
    assert follower.has_changes()
    assert report(scene, take(scene, follower))
    assert not follower.has_changes()
    changes = take(scene, follower)
    assert not changes.reset
    assert report(scene, changes) == {}


def test_a_new_entity_is_added_and_not_removed(scene):
    esper.create_entity(Transform())
    follower = follow(scene)
    new = [esper.create_entity(Transform())]
    assert report(scene, take(scene, follower)) == {"added": new, "moved": new, "reshaped": new}


@pytest.mark.parametrize("immediate", [True, False])
def test_a_deleted_entity_is_removed_with_its_children(scene, immediate):
    parent = esper.create_entity(Transform())
    child = esper.create_entity(Transform(parent=parent))
    esper.create_entity(Transform())
    follower = follow(scene, list_removed=True)
    slots = [scene.slot_of(parent), scene.slot_of(child)]
    esper.delete_entity(parent, immediate=immediate)
    changes = take(scene, follower)
    assert np.flatnonzero(changes.removed).tolist() == slots
    assert not changes.added.any()
    assert changes.removed_entities == [parent, child]


def test_a_slot_that_is_filled_again_is_both_removed_and_added(scene):
    old = esper.create_entity(Transform())
    follower = follow(scene, list_removed=True)
    esper.delete_entity(old)
    new = esper.create_entity(Transform())
    changes = take(scene, follower)
    assert report(scene, changes) == {key: [new] for key in MASKS}
    assert changes.removed_entities == [old]


@pytest.mark.parametrize(
    "change",
    [
        lambda entity: esper.add_component(entity, MeshRef("cube")),
        lambda entity: esper.add_component(entity, Material()),
        lambda entity: esper.remove_component(entity, Material),
    ],
    ids=["gains", "replaces", "loses"],
)
def test_an_entity_whose_components_change_is_removed_and_added_again(scene, change):
    entity = esper.create_entity(Transform(), Material())
    follower = follow(scene)
    change(entity)
    assert report(scene, take(scene, follower)) == {key: [entity] for key in MASKS}


def test_an_entity_that_came_and_went_between_takes_is_listed_only_if_asked_for(scene):
    listing, other = follow(scene, list_removed=True), follow(scene)
    entity = esper.create_entity(Transform())
    scene.sync()
    esper.delete_entity(entity)
    assert take(scene, listing).removed_entities == [entity]
    assert not take(scene, other).removed_entities


def test_a_shift_is_a_move_that_composes_no_matrix(scene, monkeypatch):
    entity = esper.create_entity(transform := Transform(scale=2))
    follower = follow(scene)
    monkeypatch.delattr(geometry, "compose")
    transform.position = 1, 2, 3
    assert report(scene, take(scene, follower)) == {"moved": [entity]}
    assert scene.matrices[0].tolist() == [[2, 0, 0, 1], [0, 2, 0, 2], [0, 0, 2, 3]]


@pytest.mark.parametrize(("field", "value"), [("rotation", (0, 1, 0, 0)), ("scale", 3)])
def test_a_turn_or_a_new_scale_is_a_move_that_reshapes(scene, field, value):
    entity = esper.create_entity(transform := Transform())
    esper.create_entity(Transform())
    follower = follow(scene)
    setattr(transform, field, value)
    assert report(scene, take(scene, follower)) == {"moved": [entity], "reshaped": [entity]}


def test_children_move_with_their_parent_without_being_written(scene):
    parent = esper.create_entity(transform := Transform())
    child = esper.create_entity(Transform(parent=parent))
    follower = follow(scene, POSITION)
    transform.position = 1, 0, 0
    assert report(scene, take(scene, follower)) == {
        "moved": [parent, child],
        "reshaped": [child],
        POSITION: [parent],
    }


@pytest.mark.parametrize("rarity", [0, math.inf], ids=["as a rare one", "as a common one"])
def test_a_write_is_reported_for_each_entity_that_shares_the_component(scene, monkeypatch, rarity):
    monkeypatch.setattr("engine.world.changes._RARE", rarity)
    esper.create_entity(Transform())
    shared = Material()
    sharers = [esper.create_entity(shared) for _ in range(2)]
    esper.create_entity(Material())
    follower = follow(scene, Material, MeshRef)
    shared.roughness = 0.2
    assert report(scene, take(scene, follower)) == {Material: sharers}


def test_a_field_with_its_own_ticks_is_followed_apart_from_its_component(scene):
    entity, playing = esper.create_entity(sound := Sound()), (Sound, "playing")
    follower = follow(scene, Sound, playing)
    sound.volume = 0.5
    assert report(scene, take(scene, follower)) == {Sound: [entity]}
    sound.playing = True
    changes = take(scene, follower)
    assert report(scene, changes) == {playing: [entity]}
    assert changes.written_to_any([Sound, playing]).all()


def test_writes_to_one_row_and_to_many_at_once_are_reported_in_any_order(scene):
    entities, rng = [esper.create_entity(Transform()) for _ in range(12)], np.random.default_rng(0)
    choices = [entities[:1], entities[1:4], entities[4:6], entities[2:9], entities[6:]]
    follower = follow(scene)
    for number in range(1, 80):
        chosen = [choices[index] for index in rng.integers(len(choices), size=2)]
        for group in chosen:
            Transforms(group).positions = np.full((len(group), 3), number)
        moved = report(scene, take(scene, follower))["moved"]
        assert moved == sorted({*chosen[0], *chosen[1]})
        assert scene.entities[scene.matrices[:, 0, 3] == number].tolist() == moved


def test_asking_for_writes_that_are_not_followed_raises(scene):
    with pytest.raises(KeyError):
        take(scene, scene.follow(Material)).written[MeshRef]


def test_a_reader_that_runs_before_another_misses_nothing(scene):
    mover = esper.create_entity(transform := Transform())
    painted = esper.create_entity(material := Material())
    doomed = esper.create_entity(Transform())
    early, late = (follow(scene, Material, list_removed=True) for _ in range(2))

    assert report(scene, take(scene, early)) == {}
    transform.position, material.roughness = (1, 0, 0), 0.2
    esper.delete_entity(doomed)
    new = esper.create_entity(Transform())
    expected = {
        "added": [new],
        "removed": [new],  # it has the doomed entity's slot
        "moved": [mover, new],
        "reshaped": [new],
        Material: [painted],
    }
    for follower in (late, early):  # the late one in this frame, and the early one in the next
        changes = take(scene, follower)
        assert report(scene, changes) == expected
        assert changes.removed_entities == [doomed]
    assert report(scene, take(scene, late)) == {}


def test_changes_add_up_for_a_slow_reader_while_the_scene_grows(scene):
    first = esper.create_entity(one := Transform())
    second = esper.create_entity(two := Transform())
    esper.create_entity(Transform())
    slow, quick = follow(scene), follow(scene)
    one.scale = 2
    earlier = take(scene, quick)
    newcomers = [esper.create_entity(Transform()) for _ in range(20)]
    take(scene, quick)
    two.position = 1, 0, 0
    assert report(scene, take(scene, quick)) == {"moved": [second]}
    assert report(scene, take(scene, slow)) == {
        "added": newcomers,
        "moved": [first, second, *newcomers],
        "reshaped": [first, *newcomers],
    }
    assert earlier.moved.tolist() == [True, False, False]


def test_masks_that_followers_share_cannot_be_edited(scene):
    esper.create_entity(transform := Transform())
    follower = follow(scene)
    transform.position = 1, 0, 0
    changes = take(scene, follower)
    for name in MASKS:
        with pytest.raises(ValueError, match="read-only"):
            getattr(changes, name)[0] = False


@pytest.mark.parametrize("restart", [esper.clear_database, lambda: esper.switch_world("other")])
def test_another_world_is_a_reset_for_each_follower_once(scene, restart):
    for _ in range(3):
        esper.create_entity(Transform())
    followers = [follow(scene, list_removed=True) for _ in range(2)]
    esper.delete_entity(1)
    scene.sync()
    restart()
    new = [esper.create_entity(Transform())]
    for follower in followers:
        changes = take(scene, follower)
        assert changes.reset
        assert report(scene, changes) == {"added": new, "moved": new, "reshaped": new}
        assert not changes.removed_entities
        assert not take(scene, follower).reset


def test_a_move_is_still_reported_after_a_cycle_of_parents_is_broken(scene):
    mover = esper.create_entity(transform := Transform())
    top = esper.create_entity(Transform())
    closing = Transform(parent=esper.create_entity(Transform(parent=top)))
    follower = follow(scene)
    transform.position = 1, 0, 0
    esper.add_component(top, closing)
    with pytest.raises(WorldError, match="its own ancestor"):
        take(scene, follower)
    closing.parent = None
    assert mover in report(scene, take(scene, follower))["moved"]
    assert scene.matrices[scene.slot_of(mover), 0, 3] == 1


def test_the_scene_does_not_keep_a_follower_that_its_reader_dropped(scene):
    follower = weakref.ref(follow(scene))
    assert follower() is None
