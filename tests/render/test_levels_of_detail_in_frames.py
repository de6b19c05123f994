"""Dense meshes are drawn with fewer triangles where that cannot be seen."""

import gc
import os
import threading
import weakref

import esper
import numpy as np
import pytest

from engine import Material, Mesh, MeshRef, ShadowCaster, Terrain, Transform
from engine.extract import lod
from engine.extract.merging import merger
from engine.resources.codecs import decoder_process
from engine.resources.lod import chunks, simplifier
from frame_helpers import next_draws, next_picture
from mesh_builder import globe, sheet
from scene_helpers import component_of, spawn_camera, spawn_floor, spawn_light, spawn_sun

GLOBE = globe(64)
FULL = GLOBE.indices.size


def spawn_globe(position, mesh=GLOBE, scale=1, **material):
    place = Transform(position, scale=scale)
    return esper.create_entity(place, MeshRef(mesh), Material(**material), ShadowCaster())


def wait_for_levels(app):
    for _ in range(12):
        app.step()
    app.settle()


def vertices_by_entity(app, gl, program="lit.frag"):
    draws = next_draws(app, gl, program)
    return {entity: draw.vertices for draw in draws for entity in draw.entities}


def test_the_level_follows_the_size_on_screen(app, gl):
    spawn_camera((0, 0, 0), (0, 0, -1))
    near, far, further = (spawn_globe((0, 0, -depth)) for depth in (1.5, 30, 200))
    large = spawn_globe((0, 0, -200), scale=150)
    wait_for_levels(app)
    drawn = vertices_by_entity(app, gl)
    assert drawn[near] == drawn[large] == FULL
    assert FULL / 3 >= drawn[far] > drawn[further]
    app.settings.lod_threshold = 0
    assert set(vertices_by_entity(app, gl).values()) == {FULL}


def test_terrain_under_the_camera_is_coarser_far_away_and_looks_the_same(open_app, monkeypatch):
    monkeypatch.setattr(lod, "LARGE", 2000)
    monkeypatch.setattr(chunks, "_FEWEST_TRIANGLES", 1000)
    app = open_app((128, 72), lod_threshold=0, background=(1, 0, 1))
    spawn_camera((70, 3, 70), (40, 0, 40))
    spawn_sun((1, -1, 0))
    hills = sheet(64, lambda x, z: 0.02 * np.sin(5 * x) * np.cos(4 * z))
    spawn_globe((0, 0, 0), hills, 80, color=(0.5, 0.5, 0.5))
    full = next_picture(app).astype(int)
    app.settings.lod_threshold = 0.5
    wait_for_levels(app)
    changes = np.abs(next_picture(app) - full)
    batches = app._runtime.frame_state.frame.main.opaque.batches
    assert sum(len(it.key.mesh.indices) for it in batches) < 0.7 * len(hills.indices)
    assert changes.mean() < 0.5
    assert not changes[45:].max() > 16, "a crack shows the background"


def test_a_terrain_is_cut_into_chunks_also_among_meshes_that_are_merged(app, gl, monkeypatch):
    for module in (lod, merger):
        monkeypatch.setattr(module, "LARGE", 2000)
    monkeypatch.setattr(chunks, "_FEWEST_TRIANGLES", 500)
    spawn_camera((10, 1, 10), (20, 0, 20))
    terrain = Terrain(np.tile(2 * np.cos(np.linspace(0, 5, 33)), (33, 1)), size=80)
    ground = spawn_globe((0, 0, 0), terrain)
    props = tuple(spawn_globe((20, 0, 20), Mesh(np.eye(3))) for _ in range(32))
    wait_for_levels(app)
    drawn = {it.entities: it.vertices for it in next_draws(app, gl, "lit.frag")}
    assert drawn.keys() == {props, (ground,)}
    assert drawn[ground,] <= terrain.indices.size // 4  # the chunk in view


def test_a_large_mesh_is_not_drawn_if_its_box_is_in_view_and_no_chunk_is(app, gl, monkeypatch):
    monkeypatch.setattr(lod, "LARGE", 2000)
    monkeypatch.setattr(chunks, "_FEWEST_TRIANGLES", 500)
    spawn_camera((-30, 3, 0), (-30, 100, 1))  # at the sky, from the foot of a slope
    slope = sheet(40, lambda x, z: np.maximum(x, 0) ** 2 / 4 + 0.01 * np.sin(9 * x * z))
    spawn_globe((0, 0, 0), slope, 80)
    spawn_sun((1, -1, 0))
    assert next_draws(app, gl, "lit.frag")
    wait_for_levels(app)
    assert not next_draws(app, gl, "lit.frag")


def test_a_shadow_map_has_the_level_for_its_own_texels(app, gl):
    app.settings.shadow_cache = False
    spawn_camera((0, 0, 1.5), (0, 0, 0))
    entity = spawn_globe((0, 0, 0))
    spawn_light("spot", (0, 60, 0), (0, 0, 0.1), intensity=1e4)
    wait_for_levels(app)
    gl.forget()
    app.step()
    drawn = {it.system: it.vertices for it in gl.draws if entity in it.entities}
    assert drawn["shadows"] < FULL / 3 < drawn["lit"]


@pytest.mark.parametrize("cuts_by", [None, "alpha", "shader"])
def test_a_shadow_map_keeps_the_detail_of_colours_only_if_they_cut_holes(app, gl, glsl, cuts_by):
    app.settings.shadow_cache = False
    flat = sheet(40, lambda x, z: 0 * x)
    colors = np.random.default_rng(0).uniform(size=(len(flat.positions), 4))
    colors[:, 3] = colors[:, 3] if cuts_by == "alpha" else 1
    material = {"alpha_mode": "mask"} if cuts_by == "alpha" else {}
    if cuts_by == "shader":
        material["shader"] = glsl("void material(inout Surface s) { if (s.color.r < .5) discard; }")
    spawn_camera((0, 1.5, 0.1), (0, 0, 0))
    entity = spawn_globe((0, 0, 0), Mesh(flat.positions, flat.indices, colors=colors), **material)
    spawn_light("spot", (0, 5, 0), (0, 0, 0.1))
    wait_for_levels(app)
    gl.forget()
    app.step()
    drawn = {it.system: it.vertices for it in gl.draws if entity in it.entities}
    assert drawn["lit"] == flat.indices.size
    assert drawn["shadows"] == drawn["lit"] if cuts_by else drawn["shadows"] < drawn["lit"] / 8


def test_a_cached_shadow_map_is_drawn_again_when_its_casters_get_levels(app, gl):
    def shadow_vertices():
        return [it.vertices for it in gl.draws if it.system == "shadows" and entity in it.entities]

    spawn_camera((0, 0, 1.5), (0, 0, 3))
    entity = spawn_globe((0, 0, 0))  # behind the camera
    spawn_light("spot", (0, 60, 0), (0, 0, 0.1), intensity=1e4)
    gl.forget()
    wait_for_levels(app)
    first, last = shadow_vertices()
    assert last < first / 3
    gl.forget()
    app.settings.lod_threshold = 0
    app.step()
    assert shadow_vertices() == [FULL]


def test_merged_meshes_have_levels_each_for_itself(app, gl):
    spawn_camera((0, 0, 0), (0, 0, -1))
    dense = [Mesh(GLOBE.positions, GLOBE.indices, GLOBE.normals) for _ in range(2)]
    near, far = spawn_globe((0, 0, -1.5), dense[0]), spawn_globe((0, 0, -60), dense[1])
    plain = [spawn_globe((0, 0, -60), globe(3)) for _ in range(40)]
    wait_for_levels(app)
    coarse, full = sorted(next_draws(app, gl, "lit.frag"), key=lambda it: it.instances)
    assert (coarse.entities, set(full.entities)) == ((far,), {near, *plain})
    assert coarse.vertices < FULL / 3


def test_a_mesh_whose_shader_moves_it_keeps_every_vertex(app, gl, glsl):
    spawn_camera((0, 0, 0), (0, 0, -1))
    waves = glsl("void vertex(inout Vertex v) { v.position.y += sin(9.0 * v.position.x); }")
    entity = spawn_globe((0, 0, -200), shader=waves)
    wait_for_levels(app)
    assert vertices_by_entity(app, gl)[entity] == FULL


def test_no_frame_waits_for_levels_and_they_are_freed_with_their_mesh(app, gl, monkeypatch):
    may_start, request_for = threading.Event(), simplifier.levels.request_for

    def when_allowed(mesh, **options):
        may_start.wait(60)
        return request_for(mesh, **options)

    monkeypatch.setattr(simplifier.levels, "request_for", when_allowed)
    spawn_camera((0, 0, 0), (0, 0, -1))
    entity = spawn_globe((0, 0, -200), globe(40))
    for _ in range(20):
        assert vertices_by_entity(app, gl)[entity] == 6 * 40**2
    may_start.set()
    app.settle()
    assert vertices_by_entity(app, gl)[entity] < 40**2
    level = weakref.ref(simplifier.levels_of(component_of(entity, MeshRef).mesh).result()[0][0])
    esper.delete_entity(entity)
    for _ in range(3):
        app.step()
    gc.collect()
    assert level() is None


@pytest.mark.parametrize("fault", ["killed", "out of memory"])
def test_a_mesh_whose_simplifying_fails_is_drawn_in_full(app, gl, monkeypatch, capsys, fault):
    def exchange(child, *_):
        if hasattr(os, "getpriority"):
            niceness.extend(os.getpriority(os.PRIO_PROCESS, it) for it in (0, child.pid))
        child.kill()
        raise EOFError if fault == "killed" else MemoryError

    niceness = []
    spawn_camera((0, 0, 0), (0, 0, -1))
    with monkeypatch.context() as patch:
        patch.setattr(decoder_process, "_exchange", exchange)
        unlucky = spawn_globe((0, 0, -200), globe(40))
        wait_for_levels(app)
    assert "is always drawn in full" in capsys.readouterr().err
    assert not niceness or niceness[1] > min(niceness[0], 18), "the child must yield to the game"
    later = spawn_globe((0, 0, -200), globe(40))
    wait_for_levels(app)
    drawn = vertices_by_entity(app, gl)
    assert drawn[later] < drawn[unlucky] == 6 * 40**2


@pytest.mark.parametrize("light", ["sun", "near spot"])
def test_levels_change_neither_the_shading_nor_the_shadows(open_app, light):
    app = open_app((128, 96), msaa=4, shadow_cache=False, lod_threshold=0)
    spawn_camera((0, 4, 7), (0, 1, 0))
    spawn_floor(12)
    spawn_globe((0, 1, 0), color=(0.5, 0.5, 0.5))
    if light == "sun":
        spawn_sun((1, -1, 0))
    else:  # its texels are far finer than the picture's pixels
        spawn_light("spot", (-3, 3, 0), (0, 1, 0), intensity=10)
    full, triangles = next_picture(app).astype(int), app.stats.triangles
    app.settings.lod_threshold = 0.5
    wait_for_levels(app)
    changes = np.abs(next_picture(app) - full)
    assert app.stats.triangles < 0.7 * triangles
    assert changes.mean() < 0.15
    assert (changes > 16).mean() < 0.003
