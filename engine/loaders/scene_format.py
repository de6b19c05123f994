"""The shape of a scene file. docs/scene-files.md describes it."""

from dataclasses import dataclass
from typing import Any

import msgspec

from engine.components import COMPONENTS

VERSION = 1
COMPONENTS_BY_NAME = {kind.__name__: kind for kind in COMPONENTS}

# The components check their own fields, with the same messages as in a script.
Fields = dict[str, Any]


@dataclass(frozen=True)
class SceneId:
    """A component that remembers an entity's "id", so that saving keeps it."""

    name: str


class MeshEntry(msgspec.Struct, forbid_unknown_fields=True):
    positions: list[tuple[float, float, float]]
    indices: list[tuple[int, int, int]] | None = None
    normals: list[tuple[float, float, float]] | None = None
    uvs: list[tuple[float, float]] | None = None


class SceneFile(msgspec.Struct, forbid_unknown_fields=True):
    version: int
    settings: Fields = {}
    entities: list[dict[str, Any]] = []
    meshes: list[MeshEntry] = []
    images: list[bytes] = []  # PNG files, in base64
