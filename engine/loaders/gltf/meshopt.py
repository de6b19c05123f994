"""Decompresses the bufferViews that use EXT_meshopt_compression or KHR_meshopt_compression."""

from engine.loaders.gltf.schema import Meshopt

_BEST_RATIO = 1024  # of zeros, in version 1 of the vertex codec


def decompress(entry: Meshopt, data: memoryview) -> memoryview:
    """Return a bufferView's bytes. The decoder is written to be safe on any input."""
    import meshopt  # imported here so that other models do not wait for it

    size = entry.count * entry.byte_stride
    if size > _BEST_RATIO * len(data):
        raise ValueError(f"its meshopt data claims {size:,} bytes, but has only {len(data):,}")
    if entry.filter != "NONE" and entry.mode != "ATTRIBUTES":
        raise ValueError(f"its meshopt data is {entry.mode}, which can have no filter")
    try:
        rows = meshopt.decode_gltf_buffer(
            bytes(data), entry.count, entry.byte_stride, entry.mode, entry.filter
        )
    except (ValueError, RuntimeError) as error:
        raise ValueError(f"its meshopt data cannot be decoded ({error})") from None
    return memoryview(rows.reshape(-1).view("u1"))
