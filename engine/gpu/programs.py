"""Compiles and links GLSL programs, and sets their uniforms."""

import ctypes
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress, count
from operator import is_not, itemgetter
from typing import Any

from engine.core.errors import GraphicsError
from engine.gpu import enums, sampler_reset
from engine.gpu.bundles import NO_UNIFORMS, Uniforms
from engine.gpu.device import GL, Bindable, Device, labels_of
from engine.gpu.placeholders import Placeholders
from engine.gpu.uniform_setters import NUMERIC_KINDS, uniform_setter
from engine.resources.glsl.code import as_written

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
        self._numbers: dict[str, int] = {}  # the index of each uniform that is no sampler
        self._setters: list[Callable[[Any], None]] = []
        self._samplers: dict[str, tuple[int, Bindable]] = {}  # each one's unit and placeholder
        for index in range(_query(gl.glGetProgramiv, self.name, enums.ACTIVE_UNIFORMS)):
            self._add_uniform(index)
        self._sent: list[object] = [_UNSENT] * len(self._setters)
        self._units = list(self._samplers.values())
        self._last_textures: object = None  # that it was given, and what its units then held
        self._numbers_in, self._textures_in = _getter(self._numbers), _getter(self._samplers)
        self._bound_in = _getter([unit for unit, _ in self._units])
        kinds = (getattr(it, "kind", 0) for _, it in self._samplers.values())
        if device.driver.tuning.compiler_threads and enums.TEXTURE_BUFFER in kinds:
            self._reset = None if labels_of(gl) else self._sampler_reset()  # a mock is no Mesa

    @property
    def uniforms(self) -> set[str]:
        """Return the names of the uniforms that the program reads."""
        return {*self._numbers, *self._samplers}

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

    def use(self, own: Uniforms, shared: Uniforms = NO_UNIFORMS) -> None:
        """Make the program current. The uniforms must hold all that it reads, and may hold more.

        `own` overrides `shared`. A bundle keeps `own`, so do not edit that afterwards.
        """
        if self._reset:
            self._reset.run()
        device = self._device
        device.use_program(self.name)
        if device.bundle_recorder:
            device.bundle_recorder.update(partial(self._load, own), shared)
        else:
            self._load(own, shared)

    def set(self, name: str, value: Any) -> None:
        """Set one uniform of the current program, if it reads that."""
        if self._device.bundle_recorder:
            self._device.bundle_recorder.call(self.set, name, value)
        elif (index := self._numbers.get(name)) is not None:
            self._setters[index](value)
            self._sent[index] = value
        elif sampler := self._samplers.get(name):
            self._device.bind_texture(sampler[0], value or sampler[1])

    def use_textures(self, textures: Mapping[str, Any]) -> None:
        """Make the program current with these textures, or placeholders, and set no number."""
        if self._reset:
            self._reset.run()
        self._device.use_program(self.name)
        for name, (unit, placeholder) in self._samplers.items():
            self._device.bind_texture(unit, textures.get(name, placeholder))

    def _load(self, own: Uniforms, shared: Uniforms) -> None:
        uniforms = {**shared, **own}
        try:
            numbers, textures = self._numbers_in(uniforms), self._textures_in(uniforms)
        except KeyError as missing:
            raise GraphicsError(f"{self._file}: nothing sets the uniform {missing}") from None
        # Most values are the objects that it has already, and `compress` skips those quickly.
        setters, sent = self._setters, self._sent
        for index in compress(count(), map(is_not, numbers, sent)):
            setters[index](value := numbers[index])
            sent[index] = value
        # A program keeps its numbers, but not its textures.
        device = self._device
        if (textures, bound := self._bound_in(device.bound_textures)) != self._last_textures:
            for index in compress(count(), map(is_not, textures, bound)):
                unit, placeholder = self._units[index]
                if (texture := textures[index] or placeholder) is not bound[index]:
                    device.bind_texture(unit, texture)
            self._last_textures = textures, self._bound_in(device.bound_textures)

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
        if kind[0] in NUMERIC_KINDS:
            # An array has the length 1 if the shader reads only its first element.
            is_array = length[0] > 1 or name.value.endswith(b"]")
            self._numbers[plain] = len(self._setters)
            self._setters += [uniform_setter(gl, kind[0], location, is_array=is_array)]
        else:
            taken = [unit for unit, _ in self._samplers.values()]
            gl.glUniform1i(location, unit := self._device.unit_for(plain, taken))
            self._samplers[plain] = unit, self._placeholders[kind[0]]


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


def _getter(keys: Collection[Any]) -> Callable[[Any], Sequence[Any]]:
    """Return an `itemgetter` that gives a sequence, even for one key or none."""
    if len(keys) == 1:
        [key] = keys
        return lambda items: (items[key],)
    return itemgetter(*keys) if keys else lambda items: ()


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
