"""Defines `Model`, a loaded model file, from which the entities of each instance are copied."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from engine.maths.arrays import Ints
from engine.resources.clips import Clips
from engine.resources.deforming import Skin
from engine.resources.resource import Resource

if TYPE_CHECKING:
    from engine.components.record import Record

TOP = -1  # the parent of the parts that hang from the instance itself
SUFFIXES = (".glb", ".gltf", ".fbx", ".obj", ".stl", ".ply")
PREFAB_SUFFIX = ".json"

_Component = TypeVar("_Component")


@dataclass
class Part:
    """Describes one entity of a model. `parent` is an index into the model's parts, or TOP.

    Parts may share a component. They then share its copy in each instance.
    """

    parent: int
    components: "list[Record]"
    skin: Skin | None = None
    pieces: list[int] = field(default_factory=list)  # the children that make up its own mesh
    keeps: "frozenset[type[Record]]" = frozenset()  # the classes that it never takes from the root
    own: frozenset[str] = frozenset()  # the names of the game's components that a prefab gives it

    def get(self, kind: type[_Component]) -> _Component | None:
        """Return the part's component of this class, or None."""
        return next((found for found in self.components if isinstance(found, kind)), None)


@dataclass(eq=False, repr=False)
class Model(Resource):
    """Holds the parts and the clips of a model file, which all of its instances share."""

    path: Path
    parts: list[Part]  # each after its parent
    clips: Clips = field(default_factory=Clips)
    # How many lights, cameras and skins were read, whether or not a part has them.
    counts: dict[str, int] = field(default_factory=dict)
    sources: dict[Path, object] = field(default_factory=dict)  # every file read, and its version
    absent: frozenset[int] = frozenset()  # the parts that the prefab which places it has deleted
    base: "Model | None" = None  # as its file has it, if a prefab that places it changes its parts
    is_missing: bool = False  # whether it is the editor's stand-in for a file
    depth: int = 0  # of prefabs within prefabs

    def __post_init__(self) -> None:
        Resource.__init__(self)

    @cached_property
    def components(self) -> "list[Record]":
        """The components of all the parts, with a shared one listed once."""
        return list({found: None for part in self.parts for found in part.components})


@dataclass(eq=False, repr=False, kw_only=True)
class Prefab(Model):
    """A scene file that is placed as a model is. A part may be the root of another model."""

    totals: tuple[int, int]  # of entities and lights, with those of the models within
    labels: list[tuple[str | None, str, str]]  # each part's id, name and digest
    registry: object  # of the level whose classes it builds
    finish: Callable[[int, Ints], None]  # is called with each new copy's root and parts


# Reads a model file. engine/__init__.py sets it, since the loaders are in a higher layer.
read: Callable[[Path], Model]
