"""Which shadow maps are drawn, at what size, and when they are drawn again."""

import esper
import numpy as np
import pytest

from engine import (
    App,
    Flashlight,
    GloamWarning,
    Material,
    MeshRef,
    Particles,
    RenderPass,
    ShadowCaster,
    Sprite,
    TextureSlot,
)
from engine.testing import MockGL
from frame_helpers import draws_of, next_draws
from scene_helpers import (
    component_of,
    spawn_camera,
    spawn_floor,
    spawn_light,
    spawn_mesh,
    spawn_sun,
)

ORIGIN = (0, 0, 0)


def spawn_scene():
    spawn_floor()
    return spawn_camera((0, 12, 12), ORIGIN)


def redrawn(app):
    app.step()
    return app.stats.shadow_views_drawn


@pytest.mark.parametrize(
    ("kind", "cone", "views"), [("spot", 30, 1), ("spot", 80, 5), ("point", 30, 6)]
)
def test_a_lamp_gets_the_views_that_its_shape_needs(app, kind, cone, views):
    spawn_scene()
    spawn_light(kind, (0, 3, 0), ORIGIN, outer_angle=cone)
    assert redrawn(app) == app.stats.shadow_views == views


def test_depth_goes_into_the_atlas_that_the_lit_pass_then_reads(app, gl):
    spawn_scene()
    spawn_light("spot", (0, 3, 0), ORIGIN)
    app.step()
    depth, lit = gl.draws[0], draws_of(gl, "lit.frag")[0]
    assert (depth.program, depth.target.color) == ("depth.frag", None)
    assert {"DEPTH_TEST", "POLYGON_OFFSET_FILL", "SCISSOR_TEST"} <= depth.enabled
    assert lit.textures["shadow_atlas"] is depth.target.depth


def test_a_maps_resolution_is_independent_of_the_window(app, gl):
    spawn_scene()
    component_of(spawn_light("spot", (0, 3, 0), ORIGIN), ShadowCaster).resolution = 300
    assert next_draws(app, gl, "depth.frag")[0].viewport[2:] == (300, 300)
    app.resize((1600, 900))
    assert redrawn(app) == 0


def test_low_quality_keeps_maps_within_1024_and_says_when_that_overrules_a_choice(app, gl):
    spawn_scene()
    app.settings.quality = "low"
    component_of(spawn_sun((1, -1, 0)), ShadowCaster).resolution = 4096
    with pytest.warns(GloamWarning, match="asks for 4096 texels, gets 1024"):
        draws = next_draws(app, gl, "depth.frag")
    assert max(draw.viewport[2] for draw in draws) == 1024


def test_memory_follows_need(app, gl):
    spawn_scene()
    spawn_light("point", (0, 3, 0), shadow=False)
    assert (redrawn(app), app.stats.shadow_atlas_size) == (0, (0, 0))
    esper.add_component(spawn_light("spot", ORIGIN), Flashlight())
    assert max(next_draws(app, gl, "depth.frag")[0].target.size) <= 2048


def test_a_still_scene_redraws_nothing_even_as_colours_change_and_the_camera_creeps(app):
    camera, crate = spawn_scene(), spawn_mesh((0, 1, 0))
    spawn_sun((1, -1, 0))
    spawn_light("point", (0, 3, 0))
    assert redrawn(app) > 6
    component_of(crate, Material).color = 1, 0, 0
    component_of(camera).position.x += 0.001
    assert redrawn(app) == 0
    app.settings.shadow_cache = False
    assert redrawn(app) == app.stats.shadow_views


def test_a_walk_redraws_a_small_pictures_cascades_less_often(app):
    spawn_floor(2000)
    camera = component_of(spawn_camera((0, 2, 0), (0, 0, -9)))
    spawn_sun((1, -1, 0))

    def redraws(scale):
        app.settings.quality, app.settings.render_scale, count = "low", scale, 0
        for x in np.linspace(0, 10, 100):
            camera.position.x = x
            count += redrawn(app)
        return count

    assert 0 < redraws(0.25) < redraws(1) / 2


def test_a_moving_crate_redraws_only_the_views_that_it_leaves_and_enters(app):
    spawn_scene()
    for x in (-6, -2, 2, 6):
        spawn_light("spot", (x, 4, 0), (x, 0, 0))
    crate = component_of(spawn_mesh((-6, 0.5, 0)))
    assert redrawn(app) == 4
    crate.position.x += 0.1
    assert redrawn(app) == 1
    crate.position.x = 2
    assert redrawn(app) == 2


def test_a_lamp_that_moves_redraws_only_its_own_views_and_sees_other_casters(app, gl):
    spawn_scene()
    spawn_sun((1, -1, 0))
    lamps = [spawn_light("spot", (x, 4, 0), (x, 0, 0)) for x in (-6, 0)]
    crate = spawn_mesh((6, 0.5, 0))
    app.step()
    app.step()
    component_of(lamps[0]).position.x = 6
    draws = [it for it in next_draws(app, gl, "depth.frag") if it.system == "shadows"]
    assert app.stats.shadow_views_drawn == 1
    assert crate in {entity for it in draws for entity in it.entities}


def test_a_lamp_that_moves_away_gets_a_smaller_tile(app):
    spawn_scene()
    lamp, sizes = component_of(spawn_light("spot", (0, 9, 8), (0, 0, 8), range=5)), []
    for place in (0, 9, 8), (0, 9, 8), (0, 3, -25):
        lamp.position = place
        app.step()
        sizes.append(app._runtime.frame_state.frame.main.shadows.views["size"].item())
    assert sizes[0] == sizes[1] >= 4 * sizes[2]


def test_a_tiles_size_follows_the_lights_size_on_screen_without_flicker(app, gl):
    camera = component_of(spawn_scene())
    app.settings.shadow_cache = False
    spawn_light("spot", (0, 3, 0), ORIGIN, range=5)
    sizes = []
    for step, distance in enumerate(np.geomspace(3, 60, 120)):
        camera.position = (0, 1, 1) * np.array(distance * (1 + 0.05 * (-1) ** step))
        sizes.append(next_draws(app, gl, "depth.frag")[0].viewport[2])
    assert sizes == sorted(sizes, reverse=True)
    assert sizes[0] >= 4 * sizes[-1]


def test_one_light_too_many_costs_the_least_important_its_shadow_with_one_warning():
    gl = MockGL(largest_texture=1024)  # 64 of the smallest tiles
    with App((320, 180), gl=gl) as app:
        spawn_scene()
        for index in range(64):
            spawn_light("spot", (index / 10, 3, 0), ORIGIN, range=5)
        assert redrawn(app) == 64
        faint = spawn_light("spot", (0, 3, 1), ORIGIN, range=5, intensity=0.1)
        with pytest.warns(GloamWarning, match="65 shadowed lights .* only 64") as warnings:
            assert [redrawn(app), redrawn(app)] == [0, 0]
        assert len(warnings) == 1
        assert draws_of(gl, "lit.frag")[-1].uniforms["light_count"] == 65
        assert faint not in app._runtime.frame_state.frame.main.shadows.views["entity"]


def test_a_scene_that_is_drawn_small_has_a_smaller_atlas_at_high_quality_too(game):
    spawn_camera((0, 3, 5), (0, 0, 0))
    spawn_mesh()
    spawn_sun((1, -0.6, 0.45))
    sizes = []
    for game.settings.render_scale in (0.25, 0.5):
        game.step()
        sizes += [game._runtime.frame_state.frame.main.shadows.atlas_size]
    assert sizes == [(1024, 1024), (2048, 2048)]


@pytest.mark.parametrize(
    ("quality", "scale", "finest"),
    [("high", 1, 0.005), ("high", 0.25, 0.02), ("low", 1, 0.01), ("low", 0.25, 0.06)],
)
@pytest.mark.parametrize("far", [100, 1500, 4000])
def test_a_distant_skyline_leaves_the_shadows_nearby_their_detail(
    game, quality, scale, finest, far
):
    game.resize((1280, 720))
    game.settings.quality, game.settings.render_scale = quality, scale
    spawn_camera((0, 3.5, 0), (0, 0, -3), far=far)
    spawn_mesh((0, -1, 0), (2 * far, 2, 2 * far))
    spawn_sun((1, -0.6, 0.45))
    game.step()
    nearest = game._runtime.frame_state.frame.main.shadows.views[0]
    assert 0 < 2 * nearest["half_width"] / nearest["size"] < finest


def test_a_map_that_is_redrawn_keeps_its_list_until_its_casters_differ(app):
    spawn_camera((0, 30, 30), (0, 0, 0))
    spawn_sun((1, -2, 0))
    crates = [spawn_mesh((index, 0, 0)) for index in range(3)]

    def casters():
        component_of(crates[0]).position.y += 1
        app.step()
        [job] = app._runtime.frame_state.frame.main.shadows.jobs
        return job.casters

    casters()
    assert casters() is casters()
    component_of(crates[1], MeshRef).mesh = "cone"
    assert len(casters().batches) == 2
    app.destroy(crates[2])
    assert len(casters().slots) == 2


def test_a_map_of_the_whole_scene_deepens_as_a_caster_rises_slowly(app):
    spawn_camera((0, 60, 60), (0, 0, 0))
    spawn_sun((0, -1, 0))
    spawn_floor(20)
    lift, nears = component_of(spawn_mesh(ORIGIN, 4)), set()
    for _ in range(50):
        lift.position.y += 0.1
        app.step()
        frame = app._runtime.frame_state.frame
        [view] = frame.main.shadows.views
        assert frame.origin[1] + view["position"][1] - view["near"] >= lift.position.y + 2
        nears.add(view["near"])
    assert len(nears) > 1


class Haze(RenderPass):
    reads = (TextureSlot.SHADOW_ATLAS,)

    def draw(self, view, gpu):
        pass


@pytest.mark.parametrize("reader", [None, "the horizon", "fog", "particles", "sprite", "pass"])
def test_a_view_from_above_redraws_a_far_cascade_only_if_something_reads_it(app, gl, reader):
    spawn_floor(400)
    camera, far_away = spawn_camera((0, 10, 2), ORIGIN), spawn_mesh((150, 1, 0))
    spawn_sun((1, -2, 1), scatter=1)
    if reader == "fog":
        app.settings.fog_density = 0.01
    elif reader == "particles":
        app.spawn(Particles(10, lit=True, prewarm=True))
    elif reader == "sprite":
        app.spawn(Sprite(lit=True))
    elif reader == "pass":
        app.add_system(Haze())
    assert redrawn(app) == app.stats.shadow_views > 1
    component_of(far_away).position.y = 2
    if reader == "the horizon":
        app.step()
        component_of(camera).look_at((150, 10, 0))
    draws = [it for it in next_draws(app, gl, "depth.frag") if it.system == "shadows"]
    assert any(far_away in it.entities for it in draws) == bool(reader)


def test_a_suns_one_map_is_redrawn_while_another_camera_looks_at_the_sky(app):
    spawn_scene()
    crate = spawn_mesh()
    component_of(spawn_sun((1, -2, 1)), ShadowCaster).extent = 30
    spawn_camera((0, 3, 6), (0, 20, 0), viewport=(0.5, 0, 0.5, 1))
    app.step()
    component_of(crate).position.x = 2
    assert redrawn(app) == 1
