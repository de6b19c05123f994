"""Checks a call's arguments as ctypes would, and reads and writes through its pointers."""

import ctypes
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.testing.opengl.enums import name_of
from engine.testing.records import MisuseError, require

Pointer = Any  # whatever ctypes takes for one: an array, byref(), an address, bytes or None
Bytes = NDArray[np.uint8]
Converter = Callable[[Any], Any]

TYPES: dict[str, Any] = {
    **dict.fromkeys(("enum", "bitfield", "uint"), ctypes.c_uint),
    **dict.fromkeys(("int", "sizei"), ctypes.c_int),
    **dict.fromkeys(("boolean", "ubyte"), ctypes.c_ubyte),
    **dict.fromkeys(("intptr", "sizeiptr"), ctypes.c_ssize_t),
    **dict.fromkeys(("float", "clampf"), ctypes.c_float),
    **dict.fromkeys(("double", "clampd"), ctypes.c_double),
    **dict.fromkeys(("ushort", "half"), ctypes.c_ushort),
    "byte": ctypes.c_byte,
    "char": ctypes.c_char,
    "short": ctypes.c_short,
    "int64": ctypes.c_int64,
    "uint64": ctypes.c_uint64,
    "sync": ctypes.c_void_p,
    "void": None,
}
_DTYPES: dict[str, np.dtype[Any]] = {name: np.dtype(kind) for name, kind in TYPES.items()}
BY_REFERENCE: Any = type(ctypes.byref(ctypes.c_int()))
_LOWEST_ADDRESS = 1 << 16  # no system maps memory below this, so it was meant as an offset
_ANY_BYTES = ctypes.c_ubyte * (1 << 40)  # it is slow to make an array type for each size


def converters(
    parameters: Sequence[str], arguments: Sequence[object]
) -> list[tuple[int, Converter]]:
    """Return, by index, what to apply to each argument that is not in its plainest form.

    Raises MisuseError if ctypes would refuse the arguments.
    """
    count = len(parameters)
    require(len(arguments) == count, f"it takes {count} arguments, not {len(arguments)}")
    found: list[tuple[int, Converter]] = []
    for index, (parameter, argument) in enumerate(zip(parameters, arguments, strict=True)):
        kind = TYPES[parameter.rstrip("*")]
        for _ in range(parameter.count("*")):
            kind = ctypes.POINTER(kind)
        try:
            kind.from_param(argument)
        except (TypeError, ValueError):
            given = type(argument).__name__
            raise MisuseError(f"argument {index + 1} is a GL{parameter}, not a {given}") from None
        if "**" in parameter and isinstance(argument, kind._type_):
            found.append((index, ctypes.byref))  # as ctypes does with a lone pointer
        if "*" in parameter or argument is None or type(argument) in (int, float, bool):
            continue
        if isinstance(argument, kind):
            found.append((index, operator.attrgetter("value")))
        else:
            found.append((index, float if parameter in ("float", "double") else operator.index))
    return found


def offset_of(pointer: Pointer) -> int:
    """Return the number in a `void*`, which is an offset when a buffer is bound."""
    if pointer is None or isinstance(pointer, int):
        return pointer or 0
    return ctypes.cast(pointer, ctypes.c_void_p).value or 0


def view(pointer: Pointer, size: int) -> Bytes:
    """Return the `size` bytes at a pointer, with no copy."""
    if not size:
        return np.zeros(0, np.uint8)
    address, room = _place(pointer)
    require(address >= _LOWEST_ADDRESS, f"{address} is not the address of any data")
    require(room is None or size <= room, f"it needs {size} bytes, but was given {room}")
    return np.frombuffer(memoryview(_ANY_BYTES.from_address(address)), np.uint8, size)


def read(pointer: Pointer, kind: str, count: int) -> NDArray[Any]:
    """Return `count` values of a GL type, such as "float", at a pointer, with no copy."""
    require(count >= 0, f"a count cannot be {count}")
    scalar = _DTYPES[kind]
    return view(pointer, count * scalar.itemsize).view(scalar)


def write(pointer: Pointer, kind: str, values: Any) -> None:
    """Store a number, or a sequence of them, at a pointer to a GL type."""
    flat = np.ravel(values)
    read(pointer, kind, len(flat))[:] = flat != 0 if kind == "boolean" else flat


def answer(pointer: Pointer, kind: str, answers: Mapping[int, Any], what: int) -> None:
    """Store the answer to a query for `what`, or raise MisuseError if that has none."""
    if what not in answers:
        raise MisuseError(f"{name_of(what)} is nothing that it reports")
    write(pointer, kind, answers[what])


def read_text(pointer: Pointer, length: int = -1) -> str:
    """Return the text at a `char*`. With no length, it ends at a zero."""
    address = _place(pointer)[0]
    require(address >= _LOWEST_ADDRESS, "there is no text")
    return ctypes.string_at(address, length).decode(errors="replace")


def read_pointers(pointer: Pointer, count: int) -> list[int]:
    """Return the addresses in an array of pointers."""
    return list(map(int, read(pointer, "intptr", count)))


def write_text(text: str, room: int, written: Pointer, pointer: Pointer) -> None:
    """Store as much of a text as fits, and its length, as GL's queries of names and logs do."""
    require(room >= 0, f"a buffer's size cannot be {room}")
    data = text.encode()[: max(room - 1, 0)]
    if room:
        write(pointer, "ubyte", np.frombuffer(data + b"\0", np.uint8))
    if written is not None:
        write(written, "sizei", len(data))


def _place(pointer: Pointer) -> tuple[int, int | None]:
    """Return the address that a pointer means, and how many bytes are there, if that is known."""
    if isinstance(pointer, ctypes._Pointer):  # noqa: SLF001
        return ctypes.addressof(pointer.contents) if pointer else 0, None
    if isinstance(pointer, bytes):
        return offset_of(pointer), len(pointer) + 1
    if type(pointer) is BY_REFERENCE:
        whole, address = pointer._obj, offset_of(pointer)  # noqa: SLF001
        return address, ctypes.addressof(whole) + ctypes.sizeof(whole) - address
    # ctypes passes the address of a lone number or structure where a pointer to one is wanted.
    if isinstance(pointer, ctypes.c_void_p | ctypes.c_char_p | int | None):
        return offset_of(pointer), None
    if hasattr(pointer, "_as_parameter_"):
        return _place(pointer._as_parameter_)
    return ctypes.addressof(pointer), ctypes.sizeof(pointer)
