"""Implements the calls that set GL's fixed-function state."""

from collections.abc import Callable
from functools import partial
from typing import Any

from engine.testing.opengl import memory
from engine.testing.opengl.enums import COMPARISONS, GL, Enums, matching
from engine.testing.opengl.memory import Pointer
from engine.testing.opengl.state import DRAW_BUFFERS, State
from engine.testing.records import MisuseError, require

CAPABILITIES = Enums(
    "a capability of a core context",
    """BLEND COLOR_LOGIC_OP CULL_FACE DEPTH_CLAMP DEPTH_TEST DITHER FRAMEBUFFER_SRGB LINE_SMOOTH
    MULTISAMPLE POLYGON_OFFSET_FILL POLYGON_OFFSET_LINE POLYGON_OFFSET_POINT POLYGON_SMOOTH
    PRIMITIVE_RESTART PROGRAM_POINT_SIZE RASTERIZER_DISCARD SAMPLE_ALPHA_TO_COVERAGE
    SAMPLE_ALPHA_TO_ONE SAMPLE_COVERAGE SAMPLE_MASK SCISSOR_TEST STENCIL_TEST
    TEXTURE_CUBE_MAP_SEAMLESS """
    + " ".join(f"CLIP_DISTANCE{index}" for index in range(8)),
)
_FACES = Enums("a face", "FRONT BACK FRONT_AND_BACK")
_FACTORS = Enums(
    "a blend factor",
    "ZERO ONE SRC_ALPHA_SATURATE "
    + " ".join(
        f"{source}_{part} ONE_MINUS_{source}_{part}"
        for source in ("SRC", "SRC1", "DST", "CONSTANT")
        for part in ("COLOR", "ALPHA")
    ),
)
_EQUATIONS = Enums("a blend equation", "FUNC_ADD FUNC_SUBTRACT FUNC_REVERSE_SUBTRACT MIN MAX")
_STENCIL_OPERATIONS = Enums(
    "a stencil operation", "KEEP ZERO REPLACE INCR INCR_WRAP DECR DECR_WRAP INVERT"
)
_LOGIC_OPERATIONS = Enums(
    "a logic operation",
    """CLEAR AND AND_REVERSE COPY AND_INVERTED NOOP XOR OR NOR EQUIV INVERT OR_REVERSE
    COPY_INVERTED OR_INVERTED NAND SET""",
)
_HINTS = Enums(
    "a hint",
    "LINE_SMOOTH_HINT POLYGON_SMOOTH_HINT TEXTURE_COMPRESSION_HINT FRAGMENT_SHADER_DERIVATIVE_HINT",
)
_WISHES = Enums("a hint's mode", "FASTEST NICEST DONT_CARE")
_POLYGON_MODES = Enums("a polygon mode", "POINT LINE FILL")
_PIXEL_STORE = matching("a parameter of pixel storage", "PACK_", "UNPACK_")
_ALLOWED = {  # by the setting, for those that take constants
    GL.CULL_FACE_MODE: _FACES,
    GL.DEPTH_FUNC: COMPARISONS,
    GL.FRONT_FACE: Enums("a winding", "CW CCW"),
    GL.LOGIC_OP_MODE: _LOGIC_OPERATIONS,
    GL.PROVOKING_VERTEX: Enums("a convention", "FIRST_VERTEX_CONVENTION LAST_VERTEX_CONVENTION"),
    **dict.fromkeys((GL.BLEND_EQUATION_RGB, GL.BLEND_EQUATION_ALPHA), _EQUATIONS),
    **dict.fromkeys((GL.BLEND_SRC_RGB, GL.BLEND_DST_RGB), _FACTORS),
    **dict.fromkeys((GL.BLEND_SRC_ALPHA, GL.BLEND_DST_ALPHA), _FACTORS),
}


def _sets(*settings: int) -> Callable[..., None]:
    """Return a GL function that stores each of its arguments as one setting."""

    first, allowed = settings[0], _ALLOWED.get(settings[0])

    def set_one(state: State, value: Any) -> None:
        state.values[first] = allowed.check(value) if allowed else value

    def set_each(state: State, *values: Any) -> None:
        for setting, value in zip(settings, values, strict=True):
            state.values[setting] = _ALLOWED[setting].check(value) if setting in _ALLOWED else value

    return set_each if settings[1:] else set_one


def _set_all(setting: int, state: State, *values: Any) -> None:
    state.values[setting] = values


glBlendColor = partial(_set_all, GL.BLEND_COLOR)
glBlendEquationSeparate = _sets(GL.BLEND_EQUATION_RGB, GL.BLEND_EQUATION_ALPHA)
glBlendFuncSeparate = _sets(
    GL.BLEND_SRC_RGB, GL.BLEND_DST_RGB, GL.BLEND_SRC_ALPHA, GL.BLEND_DST_ALPHA
)
glClearColor = partial(_set_all, GL.COLOR_CLEAR_VALUE)
glClearDepth = _sets(GL.DEPTH_CLEAR_VALUE)
glClearStencil = _sets(GL.STENCIL_CLEAR_VALUE)
glCullFace = _sets(GL.CULL_FACE_MODE)
glDepthFunc = _sets(GL.DEPTH_FUNC)
glDepthMask = _sets(GL.DEPTH_WRITEMASK)
glDepthRange = partial(_set_all, GL.DEPTH_RANGE)
glFrontFace = _sets(GL.FRONT_FACE)
glLogicOp = _sets(GL.LOGIC_OP_MODE)
glPolygonOffset = _sets(GL.POLYGON_OFFSET_FACTOR, GL.POLYGON_OFFSET_UNITS)
glPrimitiveRestartIndex = _sets(GL.PRIMITIVE_RESTART_INDEX)
glProvokingVertex = _sets(GL.PROVOKING_VERTEX)
glSampleCoverage = _sets(GL.SAMPLE_COVERAGE_VALUE, GL.SAMPLE_COVERAGE_INVERT)


def glEnable(state: State, capability: int) -> None:
    state.enabled.add(CAPABILITIES[capability])
    if capability in state.by_draw_buffer:
        state.by_draw_buffer[capability].clear()


def glDisable(state: State, capability: int) -> None:
    state.enabled.discard(CAPABILITIES[capability])
    if capability in state.by_draw_buffer:
        state.by_draw_buffer[capability].clear()


def glIsEnabled(state: State, capability: int) -> int:
    return int(CAPABILITIES[capability] in state.enabled)


def _switch_one(on: bool, state: State, capability: int, index: int) -> None:
    each = {other: glIsEnabledi(state, capability, other) for other in range(DRAW_BUFFERS)}
    each[check_draw_buffer(index)] = int(on)
    (glEnable if each[0] else glDisable)(state, capability)
    state.by_draw_buffer[capability] = each


glEnablei, glDisablei = partial(_switch_one, True), partial(_switch_one, False)


def glIsEnabledi(state: State, capability: int, index: int) -> int:
    require(capability == GL.BLEND, "only GL_BLEND can be switched for one draw buffer")
    each = state.by_draw_buffer[capability]
    return int(each.get(check_draw_buffer(index), "BLEND" in state.enabled))


def glColorMask(state: State, *mask: int) -> None:
    state.values[GL.COLOR_WRITEMASK] = mask
    state.by_draw_buffer[GL.COLOR_WRITEMASK].clear()


def glColorMaski(state: State, index: int, *mask: int) -> None:
    each = state.by_draw_buffer[GL.COLOR_WRITEMASK]
    for other in range(DRAW_BUFFERS):
        each.setdefault(other, state.values[GL.COLOR_WRITEMASK])
    each[check_draw_buffer(index)] = mask
    state.values[GL.COLOR_WRITEMASK] = each[0]


def check_draw_buffer(index: int) -> int:
    require(0 <= index < DRAW_BUFFERS, f"there is no draw buffer {index}")
    return index


def glBlendFunc(state: State, source: int, destination: int) -> None:
    glBlendFuncSeparate(state, source, destination, source, destination)
    state.values[GL.BLEND_SRC], state.values[GL.BLEND_DST] = source, destination


def glBlendEquation(state: State, equation: int) -> None:
    glBlendEquationSeparate(state, equation, equation)


def _set_stencil(state: State, faces: int, **settings: int) -> None:
    for name, value in settings.items():
        if _FACES.check(faces) != GL.BACK:
            state.values[getattr(GL, f"STENCIL_{name}")] = value
        if faces != GL.FRONT:
            state.values[getattr(GL, f"STENCIL_BACK_{name}")] = value


def glStencilFuncSeparate(state: State, faces: int, test: int, reference: int, mask: int) -> None:
    _set_stencil(state, faces, FUNC=COMPARISONS.check(test), REF=reference, VALUE_MASK=mask)


def glStencilOpSeparate(state: State, faces: int, *operations: int) -> None:
    fail, depth_fail, depth_pass = map(_STENCIL_OPERATIONS.check, operations)
    _set_stencil(state, faces, FAIL=fail, PASS_DEPTH_FAIL=depth_fail, PASS_DEPTH_PASS=depth_pass)


def glStencilMaskSeparate(state: State, faces: int, mask: int) -> None:
    _set_stencil(state, faces, WRITEMASK=mask)


def glStencilFunc(state: State, test: int, reference: int, mask: int) -> None:
    glStencilFuncSeparate(state, GL.FRONT_AND_BACK, test, reference, mask)


def glStencilOp(state: State, *operations: int) -> None:
    glStencilOpSeparate(state, GL.FRONT_AND_BACK, *operations)


def glStencilMask(state: State, mask: int) -> None:
    glStencilMaskSeparate(state, GL.FRONT_AND_BACK, mask)


def glPolygonMode(state: State, faces: int, mode: int) -> None:
    require(faces == GL.FRONT_AND_BACK, "a core context has one polygon mode for both faces")
    state.values[GL.POLYGON_MODE] = _POLYGON_MODES.check(mode), mode


def _sets_box(setting: int) -> Callable[..., None]:
    def set_box(state: State, left: int, bottom: int, width: int, height: int) -> None:
        if width < 0 or height < 0:
            raise MisuseError(f"a box cannot be {width}x{height}")
        state.values[setting] = left, bottom, width, height

    return set_box


glViewport, glScissor = _sets_box(GL.VIEWPORT), _sets_box(GL.SCISSOR_BOX)


def glLineWidth(state: State, width: float) -> None:
    require(0 < width <= 1, f"a forward-compatible core context has no lines {width} wide")
    state.values[GL.LINE_WIDTH] = width


def glPointSize(state: State, size: float) -> None:
    require(size > 0, "a point's size must be over 0")
    state.values[GL.POINT_SIZE] = size


def glPointParameterf(state: State, setting: int, value: float) -> None:
    if setting == GL.POINT_SPRITE_COORD_ORIGIN:
        require(value in (GL.LOWER_LEFT, GL.UPPER_LEFT), "an origin is at the lower or upper left")
    else:
        require(setting == GL.POINT_FADE_THRESHOLD_SIZE, "points have no such parameter")
        require(value >= 0, "a threshold cannot be negative")
    state.values[setting] = value


def _point_parameter_at(kind: str, state: State, setting: int, value: Pointer) -> None:
    glPointParameterf(state, setting, memory.read(value, kind, 1).item())


glPointParameteri = glPointParameterf
glPointParameterfv = partial(_point_parameter_at, "float")
glPointParameteriv = partial(_point_parameter_at, "int")


def glPixelStorei(state: State, setting: int, value: float) -> None:
    is_alignment = _PIXEL_STORE[_PIXEL_STORE.check(setting)].endswith("ALIGNMENT")
    if value not in (1, 2, 4, 8) if is_alignment else value < 0:
        raise MisuseError(f"GL_{_PIXEL_STORE[setting]} cannot be {value}")
    state.values[setting] = round(value)


glPixelStoref = glPixelStorei


def glHint(state: State, hint: int, mode: int) -> None:
    state.values[_HINTS.check(hint)] = _WISHES.check(mode)


def glClampColor(state: State, target: int, clamp: int) -> None:
    require(target == GL.CLAMP_READ_COLOR, "a core context clamps only the colours that are read")
    require(clamp in (0, 1, GL.FIXED_ONLY), "clamping is GL_TRUE, GL_FALSE or GL_FIXED_ONLY")
    state.values[target] = clamp


def glSampleMaski(state: State, word: int, mask: int) -> None:
    require(word == 0, "the sample mask has one word")
    state.values[GL.SAMPLE_MASK_VALUE] = mask
