"""Puts back the GL state that the engine relies on but never sets, after a game has called GL."""

from typing import Any

from engine.gpu import enums

_ATTRIBUTES, _CLIP_DISTANCES = 16, 8  # the least that GL 3.3 guarantees
_OFF = (
    enums.COLOR_LOGIC_OP,
    enums.FRAMEBUFFER_SRGB,
    enums.LINE_SMOOTH,
    enums.POLYGON_OFFSET_LINE,
    enums.POLYGON_OFFSET_POINT,
    enums.POLYGON_SMOOTH,
    enums.PRIMITIVE_RESTART,
    enums.PROGRAM_POINT_SIZE,
    enums.RASTERIZER_DISCARD,
    enums.SAMPLE_ALPHA_TO_ONE,
    enums.SAMPLE_COVERAGE,
    enums.SAMPLE_MASK,
    enums.STENCIL_TEST,
    *range(enums.CLIP_DISTANCE0, enums.CLIP_DISTANCE0 + _CLIP_DISTANCES),
)
_PIXEL_STORAGE = {
    enums.PACK_ALIGNMENT: 4,
    enums.PACK_ROW_LENGTH: 0,
    enums.PACK_SKIP_PIXELS: 0,
    enums.PACK_SKIP_ROWS: 0,
    enums.PACK_SWAP_BYTES: 0,
    enums.UNPACK_ALIGNMENT: 4,
    enums.UNPACK_IMAGE_HEIGHT: 0,
    enums.UNPACK_ROW_LENGTH: 0,
    enums.UNPACK_SKIP_IMAGES: 0,
    enums.UNPACK_SKIP_PIXELS: 0,
    enums.UNPACK_SKIP_ROWS: 0,
    enums.UNPACK_SWAP_BYTES: 0,
}


def restore_default_state(gl: Any) -> None:
    """Set all that `Device` does not set for each pass as a new context has it."""
    for capability in _OFF:
        gl.glDisable(capability)
    gl.glEnable(enums.DITHER)
    gl.glEnable(enums.MULTISAMPLE)
    gl.glBlendEquation(enums.FUNC_ADD)
    gl.glClampColor(enums.CLAMP_READ_COLOR, enums.FIXED_ONLY)
    gl.glClearDepth(1)
    gl.glDepthRange(0, 1)
    gl.glLineWidth(1)
    gl.glProvokingVertex(enums.LAST_VERTEX_CONVENTION)
    for setting, value in _PIXEL_STORAGE.items():
        gl.glPixelStorei(setting, value)
    gl.glBindBuffer(enums.PIXEL_PACK_BUFFER, 0)
    gl.glBindBuffer(enums.PIXEL_UNPACK_BUFFER, 0)
    for location in range(_ATTRIBUTES):  # what a shader reads for an attribute that a mesh lacks
        gl.glVertexAttrib4f(location, 0, 0, 0, 1)
