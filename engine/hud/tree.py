"""Finds what each of the HUD's widgets is laid out in, and what has changed since it last asked."""

import bisect
from typing import NamedTuple, get_args

import numpy as np

from engine.components import Camera, MeshRef, Transform
from engine.components.hud_controls import Control, Widget
from engine.components.transform import transform_of
from engine.hud.labels import Label, Labels, SightTest
from engine.maths.arrays import Ints, grown
from engine.world.changes import Changes, Follower
from engine.world.journal import component_of
from engine.world.scene import Scene

KINDS: tuple[type[Widget], ...] = get_args(Widget)  # from the bottom up
Edge = tuple[int, int | None]  # an entity, and the one that it is or was laid out in
_PARENT = (Transform, "parent")


class _Link(NamedTuple):
    """Where an entity's widgets are."""

    parent: int | None  # in whose widget they are laid out
    ancestors: list[int]  # the entities that were looked at to find that, from the nearest
    is_of_mesh: bool = False  # they hang from a mesh that no camera carries


class WidgetTree:
    """Holds the HUD's entities as trees. A root is laid out in the window, or follows an entity."""

    def __init__(self, scene: Scene, is_in_sight: SightTest) -> None:
        self._scene, self._is_in_sight = scene, is_in_sight
        self._follower: Follower | None = None
        self._forget()

    def _forget(self) -> None:
        self.widgets: dict[int, list[Widget]] = {}  # an entity's first one holds its children
        self.children: dict[int, list[int]] = {}  # the oldest first
        self.roots: dict[int, None] = {}
        self.labels = Labels(self._scene, self._is_in_sight)
        self.with_controls: dict[int, None] = {}  # entities, like the next
        self.modals: dict[int, None] = {}
        self._links: dict[int, _Link] = {}
        self._below: dict[int, set[int]] = {}  # by ancestor: the entities whose links depend on it
        self._watched: Ints = np.zeros(
            0, np.int64
        )  # by slot: an entity with widgets, or an ancestor
        self._bytes: dict[int, dict[type[Widget], bytes]] = {}  # the widgets' fields, as last seen

    def take_changes(self) -> set[Edge] | None:
        """Return the edges from all that changed up to the roots, or None if the trees are new."""
        scene, edges = self._scene, set[Edge]()
        if self._follower is None:
            if not scene.has_any(KINDS):
                return edges
            self._follower = scene.follow(*KINDS, _PARENT, moves=False)
        changes = self._follower.take()
        if changes.only_moves:
            return edges
        if changes.reset:
            self._forget()
        kinds = [it for it in KINDS if scene.has_any((it,))]
        relinked = self._restructure(changes, kinds, edges)
        for entity in relinked | self._read_fields(changes, kinds):
            self._note_fields(entity)
            self._add_edges(entity, edges)
        if not self.widgets:
            self._follower = None
        return None if changes.reset else edges

    def parent_of(self, entity: int) -> int | None:
        """Return the entity in whose widget this one is laid out, or None."""
        return link.parent if (link := self._links.get(entity)) else None

    def path_to(self, entity: int) -> list[int]:
        """Return the entities from a root down to this one, or nothing if it is in no tree."""
        path, above = dict[int, None](), entity if entity in self._links else None
        while above is not None:
            if above in path:  # its ancestors form a cycle
                return []
            path[above], above = None, self._links[above].parent
        return list(reversed(path))

    def _restructure(
        self, changes: Changes, kinds: list[type[Widget]], edges: set[Edge]
    ) -> set[int]:
        """Take in the entities that came, went or have another parent. Return those it linked."""
        scene = self._scene
        if len(scene) > len(self._watched):
            self._watched = grown(self._watched, len(scene))
        slots = np.flatnonzero(changes.added | changes.removed | changes.written[_PARENT])
        if not len(slots):
            return set()
        old = self._watched[slots]
        touched, self._watched[slots] = old[old > 0].tolist(), 0
        loose = {it for entity in touched for it in self._below.get(entity, ())}
        loose.update(filter(self.widgets.__contains__, touched))
        for entity in loose:
            self._add_edges(entity, edges)
        for entity in loose:
            self._unlink(entity)
        for entity in touched:
            for held in (self.widgets, self.with_controls, self.modals, self._bytes):
                held.pop(entity, None)
        for kind in kinds:
            own = slots[scene.rows(kind)[slots] > 0]
            self._watched[own] = entities = scene.entities[own]
            for entity, fields in zip(entities.tolist(), self._read(kind, own), strict=True):
                if widget := component_of(entity, kind):
                    self.widgets.setdefault(entity, []).append(widget)
                    self._bytes.setdefault(entity, {})[kind] = fields
                    loose.add(entity)
        loose = set(filter(self.widgets.__contains__, loose))
        for entity in sorted(loose):
            self._link(entity)
        return loose

    def _read_fields(self, changes: Changes, kinds: list[type[Widget]]) -> set[int]:
        """Return the entities whose fields differ: a script may assign the same in each frame."""
        changed = set()
        for kind in kinds:
            slots = np.flatnonzero(changes.written[kind])
            entities = self._scene.entities[slots].tolist()
            for entity, fields in zip(entities, self._read(kind, slots), strict=True):
                if (seen := self._bytes.get(entity, {})).get(kind, fields) != fields:
                    seen[kind] = fields
                    changed.add(entity)
        return changed

    def _read(self, kind: type[Widget], slots: Ints) -> list[bytes]:
        if not len(slots):
            return []
        columns = self._scene.values(kind, slots).values()
        rows = np.hstack([column.reshape(len(slots), -1).view(np.uint8) for column in columns])
        return [it.tobytes() for it in rows]

    def _note_fields(self, entity: int) -> None:
        """Note whether an entity is a label, has a control, and has a modal box."""
        widgets, (parent, ancestors, is_of_mesh) = self.widgets[entity], self._links[entity]
        above, label = getattr(widgets[0], "above", None), None
        if parent is None and ancestors and (is_of_mesh or above is not None):
            label = Label(ancestors[0], above or 0, getattr(widgets[0], "through_walls", True))
        self.labels.put(entity, label)
        self.modals.pop(entity, None)
        if any(getattr(it, "modal", False) for it in widgets):
            self.modals[entity] = None
        if any(isinstance(it, Control) for it in widgets):
            self.with_controls[entity] = None

    def _add_edges(self, entity: int | None, edges: set[Edge]) -> None:
        while entity is not None and (edge := (entity, self._links[entity].parent)) not in edges:
            edges.add(edge)
            entity = edge[1]

    def _link(self, entity: int) -> None:
        link = self._links[entity] = self._find_link(entity)
        for ancestor in link.ancestors:
            self._below.setdefault(ancestor, set()).add(entity)
            if (slot := self._scene.slot_of(ancestor)) is not None:
                self._watched[slot] = ancestor
        if link.parent is None:
            self.roots[entity] = None
        else:
            bisect.insort(self.children.setdefault(link.parent, []), entity)

    def _unlink(self, entity: int) -> None:
        parent, ancestors, _ = self._links.pop(entity)
        for ancestor in ancestors:
            self._below[ancestor].remove(entity)
            if not self._below[ancestor]:
                del self._below[ancestor]
        self.labels.put(entity, None)
        if parent is None:
            del self.roots[entity]
        elif len(siblings := self.children[parent]) > 1:
            del siblings[bisect.bisect_left(siblings, entity)]
        else:
            del self.children[parent]

    def _find_link(self, entity: int) -> _Link:
        ancestors, is_of_mesh, is_carried = [], False, False
        while (above := _parent_of(entity)) is not None:
            ancestors.append(entity := above)
            # A camera with a Crosshair, or a mesh with a label, is a thing in the world.
            is_of_mesh |= component_of(above, MeshRef) is not None
            is_carried |= component_of(above, Camera) is not None
            if above in self.widgets and not (is_of_mesh or is_carried):
                return _Link(above, ancestors)
        # What a camera carries is part of the screen already.
        return _Link(None, ancestors, is_of_mesh and not is_carried)


def _parent_of(entity: int) -> int | None:
    transform = transform_of(entity)
    return transform.parent if transform else None
