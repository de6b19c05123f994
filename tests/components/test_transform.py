"""Reading and assigning one Transform, or many as arrays."""

import math

import esper
import numpy as np
import pytest
from pyglm import glm

from engine import (
    Transform,
    Transforms,
)
from engine.components import transform as module
from scene_helpers import component_of, turned

pytestmark = pytest.mark.usefixtures("app")


def test_every_way_of_assigning_a_position_takes_effect():
    transform = Transform()
    transform.position = glm.vec3(1, 2, 3)
    transform.position += np.array([1, 1, 1])
    transform.position.x += 10
    transform.position[2] = 7
    transform.position -= (0, 1, 0)
    assert transform.position == (12, 2, 7)


def test_a_position_that_was_read_earlier_overwrites_only_the_part_assigned():
    transform = Transform()
    kept = transform.position
    transform.position = 1, 2, 3
    kept.x = 9
    assert transform.position == (9, 2, 3)


def test_positions_keep_64_bits_and_work_with_pyglm():
    transform = Transform(position=(1e7 + 0.001, 0, 0))
    assert transform.position.x == 1e7 + 0.001
    assert glm.vec3(0, 1, 0) + Transform((1, 2, 3)).position == glm.vec3(1, 3, 3)


def test_nan_in_one_part_of_a_position_raises():
    with pytest.raises(ValueError, match="finite"):
        Transform().position.y = math.nan


def test_a_parent_cycle_raises_at_the_assignment():
    root = esper.create_entity(Transform())
    child = esper.create_entity(Transform(parent=root))
    for parent in (root, child):
        with pytest.raises(ValueError, match="cycle"):
            component_of(root).parent = parent
    assert component_of(root).parent is None


@pytest.mark.parametrize("target", [(3, 1, -2), (0, -5, 0), (0, 5, 0)])
def test_look_at_points_minus_z_at_a_place_in_the_world(target):
    parent = esper.create_entity(Transform(rotation=turned(70, (1, 1, 0)), scale=3))
    transform = Transform(parent=parent)
    transform.look_at(target)
    assert list(transform.forward) == pytest.approx(target / np.linalg.norm(target), abs=1e-6)


class TestTransforms:
    @pytest.fixture
    def entities(self):
        return [esper.create_entity(Transform((x, 0, 0))) for x in range(3)]

    def test_arrays_read_and_assign(self, entities):
        group = Transforms(entities[::-1])
        assert group.positions[:, 0].tolist() == [2, 1, 0]
        group.positions += (0, 1, 0)
        group.positions[:, 2] = 7, 8, 9
        group.positions[0][0] = 5
        group.scales, group.rotations = 2, (0, 0, 3, 0)
        last = component_of(entities[2])
        assert (last.position, last.scale) == ((5, 1, 7), (2, 2, 2))
        assert last.rotation == glm.quat(0, 0, 1, 0)

    @pytest.mark.parametrize(
        ("value", "cause"),
        [(np.zeros((2, 3)), "shape"), ([[0] * 3, [math.nan] * 3, [0] * 3], "row 1")],
    )
    def test_a_bad_array_moves_nothing(self, entities, value, cause):
        group = Transforms(entities)
        with pytest.raises(ValueError, match=cause):
            group.positions = value
        assert group.positions[:, 0].tolist() == [0, 1, 2]

    def test_a_deleted_members_row_is_not_given_to_a_newcomer(self, app, entities):
        group = Transforms(entities)
        esper.delete_entity(entities[0])
        app.step()
        newcomer = Transform()
        group.positions = 5
        assert newcomer.position == (0, 0, 0)


def test_a_world_position_can_be_assigned_whole_or_in_part(game):
    arm_place = component_of(
        game.spawn(parent=game.spawn(position=(1, 0, 0), rotation=turned(90), scale=2))
    )
    arm_place.world_position = 1, 0, -4
    arm_place.world_position.y += 6
    assert arm_place.position == pytest.approx((2, 3, 0), abs=1e-6)
    assert arm_place.right == pytest.approx((0, 0, -1), abs=1e-6)


def chain(app, depth):
    entities = [app.spawn()]
    for _ in range(depth):
        entities.append(app.spawn(parent=entities[-1]))
    return entities


def test_a_cycle_through_a_long_chain_is_refused(app):
    entities = chain(app, 40)
    for entity in (entities[0], entities[20], entities[-1]):
        with pytest.raises(ValueError, match="cycle"):
            app.get(entity, Transform).parent = entities[-1]


def test_adding_to_a_chain_does_not_walk_all_of_it(app, monkeypatch):
    end, looked_up, transform_of = chain(app, 200)[-1], [], module.transform_of
    monkeypatch.setattr(module, "transform_of", lambda it: looked_up.append(it) or transform_of(it))
    app.get(app.spawn(), Transform).parent = app.spawn(parent=end)
    assert 0 < len(looked_up) < 50


def test_look_at_keeps_its_precision_far_from_the_origin():
    transform = Transform((1e5 + 0.001, 0, 0))
    transform.look_at((1e5 + 0.002, 0, -0.001))
    assert transform.forward == pytest.approx((0.5**0.5, 0, -(0.5**0.5)), abs=1e-6)
