"""Finds the images of FBX textures, in the file or beside it, and converts them to TextureMaps."""

import base64
import binascii
import math
from collections.abc import Iterable
from pathlib import Path

from engine.loaders.fbx.document import Document, Object
from engine.loaders.fbx.records import Record
from engine.loaders.named_images import decode_images, find_image
from engine.resources.texture_map import TextureMap

KINDS = ("Texture", "LayeredTexture")
_DEEPEST = 8  # textures inside textures


class Textures:
    """The decoded images of the textures that are in use."""

    def __init__(self, document: Document, used: Iterable[Object]) -> None:
        self._context = document.context
        # Where several videos name one file, only one of them holds it.
        self._embedded: dict[Object | str, bytes] = {}
        for video in document.all("Video"):
            if content := _content(video.record):
                self._embedded[video] = content
                self._embedded.update(dict.fromkeys(_file_names(video.record), content))
        self._found: dict[tuple[str, ...], Path | None] = {}
        sources = {texture: self._source(texture) for texture in dict.fromkeys(used)}
        images = decode_images(filter(None, sources.values()), self._context)
        self._images = {texture: images[it] for texture, it in sources.items() if it in images}

    def __contains__(self, texture: object) -> bool:
        return texture in self._images

    def map_of(self, texture: Object, second_uv_set: str | None) -> TextureMap:
        """Return a texture as a map for a mesh whose second UVs are the set of this name."""
        right, up, _ = texture.vector("Translation")
        across, upward, _ = texture.vector("Scaling", 1)
        angle = texture.vector("Rotation")[2]
        sine, cosine = math.sin(math.radians(angle)), math.cos(math.radians(angle))
        u, v = ("clamp" if texture.number(f"WrapMode{axis}") else "repeat" for axis in "UV")
        return TextureMap(
            self._images[texture],
            uv_set=int(texture.text("UVSet") == second_uv_set),
            offset=(right - sine * upward, 1 - cosine * upward - up),  # FBX's v runs upwards
            rotation=angle,
            scale=(across, upward),
            wrap=(u, v),
        )

    def _source(self, texture: Object) -> Path | bytes | None:
        videos = texture.connected("Video")
        names = tuple(dict.fromkeys(n for it in (texture, *videos) for n in _file_names(it.record)))
        keys: list[Object | str] = [*videos, *names]
        if content := next(filter(None, map(self._embedded.get, keys)), None):
            return content
        if names not in self._found:
            self._found[names] = find_image(names, self._context)
        return self._found[names]


def file_texture(texture: Object, document: Document) -> Object:
    """Return the texture that has the image. It may be inside layers, or 3ds Max's Normal Bump."""
    for _ in range(_DEEPEST):
        inner = [it for it, _ in texture.sources if it.kind in KINDS]
        if not inner:
            break
        if len(inner) > 1:
            document.context.warn(f"{texture} combines several textures, and only one is drawn")
        texture = inner[0]
    return texture


def _file_names(record: Record) -> list[str]:
    names = (record[key].text() for key in ("RelativeFilename", "FileName", "Filename"))
    return [name for name in names if name]


def _content(video: Record) -> bytes:
    """Return an embedded file. Text FBX has it in base64, in one string or several."""
    pieces = video["Content"].values
    try:
        return b"".join(
            base64.b64decode(piece) if isinstance(piece, str) else piece
            for piece in pieces
            if isinstance(piece, str | bytes)
        )
    except (binascii.Error, ValueError):
        raise ValueError(f"the embedded image {video.text(1)[:60]!a} is not base64") from None
