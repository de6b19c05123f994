"""What every component's fields share: defaults, validation and copying."""

import copy
import math
import pickle

import pytest
from PIL import Image

from engine import (
    Camera,
    LightComponent,
    Material,
    MeshRef,
    Settings,
    ShadowCaster,
    Transform,
)

pytestmark = pytest.mark.usefixtures("app")


def test_a_light_has_its_documented_defaults():
    light = LightComponent()
    assert (light.color, light.intensity, light.attenuation) == ((1, 1, 1), 1, (1, 0.09, 0.032))
    assert (light.ambient, light.diffuse, light.specular) == (0, 1, 1)
    assert (light.inner_angle, light.outer_angle, light.size) == (12.5, 17.5, 0)
    assert (light.range, light.cookie, light.enabled) == (None, None, True)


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


def test_a_misspelt_field_raises():
    with pytest.raises(TypeError, match="did you mean 'color'"):
        Material(colour=(1, 0, 0))
    with pytest.raises(AttributeError, match="postion"):
        Transform().postion = 1, 2, 3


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
