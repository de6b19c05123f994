"""Holds a mocked context's objects, bindings and settings."""

import itertools
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from engine.gpu.draw_labels import DrawLabels
from engine.testing.opengl.enums import GL
from engine.testing.opengl.programs import Program
from engine.testing.opengl.registry import CONSTANTS
from engine.testing.records import Draw, Framebuffer, Image, MisuseError

COMBINED_UNITS = 48  # 16 for each of three stages
ATTRIBUTES = 16
DRAW_BUFFERS = 8
MAX_ANISOTROPY = 0x84FF  # of EXT_texture_filter_anisotropic, the one extension that it offers
_NOTHING: Any = type(None)  # which makes None
_KINDS = (
    *("Buffer", "Framebuffer", "Program", "Query", "Renderbuffer"),
    *("Sampler", "Shader", "Sync", "Texture", "VertexArray"),
)
# What glGet gives in a new context. The limits are the least that GL 3.3 guarantees.
_INITIAL: list[tuple[Any, str]] = [
    (
        0,
        """STENCIL_CLEAR_VALUE STENCIL_REF STENCIL_BACK_REF POLYGON_OFFSET_FACTOR STEREO
        POLYGON_OFFSET_UNITS PRIMITIVE_RESTART_INDEX SAMPLE_COVERAGE_INVERT BLEND_DST BLEND_DST_RGB
        BLEND_DST_ALPHA PACK_SWAP_BYTES PACK_LSB_FIRST PACK_ROW_LENGTH PACK_IMAGE_HEIGHT
        PACK_SKIP_ROWS PACK_SKIP_PIXELS PACK_SKIP_IMAGES UNPACK_SWAP_BYTES UNPACK_LSB_FIRST
        UNPACK_ROW_LENGTH UNPACK_IMAGE_HEIGHT UNPACK_SKIP_ROWS UNPACK_SKIP_PIXELS UNPACK_SKIP_IMAGES
        NUM_COMPRESSED_TEXTURE_FORMATS MAX_SERVER_WAIT_TIMEOUT TIMESTAMP
        QUADS_FOLLOW_PROVOKING_VERTEX_CONVENTION""",
    ),
    (
        1,
        """POINT_SIZE LINE_WIDTH DEPTH_WRITEMASK DEPTH_CLEAR_VALUE BLEND_SRC BLEND_SRC_RGB
        BLEND_SRC_ALPHA SAMPLE_COVERAGE_VALUE POINT_FADE_THRESHOLD_SIZE DOUBLEBUFFER NUM_EXTENSIONS
        CONTEXT_FLAGS CONTEXT_PROFILE_MASK MAX_INTEGER_SAMPLES MAX_SAMPLE_MASK_WORDS
        MAX_DUAL_SOURCE_DRAW_BUFFERS POINT_SIZE_GRANULARITY LINE_WIDTH_GRANULARITY""",
    ),
    (-1, "STENCIL_VALUE_MASK STENCIL_WRITEMASK STENCIL_BACK_VALUE_MASK STENCIL_BACK_WRITEMASK"),
    (-1, "SAMPLE_MASK_VALUE"),
    (-8, "MIN_PROGRAM_TEXEL_OFFSET"),
    (2, "MAX_TEXTURE_LOD_BIAS"),
    (4, "PACK_ALIGNMENT UNPACK_ALIGNMENT SUBPIXEL_BITS MAX_SAMPLES MAX_COLOR_TEXTURE_SAMPLES"),
    (4, "MAX_DEPTH_TEXTURE_SAMPLES MAX_TRANSFORM_FEEDBACK_SEPARATE_ATTRIBS"),
    (4, "MAX_TRANSFORM_FEEDBACK_SEPARATE_COMPONENTS"),
    (7, "MAX_PROGRAM_TEXEL_OFFSET"),
    (DRAW_BUFFERS, "MAX_DRAW_BUFFERS MAX_COLOR_ATTACHMENTS MAX_CLIP_DISTANCES"),
    (12, "MAX_VERTEX_UNIFORM_BLOCKS MAX_GEOMETRY_UNIFORM_BLOCKS MAX_FRAGMENT_UNIFORM_BLOCKS"),
    (16, "MAX_TEXTURE_IMAGE_UNITS MAX_VERTEX_TEXTURE_IMAGE_UNITS MAX_GEOMETRY_TEXTURE_IMAGE_UNITS"),
    (ATTRIBUTES, "MAX_VERTEX_ATTRIBS"),
    (36, "MAX_COMBINED_UNIFORM_BLOCKS MAX_UNIFORM_BUFFER_BINDINGS"),
    (COMBINED_UNITS, "MAX_COMBINED_TEXTURE_IMAGE_UNITS"),
    (60, "MAX_VARYING_COMPONENTS"),
    (64, "MAX_VERTEX_OUTPUT_COMPONENTS MAX_GEOMETRY_INPUT_COMPONENTS"),
    (64, "MAX_TRANSFORM_FEEDBACK_INTERLEAVED_COMPONENTS"),
    (128, "MAX_GEOMETRY_OUTPUT_COMPONENTS MAX_FRAGMENT_INPUT_COMPONENTS"),
    (256, "MAX_3D_TEXTURE_SIZE MAX_ARRAY_TEXTURE_LAYERS MAX_GEOMETRY_OUTPUT_VERTICES"),
    (256, "UNIFORM_BUFFER_OFFSET_ALIGNMENT"),
    (1024, "MAX_VERTEX_UNIFORM_COMPONENTS MAX_FRAGMENT_UNIFORM_COMPONENTS"),
    (1024, "MAX_GEOMETRY_UNIFORM_COMPONENTS MAX_GEOMETRY_TOTAL_OUTPUT_COMPONENTS"),
    (1024, "MAX_ELEMENTS_VERTICES MAX_ELEMENTS_INDICES"),
    (16384, "MAX_UNIFORM_BLOCK_SIZE"),
    (50176, "MAX_COMBINED_VERTEX_UNIFORM_COMPONENTS MAX_COMBINED_FRAGMENT_UNIFORM_COMPONENTS"),
    (50176, "MAX_COMBINED_GEOMETRY_UNIFORM_COMPONENTS"),
    (1 << 27, "MAX_TEXTURE_BUFFER_SIZE"),  # what Direct3D 10 asks of a GPU. GL asks for 65,536
    ((), "COMPRESSED_TEXTURE_FORMATS"),
    ((0, 1), "DEPTH_RANGE"),
    ((1, 1), "LINE_WIDTH_RANGE ALIASED_LINE_WIDTH_RANGE"),
    ((1, 64), "POINT_SIZE_RANGE"),
    ((0, 0, 0, 0), "VIEWPORT SCISSOR_BOX COLOR_CLEAR_VALUE BLEND_COLOR"),
    ((1, 1, 1, 1), "COLOR_WRITEMASK"),
    ((GL.FILL, GL.FILL), "POLYGON_MODE"),
    (GL.ALWAYS, "STENCIL_FUNC STENCIL_BACK_FUNC"),
    (GL.BACK, "CULL_FACE_MODE"),
    (GL.CCW, "FRONT_FACE"),
    (GL.COPY, "LOGIC_OP_MODE"),
    (GL.DONT_CARE, "LINE_SMOOTH_HINT POLYGON_SMOOTH_HINT TEXTURE_COMPRESSION_HINT"),
    (GL.DONT_CARE, "FRAGMENT_SHADER_DERIVATIVE_HINT"),
    (GL.FIXED_ONLY, "CLAMP_READ_COLOR"),
    (GL.FUNC_ADD, "BLEND_EQUATION_RGB BLEND_EQUATION_ALPHA"),
    (GL.KEEP, "STENCIL_FAIL STENCIL_PASS_DEPTH_FAIL STENCIL_PASS_DEPTH_PASS STENCIL_BACK_FAIL"),
    (GL.KEEP, "STENCIL_BACK_PASS_DEPTH_FAIL STENCIL_BACK_PASS_DEPTH_PASS"),
    (GL.LAST_VERTEX_CONVENTION, "PROVOKING_VERTEX"),
    (GL.LESS, "DEPTH_FUNC"),
    (GL.UPPER_LEFT, "POINT_SPRITE_COORD_ORIGIN"),
]
_VALUES = {CONSTANTS[name]: value for value, names in _INITIAL for name in names.split()}


@dataclass(eq=False)
class Buffer:
    size: int = 0
    usage: int = GL.STATIC_DRAW
    data: bytearray | None = field(default=None, repr=False)  # None if it was not kept
    mapping: tuple[int, int, int] | None = None  # offset, length and access
    largest_indices: dict[object, int] = field(default_factory=dict)  # of ranges that were drawn


@dataclass(eq=False)
class Sampler:
    parameters: dict[int, Any] = field(default_factory=dict)


@dataclass(eq=False)
class Attribute:
    buffer: Buffer | None = None
    count: int = 4
    scalar: int = GL.FLOAT
    is_normalised: bool = False
    is_integer: bool = False
    width: int = 0  # in bytes, like the two that follow
    stride: int = 0
    offset: int = 0
    divisor: int = 0
    enabled: bool = False


@dataclass(eq=False)
class VertexArray:
    attributes: dict[int, Attribute] = field(default_factory=dict)
    indices: Buffer | None = None


@dataclass(eq=False)
class Query:
    """Stands for a query or a fence."""

    kind: int = 0
    due: int = 0  # how many queries must have ended before its result is available
    polled_at: int = -1  # how many had ended when it was last found to be unavailable
    result: int = 0


class State:
    """Holds the objects, the bindings and the settings of one mocked GL context."""

    def __init__(self, record: bool, version: tuple[int, int], largest_texture: int) -> None:
        self.record = record
        self.draws: list[Draw] = []
        self.labels = DrawLabels()
        self.values: dict[int, Any] = _VALUES | {  # what glGet gives, apart from bindings
            GL.MAJOR_VERSION: version[0],
            GL.MINOR_VERSION: version[1],
            GL.MAX_TEXTURE_SIZE: largest_texture,
            GL.MAX_CUBE_MAP_TEXTURE_SIZE: largest_texture,
            GL.MAX_RECTANGLE_TEXTURE_SIZE: largest_texture,
            GL.MAX_RENDERBUFFER_SIZE: largest_texture,
            GL.MAX_VIEWPORT_DIMS: (largest_texture, largest_texture),
            MAX_ANISOTROPY: 16,
        }
        self.enabled = {"DITHER", "MULTISAMPLE"}
        self.by_draw_buffer: dict[int, dict[int, Any]] = {GL.BLEND: {}, GL.COLOR_WRITEMASK: {}}
        self.objects: dict[str, dict[int, Any]] = {kind: {} for kind in _KINDS}
        self._names = itertools.count(1)  # never reused, so that a stale one is always caught
        self.buffers: dict[int, Buffer | None] = {}  # by target
        self.ranges: dict[tuple[int, int], tuple[Buffer, int, int]] = {}  # by target and index
        self.vertex_array: VertexArray | None = None
        self.constant_attributes: dict[int, tuple[float, ...]] = {}
        self.program: Program | None = None
        self.program_name = 0
        self.renderbuffer: Image | None = None
        self.draw_target: Framebuffer | None = None
        self.read_target: Framebuffer | None = None
        self.window = Framebuffer({}, (GL.BACK,), GL.BACK)
        self.unit = 0
        self.textures: dict[tuple[int, int], Image | None] = defaultdict(
            _NOTHING
        )  # by unit and target
        self.proxies: dict[int, Image] = {}
        self.samplers: dict[int, Sampler | None] = defaultdict(_NOTHING)
        self.queries: dict[int, Query | None] = {}  # those that are running, by target
        self.queries_ended = 0
        self.query_nanoseconds = 0  # what each timer query measures
        self.waits = 0  # how often a call has waited for a query or a fence
        self.condition: Query | None = None
        self.capture_mode: int | None = None  # of transform feedback, while it is active
        # Checks that passed, and what they found. Whatever changes an image, a sampler, a
        # framebuffer or a program's texture units empties it.
        self.verified: dict[object, Any] = {}
        # The same for each vertex array. A buffer that shrinks or is mapped empties it.
        self.verified_arrays: dict[VertexArray, set[object]] = defaultdict(set)

    def add(self, kind: str, thing: object) -> int:
        """Store a new GL object, and return its name."""
        name = next(self._names)
        self.objects[kind][name] = thing
        return name

    def find(self, kind: str, name: int) -> Any:
        """Return the GL object with this name. Raises MisuseError if there is none."""
        try:
            return self.objects[kind][name]
        except KeyError:
            raise MisuseError(f"{kind} {name} was deleted, or never made") from None

    def find_or_none(self, kind: str, name: int) -> Any:
        return self.find(kind, name) if name else None

    def name_of(self, kind: str, thing: object) -> int:
        """Return a GL object's name, or 0 for None or one that was deleted."""
        return next((name for name, it in self.objects[kind].items() if it is thing), 0)

    def remove(self, kind: str, name: int) -> None:
        """Delete a GL object and, as GL does, unbind it from the context and from what is bound."""
        gone = self.find(kind, name)
        del self.objects[kind][name]
        self.verified.clear()
        self.verified_arrays.clear()
        for binding in ("vertex_array", "renderbuffer", "draw_target", "read_target"):
            if getattr(self, binding) is gone:
                setattr(self, binding, None)
        tables: list[dict[Any, Any]] = [self.buffers, self.textures, self.samplers, self.queries]
        for bindings in tables:
            bindings.update({key: None for key, bound in bindings.items() if bound is gone})
        self.ranges = {key: bound for key, bound in self.ranges.items() if bound[0] is not gone}
        for target in filter(None, (self.draw_target, self.read_target)):
            if any(it.image is gone for it in target.attachments.values()):
                kept = target.attachments.items()
                target.attachments = {point: it for point, it in kept if it.image is not gone}
        if array := self.vertex_array:
            array.indices = None if array.indices is gone else array.indices
            for attribute in array.attributes.values():
                attribute.buffer = None if attribute.buffer is gone else attribute.buffer

    def bound_array(self) -> VertexArray:
        if not self.vertex_array:
            raise MisuseError("no vertex array is bound, and a core context has no default")
        return self.vertex_array

    def current_program(self) -> Program:
        if not self.program:
            raise MisuseError("no program is in use")
        return self.program
