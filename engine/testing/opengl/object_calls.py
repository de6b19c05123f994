"""Implements the calls that make, recognise and delete GL objects."""

from collections.abc import Callable
from functools import partial

from engine.testing.opengl import memory
from engine.testing.opengl.memory import Pointer
from engine.testing.opengl.state import Buffer, Query, Sampler, State, VertexArray
from engine.testing.records import Framebuffer, Image


def _generate(kind: str, new: Callable[[], object], state: State, count: int, at: Pointer) -> None:
    names = memory.read(at, "uint", count)
    for index in range(count):
        names[index] = name = state.add(kind, thing := new())
        if isinstance(thing, Image):
            thing.name = name


def _delete(kind: str, state: State, count: int, names: Pointer) -> None:
    for name in filter(None, memory.read(names, "uint", count).tolist()):
        state.remove(kind, name)


def _exists(kind: str, state: State, name: int) -> int:
    return int(name in state.objects[kind])


def _calls(kind: str, new: Callable[[], object]) -> tuple[Callable[..., object], ...]:
    return partial(_generate, kind, new), partial(_exists, kind), partial(_delete, kind)


glGenBuffers, glIsBuffer, glDeleteBuffers = _calls("Buffer", Buffer)
glGenFramebuffers, glIsFramebuffer, glDeleteFramebuffers = _calls("Framebuffer", Framebuffer)
glGenQueries, glIsQuery, glDeleteQueries = _calls("Query", Query)
glGenRenderbuffers, glIsRenderbuffer, glDeleteRenderbuffers = _calls("Renderbuffer", Image)
glGenSamplers, glIsSampler, glDeleteSamplers = _calls("Sampler", Sampler)
glGenTextures, glIsTexture, glDeleteTextures = _calls("Texture", Image)
glGenVertexArrays, glIsVertexArray, glDeleteVertexArrays = _calls("VertexArray", VertexArray)
glIsProgram, glIsShader = partial(_exists, "Program"), partial(_exists, "Shader")
glIsSync = partial(_exists, "Sync")
