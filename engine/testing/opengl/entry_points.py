"""Makes the methods of a `MockGL`, which record a call, check its arguments' types, and make it."""

import functools
from collections.abc import Callable
from typing import Any

from engine.testing.opengl import memory
from engine.testing.opengl.registry import PARAMETERS
from engine.testing.records import MisuseError

_ABSENT = object()
# Naming the parameters halves the time of most calls, so this is compiled for each count of them.
_TEMPLATE = """
def make(name, function, converting, {type_sets}):
    def call(self, {parameters} /, *more):
        if {any_type_is_new} more:
            return converting(self, {arguments} *more)
        state = self._state
        if state.record:
            self.calls.append((name, ({arguments})))
        try:
            return function(state, {arguments})
        except MisuseError as error:
            raise MisuseError(f"{{name}}: {{error}}") from None
    return call
"""


def entry_point(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    """Return the method for one GL function. `function` takes the state, and plain arguments."""
    parameters = PARAMETERS[name]
    plain_types = [set[type]() for _ in parameters]  # that each has been seen to take as they are

    def converting(self: Any, *given: Any) -> Any:
        arguments = [it for it in given if it is not _ABSENT]
        if self._state.record:
            self.calls.append((name, tuple(arguments)))
        try:
            converters = dict(memory.converters(parameters, arguments))
            for index, kind in enumerate(map(type, given)):
                if index in converters:
                    arguments[index] = converters[index](arguments[index])
                elif kind is not memory.BY_REFERENCE:  # which does not say what it points at
                    plain_types[index].add(kind)
            return function(self._state, *arguments)
        except MisuseError as error:
            raise MisuseError(f"{name}: {error}") from None

    method: Callable[..., Any] = _maker(len(parameters))(name, function, converting, *plain_types)
    method.__name__ = method.__qualname__ = name
    return method


@functools.cache
def _maker(count: int) -> Any:
    def each(text: str) -> str:
        return "".join(map(text.format, range(count)))

    source = _TEMPLATE.format(
        type_sets=each("types{}, "),
        parameters=each("a{}=ABSENT, "),
        any_type_is_new=each("type(a{0}) not in types{0} or "),
        arguments=each("a{}, "),
    )
    names: dict[str, Any] = {"ABSENT": _ABSENT, "MisuseError": MisuseError}
    exec(compile(source, "<engine.testing entry point>", "exec"), names)
    return names["make"]
