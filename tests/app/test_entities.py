"""spawn, destroy, names and tags, and Scripts on single entities."""

import dataclasses

import esper
import numpy as np
import pytest

from engine import (
    Camera,
    HudText,
    LightComponent,
    Material,
    MeshRef,
    RigidBody,
    Script,
    ShadowCaster,
    Sound,
    Tags,
    Transform,
    Vector,
    turned,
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
    game.spawn(tmp_path / "arm.glb")
    assert len(list(esper.get_entities())) > 2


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


def test_a_child_that_was_given_to_another_parent_is_spared(game):
    old, new = game.spawn(), game.spawn()
    child = game.spawn(parent=old)
    game.step()
    component_of(child).parent = new
    game.destroy(old)
    game.step()
    assert esper.entity_exists(child)


def test_get_says_what_is_missing(game):
    with pytest.raises(LookupError, match="has no Material"):
        game.get(game.spawn(), Material)
    with pytest.raises(LookupError, match="entity 99 does not exist"):
        game.get(99, Transform)


def test_tags(game):
    guard, dog, _ = (game.spawn(tags=tags) for tags in ("enemy", ["pet", "enemy"], ["enemy2"]))
    assert (game.tagged("enemy"), game.tagged("cat")) == ([guard, dog], [])
    component_of(dog, Tags).names = ["pet"]
    game.destroy(guard)
    assert (game.tagged("enemy"), game.has_tag(dog, "pet")) == ([], True)


def test_a_script_runs_each_frame_until_its_entity_or_it_goes(game):
    @dataclasses.dataclass
    class Drift:
        speed: float

        def __call__(self, app, entity, dt):
            app.get(entity, Transform).position.x += self.speed * dt

    slow, quick = (game.spawn(Script(Drift(speed))) for speed in (1, 4))
    game.step(0.25)
    game.destroy(quick)
    game.step(0.25)
    esper.remove_component(slow, Script)
    game.step(0.25)
    assert component_of(slow).position.x == 0.5


def test_an_async_script_starts_once_and_is_cancelled_with_its_entity(game):
    log = []

    async def patrol(app, entity):
        try:
            while True:
                log.append(entity)
                await app.wait(1)
        finally:
            log.append("ended")

    guard = game.spawn(Script(patrol))
    game.advance(1.5)
    esper.add_component(guard, Material())
    game.step()
    game.destroy(guard)
    game.step()
    assert log == [guard, guard, "ended"]


def test_a_script_of_the_wrong_shape_is_refused_where_it_is_written():
    with pytest.raises(ValueError, match=r"def f\(app, entity, dt\)"):
        Script(lambda dt: None)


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


def test_the_stand_in_camera_gives_way_to_the_games(game):
    eye = game.spawn(lens := Camera(active=False))
    game.step()
    assert game.camera != eye
    lens.active = True
    assert game.camera == eye


def test_music_is_nowhere_and_the_hud_has_no_position(game):
    assert not game.has(game.spawn(Sound(), name="music"), Transform)
    assert game.has(game.spawn(Sound(), position=(1, 0, 0)), Transform)
    with pytest.raises(ValueError, match="anchor"):
        game.spawn(HudText("a"), position=(10, 10, 0))


def test_a_world_position_can_be_assigned_whole_or_in_part(game):
    arm_place = component_of(
        game.spawn(parent=game.spawn(position=(1, 0, 0), rotation=turned(90), scale=2))
    )
    arm_place.world_position = 1, 0, -4
    arm_place.world_position.y += 6
    assert arm_place.position == pytest.approx((2, 3, 0), abs=1e-6)
    assert arm_place.right == pytest.approx((0, 0, -1), abs=1e-6)


def test_a_vector_has_a_length_and_stays_three_numbers():
    body = RigidBody(velocity=(3, 0, 0))
    body.velocity += (0, 2, 0)
    body.velocity.y *= 2
    assert (body.velocity.length, body.velocity.normalized()) == (5, (0.6, 0.8, 0))
    body.velocity.copy().x = 9
    assert body.velocity.x == 3
    with pytest.raises(TypeError, match="always x, y and z"):
        body.velocity.append(1)


def test_a_vector_is_made_of_three_numbers_or_of_what_holds_them():
    assert Vector(1, 2, 3) == Vector((1, 2, 3)) == Vector(np.arange(1, 4)) == (1, 2, 3)
    for wrong in ((1, 2), (1,), ("123",), ((1, 2, 3, 4),), (1, 2, None)):
        with pytest.raises(ValueError, match="three numbers"):
            Vector(*wrong)


def test_spawn_looks_at_a_point_in_the_world_from_under_a_parent(game):
    parent = game.spawn(position=(3, 0, 0), look_at=(9, 0, 0))
    child = game.spawn(look_at=(3, 2, 7), position=(0, 2, 0), parent=parent)
    assert game.get(child, Transform).forward == pytest.approx((0, 0, 1), abs=1e-6)


def test_a_place_in_the_world_has_one_on_the_screen(game):
    game.spawn(Camera(fov=90), position=(0, 0, 2))
    assert game.screen_position(game.spawn(position=(1, -1, 0))) == pytest.approx((205, 45))
    assert game.screen_position((0, 4, 0)) == pytest.approx((160, 270))
    assert game.screen_position((0, 0, 3)) is None


@pytest.mark.parametrize(
    ("mistake", "advice"),
    [
        (lambda app: app.spawn("cube", metallic=1), "no metallic: that is a field of Material"),
        (lambda app: app.spawn("cube", postion=(0, 1, 0)), "did you mean 'position'"),
        (lambda app: app.spawn(look_at=(0, 1, 0), rotation=(1, 0, 0, 0)), "not both"),
        (lambda app: app.destroy(), r"^App.destroy\(\) missing"),
        (lambda app: LightComponent(angle=20), "did you mean 'inner_angle' or 'outer_angle'"),
        (lambda app: app.tween(app.camera, 1, fov=30), "tween the entity's Camera"),
        (lambda app: app.tween(app.camera, 1, x=3), "from position, rotation, scale, parent$"),
        (lambda app: app.on("update", lambda: 0), r"called with \(dt\), but takes \(\)"),
    ],
)
def test_a_newcomers_mistake_gets_its_remedy(game, mistake, advice):
    with pytest.raises((TypeError, ValueError, AttributeError), match=advice):
        mistake(game)
