"""What entities must have in common to share a draw call."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints, grown
from engine.components.material import ALPHA_MODES, SHADINGS
from engine.components.table import Columns
from engine.resources.mesh import Mesh, bounding_box
from engine.resources.picture import Picture

NO_LOOK = 0


@dataclass(frozen=True)
class Look:
    """A mesh and the state it is drawn in. Colours and other factors go with each instance."""

    mesh: Mesh
    shading: str = "unlit"
    color_map: Picture | None = None
    specular_map: Picture | None = None
    masked: bool = False
    double_sided: bool = False
    is_silhouette: bool = False

    @cached_property
    def features(self) -> frozenset[str]:
        """The shader code that it needs."""
        wanted = {
            "PBR": self.shading == "pbr",
            "PHONG": self.shading == "phong",
            "COLOR_MAP": self.color_map,
            "SPECULAR_MAP": self.specular_map,
            "MASKED": self.masked,
        }
        return frozenset(name for name, on in wanted.items() if on)

    @cached_property
    def order(self) -> tuple[bool, list[str], int]:
        """Sorted by this, programs and maps change seldom, and cut-outs come last."""
        return self.masked, sorted(self.features), self.color_map.serial if self.color_map else 0

    @cached_property
    def silhouette(self) -> "Look":
        """The part of the look that its shadow depends on."""
        mask = self.color_map if self.masked else None
        return Look(self.mesh, color_map=mask, masked=self.masked, is_silhouette=True)


class LooksInUse(NamedTuple):
    """Those of all the scene's meshes, in view or not."""

    looks: tuple[Look, ...]
    version: object  # the same for as long as they are


class Looks:
    """Numbers the looks in use, so that arrays can hold and sort them."""

    def __init__(self) -> None:
        self._numbers: dict[Look, int] = {}
        self._looks: dict[int, Look] = {}
        self._free: list[int] = []
        self._users: Ints = np.zeros(1, np.int64)
        self._in_use: LooksInUse | None = None
        self.mesh_boxes: Floats = np.full((6, 1), -1, np.float32)  # by number, as `bounding_box`

    @property
    def in_use(self) -> LooksInUse:
        if self._in_use is None:
            looks = tuple(look for look in self._numbers if not look.is_silhouette)
            self._in_use = LooksInUse(looks, object())
        return self._in_use

    def __getitem__(self, number: int) -> Look:
        return self._looks[number]

    def take(self, meshes: Ints, materials: Columns) -> tuple[Ints, Ints]:
        """The numbers of the look and of the silhouette, for each mesh and its material."""
        names = ("shading", "color_map", "specular_map", "alpha_mode", "double_sided")
        keys = np.stack([meshes, *(materials[name] for name in names)])
        # Sorting rows is slow, so fold each into one number first.
        which = np.zeros(len(meshes), np.intp)
        for part in keys[(keys != keys[:, :1]).any(axis=1)]:
            which = np.unique(which * (part.max() + 1) + part, return_inverse=True)[1]
        firsts = np.unique(which, return_index=True)[1]
        looks = [_look(*key) for key in keys[:, firsts].T.tolist()]
        numbers = np.array([self._number(look) for look in looks], np.intp)
        silhouettes = np.array([self._number(look.silhouette) for look in looks], np.intp)
        users = np.bincount(which)
        np.add.at(self._users, numbers, users)
        np.add.at(self._users, silhouettes, users)
        return numbers[which], silhouettes[which]

    def give_back(self, numbers: Ints) -> None:
        """A look with no users is let go, and with it its mesh and its pictures."""
        numbers, users = np.unique(numbers[numbers != NO_LOOK], return_counts=True)
        self._users[numbers] -= users
        for number in numbers[self._users[numbers] == 0].tolist():
            del self._numbers[self._looks.pop(number)]
            self._free.append(number)
            self._in_use = None

    def _number(self, look: Look) -> int:
        if look not in self._numbers:
            number = self._free.pop() if self._free else len(self._looks) + 1
            if number == len(self._users):
                self._users = grown(self._users, 2 * number)
                self.mesh_boxes = np.ascontiguousarray(grown(self.mesh_boxes.T, 2 * number).T)
            self._numbers[look], self._looks[number] = number, look
            self.mesh_boxes[:, number] = bounding_box(look.mesh)
            self._in_use = None
        return self._numbers[look]


def _look(mesh: int, shading: int, color: int, specular: int, alpha: int, two_sides: int) -> Look:
    return Look(
        Mesh.numbered(mesh),
        SHADINGS[shading],
        Picture.numbered(color) if color else None,
        Picture.numbered(specular) if specular else None,
        masked=ALPHA_MODES[alpha] == "mask" and bool(color),
        double_sided=bool(two_sides),
    )
