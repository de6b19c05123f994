"""A Collider takes its shape from a mesh, a model or a size."""

import esper
import numpy as np
import pytest

from engine import (
    Collider,
    Mesh,
    Morph,
    RigidBody,
)
from gltf_builder import morphing_quad, skinned_arm
from scene_helpers import component_of, spawn_box

DOWN = (0, -1, 0)
WEDGE = Mesh(
    [(-1, 0, -1), (1, 0, -1), (1, 0, 1), (-1, 0, 1), (0, 1, 0)],
    [(0, 1, 2), (0, 2, 3), (0, 4, 1), (1, 4, 2), (2, 4, 3), (3, 4, 0)],
)


@pytest.mark.parametrize(
    ("mesh", "scale", "height"),
    [
        ("cube", (1, 0.4, 2), 0.2),
        ("cube", (-1, -0.4, 2), 0.2),
        ("sphere", 0.6, 0.3),
        ("sphere", (1, 0.4, 1), 0.2),
        ("cylinder", (2, 0.5, 2), 0.25),
        ("cone", 1, 0.5),
        (WEDGE, 1, 0),
    ],
)
def test_with_no_arguments_a_body_rests_on_its_meshes_shape(game, ground, mesh, scale, height):
    body = game.spawn(mesh, Collider(), RigidBody(), position=(0, 2, 0), scale=scale)
    game.advance(3)
    assert component_of(body).position.y == pytest.approx(height, abs=0.015)


@pytest.mark.parametrize(
    ("fields", "top"),
    [
        ({}, 0.5),
        ({"shape": "mesh"}, 0.5),
        ({"shape": "hull"}, 0.5),
        ({"shape": "box"}, 1),
        ({"shape": "sphere"}, 0.5 + np.sqrt(0.75)),
        ({"shape": "capsule", "size": (2, 6, 2)}, 2 + np.sqrt(0.75)),
        ({"size": (2, 4, 2), "offset": (0, 1, 0)}, 3),
    ],
)
def test_each_shape_is_fitted_to_the_mesh_or_to_a_size(game, fields, top):
    solid = game.spawn(WEDGE, Collider(**fields), position=(10, 0, 0))
    hit = game.raycast((10.5, 9, 0), DOWN)
    assert (hit.entity, hit.point.y) == (solid, pytest.approx(top, abs=1e-3))


def test_a_model_is_solid_in_the_shape_of_its_parts(game, tmp_path):
    (tmp_path / "slab.obj").write_text("v -1 2 -1\nv -1 2 1\nv 1 2 1\nv 1 2 -1\nf 1 2 3 4\n")
    root = game.spawn(tmp_path / "slab.obj", Collider(), position=(0, 1, 0), scale=2)
    hit = game.raycast((1.5, 9, 0), DOWN)
    assert (hit.entity, hit.distance, hit.normal) == (root, pytest.approx(4), (0, 1, 0))


def test_a_flat_model_falls_and_rests_on_the_floor(game, ground, tmp_path):
    skinned_arm().save(tmp_path / "arm.glb")
    root = game.spawn(tmp_path / "arm.glb", RigidBody(), position=(0, 3, 0))
    game.step(4)
    assert component_of(root).position.y == pytest.approx(0, abs=0.03)


def test_the_colliders_under_a_body_are_its_shape(game, ground):
    table = game.spawn(RigidBody(), position=(0, 3, 0))
    top = game.spawn("cube", Collider(), scale=(2, 0.1, 2), parent=table)
    for x, z in np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)]) * 0.9:
        spawn_box(game, (x - 0.1, -1, z - 0.1), (x + 0.1, 0, z + 0.1), parent=table)
    game.advance(3)
    assert component_of(table).position.y == pytest.approx(1, abs=0.02)
    assert game.raycast((0, 5, 0), DOWN).entity == top


def test_a_body_whose_scale_has_passed_through_zero_still_lands(game, ground):
    crate = game.spawn("cube", RigidBody(), position=(0, 3, 0))
    for scale in (0.5, 0, (1, 0, 1), -0.5, *[1] * 200):
        component_of(crate).scale = scale
        game.step()
    assert component_of(crate).position.y == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize(("length", "turn"), [(200, 0), (200, 250), (2000, 0), (2000, 120)])
def test_a_hull_as_slender_as_a_wire_is_solid_where_it_lies(game, length, turn):
    along = np.array([np.cos(np.radians(turn)), 0, np.sin(np.radians(turn))])
    section = [(0, 0, 0), (0, 0.02, 0), np.cross(along, (0, 0.02, 0))]
    points = [(0, 5, 0) + end * along + corner for end in (0, length) for corner in section]
    wire = game.spawn(Mesh(points, [(0, 1, 2), (3, 4, 5)]), Collider("hull"))
    hit = game.raycast(150 * along + (0, 6, 0) + section[2] / 4, (0, -1, 0))
    assert (hit.entity, hit.point.y) == (wire, pytest.approx(5.02, abs=0.02))
    for beside in ((length + 1) * along, 150 * along + 5 * section[2]):
        miss = game.raycast(np.add(beside, (0, 6, 0)), (0, -1, 0))
        assert miss is None or miss.entity != wire


@pytest.mark.parametrize("thickness", [0, 1e-9, 1e-3])
def test_a_wide_thin_hull_falls(game, thickness):
    sliver = Mesh(WEDGE.positions * (1e5, thickness, 1e5), WEDGE.indices)
    body = game.spawn(sliver, RigidBody())
    game.advance(0.2)
    assert component_of(body).position.y == pytest.approx(-0.2, abs=0.03)


def solid_at(game, x, y):
    return game.raycast((x, y, 9), (0, 0, -1)) is not None


@pytest.mark.parametrize("shape", ["auto", "hull", "box"])
@pytest.mark.parametrize("holder", ["arm", "sleeve"])
def test_a_collider_follows_a_skinned_meshes_joints(game, tmp_path, shape, holder):
    skinned_arm().save(tmp_path / "arm.glb")
    entities = game.load(tmp_path / "arm.glb")
    esper.add_component(entities[holder], Collider(shape))
    assert (solid_at(game, 0, 1), solid_at(game, 3, 1)) == (True, False)
    component_of(entities["shoulder"]).position.x = 3
    assert (solid_at(game, 0, 1), solid_at(game, 3, 1)) == (False, True)


def test_a_collider_follows_a_meshes_morph_weights(game, tmp_path):
    morphing_quad().save(tmp_path / "slider.glb")
    game.spawn(tmp_path / "slider.glb", Collider())
    assert (solid_at(game, 0.1, 0.2), solid_at(game, 4.1, 0.2)) == (True, False)
    for _, morph in esper.get_component(Morph):
        morph.weights = 1, 0
    assert (solid_at(game, 0.1, 0.2), solid_at(game, 4.1, 0.2)) == (False, True)
