"""Implements the calls that bind textures and give them their images."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from engine.testing.opengl import memory, pixels
from engine.testing.opengl.enums import GL, Enums, name_of
from engine.testing.opengl.formats import BLOCK_BYTES, check_channels, format_of, pixel_bytes
from engine.testing.opengl.framebuffers import readable
from engine.testing.opengl.memory import Pointer
from engine.testing.opengl.registry import CONSTANTS
from engine.testing.opengl.state import COMBINED_UNITS, State
from engine.testing.records import Image, MisuseError, require

Size = tuple[int, ...]

TEXTURE_TARGETS = Enums(
    "a target for textures",
    """TEXTURE_1D TEXTURE_2D TEXTURE_3D TEXTURE_1D_ARRAY TEXTURE_2D_ARRAY TEXTURE_RECTANGLE
    TEXTURE_CUBE_MAP TEXTURE_BUFFER TEXTURE_2D_MULTISAMPLE TEXTURE_2D_MULTISAMPLE_ARRAY""",
)
CUBE_FACES = range(GL.TEXTURE_CUBE_MAP_POSITIVE_X, GL.TEXTURE_CUBE_MAP_NEGATIVE_Z + 1)
MULTISAMPLED = {GL.TEXTURE_2D_MULTISAMPLE: 2, GL.TEXTURE_2D_MULTISAMPLE_ARRAY: 3}  # their axes
ARRAYS = (GL.TEXTURE_1D_ARRAY, GL.TEXTURE_2D_ARRAY, GL.TEXTURE_2D_MULTISAMPLE_ARRAY)
WITHOUT_MIPMAPS = (GL.TEXTURE_RECTANGLE, GL.TEXTURE_BUFFER, *MULTISAMPLED)
_AXES = {
    GL.TEXTURE_1D: 1,
    **dict.fromkeys((GL.TEXTURE_2D, GL.TEXTURE_1D_ARRAY, GL.TEXTURE_RECTANGLE), 2),
    GL.TEXTURE_CUBE_MAP: 2,
    **dict.fromkeys((GL.TEXTURE_3D, GL.TEXTURE_2D_ARRAY), 3),
}
_PROXIES = {value: CONSTANTS[name[6:]] for name, value in CONSTANTS.items() if "PROXY_" in name}
_UNITS = {GL.TEXTURE0 + unit: unit for unit in range(COMBINED_UNITS)}


def check_unit(unit: int) -> int:
    if not 0 <= unit < COMBINED_UNITS:
        raise MisuseError(f"there is no texture unit {unit}")
    return unit


def bound_texture(state: State, target: int) -> Image:
    """Return the active unit's texture for a target. Raises MisuseError if there is none."""
    if not (image := state.textures.get((state.unit, TEXTURE_TARGETS.check(target)))):
        raise MisuseError(f"no texture is bound to {name_of(target)} of unit {state.unit}")
    return image


def mip_chain(image: Image) -> Iterator[tuple[tuple[int, int], tuple[Size, int]]]:
    """Yield the entries that a texture's `levels` need to have, from its base level on."""
    first = image.parameters.get(GL.TEXTURE_BASE_LEVEL, 0)
    size, internal = image.levels.get((0, first), ((0,), 0))
    halved = len(size) - (image.kind in ARRAYS)
    last = min(
        first + max(size[:halved], default=0).bit_length() - 1,
        image.parameters.get(GL.TEXTURE_MAX_LEVEL, 1000),
    )
    for step in range(max(last - first, 0) + 1):
        smaller = (*(max(side >> step, 1) for side in size[:halved]), *size[halved:])
        for face in range(6 if image.kind == GL.TEXTURE_CUBE_MAP else 1):
            yield (face, first + step), (smaller, internal)


def check_size(state: State, kind: int, size: Size, level: int = 0) -> None:
    """Raise MisuseError if an image of this kind cannot have this size at this mip level."""
    limit = state.values[GL.MAX_3D_TEXTURE_SIZE if kind == GL.TEXTURE_3D else GL.MAX_TEXTURE_SIZE]
    levels = 1 if kind in WITHOUT_MIPMAPS else limit.bit_length()
    require(0 <= level < levels, f"there is no mip level {level}")
    sides, limit = size[:-1] if kind in ARRAYS else size, limit >> level
    written = "x".join(map(str, size))
    require(min(size) >= 0, f"an image cannot be {written}")
    require(max(sides) <= limit, f"{written} is over {limit}")
    is_shallow = kind not in ARRAYS or size[-1] <= state.values[GL.MAX_ARRAY_TEXTURE_LAYERS]
    require(is_shallow, f"{size[-1]} layers are too many")
    require(kind != GL.TEXTURE_CUBE_MAP or size[0] == size[1], "a cube's faces are square")


def set_level(state: State, image: Image, key: tuple[int, int], size: Size, internal: int) -> None:
    """Give one face and mip level of an image its size and format."""
    image.levels[key] = size, internal
    if key == (0, 0):
        image.size, image.format, image.texels = size, internal, None
    state.verified.clear()


def check_samples(state: State, samples: int, internal: int) -> None:
    """Raise MisuseError unless an image to draw into can have these samples and this format."""
    form = format_of(internal)
    require(form.is_renderable, f"GL 3.3 does not promise to draw into {name_of(internal)}")
    limit = state.values[GL.MAX_INTEGER_SAMPLES if "int" in form.kind else GL.MAX_SAMPLES]
    require(0 <= samples <= limit, f"{samples} samples are too many for {name_of(internal)}")


def glActiveTexture(state: State, unit: int) -> None:
    state.unit = _UNITS.get(unit) or check_unit(unit - GL.TEXTURE0)


def glBindTexture(state: State, target: int, name: int) -> None:
    image = state.objects["Texture"].get(name)
    if not image or image.kind != target:
        image = state.find_or_none("Texture", name)
        TEXTURE_TARGETS.check(target)
        if image:
            require(not image.kind, f"Texture {name} was first bound to another target")
            image.kind = target
    state.textures[state.unit, target] = image


def _face(state: State, target: int, axes: int | None = None) -> tuple[Image, int]:
    """Return the image that a call on one level refers to, and which face of a cube it means."""
    require(target != GL.TEXTURE_CUBE_MAP, "it needs one face of the cube")
    is_face = target in CUBE_FACES
    kind = GL.TEXTURE_CUBE_MAP if is_face else _PROXIES.get(target, target)
    if axes and _AXES.get(kind) != axes:
        raise MisuseError(f"{name_of(target)} is not a target for an image of {axes} dimensions")
    if target in _PROXIES:
        return state.proxies.setdefault(target, Image(kind=kind)), 0
    return bound_texture(state, kind), CUBE_FACES.index(target) if is_face else 0


def _allocate(
    state: State, target: int, level: int, internal: int, size: Size, border: int
) -> Image | None:
    """Make a level anew. Return the image, if the level is the one whose texels are kept."""
    (image, face), kind = _face(state, target, len(size)), format_of(internal).kind
    require(not border, "a core context has no borders")
    is_valid = kind != "stencil" and not (image.kind == GL.TEXTURE_3D and "depth" in kind)
    require(is_valid, f"this texture cannot have the format {name_of(internal)}")
    try:
        check_size(state, image.kind, size, level)
    except MisuseError:
        if target not in _PROXIES:
            raise
        size = (0,) * len(size)
    set_level(state, image, (face, level), size, internal)
    return image if state.record and not (face or level or target in _PROXIES) else None


def _image(state: State, target: int, level: int, internal: int, *rest: Any) -> None:
    *sides, border, channels, scalar, data = rest
    size, each = tuple(sides), pixel_bytes(channels, scalar)
    check_channels(internal, channels)
    image = _allocate(state, target, level, internal, size, border)
    has_source = pixels.has_source(state, data)
    source = pixels.pixels_at(state, "UNPACK", data, size, each) if has_source else None
    if image and "depth" not in format_of(internal).kind:
        image.texels = np.zeros((*size[::-1], each), np.uint8) if source is None else source.copy()


def _part(state: State, target: int, level: int, start: Size, size: Size) -> tuple[Image, int]:
    """Count a write to a part of a level. Return the image, and the level's format."""
    image, face = _face(state, target, len(start))
    require((face, level) in image.levels, "the texture has no image to write into")
    whole, internal = image.levels[face, level]
    for first, count, side in zip(start, size, whole, strict=True):
        if min(first, count) < 0 or first + count > side:
            raise MisuseError(f"{size} texels at {start} are outside a texture of {whole}")
    image.writes += 1
    return image, internal


def _sub_image(state: State, target: int, level: int, *rest: Any) -> None:
    *box, channels, scalar, data = rest
    start, size = tuple(box[: len(box) // 2]), tuple(box[len(box) // 2 :])
    (image, internal), each = (
        _part(state, target, level, start, size),
        pixel_bytes(channels, scalar),
    )
    check_channels(internal, channels)
    if not state.record:
        return
    source = pixels.pixels_at(state, "UNPACK", data, size, each)
    if image.texels is not None and not level and target not in CUBE_FACES[1:]:
        if image.texels.shape[-1] != each:  # it keeps bytes as they come, and converts none
            image.texels = np.zeros((*image.size[::-1], each), np.uint8)
        box = [slice(first, first + count) for first, count in zip(start, size, strict=True)]
        image.texels[tuple(box[::-1])] = source


glTexImage1D = glTexImage2D = glTexImage3D = _image
glTexSubImage1D = glTexSubImage2D = glTexSubImage3D = _sub_image


def _check_copy(state: State, internal: int) -> None:
    kind = format_of(internal).kind
    source = readable(state, GL.DEPTH_COMPONENT if "depth" in kind else GL.RGBA)
    require("depth" in kind or format_of(source).kind == kind, "a copy cannot convert integers")


def _copy_image(state: State, target: int, level: int, internal: int, *rest: int) -> None:
    _left, _bottom, *size, border = rest
    _check_copy(state, internal)
    _allocate(state, target, level, internal, tuple(size), border)


def _copy_sub_image(axes: int, state: State, target: int, level: int, *rest: int) -> None:
    start, size = rest[:axes], (*rest[axes + 2 :], 1)[:axes]
    _check_copy(state, _part(state, target, level, start, size)[1])


glCopyTexImage1D = glCopyTexImage2D = _copy_image
glCopyTexSubImage1D = partial(_copy_sub_image, 1)
glCopyTexSubImage2D = partial(_copy_sub_image, 2)
glCopyTexSubImage3D = partial(_copy_sub_image, 3)


def _compressed_bytes(internal: int, size: Size) -> int:
    require(internal in BLOCK_BYTES, f"{name_of(internal)} is not a compressed format of GL 3.3")
    require(len(size) > 1, "no compressed format has one dimension")
    return BLOCK_BYTES[internal] * -(-size[0] // 4) * -(-size[1] // 4) * math.prod(size[2:])


def _check_compressed(state: State, internal: int, size: Size, count: int, data: Pointer) -> None:
    needed = _compressed_bytes(internal, size)
    require(count == needed, f"the compressed image has {needed} bytes, not {count}")
    if pixels.has_source(state, data):
        pixels.bytes_at(state, "UNPACK", data, count)


def _compressed_image(state: State, target: int, level: int, internal: int, *rest: Any) -> None:
    *size, border, count, data = rest
    _check_compressed(state, internal, tuple(size), count, data)
    _allocate(state, target, level, internal, tuple(size), border)


def _compressed_sub_image(state: State, target: int, level: int, *rest: Any) -> None:
    *box, internal, count, data = rest
    start, size = tuple(box[: len(box) // 2]), tuple(box[len(box) // 2 :])
    _check_compressed(state, internal, size, count, data)
    require(not any(first % 4 for first in start[:2]), "it must start at a block of 4x4 texels")
    require(_part(state, target, level, start, size)[1] == internal, "the formats differ")


glCompressedTexImage1D = glCompressedTexImage2D = glCompressedTexImage3D = _compressed_image
glCompressedTexSubImage1D = glCompressedTexSubImage2D = _compressed_sub_image
glCompressedTexSubImage3D = _compressed_sub_image


def _multisampled_image(state: State, target: int, samples: int, internal: int, *rest: int) -> None:
    size, kind = rest[:-1], _PROXIES.get(target, target)
    require(MULTISAMPLED.get(kind) == len(size), f"{name_of(target)} is not a target for it")
    require(samples, "a multisampled texture needs a sample")
    check_samples(state, samples, internal)
    check_size(state, kind, size)
    image = _face(state, target)[0]
    image.samples, image.has_fixed_samples = samples, bool(rest[-1])
    set_level(state, image, (0, 0), size, internal)


glTexImage2DMultisample = glTexImage3DMultisample = _multisampled_image


def glTexBuffer(state: State, target: int, internal: int, name: int) -> None:
    require(target == GL.TEXTURE_BUFFER, f"{name_of(target)} is not GL_TEXTURE_BUFFER")
    form, buffer = format_of(internal), state.find_or_none("Buffer", name)
    is_plain = form.is_renderable and "RED" in form.bits and len(form.bits) != 3
    require(is_plain, f"a buffer texture cannot have the format {name_of(internal)}")
    texels = max(8 * buffer.size // sum(form.bits.values()), 1) if buffer else 0
    set_level(state, bound_texture(state, target), (0, 0), (texels,), internal)


def glGenerateMipmap(state: State, target: int) -> None:
    image = bound_texture(state, target)
    require(target not in WITHOUT_MIPMAPS, f"{name_of(target)} has no mipmaps")
    if (key := (image, "mipmaps")) in state.verified:
        return
    chain = list(mip_chain(image))
    (_, base), (_, internal) = chain[0]
    has_base = all(image.levels.get(at) == level for at, level in chain if at[1] == base)
    require(has_base, "the texture has no image to make mipmaps of")
    require(format_of(internal).kind in ("float", "depth"), "its texels cannot be filtered")
    image.levels.update(chain)
    state.verified.clear()
    state.verified[key] = True


def _level(state: State, target: int, level: int) -> tuple[Image, Size, int]:
    image, face = _face(state, target)
    check_size(state, image.kind, (0, 0), level)
    size, internal = image.levels.get((face, level), ((0,), GL.RGBA))
    return image, size, internal


def glGetTexImage(state: State, target: int, level: int, *rest: Any) -> None:
    channels, scalar, data = rest
    image, size, internal = _level(state, target, level)
    require(image.kind in _AXES and target not in _PROXIES, f"{name_of(target)} cannot be read")
    check_channels(internal, channels)
    result = pixels.pixels_at(state, "PACK", data, size, pixel_bytes(channels, scalar))
    kept = None if target in CUBE_FACES[1:] else image.texels
    result[...] = kept if kept is not None and kept.shape == result.shape else 0


def glGetCompressedTexImage(state: State, target: int, level: int, data: Pointer) -> None:
    _, size, internal = _level(state, target, level)
    pixels.bytes_at(state, "PACK", data, _compressed_bytes(internal, size))[:] = 0


def _get_level(kind: str, state: State, target: int, level: int, what: int, at: Pointer) -> None:
    image, size, internal = _level(state, target, level)
    form, sides = format_of(internal), (*size, 1, 1) if size[0] else (0, 0, 0)
    answers = {
        **dict(zip((GL.TEXTURE_WIDTH, GL.TEXTURE_HEIGHT, GL.TEXTURE_DEPTH), sides, strict=False)),
        GL.TEXTURE_INTERNAL_FORMAT: internal,
        GL.TEXTURE_SAMPLES: image.samples,
        GL.TEXTURE_FIXED_SAMPLE_LOCATIONS: image.has_fixed_samples,
        GL.TEXTURE_COMPRESSED: internal in BLOCK_BYTES,
        GL.TEXTURE_SHARED_SIZE: 5 * (internal == GL.RGB9_E5),
        GL.TEXTURE_STENCIL_SIZE: form.bits.get("STENCIL", 0),
    }
    for channel in ("RED", "GREEN", "BLUE", "ALPHA", "DEPTH"):
        answers[CONSTANTS[f"TEXTURE_{channel}_SIZE"]] = bits = form.bits.get(channel, 0)
        answers[CONSTANTS[f"TEXTURE_{channel}_TYPE"]] = bits and form.component_type
    if internal in BLOCK_BYTES:
        answers[GL.TEXTURE_COMPRESSED_IMAGE_SIZE] = _compressed_bytes(internal, size)
    memory.answer(at, kind, answers, what)


glGetTexLevelParameterfv = partial(_get_level, "float")
glGetTexLevelParameteriv = partial(_get_level, "int")
