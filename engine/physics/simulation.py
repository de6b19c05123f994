"""Connects one world's entities to the solver: it sends their changes, steps, and writes back."""

import collections
from typing import NamedTuple

import numpy as np
from pyglm import glm

from engine.components import (
    Character,
    Collider,
    FirstPerson,
    Joint,
    MeshRef,
    Morph,
    RigidBody,
    Transform,
    Transient,
)
from engine.components.fields import Triple
from engine.core.saved_state import EntityRef
from engine.maths.arrays import Floats, Ints
from engine.physics import STEP, ownership, packing
from engine.physics.bodies import Bodies
from engine.physics.body import oldest_first
from engine.physics.casts import Casts
from engine.physics.character_controller import CharacterController, CharacterSnapshot, builds_of
from engine.physics.joints import Joints, LinkSnapshot
from engine.physics.layer_names import LayerNames
from engine.physics.origin import FloatingOrigin
from engine.physics.outlines import Outlines
from engine.physics.saved_bodies import BodiesSnapshot, SavedBodies
from engine.physics.solver import Handle, Impact, Solver, SolverSnapshot
from engine.physics.state import PhysicsState, to_triple
from engine.world.scene import Scene

Pair = tuple[int, int]  # of entities, the older first

# A world with more is saved without the solver's own state: Rapier writes out every triangle.
MOST_TRIANGLES = 2_500_000

_BODY_COMPONENTS = (Collider, RigidBody, Character, FirstPerson, MeshRef, Morph)
_MOTION_FIELDS = ((RigidBody, "velocity"), (RigidBody, "spin"))
_ONE_HIT = 6  # steps within which a pair's next hit is part of the last, unless it is much harder
_SETTLING, _ECHO = 30, 0.05  # and steps within which it is, if it has this share of the speed


class StepEvents(NamedTuple):
    """What happened in a step."""

    touches: set[Pair]  # that may have met or parted
    crossings: set[Pair]  # that did both
    impacts: list[Impact]
    breaks: list[tuple[int, int | None]]  # the entity of each Joint that broke, and its other


class _Snapshot(NamedTuple):
    """All that the next frame depends on, beyond the components and the readable state."""

    solver: SolverSnapshot
    bodies: BodiesSnapshot
    characters: dict[int, CharacterSnapshot]  # by `Handle.row`, like the next
    awake_characters: list[int]
    origin: tuple[int | None, glm.dvec3]
    gravity: glm.dvec3
    was_edited: bool
    contacts: list[tuple[EntityRef, EntityRef, int]]
    uncounted: list[tuple[EntityRef, EntityRef, bool]]
    joints: list[LinkSnapshot]
    recent_hits: list[tuple[EntityRef, EntityRef, tuple[int, float]]]


class Simulation:
    """The bodies and characters of one world. A frame is `sync`, `step`s and `write_transforms`."""

    def __init__(self, scene: Scene) -> None:
        self._scene, self.solver = scene, Solver(STEP)
        self._follower = scene.follow(*_BODY_COMPONENTS, *_MOTION_FIELDS, Joint)
        self._pending = np.zeros(0, bool)  # changes that `write_transforms` took, for the next sync
        self.layer_names = LayerNames(scene)
        self._check_follower = scene.follow(Collider, Character, moves=False)
        self._is_checked = False  # but for what that reports
        self.bodies = Bodies(scene, self.solver)
        self._saved_bodies = SavedBodies(scene, self.solver, self.bodies)
        self.joints = Joints(scene, self.solver, self.bodies)
        self.casts = Casts(self.solver.queries, self.bodies, self.layer_names)
        self._outlines = Outlines(self.solver)
        self._origin = FloatingOrigin(scene, self.solver, self.bodies)
        self._controllers: dict[int, CharacterController] = {}  # by slot, like the next
        self._awake_controllers: dict[int, CharacterController] = {}
        self._character_slots: Ints = np.zeros(0, np.intp)
        self.is_trusted = True  # unless it was resumed from a snapshot that anyone may have written
        self._was_edited = False  # the game has changed a body since the last step
        self._contacts: collections.Counter[Pair] = collections.Counter()  # of colliders, by pair
        self._uncounted: list[tuple[Pair, bool]] = []  # touches of removed or loaded Characters
        self._recent_hits: dict[Pair, tuple[int, float]] = {}  # how many steps ago, and how fast

    @property
    def is_at_rest(self) -> bool:
        """Whether more steps would change nothing."""
        return self.bodies.are_still and not self._awake_controllers

    def is_touching(self, pair: Pair) -> bool:
        """Return whether any colliders of these two entities touched in the last step."""
        return pair in self._contacts

    def feet_of(self, slot: int) -> glm.dvec3:
        """Return where the feet of the Character in a slot are, after the last step."""
        return self._controllers[slot].feet

    def sync(self, gravity: Triple, tweened: set[Transform]) -> None:
        """Send the solver what the game has changed. `tweened` Transforms are moving smoothly."""
        scene = self._scene
        scene.sync()
        scene.propagate_transforms()
        self._was_edited |= self.solver.set_gravity(gravity)
        if not (self._follower.has_changes() or len(self._pending)):
            return
        self._check()
        changes = self._follower.take()
        is_idle = changes.only_moves and not len(self._pending)
        if is_idle and not self.bodies.are_affected_by(changes.moved):
            self._origin.update()
            return
        mask = changes.moved | changes.written_to_any(_BODY_COMPONENTS)
        mask[: len(self._pending)] |= self._pending
        pushed = changes.written_to_any(_MOTION_FIELDS)
        has_new = not changes.only_moves
        mask[self.joints.find_ends(mask, changes.written[Joint], has_new_entities=has_new)] = True
        changed, self._pending = np.flatnonzero(mask), mask[:0]
        self._was_edited |= self.bodies.sync(mask, pushed, tweened)
        self._origin.update()
        self._was_edited |= self.joints.sync()
        is_character = scene.rows(Character)[changed] > 0
        was_character = np.isin(changed, self._character_slots) if self._controllers else False
        self._sync_characters(changed[is_character | was_character].tolist())
        self._character_slots = scene.slots_with(Character)

    def step(self, *, read_poses: bool, find_impacts: bool) -> StepEvents:
        """Take a step, and return what happened in it.

        Without `read_poses`, which takes time, the step cannot be shown by `write_transforms`.
        """
        self.joints.before_step()
        touches, crossings = self.solver.step()
        impacts = self.solver.impacts() if find_impacts else []
        breaks = self.joints.after_step()
        touches, self._uncounted = self._uncounted + touches, []
        if self.bodies.readback.read(read_poses=read_poses) or self._was_edited:
            self._awake_controllers = dict(self._controllers)
        self._was_edited = False
        awake = sorted(self._awake_controllers.items(), key=lambda it: it[1].entity)
        for slot, controller in awake:
            before = controller.touching
            if not controller.step(self.solver.gravity.y):
                controller.write_transform(1)
                del self._awake_controllers[slot]
            if find_impacts and controller.landing:
                impacts.append(controller.landing)
            crossings += [(controller.entity, other) for other in controller.crossed]
            for other in before ^ controller.touching:
                touches.append(((controller.entity, other), other not in before))
                if (theirs := self._scene.slot_of(other)) in self._controllers:
                    self._awake_controllers[theirs] = self._controllers[theirs]
        crossed = {(min(pair), max(pair)) for pair in crossings if pair[0] != pair[1]}
        return StepEvents(self._count(touches), crossed, self._first_of_each_hit(impacts), breaks)

    def write_transforms(self, fraction: float) -> None:
        """Write the Transforms as they were this fraction of the way through the last step."""
        self.joints.begin_play()
        shown = self.bodies.readback.write_transforms(fraction)
        for controller in self._awake_controllers.values():
            controller.write_transform(fraction)
        if len(shown):  # these writes are no change to those bodies, but are to others under them
            self._scene.propagate_transforms()
            changes = self._follower.take()
            mask = changes.moved
            if not changes.only_moves:
                mask = mask | changes.written_to_any(_BODY_COMPONENTS)
            is_shown = np.zeros(len(mask) + 1, bool)  # the last is for the owner -1
            is_shown[shown] = True
            mask = mask & ~is_shown[self.bodies.owners]
            mask[: len(self._pending)] |= self._pending
            self._pending = mask if np.count_nonzero(mask) else mask[:0]

    def outlines(self, eye: Floats) -> Floats:
        """Return the debug lines of the colliders and the joints, as `Outlines.lines` does."""
        bodies, links = self.bodies.by_slot.values(), self.joints.by_slot.values()
        return self._outlines.lines(bodies, self._controllers.values(), links, eye)

    def snapshot(self) -> PhysicsState:
        """Return the state of the bodies and characters that their components do not hold."""
        alive = set(self._scene.entities[np.flatnonzero(self.bodies.owners >= 0)].tolist())
        controllers = sorted(self._controllers.values(), key=lambda it: it.entity)
        state = PhysicsState(
            # The next step wakes what rested on a body that the game has changed.
            bodies=self._saved_bodies.states(may_sleep=not self._was_edited),
            characters=[it.state(alive) for it in controllers if it.entity in alive],
            joints=self.joints.states(),
        )
        if self.solver.count_triangles() <= MOST_TRIANGLES:
            state.solver = packing.pack(self._whole_snapshot(), state)
        return state

    def snapshot_for_saving(self) -> PhysicsState:
        """Return a `snapshot` as it would be if the Transient entities had just been destroyed.

        The solver's own state is of use only to the same set of bodies. So a second simulation is
        resumed from this one, and loses them.
        """
        scene, state = self._scene, self.snapshot()
        if not len(scene.slots_with(Transient)):
            return state
        is_left_out, kinds = scene.under_any(Transient), (Collider, RigidBody, Character, Joint)
        if not any(scene.rows(kind)[is_left_out].any() for kind in kinds):
            return state
        if not state.solver:  # what rests on a Transient entity must not stay asleep
            state.bodies = self._saved_bodies.states(may_sleep=False)
            return state
        twin, gravity = Simulation(scene), to_triple(self.solver.gravity)
        twin.solver.built_meshes = self.solver.meshes()
        twin.sync(gravity, set())
        self.joints.set_gauges()  # the twin has just made the Joints read its own
        twin.restore(state)
        with scene.without(kinds, is_left_out):
            twin._pending = is_left_out
            twin.sync(gravity, set())
            return twin.snapshot()

    def restore(self, state: PhysicsState) -> None:
        """Apply a `snapshot`, once its entities have been loaded and synced."""
        self.joints.resume(state.joints)
        for body in state.bodies:
            self._saved_bodies.restore_pose(body)
        for character in state.characters:
            if controller := self._controller_of(character.entity.entity):
                controller.resume(character, self._body_with)
                self._uncounted += [
                    ((controller.entity, other), True) for other in controller.touching
                ]
        saved = packing.unpack(state, _Snapshot)
        self.is_trusted = not saved or packing.is_own(state)
        if not (saved and self._restore_whole(saved)):
            self.is_trusted = True
            self._saved_bodies.restore_motions(
                state.bodies
            )  # last: a Character's weight wakes a body

    def _check(self) -> None:
        """Give each layer its bit. If the world cannot be simulated, raise until it can."""
        scene, changes, layer_bits = (
            self._scene,
            self._check_follower.take(),
            self.solver.layer_bits,
        )
        if changes.only_moves and self._is_checked:
            return
        changed = changes.added | changes.written_to_any((Collider, Character))
        slots = np.flatnonzero(changed if self._is_checked else scene.entities)
        self._is_checked = False
        ownership.check(scene, slots)
        if self.layer_names.has_news(slots, layer_bits.bits):
            layer_bits.reserve(self.layer_names.in_use())
        self._is_checked = True

    def _whole_snapshot(self) -> _Snapshot:
        return _Snapshot(
            self.solver.snapshot(),
            self._saved_bodies.snapshot(),
            {it.handle.row: it.snapshot() for it in self._controllers.values()},
            [it.handle.row for it in self._awake_controllers.values()],
            self._origin.snapshot(),
            self.solver.gravity,
            self._was_edited,
            [(EntityRef(a), EntityRef(b), count) for (a, b), count in self._contacts.items()],
            [(EntityRef(a), EntityRef(b), met) for (a, b), met in self._uncounted],
            self.joints.snapshot(),
            [(EntityRef(a), EntityRef(b), hit) for (a, b), hit in self._recent_hits.items()],
        )

    def _restore_whole(self, saved: _Snapshot) -> bool:
        """Apply a snapshot if the world is the one that it was taken of, and return whether."""
        controllers = {
            row: controller
            for row, it in saved.characters.items()
            if (controller := self._controller_of(it.entity.entity)) and controller.match(it)
        }
        if not len(saved.characters) == len(controllers) == len(self._controllers):
            return False
        found = (
            self._saved_bodies.match(saved.bodies) if saved.gravity == self.solver.gravity else None
        )
        if found is None:
            return False
        handles = {row: it.handle for group in (found, controllers) for row, it in group.items()}
        if not (joined := self.joints.match(saved.joints, handles)):
            return False
        constraints, handles = joined
        if not self.solver.restore(saved.solver, handles, constraints, is_trusted=self.is_trusted):
            return False
        self._saved_bodies.restore(saved.bodies, found)
        self.joints.restore(saved.joints, constraints)
        self._origin.restore(saved.origin, found)
        for row, controller in controllers.items():
            controller.restore(saved.characters[row], handles)
        awake = [controllers[row] for row in saved.awake_characters]
        self._awake_controllers = {it.slot: it for it in awake}
        self._was_edited = saved.was_edited
        self._uncounted = [((a.entity, b.entity), met) for a, b, met in saved.uncounted]
        self._recent_hits = {
            (min(a.entity, b.entity), max(a.entity, b.entity)): hit
            for a, b, hit in saved.recent_hits
        }
        self._contacts.clear()
        for a, b, count in saved.contacts:
            self._contacts[min(a.entity, b.entity), max(a.entity, b.entity)] = count
        return True

    def _controller_of(self, entity: int) -> CharacterController | None:
        slot = self._scene.slot_of(entity)
        return None if slot is None else self._controllers.get(slot)

    def _body_with(self, entity: int) -> Handle | None:
        """Return the body that has an entity's Collider or capsule."""
        if controller := self._controller_of(entity):
            return controller.handle
        slot = self._scene.slot_of(entity)
        body = None if slot is None else self.bodies.by_slot.get(int(self.bodies.owners[slot]))
        return body.handle if body else None

    def _sync_characters(self, slots: list[int]) -> None:
        if not slots:
            return
        scene, rows = self._scene, self._scene.rows(Character)
        known = [self._controllers[slot] for slot in slots if slot in self._controllers]
        for controller in sorted(known, key=lambda it: it.entity):
            if rows[slot := controller.slot] and controller.entity == scene.entities[slot]:
                continue
            controller.remove()
            self._was_edited = True
            self._uncounted += [
                ((controller.entity, other), False) for other in controller.touching
            ]
            self._awake_controllers.pop(slot, None)
            del self._controllers[slot]
        slots = oldest_first(scene, filter(rows.__getitem__, slots))
        builds, matrices = builds_of(scene, slots), scene.matrices[slots].tolist()
        for slot, build, matrix in zip(slots, builds, matrices, strict=True):
            if slot not in self._controllers:
                self._controllers[slot] = CharacterController(scene, self.solver, slot)
            controller = self._awake_controllers[slot] = self._controllers[slot]
            controller.sync(self.bodies.by_slot[slot].handle, build, matrix)

    def _first_of_each_hit(self, impacts: list[Impact]) -> list[Impact]:
        """Return the fastest impact of each pair, unless that pair is settling from a hit."""
        if not (impacts or self._recent_hits):
            return impacts
        recent, hits = self._recent_hits, []
        recent = {pair: (age + 1, it) for pair, (age, it) in recent.items() if age < _SETTLING}
        for impact in sorted(impacts, key=lambda it: (-it.speed, it.one, it.other)):
            pair = min(impact.one, impact.other), max(impact.one, impact.other)
            age, speed = recent.get(pair, (_SETTLING, 0))
            if impact.speed > speed * (2 if age < _ONE_HIT else _ECHO):
                recent[pair] = 0, impact.speed
                hits.append(impact)
        self._recent_hits = recent
        return hits

    def _count(self, touches: list[tuple[Pair, bool]]) -> set[Pair]:
        """Count the colliders that met (True) or parted, and return their pairs of entities."""
        pairs = set()
        for (one, other), met in touches:
            if one != other:
                pairs.add(pair := (min(one, other), max(one, other)))
                self._contacts[pair] += 1 if met else -1
                if not self._contacts[pair]:
                    del self._contacts[pair]
        return pairs
