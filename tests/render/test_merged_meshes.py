"""Many distinct meshes and maps are drawn in a few calls, and look as they would in many."""

import gc
import math
import random
import weakref

import esper
import numpy as np
import pytest
from PIL import Image

from engine import (
    Label,
    Material,
    Mesh,
    MeshRef,
    RenderPass,
    ShadowCaster,
    Sprite,
    TextureMap,
    TextureSlot,
    Transform,
)
from engine.extract.merging import map_arrays, merger
from frame_helpers import next_draws, next_picture
from scene_helpers import component_of, spawn_camera, spawn_floor, spawn_sun

CORNERS = np.array([(0, 1, 0), (-1, 0, 1), (1, 0, 1), (0, 0, -1)]) / 2
FACES = [(0, 1, 2), (0, 2, 3), (0, 3, 1), (1, 3, 2)]
MAPS = "color_map", "emissive_map", "normal_map", "occlusion_map", "metallic_roughness_map"


def pyramid(rng, faces=4, **arrays):
    corners = CORNERS * rng.uniform(0.6, 1, (4, 3))
    return Mesh(corners, FACES[:faces], uvs=rng.uniform(0, 1, (4, 2)), **arrays)


def noise(rng, side=4, channels=3):
    return Image.fromarray(rng.integers(0, 256, (side, side, channels), np.uint8))


def spawn_piece(index, mesh, scale=1, **material):
    place = Transform((index % 8 - 3.5, 0, index // 8 % 8 - 3.5), scale=scale)
    return esper.create_entity(place, MeshRef(mesh), Material(**material), ShadowCaster())


def spawn_level(count, seed=0):
    rng = np.random.default_rng(seed)
    return [spawn_piece(n, pyramid(rng), color_map=noise(rng, 4 << n % 3)) for n in range(count)]


def look_down():
    spawn_camera((0, 8, 5), (0, 0, 0))
    spawn_sun((1, -1, 0.3))


def test_a_thousand_distinct_meshes_take_a_few_calls_in_each_pass(app, gl):
    look_down()
    entities = spawn_level(1000)
    app.step()
    for system in ("shadows", "lit"):
        draws = [it for it in gl.draws if it.system == system and it.entities]
        assert len({(it.viewport, it.entities) for it in draws}) == len(draws)
        assert max(sum(it.viewport == other.viewport for it in draws) for other in draws) <= 6
        assert {entity for it in draws for entity in it.entities} == set(entities)
    assert sum(it.instances * it.vertices for it in draws) == 12 * 1000
    assert gl.live_objects["Texture"] < 60


def test_a_few_distinct_meshes_keep_their_own_calls_and_textures(app, gl):
    look_down()
    entities = spawn_level(20)
    draws = next_draws(app, gl, "lit.frag")
    sizes = {it.entities: it.textures["color_map"].size for it in draws}
    assert sizes == {(entity,): (4 << n % 3,) * 2 for n, entity in enumerate(entities)}


def test_a_crowd_among_distinct_meshes_stays_one_instanced_call(app, gl):
    look_down()
    spawn_level(40)
    crowd = [spawn_piece(index, "sphere") for index in range(50)]
    assert tuple(crowd) in [it.entities for it in next_draws(app, gl, "lit.frag")]
    assert 50 in [args[-1] for name, args in gl.calls if name == "glDrawElementsInstanced"]


def test_meshes_with_costly_copies_are_merged_as_far_as_the_budget_goes(app, gl, monkeypatch):
    monkeypatch.setattr(merger, "_MOST_COPIED_VERTICES", 0)
    rng = np.random.default_rng(0)
    meshes = [pyramid(rng) for _ in range(40)]
    monkeypatch.setattr(merger, "_VERTEX_BUDGET", 35 * 3 * len(meshes[0].positions))
    look_down()
    for index in range(120):
        spawn_piece(index, meshes[index % 40])
    assert sorted(len(it.entities) for it in next_draws(app, gl, "lit.frag")) == [3] * 5 + [105]


@pytest.mark.parametrize("kind", ["label", "sprite"])
def test_many_billboards_still_face_the_camera(app, gl, kind):
    look_down()
    rng = np.random.default_rng(0)
    for index in range(40):
        if kind == "label":
            shown = Label(str(index), billboard=True)
        else:
            shown = Sprite(noise(rng), billboard=True)
        esper.create_entity(Transform((index / 10, 0, 0)), shown)
    draws = next_draws(app, gl, "lit.frag")
    assert len({entity for it in draws for entity in it.entities}) == 40
    assert all("BILLBOARD" in it.features for it in draws)


def test_a_shader_that_numbers_vertices_keeps_its_mesh_to_itself(app, gl, glsl):
    look_down()
    spawn_level(40)
    shader = glsl("void vertex(inout Vertex v) { v.position.y += float(gl_VertexID); }")
    rng = np.random.default_rng(0)
    numbered = [spawn_piece(index, pyramid(rng), shader=shader) for index in range(3)]
    drawn = [it.entities for it in next_draws(app, gl, "lit.frag")]
    assert all((entity,) in drawn for entity in numbered)


def test_blended_meshes_are_merged_too(app, gl):
    look_down()
    rng = np.random.default_rng(0)
    blended = [spawn_piece(n, pyramid(rng), color_map=noise(rng), opacity=0.5) for n in range(64)]
    first, *deeper = next_draws(app, gl, "peel.frag")
    assert sorted(first.entities) == blended
    assert len(deeper) < 16


def test_the_depth_prepass_takes_one_call_whatever_the_maps(app, gl):
    look_down()
    rng = np.random.default_rng(0)
    pieces = [spawn_piece(n, pyramid(rng), color_map=noise(rng, 1 + n)) for n in range(40)]
    app.step()
    assert [sorted(it.entities) for it in gl.draws if it.system == "prepass"] == [pieces]
    assert {it.entities for it in gl.draws if it.system == "lit"} >= {(it,) for it in pieces}


@pytest.mark.parametrize("at_once", [True, False])
def test_large_maps_share_an_array_unless_they_have_been_uploaded(app, gl, monkeypatch, at_once):
    monkeypatch.setattr(map_arrays, "_MOST_TEXELS_TO_MOVE", 4)
    look_down()
    rng = np.random.default_rng(0)
    for index in range(32):
        spawn_piece(index, pyramid(rng), color_map=noise(rng))
        if index == 20 and not at_once:
            app.step()
    assert len(next_draws(app, gl, "lit.frag")) == (1 if at_once else 32)


def test_merging_changes_no_pixel(open_app, monkeypatch, glsl):
    grey = glsl(
        """in vec2 uv;
        uniform sampler2D color_map;
        out vec4 color;
        void main() { color = vec4(texture(color_map, uv).ggg, 1.0); }"""
    )

    class Grey(RenderPass):
        writes = TextureSlot.SCENE_COLOR, TextureSlot.SCENE_DEPTH

        def draw(self, view, gpu):
            gpu.begin(*self.writes)
            gpu.draw_meshes(gpu.split(view.opaque, pieces[1::8])[0], grey)

    def pictures():
        rng, app = np.random.default_rng(1), open_app((96, 72), ambient=(0.3, 0.3, 0.3))
        look_down()
        spawn_floor(10)
        pieces.clear()
        for index in range(64):
            mesh = pyramid(rng, faces=4 - (index % 5 == 0))  # an open one casts with both sides
            if index % 2:
                maps = {name: noise(rng, 4 << index % 3) for name in MAPS}
                material = maps | {"emissive": (0.3, 0.3, 0.3), "metallic": 0.5}
            else:
                holes = TextureMap(noise(rng, channels=4), magnify="nearest")
                material = {"color_map": holes, "alpha_mode": "mask" if index % 4 else "blend"}
            pieces.append(spawn_piece(index, mesh, (1 - 2 * (index % 7 == 0), 1, 1), **material))
        app.add_system(Grey())
        first, calls = next_picture(app), app.stats.draw_calls
        owners = [dict(enumerate(pieces)).get(n, 0) for n in range(64)]
        shown = np.searchsorted(owners, app.capture("entities"))
        component_of(pieces[27]).position = 0, 2, 0
        component_of(pieces[28], Material).color_map = noise(rng, channels=4)
        component_of(pieces[29], Material).color = 1, 0, 0
        esper.delete_entity(pieces[36])
        second = next_picture(app)
        app.close()
        return calls, first, second, shown

    pieces = []
    merged_calls, *merged = pictures()
    monkeypatch.setattr(merger, "FEWEST", math.inf)
    calls, *apart = pictures()
    assert merged_calls < calls / 3
    assert not np.array_equal(*apart[:2])
    for one, other in zip(merged, apart, strict=True):
        np.testing.assert_allclose(one, other, atol=1 / 255 if np.max(other) <= 1 else 1)


OWN_SIZES = [(130 + index, 160 - index) for index in range(40)]


def spawn_signs(sizes=OWN_SIZES, **options):
    """Spawn squares that face +Z, each with a map of one of these sizes. Return them."""
    rng, signs = np.random.default_rng(0), []
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    for index, size in enumerate(sizes):
        blocks = noise(rng).resize(size, Image.Resampling.NEAREST)
        texels = np.array(blocks)
        texels[::2] //= 8  # lines that must average as light
        image = TextureMap(Image.fromarray(texels), **options)
        mesh = Mesh(np.pad(corners, ((0, 0), (0, 1))), [(0, 1, 2), (0, 2, 3)], uvs=corners * 1.5)
        place = Transform((index % 8 - 4, index // 8 - 2.5, 0))
        signs.append(esper.create_entity(place, MeshRef(mesh), Material("unlit", color_map=image)))
    return signs


def sizes_of_maps(app, gl):
    draws = next_draws(app, gl, "lit.frag")
    return {entity: it.textures["color_map"].size[:2] for it in draws for entity in it.entities}


def test_distant_meshes_share_a_call_whatever_the_sizes_of_their_maps(app, gl):
    spawn_camera((0, 0, 30), (0, 0, 0))
    near, large, stretched, changed, cut, *distant = signs = spawn_signs()
    app.settle()
    assert len(next_draws(app, gl, "lit.frag")) == 1
    component_of(near).position = -0.5, -0.5, 29.8
    component_of(large).scale = 100
    component_of(stretched, Material).uv_scale = 0.01, 1
    component_of(changed, Material).color_map = Image.new("RGB", (3, 3))
    component_of(cut, Material).alpha_mode = "mask"
    sizes = sizes_of_maps(app, gl)
    assert [sizes[it] for it in signs[:5]] == [*OWN_SIZES[:3], (3, 3), OWN_SIZES[4]]
    assert {sizes[it] for it in distant} == {(256, 256)}
    app.settings.lod_threshold = 0
    assert len(next_draws(app, gl, "lit.frag")) == 40


def test_maps_with_square_texels_get_no_small_copies(app, gl):
    spawn_camera((0, 0, 30), (0, 0, 0))
    spawn_signs(magnify="nearest")
    app.settle()
    assert len(next_draws(app, gl, "lit.frag")) == 40


def test_no_frame_waits_for_small_maps_and_they_go_with_their_meshes(app, gl):
    spawn_camera((0, 0, 30), (0, 0, 0))
    signs = spawn_signs()
    assert len(next_draws(app, gl, "lit.frag")) == 40
    app.settle()
    [batch] = app._runtime.frame_state.frame.main.opaque.batches
    array = weakref.ref(batch.key.maps[0][1].picture)
    del batch
    for entity in signs:
        esper.delete_entity(entity)
    for _ in range(3):
        app.step()
    gc.collect()
    assert array() is None


@pytest.mark.parametrize("wrap", ["repeat", "clamp", "mirror"])
def test_small_maps_look_like_the_whole_ones(open_app, monkeypatch, wrap):
    monkeypatch.setattr(map_arrays, "_MOST_TEXELS", 0)
    app = open_app((128, 80), pipeline="hdr", quality="low", lod_threshold=0)
    spawn_camera((0, 0, 4.4), (0, 0, 0))
    spawn_signs([(128, 128), (512, 512), (512, 128), (64, 128)] * 10, wrap=wrap)
    whole, calls = next_picture(app).astype(int), app.stats.draw_calls
    app.settings.lod_threshold = 0.5
    app.settle()
    changes = np.abs(next_picture(app) - whole)
    assert app.stats.draw_calls < calls / 4
    assert changes.mean() < 0.5
    assert changes.max() <= 8


def drawn_texels(draw, entity, app):
    """Return the first texel of the colour map that a draw gives an entity."""
    image = draw.textures["color_map"]
    frame = app._runtime.frame_state.frame
    slot = np.flatnonzero(frame.instances.entities == entity)[-1]
    is_small_copy = image.size[0] > 4
    layer = int(frame.instances.materials["array_layers"][slot, 2 * is_small_copy]) & 255
    layer *= "SHARED_ARRAYS" in draw.features
    return tuple(image.texels.reshape(-1, math.prod(image.size[:2]), 4)[layer, 0, :3])


@pytest.mark.parametrize("seed", range(3))
def test_each_entity_keeps_its_mesh_and_map_through_any_changes(app, gl, seed):
    rng, choices, expected = np.random.default_rng(seed), random.Random(seed), {}
    look_down()

    def paint(entity):
        image = noise(rng, 1).resize([choices.choice((2, 4))] * 2)
        component_of(entity, Material).color_map, expected[entity] = image, image.getpixel((0, 0))

    for _ in range(25):
        for index in range(choices.choice((0, 1, 12, 40))):
            paint(spawn_piece(index, pyramid(rng, choices.randint(1, 4))))
        for entity in choices.sample(list(expected), len(expected) // choices.choice((2, 9, 99))):
            match choices.randrange(4):
                case 0:
                    paint(entity)
                case 1:
                    component_of(entity, MeshRef).mesh = pyramid(rng, choices.randint(1, 4))
                case _:
                    esper.delete_entity(entity, immediate=True)
                    del expected[entity]
        draws = next_draws(app, gl, "lit.frag")
        assert sorted(entity for it in draws for entity in it.entities) == sorted(expected)
        for draw in draws:
            indices = sum(component_of(it, MeshRef).mesh.indices.size for it in draw.entities)
            assert draw.vertices == indices // draw.instances
            assert all(drawn_texels(draw, it, app) == expected[it] for it in draw.entities)


def test_starting_afresh_uploads_no_mesh_or_map_again_and_keeps_none_from_before(app, gl):
    def buffers_and_textures():
        gc.collect()
        app.step()
        return gl.live_objects["Buffer"] + gl.live_objects["Texture"]

    look_down()
    entities = spawn_level(60)
    [before, *_] = next_draws(app, gl, "lit.frag")
    app._runtime.visibility.forget()  # as a shader's reload does, or hiding in the editor
    [after, *_] = next_draws(app, gl, "lit.frag")
    assert after.textures["color_map"] is before.textures["color_map"]
    assert after.entities == before.entities
    assert "glGenVertexArrays" not in dict(gl.calls)

    app._runtime.visibility.forget()
    component_of(entities[0], MeshRef).mesh = pyramid(np.random.default_rng(9), faces=1)
    assert sum(it.instances * it.vertices for it in next_draws(app, gl, "lit.frag")) == 59 * 12 + 3
    held = buffers_and_textures()
    esper.clear_database()
    app.step()
    assert buffers_and_textures() <= held - 9


def test_a_streamed_world_keeps_few_buffers_and_frees_what_it_left(app, gl):
    look_down()
    app.step()
    survivors, counts, first_mesh = [], [], None
    for seed in range(16):
        *gone, survivor = spawn_level(40, seed)
        first_mesh = first_mesh or weakref.ref(component_of(gone[0], MeshRef).mesh)
        app.step()
        survivors.append(survivor)
        for entity in gone:
            esper.delete_entity(entity, immediate=True)
        app.step()
        gc.collect(0)
        app.step()
        counts.append(gl.live_objects["Buffer"] + gl.live_objects["Texture"])
    assert first_mesh() is None
    assert max(counts) - counts[0] < 8  # an array or a buffer for each survivor would be 15 more
    assert sorted(e for it in next_draws(app, gl, "lit.frag") for e in it.entities) == survivors
