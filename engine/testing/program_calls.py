"""Implements MockGL's calls for shaders, programs and uniforms."""

import ctypes
from typing import Any

import numpy as np

from engine.gpu import enums
from engine.gpu.programs import SAMPLED_KINDS
from engine.testing import glsl
from engine.testing.records import Program, Shader, Uniform, require
from engine.testing.state import COMBINED_UNITS, State


class ProgramCalls:
    """Gives MockGL the GL functions for shaders, programs and uniforms."""

    _state: State
    _record: bool
    _limits: dict[int, int]

    def glCreateShader(self, stage: int) -> int:
        return self._state.add("Shader", Shader(stage))

    def glShaderSource(self, name: int, count: int, texts: Any, lengths: None) -> None:
        source = b"".join(ctypes.string_at(texts[index]) for index in range(count))
        self._state.find("Shader", name).source = source.decode()

    def glCompileShader(self, name: int) -> None:
        require(self._state.find("Shader", name).source, f"Shader {name} has no source")

    def glGetShaderiv(self, name: int, parameter: int, value: Any) -> None:
        value[0] = {enums.COMPILE_STATUS: bool(self._state.find("Shader", name).source)}[parameter]

    def glDeleteShader(self, name: int) -> None:
        self._state.remove("Shader", name)

    def glCreateProgram(self) -> int:
        return self._state.add("Program", Program())

    def glAttachShader(self, program: int, name: int) -> None:
        shader = self._state.find("Shader", name)
        self._state.find("Program", program).sources[shader.stage] = shader.source

    def glLinkProgram(self, name: int) -> None:
        glsl.link(self._state.find("Program", name), self._limits[enums.MAX_TEXTURE_IMAGE_UNITS])

    def glGetProgramiv(self, name: int, parameter: int, value: Any) -> None:
        program = self._state.find("Program", name)
        answers = {enums.LINK_STATUS: program.linked, enums.ACTIVE_UNIFORMS: len(program.uniforms)}
        value[0] = answers[parameter]

    def glGetActiveUniform(
        self, program: int, index: int, room: int, written: None, length: Any, kind: Any, name: Any
    ) -> None:
        uniform = self._state.find("Program", program).uniforms[index]
        length[0], kind[0] = uniform.length, uniform.kind
        name.value = (uniform.name + "[0]" * (uniform.length > 1)).encode()

    def glGetUniformLocation(self, program: int, name: Any) -> int:
        wanted = ctypes.string_at(name).decode().removesuffix("[0]")
        names = [uniform.name for uniform in self._state.find("Program", program).uniforms]
        return names.index(wanted) if wanted in names else -1

    def glUseProgram(self, name: int) -> None:
        program = self._state.find_or_none("Program", name)
        require(not program or program.linked, f"Program {name} is not linked")
        self._state.program = program

    def glDeleteProgram(self, name: int) -> None:
        self._state.remove("Program", name)

    def glUniform1i(self, location: int, value: int) -> None:
        if uniform := self._uniform(location):
            is_sampler = uniform.kind in SAMPLED_KINDS
            require(is_sampler or uniform.kind == enums.INT, f"{uniform.name} is not an int")
            require(not is_sampler or 0 <= value < COMBINED_UNITS, f"there is no unit {value}")
            self._state.current_program().values[uniform.name] = value

    def glUniform1fv(self, location: int, count: int, values: Any) -> None:
        self._set_floats(location, enums.FLOAT, count, (), values)

    def glUniform2fv(self, location: int, count: int, values: Any) -> None:
        self._set_floats(location, enums.FLOAT_VEC2, count, (2,), values)

    def glUniform3fv(self, location: int, count: int, values: Any) -> None:
        self._set_floats(location, enums.FLOAT_VEC3, count, (3,), values)

    def glUniform4fv(self, location: int, count: int, values: Any) -> None:
        self._set_floats(location, enums.FLOAT_VEC4, count, (4,), values)

    def glUniformMatrix4fv(self, location: int, count: int, by_rows: bool, values: Any) -> None:
        rows = values if by_rows else np.reshape(values, (-1, 4, 4)).swapaxes(1, 2)
        self._set_floats(location, enums.FLOAT_MAT4, count, (4, 4), rows)

    def _uniform(self, location: int) -> Uniform | None:
        uniforms = self._state.current_program().uniforms
        require(-1 <= location < len(uniforms), f"the program has no uniform at {location}")
        return None if location == -1 else uniforms[location]

    def _set_floats(
        self, location: int, kind: int, count: int, shape: tuple[int, ...], values: Any
    ) -> None:
        if uniform := self._uniform(location):
            require(uniform.kind == kind, f"{uniform.name} is set as another type than it has")
            require(count <= uniform.length, f"{uniform.name} has no room for {count} values")
            if self._record:
                array = np.array(values, np.float32).reshape(count, *shape)
                stored = array if uniform.length > 1 else array[0]
                self._state.current_program().values[uniform.name] = stored
