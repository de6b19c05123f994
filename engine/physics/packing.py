"""Packs a snapshot of the simulation into text for a save, and unpacks one that is unchanged.

Nothing is unpacked until its checksum has matched. Anyone can work out a checksum, so a snapshot is
trusted only if this process packed it.
"""

import base64
import collections
import hashlib
import zlib
from typing import Any, TypeVar

import msgspec
import numpy as np
from pyglm import glm

from engine.core.saved_state import EntityRef
from engine.maths.arrays import Floats
from engine.physics.solver import RAPIER_VERSION
from engine.physics.state import PackedSnapshot, PhysicsState

Snapshot = TypeVar("Snapshot")

_LAYOUT = 6  # of the snapshots. A save with another number resumes from its readable state
_LARGEST = 1 << 29  # bytes unpacked, which is some 200,000 bodies
_own_checksums = collections.deque[str](maxlen=256)


def pack(snapshot: object, state: PhysicsState) -> PackedSnapshot:
    """Return a snapshot as text that is valid only beside this readable state."""
    table = _EntityTable([])
    text = base64.b64encode(zlib.compress(table.encode(snapshot), 1)).decode()
    _own_checksums.append(checksum := _checksum(table, state, text))
    return PackedSnapshot(table.entities, checksum, text)


def is_own(state: PhysicsState) -> bool:
    """Return whether this process packed the snapshot of a state that `unpack` has accepted."""
    return state.solver is not None and state.solver.checksum in _own_checksums


def unpack(state: PhysicsState, kind: type[Snapshot]) -> Snapshot | None:
    """Return a state's snapshot, or None if either was changed or another version wrote them."""
    if not (packed := state.solver):
        return None
    table = _EntityTable(packed.entities)
    if packed.checksum != _checksum(table, state, packed.data):
        return None
    try:
        data = zlib.decompressobj().decompress(base64.b64decode(packed.data), _LARGEST)
        return table.decode(data, kind)
    except (ValueError, LookupError, zlib.error, msgspec.DecodeError):
        return None


def _checksum(table: "_EntityTable", state: PhysicsState, text: str) -> str:
    written = table.encode(
        PhysicsState(bodies=state.bodies, characters=state.characters, joints=state.joints)
    )
    # As it is once it has been read, when every 0 has become 0.0.
    readable = table.encode(table.decode(written, PhysicsState))
    versions = f"{_LAYOUT} {RAPIER_VERSION} {len(table.entities)} "
    return hashlib.sha256((versions + text).encode(errors="replace") + readable).hexdigest()


class _EntityTable:
    """Encodes each entity as its index in a list, since its number changes when it is loaded."""

    def __init__(self, entities: list[EntityRef]) -> None:
        self.entities = list(entities)
        self._indices = {it.entity: index for index, it in enumerate(entities)}
        self.encode = msgspec.msgpack.Encoder(enc_hook=self._to_plain).encode

    def decode(self, data: bytes, kind: type[Snapshot]) -> Snapshot:
        return msgspec.msgpack.decode(data, type=kind, dec_hook=self._from_plain)

    def _to_plain(self, value: Any) -> object:
        if isinstance(value, np.ndarray):
            return value.shape, value.astype("<f8").tobytes()
        if not isinstance(value, EntityRef):
            return list(value)  # a vector or a quaternion
        if value.entity not in self._indices:
            self._indices[value.entity] = len(self.entities)
            self.entities.append(value)
        return self._indices[value.entity]

    def _from_plain(self, kind: type, plain: Any) -> object:
        if kind in (glm.dvec3, glm.dquat):
            return kind(*_checked(np.array(plain, float)).tolist())
        if kind is EntityRef:
            return self.entities[plain]
        return _checked(np.frombuffer(plain[1], "<f8").reshape(plain[0]).astype(float))


def _checked(numbers: Floats) -> Floats:
    if np.isnan(numbers).any():
        raise ValueError("a snapshot holds NaN")
    return numbers
