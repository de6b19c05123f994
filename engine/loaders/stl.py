"""Reads STL models, binary and text."""

import re
from collections.abc import Iterator

import numpy as np

from engine.components import Material, MeshRef, Name, Transform
from engine.components.model import TOP, Model, Part
from engine.core import limits
from engine.loaders.factors import UNPAINTED
from engine.loaders.load_context import LoadContext
from engine.loaders.map_coordinates import measured_from, origin_of, shared_origin
from engine.loaders.text_numbers import (
    NotANumberError,
    batches_of,
    line_at,
    parse_numbers,
    refuse_utf16,
)
from engine.maths import geometry
from engine.maths.arrays import Floats, unit
from engine.resources.mesh import Mesh

_HEADER = 84  # 80 bytes of anything, then the number of facets
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("color", "<u2")])
_TEXT_START = re.compile(rb"(?i)(?:\xef\xbb\xbf)?\s*solid")
_SOLID = re.compile(rb"\s*(?:\xef\xbb\xbf)?solid([^\r\n]*)")
_END_OF_SOLID = re.compile(rb"end ?solid[^\r\n]*")
_END_OF_FACET = re.compile(rb"end ?facet")
_LOOP = re.compile(rb"outer\s+loop\s+" + rb"vertex(\s+\S+\s+\S+\s+\S+\s)\s*" * 3 + rb"end ?loop")


def read_stl(context: LoadContext) -> Model:
    """Return the model in an STL file. Each solid is a part."""
    data = context.path.read_bytes()
    if _is_text(data):
        solids, colors = list(_text_solids(data, context)), None
    else:
        corners, colors = _binary_facets(data, context)
        solids = [("", corners)]
    if not solids:
        raise ValueError("it has no facets")
    grey = UNPAINTED if colors is None else 1
    material = Material(color=[grey] * 3, double_sided=True)  # facets often face the wrong way
    shared = shared_origin(np.vstack([it for _, it in solids])) if len(solids) > 1 else None
    parts = []
    for name, corners in solids:
        origin = shared or origin_of(corners)
        mesh = _flat_mesh(measured_from(origin, corners), colors)
        named = [Name(name)] if name else []
        parts.append(Part(TOP, [Transform(origin), MeshRef(mesh), material, *named]))
    return Model(context.path, parts)


def _is_text(data: bytes) -> bool:
    """Return whether a file is text. A binary one may start with "solid" too."""
    if data[:12].replace(b"\0", b"").lower().lstrip(b"\xff\xfe") == b"solid" and b"\0" in data[:4]:
        refuse_utf16(data)
    # The top byte of any possible count is a control character.
    return bool(_TEXT_START.match(data)) and data[_HEADER - 1 : _HEADER] not in (
        b"\0",
        b"\1",
        b"\2",
    )


def _binary_facets(data: bytes, context: LoadContext) -> tuple[Floats, Floats | None]:
    """Return the corners of the facets, and their colours if they have any."""
    room, spare = divmod(len(data) - _HEADER, _FACET.itemsize)
    if room < 0 or data[_HEADER - 1] >= ord("\t"):
        raise ValueError("it is not an STL file: it is not binary, and does not start with 'solid'")
    # An exporter that writes to a stream cannot go back to fill in the count.
    count = int.from_bytes(data[_HEADER - 4 : _HEADER], "little") or (0 if spare else room)
    if count > room:
        raise ValueError(f"it is cut short: it declares {count:,} facets, and holds {room:,}")
    if not count:
        raise ValueError("it has no facets")
    limits.VERTICES.check(3 * count)
    if count < room and data[_HEADER + count * _FACET.itemsize :].strip(b"\0"):
        context.warn(f"it declares {count:,} facets, so the data after those is left out")
    facets = np.frombuffer(data, _FACET, count, _HEADER)
    return facets["corners"].reshape(-1, 3), _colors(data[: _HEADER - 4], facets["color"])


def _colors(header: bytes, packed: np.ndarray) -> Floats | None:
    """Return each corner's colour, from a facet's five bits a channel, or None if there is none.

    Materialise puts a default colour in the header, has red in the low bits, and clears the top bit
    for a facet's own colour. VisCAM and SolidView have blue there, and set the top bit.
    """
    levels = (packed[:, None] >> np.array([0, 5, 10], np.uint16) & 31) / np.float32(31)
    is_set = packed >= 2**15
    if len(default := header.partition(b"COLOR=")[2][:3]) == 3:
        # Some exporters write the header, and leave every facet at 0.
        levels[is_set | (not packed.any())] = np.frombuffer(default, np.uint8) / 255
    elif is_set.any():
        levels = levels[:, ::-1]
        levels[~is_set] = UNPAINTED
    else:
        return None
    return np.asarray(levels.repeat(3, axis=0), np.float32)


def _text_solids(data: bytes, context: LoadContext) -> Iterator[tuple[str, Floats]]:
    """Yield the name and the corners of each solid that has facets."""
    limits.TEXT_FILE.check(len(data))
    text, reached, solids = data.lower().rstrip(b"\0\x1a \t\r\n"), 0, 0
    while heading := _SOLID.match(text, reached):
        limits.ENTITIES.check(solids := solids + 1)
        ending = _END_OF_SOLID.search(text, heading.start(1))
        if not ending:
            context.warn("it has no endsolid, so it may be cut short")
        end, reached = ending.span() if ending else (len(text), len(text))
        on_one_line = text.find(b"facet normal", *heading.span(1))
        start = min(heading.end() if on_one_line < 0 else on_one_line, end)
        batches = []
        for first, last in batches_of(text, _END_OF_FACET, start, end):
            context.report(first / len(text))
            batches.append(_corners(text, first, last))
        if sum(map(len, batches)):
            name = data[heading.start(1) : start].decode(errors="backslashreplace").strip()
            yield name, np.concatenate(batches)
    if rest := text[reached:].lstrip():
        context.warn(f"line {line_at(text, len(text) - len(rest))} is in no solid, and is left out")


def _corners(text: bytes, start: int, end: int) -> Floats:
    """Return the corners of the facets in a part of the lower-case text."""
    loops = _LOOP.findall(text, start, end)
    if 3 * len(loops) != text.count(b"vertex", start, end) or (
        2 * len(loops) < text.count(b"facet", start, end)
    ):
        for ending in _END_OF_FACET.finditer(text, start, end):
            facet = text[start : ending.end()]
            if not _LOOP.search(facet) or (facet.count(b"vertex"), facet.count(b"facet")) != (3, 2):
                break
            start = ending.end()
        line = line_at(text, end - len(text[start:end].lstrip()))
        raise ValueError(
            f"line {line}: a facet needs a loop of three vertices, of three numbers each"
        )
    try:
        return parse_numbers(b"".join(map(b"".join, loops))).reshape(-1, 3)
    except NotANumberError as error:
        line = line_at(text, max(text.find(error.word.encode(), start, end), start))
        raise ValueError(f"line {line}: {error}") from None


def _flat_mesh(corners: Floats, colors: Floats | None) -> Mesh:
    """Return a mesh of flat triangles. The file's own normals are often zero, and are not read."""
    first = corners[::3].astype(np.float64)
    normals = unit(geometry.cross(corners[1::3] - first, corners[2::3] - first), (0, 1, 0))
    uvs = np.zeros((len(corners), 2), np.float32)
    return Mesh(corners, None, normals.astype(np.float32).repeat(3, axis=0), uvs, colors=colors)
