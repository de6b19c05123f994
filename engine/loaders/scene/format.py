"""Defines the schema of a scene file. docs/scene-files.md describes it."""

from dataclasses import dataclass
from typing import Any

import msgspec

from engine.components import COMPONENTS

VERSION = 2
PART_KEYS = ("part_of", "part", "deleted")
SAME_AS = "same_as"  # in place of a component's fields: the id of an entity that shares it
GAME_PREFIX = "res://"  # starts a path at the game's folder
UNTITLED = ".untitled.json"  # stands for the file of a scene that has none yet
COMPONENTS_BY_NAME = {kind.__name__: kind for kind in COMPONENTS}
# No class of a game can have one of these names. It may have that of any newer component, which a
# file then names with `ENGINE_PREFIX`.
RESERVED_NAMES = frozenset({
    "Name", "Tags", "Transform", "MeshRef", "Material", "Animator", "Morph", "LightComponent",
    "ShadowCaster", "Camera", "FirstPerson", "Flashlight", "Collider", "RigidBody", "Character",
    "Sound", "HudImage", "HudText", "Crosshair",
})  # fmt: skip
ENGINE_PREFIX = "engine."

# The components check their own fields, with the same messages as in a script.
Fields = dict[str, Any]


@dataclass(frozen=True)
class SceneId:
    """A component that remembers an entity's "id", so that saving keeps it."""

    name: str


class TerrainEntry(msgspec.Struct, forbid_unknown_fields=True):
    """What a Terrain is made from."""

    size: tuple[float, float]
    columns: int
    heights: bytes  # in metres, as little-endian 32-bit floats, row by row


class MeshEntry(msgspec.Struct, forbid_unknown_fields=True):
    """One item of a file's "meshes": the arguments of a Mesh, or else a `terrain`."""

    positions: list[tuple[float, float, float]] | None = None
    normals: list[tuple[float, float, float]] | None = None
    uvs: list[tuple[float, float]] | None = None
    second_uvs: list[tuple[float, float]] | None = None
    tangents: list[tuple[float, float, float, float]] | None = None
    colors: list[list[float]] | None = None
    indices: list[list[int]] | None = None
    mode: str = "triangles"
    terrain: TerrainEntry | None = None


class Fingerprint(msgspec.Struct, forbid_unknown_fields=True):
    """Shows that whoever saved a scene had a file that lies outside the scene's folder."""

    sha256: str
    folder: int  # the file system's number for the folder that holds it


class SceneFile(msgspec.Struct, forbid_unknown_fields=True):
    """The top level of a scene file."""

    version: int
    settings: Fields = {}
    entities: list[dict[str, Any]] = []
    state: dict[str, Any] = {}  # by the name of a system
    external: dict[str, Fingerprint] = {}  # by the name of a file
    meshes: list[MeshEntry] = []
    images: list[bytes] = []  # PNG files, or .npy files of floats, in base64
