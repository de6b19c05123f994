"""Implements the calls for framebuffers and renderbuffers, and those that clear and copy them."""

from functools import partial
from typing import Any

from engine.testing.opengl import memory, pixels
from engine.testing.opengl.enums import GL, Enums, name_of
from engine.testing.opengl.formats import FORMATS, check_channels, pixel_bytes
from engine.testing.opengl.framebuffers import (
    check_complete,
    drawn_formats,
    format_at,
    readable,
    status_of,
)
from engine.testing.opengl.memory import Pointer
from engine.testing.opengl.registry import CONSTANTS
from engine.testing.opengl.setting_calls import check_draw_buffer
from engine.testing.opengl.state import DRAW_BUFFERS, State
from engine.testing.opengl.texture_calls import (
    ARRAYS,
    CUBE_FACES,
    check_samples,
    check_size,
    set_level,
)
from engine.testing.records import Attachment, Framebuffer, Image, MisuseError, require

_TARGETS = Enums("a target for framebuffers", "FRAMEBUFFER DRAW_FRAMEBUFFER READ_FRAMEBUFFER")
_COLORS = " ".join(f"COLOR_ATTACHMENT{index}" for index in range(DRAW_BUFFERS))
_POINTS = Enums(
    "an attachment point", f"{_COLORS} DEPTH_ATTACHMENT STENCIL_ATTACHMENT DEPTH_STENCIL_ATTACHMENT"
)
_BUFFERS = Enums("a colour buffer of a framebuffer object", f"NONE {_COLORS}")
_WINDOW_BUFFERS = Enums(
    "a colour buffer of the window", "NONE FRONT BACK LEFT FRONT_LEFT BACK_LEFT FRONT_AND_BACK"
)
_FILTERS = Enums("a filter for a blit", "NEAREST LINEAR")
_FLAT = {  # the targets that glFramebufferTexture1D, 2D and 3D take
    1: (GL.TEXTURE_1D,),
    2: (GL.TEXTURE_2D, GL.TEXTURE_RECTANGLE, GL.TEXTURE_2D_MULTISAMPLE, *CUBE_FACES),
    3: (GL.TEXTURE_3D,),
}
_LAYERED = (GL.TEXTURE_3D, *ARRAYS)
_BITS = {GL.DEPTH_BUFFER_BIT: GL.DEPTH_ATTACHMENT, GL.STENCIL_BUFFER_BIT: GL.STENCIL_ATTACHMENT}
_ALL_BITS = GL.COLOR_BUFFER_BIT | GL.DEPTH_BUFFER_BIT | GL.STENCIL_BUFFER_BIT
_CHANNELS = ("RED", "GREEN", "BLUE", "ALPHA", "DEPTH", "STENCIL")


def glBindRenderbuffer(state: State, target: int, name: int) -> None:
    require(target == GL.RENDERBUFFER, f"{name_of(target)} is not GL_RENDERBUFFER")
    state.renderbuffer = state.find_or_none("Renderbuffer", name)


def _renderbuffer(state: State, target: int) -> Image:
    require(target == GL.RENDERBUFFER, f"{name_of(target)} is not GL_RENDERBUFFER")
    if not state.renderbuffer:
        raise MisuseError("no renderbuffer is bound")
    return state.renderbuffer


def glRenderbufferStorageMultisample(
    state: State, target: int, samples: int, internal: int, *size: int
) -> None:
    image = _renderbuffer(state, target)
    check_samples(state, samples, internal)
    check_size(state, target, size)
    image.kind, image.samples = target, samples
    set_level(state, image, (0, 0), size, internal)


def glRenderbufferStorage(state: State, target: int, internal: int, *size: int) -> None:
    glRenderbufferStorageMultisample(state, target, 0, internal, *size)


def glGetRenderbufferParameteriv(state: State, target: int, what: int, pointer: Pointer) -> None:
    image = _renderbuffer(state, target)
    (width, height), bits = image.size or (0, 0), FORMATS[image.format].bits if image.size else {}
    answers = {
        GL.RENDERBUFFER_WIDTH: width,
        GL.RENDERBUFFER_HEIGHT: height,
        GL.RENDERBUFFER_SAMPLES: image.samples,
        GL.RENDERBUFFER_INTERNAL_FORMAT: image.format or GL.RGBA,
        **{CONSTANTS[f"RENDERBUFFER_{name}_SIZE"]: bits.get(name, 0) for name in _CHANNELS},
    }
    memory.answer(pointer, "int", answers, what)


def glBindFramebuffer(state: State, target: int, name: int) -> None:
    framebuffer = state.objects["Framebuffer"].get(name) or state.find_or_none("Framebuffer", name)
    if target == GL.FRAMEBUFFER:
        state.draw_target = state.read_target = framebuffer
    elif _TARGETS.check(target) == GL.DRAW_FRAMEBUFFER:
        state.draw_target = framebuffer
    else:
        state.read_target = framebuffer


def _bound(state: State, target: int) -> Framebuffer | None:
    return state.read_target if _TARGETS.check(target) == GL.READ_FRAMEBUFFER else state.draw_target


def glCheckFramebufferStatus(state: State, target: int) -> int:
    return status_of(_bound(state, target))


def _attach(state: State, target: int, point: int, attachment: Attachment | None) -> None:
    if not (framebuffer := _bound(state, target)):
        raise MisuseError("no framebuffer is bound")
    if attachment:
        check_size(state, attachment.image.kind, (0, 0), attachment.level)
        require(attachment.layer >= 0, "a layer cannot be negative")
    for each in _BITS.values() if _POINTS.check(point) == GL.DEPTH_STENCIL_ATTACHMENT else [point]:
        framebuffer.attachments.pop(each, None)
        if attachment:
            framebuffer.attachments[each] = attachment
    state.verified.clear()


def _attach_flat(axes: int, state: State, target: int, point: int, *rest: int) -> None:
    kind, name, level, layer = (*rest, 0)[:4]
    image, face = state.find_or_none("Texture", name), 0
    if image:
        require(kind in _FLAT[axes], f"{name_of(kind)} is not a target that it attaches")
        if kind in CUBE_FACES:
            kind, face = GL.TEXTURE_CUBE_MAP, CUBE_FACES.index(kind)
        require(kind == image.kind, f"Texture {name} is not a {name_of(kind)}")
    _attach(state, target, point, image and Attachment(image, level, face, layer))


glFramebufferTexture1D = partial(_attach_flat, 1)
glFramebufferTexture2D = partial(_attach_flat, 2)
glFramebufferTexture3D = partial(_attach_flat, 3)


def glFramebufferTextureLayer(state: State, target: int, point: int, name: int, *rest: int) -> None:
    (level, layer), image = rest, state.find_or_none("Texture", name)
    require(not image or image.kind in _LAYERED, f"Texture {name} has no layers")
    _attach(state, target, point, image and Attachment(image, level, 0, layer))


def glFramebufferTexture(state: State, target: int, point: int, name: int, level: int) -> None:
    image = state.find_or_none("Texture", name)
    require(not image or image.kind not in (0, GL.TEXTURE_BUFFER), f"Texture {name} has no image")
    is_layered = bool(image) and image.kind in (*_LAYERED, GL.TEXTURE_CUBE_MAP)
    _attach(state, target, point, image and Attachment(image, level, is_layered=is_layered))


def glFramebufferRenderbuffer(state: State, target: int, point: int, kind: int, name: int) -> None:
    require(kind == GL.RENDERBUFFER, f"{name_of(kind)} is not GL_RENDERBUFFER")
    image = state.find_or_none("Renderbuffer", name)
    _attach(state, target, point, image and Attachment(image))


def glGetFramebufferAttachmentParameteriv(
    state: State, target: int, point: int, what: int, pointer: Pointer
) -> None:
    framebuffer = _bound(state, target)
    answers: dict[str, int] = {"OBJECT_TYPE": GL.NONE, "OBJECT_NAME": 0}
    if not framebuffer:
        points = {GL.DEPTH: GL.DEPTH_ATTACHMENT, GL.STENCIL: GL.STENCIL_ATTACHMENT}
        point = points.get(point) or _WINDOW_BUFFERS.check(point)
        answers["OBJECT_TYPE"] = GL.FRAMEBUFFER_DEFAULT
    else:
        point = (
            GL.DEPTH_ATTACHMENT if _POINTS.check(point) == GL.DEPTH_STENCIL_ATTACHMENT else point
        )
        if it := framebuffer.attachments.get(point):
            is_texture = it.image.kind not in (0, GL.RENDERBUFFER)
            answers = {
                "OBJECT_TYPE": GL.TEXTURE if is_texture else GL.RENDERBUFFER,
                "OBJECT_NAME": it.image.name,
                "TEXTURE_LEVEL": it.level,
                "TEXTURE_LAYER": it.layer,
                "TEXTURE_CUBE_MAP_FACE": CUBE_FACES[it.face]
                * (it.image.kind == GL.TEXTURE_CUBE_MAP),
                "LAYERED": it.is_layered,
            }
    if internal := format_at(framebuffer, point):
        answers |= {f"{name}_SIZE": FORMATS[internal].bits.get(name, 0) for name in _CHANNELS}
        answers["COMPONENT_TYPE"] = FORMATS[internal].component_type
        answers["COLOR_ENCODING"] = GL.SRGB if "SRGB" in name_of(internal) else GL.LINEAR
    named = {CONSTANTS[f"FRAMEBUFFER_ATTACHMENT_{name}"]: it for name, it in answers.items()}
    memory.answer(pointer, "int", named, what)


def _set_draw_buffers(state: State, points: list[int]) -> None:
    allowed, used = _BUFFERS if state.draw_target else _WINDOW_BUFFERS, list(filter(None, points))
    require(len(points) <= DRAW_BUFFERS, f"GL 3.3 guarantees only {DRAW_BUFFERS} draw buffers")
    require(len(used) == len(set(used)), "a buffer is listed twice")
    (state.draw_target or state.window).draw_buffers = tuple(map(allowed.check, points))
    state.verified.clear()


def glDrawBuffer(state: State, point: int) -> None:
    _set_draw_buffers(state, [point])


def glDrawBuffers(state: State, count: int, points: Pointer) -> None:
    _set_draw_buffers(state, memory.read(points, "enum", count).tolist())


def glReadBuffer(state: State, point: int) -> None:
    allowed = _BUFFERS if state.read_target else _WINDOW_BUFFERS
    (state.read_target or state.window).read_buffer = allowed.check(point)
    state.verified.clear()


def glClear(state: State, parts: int) -> None:
    require(not parts & ~_ALL_BITS, "it takes only the bits of colour, depth and stencil")
    if (key := (state.draw_target, parts)) in state.verified:
        return
    check_complete(state, state.draw_target)
    for internal in filter(None, drawn_formats(state)) if parts & GL.COLOR_BUFFER_BIT else ():
        require(FORMATS[internal].kind == "float", "an integer target needs glClearBuffer")
    state.verified[key] = True


def _clear_buffer(kind: str, state: State, part: int, index: int, values: Pointer) -> None:
    check_complete(state, state.draw_target)
    memory.read(values, kind, 4 if part == GL.COLOR else 1)
    if part == GL.COLOR:
        internal = dict(enumerate(drawn_formats(state))).get(check_draw_buffer(index))
        if internal and FORMATS[internal].kind != kind:
            raise MisuseError(f"a target of {name_of(internal)} cannot be cleared to a {kind}")
    else:
        is_valid = (kind, part, index) in (("float", GL.DEPTH, 0), ("int", GL.STENCIL, 0))
        require(is_valid, f"it cannot clear {name_of(part)} {index}")


glClearBufferfv = partial(_clear_buffer, "float")
glClearBufferiv = partial(_clear_buffer, "int")
glClearBufferuiv = partial(_clear_buffer, "uint")


def glClearBufferfi(state: State, part: int, index: int, depth: float, stencil: int) -> None:
    require((part, index) == (GL.DEPTH_STENCIL, 0), f"it cannot clear {name_of(part)} {index}")
    check_complete(state, state.draw_target)


def glBlitFramebuffer(state: State, *arguments: int) -> None:
    source, target, (parts, sampling) = state.read_target, state.draw_target, arguments[8:]
    require(not parts & ~_ALL_BITS, "it takes only the bits of colour, depth and stencil")
    check_complete(state, source)
    check_complete(state, target)
    is_exact, resolves = _FILTERS.check(sampling) == GL.NEAREST, source and source.samples
    if target and target.samples:
        is_alike = source and source.samples == target.samples
        require(is_alike, "a blit to a multisampled target must come from as many samples")
    same_place = arguments[:4] == arguments[4:8]
    require(same_place or not resolves, "a blit that resolves samples cannot stretch")
    if parts & GL.COLOR_BUFFER_BIT:
        read = format_at(source, (source or state.window).read_buffer)
        require(read, "there are no colours to read")
        require(is_exact or FORMATS[read].kind == "float", "a blit cannot filter integers")
        for drawn in filter(None, drawn_formats(state)):
            require(FORMATS[drawn].kind == FORMATS[read].kind, "a blit cannot convert integers")
            require(drawn == read or not resolves, "a blit that resolves samples cannot convert")
    for point in (point for bit, point in _BITS.items() if parts & bit):
        require(is_exact, "a blit cannot filter depth or stencil")
        read, drawn = format_at(source, point), format_at(target, point)
        require(read == drawn or not (read and drawn), "a blit cannot convert depth or stencil")


def glReadPixels(state: State, left: int, bottom: int, *rest: Any) -> None:
    width, height, channels, scalar, data = rest
    require(min(width, height) >= 0, f"it cannot read {width}x{height} pixels")
    each = pixel_bytes(channels, scalar)
    check_channels(readable(state, channels), channels)
    pixels.pixels_at(state, "PACK", data, (width, height), each)[...] = 0
