"""Times Gloam and trimesh as they take turns to load one model, and prints one line of JSON.

trimesh leaves images undecoded until they are used, so it is timed both ways.
"""

import argparse
import gc
import json
import statistics
import time
import warnings
from pathlib import Path

import trimesh
from PIL import Image

from engine import MeshRef


def load_with_gloam(path: Path) -> None:
    MeshRef(path)


def load_with_trimesh(path: Path) -> None:
    trimesh.load_scene(path)


def load_with_trimesh_and_decode(path: Path) -> None:
    # Without this, trimesh skips a texture whose path has backslashes.
    files = trimesh.resolvers.FilePathResolver(str(path))
    vars(files)["get"] = lambda name, get=files.get: get(name.replace("\\", "/"))
    for geometry in trimesh.load_scene(path, resolver=files).geometry.values():
        material = getattr(geometry.visual, "material", None)
        for value in getattr(material, "_data", getattr(material, "__dict__", {})).values():
            if isinstance(value, Image.Image):
                value.load()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    model = parser.parse_args().model.resolve()
    warnings.simplefilter("ignore")
    loaders = {
        "gloam_ms": load_with_gloam,
        "trimesh_ms": load_with_trimesh,
        "trimesh_decoded_ms": load_with_trimesh_and_decode,
    }
    times: dict[str, list[float]] = {name: [] for name in loaders}
    for name, load in list(loaders.items()) * 30:
        gc.collect()  # or Gloam could reuse the model from the last load
        start = time.perf_counter()
        load(model)
        times[name].append(1000 * (time.perf_counter() - start))
    # The first turn pays for imports.
    print(json.dumps({name: statistics.median(taken[1:]) for name, taken in times.items()}))
