"""Whatever changes, the frame equals one for which every shadow map is drawn afresh."""

from dataclasses import replace

import esper
import numpy as np
import pytest
from PIL import Image

from engine import (
    LightComponent,
    Material,
    MeshRef,
    RenderPass,
    ShadowCaster,
    TextureSlot,
    Transform,
    Transforms,
)
from engine.extract import shadow_jobs
from engine.lighting.quality import QUALITIES
from frame_helpers import next_draws, next_picture
from scene_helpers import (
    component_of,
    spawn_camera,
    spawn_floor,
    spawn_light,
    spawn_mesh,
    spawn_sun,
)

_HOLES = Image.fromarray(np.random.default_rng(0).integers(0, 256, (4, 4, 4), np.uint8))


class RestlessWorld:
    """Makes the same changes for the same seed. Each `change_...` method is one kind."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.camera = component_of(spawn_camera((0, 6, 10), (0, 0, 0)))
        spawn_floor(60)
        self.lights = [spawn_sun((1, -1.3, 0.4), intensity=0.3)]
        self.things, self.kinds_left = [], []
        for _ in range(3):
            self.change_add_light()
        for _ in range(10):
            self.change_add_thing()

    def change(self):
        if not self.kinds_left:  # each kind comes once in a round, so that none is missed
            self.kinds_left = [name for name in dir(self) if name.startswith("change_")]
            self.rng.shuffle(self.kinds_left)
        chosen = self.kinds_left.pop()
        self.things = [entity for entity in self.things if esper.entity_exists(entity)]
        if not self.things:
            self.change_add_thing()
        getattr(self, chosen)()
        return chosen

    def pick(self, options):
        return options[self.rng.integers(len(options))]

    def place(self, low=0.3, high=2):
        return self.rng.uniform((-5, low, -5), (5, high, 5)).tolist()

    def toggle(self, entity, kind):
        if esper.has_component(entity, kind):
            esper.remove_component(entity, kind)
        else:
            esper.add_component(entity, kind())

    def change_add_thing(self):
        self.things.append(spawn_mesh(self.place(), color_map=_HOLES))

    def change_add_light(self):
        fields = {"intensity": 0.25, "range": 9, "inner_angle": 25, "outer_angle": 35}
        kind = self.pick(["spot", "spot", "point"])
        self.lights.append(spawn_light(kind, self.place(3, 5), self.place(0, 0), **fields))

    def change_delete(self):
        esper.delete_entity(self.pick(self.things), immediate=self.pick([True, False]))

    def change_move(self):
        component_of(self.pick(self.things)).position = self.place()

    def change_move_many(self):
        Transforms(self.things[::2]).positions += self.rng.normal(0, 0.3, 3)

    def change_turn_and_scale(self):
        transform = component_of(self.pick(self.things))
        transform.rotation, transform.scale = self.rng.normal(size=4), self.pick([0, -1, 0.6, 1.5])

    def change_parent(self):
        index = self.rng.integers(len(self.things))
        component_of(self.things[index]).parent = self.pick([None, *self.things[:index]])

    def change_whole_transform(self):
        esper.add_component(self.pick(self.things), Transform(self.place()))

    def change_mesh(self):
        esper.add_component(self.pick(self.things), MeshRef(self.pick(["sphere", "cone", "plane"])))

    def change_having_a_mesh(self):
        self.toggle(self.pick(self.things), MeshRef)

    def change_visible(self):
        if mesh := esper.try_component(self.pick(self.things), MeshRef):
            mesh.visible = not mesh.visible

    def change_casting(self):
        self.toggle(self.pick(self.things + self.lights), ShadowCaster)

    def change_mask(self):
        material = component_of(self.pick(self.things), Material)
        material.alpha_mode, material.alpha_cutoff = (
            self.pick(["mask", "opaque"]),
            self.rng.random(),
        )

    def change_light_pose(self):
        transform = component_of(self.pick(self.lights))
        transform.position = self.place(3, 5)
        transform.look_at(self.place(0, 0))

    def change_light_field(self):
        fields = [("enabled", False), ("enabled", True), ("range", 5), ("range", None)]
        fields += [("outer_angle", 70), ("outer_angle", 30), ("kind", "point"), ("kind", "spot")]
        setattr(component_of(self.pick(self.lights[1:]), LightComponent), *self.pick(fields))

    def change_camera(self):
        self.camera.position = self.place(2, 7)
        self.camera.look_at(self.place(0, 0))

    def change_nothing(self):
        pass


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


def test_a_mover_among_many_casters_redraws_only_its_neighbours(open_app, monkeypatch):
    halved = replace(QUALITIES["low"], atlas=2048, cascade=512, spot=512, cube_face=256)
    monkeypatch.setitem(QUALITIES, "low", halved)

    def film(cache):
        with open_app((160, 90), quality="low", shadow_cache=cache) as app:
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
    quartered = replace(QUALITIES["low"], atlas=1024, cascade=256, spot=256, cube_face=128)
    monkeypatch.setitem(QUALITIES, "low", quartered)
    monkeypatch.setattr(shadow_jobs, "_FEW_CASTERS", few_casters)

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
