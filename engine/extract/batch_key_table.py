"""Numbers the batch keys that are in use, so that arrays can hold and sort them."""

import itertools
from weakref import WeakKeyDictionary

import numpy as np

from engine.components.table import Columns
from engine.extract.batch_keys import (
    STILL,
    BatchKey,
    BatchKeysInUse,
    batch_key_for,
    material_states,
)
from engine.maths.arrays import Floats, Ints, Mask, grown
from engine.resources.mesh import Mesh, bounding_box
from engine.resources.resource import serial_of

NO_KEY = 0  # the number in a `BatchKeyTable` that stands for no mesh

_births = itertools.count(1)
_COLUMNS = (
    *("users", "stood_in_for", "transparent", "transmits", "sets_alpha", "has_area", "moves"),
    *("displaced", "has_holes", "restlessness", "mesh_serials", "mergeable_vertices"),
)


class BatchKeyTable:
    """Gives each `BatchKey` in use a reference-counted number, which arrays can hold and sort."""

    def __init__(self) -> None:
        self._numbers: dict[BatchKey, int] = {}
        self._batch_keys: dict[int, BatchKey] = {}
        self._boxes: WeakKeyDictionary[Mesh, Floats] = WeakKeyDictionary()
        # By number, and from the oldest: the keys that are not depth-only, and their births.
        self._lit_keys: dict[int, BatchKey] = {}
        self._births: dict[int, int] = {}
        self._free: list[int] = []
        self._in_use: BatchKeysInUse | None = None
        # These are indexed by number.
        self.users: Ints = np.zeros(1, np.int64)
        self.stood_in_for: Ints = np.zeros(1, np.int64)  # of the users, those drawn by a merged key
        self.mesh_serials: Ints = np.zeros(1, np.int64)
        self.mergeable_vertices: Ints = np.zeros(1, np.int64)  # 0 if it cannot be merged
        self.mesh_boxes: Floats = np.full((6, 1), -1, np.float32)  # as `bounding_box` gives them
        self.transparent: Mask = np.zeros(1, bool)  # blended or transmissive
        self.transmits: Mask = np.zeros(1, bool)
        self.sets_alpha: Mask = np.zeros(1, bool)  # its shader does
        self.has_area: Mask = np.zeros(1, bool)  # lines and points cast no shadow
        self.moves: Mask = np.zeros(1, bool)  # its shader does
        self.displaced: Mask = np.zeros(1, bool)  # its shader may move it out of its box
        self.has_holes: Mask = np.zeros(1, bool)  # its material's factors may shape its shadow
        self.restlessness: Ints = np.zeros(1, np.uint8)  # of the keys in use

    @property
    def in_use(self) -> BatchKeysInUse:
        """The keys that meshes are drawn with, other than the depth-only ones."""
        if self._in_use is None:
            batch_keys, births = tuple(self._lit_keys.values()), tuple(self._births.values())
            used = self.users > self.stood_in_for
            if self.stood_in_for.any():
                is_drawn = used.take(np.fromiter(self._births, np.intp)).tolist()
                batch_keys = tuple(itertools.compress(batch_keys, is_drawn))
                births = tuple(itertools.compress(births, is_drawn))
            kinds = bool(self.transparent[used].any()), bool(self.transmits[used].any())
            self._in_use = BatchKeysInUse(batch_keys, *kinds, births)
        return self._in_use

    def __getitem__(self, number: int) -> BatchKey:
        return self._batch_keys[number]

    def acquire(self, meshes: Ints, materials: Columns) -> tuple[Ints, Ints]:
        """Return the numbers of the key and of the depth-only key for each mesh and its material.

        `meshes` are serial numbers, and `materials` has a column of "extensions" too.
        Each number that is returned must be given to `release` later.
        """
        keys = np.stack([meshes, *material_states(materials)], dtype=np.int64)
        # Sorting rows is slow, so fold each into one number first.
        which = np.zeros(len(meshes), np.intp)
        for part in keys[(keys != keys[:, :1]).any(axis=1)]:
            which = np.unique(which * (part.max() + 1) + part, return_inverse=True)[1]
        firsts = np.unique(which, return_index=True)[1] if which.any() else which[:1]
        batch_keys = [batch_key_for(*state) for state in keys[:, firsts].T.tolist()]
        numbers = np.array([self._number(key) for key in batch_keys], np.intp)
        depth_only_numbers = np.array([self._number(key.depth_only) for key in batch_keys], np.intp)
        users = np.bincount(which)
        if self.stood_in_for[numbers].any():  # such a key may now be drawn again
            self._in_use = None
        np.add.at(self.users, numbers, users)
        np.add.at(self.users, depth_only_numbers, users)
        return numbers[which], depth_only_numbers[which]

    def release(self, numbers: Ints) -> None:
        """Drop a reference to each. A key with none left is removed, freeing its mesh and maps."""
        numbers, users = np.unique(numbers[numbers != NO_KEY], return_counts=True)
        self.users[numbers] -= users
        if self.stood_in_for[numbers].any():
            self._in_use = None
        for number in numbers[self.users[numbers] == 0].tolist():
            self._remove(number)

    def stand_in(self, own: int, key: BatchKey, users: int) -> tuple[int, int]:
        """Note that some users of the number `own` are drawn with a merged key.

        Returns the numbers of that key and of its depth-only key, for `end_standing_in`.
        """
        numbers = self._number(key), self._number(key.depth_only)
        for number in numbers:
            self.users[number] += users
        self.stood_in_for[own] += users
        self._in_use = None
        return numbers

    def end_standing_in(self, own: int, *numbers: int) -> None:
        """Undo `stand_in` for one user."""
        self.stood_in_for[own] -= 1
        self._in_use = None
        for number in numbers:
            self.users[number] -= 1
            if not self.users[number]:
                self._remove(number)

    def _remove(self, number: int) -> None:
        del self._numbers[self._batch_keys.pop(number)]
        if self._lit_keys.pop(number, None):
            del self._births[number]
        self._free.append(number)
        self.restlessness[number] = STILL
        self._in_use = None

    def _number(self, key: BatchKey) -> int:
        if key not in self._numbers:
            number = self._free.pop() if self._free else len(self._batch_keys) + 1
            if number == len(self.users):
                for name in _COLUMNS:
                    setattr(self, name, grown(getattr(self, name), 2 * number))
                self.mesh_boxes = np.ascontiguousarray(grown(self.mesh_boxes.T, 2 * number).T)
            self._numbers[key], self._batch_keys[number] = number, key
            if not key.is_depth_only:
                self._lit_keys[number], self._births[number] = key, next(_births)
            if key.mesh not in self._boxes:  # a param that changes makes a key in every frame
                self._boxes[key.mesh] = bounding_box(key.mesh)
            self.mesh_boxes[:, number] = self._boxes[key.mesh]
            if key.cull_margin:
                self.mesh_boxes[3:, number] += key.cull_margin
            self.transparent[number], self.transmits[number] = key.is_see_through, key.transmits
            self.sets_alpha[number] = bool(key.hooks and key.hooks.sets_alpha)
            self.has_area[number] = key.mesh.mode == "triangles"
            self.moves[number], self.displaced[number] = key.moves, key.is_displaced
            self.has_holes[number] = key.masked or key.is_see_through or key.is_cut
            self.restlessness[number] = key.restlessness
            self.mesh_serials[number] = serial_of(key.mesh)
            self.mergeable_vertices[number] = key.is_mergeable * len(key.mesh.positions)
            self._in_use = None
        return self._numbers[key]
