"""Moves entities, or the Characters that they belong to, by their root motion."""

import numpy as np
from pyglm import glm

from engine.components import Character, Transform
from engine.components.record import table_of
from engine.components.stride import add_stride, end_stride
from engine.components.transform import world_pose
from engine.maths.arrays import Floats, Ints
from engine.maths.glm_helpers import UP
from engine.world.animation.root_motion import moved_by
from engine.world.scene import Scene


class Movers:
    """Applies each frame's root motion. `driven` has the Characters that it walks, by entity."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self.driven: dict[int, Character] = {}

    def move(self, motions: list[tuple[Ints, Floats]], dt: float, *, has_physics: bool) -> None:
        """Apply each batch's slots and motions, and let go of the Characters that are in none."""
        scene, driven = self._scene, dict[int, Character]()
        for slots, motion in motions:
            walkers = np.full(len(slots), -1)
            if has_physics and len(scene.slots_with(Character)):
                scene.propagate_transforms()
                walkers = scene.nearest(slots, Character)
            for at in np.flatnonzero(walkers >= 0).tolist():
                if (entity := int(scene.entities[walkers[at]])) not in driven:
                    driven[entity] = self._walk(walkers[at], slots[at], motion[at], dt)
            if (is_free := (walkers < 0) & motion.any(axis=1)).any():
                self._shift(scene.rows(Transform)[slots[is_free]], motion[is_free])
        for entity, character in self.driven.items():
            if driven.get(entity) is not character:
                end_stride(character)
        self.driven = driven

    def _shift(self, rows: Ints, motion: Floats) -> None:
        table = table_of(Transform)
        now = table.take(rows)
        shift, rotations = moved_by(motion, now["rotation"], now["scale"])
        table.write("position", rows, now["position"] + shift)
        if (turns := motion[:, 2] != 0).any():
            lengths = np.linalg.norm(rotations[turns], axis=1, keepdims=True)
            table.write("rotation", rows[turns], rotations[turns] / lengths)

    def _walk(self, walker: int, model: int, motion: Floats, dt: float) -> Character:
        scene, (x, z, turn) = self._scene, motion.tolist()
        character, body = scene.component(walker, Character), scene.component(walker, Transform)
        assert character is not None
        assert body is not None
        linear, _ = world_pose(scene.component(model, Transform))
        way = linear * glm.dvec3(x, 0, z)
        add_stride(character, way.x, way.z, dt)
        if turn:
            own = table_of(Transform).columns["rotation"][scene.rows(Transform)[walker]].tolist()
            turn *= 1 if glm.determinant(linear) > 0 else -1
            body.rotation = tuple(glm.dquat(*own) * glm.angleAxis(turn, UP))
        return character
