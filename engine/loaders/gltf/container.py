"""Parses a .gltf or .glb file, and loads the buffers and images that it refers to."""

import base64
import contextlib
import math
import re
import struct
from pathlib import Path
from typing import Literal
from urllib.parse import unquote, unquote_to_bytes

import msgspec

from engine.core import limits
from engine.core.errors import GloamError
from engine.core.paths import require_file
from engine.loaders.confinement import Confinement, is_file_uri
from engine.loaders.gltf import meshopt
from engine.loaders.gltf.schema import BufferView, Document, Header, Meshopt, pick
from engine.loaders.load_context import error_context

_GLB_HEADER, _CHUNK_HEADER = struct.Struct("<4sII"), struct.Struct("<I4s")
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:")  # one letter would be a Windows drive


class Container:
    """A glTF file's parsed `document`, and its buffers, each of which is read on first use."""

    def __init__(self, path: Path, confinement: Confinement) -> None:
        self._confinement = confinement
        self._buffers: dict[int, memoryview] = {}
        self._decompressed: dict[int, memoryview | str] = {}  # or the fault, by bufferView
        data = path.read_bytes()
        if data.startswith(b"version https://git-lfs"):
            raise ValueError("it is a Git LFS pointer, not the model: run `git lfs pull`")
        text, self._binary = _chunks(data) if data.startswith(b"glTF") else (data, None)
        limits.TEXT_FILE.check(len(text))
        self.document = _parse(text)

    def view(self, index: int) -> memoryview:
        """Return the bytes of a bufferView."""
        view = pick(self.document.buffer_views, index, "bufferViews")
        if not (compressed := view.extensions.meshopt):
            return self._stored(index, view)
        if index not in self._decompressed:
            self._stored(index, compressed)  # for its error, if it cannot be read
            self._decompressed = meshopt.decompress(self._compressed_views())
        if isinstance(result := self._decompressed[index], str):
            raise ValueError(f"bufferViews[{index}]: {result}")
        return result

    def _compressed_views(self) -> dict[int, tuple[Meshopt, memoryview]]:
        """Return those that can be read, to decode together. Another is an error only if used."""
        views, unreadable = {}, set[int]()
        for index, view in enumerate(self.document.buffer_views):
            if (entry := view.extensions.meshopt) and entry.buffer not in unreadable:
                with contextlib.suppress(GloamError, ValueError, OSError):
                    views[index] = entry, self._stored(index, entry)
                unreadable |= {entry.buffer} - self._buffers.keys()
        return views

    def _stored(self, index: int, view: BufferView | Meshopt) -> memoryview:
        if view.buffer not in self._buffers:
            self._buffers[view.buffer] = self._read_buffer(view.buffer)
        data, end = self._buffers[view.buffer], view.byte_offset + view.byte_length
        if end > len(data):
            raise ValueError(f"bufferViews[{index}] ends at byte {end} of a buffer of {len(data)}")
        return data[view.byte_offset : end]

    def located(self, uri: str, what: Literal["buffer", "texture"]) -> Path | bytes:
        """Return the bytes of a data URI, or the path of the file that another URI names."""
        if uri[:5].lower() == "data:":
            kind, _, data = uri.partition(",")
            content = unquote_to_bytes(data)
            return base64.b64decode(content) if kind.endswith(";base64") else content
        name = uri if is_file_uri(uri) else unquote(uri)  # `find` unquotes a file URI itself
        if _SCHEME.match(name) and not is_file_uri(name):
            raise ValueError(
                f"{uri[:200]!r} is not a relative path, and Gloam fetches nothing: put the {what} "
                "beside the model, and name it there"
            )
        path = self._confinement.find(name, image=what == "texture")
        require_file(path, what)
        return path

    def _read_buffer(self, index: int) -> memoryview:
        buffer = pick(self.document.buffers, index, "buffers")
        with error_context(f"buffers[{index}]"):
            if buffer.uri is not None:
                source = self.located(buffer.uri, "buffer")
                data = memoryview(source.read_bytes() if isinstance(source, Path) else source)
            elif index == 0 and self._binary is not None:
                data = self._binary
            else:
                raise ValueError("it has no uri, and the file has no binary chunk for it")
            if len(data) < buffer.byte_length:
                raise ValueError(f"it is cut short: {len(data)} bytes of {buffer.byte_length}")
        return data[: buffer.byte_length]


def _chunks(data: bytes) -> tuple[bytes, memoryview | None]:
    """Return a .glb file's JSON chunk, and its binary chunk or None."""
    _, version, length = _GLB_HEADER.unpack_from(data.ljust(_GLB_HEADER.size, b"\xff"))
    if len(data) < _GLB_HEADER.size or length > len(data):
        raise ValueError(f"it is cut short at {len(data)} bytes: copy or export it again")
    _require_version(str(version))
    chunks: dict[bytes, memoryview] = {}
    end = _GLB_HEADER.size
    while end + _CHUNK_HEADER.size <= length and len(chunks) < 2:
        size, kind = _CHUNK_HEADER.unpack_from(data, end)
        start, end = end + _CHUNK_HEADER.size, end + _CHUNK_HEADER.size + size
        if end > length:
            raise ValueError(f"a chunk ends at byte {end}, past the file's {length}")
        chunks.setdefault(kind, memoryview(data)[start:end])
    if b"JSON" not in chunks:
        raise ValueError("it has no JSON chunk: export it again")
    return bytes(chunks[b"JSON"]).rstrip(b"\0"), chunks.get(b"BIN\0")


def _parse(data: bytes) -> Document:
    try:
        text = data.decode("utf-8-sig")
        # Check the version first, or a glTF 1.0 file would be reported as having wrong types.
        asset = msgspec.json.decode(text, type=Header).asset
        _require_version(asset.version if asset.min_version == "2.0" else asset.min_version)
        try:
            return msgspec.json.decode(text, type=Document, strict=False)
        except msgspec.ValidationError:
            # glTF lets any integer be written as 5126.0, which msgspec refuses for an enumeration.
            plain = msgspec.json.Decoder(float_hook=_int_if_whole).decode(text)
            return msgspec.convert(plain, Document, strict=False)
    except msgspec.ValidationError as error:
        raise ValueError(str(error)) from None
    except (UnicodeDecodeError, msgspec.DecodeError, RecursionError) as error:
        raise ValueError(f"it is not glTF, which is JSON in UTF-8 ({error})") from None


def _int_if_whole(text: str) -> float:
    number = float(text)
    if math.isinf(number):
        raise ValueError(f"{text[:40]} is too large a number")
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _require_version(version: str) -> None:
    if version.partition(".")[0] != "2":
        raise ValueError(f"it is glTF {version}, and Gloam reads 2.0: export it again")
