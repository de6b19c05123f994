"""Prints how the time and memory of `app.load` grow with the size of a file. It needs Linux.

It writes a grid of triangles as GLB and as OBJ, and a scene of cubes, each at two sizes. Each
file is loaded in a new process, on a MockGL.
"""

import json
import math
import multiprocessing
import re
import struct
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engine import App
from engine.testing import MockGL
from run import print_table

TRIANGLES, ENTITIES = 100_000, 10_000  # in the smaller files
FLOAT, UNSIGNED_INT = 5126, 5125  # glTF's component types


def grid(triangles: int) -> tuple[NDArray[np.float32], NDArray[np.uint32]]:
    """Return the positions and the faces, both (n, 3), of about this many triangles."""
    side = round(math.sqrt(triangles / 2)) + 1
    z, x = np.divmod(np.arange(side**2), side)
    positions = np.column_stack([x, np.sin(x + z), z])
    corners = np.arange(side**2).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    faces = corners + np.array([0, side, 1, 1, side, side + 1])
    return positions.astype(np.float32), faces.reshape(-1, 3).astype(np.uint32)


def write_glb(folder: Path, factor: int) -> Path:
    positions, faces = grid(factor * TRIANGLES)
    data = positions.tobytes() + faces.tobytes()
    bounds = {"min": positions.min(axis=0).tolist(), "max": positions.max(axis=0).tolist()}
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
        "buffers": [{"byteLength": len(data)}],
        "bufferViews": [
            {"buffer": 0, "byteLength": positions.nbytes},
            {"buffer": 0, "byteOffset": positions.nbytes, "byteLength": faces.nbytes},
        ],
        "accessors": [
            {"bufferView": 0, "componentType": FLOAT, "type": "VEC3", "count": len(positions)}
            | bounds,
            {"bufferView": 1, "componentType": UNSIGNED_INT, "type": "SCALAR", "count": faces.size},
        ],
    }
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text
    chunks += struct.pack("<I4s", len(data), b"BIN") + data
    path = folder / "grid.glb"
    path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)
    return path


def write_obj(folder: Path, factor: int) -> Path:
    positions, faces = grid(factor * TRIANGLES)
    path = folder / "grid.obj"
    with path.open("w") as file:
        np.savetxt(file, positions, fmt="v %f %f %f")
        np.savetxt(file, faces + 1, fmt="f %d %d %d")
    return path


def write_scene(folder: Path, factor: int) -> Path:
    entities = [
        {"Transform": {"position": [index, 0, 0]}, "MeshRef": {"mesh": "cube"}, "ShadowCaster": {}}
        for index in range(factor * ENTITIES)
    ]
    path = folder / "cubes.json"
    path.write_text(json.dumps({"version": 2, "entities": entities}))
    return path


def load(path: Path) -> str:
    """Load a file, and return the seconds that it took and this process's peak memory, as text."""
    with App(gl=MockGL(record=False)) as app:
        start = time.perf_counter()
        app.load(path)
        seconds = time.perf_counter() - start
    # getrusage would report the parent's peak if that is higher.
    [kilobytes] = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return f"{seconds:.2f} s, {int(kilobytes) / 1024:,.0f} MB"


def load_in_new_process(path: Path) -> str:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(load, path).result()


if __name__ == "__main__":
    writers = {"GLB": write_glb, "OBJ": write_obj, "Scene": write_scene}
    with tempfile.TemporaryDirectory() as folder:
        rows = (
            (kind, *(load_in_new_process(write(Path(folder), factor)) for factor in (1, 10)))
            for kind, write in writers.items()
        )
        smaller = f"{TRIANGLES:,} triangles, or {ENTITIES:,} entities"
        print_table(("File", smaller, "Ten times as many"), rows)
