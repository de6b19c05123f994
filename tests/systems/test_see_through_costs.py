"""What see-through meshes and deep views ask of GL, on the mock."""

import esper
import numpy as np
import pytest

from engine import Camera, GloamError, Material, Mesh, RenderPass, RenderTexture, TextureSlot
from frame_helpers import draws_of, next_draws
from scene_helpers import component_of, spawn_camera, spawn_light, spawn_mesh


@pytest.fixture(autouse=True)
def scene(app):
    app.settings.bounce = False
    spawn_camera((0, 0, 8), (0, 0, 0))
    spawn_mesh((0, -3, 0))
    spawn_light("spot", (0, 6, 0), (0, 0, 0.1))


def calls_in_a_still_frame(app, gl):
    for _ in range(3):
        gl.forget()
        app.step()
    return [name for name, _ in gl.calls]


def test_once_the_glass_is_gone_a_frame_costs_what_it_did_before(app, gl):
    before = calls_in_a_still_frame(app, gl)
    textures = gl.live_objects["Texture"]
    panes = [app.spawn("cube", Material(transmission=1), position=(0, 0, z)) for z in (0, 2)]
    assert "glBeginQuery" in calls_in_a_still_frame(app, gl)
    for pane in panes:
        esper.delete_entity(pane)
    assert calls_in_a_still_frame(app, gl) == before
    assert gl.live_objects["Texture"] == textures
    assert not {"glBeginQuery", "glDepthRange", "glGenerateMipmap"} & set(before)


def test_blended_meshes_that_do_not_overlap_are_one_draw_with_no_peeling(app, gl):
    for x in (-4, 0, 4):
        spawn_mesh((x, 0, 0), opacity=0.5)
    assert [it.instances for it in next_draws(app, gl, "lit.frag")] == [1, 3]
    assert not draws_of(gl, "peel.frag")


def test_layers_that_were_empty_are_dropped_and_no_frame_waits_to_learn_that(app, gl):
    points = [(x, y, z) for z in range(-20, 0) for x, y in ((0, 0), (1, 0), (0, 1))]
    spawn_mesh(mesh=Mesh(points), opacity=0.5)
    counts = [len(next_draws(app, gl, "peel.frag")) for _ in range(5)]
    assert (counts[0], counts[-1]) == (16, 2)  # on the mock, no sample ever passes
    assert not gl._state.waits


def test_a_camera_that_walks_keeps_its_count_of_layers_and_one_that_cuts_starts_again(app, gl):
    points = [(x, y, z) for z in range(-20, 0) for x, y in ((0, 0), (1, 0), (0, 1))]
    spawn_mesh(mesh=Mesh(points), opacity=0.5)
    for _ in range(5):
        app.step()
    counts = []
    for component_of(app.camera).position in ((0.2, 0, 7.8), (0.4, 0, 7.6), (0, 0, 30)):
        counts.append(len(next_draws(app, gl, "peel.frag")))
    assert counts == [2, 2, 16]


def test_layers_keep_their_textures_while_the_glass_in_view_changes(app, gl):
    points = [(x, y, z) for z in range(-20, 0) for x, y in ((0, 0), (1, 0), (0, 1))]
    spawn_mesh(mesh=Mesh(points), opacity=0.5)
    calls_in_a_still_frame(app, gl)
    calls_in_a_still_frame(app, gl)
    spawn_mesh(opacity=0.5)
    assert len({it.target for it in next_draws(app, gl, "layer_bounds.frag")}) == 16
    assert "glGenFramebuffers" not in [name for name, _ in gl.calls]


def test_tints_are_cached_with_their_map_until_the_glass_changes(app, gl):
    pane = component_of(spawn_mesh(shading="pbr", transmission=1), Material)
    assert next_draws(app, gl, "tint.frag")
    assert not next_draws(app, gl, "tint.frag")
    pane.color = (1, 0, 0)
    assert next_draws(app, gl, "tint.frag")
    pane.transmission = 0
    assert [it.instances for it in next_draws(app, gl, "depth.frag") if it.viewport[2] > 200] == [2]


def test_a_shader_that_colours_glass_by_the_time_redraws_its_tints(app, gl, tmp_path):
    (file := tmp_path / "pulse.glsl").write_text(
        "void material(inout Surface s) { s.color.r = fract(time); }"
    )
    spawn_mesh(opacity=0.5, shader=file)
    app.step()
    assert next_draws(app, gl, "tint.frag")


def test_glass_takes_one_of_a_shaders_samplers(app, tmp_path):
    names = [f"map{index}" for index in range(7)]
    (file := tmp_path / "many.glsl").write_text(
        f"uniform sampler2D {', '.join(names)}; void material(inout Surface s) {{"
        + "".join(f"s.color *= texture({name}, s.uv).rgb;" for name in names)
        + "}"
    )
    app.spawn("cube", material := Material(shader=file, opacity=0.5))
    app.step()
    material.transmission = 1
    with pytest.raises(GloamError, match="room for 6 beside the Material's transmission"):
        app.step()


def test_each_camera_peels_at_its_own_size(app, gl):
    app.spawn(Camera(target=RenderTexture((32, 16))), position=(0, 0, 8))
    app.spawn("sphere", Material(transmission=1))
    assert [it.target.size for it in next_draws(app, gl, "peel.frag")] == [(32, 16), (320, 180)]


def test_a_distant_crowd_is_drawn_once_behind_a_raised_near_plane(app, gl):
    for index in range(2100):
        spawn_mesh((index % 50 - 25, index // 50 - 20, -75 - index % 7))
    component_of(app.camera).position = 0, 0, 60
    [draw] = next_draws(app, gl, "lit.frag")
    assert (draw.instances, draw.uniforms["camera_near"]) == (2101, pytest.approx(25.6))
    assert not draws_of(gl, "far_depth.frag")


class DepthReader(RenderPass):
    reads = (TextureSlot.SCENE_DEPTH,)

    def draw(self, view, gpu):
        pass


class OwnCalls(esper.Processor):
    def process(self, dt):
        pass


@pytest.mark.parametrize("user", [DepthReader, OwnCalls])
def test_a_shallow_crowd_is_drawn_front_to_back_and_later_systems_get_its_depths(app, gl, user):
    depths = {}
    for index in range(2100):
        depth = 20 + index * 37 % 90
        depths[spawn_mesh((index % 9 - 4, index % 5 - 2, -depth))] = depth
    component_of(app.camera).position = 0, 0, 20
    [draw] = next_draws(app, gl, "lit.frag")
    assert [depths[it] for it in draw.entities if it in depths] == sorted(depths.values())
    assert not draws_of(gl, "far_depth.frag")
    app.add_system(user(), after="lit")
    assert next_draws(app, gl, "far_depth.frag")


def test_a_deep_level_is_split_only_once_the_camera_is_close_to_a_mesh(app, gl):
    for index in range(300):
        spawn_mesh((index % 9 - 4, index % 5 - 2, -20 - index // 3))
    [whole] = next_draws(app, gl, "lit.frag")
    assert whole.uniforms["camera_near"] > 0.15
    spawn_mesh((0, 0, 7.4))
    assert len(next_draws(app, gl, "lit.frag")) == 2
    app.settings.view = "depth"
    nears = [it.uniforms["camera_near"] for it in next_draws(app, gl, "inspect.frag")]
    assert nears == pytest.approx([0.1, 0.1])


def test_a_view_is_split_only_for_far_surfaces_that_may_fight(app, gl):
    ground = spawn_mesh((0, -4, 0), 900, "plane")
    assert not next_draws(app, gl, "far_depth.frag")
    far = spawn_mesh((0, 0, -300), mesh="cone")
    assert next_draws(app, gl, "far_depth.frag")
    drawn = np.concatenate([it.entities for it in draws_of(gl, "lit.frag")]).tolist()
    assert (drawn.count(ground), drawn.count(far), len(drawn)) == (2, 1, 4)
