"""Smooths the seams between colliders that make one surface, such as a floor of tiles.

A body that slides over a seam meets the hidden edge of the next tile, and is stopped or thrown up:
a ghost collision. Each such contact is turned into a contact with the plane that the tiles share.
"""

import math
from collections.abc import Iterator
from typing import Any

import rapier3d as rapier
from pyglm import glm

from engine.physics.solver.conversions import from_vector
from engine.physics.solver.handles import Key
from engine.physics.solver.snapshot import SeamsSnapshot, Shapes, to_collider_key, to_number

_PARALLEL = 1 - 1e-6  # the cosine between two normals that are the same
_FLAT = 0.9999  # and between a surface and a ray's less exact reading of it
_WIDEST_GAP = 0.005  # metres between tiles that still make one surface
_HIGHEST_LIP = 0.002  # metres that one tile may stand above the next
_DEEPEST = 0.02  # metres that a sliding body may be sunk in the surface

_Normals = dict[Key, dict[Key, list[glm.dvec3]]]  # by dynamic collider, and then by tile


class Seams:
    """Corrects the contacts with tiles. A tile is a solid collider that is fixed or kinematic.

    A world cannot be queried while it steps, so the tiles have copies in a second world.
    """

    def __init__(self) -> None:
        self._copies: Any = rapier.PhysicsWorld()
        self._copies.set_num_threads(1)
        self._rays = self._copies.query_pipeline
        self._met = rapier.QueryFilter()  # the tiles that the collider in hand does not ignore
        self._copy_of: dict[Key, Key] = {}
        self._original: dict[Key, Key] = {}
        self._moved: dict[Key, None] = {}
        self._hooked: set[Key] = set()
        self._normals: _Normals = {}  # that are known to be real, in this step
        self._earlier: _Normals = {}  # and in the last

    @property
    def has_contacts(self) -> bool:
        """Whether anything touched a tile that can have a seam, in the last step."""
        return bool(self._normals)

    def note_move(self, tile: Key) -> None:
        """Note a tile that is new or has moved."""
        self._moved[tile] = None

    def remove(self, tile: Key) -> None:
        """Stop treating a collider as a tile, if it was one."""
        self._moved.pop(tile, None)
        if (copy := self._copy_of.pop(tile, None)) is not None:
            self._copies.remove_collider(copy)
            del self._original[copy]
            self._hooked.discard(tile)

    def normals_under(self, collider: Key) -> list[glm.dvec3]:
        """Return the normals of the tiles that a dynamic collider touched in the last step."""
        return [normal for found in self._normals.get(collider, {}).values() for normal in found]

    def begin_step(self, world: Any) -> None:
        """Bring the copies up to date, and hook the tiles that can have a seam."""
        self._earlier, self._normals = self._normals, {}
        moved, self._moved = self._moved, {}
        for tile in moved:
            self._copy(tile, world)
        if moved:
            self._copies.update_query_pipeline()
        for tile in moved:
            self._hook_neighbours(tile, world)

    def snapshot(self, shapes: Shapes) -> SeamsSnapshot:
        tiles = {copy: to_number(tile) for tile, copy in self._copy_of.items()}
        return SeamsSnapshot(
            shapes.cut_from(self._copies, tiles, swaps=True),
            {tile: to_number(copy) for copy, tile in tiles.items()},
            list(map(to_number, self._moved)),
            sorted(map(to_number, self._hooked)),
            {
                to_number(collider): {to_number(tile): it for tile, it in by_tile.items()}
                for collider, by_tile in self._normals.items()
            },
        )

    def restore(self, saved: SeamsSnapshot, copies: Any) -> None:
        """Apply a snapshot, whose `copies` have been pasted into a world."""
        key = to_collider_key
        self._copies = copies
        self._rays = self._copies.query_pipeline
        self._copy_of = {key(tile): key(copy) for tile, copy in saved.copy_of.items()}
        self._original = {copy: tile for tile, copy in self._copy_of.items()}
        self._moved = dict.fromkeys(map(key, saved.moved))
        self._hooked = set(map(key, saved.hooked))
        self._normals = {
            key(collider): {key(tile): it for tile, it in by_tile.items()}
            for collider, by_tile in saved.normals.items()
        }

    def modify_solver_contacts(self, context: Any) -> None:
        """Correct one contact manifold, if it is with a seam. Rapier calls this during a step."""
        tile, other, normal = context.collider1, context.collider2, from_vector(context.normal)
        if not (is_tile_first := tile in self._hooked):
            if other not in self._hooked:
                return
            tile, other, normal = other, tile, -normal
        if (by_tile := self._normals.get(other)) is None:
            by_tile = self._normals[other] = {}
        real = by_tile.setdefault(tile, [])
        for known in self._earlier.get(other, by_tile).get(tile, ()):
            if glm.dot(known, normal) > _PARALLEL:
                real.append(known)
                return
        if contacts := context.solver_contacts:
            real.append(self._smooth(context, contacts, normal, is_tile_first=is_tile_first))

    def _copy(self, tile: Key, world: Any) -> None:
        collider = world.colliders[tile]
        pose = world.rigid_bodies[collider.parent].position * collider.position_wrt_parent
        if tile in self._copy_of:
            self._copies.colliders[self._copy_of[tile]].position = pose
        else:
            builder = rapier.Collider.new(collider.shape).position(pose)
            copy = self._copies.add_collider(builder.collision_groups(collider.collision_groups))
            self._copy_of[tile], self._original[copy] = copy, tile

    def _hook_neighbours(self, tile: Key, world: Any) -> None:
        """Turn on the contact hook for a tile and its neighbours, if it has any or is a trimesh.

        Only hooked tiles cost Python in a step. A triangle mesh may have seams within itself.
        """
        copy = self._copies.colliders[self._copy_of[tile]]
        box, near = copy.compute_aabb(), list[Key]()
        low, high = from_vector(box.mins) - _WIDEST_GAP, from_vector(box.maxs) + _WIDEST_GAP
        self._rays.intersect_aabb_conservative(rapier.Aabb(list(low), list(high)), near.append)
        if len(near) > 1 or copy.shape.shape_type == rapier.ShapeType.TRIMESH:
            for it in sorted({self._original[key] for key in near} - self._hooked, key=to_number):
                world.colliders[it].active_hooks = rapier.ActiveHooks.MODIFY_SOLVER_CONTACTS
                self._hooked.add(it)

    def _smooth(
        self, context: Any, contacts: list[Any], normal: glm.dvec3, *, is_tile_first: bool
    ) -> glm.dvec3:
        """Correct a ghost collision's manifold. Return its normal, which points out of the tile."""
        ends = [(from_vector(it.point), from_vector(it.point2)) for it in contacts]
        on_tile, on_body = zip(*(it if is_tile_first else it[::-1] for it in ends), strict=True)
        point = sum(on_tile, glm.dvec3()) / len(on_tile)
        other = context.collider2 if is_tile_first else context.collider1
        collider = context.colliders[other]
        middle = from_vector(collider.translation)
        self._met = rapier.QueryFilter().groups(collider.collision_groups)
        for up in self._nearby_normals(other, (point + middle) / 2):
            if (surface := self._surface_over_seam(point, normal, up, middle)) is None:
                continue
            if ball := collider.shape.as_ball():  # an impulse at any other point would spin it
                on_body = (middle - up * ball.radius,) * len(contacts)
            heights = [glm.dot(it - surface, up) for it in on_body]
            if min(heights) < -_DEEPEST:
                break
            context.normal = list(up if is_tile_first else -up)
            for index, (place, height) in enumerate(zip(on_body, heights, strict=True)):
                pair = list(place - up * height), list(place)
                first, second = pair if is_tile_first else pair[::-1]
                context.set_solver_contact(index, point=first, point2=second, dist=height)
            return up
        return normal

    def _nearby_normals(self, collider: Key, inside: glm.dvec3) -> Iterator[glm.dvec3]:
        """Yield the normals of what a collider slides on, and then of the nearest surface."""
        touched = self._earlier.get(collider, {}).values()
        yield from {tuple(it): it for found in touched for it in found}.values()
        nearest = self._rays.project_point(list(inside), True, self._met)
        if nearest and any(way := from_vector(nearest[1].point) - inside):
            # The nearest point may be on the edge of a gap, but the face has the true normal.
            found = self._cast(inside, way, 2)
            face = from_vector(found.normal) if found and found.toi > 0 else glm.normalize(way)
            yield glm.faceforward(face, way, face)

    def _surface_over_seam(
        self, point: glm.dvec3, normal: glm.dvec3, up: glm.dvec3, middle: glm.dvec3
    ) -> glm.dvec3 | None:
        """Return a point of the surface that hides a contact, if one faces `up`.

        It hides the contact if it reaches the point from the body's side, and nothing rises there.
        """
        cosine = glm.dot(normal, up)
        if abs(cosine) >= _PARALLEL:
            return None
        back = glm.normalize(normal - up * cosine) * _WIDEST_GAP
        aside = glm.cross(up, back)
        aside *= math.copysign(1, glm.dot(aside, middle - point))
        for offset in (back + aside, back, back - aside):  # one may fall in a gap, or off the side
            above = point + offset + up * _DEEPEST
            found = self._cast(above, -up, _DEEPEST + _HIGHEST_LIP)
            if found and found.toi > 0 and abs(glm.dot(from_vector(found.normal), up)) > _FLAT:
                surface = above - up * float(found.toi)
                start = surface - offset + back + up * _HIGHEST_LIP
                return None if self._is_blocked(start, -2 * back) else surface
        return None

    def _is_blocked(self, start: glm.dvec3, way: glm.dvec3) -> bool:
        """Cast a short ray, and check the hit: Rapier reports one just clear of a hull's edge."""
        if not (found := self._cast(start, way, 1)):
            return False
        point = list(start + way * float(found.toi))
        return bool(self._rays.project_point(point, True, self._met, max_dist=_HIGHEST_LIP / 2))

    def _cast(self, start: glm.dvec3, way: glm.dvec3, reach: float) -> Any:
        ray = rapier.Ray(list(start), list(way))
        found = self._rays.cast_ray_and_get_normal(ray, reach, True, self._met)
        return found and found[1]
