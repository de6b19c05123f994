"""A Terrain's mesh, its collider, and what moves on it."""

import esper
import numpy as np
import pytest
from PIL import Image

from engine import (
    Character,
    Collider,
    GloamError,
    MeshRef,
    RigidBody,
    Terrain,
    Transform,
    Transient,
)


def hills():
    z, x = np.mgrid[:25, :33] / 3
    return Terrain(np.sin(x) * np.cos(z), size=(32, 24), height=0.8)


@pytest.mark.parametrize(("dtype", "suffix"), [("u1", "png"), ("u2", "png"), ("u2", "tiff")])
def test_an_image_runs_from_black_to_white_with_its_top_at_minus_z(tmp_path, dtype, suffix):
    white = np.iinfo(dtype).max
    levels = np.array([[white, 1, 0], [0, 0, 0]], dtype)
    Image.fromarray(levels).save(file := tmp_path / f"høyde.{suffix}")
    for source in (file, levels):
        terrain = Terrain(source, size=(8, 2), height=10)
        expected = np.array([(-4, 10, -1), (0, 10 / white, -1), (4, 0, -1), (-4, 0, 1)])
        assert terrain.positions[:4] == pytest.approx(expected)
        assert terrain.uvs[[0, 2, 5]].tolist() == [[0, 0], [1, 0], [1, 1]]


def test_normals_and_faces_lean_away_from_a_slope():
    terrain = Terrain(np.add.outer([0, 2, 4], [0, 1, 2, 3]), size=(6, 2))
    a, b, c = terrain.positions[terrain.indices].transpose(1, 0, 2)
    faces = np.cross(b - a, c - a)
    for normals in (terrain.normals, faces):
        assert normals / normals[:, 1:2] == pytest.approx(np.tile((-0.5, 1, -2), (len(normals), 1)))
        assert (normals[:, 1] > 0).all()


def test_the_collider_agrees_with_the_heights_before_and_after_a_save(game, tmp_path):
    game.spawn(terrain := hills(), position=(0, 5, 0))
    game.save(file := tmp_path / "hills.json")
    assert file.stat().st_size < 6 * terrain.heights.size + 1000
    for _ in range(2):
        for x, z in np.random.default_rng(0).uniform(-11, 11, (20, 2)).tolist():
            hit = game.raycast((x, 20, z), (0, -1, 0))
            assert hit.point.y == pytest.approx(5 + terrain.height_at(x, z), abs=1e-4)
        esper.clear_database()
        game.load(file)
    [(_, loaded)] = esper.get_component(MeshRef)
    assert np.array_equal(loaded.mesh.normals, terrain.normals)


def test_a_character_walks_over_hills_at_its_full_speed(game):
    game.spawn(terrain := hills())
    legs = Character(walk=(4, 0, 2.5))
    walker = game.spawn(legs, position=(-12, terrain.height_at(-12, -8), -8))
    for _ in range(20):
        game.step(0.25)
        x, y, z = game.get(walker, Transform).position
        assert legs.grounded
        assert y == pytest.approx(terrain.height_at(x, z), abs=0.05)
    assert (x, z) == pytest.approx((8, 4.5), abs=0.01)


@pytest.mark.parametrize(("mesh", "friction", "share"), [("sphere", 0.6, 5 / 7), ("cube", 0, 1)])
def test_a_body_goes_down_a_slope_with_no_snag(game, mesh, friction, share):
    game.spawn(
        Terrain(np.add.outer(np.arange(41), np.arange(41)) * 0.1), Collider(friction=friction)
    )
    body = RigidBody()
    entity = game.spawn(mesh, body, Collider(friction=friction), position=(15, 7.6, 14.3))
    game.step(1)
    before = np.array(body.velocity)
    hits = []
    game.on("impact", lambda *values: hits.append(values), entity)
    game.step(4)
    pull = 9.81 * np.sin(np.arctan(0.1 * 2**0.5)) * share
    assert np.linalg.norm(body.velocity - before) == pytest.approx(4 * pull, rel=0.02)
    assert not hits


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([[1, 2, 3]], "at least 2 rows"),
        ([np.zeros((4, 4, 3))], r"shape \(4, 4, 3\)"),
        ([[[0, np.nan], [0, 0]]], "must be finite"),
        ([np.eye(2), (1, 0)], "size must be"),
        ([np.eye(2), 1, np.inf], "height must be"),
        ([np.zeros((2050, 2050), "u1")], "limit"),
        (["no such hills.png"], "no such hills.png"),
    ],
)
def test_a_wrong_height_map_is_refused(arguments, message):
    with pytest.raises((ValueError, GloamError), match=message):
        Terrain(*arguments)


@pytest.mark.parametrize("is_too_large", [False, True])
def test_a_large_world_is_saved_without_its_transient_bodies(
    game, tmp_path, monkeypatch, is_too_large
):
    if is_too_large:
        monkeypatch.setattr("engine.physics.simulation.MOST_TRIANGLES", 100)
    game.spawn(hills(), position=(0, -20, 0))
    game.spawn("cube", Collider(), Transient())
    game.spawn("cube", resting := RigidBody(), position=(0, 1, 0), name="resting")
    game.spawn(
        "sphere", RigidBody(velocity=(3, 0, 0), gravity_scale=0), position=(5, 0, 0), name="flying"
    )
    game.step(3)
    assert not any(resting.velocity)
    with monkeypatch.context() as patch:
        patch.setattr("rapier3d.SharedShape.trimesh", lambda *_: pytest.fail("it was built again"))
        game.save(file := tmp_path / "large.json")
    assert ("checksum" in file.read_text(encoding="utf-8")) != is_too_large
    game.switch_level(file)
    game.advance(1)
    assert game.get(game.find("resting"), Transform).position.y < -3
    assert game.get(game.find("flying"), Transform).position.x == pytest.approx(17, abs=0.1)
