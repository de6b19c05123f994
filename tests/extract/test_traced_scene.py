"""The BVH that rays are traced in, with no GL: against brute force, and as the scene changes."""

import gc
import math
import threading
from concurrent.futures import Future

import esper
import numpy as np
import pytest

from engine import (
    Animator,
    Camera,
    Flashlight,
    LightComponent,
    Material,
    MeshRef,
    Morph,
    RenderTexture,
    ShadowCaster,
    TextureMap,
    Transform,
    Transforms,
)
from engine.extract.traced_scene import TracedSceneBuilder
from engine.extract.tracing import glow, layout, map_store, mesh_store, pool
from engine.extract.tracing.layout import MOST_INSTANCES
from engine.maths import bvh
from engine.resources.mesh import Mesh
from gltf_builder import morphing_quad, skinned_arm
from tracing_helpers import ShaderTracer, Tracing, clutter, random_rays, sheet

RAYS = random_rays(150)


@pytest.fixture
def tracing(game):
    return Tracing(game)


def assert_matches_brute_force(tracing, rays=RAYS):
    expected = tracing.brute_force(*rays)[0]
    assert np.isfinite(expected).any()
    assert tracing.walk(*rays) == pytest.approx(expected, abs=2e-3)


def heights_at(tracing, points):
    """Return the height of the highest surface at each (x, z), or -inf."""
    origins = np.insert(np.array(points, float), 1, 50, axis=1)
    return 50 - tracing.walk(origins, np.tile((0, -1, 0), (len(origins), 1)))


def frames_to_complete(tracing, **options):
    return next(n for n in range(1, 200) if tracing.update(finish=False, **options).is_complete)


@pytest.mark.parametrize("is_rough", [False, True])
def test_each_octant_has_the_nearer_boxes_first(is_rough):
    lows = np.outer((1, 0, 0), np.random.default_rng(0).permutation(50))
    if is_rough:
        forest = bvh.near_first(bvh.balanced(50), lows := -np.sort(-lows))
    else:
        forest = bvh.finished(bvh.build(np.vstack([lows, lows + 1.0]), np.array([50])))
    for octant, sign in ((0, 1), (1, -1), (6, 1)):
        nodes = forest.orders[octant]
        leaves = forest.leaves[forest.firsts[nodes[forest.counts[nodes] == 1]]]
        assert (np.diff(lows[0, leaves]) == sign).all()


def test_a_forest_knows_its_roots_and_each_nodes_children():
    roots, children = bvh.balanced(3).followed_by(bvh.balanced(2)).child_counts()
    assert (roots, children.tolist()) == (2, [2, 0, 2, 0, 0, 2, 0, 0])


def test_boxes_in_one_place_make_a_shallow_tree():
    assert len(list(bvh.build(np.ones((6, 1024)), np.array([1024])))) == 10


def test_an_empty_scene_is_complete_and_has_no_bounds(tracing):
    traced = tracing.update(finish=False)
    assert (traced.is_complete, tracing.bounds(), traced.emitted_power) == (True, None, 0)


def test_only_visible_shadow_casters_with_an_area_are_traced(game, tracing):
    game.spawn("cube", position=(1, 2, 3))
    game.spawn("cube", position=(9, 0, 0), shadow=False)
    game.spawn(MeshRef("cube", visible=False), ShadowCaster(), position=(-9, 0, 0))
    game.spawn(Mesh([(0, 0, 0), (0, 9, 0)], mode="lines"))
    game.spawn("cube", scale=(0, 0, 9))
    tracing.update()
    assert tracing.bounds() == pytest.approx([0.5, 1.5, 2.5, 1.5, 2.5, 3.5], 1e-4)


def test_a_mesh_whose_triangles_have_no_area_stops_no_ray(game, tracing):
    game.spawn(Mesh([(0, 0, 0), (1, 0, 0), (2, 0, 0)]), Material(emissive=(1, 1, 1)))
    assert tracing.update().emitted_power == 0
    game.spawn(Mesh([(1, 1, 1)] * 3))
    game.spawn(sheet(2), scale=5)
    tracing.update()
    assert_matches_brute_force(tracing)


def test_every_change_shows_in_the_next_frame(game, tracing):
    entities, random = clutter(game, 30), np.random.default_rng(2)
    tracing.update()
    for step in range(12):
        transform = esper.component_for_entity(entities[step], Transform)
        transform.position, transform.scale = random.uniform(-4, 4, 3), random.uniform(1, 3, 3)
        esper.delete_entity(entities.pop(), immediate=True)
        esper.component_for_entity(entities[step + 1], MeshRef).mesh = "cube"
        esper.component_for_entity(entities[step + 2], MeshRef).visible = step % 2 == 0
        for _ in range(2):
            game.spawn("cube", position=random.uniform(-4, 4, 3))
        assert tracing.update(finish=False).is_complete
        assert_matches_brute_force(tracing)


def test_the_version_changes_only_with_what_rays_hit(game, tracing):
    material = Material(emissive=(1, 1, 1))
    wall, other = game.spawn("cube", material), game.spawn("cube", shadow=False)
    first = tracing.update()
    assert tracing.update(finish=False) is first
    esper.component_for_entity(wall, Transform).position = (0, 0, 0)
    esper.component_for_entity(other, Transform).position = (1, 0, 0)
    material.normal_scale = 0.1
    assert tracing.update(finish=False).version is first.version
    tracing.origin = np.array([500.0, 0, 0])
    shifted = tracing.update(finish=False)
    assert shifted.version is first.version
    assert shifted.tree_centre[0] == pytest.approx(-500)
    assert heights_at(tracing, [(0, 0)]) == pytest.approx([0.5], abs=1e-3)
    material.color = (1, 0, 0)
    assert tracing.update(finish=False).version is not first.version


def test_emitters_are_weighed_again_only_once_the_camera_is_much_nearer_to_others(game, tracing):
    for x in (0, 30):
        game.spawn("cube", Material(emissive=(1, 1, 1)), position=(x, 0, 0))

    def chance_of_first(x):
        texels = tracing.update(finish=x == 0, camera=(x, 0, 0)).texels
        return texels[layout.EMITTERS].view(layout.CHOICE)["probability"][0]

    first, near, far = map(chance_of_first, (0, 4, 30))
    assert first == near == pytest.approx(0.9, abs=0.02)
    assert far == pytest.approx(1 - first, abs=1e-4)


def test_what_is_held_follows_the_camera_in_use_though_no_mesh_changes(game, tracing):
    game.spawn(LightComponent("spot"), Flashlight())
    game.spawn("cube", parent=game.spawn(Camera()))
    game.spawn(newer := Camera())
    tracing.update()
    for is_active in (True, False, True):
        newer.active = is_active
        tracing.update(finish=False)
        shape = tracing.builder._instances.records["shape"][0]
        assert bool(shape & np.uint32(layout.Flag.HELD)) != is_active


def test_a_builder_that_is_made_late_finds_the_whole_scene(game, tracing):
    clutter(game, 10)
    tracing.update()
    tracing.builder = TracedSceneBuilder(tracing.scene, tracing.drawables)
    assert tracing.update(finish=False).instances == 10
    assert_matches_brute_force(tracing)


def test_hundreds_of_distinct_simple_meshes_take_a_few_frames(game, tracing):
    for index in range(300):
        game.spawn(sheet(3, bumps=0.01), position=(index % 20, index / 100, index // 20))
    assert 1 < frames_to_complete(tracing) <= 4
    assert heights_at(tracing, [(0, 0), (19, 14)]) == pytest.approx([0, 2.99], abs=0.02)


def test_a_level_has_its_maps_at_once_and_its_meshes_built_outside_the_frames(
    game, tracing, monkeypatch
):
    jobs = []

    def in_background(work):
        jobs.append((work, Future()))
        return jobs[-1][1]

    monkeypatch.setattr(mesh_store, "in_background", in_background)
    for index in range(200):
        paint = Material(color_map=TextureMap(np.full((8, 8, 3), index, np.uint8)))
        game.spawn(sheet(9, bumps=0.01), paint, position=(index % 20, 0, index // 20))
    assert [tracing.update(finish=False).instances for _ in range(2)] == [0, 0]
    [(work, future)] = jobs
    future.set_result(work())
    traced = tracing.update(finish=False)
    assert (traced.instances, traced.is_complete) == (200, True)


def test_a_large_mesh_is_built_outside_the_frame_and_the_old_one_stays_meanwhile(game, tracing):
    entity = game.spawn("cube")
    tracing.update()
    esper.component_for_entity(entity, MeshRef).mesh = sheet(50)
    assert not tracing.update(finish=False).is_complete
    assert heights_at(tracing, [(0, 0)]) == pytest.approx([0.5])
    assert tracing.update(finish=True).is_complete
    assert heights_at(tracing, [(0, 0)]) == pytest.approx([0], abs=1e-5)


def test_meshes_with_too_many_triangles_are_simplified_and_keep_no_holes(game, monkeypatch):
    monkeypatch.setattr(mesh_store, "MOST_TRIANGLES", 2000)
    game.spawn(sheet(60, bumps=0.05), scale=10)
    game.spawn(sheet(60, bumps=0.05), scale=10, position=(20, 0, 0))
    tracing = Tracing(game)
    assert len(tracing.update().texels) < 1.25 * (pool.BLOCKS + 23 * 2000) + 1024
    x, z = np.random.default_rng(0).uniform(-4.6, 4.6, (2, 300))
    expected = 0.5 * np.sin(0.9 * (x + 5)) * np.cos(0.7 * (z + 5))
    for shift in (0, 20):
        assert heights_at(tracing, np.c_[x + shift, z]) == pytest.approx(expected, abs=0.04)


def test_freed_meshes_free_their_room(game, tracing):
    large = game.spawn(sheet(70, bumps=0.1))
    tracing.update()
    clutter(game, 10)
    before = len(tracing.update().texels)
    esper.delete_entity(large, immediate=True)
    tracing.update()
    for _ in range(70):  # until it has nothing left to do
        tracing.update(finish=False)
    gc.collect()
    assert len(tracing.update(finish=False).texels) < before / 2
    assert_matches_brute_force(tracing)


def test_many_maps_shrink_to_fit_and_are_spread_over_frames(game, monkeypatch):
    monkeypatch.setattr(map_store, "MOST_PIXELS", 40 * 64**2)
    for index in range(40):
        picture = TextureMap(np.full((300, 300, 3), index, np.uint8))
        game.spawn("cube", Material(color_map=picture))
    tracing = Tracing(game)
    assert 1 < frames_to_complete(tracing) < 6
    assert len(tracing.traced.texels) < 1.25 * (pool.BLOCKS + 41 * 64**2 / 4) + 1024


def test_a_crowd_keeps_what_looks_largest_and_the_choice_holds_still(game, tracing):
    count = 2 * MOST_INSTANCES
    places = np.column_stack([np.arange(count) // 8, np.zeros(count), np.arange(count) % 8])
    for place in places:
        game.spawn("cube", position=place, scale=0.5)
    game.spawn("cube", position=(600, 0, 0), scale=20)
    probes = [(0, 0), (200, 0), (500, 0), (600, 0)]
    frames_to_complete(tracing)
    assert tracing.traced.instances == MOST_INSTANCES
    assert np.isfinite(heights_at(tracing, probes)).tolist() == [True, True, False, True]
    version = tracing.traced.version
    for x in (20, -20, 20):
        assert tracing.update(camera=(x, 0, 0)).version is version
    frames_to_complete(tracing, camera=(500, 0, 0))
    assert np.isfinite(heights_at(tracing, probes))[[0, 2, 3]].tolist() == [False, True, True]
    game.spawn("cube", position=(500, 5, 0))
    tracing.update(finish=False, camera=(500, 0, 0))
    assert heights_at(tracing, [(500, 0)]) == pytest.approx([5.5], abs=1e-3)


def test_a_crowd_that_changes_places_at_once_gets_a_new_tree_in_that_frame(game, tracing):
    places = np.random.default_rng(0).uniform(-8, 8, (MOST_INSTANCES, 3))
    group = Transforms([game.spawn("cube", position=place, scale=0.3) for place in places])
    tracing.update()
    cost = tracing.builder._tree._cost
    group.positions = places[::-1]
    tracing.update(finish=False)
    assert tracing.builder._tree._cost < 1.5 * cost
    assert_matches_brute_force(tracing, random_rays(20))


def test_the_shader_runs_on_the_mock_with_a_map_that_a_camera_draws(game, tracing):
    screen = game.spawn("plane", Material(emissive=(1, 1, 1), emissive_map=RenderTexture((8, 8))))
    shader = ShaderTracer(game)
    for height in range(5):
        esper.component_for_entity(screen, Transform).position = (0, height, 0)
        assert tracing.update().emitted_power == pytest.approx(0.2, abs=0.02)
        shader.trace(tracing, *RAYS)


def is_in_front(tracing, points):
    """Return whether there is a surface at each (x, y)."""
    origins = np.insert(np.array(points, float), 2, 5, axis=1)
    return np.isfinite(tracing.walk(origins, np.tile((0, 0, -1), (len(origins), 1)))).tolist()


def test_an_animated_mesh_is_traced_as_limbs_in_every_frame_until_it_rests(game, tracing, tmp_path):
    animator = Animator("lift", speed=0, loop=False)
    arm = game.spawn(skinned_arm().save(tmp_path / "arm.glb"), animator, position=(10, 0, 0))
    counts, versions = [], set()
    for time in (*np.linspace(0, 1, 5), *[1] * 12, 0.5):
        animator.time = time
        game.step()
        traced = tracing.update(finish=False, with_limbs=True)
        heights = 4 * time + np.array([-0.1, 0.1, 1.9, 2.1])
        assert is_in_front(tracing, [(10.1, y) for y in heights]) == [False, True, True, False]
        counts.append((len(traced.slots), traced.instances))
        versions |= {traced.version} if len(counts) <= 5 else set()
    assert (counts[0], counts[-2], counts[-1]) == ((2, 0), (1, 1), (2, 0))
    assert len(versions) == 1  # limbs do not disturb bounce light
    assert not len(tracing.update(finish=False).slots)
    assert len(tracing.update(finish=False, with_limbs=True).slots) == 2
    esper.delete_entity(arm, immediate=True)
    game.step()
    assert not len(tracing.update(finish=False, with_limbs=True).slots)


def test_the_nearest_animated_meshes_get_the_limbs_that_there_is_room_for(game, tracing, tmp_path):
    path = skinned_arm().save(tmp_path / "arm.glb")
    for x in (0, 10, 20):
        game.spawn(path, Animator("bend"), position=(x, 0, 0))
    for _ in range(MOST_INSTANCES - 3):
        game.spawn("cube", position=(0, -9, 0))
    for x, frames in ((0, 2), (20, 32)):
        for _ in range(frames):
            game.step()
            tracing.update(finish=False, camera=(x, 0, 0), with_limbs=True)
        assert is_in_front(tracing, [(it, 0.2) for it in (0, 10, 20)]) == [x == 0, False, x == 20]
    for _ in range(3):
        game.spawn("cube", position=(0, -9, 0))
    game.step()
    assert tracing.update(finish=False, with_limbs=True).instances == MOST_INSTANCES


def test_a_skinned_mesh_is_traced_while_it_holds_its_pose(game, tracing, tmp_path):
    animator = Animator("bend", 1, speed=0, loop=False)
    arm = game.spawn(skinned_arm().save(tmp_path / "arm.glb"), animator, position=(10, 0, 0))
    game.step()
    assert 1 < frames_to_complete(tracing) < 12
    assert is_in_front(tracing, [(9.3, 1), (10, 1.7)]) == [True, False]
    esper.component_for_entity(arm, Transform).position = (20, 0, 0)
    assert tracing.update(finish=False).is_complete
    assert is_in_front(tracing, [(9.3, 1), (19.3, 1)]) == [False, True]

    versions = set()
    for time in np.linspace(0.9, 0, 20):
        animator.time = time
        game.step()
        assert tracing.update(finish=False).instances == 0
        versions.add(tracing.traced.version)
    assert len(versions) == 1
    for _ in range(10):
        tracing.update(finish=False)
    assert is_in_front(tracing, [(19.3, 1), (20, 1.7)]) == [False, True]
    esper.delete_entity(arm, immediate=True)
    game.step()
    assert tracing.update(finish=False).instances == 0


def test_a_morphed_mesh_is_traced_in_its_shape(game, tracing, tmp_path):
    game.spawn(morphing_quad().save(tmp_path / "quad.glb"))
    game.step()
    for weights, expected in (((0, 0), [1, 0, 0]), ((1, 0), [0, 1, 0]), ((0, 1), [0, 0, 1])):
        esper.get_component(Morph)[0][1].weights = weights
        tracing.update()
        assert is_in_front(tracing, [(0.1, 0.2), (4.1, 0.2), (0.1, 4.2)]) == expected


def test_a_mesh_that_is_not_ready_does_not_show_the_last_one_in_its_slot(game, tracing):
    cube = game.spawn("cube")
    tracing.update()
    slot = tracing.scene.slot_of(cube)
    esper.delete_entity(cube, immediate=True)
    large = game.spawn(sheet(50))
    assert tracing.update(finish=False).instances == 0
    assert tracing.scene.slot_of(large) == slot


@pytest.mark.parametrize(("mirrored", "interval"), [(True, 5), (False, 8)])
def test_a_crowd_that_moves_is_followed_every_few_frames(game, tracing, mirrored, interval):
    crowd = Transforms(game.spawn("cube") for _ in range(1024))
    tracing.update()
    versions, places = set(), np.outer(np.arange(1024), (2.0, 0, 0))
    for height in range(1, 21):
        crowd.positions = np.add(places, (0, height, 0))
        versions.add(tracing.update(finish=False, with_limbs=mirrored).version)
        assert tracing.bounds()[4] > height - interval + 1
        assert tracing.traced.is_behind == (height % interval != 1)
    assert len(versions) == math.ceil(20 / interval)
    frames_to_complete(tracing)
    assert heights_at(tracing, [(600, 0)]) == pytest.approx([20.5], abs=0.01)
    assert tracing.traced.tree_nodes > 1200  # built again: in one place, they needed no inner nodes


def test_the_glow_of_a_large_mesh_is_weighed_over_several_frames(game, tracing, monkeypatch):
    monkeypatch.setattr(glow, "_POLYGONS_A_FRAME", 100)
    material = Material()
    game.spawn(sheet(20), material, scale=(2, 1, 3))
    tracing.update()
    material.emissive = (1, 1, 1)
    assert frames_to_complete(tracing) == 5
    assert tracing.traced.emitted_power == pytest.approx(6)


def test_a_large_mesh_that_is_alone_is_built_by_frames_alone(game, tracing):
    game.spawn(sheet(40))
    assert tracing.update(finish=False).instances == 0
    tracing.update(finish=False)
    for thread in threading.enumerate():
        if thread.name == "gloam-tracing":
            thread.join()
    assert tracing.update(finish=False).is_complete
    assert heights_at(tracing, [(0.1, 0.2)]) == pytest.approx([0], abs=1e-5)
