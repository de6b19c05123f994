"""The transform system keeps world matrices and the hierarchy up to date."""

import esper
import numpy as np
import pytest
from pyglm import glm

from engine import GloamError, Material, MeshRef, Transform, Transforms
from engine.maths import geometry, hierarchy
from frame_helpers import next_draws
from scene_helpers import component_of, spawn_light, spawn_mesh, turned


def matrix_of(app, entity):
    return app._runtime.scene.matrices[app._runtime.scene.entities == entity][0]


def test_matrices_agree_with_pyglm_down_a_tree_whose_branches_move(app):
    rng, entities = np.random.default_rng(1), []
    for index in range(40):
        parent = entities[rng.integers(index)] if index else None
        pose = rng.normal(size=3), rng.normal(size=4), rng.uniform(0.5, 1.5, 3)
        entities.append(esper.create_entity(Transform(*pose, parent)))

    def expected(entity):
        t = component_of(entity)
        local = glm.translate(t.position) * glm.mat4_cast(t.rotation) * glm.scale(t.scale)
        return local if t.parent is None else expected(t.parent) * local

    for moved in entities[::7]:
        component_of(moved).position.y += 1
        Transforms(entities[30:33]).rotations = rng.normal(size=(3, 4))
        app.step()
        for entity in entities:
            assert matrix_of(app, entity) == pytest.approx(np.array(expected(entity))[:3], abs=1e-4)


def test_a_wide_tree_with_a_long_branch_agrees_with_one_product_at_a_time():
    rng = np.random.default_rng(2)
    parents = np.concatenate([[-1] * 100, np.arange(700), np.arange(799, 830)])
    local = geometry.compose(*(rng.uniform(-1, 1, (len(parents), n)) for n in (3, 4, 3)))
    expected, slots = local.copy(), np.arange(50, len(parents))
    for slot in slots[parents[slots] >= 0]:
        expected[slot] = geometry.multiply(expected[parents[slot]], local[slot])
    hierarchy.apply_parents(local, slots, parents)
    assert np.allclose(local, expected)


def test_a_chain_a_thousand_deep_is_placed_and_deleted(app):
    root = tip = esper.create_entity(Transform())
    for _ in range(1000):
        tip = esper.create_entity(Transform((0, 0, -1), parent=tip))
    component_of(root).rotation = turned(90)
    app.step()
    assert matrix_of(app, tip)[:, 3] == pytest.approx((-1000, 0, 0), abs=1e-3)
    esper.delete_entity(root)
    app.step()
    assert app.stats.entities == 1  # the camera


def test_reparenting_shows_in_the_next_frame(app):
    left, right = (esper.create_entity(Transform((x, 0, 0))) for x in (-1, 1))
    child = esper.create_entity(Transform())
    for parent, x in ((left, -1), (right, 1), (None, 0)):
        component_of(child).parent = parent
        app.step()
        assert matrix_of(app, child)[0, 3] == x


def test_a_deleted_parent_takes_its_children_and_their_shadow_maps(app, gl):
    spawn_mesh((2, 0, 0))
    parent = spawn_mesh()
    child = spawn_mesh(parent=parent)
    component_of(spawn_light("point", (0, 2, 0))).parent = child
    app.step()
    assert (app.stats.meshes_visible, app.stats.shadow_views) == (3, 6)
    esper.delete_entity(parent)
    app.step()
    assert (app.stats.meshes_visible, app.stats.shadow_views, app.stats.lights) == (1, 0, 0)
    assert not esper.entity_exists(child)


def test_deleting_twice_or_inside_a_query_frees_once(app, gl):
    doomed = [spawn_mesh() for _ in range(3)]
    app.step()
    for entity, _ in esper.get_components(Transform, MeshRef):
        esper.delete_entity(entity)
        esper.delete_entity(entity)
    app.step()
    esper.delete_entity(doomed[0])
    spawn_mesh()
    spawn_mesh()
    assert [draw.instances for draw in next_draws(app, gl, "lit.frag")] == [2]


def test_a_child_whose_parent_loses_its_transform_is_set_free(app):
    parent = esper.create_entity(Transform((5, 0, 0)), Material())
    child = esper.create_entity(Transform(parent=parent))
    app.step()
    esper.remove_component(parent, Transform)
    app.step()
    assert (component_of(child).parent, matrix_of(app, child)[0, 3]) == (None, 0)


def test_a_cycle_closed_by_a_whole_new_transform_is_an_error(app):
    first = esper.create_entity(Transform())
    second = esper.create_entity(Transform(parent=first))
    esper.add_component(first, Transform(parent=second))
    with pytest.raises(GloamError, match="its own ancestor"):
        app.step()
