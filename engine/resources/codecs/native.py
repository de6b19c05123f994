"""Calls the native decoders. Run as a script, it serves them over its standard streams.

It imports the engine only to simplify meshes, so that the process starts quickly.
See decoder_process.py.
"""

import io
import json
import os
import struct
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Each message is the length of a header, that header in JSON, and the bytes that it describes.
# A request's has a decoder's name, and each job's length and options. Each job gets a reply, whose
# header is an error's text, or else has the type and the shape of each array by its name.
LENGTH = struct.Struct("<Q")
READY = b"ready"

Arrays = dict[str, NDArray[Any]]


def basis_size(data: bytes) -> Arrays:
    """Return the width and height of a Basis Universal texture."""
    texture = _basis().open(data)
    return {"size": np.array([texture.width, texture.height], np.int64)}


def basis(data: bytes) -> Arrays:
    """Return a Basis Universal texture's first and largest image, as RGBA."""
    return {"pixels": np.asarray(_basis().open(data).transcode(_basis().Target.RGBA8).data)}


def exr(data: bytes) -> Arrays:
    """Return the number and the RGB of an OpenEXR file's first part with colour or luminance."""
    import OpenEXR

    try:
        parts = OpenEXR.File(io.BytesIO(data), separate_channels=True).parts
    except (RuntimeError, UnicodeDecodeError):
        raise ValueError("its header is damaged") from None
    if not parts:  # the library only prints its complaint
        raise ValueError("its pixels are damaged or cut short")
    for number, part in enumerate(parts):
        channels = {name: channel.pixels for name, channel in part.channels.items()}
        layers = sorted((name[:-1] for name in channels if f".{name}".endswith(".R")), key=_rank)
        for layer in layers:
            if f"{layer}G" in channels and f"{layer}B" in channels:
                pixels = np.dstack([channels[layer + name] for name in "RGB"])
                return {"pixels": pixels, "part": np.array([number])}
        if "Y" in channels:
            return {"pixels": _from_luminance(channels), "part": np.array([number])}
    raise ValueError("it has no channels called R, G and B, or Y")


def draco(data: bytes, ids: list[int]) -> Arrays:
    """Return those of these attributes that a Draco stream has, by their ids, and its faces."""
    import DracoPy

    decoded = DracoPy.decode(data)
    attributes = {str(it): decoded.get_attribute_by_unique_id(it) for it in ids}
    arrays = {name: it["data"] for name, it in attributes.items() if it and it["data"] is not None}
    return arrays | ({"faces": decoded.faces} if hasattr(decoded, "faces") else {})


def meshopt(data: bytes, count: int, stride: int, mode: str, filter_name: str) -> Arrays:
    """Return the rows of a glTF bufferView that meshoptimizer compressed."""
    from meshopt import decode_gltf_buffer

    return {"rows": decode_gltf_buffer(data, count, stride, mode, filter_name)}


def simplify(data: bytes) -> Arrays:
    """Return a mesh's levels of detail."""
    from engine.resources.lod import levels

    return levels.simplify(data)


def physics_world(data: bytes) -> Arrays:
    """Put one of Rapier's snapshots through what a game does to a world, and return nothing."""
    import rapier3d as rapier

    world: Any = rapier.PhysicsWorld.restore(data)
    world.set_num_threads(1)
    world.update_query_pipeline()
    everywhere = rapier.Aabb([-1e18] * 3, [1e18] * 3)
    world.query_pipeline.intersect_aabb_conservative(everywhere, lambda _: None)
    for _ in range(3):
        world.step()
        world.wake_up_all(True)
    bodies = [(key, it.translation, it.rotation) for key, it in world.rigid_bodies]
    if not np.isfinite([(*at.to_tuple(), *turn.to_tuple()) for _, at, turn in bodies]).all():
        raise ValueError("it gives a body a pose that is not finite")
    for _ in range(4):  # these take the places that removed ones have left
        world.add_body(rapier.RigidBody.dynamic(), [rapier.Collider.ball(1e-3)])
    for half in (bodies[::2], bodies[1::2]):
        for key, *_ in half:
            world.remove_body(key)
        world.step()
    return {}


_DECODERS: dict[str, Callable[..., Arrays]] = {
    decoder.__name__: decoder
    for decoder in (basis_size, basis, exr, draco, meshopt, simplify, physics_world)
}


def decode(decoder: str, data: bytes, options: list[Any]) -> Arrays | str:
    """Return what a decoder makes of some data, or the text of its error."""
    try:
        return _DECODERS[decoder](data, *options)
    except Exception as error:  # the libraries raise many kinds
        return str(error) or type(error).__name__


def framed(header: object) -> bytes:
    """Return the start of a message."""
    text = json.dumps(header).encode()
    return LENGTH.pack(len(text)) + text


def _basis() -> Any:
    try:
        import opengl_basisu
    except ImportError:
        raise ValueError("it needs the package opengl-basisu, which is not installed") from None
    return opengl_basisu


def _rank(layer: str) -> tuple[bool, bool]:
    """Sort the unnamed layer first, and then the one in which Blender has the finished picture."""
    return bool(layer), "Combined" not in layer


def _from_luminance(channels: dict[str, NDArray[Any]]) -> NDArray[Any]:
    """Return RGB from luminance and, if there is any, chroma of a lower resolution."""
    luminance = channels["Y"].astype(np.float32)
    if not ("RY" in channels and "BY" in channels):
        return np.dstack([luminance] * 3)
    rows, columns = (
        np.arange(full) * few // full
        for full, few in zip(luminance.shape, channels["RY"].shape, strict=True)
    )
    red, blue = ((1 + channels[name][np.ix_(rows, columns)]) * luminance for name in ("RY", "BY"))
    return np.dstack([red, (luminance - 0.2126 * red - 0.0722 * blue) / 0.7152, blue])


def serve() -> None:
    """Answer the requests on standard input until it ends."""
    # A shipped game with no console may have no `sys.stdin`.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # or what a library prints would land among the replies
    replies.write(READY)
    replies.flush()
    while len(length := requests.read(LENGTH.size)) == LENGTH.size:
        decoder, jobs = json.loads(requests.read(*LENGTH.unpack(length)))
        # The parent reads nothing until it has written everything.
        for data, options in [(requests.read(size), options) for size, options in jobs]:
            replies.writelines(_reply(decode(decoder, data, options)))
            replies.flush()  # so that a crash is put down to the right job


def _reply(result: Arrays | str) -> Iterator[bytes | memoryview]:
    if isinstance(result, str):
        yield framed(result)
        return
    yield framed({name: (array.dtype.str, array.shape) for name, array in result.items()})
    yield from (np.ascontiguousarray(array).data for array in result.values() if array.size)


if __name__ == "__main__":
    sys.path += sys.argv[1:]  # the parent's, which may have been added to as it ran
    serve()
