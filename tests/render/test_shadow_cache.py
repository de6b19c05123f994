"""Whatever changes, the frame equals one for which every shadow map is drawn afresh."""

from dataclasses import replace

import esper
import numpy as np
import pytest

from engine import (
    Material,
    MeshRef,
    RenderPass,
    ShadowCaster,
    TextureSlot,
    Transforms,
)
from engine.extract import shadow_casters
from engine.lighting.quality import QUALITIES
from engine.render import depth_clearer
from frame_helpers import next_draws, next_picture
from restless_world import RestlessWorld
from scene_helpers import (
    component_of,
    spawn_camera,
    spawn_floor,
    spawn_light,
    spawn_mesh,
    spawn_sun,
)


def shrink_maps(monkeypatch, side):
    """Give low quality a small atlas, and cascades and spot lights' maps of this side."""
    small = replace(QUALITIES["low"], atlas=1024, cascade=side, spot=side, cube_face=128)
    monkeypatch.setitem(QUALITIES, "low", small)


@pytest.mark.parametrize("seed", range(2))
def test_random_changes_look_the_same_with_and_without_the_cache(open_app, monkeypatch, seed):
    # Most of the time goes in filling maps. At half their size, tiles still grow and shrink.
    halved = replace(QUALITIES["low"], atlas=2048, cascade=512, spot=512, cube_face=256)
    monkeypatch.setitem(QUALITIES, "low", halved)

    def film(cache):
        with open_app((160, 90), quality="low", shadow_cache=cache) as app:
            world = RestlessWorld(seed)
            return [
                (world.change(), next_picture(app), app.stats.shadow_views_drawn) for _ in range(80)
            ]

    cached, fresh = film(cache=True), film(cache=False)
    for index, ((change, kept, _), (_, redrawn, _)) in enumerate(zip(cached, fresh, strict=True)):
        assert np.array_equal(kept, redrawn), f"frame {index}, after {change}"
    assert sum(count for *_, count in cached) < 0.6 * sum(count for *_, count in fresh)


def test_cascades_that_were_out_of_sight_are_right_as_soon_as_they_show(open_app, monkeypatch):
    shrink_maps(monkeypatch, 256)

    def film(cache):
        with open_app((96, 54), quality="low", shadow_cache=cache) as app:
            rng, frames = np.random.default_rng(0), []
            camera = component_of(spawn_camera((0, 1, 0), (0, 0, -1)))
            spawn_floor(400)
            spawn_sun((1, -0.5, 0.4))
            places = rng.normal(size=(300, 3)) * rng.choice([2, 8, 40], (300, 1)) * (1, 0, 1)
            crates = Transforms(spawn_mesh(it, 0.3 + np.hypot(it[0], it[2]) / 8) for it in places)
            for _ in range(60):
                crates.positions = places + rng.normal(size=places.shape) * (1, 0, 1)
                camera.position = 0, rng.uniform(8, 16), 0
                camera.look_at((rng.choice([1, 4, 8, 16, 64]), 0, rng.normal()))
                frames.append((next_picture(app), app.stats.shadow_views_drawn))
            return frames

    cached, fresh = film(cache=True), film(cache=False)
    assert all(np.array_equal(a, b) for (a, _), (b, _) in zip(cached, fresh, strict=True))
    assert sum(count for _, count in cached) < 0.9 * sum(count for _, count in fresh)


def test_a_mover_among_many_casters_redraws_only_its_neighbours(open_app, monkeypatch):
    halved = replace(QUALITIES["low"], atlas=2048, cascade=512, spot=512, cube_face=256)
    monkeypatch.setitem(QUALITIES, "low", halved)

    def film(cache):
        with open_app((160, 90), quality="low", shadow_cache=cache) as app:
            # One side clears with a draw, and the other with glClear.
            monkeypatch.setattr(depth_clearer, "_WORTH_A_DRAW", 1 if cache else 1000)
            rng, frames = np.random.default_rng(0), []
            spawn_camera((0, 9, 9), (0, 0, 0))
            spawn_floor(16)
            spawn_sun((1, -1.3, 0.4), intensity=0.3)
            spawn_light("spot", (-3, 9, 0), (0, 0, 0), intensity=5, outer_angle=45)
            spawn_light("point", (1, 5, 1), intensity=3)
            places = rng.uniform((-7, 0.1, -7), (7, 1.5, 7), (500, 3)).tolist()
            things = [spawn_mesh(place, 0.25) for place in places]
            for frame in range(12):
                for entity in rng.choice(things, 2).tolist():
                    component_of(entity).position += rng.normal(0, 0.4, 3)
                if frame % 4 == 3:  # past the lamp, which changes the maps' depth ranges
                    component_of(things[0]).position = 1.2, rng.uniform(3, 7), 1
                esper.delete_entity(things.pop())
                frames.append((next_picture(app), app.stats.triangles))
            return frames

    cached, fresh = film(cache=True), film(cache=False)
    for index, ((kept, _), (redrawn, _)) in enumerate(zip(cached, fresh, strict=True)):
        assert np.array_equal(kept, redrawn), f"frame {index}"
    lit_pass = 12 * 500
    assert np.median([it for _, it in cached]) - lit_pass < 0.3 * (fresh[-1][1] - lit_pass)


def test_a_patch_redraws_a_caster_that_its_shader_may_have_moved_there(app, gl, glsl):
    spawn_light("spot", (0, 30, 0), (0, 0, 0.1), intensity=100)
    things = [spawn_mesh((index % 15 - 7, 0, index // 15 - 7), 0.2) for index in range(225)]
    shader = glsl("void vertex(inout Vertex v) { v.position.xz -= 70.0; }")
    esper.add_component(things[-1], Material(shader=shader))
    app.step()
    component_of(things[0]).position += (0.1, 0, 0)
    draws = [it for it in next_draws(app, gl, "depth.frag") if it.system == "shadows"]
    redrawn = {entity for it in draws for entity in it.entities}
    assert {things[0], things[-1]} <= redrawn
    assert len(redrawn) < 20


def test_a_shadow_pass_of_ones_own_is_given_every_caster(app, gl):
    class Shadows(RenderPass):
        writes = (TextureSlot.SHADOW_ATLAS,)

        def draw(self, view, gpu):
            for job in view.shadows.jobs:
                gpu.begin(*self.writes, area=job.viewport)
                gpu.draw_casters(job)

    app.replace_system("shadows", Shadows())
    spawn_light("spot", (0, 30, 0), (0, 0, 0.1), intensity=100)
    things = [spawn_mesh((index % 15 - 7, 0, index // 15 - 7), 0.2) for index in range(225)]
    app.step()
    component_of(things[0]).position += (0.1, 0, 0)
    [draw] = next_draws(app, gl, "depth.frag")[:1]
    assert (draw.system, draw.entities) == ("Shadows", tuple(things))


@pytest.mark.parametrize("few_casters", [8192, 0])
def test_casters_that_keep_moving_look_the_same_with_and_without_the_cache(
    open_app, monkeypatch, few_casters
):
    shrink_maps(monkeypatch, 256)
    monkeypatch.setattr(shadow_casters, "_FEW_CASTERS", few_casters)

    def film(cache):
        with open_app((160, 90), quality="low", shadow_cache=cache) as app:
            rng, frames, lists = np.random.default_rng(0), [], []
            camera = component_of(spawn_camera((0, 9, 9), (0, 0, 0)))
            spawn_floor(16)
            spawn_sun((1, -1.3, 0.4), intensity=0.3)
            spawn_light("spot", (-3, 9, 0), (0, 0, 0), intensity=0.5, outer_angle=45)
            lamp = spawn_light("point", (1, 4, 1), intensity=0.5)
            places = rng.uniform((-7, 0.1, -7), (7, 1, 7), (200, 3)).tolist()
            things = [spawn_mesh(place, 0.25) for place in places]
            movers = [spawn_mesh(place) for place in ((1, 1.5, 1), (-2, 2, 0), (3, 1, 3))]
            events = {
                8: lambda: setattr(component_of(things[0]), "position", (0, 2, 3)),
                13: lambda: setattr(component_of(movers[1]), "scale", (-1, 1, 1)),
                18: lambda: setattr(component_of(movers[2], MeshRef), "mesh", "cone"),
                22: lambda: setattr(component_of(lamp), "position", (1.1, 4, 1)),
                26: lambda: setattr(camera, "position", (3, 5, 6)),
                30: lambda: esper.remove_component(things[1], ShadowCaster),
                34: lambda: setattr(component_of(movers[2]), "position", (-3, 3, 3)),
            }
            for frame in range(40):
                # The first one rises through the lamp, and so changes its depth ranges.
                Transforms(movers).positions += [(0, 0.08, 0), (0.05, 0, 0), (0, 0.03, -0.04)]
                events.get(frame, lambda: None)()
                frames.append(next_picture(app))
                jobs = app._runtime.frame_state.frame.main.shadows.jobs
                lists += [job.patch.casters if job.patch else job.casters for job in jobs]
            return frames, len(set(map(id, lists))) / len(lists)

    (cached, share_made), (fresh, all_made) = film(cache=True), film(cache=False)
    for index, (kept, redrawn) in enumerate(zip(cached, fresh, strict=True)):
        assert np.array_equal(kept, redrawn), f"frame {index}"
    assert share_made < 0.8 < all_made


def test_a_walk_past_casters_that_sway_has_the_depths_of_fresh_maps(open_app, monkeypatch):
    shrink_maps(monkeypatch, 128)

    def film(cache):
        with open_app((96, 54), quality="low", shadow_cache=cache) as app:
            rng, frames, jobs = np.random.default_rng(0), [], []
            camera = component_of(spawn_camera((0, 2, 12), (0, 0, 6)))
            spawn_floor(40)
            spawn_sun((1, -1.3, 0.4))
            for place in rng.uniform((-15, 0.1, -15), (15, 1, 15), (150, 3)).tolist():
                spawn_mesh(place, 0.25)
            movers = Transforms([spawn_mesh((0, 1, -4)), spawn_mesh((-12, 4, -12), 6)])
            for frame in range(36):
                movers.positions += [(0.1 * np.cos(frame), 0, 0), (0, 0.3 * (frame > 20), 0)]
                camera.position.z -= frame % 3 == 0
                picture, shadows = next_picture(app), app._runtime.frame_state.frame.main.shadows
                frames.append((picture, shadows.views[["near", "far"]].tolist()))
                jobs += shadows.jobs
            return frames, len(set(jobs)) / len(jobs)

    (cached, share_made), (fresh, _) = film(cache=True), film(cache=False)
    for index, (kept, redrawn) in enumerate(zip(cached, fresh, strict=True)):
        assert np.array_equal(kept[0], redrawn[0]), f"frame {index}"
        assert kept[1] == redrawn[1], f"frame {index}"
    assert share_made < 0.9


@pytest.mark.parametrize("kind", ["spot", "point"])
def test_a_lamp_that_moves_to_a_see_through_caster_draws_its_tint(app, gl, kind):
    spawn_camera((0, 60, 60), (0, 0, 0))
    spawn_floor()
    glass = spawn_mesh((4, 1, 0), opacity=0.5)
    lamp = spawn_light(kind, (-4, 3, 0), (-4, 0, 0.1), range=5, outer_angle=30)
    app.step()
    app.step()
    component_of(lamp).position = 4, 3, 0
    draws = [it for it in next_draws(app, gl, "tint.frag") if it.system == "shadows"]
    assert glass in {entity for it in draws for entity in it.entities}


@pytest.mark.parametrize(("lamps", "draws"), [(1, 0), (4, 1)])
def test_many_tiles_are_cleared_with_one_draw(app, gl, lamps, draws):
    spawn_camera((0, 9, 9), (0, 0, 0))
    spawn_floor()
    for index in range(lamps):
        spawn_light("point", (index, 2, 0))
    assert len(next_draws(app, gl, "clear_depths.frag")) == draws
