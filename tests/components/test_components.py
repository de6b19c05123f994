import copy
import math
import pickle

import esper
import numpy as np
import pytest
from PIL import Image
from pyglm import glm

from engine import (
    Camera,
    LightComponent,
    Material,
    Mesh,
    MeshRef,
    Settings,
    ShadowCaster,
    Transform,
    Transforms,
)
from scene_helpers import component_of, turned

pytestmark = pytest.mark.usefixtures("app")
TRIANGLE = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]


def test_a_light_has_its_documented_defaults():
    light = LightComponent()
    assert (light.color, light.intensity, light.attenuation) == ((1, 1, 1), 1, (1, 0.09, 0.032))
    assert (light.ambient, light.diffuse, light.specular) == (0, 1, 1)
    assert (light.inner_angle, light.outer_angle, light.size) == (12.5, 17.5, 0)
    assert (light.range, light.cookie, light.enabled) == (None, None, True)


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


def test_colours_may_be_hex_and_scale_one_number():
    assert Material(color="#FF0033").color == (1, 0, 0.2)
    assert Transform(scale=2).scale == (2, 2, 2)


@pytest.mark.parametrize(
    ("kind", "field", "value"),
    [
        (Transform, "position", (0, math.nan, 0)),
        (Transform, "position", (0, math.inf, 0)),
        (Transform, "position", (1, 2)),
        (Transform, "position", "abc"),
        (Transform, "rotation", (0, 0, 0, 0)),
        (Transform, "rotation", (0, 90, 0)),
        (Transform, "scale", None),
        (Transform, "parent", 999),
        (MeshRef, "mesh", "cueb"),
        (Material, "color", (255, 0, 0)),
        (Material, "color", "red"),
        (Material, "shading", "toon"),
        (Material, "roughness", 1.5),
        (Material, "color_map", 3),
        (LightComponent, "kind", "sun"),
        (LightComponent, "intensity", -1),
        (LightComponent, "outer_angle", 91),
        (LightComponent, "range", 0),
        (LightComponent, "attenuation", (0, 0, 0)),
        (LightComponent, "enabled", "no"),
        (ShadowCaster, "resolution", 1000.5),
        (ShadowCaster, "bias", -0.1),
        (Camera, "fov", 180),
        (Camera, "near", 0),
        (Settings, "msaa", 3),
        (Settings, "view", "shadows"),
    ],
)
def test_a_bad_value_raises_where_it_is_written_and_changes_nothing(kind, field, value):
    component = kind()
    before = getattr(component, field)
    with pytest.raises(ValueError, match=rf"{kind.__name__}\.{field} must be .*, not "):
        setattr(component, field, value)
    assert getattr(component, field) == before
    with pytest.raises(ValueError, match=field):
        kind(**{field: value})


def test_nan_in_one_part_of_a_position_raises():
    with pytest.raises(ValueError, match="finite"):
        Transform().position.y = math.nan


def test_a_misspelt_field_raises():
    with pytest.raises(TypeError, match="did you mean 'color'"):
        Material(colour=(1, 0, 0))
    with pytest.raises(AttributeError, match="postion"):
        Transform().postion = 1, 2, 3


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


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda c: pickle.loads(pickle.dumps(c))]
)
def test_a_copy_is_independent(clone):
    original = LightComponent("spot", range=4)
    twin = clone(original)
    twin.range = 9
    assert (twin.kind, original.range) == ("spot", 4)


def test_a_new_component_does_not_inherit_from_a_dead_one():
    Material(color=(1, 0, 0), color_map=Image.new("RGB", (1, 1)))
    fresh = Material()
    assert (fresh.color, fresh.color_map) == ((1, 1, 1), None)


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


def test_a_mesh_with_no_normals_gets_them():
    assert Mesh(TRIANGLE).normals.tolist() == [[0, 0, 1]] * 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"positions": []}, "shape"),
        ({"positions": TRIANGLE[:2]}, "three corners"),
        ({"positions": [*TRIANGLE[:2], (0, math.nan, 0)]}, "row 2"),
        ({"positions": TRIANGLE, "indices": [0, 1, 3]}, "from 0 to 2, not 3"),
        ({"positions": TRIANGLE, "indices": [0, 1, 1.5]}, "whole numbers"),
        ({"positions": TRIANGLE, "uvs": [(0, 0)]}, r"\(3, 2\)"),
    ],
)
def test_a_bad_mesh_names_its_fault(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        Mesh(**arguments)
