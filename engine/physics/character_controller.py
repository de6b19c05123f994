"""A Character's state from step to step: falling, jumping, crouching, pushing and being carried."""

import math
from collections.abc import Callable

import numpy as np
from pyglm import glm

from engine.components import Camera, Character, FirstPerson, MeshRef, Transform
from engine.components.record import row_of, table_of
from engine.components.transform import position_towards
from engine.core.saved_state import EntityRef
from engine.maths.glm_helpers import UP
from engine.physics import STEP
from engine.physics.capsule_mover import GAP, LEVEL, CapsuleMover, Ground, MoveResult, capsule
from engine.physics.riding import Ride
from engine.physics.shapes import UPRIGHT, Pose, Shape
from engine.physics.solver import Contact, Handle, Solid, Solver
from engine.physics.state import CharacterState, GroundState, lies_between, to_triple
from engine.physics.transforms import set_world_rotation, world_rotation
from engine.resources.mesh import Mesh, bounding_box
from engine.resources.resource import resource_numbered
from engine.world.scene import Scene

_CROUCHED = 0.6  # of its height
_BROW = 0.1  # metres from the eyes to the top of the head
_EASING = 1 - math.exp(-14 * STEP)  # of the eyes, over a stair or into a crouch


class CharacterController:
    def __init__(self, scene: Scene, solver: Solver, slot: int) -> None:
        self._scene, self._solver, self._slot = scene, solver, slot
        self.entity = int(scene.entities[slot])
        self.touching: set[int] = set()
        self.crossed: set[int] = set()  # the triggers that lay along its last step
        self._shown = self._before = self._after = self._feet = glm.dvec3(math.nan)
        self.handle = solver.add(Pose(glm.dvec3(), UPRIGHT))  # what others run into
        solver.tune(self.handle, "character")
        self._capsule, self._is_crouched = Shape("capsule"), False
        self._rise = 0.0  # of its Transform above its feet
        self._ride = Ride(solver, self.handle)
        self._drift = glm.dvec3()  # in the air: the level velocity of the ground that it left
        self._crushing: dict[Handle, int] = {}
        self._turn = self._unshown_turn = 0.0  # radians about Y; the first is the last step's

    def take_in(self, carried: Handle) -> None:
        """Follow what the game changed. `carried` is the body of the Colliders under it."""
        scene, slot = self._scene, self._slot
        character, transform = scene.component(slot, Character), scene.component(slot, Transform)
        assert character is not None
        assert transform is not None
        self._character, self._transform, self._own = character, transform, (self.handle, carried)
        self._is_camera = bool(scene.rows(Camera)[slot])
        self._flies = bool((player := scene.component(slot, FirstPerson)) and player.fly)
        place = glm.dvec3(*scene.matrices[slot, :, 3].tolist())
        if not glm.distance(place, self._shown) < 1e-7:
            self._put(place)

    def step(self, gravity: float) -> bool:
        """Take a step, and say whether it will move again if nothing else does."""
        self._before, self._turn, feet, character = self._after, 0, self._feet, self._character
        if self._flies:
            self._ride.stand_on(None, 0)
            self._feel(feet)
            return False
        stays_down = self._is_crouched and not self._footing(crouched=False).fits(feet)
        self._is_crouched = character.crouch or stays_down
        walk = glm.dvec3(*character.walk) * LEVEL
        stride = self._move(self._footing(self._is_crouched), walk, gravity)
        for wall in {wall.body: wall for wall in stride.walls}.values():
            self._push(wall, walk)
        self._fit_capsule()
        self._solver.steer(self.handle, Pose(self._feet, UPRIGHT))
        self._feel(feet)
        has_moved = self._after != self._before or bool(self._turn)
        return any(walk) or has_moved or character.crouch != self._is_crouched

    def show(self, share: float) -> None:
        place, transform = self._before + (self._after - self._before) * share, self._transform
        if place != self._shown:
            self._shown = place
            transform.position = position_towards(transform, place)
        if abs(turn := self._unshown_turn - self._turn * (1 - share)) > 1e-9:
            self._unshown_turn -= turn
            set_world_rotation(transform, glm.angleAxis(turn, UP) * world_rotation(transform))

    def remove(self) -> None:
        self._ride.stand_on(None, 0)
        self._solver.remove(self.handle)

    def snapshot(self, alive: set[int]) -> CharacterState:
        """Return its state. Of the entities that it touches, only those `alive` are named."""
        state = CharacterState(
            EntityRef(self.entity),
            feet=to_triple(self._feet),
            steps=(to_triple(self._before), to_triple(self._after)),
            rise=self._rise,
            crouched=self._is_crouched,
            drift=to_triple(self._drift),
            turns=(self._turn, self._unshown_turn),
            touching=[EntityRef(it) for it in sorted(self.touching & alive)],
            crushed_by=[EntityRef(it) for it in self._crushing.values() if it in alive],
        )
        if (ground := self._ride.ground) and ground.entity in alive:
            normal, point, load = to_triple(ground.normal), to_triple(ground.point), self._ride.load
            load_at = None if load is None else to_triple(load)
            state.ground = GroundState(EntityRef(ground.entity), normal, point, load_at)
        return state

    def restore(self, state: CharacterState, body_with: Callable[[int], Handle | None]) -> None:
        """Take up a saved state. `body_with` finds the body that has an entity's Collider."""
        self.touching = {it.entity for it in state.touching}
        if not lies_between(self._shown, *state.steps):
            return
        self._feet, self._drift = glm.dvec3(*state.feet), glm.dvec3(*state.drift)
        self._before, self._after = (glm.dvec3(*it) for it in state.steps)
        self._rise, self._is_crouched = state.rise, state.crouched
        self._turn, self._unshown_turn = state.turns
        crushers = (it.entity for it in state.crushed_by)
        self._crushing = {body: it for it in crushers if (body := body_with(it))}
        if (saved := state.ground) and (ground_body := body_with(saved.entity.entity)):
            normal, point = glm.dvec3(*saved.normal), glm.dvec3(*saved.point)
            ground = Ground(saved.entity.entity, ground_body, normal, point)
            load = glm.dvec3(*saved.load) if saved.load else None
            self._ride.stand_on(ground, self._character.mass, load)
        self._fit_capsule()
        # Its capsule follows a step behind.
        self._solver.put(self.handle, Pose(self._feet - (self._after - self._before), UPRIGHT))
        self._solver.steer(self.handle, Pose(self._feet, UPRIGHT))

    def _move(self, footing: CapsuleMover, walk: glm.dvec3, gravity: float) -> MoveResult:
        character, ride = self._character, self._ride
        start, inherited = self._be_carried(footing), ride.velocity_at(self._feet)
        was_grounded, climb = character.grounded, character.velocity[1]
        if was_grounded and character.jump:
            climb = math.sqrt(2 * max(-gravity, 0) * character.jump_height)
            ride.press(climb)
        clinging = was_grounded and climb <= 0
        if ride.ground and climb > 0:  # running uphill, it rises already
            climb += ride.ground.rise(footing.slide(start, walk * STEP)[0] - start) / STEP
        way = (walk + UP * (climb + gravity * STEP / 2)) * STEP
        stride = footing.stride(
            footing.freed(start, self._crushing), way, ride.body, clinging=clinging
        )
        moved, ground = stride.feet - start, stride.ground
        climb, fall = climb + inherited.y + gravity * STEP, 0.0
        if ground and not clinging:  # it lands if it rises no faster than the ground does
            lift = self._solver.velocity_at(ground.body, stride.feet).y
            fall = lift - inherited.y - way.y / STEP
            ground = ground if fall * STEP + ground.rise(moved) >= 0 else None
        if ground or ride.ground:
            self._drift = glm.dvec3() if ground else inherited * LEVEL
        ride.stand_on(ground, character.mass)
        ride.press(fall)

        self._feet = stride.feet
        self._ease(stair=moved.y if stride.ground and (clinging or moved.y > 0) else 0)
        # Not through the fields, or the next frame would take it for the game's doing.
        columns, row = table_of(Character).columns, row_of(character)
        climb = 0 if ground or stride.is_stopped else climb
        columns["velocity"][row] = moved.x / STEP, climb, moved.z / STEP
        columns["grounded"][row], columns["jump"][row] = ground is not None, False
        return stride

    def _be_carried(self, footing: CapsuleMover) -> glm.dvec3:
        """Move and turn with the ground, or drift on from it. Returns where the feet then are."""
        way, self._turn = self._ride.carry(self._feet)
        self._unshown_turn += self._turn
        feet, walls = footing.carry(self._feet, way + self._drift * STEP, self._ride.body)
        for normal in (wall.normal * LEVEL for wall in walls):
            self._drift = self._drift - normal * min(glm.dot(self._drift, normal), 0)
        return feet

    def _feel(self, feet_before: glm.dvec3) -> None:
        """Find what it touches, and the triggers that it passed on the way."""
        queries, radius, ground = self._solver.queries, self._character.radius, self._ride.ground
        reach = capsule(0, self._height(self._is_crouched) + 3 * GAP, radius + 3 * GAP)
        way, is_other = self._feet - feet_before, self._footing(self._is_crouched).is_other
        self.touching = queries.overlapping(
            reach, self._feet, is_other, solids=not self._flies, triggers=True
        )
        self.touching |= {ground.entity} if ground else set()
        is_fast = glm.length(way) > radius
        self.crossed = (
            queries.triggers_along(reach, feet_before, way, is_other) if is_fast else set()
        )

    def _push(self, wall: Contact, walk: glm.dvec3) -> None:
        """Push a dynamic body through its centre of mass, so that it slides and does not tip."""
        if wall.body.kind == "dynamic" and wall.body is not self._ride.body:
            into = -wall.normal * LEVEL
            gain = glm.dot(walk - self._solver.motion(wall.body)[0], into)
            if gain > 0:
                impulse = into * min(wall.body.mass * gain, self._character.strength * STEP)
                self._solver.push(wall.body, impulse, None)

    def _put(self, place: glm.dvec3) -> None:
        """Teleport it, and stand it on the ground if its feet would be in that."""
        rise = self._natural_rise(crouched=False)
        feet = place - UP * rise
        start = feet + UP * max(rise, self._character.step_height)
        ground = self._solver.queries.ray(start, -UP, start.y - feet.y, own=self._own)
        if ground and not self._flies:
            feet.y = start.y - ground.distance
        self._feet, self._rise, self._drift = feet, place.y - feet.y, glm.dvec3()
        self._shown = self._before = self._after = place
        self._ride.stand_on(None, 0)
        self._solver.put(self.handle, Pose(feet, UPRIGHT))
        is_low = not self._footing(crouched=False).fits(feet)
        self._is_crouched = is_low and self._footing(crouched=True).fits(feet)
        self._fit_capsule()

    def _fit_capsule(self) -> None:
        """Shape what others run into. Nothing can move that, so it keeps off a dynamic ground."""
        crouched, ground = self._is_crouched, self._ride.body
        bottom = self._footing(crouched).leg if ground and ground.kind == "dynamic" else GAP
        shape = capsule(bottom, self._height(crouched), self._character.radius)
        if shape != self._capsule:
            self._capsule = shape
            self._solver.shape(self.handle, [Solid(self.entity, shape, friction=0)])
            # At once: if it dropped off a ball as it grew, it would shoot that away.
            self._solver.put(self.handle, Pose(self._feet, UPRIGHT))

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
        serial = int(table_of(MeshRef).columns["mesh"][scene.rows(MeshRef)[slot]])
        if not scene.rows(MeshRef)[slot] or serial < 0:
            return 0
        box, upward = bounding_box(resource_numbered(Mesh, serial)), scene.matrices[slot, 1, :3]
        return float(np.abs(upward) @ box[3:] - upward @ box[:3])

    def _height(self, crouched: bool) -> float:
        return self._character.height * (_CROUCHED if crouched else 1)

    def _footing(self, crouched: bool) -> CapsuleMover:
        it, height = self._character, self._height(crouched)
        return CapsuleMover(
            self._solver.queries, self._own, height, it.radius, it.step_height, it.slope
        )
