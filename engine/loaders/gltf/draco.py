"""Decompresses the primitives that use KHR_draco_mesh_compression."""

import contextlib
import io
import struct
from collections.abc import Sequence

from engine.core import limits
from engine.core.errors import GloamError
from engine.loaders.gltf.container import Container
from engine.loaders.gltf.schema import Draco, Primitive, pick
from engine.maths.arrays import Ints
from engine.resources.codecs.decoder_process import Job, decode_each
from engine.resources.codecs.native import Arrays

_HEADER = struct.Struct("<5s4BH")
_POINT_CLOUD, _EDGEBREAKER, _HAS_METADATA = 0, 1, 0x8000
_LEEWAY = 4  # an encoder may split vertices after the exporter has counted them


class DracoMeshes:
    """Decodes the Draco data of these primitives, all together when the first is needed."""

    def __init__(self, container: Container, primitives: Sequence[Primitive]) -> None:
        self._container, self._primitives = container, primitives
        self._decoded: dict[int, Arrays | str] = {}  # or the fault, by bufferView

    def decompress(self, draco: Draco, primitive: Primitive) -> tuple[Arrays, Ints | None]:
        """Return the vertex attributes by name, and the triangle indices or None for points."""
        self._check_size(draco, primitive)
        self._decoded = self._decoded or self._decode_all()
        if isinstance(arrays := self._decoded[draco.buffer_view], str):
            raise ValueError(f"its Draco data cannot be decoded ({arrays})")
        if lacking := [name for name, it in draco.attributes.items() if str(it) not in arrays]:
            raise ValueError(f"its Draco data lacks {lacking[0]}")
        unpacked = {name: arrays[str(number)] for name, number in draco.attributes.items()}
        return unpacked, arrays["faces"].ravel() if "faces" in arrays else None

    def _decode_all(self) -> dict[int, Arrays | str]:
        ids: dict[int, set[int]] = {}  # of the attributes, by bufferView
        for primitive in self._primitives:
            if (draco := primitive.extensions.draco) and "POSITION" in primitive.attributes:
                with contextlib.suppress(GloamError, ValueError, OSError):  # raised in its turn
                    self._check_size(draco, primitive)
                    ids.setdefault(draco.buffer_view, set()).update(draco.attributes.values())
        jobs = [Job(self._container.view(view), [sorted(own)]) for view, own in ids.items()]
        limits.DECOMPRESSED.check(sum(len(it.data) for it in jobs))  # views may overlap
        return dict(zip(ids, decode_each("draco", jobs), strict=True))

    def _check_size(self, draco: Draco, primitive: Primitive) -> None:
        """The decoder allocates what the data claims, which one wrong byte can make gigabytes."""
        data = self._container.view(draco.buffer_view)
        declared = max(
            pick(self._container.document.accessors, index, "accessors").count
            for index in (primitive.attributes["POSITION"], primitive.indices)
            if index is not None
        )
        claimed = _claimed_vertices(io.BytesIO(data))
        if claimed > _LEEWAY * declared:
            raise ValueError(
                f"its Draco data claims {claimed:,} vertices, but its accessors only {declared:,}"
            )
        limits.VERTICES.check(claimed)


def _claimed_vertices(stream: io.BytesIO) -> int:
    """Return the vertex count in a Draco header, or half its face count if that is larger."""
    magic, major, minor, kind, method, flags = _HEADER.unpack(_take(stream, _HEADER.size))
    if magic != b"DRACO" or (major, minor) < (2, 2):
        raise ValueError("its Draco data is not of version 2.2 or later, as glTF requires")
    if flags & _HAS_METADATA:
        for _ in range(_number(stream)):
            _number(stream)  # the id of the attribute that this metadata describes
            _skip_metadata(stream)
        _skip_metadata(stream)
    if kind == _POINT_CLOUD:
        return int.from_bytes(_take(stream, 4), "little")
    if method == _EDGEBREAKER:
        _take(stream, 1)  # the traversal method
        points, faces = _number(stream), _number(stream)
    else:
        faces, points = _number(stream), _number(stream)
    return max(points, faces // 2)


def _skip_metadata(stream: io.BytesIO) -> None:
    """Skip one metadata block: its key-value pairs, and then its nested blocks."""
    unread = 1
    while unread:
        for _ in range(_number(stream)):
            _take(stream, _take(stream, 1)[0])
            _take(stream, _number(stream))
        unread += _number(stream) - 1
        if unread:
            _take(stream, _take(stream, 1)[0])


def _number(stream: io.BytesIO) -> int:
    """Read an unsigned LEB128 integer: seven bits a byte, the least significant first."""
    number = 0
    for shift in range(0, 35, 7):
        [byte] = _take(stream, 1)
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            return number
    raise ValueError("its Draco data has a count of more than 32 bits")


def _take(stream: io.BytesIO, size: int) -> bytes:
    if len(data := stream.read(size)) < size:
        raise ValueError("its Draco data ends too soon")
    return data
