"""Moves entities, or the Characters that they belong to, by their root motion."""

from typing import NamedTuple

import numpy as np
from pyglm import glm

from engine.components import Character, Transform
from engine.components.record import row_of, table_of
from engine.components.stride import add_stride, end_stride, plan_stride
from engine.components.transform import world_pose
from engine.maths.arrays import Floats, Ints
from engine.maths.glm_helpers import UP
from engine.world.animation.root_motion import moved_by
from engine.world.scene import Scene

Motions = tuple[Ints, Floats]  # slots, and the x, z and turn of each one's root motion


class _Walk(NamedTuple):
    character: Character
    body: Transform
    way: glm.dvec3  # in the world
    turn: float


class Movers:
    """Applies each frame's root motion. `driven` has the Characters that it walks, by entity."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self.driven: dict[int, Character] = {}

    def move(self, motions: list[Motions], *, has_physics: bool) -> None:
        """Apply each batch's slots and motions, and let go of the Characters that are in none."""
        walks, others = self._share_out(motions) if has_physics else ([], motions)
        for walk in walks:
            add_stride(walk.character, walk.way.x, walk.way.z)
            if walk.turn:
                own = table_of(Transform).columns["rotation"][row_of(walk.body)].tolist()
                walk.body.rotation = tuple(glm.dquat(*own) * glm.angleAxis(walk.turn, UP))
        for slots, motion in others:
            if (is_moved := motion.any(axis=1)).any():
                self._shift(self._scene.rows(Transform)[slots[is_moved]], motion[is_moved])

    def plan(self, foreseen: list[Motions], seconds: float) -> None:
        """Have the Characters walk these motions in the physics steps of the next `seconds`."""
        for walk in self._share_out(foreseen)[0]:
            plan_stride(walk.character, walk.way.x, walk.way.z, seconds)

    def _share_out(self, motions: list[Motions]) -> tuple[list[_Walk], list[Motions]]:
        """Return what each Character is given, and the other motions. Update `driven`."""
        scene, walks, others = self._scene, dict[int, _Walk](), list[Motions]()
        for slots, motion in motions:
            walkers = np.full(len(slots), -1)
            if len(scene.slots_with(Character)):
                scene.propagate_transforms()
                walkers = scene.nearest(slots, Character)
            for at in np.flatnonzero(walkers >= 0).tolist():
                if (entity := int(scene.entities[walkers[at]])) not in walks:
                    walks[entity] = self._walk(walkers[at], slots[at], motion[at])
            others.append((slots[walkers < 0], motion[walkers < 0]))
        driven = {entity: it.character for entity, it in walks.items()}
        for entity, character in self.driven.items():
            if driven.get(entity) is not character:
                end_stride(character)
        self.driven = driven
        return list(walks.values()), others

    def _shift(self, rows: Ints, motion: Floats) -> None:
        table = table_of(Transform)
        now = table.take(rows)
        shift, rotations = moved_by(motion, now["rotation"], now["scale"])
        table.write("position", rows, now["position"] + shift)
        if (turns := motion[:, 2] != 0).any():
            lengths = np.linalg.norm(rotations[turns], axis=1, keepdims=True)
            table.write("rotation", rows[turns], rotations[turns] / lengths)

    def _walk(self, walker: int, model: int, motion: Floats) -> _Walk:
        scene, (x, z, turn) = self._scene, motion.tolist()
        character, body = scene.component(walker, Character), scene.component(walker, Transform)
        assert character is not None
        assert body is not None
        linear, _ = world_pose(scene.component(model, Transform))
        turn *= 1 if glm.determinant(linear) > 0 else -1
        return _Walk(character, body, glm.dvec3(linear * glm.dvec3(x, 0, z)), turn)
