"""Compiles and links GLSL programs, and sets their uniforms."""

import ctypes
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.core.errors import GraphicsError
from engine.gpu import enums, sampler_reset
from engine.gpu.device import GL, Device, labels_of
from engine.gpu.placeholders import Placeholders
from engine.resources.glsl.code import as_written

# For each type of uniform: how its glUniform function's name ends, and its numbers' type and count.
_NUMERIC_KINDS: dict[int, tuple[str, Any, int]] = {
    **{
        getattr(enums, name + f"_VEC{width}" * (width > 1)): (f"{width}{letters}v", element, width)
        for name, letters, element in (
            ("FLOAT", "f", ctypes.c_float),
            ("INT", "i", ctypes.c_int),
            ("BOOL", "i", ctypes.c_int),
            ("UNSIGNED_INT", "ui", ctypes.c_uint),
        )
        for width in (1, 2, 3, 4)
    },
    **{
        getattr(enums, f"FLOAT_MAT{size}"): (f"Matrix{size}fv", ctypes.c_float, columns * rows)
        for columns in (2, 3, 4)
        for rows in (2, 3, 4)
        for size in [columns if columns == rows else f"{columns}x{rows}"]
    },
}
_DTYPES = {ctypes.c_float: np.float32, ctypes.c_int: np.int32, ctypes.c_uint: np.uint32}
_LOG_BYTES = 8192
_WARNING = re.compile(r"(?i)(?:^|: )warning\b")
_UNSENT = object()
_REMEDY = (
    "If you changed that shader, correct it. If not, update the graphics driver, and report this "
    "with the output of `gloam doctor`."
)


@dataclass(frozen=True)
class Source:
    """Holds one stage's GLSL, and where each of its lines came from.

    It has no #line directives, since drivers differ in how they number what follows one.
    """

    text: str
    files: tuple[str, ...]  # the first is the one that an error is about
    origins: tuple[tuple[str, int], ...] = ()  # a file and a line in it, for each line of `text`

    def name_files(self, log: str) -> str:
        """Return a compiler's log with "file:line" in place of the lines of `text`.

        Mesa writes "0:14(5)", NVIDIA "0(14)", and AMD, Intel and Apple "ERROR: 0:14".
        """

        def named(place: re.Match[str]) -> str:
            line = int(place[2] or place[3])
            if not 0 < line <= len(self.origins):
                return place[0]
            file, number = self.origins[line - 1]
            return f"{place[1]}{file}:{number}"

        return re.sub(r"(?m)^((?:\w+: )?)\d+(?::(\d+)(?:\(\d+\))?|\((\d+)\) ?)", named, log)


class Program:
    """Wraps a linked GL program. It raises `GraphicsError` with the log if GLSL fails to build.

    Each sampler gets a texture unit of its own. One that is given None reads a placeholder.
    `linked` names a program that has been built from these sources already.
    """

    def __init__(
        self,
        device: Device,
        placeholders: Placeholders,
        vertex: Source,
        fragment: Source,
        *,
        linked: int = 0,
    ) -> None:
        self._device, self._placeholders = device, placeholders
        self._gl = gl = device.gl
        self._file = fragment.files[0]
        self.name = linked or self._build(vertex, fragment)
        device.use_program(self.name)
        self._reset: sampler_reset.SamplerReset | None = None
        self._setters: dict[str, Callable[[Any], None]] = {}
        self._sent: dict[str, object] = {}
        self._samplers: dict[str, tuple[int, object]] = {}  # each one's unit and placeholder
        for index in range(_query(gl.glGetProgramiv, self.name, enums.ACTIVE_UNIFORMS)):
            self._add_uniform(index)
        kinds = (getattr(it, "kind", 0) for _, it in self._samplers.values())
        if device.driver.tuning.compiler_threads and enums.TEXTURE_BUFFER in kinds:
            self._reset = None if labels_of(gl) else self._sampler_reset()  # a mock is no Mesa

    @property
    def uniforms(self) -> set[str]:
        """Return the names of the uniforms that the program reads."""
        return {*self._setters, *self._samplers}

    @property
    def is_current(self) -> bool:
        return self._device.is_using(self.name)

    @property
    def textures(self) -> dict[str, object]:
        """Return what its samplers read, but for placeholders. It must be current."""
        bound, samplers = self._device.bound_textures, self._samplers.items()
        return {name: bound[unit] for name, (unit, empty) in samplers if bound[unit] is not empty}

    def delete(self) -> None:
        self._device.delete("Program", self.name)

    def use(self, uniforms: Mapping[str, object]) -> None:
        """Make the program current. `uniforms` must hold all that it reads, and may hold more."""
        if self._reset:
            self._reset.run()
        self._device.use_program(self.name)
        sent, bound = self._sent, self._device.bound_textures
        try:
            for name, setter in self._setters.items():
                if sent[name] is not (value := uniforms[name]):
                    sent[name] = value
                    setter(value)
            # A program keeps its numbers, but not its textures.
            for name, (unit, placeholder) in self._samplers.items():
                texture: Any = uniforms[name] or placeholder
                if texture is not bound[unit]:
                    self._device.bind_texture(unit, texture)
        except KeyError as missing:
            raise GraphicsError(f"{self._file}: nothing sets the uniform {missing}") from None

    def change(self, uniforms: Mapping[str, object]) -> None:
        """Set some uniforms of the current program, if it reads them."""
        for name in uniforms.keys() & self._setters.keys():
            self._sent[name] = _UNSENT
            self._setters[name](uniforms[name])
        for name in uniforms.keys() & self._samplers.keys():
            unit, placeholder = self._samplers[name]
            texture: Any = uniforms[name] or placeholder
            self._device.bind_texture(unit, texture)

    def use_textures(self, textures: Mapping[str, Any]) -> None:
        """Make the program current with these textures, or placeholders, and set no number."""
        if self._reset:
            self._reset.run()
        self._device.use_program(self.name)
        for name, (unit, placeholder) in self._samplers.items():
            self._device.bind_texture(unit, textures.get(name, placeholder))

    def _build(self, vertex: Source, fragment: Source) -> int:
        gl, name = self._gl, self._device.create("Program")
        try:
            _attach(gl, name, enums.VERTEX_SHADER, vertex, checks=True)
            _attach(gl, name, enums.FRAGMENT_SHADER, fragment, checks=True)
            gl.glLinkProgram(name)
            if not is_linked(gl, name):
                log = as_written(_log(gl.glGetProgramInfoLog, name))
                names = " and ".join(dict.fromkeys([vertex.files[0], fragment.files[0]]))
                raise GraphicsError(f"the program of {names} does not link:\n{log}\n{_REMEDY}")
        except GraphicsError:
            self._device.delete("Program", name)
            raise
        return name

    def _sampler_reset(self) -> sampler_reset.SamplerReset:
        placeholders = self._placeholders
        if not placeholders.sampler_reset:
            texts = sampler_reset.VERTEX, sampler_reset.FRAGMENT
            program = self._build(*(Source(text, ("sampler reset",)) for text in texts))
            texture = placeholders[enums.SAMPLER_2D]
            placeholders.sampler_reset = sampler_reset.SamplerReset(self._device, program, texture)
        return placeholders.sampler_reset

    def _add_uniform(self, index: int) -> None:
        gl = self._gl
        name = ctypes.create_string_buffer(256)
        length, kind = (ctypes.c_int * 1)(), (ctypes.c_uint * 1)()
        gl.glGetActiveUniform(self.name, index, len(name), None, length, kind, name)
        location = gl.glGetUniformLocation(self.name, name)
        plain = name.value.decode().removesuffix("[0]")
        if kind[0] in _NUMERIC_KINDS:
            self._setters[plain] = self._setter(kind[0], location, length[0])
            self._sent[plain] = _UNSENT
        else:
            taken = [unit for unit, _ in self._samplers.values()]
            gl.glUniform1i(location, unit := self._device.unit_for(plain, taken))
            self._samplers[plain] = unit, self._placeholders[kind[0]]

    def _setter(self, kind: int, location: int, length: int) -> Callable[[Any], None]:
        gl = self._gl
        if kind == enums.INT and length == 1:
            # An array is this short too if the shader reads only its first element.
            return lambda it: gl.glUniform1i(location, it[0] if isinstance(it, tuple) else it)
        ending, element, width = _NUMERIC_KINDS[kind]
        send = getattr(gl, f"glUniform{ending}")
        dtype, by_rows = _DTYPES[element], (True,) * ("Matrix" in ending)
        held: object = None  # each frame brings new objects, but most hold the same numbers

        def set_array(value: Any) -> None:
            nonlocal held
            if (data := np.asarray(value, dtype).tobytes()) != held:
                held, count = data, len(data) // 4
                send(location, count // width, *by_rows, (element * count).from_buffer_copy(data))

        if element is not ctypes.c_float or by_rows or length > 1:
            return set_array
        send_plain = getattr(gl, f"glUniform{width}f")

        def set_floats(value: Any) -> None:
            nonlocal held
            if (kind := type(value)) is not tuple:
                if kind is np.ndarray and value.ndim == 1:
                    value = tuple(value.tolist())
                elif kind is float or kind is int:
                    value = (value,)
            if type(value) is not tuple or len(value) != width:
                set_array(value)
            elif value != held:
                held = value
                send_plain(location, *value)

        return set_floats


def start_linking(gl: GL, program: int, vertex: Source, fragment: Source) -> None:
    """Compile and link, and ask for no result, so that a driver may do it in the background."""
    _attach(gl, program, enums.VERTEX_SHADER, vertex, checks=False)
    _attach(gl, program, enums.FRAGMENT_SHADER, fragment, checks=False)
    gl.glLinkProgram(program)


def check_sources(device: Device, vertex: Source, fragment: Source) -> None:
    """Raise GraphicsError if either shader does not compile. That is far quicker than linking."""
    name = device.create("Program")
    try:
        _attach(device.gl, name, enums.VERTEX_SHADER, vertex, checks=True)
        _attach(device.gl, name, enums.FRAGMENT_SHADER, fragment, checks=True)
    finally:
        device.delete("Program", name)


def is_linked(gl: GL, program: int) -> bool:
    """Return whether a program linked. This waits for the driver to finish it."""
    return bool(_query(gl.glGetProgramiv, program, enums.LINK_STATUS))


def _attach(gl: GL, program: int, stage: int, source: Source, *, checks: bool) -> None:
    shader = gl.glCreateShader(stage)
    text = ctypes.create_string_buffer(source.text.encode())
    pointer = ctypes.POINTER(ctypes.c_char)
    gl.glShaderSource(shader, 1, (pointer * 1)(ctypes.cast(text, pointer)), None)
    gl.glCompileShader(shader)
    try:
        if checks and not _query(gl.glGetShaderiv, shader, enums.COMPILE_STATUS):
            log = source.name_files(as_written(_log(gl.glGetShaderInfoLog, shader)))
            name = source.files[0]
            raise GraphicsError(f"the shader {name} does not compile:\n{log}\n{_REMEDY}")
        gl.glAttachShader(program, shader)
    finally:
        gl.glDeleteShader(shader)  # once attached, it goes when the program does


def _query(function: Callable[..., None], name: int, parameter: int) -> int:
    value = (ctypes.c_int * 1)()
    function(name, parameter, value)
    return int(value[0])


def _log(function: Callable[..., None], name: int) -> str:
    text = ctypes.create_string_buffer(_LOG_BYTES)
    function(name, _LOG_BYTES, None, text)
    lines = text.value.decode(errors="replace").strip().splitlines()
    # The driver's warnings about the engine's own code would bury a game's error.
    return "\n".join([line for line in lines if not _WARNING.search(line)] or lines)
