"""Worlds that change at random, for tests of what the engine keeps from frame to frame."""

import esper
import numpy as np
from PIL import Image

from engine import (
    Animator,
    Camera,
    LightComponent,
    Material,
    MeshRef,
    ShadowCaster,
    Transform,
    Transforms,
)
from scene_helpers import (
    component_of,
    looking_at,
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
        self.camera_entity = spawn_camera((0, 6, 10), (0, 0, 0))
        self.camera = component_of(self.camera_entity)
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


class DriftingWorld(RestlessWorld):
    """Also has things that move a little in every frame, glass, a skinned model and more cameras.

    Those are what let the engine keep its layouts and lists.
    """

    def __init__(self, seed, settings, model, crowd=0):
        super().__init__(seed)
        self.settings, self.drifts, self.second_camera = settings, {}, None
        self.crowd = [spawn_mesh(self.place(0.1, 0.3), 0.2) for _ in range(crowd)]
        self.animator = Animator("walk", speed=0)
        self.things += [spawn_mesh(self.place(), opacity=0.5)]
        self.model, self.walker = model, esper.create_entity(Transform(self.place(0, 0)))
        self.walker_model = None

    def drift(self):
        for entity, step in self.drifts.items():
            if esper.entity_exists(entity):
                component_of(entity).position += step

    def change_add_light(self):
        super().change_add_light()
        # An automatic size is chosen with hysteresis, and so depends on the past.
        component_of(self.lights[-1], ShadowCaster).resolution = 128

    def change_casting(self):
        self.toggle(self.pick(self.things), ShadowCaster)

    def change_drifting_things(self):
        movers = self.pick(self.things), self.pick(self.things), self.walker
        self.drifts = {entity: self.rng.normal(0, 0.04, 3) for entity in movers}

    def change_drifting_camera(self):
        self.drifts[self.camera_entity] = self.rng.normal(0, self.pick([0.01, 0.3]), 3)

    def change_drifting_lamp(self):
        self.drifts = {self.pick(self.lights[1:]): self.rng.normal(0, 0.5, 3) * (1, 0, 1)}

    def change_to_rest(self):
        self.drifts, self.animator.speed = {}, 0

    def change_walking(self):
        self.animator.speed = 1 - self.animator.speed

    def change_having_a_skeleton(self):
        """With one, the engine never takes the meshes to be untouched."""
        if self.walker_model:
            self.walker_model = esper.delete_entity(self.walker_model)
        else:
            parts = Transform(parent=self.walker), MeshRef(self.model), self.animator
            self.walker_model = esper.create_entity(*parts, ShadowCaster())

    def change_material(self):
        material = component_of(self.pick(self.things), Material)
        material.color, material.opacity = self.rng.random(3), self.pick([0.5, 1])

    def change_light_parent(self):
        component_of(self.pick(self.lights[1:])).parent = self.pick([None, self.walker])

    def change_delete_light(self):
        if len(self.lights) > 3:
            esper.delete_entity(self.lights.pop(1))

    def change_lens(self):
        lens = component_of(self.camera_entity, Camera)
        lens.fov, lens.height = self.pick([40, 75]), self.pick([None, None, 12])

    def change_second_camera(self):
        if self.second_camera:
            self.second_camera = esper.delete_entity(self.second_camera)
        else:
            pose = looking_at(self.place(2, 7), self.place(0, 0))
            self.second_camera = esper.create_entity(pose, Camera(viewport=(0, 0, 0.4, 0.5)))

    def change_settings(self):
        self.settings.ambient = self.rng.uniform(0, 0.2, 3)
        self.settings.background = self.rng.random(3)

    def change_origin(self):
        self.drifts = {}
        self.camera.position += (self.pick([-300, 300]), 0, 0)
        self.kinds_left.append("change_camera")
