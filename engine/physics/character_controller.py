"""Steps one Character: it walks, falls, jumps, crouches, pushes bodies and rides platforms."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from pyglm import glm

from engine.components import Camera, Character, Collider, FirstPerson, MeshRef, Transform
from engine.components.record import Record, row_of, table_of
from engine.components.stride import stride_of, take_walk
from engine.components.transform import position_towards
from engine.core.saved_state import EntityRef
from engine.maths.glm_helpers import UP
from engine.physics import STEP
from engine.physics.capsule_mover import LEVEL, CapsuleMover, Ground, MoveResult
from engine.physics.layer_names import layers_of
from engine.physics.riding import GroundContact, GroundSnapshot
from engine.physics.shapes import UPRIGHT, Pose, Shape
from engine.physics.solver import (
    SOFTEST_IMPACT,
    Contact,
    Handle,
    Impact,
    Layers,
    Probe,
    Solid,
    Solver,
)
from engine.physics.state import CharacterState, GroundState, lies_between, to_triple
from engine.physics.transforms import set_world_rotation, world_rotation
from engine.resources.mesh import Mesh, bounding_box
from engine.resources.resource import resource_numbered
from engine.world.scene import Scene

_CROUCHED = 0.6  # of its height
_EYE_TO_TOP = 0.1  # metres from the eyes to the top of the head
_EASING = 1 - math.exp(-14 * STEP)  # of the eyes, over a stair or into a crouch
_BUILT_FROM: dict[type[Record], tuple[str, ...]] = {
    Character: ("height", "radius", "step_height", "slope", "layer", "ignores"),
    Collider: ("layer", "ignores"),
    FirstPerson: ("fly",),
    MeshRef: ("mesh",),
    Camera: (),
    Transform: (),
}

Build = tuple[float, ...]  # the rows of those components, and the values of those fields


class CharacterSnapshot(NamedTuple):
    """What a `CharacterState` leaves out. It names a body by its `Handle.row`."""

    entity: EntityRef
    shown: glm.dvec3
    capsule: tuple[tuple[float, ...], Pose]
    ground: GroundSnapshot | None
    touching: list[EntityRef]  # with those that are gone
    crushing: dict[int, EntityRef]


class CharacterController:
    """Keeps one Character's state from step to step. `CapsuleMover` does its collision tests."""

    def __init__(self, scene: Scene, solver: Solver, slot: int) -> None:
        self._scene, self._solver, self.slot = scene, solver, slot
        self.entity = int(scene.entities[slot])
        self.touching: set[int] = set()  # entities, like the next
        self.crossed: set[int] = set()  # the triggers that lay along its last step
        self.landing: Impact | None = None  # in its last step
        # Its Transform's position as last written, and before and after the last step.
        self._shown = self._before = self._after = self._feet = glm.dvec3(math.nan)
        self.handle = solver.add(Pose(glm.dvec3(), UPRIGHT))  # what others run into
        solver.configure(self.handle, "character")
        self._capsule, self._is_crouched = Shape("capsule"), False
        self._layers, self._carried = Layers(), self.handle
        self._build: Build = ()
        self._mesh_box: list[float] | None = None
        self._rise = 0.0  # of its Transform above its feet
        self._contact = GroundContact(solver, self.handle)
        self._drift = glm.dvec3()  # in the air: the level velocity of the ground that it left
        self._crushing: dict[Handle, int] = {}
        self._turn = self._unshown_turn = 0.0  # radians about Y; the first is the last step's

    @property
    def feet(self) -> glm.dvec3:
        return self._feet

    def sync(self, carried: Handle, build: Build, matrix: list[list[float]]) -> None:
        """Read what the game changed. `carried` is the body of the Colliders under it.

        `build` and `matrix` are from `builds_of`, and from the scene's matrices.
        """
        if build != self._build or carried is not self._carried:
            self._build, self._carried = build, carried
            self.handle.partner, carried.partner = carried, self.handle
            self._read_components()
        (*_, x), (right, up, back, y), (*_, z) = matrix
        if (box := self._mesh_box) is not None:
            self._mesh_rise = abs(right) * box[3] + abs(up) * box[4] + abs(back) * box[5]
            self._mesh_rise -= right * box[0] + up * box[1] + back * box[2]
        if not glm.distance(place := glm.dvec3(x, y, z), self._shown) < 1e-7:
            self._teleport(place)

    def step(self, gravity: float) -> bool:
        """Advance by one fixed step, and return whether it will go on moving by itself."""
        self._before, self._turn, feet, character = self._after, 0, self._feet, self._character
        self.landing = None
        if self._probe.is_outdated:
            self._make_movers()
        if self._flies:
            self._contact.stand_on(None, 0)
            self._find_touches(feet)
            return False
        crouch, stays_down = character.crouch, self._is_crouched and not self._movers[0].fits(feet)
        self._is_crouched = crouch or stays_down
        mover, (x, _, z) = self._movers[self._is_crouched], _walk_of(character)
        walk = glm.dvec3(x, 0, z)
        if not (is_in_the_open := self._stroll(mover, walk)):
            result = self._move(mover, walk, gravity)
            for wall in {wall.body: wall for wall in result.walls}.values():
                self._push(wall, walk)
        self._fit_capsule()
        self._solver.steer(self.handle, Pose(self._feet, UPRIGHT))
        if not is_in_the_open:
            self._find_touches(feet)
        has_moved = self._after != self._before or bool(self._turn)
        return any(walk) or has_moved or crouch != self._is_crouched

    def write_transform(self, fraction: float) -> None:
        """Write its Transform as it was this fraction of the way through the last step."""
        place, transform = self._before + (self._after - self._before) * fraction, self._transform
        if place != self._shown:
            self._shown = place
            is_top = transform.parent is None
            transform.position = place if is_top else position_towards(transform, place)
        if abs(turn := self._unshown_turn - self._turn * (1 - fraction)) > 1e-9:
            self._unshown_turn -= turn
            set_world_rotation(transform, glm.angleAxis(turn, UP) * world_rotation(transform))

    def shown_capsule(self) -> Shape:
        """Return its capsule in world space, where its Transform now is."""
        pose = self._capsule.pose
        return self._capsule._replace(
            pose=Pose(self._shown - UP * self._rise + pose.position, UPRIGHT)
        )

    def remove(self) -> None:
        """Take its capsule out of the solver, and its weight off the ground."""
        self._contact.stand_on(None, 0)
        self._solver.remove(self.handle)

    def state(self, alive: set[int]) -> CharacterState:
        """Return its state. Of the entities that it touches, only those `alive` are named."""
        state = CharacterState(
            EntityRef(self.entity),
            feet=to_triple(self._feet),
            steps=(to_triple(self._before), to_triple(self._after)),
            rise=float(self._rise),
            crouched=self._is_crouched,
            drift=to_triple(self._drift),
            turns=(float(self._turn), float(self._unshown_turn)),
            touching=[EntityRef(it) for it in sorted(self.touching & alive)],
            crushed_by=[EntityRef(it) for it in self._crushing.values() if it in alive],
        )
        if (ground := self._contact.ground) and ground.entity in alive:
            normal, point = to_triple(ground.normal), to_triple(ground.point)
            load = self._contact.load
            load_at = None if load is None else to_triple(load)
            state.ground = GroundState(EntityRef(ground.entity), normal, point, load_at)
        return state

    def resume(self, state: CharacterState, body_with: Callable[[int], Handle | None]) -> None:
        """Apply a saved state. `body_with` finds the body that has an entity's Collider."""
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
            self._contact.stand_on(ground, self._character.mass, load)
        self._fit_capsule()
        # Its capsule follows a step behind.
        self._solver.put(self.handle, Pose(self._feet - (self._after - self._before), UPRIGHT))
        self._solver.steer(self.handle, Pose(self._feet, UPRIGHT))

    def snapshot(self) -> CharacterSnapshot:
        """Return the rest of what it holds, to go with its `state` and a snapshot of the solver."""
        return CharacterSnapshot(
            EntityRef(self.entity),
            self._shown,
            (self._capsule.sizes, self._capsule.pose),
            self._contact.snapshot(),
            [EntityRef(it) for it in sorted(self.touching)],
            {body.row: EntityRef(it) for body, it in self._crushing.items() if not body.is_removed},
        )

    def match(self, saved: CharacterSnapshot) -> bool:
        """Give it a snapshot's capsule, and return whether it is where the snapshot has it."""
        self._set_capsule(Shape("capsule", *saved.capsule))
        return glm.distance(self._shown, saved.shown) < 1e-7

    def restore(self, saved: CharacterSnapshot, bodies: Mapping[int, Handle]) -> None:
        """Apply a snapshot, after `resume`."""
        self._shown, self.touching = saved.shown, {it.entity for it in saved.touching}
        self._crushing = {bodies[row]: it.entity for row, it in saved.crushing.items()}
        self._contact.restore(saved.ground, bodies)
        self._make_movers()  # its body has another key now

    def _stroll(self, mover: CapsuleMover, walk: glm.dvec3) -> bool:
        """If it only walks in the open, stand in for `_move` and `_find_touches`, and say so."""
        columns, row, under = (
            table_of(Character).columns,
            row_of(self._character),
            self._contact.ground,
        )
        if not under or under.body.kind != "fixed" or self._crushing or under.normal.y < 0.999:
            return False
        if columns["jump"][row] or not columns["grounded"][row] or columns["velocity"][row, 1] > 0:
            return False
        if not (ground := mover.stroll(self._feet, walk * STEP)):
            return False
        self._contact.stand_on(ground, 0)
        self._feet, self.touching, self.crossed = ground.point, {ground.entity}, set()
        self._smooth_height(stair=0)
        columns["velocity"][row] = walk.x, 0, walk.z
        return True

    def _move(self, mover: CapsuleMover, walk: glm.dvec3, gravity: float) -> MoveResult:
        character, contact = self._character, self._contact
        columns, row = table_of(Character).columns, row_of(character)
        start, inherited = self._be_carried(mover), contact.velocity_at(self._feet)
        was_grounded, climb = character.grounded, columns["velocity"].item(row, 1)
        if was_grounded and character.jump:
            climb = math.sqrt(2 * max(-gravity, 0) * character.jump_height)
            contact.press(climb)
        snap_to_ground = was_grounded and climb <= 0
        if contact.ground and climb > 0:  # running uphill, it rises already
            climb += contact.ground.rise(mover.slide(start, walk * STEP)[0] - start) / STEP
        motion = (walk + UP * (climb + gravity * STEP / 2)) * STEP
        result = mover.move_and_slide(
            mover.depenetrate(start, self._crushing),
            motion,
            contact.body,
            snap_to_ground=snap_to_ground,
        )
        moved, ground = result.feet - start, result.ground
        climb, fall = climb + inherited.y + gravity * STEP, 0.0
        if ground and not snap_to_ground:  # it lands if it rises no faster than the ground does
            lift = self._solver.velocity_at(ground.body, result.feet).y
            fall = lift - inherited.y - motion.y / STEP
            ground = ground if fall * STEP + ground.rise(moved) >= 0 else None
        if ground and not contact.ground and fall > SOFTEST_IMPACT:
            self.landing = Impact(self.entity, ground.entity, fall, ground.point)
        if ground or contact.ground:
            self._drift = glm.dvec3() if ground else inherited * LEVEL
        contact.stand_on(ground, character.mass)
        contact.press(fall)

        self._feet = result.feet
        self._smooth_height(
            stair=moved.y if result.ground and (snap_to_ground or moved.y > 0) else 0
        )
        # Not through the fields, or the next frame would take it for the game's doing.
        climb = 0 if ground or result.is_stopped else climb
        columns["velocity"][row] = moved.x / STEP, climb, moved.z / STEP
        columns["grounded"][row], columns["jump"][row] = ground is not None, False
        return result

    def _be_carried(self, mover: CapsuleMover) -> glm.dvec3:
        """Move and turn with the ground, or drift on from it. Return where the feet then are."""
        if (body := self._contact.body) and body.kind == "fixed":
            return self._feet
        motion, self._turn = self._contact.carry(self._feet)
        self._unshown_turn += self._turn
        feet, walls = mover.carry(self._feet, motion + self._drift * STEP, self._contact.body)
        for normal in (wall.normal * LEVEL for wall in walls):
            self._drift = self._drift - normal * min(glm.dot(self._drift, normal), 0)
        return feet

    def _find_touches(self, feet_before: glm.dvec3) -> None:
        """Find what it touches, and the triggers that it passed on the way."""
        self.touching, self.crossed = self._movers[self._is_crouched].touches(
            feet_before, self._feet, solids=not self._flies
        )
        if ground := self._contact.ground:
            self.touching.add(ground.entity)

    def _push(self, wall: Contact, walk: glm.dvec3) -> None:
        """Push a dynamic body through its centre of mass, so that it slides and does not tip."""
        if wall.body.kind == "dynamic" and wall.body is not self._contact.body:
            into = -wall.normal * LEVEL
            if wall.body.joints:
                self._push_jointed(wall.body, into, walk)
                return
            gain = glm.dot(walk - self._solver.motion(wall.body)[0], into)
            if gain > 0:
                impulse = into * min(wall.body.mass * gain, self._character.strength * STEP)
                self._solver.push(wall.body, impulse, None)

    def _push_jointed(self, body: Handle, into: glm.dvec3, walk: glm.dvec3) -> None:
        """Push a body where it is touched, so that a door or a turnstile turns."""
        center, radius = self._solver.bounding_sphere(body)
        point, height = (
            self._feet + into * self._character.radius,
            self._movers[self._is_crouched].height,
        )
        point.y = min(max(center.y, point.y), point.y + height)
        gain = glm.dot(walk - self._solver.velocity_at(body, point), into)
        if gain > 0:
            mass = body.mass / (1 + 3 * glm.length2(glm.cross(point - center, into)) / radius**2)
            self._solver.push(body, into * min(mass * gain, self._character.strength * STEP), point)

    def _teleport(self, place: glm.dvec3) -> None:
        """Teleport it, and stand it on the ground if its feet would be in that."""
        rise = self._resting_rise(crouched=False)
        feet = place - UP * rise
        start = feet + UP * max(rise, self._character.step_height)
        ground = self._probe.ray(start, -UP, start.y - feet.y)
        if ground and not self._flies:
            feet.y = start.y - ground.distance
        self._feet, self._rise, self._drift = feet, place.y - feet.y, glm.dvec3()
        self._shown = self._before = self._after = place
        self._contact.stand_on(None, 0)
        self._solver.put(self.handle, Pose(feet, UPRIGHT))
        is_low = not self._movers[0].fits(feet)
        self._is_crouched = is_low and self._movers[1].fits(feet)
        self._fit_capsule()

    def _fit_capsule(self) -> None:
        """Fit the collider that other bodies hit. Being immovable, it clears a dynamic ground."""
        mover, ground = self._movers[self._is_crouched], self._contact.body
        self._set_capsule(
            mover.raised_solid if ground and ground.kind == "dynamic" else mover.solid
        )

    def _set_capsule(self, shape: Shape) -> None:
        if shape is not self._capsule and shape != self._capsule:
            self._capsule = shape
            self._shape()

    def _shape(self) -> None:
        solid = Solid(self.entity, self._capsule, friction=0, layers=self._layers)
        self._solver.shape(self.handle, [solid])
        self._solver.joints.hook(self.handle)
        # At once: if it dropped off a ball as it grew, it would shoot that away.
        self._solver.put(self.handle, Pose(self._feet, UPRIGHT))

    def _smooth_height(self, stair: float) -> None:
        """Place the Transform above the feet. A camera eases up a `stair` and into a crouch."""
        resting, gap = self._resting_rise(self._is_crouched), 0.0
        if self._is_camera:
            gap, most = self._rise - resting, 2 * self._character.step_height
            gap = min(max(gap - stair, min(gap, -most)), max(gap, most)) * (1 - _EASING)
        self._rise = resting + (gap if abs(gap) > 1e-4 else 0)
        self._after = self._feet + UP * self._rise

    def _resting_rise(self, crouched: bool) -> float:
        """Return the Transform's height above the feet: a camera's eyes, or a mesh's origin."""
        return self._movers[crouched].height - _EYE_TO_TOP if self._is_camera else self._mesh_rise

    def _read_components(self) -> None:
        scene, slot = self._scene, self.slot
        character, transform = scene.component(slot, Character), scene.component(slot, Transform)
        assert character is not None
        assert transform is not None
        self._character, self._transform = character, transform
        self._is_camera = bool(scene.rows(Camera)[slot])
        self._flies = bool((player := scene.component(slot, FirstPerson)) and player.fly)
        serial = int(table_of(MeshRef).columns["mesh"][scene.rows(MeshRef)[slot]])
        self._mesh_box, self._mesh_rise = None, 0.0
        if scene.rows(MeshRef)[slot] and serial >= 0:
            self._mesh_box = bounding_box(resource_numbered(Mesh, serial)).tolist()
        layers, self._layers = self._layers, layers_of(character, scene.component(slot, Collider))
        self._make_movers()
        if layers != self._layers and self._capsule.sizes:
            self._shape()

    def _make_movers(self) -> None:
        """Make the movers for standing and for crouching."""
        it = self._character
        self._probe = Probe(self._solver.queries, self.handle, self._carried, self._layers)
        self._movers = [
            CapsuleMover(self._probe, it.height * share, it.radius, it.step_height, it.slope)
            for share in (1, _CROUCHED)
        ]


def builds_of(scene: Scene, slots: list[int]) -> list[Build]:
    """Return, for the Character in each slot, what its controller is made from."""
    rows = {kind: scene.rows(kind)[slots] for kind in _BUILT_FROM}
    columns = [it.tolist() for it in rows.values()]
    for kind, names in _BUILT_FROM.items():
        columns += [table_of(kind).columns[name][rows[kind]].tolist() for name in names]
    return list(zip(*columns, strict=True))


def _walk_of(character: Character) -> Sequence[float]:
    if stride_of(character):
        return take_walk(character, STEP)
    walk: list[float] = table_of(Character).columns["walk"][row_of(character)].tolist()
    return walk
