"""Reads Wavefront OBJ models, with their MTL files."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from engine.components import MeshRef, Name, Transform
from engine.components.model import TOP, Model, Part
from engine.core import limits
from engine.loaders.load_context import LoadContext, printable
from engine.loaders.obj.elements import Elements, PlacedMesh, Vertices
from engine.loaders.obj.materials import Library
from engine.loaders.obj.statements import Statements, encoding_advice, read_statements

_ELEMENTS = ("f", "l", "p")
_KNOWN = {*_ELEMENTS, "v", "vt", "vn", "o", "g", "s", "usemtl", "mtllib"}


def read_obj(context: LoadContext) -> Model:
    """Return the model in an OBJ file.

    Each object or group is a part. One with several materials has a child part for each.
    """
    file = read_statements(context.path, lambda fraction: context.report(fraction / 4))
    if not any(keyword in file for keyword in _ELEMENTS):
        if "v" not in file:
            raise ValueError("it has no vertices, so it is not an OBJ model")
        lines = file["v"].lines
        file["p"].add("p", " ".join(map(str, range(1, len(lines) + 1))), int(lines[-1]))
    if others := sorted(file.keys() - _KNOWN):
        context.warn(f"it is drawn without its {', '.join(others[:8])[:200]} statements")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        library = Library(file, context, pool)
        pieces: dict[str, list[Part]] = {}
        for name, material, (origin, mesh) in _meshes(file, context):
            part = Part(TOP, [Transform(origin), MeshRef(mesh), library.get(material, mesh)])
            pieces.setdefault(name, []).append(part)
    parts: list[Part] = []
    for name, found in pieces.items():
        own = len(parts)
        if len(found) > 1:
            parts.append(Part(TOP, [Transform()]))
            for piece in found:
                piece.parent = own
        parts += found
        if name:
            parts[own].components.append(Name(printable(name)))
    if garbled := next(filter(encoding_advice, pieces), None):
        context.warn(f"a part is named {garbled}{encoding_advice(garbled)}")
    return Model(context.path, parts)


def _meshes(file: dict[str, Statements], context: LoadContext) -> list[tuple[str, str, PlacedMesh]]:
    """Return (object name, material name, mesh) for each object, material and element type."""
    vertices, objects = Vertices(file, context.warn), file["o"] if "o" in file else file["g"]
    meshes = []
    for keyword in (keyword for keyword in _ELEMENTS if keyword in file):
        context.report(0.4)
        elements = Elements(keyword, file, vertices)
        names, of_name = objects.in_force(elements.lines)
        materials, of_material = file["usemtl"].in_force(elements.lines)
        pairs, owners = np.unique(of_name * len(materials) + of_material, return_inverse=True)
        limits.ENTITIES.check(len(pairs))
        for index, mesh in enumerate(elements.meshes(owners)):
            context.report(0.7 + 0.3 * index / len(pairs))
            name, material = divmod(int(pairs[index]), len(materials))
            meshes.append((names[name], materials[material], mesh))
    return meshes
