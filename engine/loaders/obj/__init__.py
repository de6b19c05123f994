"""Wavefront OBJ, with its MTL files."""

import numpy as np

from engine import limits
from engine.components import MeshRef, Name, Transform
from engine.loaders.obj.elements import Elements, Vertices
from engine.loaders.obj.materials import Library
from engine.loaders.obj.statements import Statements, read_statements
from engine.loaders.reading import Reading
from engine.resources.model import TOP, Model, Part

_ELEMENTS = ("f", "l", "p")
_KNOWN = {*_ELEMENTS, "v", "vt", "vn", "o", "g", "s", "usemtl", "mtllib"}


def read_obj(reading: Reading) -> Model:
    """Each object or group is a part, with a child for each material if it has several."""
    file = read_statements(reading.path, lambda share: reading.report(share / 2))
    if not any(keyword in file for keyword in _ELEMENTS):
        if "v" not in file:
            raise ValueError("it has no vertices, so it is not an OBJ model")
        file["p"] = Statements(
            [file["v"].lines[-1]], [" ".join(map(str, range(1, len(file["v"].lines) + 1)))]
        )
    if others := sorted(file.keys() - _KNOWN):
        reading.remark(f"it is drawn without its {', '.join(others[:8])[:200]} statements")
    vertices, library = Vertices(file), Library(file["mtllib"].texts, reading)
    objects = file["o"] if "o" in file else file["g"]
    pieces: dict[str, list[Part]] = {}
    for keyword in (keyword for keyword in _ELEMENTS if keyword in file):
        elements = Elements(keyword, file, vertices)
        names, of_name = objects.in_force(elements.lines)
        materials, of_material = file["usemtl"].in_force(elements.lines)
        keys = of_name * len(materials) + of_material
        order = np.argsort(keys, kind="stable")
        runs = np.split(order, 1 + np.flatnonzero(np.diff(keys[order])))
        limits.ENTITIES.check(len(runs))
        for done, run in enumerate(runs):
            reading.report(0.5 + 0.5 * done / len(runs))
            mesh, name = elements.mesh(run), names[of_name[run[0]]]
            material = library.get(materials[of_material[run[0]]], mesh)
            pieces.setdefault(name, []).append(Part(TOP, [Transform(), MeshRef(mesh), material]))
    parts: list[Part] = []
    for name, found in pieces.items():
        own = len(parts)
        if len(found) > 1:
            parts.append(Part(TOP, [Transform()]))
            for piece in found:
                piece.parent = own
        parts += found
        if name:
            parts[own].components.append(Name(name.encode(errors="replace").decode()))
    return Model(reading.path, parts)
