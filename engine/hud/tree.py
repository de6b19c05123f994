"""Finds what each of the HUD's widgets is laid out in, and what has changed since it last asked."""

from collections.abc import Callable
from typing import get_args

import numpy as np

from engine.components import Camera, MeshRef, Transform
from engine.components.hud_controls import Widget
from engine.components.transform import transform_of
from engine.extract.cameras import PlacedCamera
from engine.maths.arrays import Floats, Ints
from engine.world.changes import Changes, Follower
from engine.world.journal import component_of
from engine.world.scene import Scene

KINDS: tuple[type[Widget], ...] = get_args(Widget)  # from the bottom up
SightTest = Callable[[Floats, Floats, int], bool]  # of an eye, a point and the entity that it is of
_PARENT = (Transform, "parent")
_NO_SLOTS: Ints = np.zeros(0, np.intp)


class WidgetTree:
    """Holds the HUD's entities as trees. A root is laid out in the window, or follows an entity."""

    def __init__(self, scene: Scene, is_in_sight: SightTest) -> None:
        self._scene, self._is_in_sight = scene, is_in_sight
        self._follower: Follower | None = None
        self._forget()

    def _forget(self) -> None:
        self.widgets: dict[int, list[Widget]] = {}  # an entity's first one holds its children
        self.children: dict[int, list[int]] = {}  # the oldest first
        self.roots: list[int] = []
        self._root_of: dict[int, int] = {}
        self._watched = _NO_SLOTS  # the widgets' slots and their ancestors'
        self._slots: dict[type[Widget], Ints] = {}
        self._bytes: dict[type[Widget], Ints] = {}  # each widget's fields, as last seen
        self._labels: list[int] = []  # the roots that follow something
        self._followed, self._heights, self._pixels = _NO_SLOTS, np.zeros(0), np.zeros((0, 2))
        self._points: dict[int, int] = {}  # each label's index in those three
        self._behind_walls: list[int] = []  # the indices of the labels that walls can hide

    def take_changes(self) -> set[int] | None:
        """Return the roots in whose trees a field has changed, or None if the trees are new."""
        scene = self._scene
        if self._follower is None:
            if not scene.has_any(KINDS):
                return set()
            self._follower = scene.follow(*KINDS, _PARENT)
        changes = self._follower.take()
        if changes.only_moves:
            return set()
        if self._is_restructured(changes):
            self._rebuild()
            return None
        changed = {it for kind in self._slots for it in self._really_changed(kind, changes)}
        if any(it in self._hangs_from for it in changed):
            self._choose_labels()
        return {self._root_of[entity] for entity in changed}

    def project_labels(self, origin: Floats, camera: PlacedCamera) -> list[int]:
        """Find where a camera sees what the labels follow. Return the labels that have moved."""
        if not self._labels:
            return []
        scene = self._scene
        scene.propagate_transforms()
        points = np.ones((len(self._labels), 4))
        points[:, :3] = scene.matrices[self._followed, :, 3] - origin
        points[:, 1] += self._heights
        x, y, z, w = camera.view.clip_from_world @ points.T
        is_seen = (z >= -w) & (w > 0) & ~scene.hidden()[self._followed]
        for index in (it for it in self._behind_walls if is_seen[it]):
            eye, _ = camera.view.ray(np.array([x[index], y[index]]) / w[index])
            entity = scene.entities.item(self._followed[index])
            is_seen[index] = self._is_in_sight(origin + eye, origin + points[index, :3], entity)
        ndc = np.stack([x, y], axis=1) / np.where(is_seen, w, 1)[:, None]
        pixels = (ndc + 1) / 2 * camera.viewport[2:] + camera.viewport[:2]
        pixels[~is_seen] = np.inf
        moved, self._pixels = (pixels != self._pixels).any(axis=1), pixels
        return [self._labels[index] for index in np.flatnonzero(moved).tolist()]

    def is_label(self, entity: int) -> bool:
        """Return whether an entity's widgets follow something in the world."""
        return entity in self._points

    def point_of(self, label: int) -> tuple[float, float] | None:
        """Return the pixel that a label follows, or None if that is hidden or behind the camera."""
        x, y = self._pixels[self._points[label]].tolist()
        return None if x == np.inf else (x, y)

    def _is_restructured(self, changes: Changes) -> bool:
        if changes.reset:
            return True
        for kind in KINDS:
            slots, known = self._scene.slots_with(kind), self._slots.get(kind, _NO_SLOTS)
            if slots is not known and len(slots) != len(known):
                return True
        masks = changes.added, changes.removed, changes.written[_PARENT]
        return any(mask[self._watched].any() for mask in masks)

    def _really_changed(self, kind: type[Widget], changes: Changes) -> list[int]:
        """Return the entities whose fields differ: a script may assign the same in each frame."""
        if not changes.written[kind][slots := self._slots[kind]].any():
            return []
        before, self._bytes[kind] = self._bytes[kind], self._read(kind)
        differs = (before != self._bytes[kind]).any(axis=1)
        entities: list[int] = self._scene.entities[slots[differs]].tolist()
        return entities

    def _read(self, kind: type[Widget]) -> Ints:
        columns = self._scene.values(kind, slots := self._slots[kind]).values()
        return np.hstack([column.reshape(len(slots), -1).view(np.uint8) for column in columns])

    def _rebuild(self) -> None:
        scene = self._scene
        self._forget()
        for kind in KINDS:
            if len(slots := scene.slots_with(kind)):
                self._slots[kind] = slots
                self._bytes[kind] = self._read(kind)
                for entity in scene.entities[slots].tolist():
                    if widget := component_of(entity, kind):
                        self.widgets.setdefault(entity, []).append(widget)
        if not self._slots:
            self._follower = None
        watched = set(scene.entities[np.concatenate([_NO_SLOTS, *self._slots.values()])].tolist())
        # For each root under an entity of the world: that parent, and whether it is of a mesh.
        self._hangs_from: dict[int, tuple[int, bool]] = {}
        for entity in sorted(self.widgets):
            if (parent := self._find_parent(entity, watched)) is None:
                self.roots.append(entity)
            else:
                self.children.setdefault(parent, []).append(entity)
        self._watched = scene.slots_of(np.array(list(watched), np.int64))
        self._root_of, pending = {root: root for root in self.roots}, list(self.roots)
        for entity in pending:  # which grows
            pending += (children := self.children.get(entity, []))
            self._root_of |= dict.fromkeys(children, self._root_of[entity])
        self._choose_labels()

    def _find_parent(self, entity: int, watched: set[int]) -> int | None:
        """Return the entity in whose widget this one is laid out, or note what it hangs from."""
        parent = ancestor = _parent_of(entity)
        is_of_mesh = is_carried = False
        while ancestor is not None:
            watched.add(ancestor)
            # A camera with a Crosshair, or a mesh with a label, is a thing in the world.
            is_of_mesh |= component_of(ancestor, MeshRef) is not None
            is_carried |= component_of(ancestor, Camera) is not None
            if ancestor in self.widgets and not (is_of_mesh or is_carried):
                return ancestor
            ancestor = _parent_of(ancestor)
        if parent is not None:  # what a camera carries is part of the screen already
            self._hangs_from[entity] = parent, is_of_mesh and not is_carried
        return None

    def _choose_labels(self) -> None:
        labels = {}
        for entity, (parent, is_of_mesh) in self._hangs_from.items():
            above = getattr(self.widgets[entity][0], "above", None)
            if is_of_mesh or above is not None:
                labels[entity] = parent, above or 0
        known = {label: self._pixels[index] for label, index in self._points.items()}
        self._labels, self._points = list(labels), {it: index for index, it in enumerate(labels)}
        self._followed = self._scene.slots_of(np.array([it[0] for it in labels.values()], np.int64))
        self._behind_walls = [
            index
            for label, index in self._points.items()
            if not getattr(self.widgets[label][0], "through_walls", True)
        ]
        self._heights = np.array([it[1] for it in labels.values()], float)
        self._pixels = np.reshape([known.get(it, (np.inf, np.inf)) for it in labels], (-1, 2))


def _parent_of(entity: int) -> int | None:
    transform = transform_of(entity)
    return transform.parent if transform else None
