"""A Character's state from step to step: falling, jumping, crouching, pushing and being carried."""

import math

import numpy as np
from pyglm import glm

from engine.components import Camera, Character, FirstPerson, MeshRef, Transform
from engine.components.transform import position_towards
from engine.physics import STEP
from engine.physics.footing import GAP, LEVEL, Footing, capsule
from engine.physics.shapes import UPRIGHT, Pose, Shape
from engine.physics.solver import Contact, Handle, Solid, Solver
from engine.poses import UP
from engine.resources.mesh import Mesh, bounding_box
from engine.world.scene import Scene

_CROUCHED = 0.6  # of its height
_BROW = 0.1  # metres from the eyes to the top of the head
_EASING = 1 - math.exp(-14 * STEP)  # of the eyes, over a stair or into a crouch
_FASTEST_FALL = 55  # metres a second


class Walker:
    def __init__(self, scene: Scene, solver: Solver, slot: int) -> None:
        self._scene, self._solver, self._slot = scene, solver, slot
        self.entity = int(scene.entities[slot])
        self.touching: set[int] = set()
        self._shown = self._before = self._after = self._feet = glm.dvec3(math.nan)
        self._handle = solver.add(Pose(glm.dvec3(), UPRIGHT))  # what others run into
        solver.tune(self._handle, "kinematic")
        self._capsule, self._is_crouched = Shape("capsule"), False
        self._rise = 0.0  # of its Transform above its feet
        self._vehicle: tuple[Handle, Pose] | None = None

    def take_in(self, carried: Handle) -> None:
        """Follow what the game changed. `carried` is the body of the Colliders under it."""
        scene, slot = self._scene, self._slot
        character, transform = scene.component(slot, Character), scene.component(slot, Transform)
        assert character is not None
        assert transform is not None
        self._character, self._transform, self._own = character, transform, (self._handle, carried)
        self._is_camera = bool(scene.rows(Camera)[slot])
        self._flies = bool((player := scene.component(slot, FirstPerson)) and player.fly)
        place = glm.dvec3(*scene.matrices[slot, :, 3].tolist())
        if not glm.distance(place, self._shown) < 1e-7:
            self._put(place)

    def step(self, gravity: float) -> bool:
        """Says whether it will move again if nothing else does."""
        self._before, character = self._after, self._character
        if self._flies:
            return False
        stays_down = self._is_crouched and not self._footing(crouched=False).fits(self._feet)
        self._take_stance(crouched=character.crouch or stays_down)
        was_grounded, climb = character.grounded, character.velocity[1]
        if was_grounded and character.jump:
            climb = math.sqrt(2 * max(-gravity, 0) * character.jump_height)
        walk, start = glm.dvec3(*character.walk) * LEVEL, self._carried()
        way = (walk + UP * (climb + gravity * STEP / 2)) * STEP
        clinging = was_grounded and climb <= 0
        stride = self._footing(self._is_crouched).stride(start, way, clinging=clinging)
        ground = stride.ground if way.y <= 0 else None
        climb = 0 if ground or stride.bumped else max(climb + gravity * STEP, -_FASTEST_FALL)
        for wall in {wall.body: wall for wall in stride.walls}.values():
            self._push(wall, walk)

        moved, self._feet = stride.feet - start, stride.feet
        self._vehicle = ground and (ground.body, self._solver.pose(ground.body))
        self._solver.steer(self._handle, Pose(self._feet, UPRIGHT))
        self._ease(stair=moved.y if stride.ground and (clinging or moved.y > 0) else 0)
        # Not through the fields, or the next frame would take it for the game's doing.
        columns, row = Character._table.columns, character._row
        columns["velocity"][row] = moved.x / STEP, climb, moved.z / STEP
        columns["grounded"][row], columns["jump"][row] = ground is not None, False
        reach = capsule(0, self._height(self._is_crouched) + 3 * GAP, character.radius + 3 * GAP)
        self.touching = self._solver.overlapping(reach, self._feet, self._own, triggers=True)
        self.touching |= {ground.entity} if ground else set()
        return any(walk) or self._after != self._before or character.crouch != self._is_crouched

    def show(self, share: float) -> None:
        place = self._before + (self._after - self._before) * share
        if place != self._shown:
            self._shown = place
            self._transform.position = position_towards(self._transform, place)

    def remove(self) -> None:
        self._solver.remove(self._handle)

    def _carried(self) -> glm.dvec3:
        """Its feet, moved as what it stands on has moved."""
        if self._vehicle and self._solver.has(self._vehicle[0]):
            then, now = self._vehicle[1], self._solver.pose(self._vehicle[0])
            if now != then and glm.distance(now.position, then.position) < 1:  # else it jumped
                turn = glm.normalize(now.rotation * glm.conjugate(then.rotation))
                return now.position + glm.dvec3(turn * (self._feet - then.position))
        return self._feet

    def _push(self, wall: Contact, walk: glm.dvec3) -> None:
        """Through its centre of mass, so that a crate slides and does not tip."""
        if mass := self._solver.mass(wall.body):
            into = -wall.normal * LEVEL
            gain = glm.dot(walk - glm.dvec3(*self._solver.motion(wall.body)[:3]), into)
            if gain > 0:
                impulse = into * min(mass * gain, self._character.strength * STEP)
                self._solver.push(wall.body, impulse, None)

    def _put(self, place: glm.dvec3) -> None:
        """Stand it on the ground, if that is where its feet would be in it."""
        rise = self._natural_rise(crouched=False)
        feet = place - UP * rise
        start = feet + UP * max(rise, self._character.step_height)
        ground = self._solver.ray(start, -UP, start.y - feet.y, own=self._own)
        if ground and not self._flies:
            feet.y = start.y - ground.distance
        self._feet, self._rise, self._vehicle = feet, place.y - feet.y, None
        self._shown = self._before = self._after = place
        self._solver.put(self._handle, Pose(feet, UPRIGHT))
        is_low = not self._footing(crouched=False).fits(feet)
        self._take_stance(crouched=is_low and self._footing(crouched=True).fits(feet))

    def _take_stance(self, *, crouched: bool) -> None:
        self._is_crouched = crouched
        shape = capsule(GAP, self._height(crouched), self._character.radius)
        if shape != self._capsule:
            self._capsule = shape
            self._solver.shape(self._handle, [Solid(self.entity, shape, friction=0)])

    def _ease(self, stair: float) -> None:
        natural, gap = self._natural_rise(self._is_crouched), 0.0
        if self._is_camera:
            gap, most = self._rise - natural, 2 * self._character.step_height
            gap = min(max(gap - stair, min(gap, -most)), max(gap, most)) * (1 - _EASING)
        self._rise = natural + (gap if abs(gap) > 1e-4 else 0)
        self._after = self._feet + UP * self._rise

    def _natural_rise(self, crouched: bool) -> float:
        if self._is_camera:
            return self._height(crouched) - _BROW
        scene, slot = self._scene, self._slot
        serial = int(MeshRef._table.columns["mesh"][scene.rows(MeshRef)[slot]])
        if not scene.rows(MeshRef)[slot] or serial < 0:
            return 0
        box, upward = bounding_box(Mesh._numbered(serial)), scene.matrices[slot, 1, :3]
        return float(np.abs(upward) @ box[3:] - upward @ box[:3])

    def _height(self, crouched: bool) -> float:
        return self._character.height * (_CROUCHED if crouched else 1)

    def _footing(self, crouched: bool) -> Footing:
        it, height = self._character, self._height(crouched)
        return Footing(self._solver, self._own, height, it.radius, it.step_height, it.slope)
