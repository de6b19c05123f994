"""Holds the loaders against a folder of real files: `python tests/corpus/check.py FOLDER`.

FOLDER/expected.json has reference values by path, under "models" and "images".
"""

import json
import sys
import warnings
from pathlib import Path

import numpy as np

from engine import App, GloamWarning, MeshRef, Settings
from engine.cli.model_info import model_report
from engine.loaders.models import read_model
from engine.resources.image_data import ImageData
from engine.resources.sky_images import read_sky
from engine.testing import MockGL

COUNTS = ("triangles", "lights", "light_nodes", "skins", "animations", "cameras")
NOT_READ = {"KHR_materials_iridescence"}


def model_errors(path, expected):
    with warnings.catch_warnings(record=True) as given:
        warnings.simplefilter("always", GloamWarning)
        model = read_model(path)
    if path.suffix.lower() in (".fbx", ".ply", ".stl"):
        yield from (f"it warns: {warning.message}" for warning in given)
    for extension in set(expected.get("extensions", ())) - NOT_READ:
        if any(extension in str(warning.message) for warning in given):
            yield f"it drops {extension}"
    if wanted := expected.get("mean_vertex_colour"):
        mean = model.parts[0].get(MeshRef).mesh.colors[:, :3].mean(axis=0)
        if np.abs(mean - wanted).max() > 1e-3:
            yield f"its mean vertex colour is {mean.tolist()}, not {wanted}"
    found = model_report(model)
    for name in COUNTS:
        if found[name] != expected.get(name, 0):
            yield f"{name} is {found[name]}, not {expected.get(name, 0)}"
    box, wanted = (np.array([it["bbox"]["min"], it["bbox"]["max"]]) for it in (found, expected))
    is_lossy = "KHR_draco_mesh_compression" in expected.get("required_extensions", ())
    if np.abs(box - wanted).max() > (1e-3 if is_lossy else 1e-4) * np.linalg.norm(
        np.ptp(wanted, 0)
    ):
        yield f"the box is {box.tolist()}, not {wanted.tolist()}"
    untraced, gl = Settings(bounce=False, reflections=False), MockGL(record=False)
    with App((64, 64), gl=gl, settings=untraced) as app:  # the mock raises at any misuse of GL
        app.load(path)
        app.step()


def sky_errors(path, expected):
    sky = read_sky(path)
    light = sky.scale * sky.light.astype(np.float64)
    if light.shape != (expected["height"], expected["width"], 3):
        yield f"its shape is {light.shape}"
    halves = {"mean": light, "mean_top_half": light[: len(light) // 2]}
    found = {name: part.mean(axis=(0, 1)) for name, part in halves.items()} | {"max": light.max()}
    for name, value in found.items():
        if not np.allclose(value, expected[name], rtol=1e-3):
            yield f"its {name} is {value}, not {expected[name]}"


def image_errors(path, expected):
    if path.suffix in (".hdr", ".exr"):
        yield from sky_errors(path, expected)
        return
    pixels = ImageData.of(path).pixels
    if pixels.shape != (expected["height"], expected["width"], 4):
        yield f"its shape is {pixels.shape}"
    if expected.get("trns") and pixels[..., 3].min() == 255:
        yield "it has lost its transparency"


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    expected = json.loads((folder / "expected.json").read_bytes())
    warnings.simplefilter("error")
    warnings.simplefilter("ignore", GloamWarning)
    errors = [
        f"{name}: {error}"
        for kind, check in (("models", model_errors), ("images", image_errors))
        for name, values in expected[kind].items()
        for error in check(folder / name, values)
    ]
    print(
        f"{len(expected['models'])} models, {len(expected['images'])} images, {len(errors)} errors"
    )
    sys.exit("\n".join(errors) or None)
