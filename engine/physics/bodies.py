"""Keeping the solver's bodies the same as the scene's Colliders and RigidBodies."""

import itertools
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from pyglm import glm

from engine.arrays import Floats, Ints, Mask, grown
from engine.components import Character, Collider, MeshRef, RigidBody, Transform
from engine.components.physics import SHAPES
from engine.components.transform import lineage, position_towards, transform_of
from engine.errors import GloamWarning, WorldError
from engine.physics.shapes import UPRIGHT, Placed, Pose, shapes_of
from engine.physics.solver import Handle, Solid, Solver
from engine.resources.mesh import Mesh
from engine.world.scene import Scene

_FASTEST_STEER = 1  # metres a step: what goes further has jumped, and flings nothing
_TUNING = ("kind", "damping", "gravity_scale", "upright")


@dataclass(eq=False)
class Body:
    entity: int
    slot: int
    handle: Handle
    shown: Pose  # as its Transform has it
    before: Pose  # the last step; or if it is kinematic, this frame
    after: Pose
    kind: str = "fixed"
    tuning: object = None
    rigid: RigidBody | None = None
    is_solid: bool = False  # a Character with no Colliders under it has a body with no shape
    recipe: object = None  # what its shapes were made from
    matrices: Floats = field(default_factory=lambda: np.zeros((0, 3, 4)))


class Bodies:
    """An entity with a RigidBody or a Character `owns` what is under it; else one with a Collider.

    A Collider with no RigidBody is fixed until it first moves, and kinematic from then on.
    """

    def __init__(self, scene: Scene, solver: Solver) -> None:
        self._scene, self._solver = scene, solver
        self.by_slot: dict[int, Body] = {}
        self._by_handle: dict[Handle, Body] = {}
        self.owners: Ints = np.zeros(0, np.intp)  # by slot; -1 for none
        self._holders: Ints = self.owners  # the entity whose Collider a slot's mesh belongs to
        self._members: dict[int, set[int]] = {}
        self._steered: dict[Body, None] = {}  # kinematic, and on the move
        self._jumped: set[Body] = set()  # in this frame
        self._is_stepping = False
        self._stirred: dict[Body, None] = {}  # dynamic, and not yet shown where they stopped
        self._motion_bookmarks = {"velocity": 0, "spin": 0}

    def take_in(self, changed: Ints) -> None:
        for owner in self._regroup(changed):
            self._refresh(owner)
        for slot in self._scene.having(RigidBody)[self._motions_written()].tolist():
            self._send_motion(self.by_slot[slot])

    def were_pushed(self) -> bool:
        stamps = RigidBody._table.stamps_of
        return any(stamps[name].latest >= at for name, at in self._motion_bookmarks.items())

    def steer(self, share: float) -> None:
        """Aim kinematic bodies at where they are this far through the frame, or even past it."""
        for body in self._steered:
            goal = body.before.towards(body.shown, 1 if body in self._jumped else share)
            if glm.distance(body.after.position, goal.position) > _FASTEST_STEER:
                self._solver.put(body.handle, goal)
            self._solver.steer(body.handle, goal)
            body.after = goal

    def begin_steps(self) -> None:
        self._is_stepping = True

    def handles_of(self, entities: Iterable[int]) -> list[Handle]:
        slots = map(self._scene.slot_of, entities)
        return [self.by_slot[slot].handle for slot in slots if slot in self.by_slot]

    def end_frame(self, *, is_paused: bool) -> None:
        for body in self._steered if is_paused else ():  # no step will take it there
            self._solver.put(body.handle, body.shown)
            body.before = body.after = body.shown
        self._steered = {it: None for it in self._steered if not it.before == it.shown == it.after}
        for body in self._steered:
            body.before = body.shown
        self._jumped, self._is_stepping = set(), False

    def read(self, *, is_seen: bool) -> bool:
        """After a step. Says whether anything solid is awake. Poses are read only if seen."""
        awake = [body for it in self._solver.awake() if (body := self._by_handle.get(it))]
        self._stirred |= {body: None for body in awake if body.kind == "dynamic"}
        for body in self._stirred if is_seen else ():
            body.before, body.after = body.after, self._solver.pose(body.handle)
        return any(body.is_solid for body in awake)

    def show(self, share: float) -> Ints:
        """Write where dynamic bodies are, this far through the last step. Returns their slots."""
        bodies = list(self._stirred)
        slots = np.array([body.slot for body in bodies], np.intp)
        if not bodies:
            return slots
        for body in bodies:
            body.shown = body.before.towards(body.after, share)
        rows = self._scene.rows(Transform)[slots]
        is_top = Transform._table.columns["parent"][rows] == 0
        poses = np.array([(*body.shown.position, *body.shown.rotation) for body in bodies])[is_top]
        turns = poses[:, 3:] / np.linalg.norm(poses[:, 3:], axis=1, keepdims=True)
        Transform._table.write("position", rows[is_top], poses[:, :3])
        Transform._table.write("rotation", rows[is_top], turns)
        _show_children(list(itertools.compress(bodies, ~is_top)))

        motions = np.array([self._solver.motion(body.handle) for body in bodies])
        rows = self._scene.rows(RigidBody)[slots]
        RigidBody._table.write("velocity", rows, motions[:, :3])
        RigidBody._table.write("spin", rows, np.degrees(motions[:, 3:]))
        self._motions_written()  # by this, and not by the game
        self._stirred = {body: None for body in bodies if body.before != body.after}
        return slots

    def _regroup(self, changed: Ints) -> list[int]:
        """Find whose the changed slots are. Returns the owners that they have or had."""
        scene = self._scene
        if len(scene) > len(self.owners):
            self.owners = grown(self.owners, len(scene), fill=-1)
            self._holders = grown(self._holders, len(scene), fill=-1)
        movers = scene.nearest(changed, RigidBody, Character)
        holders = scene.nearest(changed, Collider, RigidBody, Character)
        old, new = self.owners[changed], np.where(movers < 0, holders, movers)
        self.owners[changed], self._holders[changed] = new, holders
        for slot, was, now in np.column_stack([changed, old, new])[old != new].tolist():
            self._members.get(was, set()).discard(slot)
            if now >= 0:
                self._members.setdefault(now, set()).add(slot)
        owners: list[int] = np.union1d(old[old >= 0], new[new >= 0]).tolist()
        return owners

    def _refresh(self, slot: int) -> None:
        scene, body = self._scene, self.by_slot.get(slot)
        entity, is_owner = int(scene.entities[slot]), self.owners[slot] == slot
        if body and not (is_owner and body.entity == entity):
            self._remove(body)
            body = None
        if not is_owner:
            self._members.pop(slot, None)
            return
        transform, rigid = scene.component(slot, Transform), scene.component(slot, RigidBody)
        pose = Pose(glm.dvec3(*scene.matrices[slot, :, 3].tolist()), _rotation(transform))
        if body is None:
            body = Body(entity, slot, self._solver.add(pose), pose, pose, pose)
            self.by_slot[slot] = self._by_handle[body.handle] = body
        is_new, body.rigid = rigid is not body.rigid, rigid
        self._tune(body, has_moved=not all(_agreement(pose, body.shown)))
        self._move(body, pose)
        self._shape(body)
        if is_new:
            self._send_motion(body)

    def _tune(self, body: Body, *, has_moved: bool) -> None:
        if body.rigid:
            tuning = [getattr(body.rigid, name) for name in _TUNING]
        else:
            tuning = ["kinematic" if has_moved or body.kind == "kinematic" else "fixed"]
        if tuning != body.tuning:
            if body.rigid and body.kind == "dynamic" != tuning[0]:
                _still(body.rigid)
            body.tuning, body.kind = tuning, tuning[0]
            self._solver.tune(body.handle, *tuning)
            (self._steered if body.kind == "dynamic" else self._stirred).pop(body, None)

    def _move(self, body: Body, pose: Pose) -> None:
        same_place, same_turn = _agreement(pose, body.shown)
        if same_place and same_turn:
            return
        body.shown = pose
        if body.kind != "dynamic":
            if self._is_stepping:  # a fixed_update moved it, for the next step
                body.before = pose
            elif body not in self._steered:  # as far as can be told yet, it jumped
                self._solver.put(body.handle, pose)
                body.after = pose
                self._jumped.add(body)
            self._steered[body] = None
            return
        # The solver is a little ahead of what is shown, and keeps what the game left alone.
        body.before = body.after = Pose(
            (body.after if same_place else pose).position,
            (body.after if same_turn else pose).rotation,
        )
        self._solver.put(body.handle, body.after)

    def _shape(self, body: Body) -> None:
        scene = self._scene
        slots = np.array(sorted(self._members[body.slot]))
        matrices = scene.matrices[slots]
        matrices[:, :, 3] -= tuple(body.shown.position)
        matrices = np.array(glm.mat3_cast(body.shown.rotation)).T @ matrices
        colliders, has_collider = scene.values(Collider, slots), scene.rows(Collider)[slots] > 0
        meshes = scene.values(MeshRef, slots)["mesh"] * (scene.rows(MeshRef)[slots] > 0)
        holders, mass = self._holders[slots], body.rigid.mass if body.rigid else None
        arrays = scene.entities[slots], holders, has_collider, meshes, *colliders.values()
        recipe = [array.tobytes() for array in arrays], mass, body.kind == "dynamic"
        if recipe == body.recipe and np.abs(matrices - body.matrices).max() < 1e-6:
            return
        body.recipe, body.matrices = recipe, matrices

        if body.rigid and not (has_collider & ~colliders["trigger"]).any():
            has_collider |= slots == body.slot  # a RigidBody alone is solid too
        solids = []
        for index in np.flatnonzero(has_collider).tolist():
            collider = {name: column[index] for name, column in colliders.items()}
            held = slots == slots[index] if meshes[index] > 0 else holders == slots[index]
            if collider["size"].any() and SHAPES[collider["shape"]] in ("hull", "mesh"):
                message = 'a "hull" or "mesh" Collider that is given a size is only a box'
                warnings.warn(message, GloamWarning, stacklevel=2)
            offset = np.zeros((3, 4))
            offset[:, 3] = matrices[index, :, :3] @ collider["offset"]
            shapes = shapes_of(
                SHAPES[collider["shape"]],
                collider["size"],
                matrices[index] + offset,
                _placed(meshes, matrices + offset, held),
                convex=body.kind == "dynamic" or collider["trigger"],
            )
            surface = (collider[name].item() for name in ("trigger", "friction", "bounce"))
            entity, trigger, friction, bounce = int(scene.entities[slots[index]]), *surface
            solids += [Solid(entity, shape, trigger, friction, bounce) for shape in shapes]
        self._solver.shape(body.handle, solids, mass)
        body.is_solid = bool(solids)

    def _motions_written(self) -> Mask:
        """Of the entities that have a RigidBody, since this was last asked."""
        rows = self._scene.rows(RigidBody)[self._scene.having(RigidBody)]
        written = np.zeros(len(rows), bool)
        for name, bookmark in self._motion_bookmarks.items():
            stamps = RigidBody._table.stamps_of[name]
            written |= stamps.written_since(bookmark, rows)
            self._motion_bookmarks[name] = stamps.bookmark()
        return written

    def _send_motion(self, body: Body) -> None:
        if not (rigid := body.rigid):
            return
        if body.kind == "dynamic":
            self._solver.set_motion(body.handle, rigid.velocity, np.radians(rigid.spin).tolist())
            for impulse in rigid._take_impulses():
                self._solver.push(body.handle, *impulse)
            self._stirred[body] = None
            # Or a second push before the next step would send the old velocity again.
            motion = self._solver.motion(body.handle)
            columns = RigidBody._table.columns
            columns["velocity"][rigid._row] = motion[:3]
            columns["spin"][rigid._row] = np.degrees(motion[3:])
        elif any(rigid.velocity) or any(rigid.spin):
            _still(rigid)
            message = "a kinematic RigidBody takes no velocity or spin: move its Transform"
            warnings.warn(message, GloamWarning, stacklevel=2)

    def _remove(self, body: Body) -> None:
        self._solver.remove(body.handle)
        del self.by_slot[body.slot], self._by_handle[body.handle]
        self._steered.pop(body, None)
        self._stirred.pop(body, None)


def check(scene: Scene) -> None:
    """Raises if components that are each valid cannot be simulated together."""
    for kind in (RigidBody, Character):
        slots = scene.having(kind)
        if len(unplaced := slots[scene.rows(Transform)[slots] == 0]):
            entity = scene.entities[unplaced[0]]
            raise WorldError(f"entity {entity} has a {kind.__name__}, so it needs a Transform")
        rows = scene.rows(kind)[slots]
        if len(rows) > 1 and (uses := np.bincount(rows)).max() > 1:
            one, other, *_ = scene.entities[slots[rows == uses.argmax()]]
            raise WorldError(
                f"entities {one} and {other} share a {kind.__name__}: give each its own"
            )
    slots = scene.having(Character)
    if len(both := slots[scene.rows(RigidBody)[slots] > 0]):
        entity = scene.entities[both[0]]
        raise WorldError(f"entity {entity} has a Character and a RigidBody: only one can move it")


def _still(rigid: RigidBody) -> None:
    """Not through the fields, or it would be taken for the game's doing."""
    for name in ("velocity", "spin"):
        RigidBody._table.columns[name][rigid._row] = 0


def _placed(serials: Ints, matrices: Floats, chosen: Mask) -> list[Placed]:
    chosen = chosen & (serials > 0)
    meshes = zip(map(Mesh._numbered, serials[chosen].tolist()), matrices[chosen], strict=True)
    return [(mesh, matrix) for mesh, matrix in meshes if mesh.mode == "triangles"]


def _agreement(one: Pose, other: Pose) -> tuple[bool, bool]:
    """In position and in rotation, but for rounding."""
    turn = glm.conjugate(glm.normalize(one.rotation)) * glm.normalize(other.rotation)
    return (
        glm.distance(one.position, other.position) < 1e-7,
        abs(turn.x) + abs(turn.y) + abs(turn.z) < 1e-7,
    )


def _rotation(transform: Transform | None) -> glm.dquat:
    """In the world. A body's shapes take up any scale, mirroring and shear."""
    rotation = UPRIGHT
    for link in lineage(transform):
        rotation = glm.dquat(*Transform._table.columns["rotation"][link._row].tolist()) * rotation
    return rotation


def _show_children(bodies: list[Body]) -> None:
    placed = [(transform, body) for body in bodies if (transform := transform_of(body.entity))]
    for transform, body in sorted(placed, key=lambda pair: len(lineage(pair[0]))):
        above = _rotation(transform_of(transform.parent or 0))
        transform.rotation = tuple(glm.conjugate(above) * body.shown.rotation)
        transform.position = position_towards(transform, body.shown.position)
