"""The ray tracing shader on real GL, against brute force. One context and program serve all."""

import esper
import numpy as np
import pytest

from engine import App, Flashlight, LightComponent, Material, Mesh, TextureMap, Transform
from engine.extract.tracing import mesh_store
from engine.maths.color import to_working_space
from tracing_helpers import ShaderTracer, Tracing, clutter, random_rays, sheet

DOWN, UP = (0, -1, 0), (0, 1, 0)


@pytest.fixture(scope="module")
def shared(real_gl):
    with App((8, 8), headless=True) as app:
        yield app, ShaderTracer(app)


@pytest.fixture
def app(shared):
    yield shared[0]
    esper.clear_database()


@pytest.fixture
def shader(shared):
    return shared[1]


def traced(app, origin=(0, 0, 0)):
    tracing = Tracing(app, origin)
    tracing.update()
    return tracing


def linear(color):
    return to_working_space(color, linear=True)


def above(points):
    """Return the points 1 m over these (x, z)."""
    return np.insert(np.array(points, float), 1, 1, axis=1)


@pytest.mark.parametrize("centre", [(0, 0, 0), (3e6, -2e5, 1e6)])
def test_rays_hit_what_brute_force_hits(app, shader, centre):
    clutter(app, 40, centre)
    tracing, rays = traced(app, np.add(centre, 7)), random_rays(600, centre)
    distances, normals = tracing.brute_force(*rays)
    hits, is_hit = shader.trace(tracing, *rays), np.isfinite(distances)
    assert 150 < is_hit.sum() < 550
    assert hits.distance == pytest.approx(distances, abs=2e-3)
    assert np.mean((hits.normal * normals).sum(axis=1)[is_hit] > 0.999) > 0.99
    assert (hits.is_blocked == is_hit).all()
    short = shader.trace(tracing, *rays, reach=1.5)
    assert (short.is_blocked == (distances < 1.5)).all()
    assert (np.isfinite(short.distance) == (distances < 1.5)).all()
    assert not shader.trace(tracing, *rays, reach=0).is_blocked.any()


def test_an_empty_scene_has_no_hits_and_no_emitters(app, shader):
    tracing = traced(app)
    assert not shader.trace(tracing, *random_rays(8)).is_blocked.any()
    assert shader.sample_emitters(tracing, [(0.5, 0.5, 0.5)]).density == [0]


def test_a_tabletop_on_a_ground_plane_of_ten_kilometres(app, shader):
    app.spawn("plane", scale=10_000, position=(900, -0.2, 0))
    clutter(app, 30, size=0.02)
    tracing, rays = traced(app), random_rays(600, spread=0.08)
    distances = tracing.brute_force(*rays)[0]
    assert (distances < 0.1).sum() > 100
    assert shader.trace(tracing, *rays).distance == pytest.approx(distances, rel=1e-3, abs=2e-5)


def test_no_ray_slips_through_edges_or_seams(app, shader):
    room = app.spawn(position=(150, 40, -90), rotation=(0.8, 0.2, 0.4, 0.4))
    for x in range(-3, 3):
        app.spawn("cube", position=(x + 0.5, -0.05, 0), scale=(1, 0.1, 9), parent=room)
        app.spawn("plane", position=(x + 0.5, 5, 0), scale=(1, 1, 9), parent=room)
    bumpy = sheet(12, bumps=0.05)
    app.spawn(bumpy, position=(0, 20, 0), scale=4, parent=room)
    tracing, random = traced(app), np.random.default_rng(0)
    matrix = tracing.scene.matrices[tracing.scene.slot_of(room)]
    seams = np.column_stack(
        [random.integers(-2, 3, 900), np.zeros(900), random.uniform(-4, 4, 900)]
    )
    corners = bumpy.positions[bumpy.indices].astype(float)
    edges = np.vstack([corners[:, 0], (corners + np.roll(corners, 1, 1)).reshape(-1, 3) / 2])
    edges = 4 * edges[np.abs(edges).max(axis=1) < 0.45] + (0, 20, 0)
    targets = np.vstack([seams, np.add(seams, (0, 5, 0)), edges])
    for slant in (0, 0.4):
        offsets = random.uniform(-slant, slant, targets.shape) * (1, 0, 1) + (0, 1, 0)
        offsets /= np.linalg.norm(offsets, axis=1, keepdims=True)
        origins = (targets + offsets) @ matrix[:, :3].T + matrix[:, 3]
        hits = shader.trace(tracing, origins, -offsets @ matrix[:, :3].T)
        assert hits.distance == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("scale", [(2, 1, 3), (-2, 1, 3)])
def test_only_the_inside_of_a_closed_single_sided_mesh_is_a_back_face(app, shader, scale):
    shapes = ["cube", "sphere", "plane", "cube"]
    for index, shape in enumerate(shapes):
        material = Material(emissive=(1, 1, 1), double_sided=index == 3)
        app.spawn(shape, material, position=(10 * index, 0, 0), scale=scale)
    tracing, places = traced(app), np.outer(np.arange(4), (10, 0, 0)) + 0.01
    inside = shader.trace(tracing, places - (0, 0.1, 0), UP)
    assert inside.is_back.tolist() == [True, True, False, False]
    assert inside.emission[:, 0] == pytest.approx([0, 0, 0, 1])
    assert inside.albedo == pytest.approx(1, abs=1e-3)
    assert (inside.normal[:, 1] < -0.9).all()
    outside = shader.trace(tracing, np.add(places, (0, 2, 0)), DOWN)
    assert not outside.is_back.any()
    assert outside.emission == pytest.approx(1)


def test_albedo_and_emission_have_the_maps_and_the_vertex_colours(app, shader):
    quarters = np.array([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (128, 128, 128)]], np.uint8)
    picture = quarters.repeat(200, axis=0).repeat(200, axis=1)
    flat = sheet(1)
    mesh = Mesh(
        flat.positions,
        flat.indices,
        uvs=flat.uvs,
        second_uvs=1 - flat.uvs,
        colors=np.full((4, 3), 0.8),
    )
    material = Material(
        color=(1, 0.5, 1),
        metallic=1,
        color_map=TextureMap(picture, offset=(0.5, 0)),
        uv_scale=(1, -1),
        emissive=(1, 1, 0.5),
        emissive_strength=4,
        emissive_map=TextureMap(picture, uv_set=1),
    )
    app.spawn(mesh, material)
    points = above([(-0.25, -0.25), (0.25, -0.25), (-0.25, 0.25), (0.25, 0.25)])
    hits, colors = shader.trace(traced(app), points, DOWN), linear(quarters.reshape(4, 3) / 255)
    assert hits.albedo == pytest.approx(colors[::-1] * linear((1, 0.5, 1)) * linear(0.8), abs=5e-3)
    assert hits.emission == pytest.approx(4 * colors[::-1] * linear((1, 1, 0.5)), abs=2e-2)


def test_an_unlit_mesh_gives_off_its_colour_and_reflects_nothing(app, shader):
    app.spawn("cube", Material(shading="unlit", color=(1, 0.5, 0)))
    hits = shader.trace(traced(app), UP, DOWN)
    assert hits.albedo.max() == 0
    assert hits.emission[0] == pytest.approx(linear((1, 0.5, 0)), abs=1e-3)


@pytest.mark.parametrize("shape", ["plane", "cube"])
def test_rays_pass_the_holes_of_cut_outs_but_not_a_wall_in_the_same_place(app, shader, shape):
    half_clear = TextureMap(np.array([[(255, 0, 0, 0), (255, 0, 0, 255)]], np.uint8))
    for height in (0, -1, -2):
        cut_out = Material(color_map=half_clear, alpha_mode="mask")
        app.spawn(shape, cut_out, position=(0, height, 0), scale=(1, 1e-3, 1))
    app.spawn("plane", position=(0, -2, 0.5))
    points = above([(0.25, -0.25), (-0.25, -0.25), (-0.25, 0.25)])
    hits = shader.trace(traced(app), points, DOWN)
    assert hits.distance == pytest.approx([1, np.inf, 3], abs=1e-3)
    assert hits.is_blocked.tolist() == [True, False, True]
    assert hits.albedo[:, 1] == pytest.approx([0, 0, 1], abs=1e-3)


def test_a_blended_surface_stops_the_rays_whose_number_is_under_its_opacity(app, shader):
    app.spawn("cube", Material(opacity=0.3))
    veil = TextureMap(np.array([[(255, 255, 255, 153)]], np.uint8))
    app.spawn("plane", Material(color_map=veil, opacity=0.5), position=(2, 0, 0))
    points = above([(0, 0), (0, 0), (2, 0), (2, 0)])
    hits = shader.trace(traced(app), points, DOWN, random=[0.29, 0.31, 0.29, 0.31])
    assert hits.is_blocked.tolist() == np.isfinite(hits.distance).tolist() == [1, 0, 1, 0]


def test_rays_pass_glass_and_take_its_colour_once_for_each_mesh(app, shader):
    amber, pane = (1, 0.8, 0.4), {"scale": (1, 0.1, 1)}
    materials = [
        Material(transmission=1),
        Material(transmission=1, color=amber),
        Material(transmission=1, thickness=1, attenuation_color=amber, attenuation_distance=0.05),
        Material(opacity=0.5, color=amber),
        Material(transmission=0.4, color=amber),
    ]
    for index, material in enumerate(materials):
        app.spawn("cube", material, position=(2 * index, 0, 0), **pane)
    app.spawn("plane", position=(0, -1, 0), scale=30)
    hits = shader.trace(traced(app), above([(2 * index, 0) for index in range(5)]), DOWN, 9, 0.55)
    assert hits.distance == pytest.approx([2, 2, 2, 2, 0.95], abs=1e-3)
    expected = linear(amber) ** np.array([[0], [1], [2], [1], [1]])
    assert hits.albedo == pytest.approx(expected, abs=0.01)


def test_a_light_shines_through_its_own_mesh_and_a_flashlight_through_what_is_held(app, shader):
    lamp = app.spawn("sphere", LightComponent("point"))
    flashlight = app.spawn(LightComponent("spot"), Flashlight())
    esper.component_for_entity(app.camera, Transform).position = (2, 0, 0)
    app.spawn("cube", parent=app.camera)
    app.spawn("cube", position=(4, 0, 0))
    tracing, points = traced(app), above([(0, 0), (2, 0), (4, 0)])
    for light, expected in ((lamp, [0, 1, 1]), (flashlight, [1, 0, 1])):
        hits = shader.trace(tracing, points, DOWN, light=tracing.scene.slot_of(light))
        assert hits.is_blocked.tolist() == np.isfinite(hits.distance).tolist() == expected


def test_sampled_emitters_add_up_to_their_power_and_agree_with_rays(app, shader):
    spotted = np.zeros((8, 8, 3), np.uint8)
    spotted[:2, :4] = 255
    white = (1, 1, 1)
    app.spawn("cube", Material(emissive=white, emissive_strength=3), scale=(2, 0.02, -1))
    app.spawn("sphere", Material(emissive=white), position=(5, 0, 0), scale=2)
    both_sides = Material(emissive=white, emissive_map=TextureMap(spotted), double_sided=True)
    app.spawn(sheet(8), both_sides, position=(0, 5, 0), scale=(4, 1, 8))
    app.spawn("cube", position=(0, -5, 0))
    tracing, count = traced(app), 4096
    randoms = np.random.default_rng(0).random((count, 3))
    randoms[:, 0] = (np.arange(count) + 0.5) / count
    picked = shader.sample_emitters(tracing, randoms)
    power = picked.emission[:, 0] / picked.density / count
    which = (picked.position[:, 0] > 3) + 2 * (picked.position[:, 1] > 3)
    assert np.bincount(which, power) == pytest.approx([3 * 4.12, 4 * np.pi, 8], rel=0.02)
    assert tracing.traced.emitted_power == pytest.approx(12.36 + 12.5 / 1.16 + 8 / 1.25, rel=0.02)
    assert np.mean(picked.emission[:, 0] > 0) > 0.97
    assert np.mean(picked.normal[which == 2, 1]) == pytest.approx(0, abs=0.1)
    assert picked.position[which == 0].std(axis=0)[0] == pytest.approx(2 / 12**0.5, rel=0.06)
    hits = shader.trace(tracing, picked.position + 0.005 * picked.normal, -picked.normal)
    assert hits.distance == pytest.approx(0.005, abs=1e-4)
    assert np.isclose(hits.density, picked.density, rtol=1e-3).mean() > 0.995
    assert np.isclose(hits.emission, picked.emission).mean() > 0.995


def test_the_gpu_follows_changes_and_a_shift_of_origin(app, shader):
    entities, rays = clutter(app, 12), random_rays(200)
    tracing = traced(app)
    for step, entity in enumerate(entities[:6]):
        esper.component_for_entity(entity, Transform).position = (step - 3, 0, 0)
        esper.delete_entity(entities[6 + step], immediate=True)
        app.spawn(sheet(3 + step), position=(0, step - 3, 0), scale=3)
        if step == 4:
            tracing.origin = np.array([30.0, 0, 0])
        tracing.update(finish=False)
        expected = tracing.brute_force(*rays)[0]
        assert shader.trace(tracing, *rays).distance == pytest.approx(expected, abs=2e-3)


def test_a_simplified_mesh_does_not_stop_the_rays_that_leave_its_true_surface(
    app, shader, monkeypatch
):
    monkeypatch.setattr(mesh_store, "MOST_TRIANGLES", 600)
    mesh = sheet(60, bumps=0.05)
    app.spawn(mesh, scale=10)
    inner = np.abs(mesh.positions).max(axis=1) < 0.45
    points, normals, tracing = 10 * mesh.positions[inner], mesh.normals[inner], traced(app)
    assert not shader.trace(tracing, points + 1e-3 * normals, normals).is_blocked.any()
    assert shader.trace(tracing, points + normals, -normals).is_blocked.all()
    assert shader.trace(tracing, points - normals, normals).is_blocked.all()
