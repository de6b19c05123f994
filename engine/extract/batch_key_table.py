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

NO_KEY = 0  # the number in a `BatchKeyTable` that stands for no mesh

_births = itertools.count(1)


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
        self._users: Ints = np.zeros(1, np.int64)
        self._in_use: BatchKeysInUse | None = None
        # These are indexed by number.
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
        """The keys that have references, other than the depth-only ones."""
        if self._in_use is None:
            batch_keys, births = tuple(self._lit_keys.values()), tuple(self._births.values())
            used = self._users > 0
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
        np.add.at(self._users, numbers, users)
        np.add.at(self._users, depth_only_numbers, users)
        return numbers[which], depth_only_numbers[which]

    def release(self, numbers: Ints) -> None:
        """Drop a reference to each. A key with none left is removed, freeing its mesh and maps."""
        numbers, users = np.unique(numbers[numbers != NO_KEY], return_counts=True)
        self._users[numbers] -= users
        for number in numbers[self._users[numbers] == 0].tolist():
            del self._numbers[self._batch_keys.pop(number)]
            if self._lit_keys.pop(number, None):
                del self._births[number]
            self._free.append(number)
            self.restlessness[number] = STILL
            self._in_use = None

    def _number(self, key: BatchKey) -> int:
        if key not in self._numbers:
            number = self._free.pop() if self._free else len(self._batch_keys) + 1
            if number == len(self._users):
                self._users = grown(self._users, 2 * number)
                self.transparent = grown(self.transparent, 2 * number)
                self.transmits = grown(self.transmits, 2 * number)
                self.sets_alpha = grown(self.sets_alpha, 2 * number)
                self.has_area = grown(self.has_area, 2 * number)
                self.moves = grown(self.moves, 2 * number)
                self.displaced = grown(self.displaced, 2 * number)
                self.has_holes = grown(self.has_holes, 2 * number)
                self.restlessness = grown(self.restlessness, 2 * number)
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
            self._in_use = None
        return self._numbers[key]
