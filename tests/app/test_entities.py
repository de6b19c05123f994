"""Spawning, finding and destroying entities."""

import esper
import numpy as np
import pytest

from engine import (
    Collider,
    HudText,
    LightComponent,
    Material,
    MeshRef,
    Name,
    RigidBody,
    ShadowCaster,
    Sound,
    Tags,
    Transform,
)
from gltf_builder import skinned_arm
from scene_helpers import component_of


def test_spawn_adds_what_a_mesh_or_a_light_needs(game):
    lamp = game.spawn(LightComponent(), position=(1, 2, 3))
    crate = game.spawn("cone", Material(), scale=2, parent=lamp, name="hat", shadow=False)
    assert {type(it) for it in esper.components_for_entity(lamp)} == {
        LightComponent,
        Transform,
        ShadowCaster,
    }
    assert not esper.has_component(crate, ShadowCaster)
    assert (game.find("hat"), game.get(crate, MeshRef).mesh) == (crate, "cone")
    assert (component_of(crate).world_position, component_of(crate).scale) == ((1, 2, 3), (2, 2, 2))


def test_a_spawned_models_parts_are_there_at_once(game, tmp_path):
    skinned_arm().save(tmp_path / "arm.glb")
    root = game.spawn(tmp_path / "arm.glb")
    shoulder, elbow, sleeve = (game.find(it, under=root) for it in ("shoulder", "elbow", "sleeve"))
    assert [component_of(it).parent for it in (shoulder, elbow, sleeve)] == [root, shoulder, root]
    assert component_of(elbow).position == (0, 1, 0)


@pytest.mark.parametrize(
    ("parts", "named", "cause"),
    [
        (["cub"], {}, "one of 'cube'"),
        ([Material], {}, r"write Material\(\)"),
        (["cube", (0, 1, 0)], {}, "did you mean position="),
        ([lambda app, entity, dt: 0], {}, "write Script"),
        (["cube", "cone"], {}, "has one MeshRef"),
        (["cube"], {"position": (1, 2)}, "three finite numbers"),
        (["cube"], {"parent": 99}, "a living entity"),
    ],
)
def test_a_bad_spawn_names_the_cause_and_leaves_nothing(game, parts, named, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        game.spawn(*parts, **named)
    assert not list(esper.get_entities())


def test_destroy_takes_the_children_and_can_be_repeated_inside_a_query(game):
    parent = game.spawn("cube")
    child = game.spawn("cube", parent=parent)
    game.step()
    newborn = game.spawn("cube", parent=child)
    for _ in range(2):
        for _ in esper.get_component(MeshRef):
            game.destroy(parent)
        assert not esper.entity_exists(child)
        game.step()
    assert not esper.entity_exists(newborn)
    assert game.stats.entities == 1  # the camera


@pytest.mark.parametrize("seconds_old", [0, 0.1])
def test_destroy_takes_children_of_the_same_frame_at_once(game, seconds_old):
    parent, adopted, earlier = game.spawn(), game.spawn("cube"), game.spawn("cube")
    if seconds_old:
        game.step(seconds_old)
    game.destroy(earlier)
    child = game.spawn(parent=parent)
    grandchild = game.spawn(parent=child)
    component_of(adopted).parent = grandchild
    game.destroy(parent)
    assert not any(game.has(it, Transform) for it in (parent, child, grandchild, adopted))
    assert {it for it, _ in esper.get_component(MeshRef)} == {adopted, earlier}


def test_a_child_that_was_given_to_another_parent_is_spared(game):
    old, new = game.spawn(), game.spawn()
    child = game.spawn(parent=old)
    game.step()
    component_of(child).parent = new
    game.destroy(old)
    game.step()
    assert [esper.entity_exists(it) for it in (old, new, child)] == [False, True, True]


def test_get_says_what_is_missing(game):
    with pytest.raises(LookupError, match="has no Material"):
        game.get(game.spawn(), Material)
    with pytest.raises(LookupError, match="entity 99 does not exist"):
        game.get(99, Transform)


def test_a_tag_finds_the_living_entities_that_have_it(game):
    guard, dog, _ = (game.spawn(tags=tags) for tags in ("enemy", ["pet", "enemy"], ["enemy2"]))
    assert (game.tagged("enemy"), game.tagged("cat")) == ([guard, dog], [])
    component_of(dog, Tags).names = ["pet"]
    game.destroy(guard)
    assert (game.tagged("enemy"), game.has_tag(dog, "pet")) == ([], True)


def test_a_destroyed_entity_is_gone_to_every_call_at_once(game):
    crate = game.spawn("cube", tags=["wooden"])
    game.destroy(np.int64(crate))
    assert (game.has(crate, Transform), game.has_tag(crate, "wooden")) == (False, False)
    with pytest.raises(LookupError, match="does not exist"):
        game.get(crate, Transform)


def test_children_go_with_a_parent_whose_slot_a_grandchild_takes(game):
    child = game.spawn(parent=(parent := game.spawn()))
    game.step()
    esper.delete_entity(parent)
    grandchild = game.spawn(parent=child)
    game.step()
    assert not any(map(esper.entity_exists, (parent, child, grandchild)))


def test_music_is_nowhere_and_the_hud_has_no_position(game):
    assert not game.has(game.spawn(Sound(), name="music"), Transform)
    assert game.has(game.spawn(Sound(), position=(1, 0, 0)), Transform)
    with pytest.raises(ValueError, match="anchor"):
        game.spawn(HudText("a"), position=(10, 10, 0))


def test_spawn_looks_at_a_point_in_the_world_from_under_a_parent(game):
    parent = game.spawn(position=(3, 0, 0), look_at=(9, 0, 0))
    child = game.spawn(look_at=(3, 2, 7), position=(0, 2, 0), parent=parent)
    assert game.get(child, Transform).forward == pytest.approx((0, 0, 1), abs=1e-6)


def test_names_and_tags_are_found_as_they_are_now(app):
    first, second = (app.spawn(name="crate", tags=["red", "small"]) for _ in range(2))
    assert (app.find("crate"), app.tagged("red")) == (first, [first, second])
    app.get(first, Name).text, app.get(second, Tags).names = "box", "small"
    assert (app.find("crate"), app.find("box"), app.tagged("red")) == (second, first, [first])
    app.get(first, Name).text = "crate"
    assert app.find("crate") == first
    app.destroy(first)
    app.tagged("small").clear()
    third = app.spawn(tags="small")
    assert (app.find("crate"), app.tagged("small")) == (second, [second, third])
    assert app.tagged("red") == []


def test_one_of_many_with_a_name_is_found_under_its_own_ancestor(app):
    roots = [app.spawn(name="hand") for _ in range(8)]
    hands = [app.spawn(name="hand", parent=app.spawn(parent=root)) for root in roots]
    assert [app.find("hand", under=root) for root in roots] == hands
    with pytest.raises(LookupError, match="no entity under"):
        app.find("hand", under=hands[-1])


@pytest.mark.parametrize("children", [2, 200])
def test_a_parent_whose_transform_was_replaced_still_takes_its_children_with_it(app, children):
    parent, bystander = app.spawn(), app.spawn(parent=app.spawn())
    family = [app.spawn(parent=app.spawn(parent=parent)) for _ in range(children)]
    app.step()
    esper.add_component(parent, Transform())
    app.destroy(parent)
    assert not any(map(esper.entity_exists, family))
    assert esper.entity_exists(bystander)


def test_a_collider_at_the_end_of_a_long_chain_belongs_to_the_body_at_its_top(app):
    body = last = app.spawn(RigidBody(), Collider(), position=(0, 9, 0))
    for _ in range(40):
        last = app.spawn(position=(0.5, 0, 0), parent=last)
    end = app.spawn(Collider(), parent=last)
    assert app.raycast((20, 0, 0), (0, 1, 0)).entity == end
    assert app.raycast((20, 0, 0), (0, 1, 0), ignore=[body]) is None


def test_destroy_reaches_past_a_child_whose_delete_is_deferred(app):
    root = app.spawn()
    leaf = app.spawn(parent=(middle := app.spawn(parent=root)))
    esper.delete_entity(middle)
    app.destroy(root)
    assert not esper.entity_exists(leaf)
