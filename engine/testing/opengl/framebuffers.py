"""Checks whether a framebuffer is complete, and what can be drawn into it and read from it."""

from engine.testing.opengl.enums import GL, name_of
from engine.testing.opengl.formats import FORMATS
from engine.testing.opengl.state import State
from engine.testing.records import Framebuffer, MisuseError, require

_KINDS_AT = {
    GL.DEPTH_ATTACHMENT: ("depth", "depth_stencil"),
    GL.STENCIL_ATTACHMENT: ("stencil", "depth_stencil"),
}
_WINDOW_FORMATS = {
    GL.DEPTH_ATTACHMENT: GL.DEPTH24_STENCIL8,
    GL.STENCIL_ATTACHMENT: GL.DEPTH24_STENCIL8,
}


def status_of(target: Framebuffer | None) -> int:
    """Return what glCheckFramebufferStatus says of a framebuffer. None is the window."""
    if not target:
        return int(GL.FRAMEBUFFER_COMPLETE)
    attachments = target.attachments
    is_each_complete = all(
        0 not in it.size
        and FORMATS[it.format].is_renderable
        and FORMATS[it.format].kind in _KINDS_AT.get(point, ("float", "int", "uint"))
        and it.layer < it.size[-1]
        for point, it in attachments.items()
    )
    samplings = {(it.image.samples, it.image.has_fixed_samples) for it in attachments.values()}
    depth_and_stencil = {attachments[point].image for point in _KINDS_AT if point in attachments}
    faults = {
        GL.FRAMEBUFFER_INCOMPLETE_MISSING_ATTACHMENT: not attachments,
        GL.FRAMEBUFFER_INCOMPLETE_ATTACHMENT: not is_each_complete,
        GL.FRAMEBUFFER_INCOMPLETE_DRAW_BUFFER: {*target.draw_buffers} - {GL.NONE, *attachments},
        GL.FRAMEBUFFER_INCOMPLETE_READ_BUFFER: target.read_buffer not in (GL.NONE, *attachments),
        GL.FRAMEBUFFER_INCOMPLETE_MULTISAMPLE: len(samplings) > 1,
        GL.FRAMEBUFFER_INCOMPLETE_LAYER_TARGETS: len({it.is_layered for it in attachments.values()})
        > 1,
        GL.FRAMEBUFFER_UNSUPPORTED: len(depth_and_stencil) > 1,
    }
    return int(next((status for status, holds in faults.items() if holds), GL.FRAMEBUFFER_COMPLETE))


def check_complete(state: State, target: Framebuffer | None) -> None:
    if target not in state.verified:
        if (status := status_of(target)) != GL.FRAMEBUFFER_COMPLETE:
            raise MisuseError(f"the framebuffer is incomplete: {name_of(status)}")
        state.verified[target] = True


def format_at(target: Framebuffer | None, point: int) -> int:
    """Return the internal format of what is attached at a point, or 0 if nothing is."""
    if not target:
        return int(_WINDOW_FORMATS.get(point, GL.RGBA8) if point else 0)
    return target.attachments[point].format if point in target.attachments else 0


def drawn_formats(state: State) -> list[int]:
    """Return the format of each draw buffer, which is 0 for GL_NONE."""
    points = (state.draw_target or state.window).draw_buffers
    return [format_at(state.draw_target, point) for point in points]


def readable(state: State, channels: int) -> int:
    """Return the format of the image that pixels with these channels are read from."""
    source = state.read_target
    check_complete(state, source)
    require(not (source and source.samples), "a multisampled target cannot be read: resolve it")
    points = {GL.DEPTH_COMPONENT: GL.DEPTH_ATTACHMENT}
    points |= dict.fromkeys((GL.STENCIL_INDEX, GL.DEPTH_STENCIL), GL.STENCIL_ATTACHMENT)
    internal = format_at(source, points.get(channels, (source or state.window).read_buffer))
    require(internal, f"the framebuffer has no {name_of(channels)} to read")
    return internal
