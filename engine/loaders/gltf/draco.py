"""Decompresses the primitives that use KHR_draco_mesh_compression."""

import io
import struct
from typing import Any

from numpy.typing import NDArray

from engine.core import limits
from engine.loaders.gltf.container import Container
from engine.loaders.gltf.schema import Draco, Primitive, pick
from engine.maths.arrays import Ints

_HEADER = struct.Struct("<5s4BH")
_POINT_CLOUD, _EDGEBREAKER, _HAS_METADATA = 0, 1, 0x8000
_LEEWAY = 4  # an encoder may split vertices after the exporter has counted them


def decompress(
    draco: Draco, primitive: Primitive, container: Container
) -> tuple[dict[str, NDArray[Any]], Ints | None]:
    """Return the vertex attributes by name, and the triangle indices or None for points."""
    import DracoPy  # imported here so that other models do not wait for it

    data = bytes(container.view(draco.buffer_view))
    declared = max(
        pick(container.document.accessors, index, "accessors").count
        for index in (primitive.attributes["POSITION"], primitive.indices)
        if index is not None
    )
    # The decoder allocates whatever the data claims, which one wrong byte can make gigabytes.
    claimed = _claimed_vertices(io.BytesIO(data))
    if claimed > _LEEWAY * declared:
        raise ValueError(
            f"its Draco data claims {claimed:,} vertices, but its accessors only {declared:,}"
        )
    limits.VERTICES.check(claimed)
    try:
        decoded = DracoPy.decode(data)
    except Exception as error:  # DracoPy's errors share no narrower base class
        raise ValueError(f"its Draco data cannot be decoded ({error})") from None
    unpacked = {}
    for name, number in draco.attributes.items():
        attribute = decoded.get_attribute_by_unique_id(number)
        if attribute is None or attribute["data"] is None:
            raise ValueError(f"its Draco data lacks {name}")
        unpacked[name] = attribute["data"]
    return unpacked, decoded.faces.ravel() if hasattr(decoded, "faces") else None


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
