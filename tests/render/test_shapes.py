"""Meshes and transforms, as they come out on screen."""

import esper
import numpy as np
import pytest
from pyglm import glm

from engine import Material, Mesh, Transform
from engine.resources.primitives import primitive
from frame_helpers import colors_at, next_picture, red_at
from scene_helpers import component_of, spawn_camera, spawn_floor, spawn_mesh, spawn_sun, turned

ORIGIN = (0, 0, 0)


@pytest.fixture
def app(open_app):
    app = open_app()
    spawn_camera((1.5, 2, 3), ORIGIN)
    spawn_sun((-0.5, -1, -0.2), ambient=0.1, diffuse=0.9)
    return app


def differing(one, other):
    return (np.abs(one - other).max(axis=2) > 2).sum()


@pytest.mark.parametrize("mesh", ["cube", "cylinder"])
@pytest.mark.parametrize("on_parent", [False, True])
def test_a_mirrored_mesh_is_not_inside_out(app, mesh, on_parent):
    spawn_floor()
    parent = esper.create_entity(Transform())
    shape = spawn_mesh((0, 0.5, 0), mesh=mesh, parent=parent)
    plain = next_picture(app)
    component_of(parent if on_parent else shape).scale = -1, 1, 1
    assert differing(plain, next_picture(app)) < 10


def test_uneven_scale_under_a_turned_parent_shades_like_a_mesh_of_that_shape(app):
    app.settings.view = "normals"
    outer, inner = turned(40, (1, 2, 3)), turned(30, (0, 0, 1))
    parent = esper.create_entity(Transform(rotation=outer, scale=(2, 0.7, 1)))
    spawn_mesh(scale=(1, 2, 0.5), mesh="sphere", rotation=inner, parent=parent)
    transformed = next_picture(app)

    esper.delete_entity(parent)
    outer, inner, ball = (
        np.array(glm.mat3_cast(outer)),
        np.array(glm.mat3_cast(inner)),
        primitive("sphere"),
    )
    matrix = outer @ np.diag([2, 0.7, 1]) @ inner @ np.diag([1, 2, 0.5])
    spawn_mesh(
        mesh=Mesh(ball.positions @ matrix.T, ball.indices, ball.normals @ np.linalg.inv(matrix))
    )
    assert transformed.any(axis=2).sum() > 1000
    assert differing(transformed, next_picture(app)) < 10


def test_scale_passes_through_zero_unseen(app):
    spawn_floor()
    empty = next_picture(app)
    shape = component_of(spawn_mesh((0, 0.5, 0)))
    whole = next_picture(app)
    shape.scale = 0
    assert np.array_equal(next_picture(app), empty)
    shape.scale = -1
    assert differing(next_picture(app), whole) < 10 < differing(empty, whole)


def test_a_plane_has_a_back_only_if_it_is_double_sided(app):
    sheet = spawn_mesh(scale=2, mesh="plane", rotation=turned(180, (1, 0, 0)))
    assert red_at(app, ORIGIN) == 0
    component_of(sheet, Material).double_sided = True
    assert red_at(app, ORIGIN) == pytest.approx(0.1 + 0.9 / 1.29**0.5, abs=0.01)


def test_a_scene_a_thousand_kilometres_out_looks_the_same(open_app):
    def draw(x):
        with open_app() as app:
            spawn_camera((x + 0.15, 0.2, 0.3), (x, 0, 0), near=0.01)
            spawn_mesh((x, 0, 0), 0.1, "sphere")
            spawn_sun((-0.5, -1, -0.2))
            return next_picture(app)

    assert differing(draw(0), draw(1e6)) < 5 < draw(0).any(axis=2).sum()


@pytest.mark.parametrize(
    "restart", [esper.clear_database, lambda: esper.switch_world("next level")]
)
def test_after_a_restart_only_the_new_entities_are_drawn(app, restart):
    spawn_mesh((-1, 0, 0), shading="unlit")
    assert red_at(app, [(-1, 0, 0), (1, 0, 0)]).tolist() == [1, 0]
    restart()
    esper.clear_database()
    spawn_camera((0, 0, 4), ORIGIN)
    esper.create_entity()
    spawn_mesh((1, 0, 0), shading="unlit")
    assert red_at(app, [(-1, 0, 0), (1, 0, 0)]).tolist() == [0, 1]


def test_the_debug_views_show_what_they_name(app):
    spawn_mesh()
    top, front = (0, 0.5, 0), (0, 0, 0.5)
    app.settings.view = "normals"
    normals = colors_at(app, next_picture(app), [top, front]) / 127.5 - 1
    assert normals == pytest.approx(np.array([(0, 1, 0), (0, 0, 1)]), abs=0.01)
    app.settings.view = "depth"
    near, far = red_at(app, [(0.4, 0.5, 0.4), (-0.4, 0.5, -0.4)])
    assert 0 < near < far < 1
    app.settings.view = "wireframe"
    wires = next_picture(app).any(axis=2).sum()
    app.settings.view = "lit"
    assert 0 < wires < 0.3 * next_picture(app).any(axis=2).sum()
