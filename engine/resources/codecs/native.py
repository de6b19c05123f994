"""Calls the native image decoders. Run as a script, it serves them over its standard streams.

It imports nothing of the engine, so that the process starts quickly. See decoder_process.py.
"""

import io
import os
import struct
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

REQUEST = struct.Struct("<16sQ")  # a decoder's name, and the length of the file that follows
# An array's type and shape, and then its bytes. With no type, a message of shape[0] bytes follows.
REPLY = struct.Struct("<4s3Q")
READY = b"ready"


def basis_size(data: bytes) -> NDArray[Any]:
    """Return the width and height of a Basis Universal texture."""
    texture = _basis().open(data)
    return np.array([[[texture.width, texture.height]]], np.int64)


def basis(data: bytes) -> NDArray[Any]:
    """Return a Basis Universal texture's first and largest image, as RGBA."""
    return np.asarray(_basis().open(data).transcode(_basis().Target.RGBA8).data)


def exr(data: bytes) -> NDArray[Any]:
    """Return the RGB of an OpenEXR file's first part that has colour, or else its luminance."""
    import OpenEXR

    try:
        parts = OpenEXR.File(io.BytesIO(data), separate_channels=True).parts
    except (RuntimeError, UnicodeDecodeError):
        raise ValueError("its header is damaged") from None
    if not parts:  # the library only prints its complaint
        raise ValueError("its pixels are damaged or cut short")
    for part in parts:
        channels = {name: channel.pixels for name, channel in part.channels.items()}
        layers = sorted((name[:-1] for name in channels if f".{name}".endswith(".R")), key=_rank)
        for layer in layers:
            if f"{layer}G" in channels and f"{layer}B" in channels:
                return np.dstack([channels[layer + name] for name in "RGB"])
        if "Y" in channels:
            return _from_luminance(channels)
    raise ValueError("it has no channels called R, G and B, or Y")


DECODERS: dict[str, Callable[[bytes], NDArray[Any]]] = {
    decoder.__name__: decoder for decoder in (basis_size, basis, exr)
}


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
    while len(header := requests.read(REQUEST.size)) == REQUEST.size:
        name, length = REQUEST.unpack(header)
        data = requests.read(length)
        try:
            array = np.ascontiguousarray(DECODERS[name.rstrip(b"\0").decode()](data))
            reply = REPLY.pack(array.dtype.str.encode(), *array.shape), array.data
        except Exception as error:  # the libraries raise many kinds
            message = (str(error) or type(error).__name__).encode(errors="replace")
            reply = REPLY.pack(b"", len(message), 0, 0), memoryview(message)
        replies.writelines(reply)
        replies.flush()


if __name__ == "__main__":
    sys.path += sys.argv[1:]  # the parent's, which may have been added to as it ran
    serve()
