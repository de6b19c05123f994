"""Damaged copies of files that the project makes.

Run it as `python tests/support/fuzzing.py [COUNT] [FIRST_SEED]`.
Each must load and draw, or raise one GloamError and leave the world empty. A scene whose components
do not fit together raises in its first frame, and as a new level it must leave the old one running.
"""

import copy
import json
import random
import re
import sys
import tempfile
import traceback
import warnings
from pathlib import Path

import DracoPy
import esper
import numpy as np
import pytest
from PIL import Image

import fbx_builder
from engine import App, GloamError, GloamWarning
from engine.core.errors import WorldError
from engine.testing import MockGL
from gltf_builder import CORNERS, Gltf, morphing_quad, skinned_arm
from host import ROOT
from image_builder import exr, radiance, uastc
from ply_builder import INDICES, RGB, XYZ, ply

USERS = {  # the file to load, for each that only another names
    "model.mtl": "model.obj",
    "art.png": "model.gltf",
    "binary.ktx2": "extended.glb",
    "binary.hdr": "hdr.json",
    "binary.exr": "exr.json",
}
ODD_JSON_VALUES = (
    *(None, True, -1, 0, 1, 2, 3, 4, 7, 0.5, -1e30, 1e300, 1e-300, 2**31, 2**64, 10**400),
    *(float("nan"), "", "x", "\0", "a" * 300, "../..", "model.gltf", "\ud800"),
    *([], {}, [0], [[]], [0, 0, 0], [0, 0, 0, 0], [1e12] * 3, [1] * 16, {"index": 0}, {"image": 0}),
)
ODD_OBJ_WORDS = (
    "",
    "0",
    "-1",
    "-99",
    "99",
    "1e99",
    "nan",
    "x",
    "/",
    "1//",
    "\0",
    "\\",
    "-s",
    "-bm",
    "9" * 30,
    ".",
)
ODD_NUMBERS = (0, 1, 2, 3, -1, -7, 101, 104, 0.5, 1e-300, 9e11, -9e11, 1e300, "nan", "inf")
STL = """solid a
facet normal 0 0 1
outer loop
vertex 0 0 0
vertex 1 0 0
vertex 0 1 0
endloop
endfacet
endsolid a
"""
OBJ = """mtllib model.mtl
o thing
v 0 0 0 1 0 0
v 1 0 0
v 1 1 0
v 0.5 0.2 0
v 0 1 0
vt 0 0
vt 1 1
vn 0 0 1
usemtl paint
s 1
f 1/1/1 2/2/1 3/1/1 4/2/1 5/1/1
g other
usemtl metal
f -1 -2 -3
l 1 2 3
p 4
"""
MTL = """newmtl paint
Kd 1 0.5 0
Ks 1 1 1
Ns 40
d 0.5
illum 2
map_Kd -s 2 2 1 -o 0.5 0 0 -clamp on art.png
bump -bm 0.5 art.png
map_d art.png
newmtl metal
Pr 0.3
Pm 1
Ke 2 1 0
map_Pr art.png
norm art.png
"""


def full_model():
    """Return the skinned arm, with a texture, a light and a camera."""
    file = skinned_arm()
    file.add("images", uri="art.png")
    file.add("samplers", wrapS=33071, minFilter=9728)
    file.add("textures", source=0, sampler=0)
    uv_transform = {"KHR_texture_transform": {"offset": [0.5, 0], "rotation": 1, "scale": [2, 2]}}
    file["materials"][0] |= {
        "normalTexture": {"index": 0, "scale": 0.5, "extensions": uv_transform},
        "alphaMode": "MASK",
        "emissiveFactor": [1, 0, 0],
    }
    light = {"type": "spot", "range": 4, "intensity": 9, "spot": {"outerConeAngle": 0.5}}
    file["extensions"] = {"KHR_lights_punctual": {"lights": [light]}}
    file.add("cameras", type="perspective", perspective={"yfov": 1, "znear": 0.1, "zfar": 9})
    matrix = [1, 0, 0, 0, 0.5, 1, 0, 0, 0, 0, 1, 0, 0, 2, 0, 1]
    file.node(camera=0, matrix=matrix, extensions={"KHR_lights_punctual": {"light": 0}})
    return file


def draco_model():
    """Return a model of two Draco streams: a strip of triangles, and points."""
    file, points = Gltf(), np.random.default_rng(0).random((60, 3))
    for faces in (np.arange(58)[:, None] + (0, 1, 2), None):
        data = DracoPy.encode(points, faces, create_metadata=faces is not None)
        file.node(mesh=file.draco(data, len(points)))
    return file


def scanned_model(form):
    """Return a PLY file with colours, a texture, faces of two sizes, a strip and an edge."""
    points = [(x, y, 0, 255, 0, 9) for x in (0, 1) for y in (0, 1)]
    faces = [((0, 1, 2), (0, 0, 1, 0, 1, 1), 0), ((0, 1, 3, 2), (), 1)]
    return ply(
        form,
        "TextureFile art.png",
        vertex=(f"{XYZ},{RGB}", points),
        face=(f"{INDICES},list uchar float texcoord,int texnumber", faces),
        tristrips=(INDICES, [[(0, 1, 2, 3)]]),
        edge=("int vertex1,int vertex2", [(0, 3)]),
    )


def write_other_formats(folder):
    """Write FBX, PLY and STL files into a folder, and return their bytes by name."""
    Image.new("RGBA", (3, 2), "red").save(folder / "art.png")
    files = {
        "binary.fbx": fbx_builder.full_model().save(folder / "binary.fbx").read_bytes(),
        "text.fbx": fbx_builder.full_model().save(folder / "text.fbx", "text").read_bytes(),
        "old.fbx": fbx_builder.OLD_FBX.encode(),
        "binary.ply": scanned_model("binary_little_endian"),
        "text.ply": scanned_model("ascii"),
        "binary.stl": b"COLOR=abcd".ljust(80)
        + b"\1\0\0\0"
        + np.eye(4, 3, -1, "<f4").tobytes()
        + b"ab",
        "text.stl": STL.encode(),
    }
    for name, data in files.items():
        (folder / name).write_bytes(data)
    return files


def extended_model():
    """Return a model with meshopt data, instances, a KTX2 texture, materials and pointers."""
    file = morphing_quad()
    file.compress(file["meshes"][0]["primitives"][0]["attributes"]["POSITION"], CORNERS)
    file.compress(
        file["meshes"][0]["primitives"][0]["indices"], np.uint16([0, 1, 2, 0, 2, 3]), "TRIANGLES"
    )
    file.add(
        "textures",
        extensions={"KHR_texture_basisu": {"source": file.add("images", uri="binary.ktx2")}},
    )
    use = {"index": 0}
    extensions = {
        "pbrSpecularGlossiness": {"glossinessFactor": 0.5, "specularGlossinessTexture": use},
        "clearcoat": {"clearcoatFactor": 1, "clearcoatNormalTexture": use},
        "sheen": {"sheenColorFactor": [1, 0, 0], "sheenRoughnessFactor": 0.5},
        "specular": {"specularColorFactor": [2, 1, 0], "specularFactor": 0.5},
        "volume": {"thicknessFactor": 1, "attenuationDistance": 2},
        "ior": {"ior": 1.3},
    }
    named = {f"KHR_materials_{name}": entry for name, entry in extensions.items()}
    file["meshes"][0]["primitives"][0]["material"] = file.material(
        extensions=named, normalTexture=use
    )
    instances = {
        "TRANSLATION": file.accessor(CORNERS),
        "ROTATION": file.accessor(np.eye(4, dtype="f")),
    }
    file["nodes"][0]["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": instances}}
    channels = {
        "/materials/0/emissiveFactor": [(0, 0, 0), (1, 1, 1)],
        "/materials/0/normalTexture/extensions/KHR_texture_transform/rotation": [0, 1],
        "/nodes/0/weights/1": [0, 1],
    }
    file.pointer_clip("change", channels)
    return file


def write_extensions_and_skies(folder):
    """Write models with glTF's extensions, and skies, and return their bytes by name."""
    light = np.random.default_rng(0).random((12, 16, 3), np.float32)
    files = {
        "extended.gltf": extended_model().save(folder / "extended.gltf").read_bytes(),
        "extended.glb": extended_model().save(folder / "extended.glb").read_bytes(),
        "binary.ktx2": uastc([[(9, 99, 199, 255)] * 2] * 2),
        "binary.hdr": radiance(light),
        "binary.exr": exr({"RGB": light}),
    }
    for name, data in files.items():
        (folder / name).write_bytes(data)
    for kind in ("hdr", "exr"):
        scene = {"version": 1, "settings": {"sky": f"binary.{kind}"}, "entities": []}
        (folder / f"{kind}.json").write_text(json.dumps(scene))
    return files


def write_originals(folder):
    """Write undamaged files into a folder, and return the bytes of those to damage, by name."""
    for file in (ROOT / "tests/scenes").iterdir():
        (folder / file.name).write_bytes(file.read_bytes())
    Image.new("RGBA", (3, 2), "red").save(folder / "art.png")
    full_model().save(folder / "model.gltf")
    full_model().save(folder / "model.glb")
    draco_model().save(folder / "draco.glb")
    morphing_quad().save(folder / "morph.gltf")
    (folder / "model.obj").write_text(OBJ)
    (folder / "model.mtl").write_text(MTL)
    names = (
        "model.gltf",
        "morph.gltf",
        "model.glb",
        "draco.glb",
        "model.obj",
        "model.mtl",
        "version-1.json",
        "art.png",
    )
    return {name: (folder / name).read_bytes() for name in names}


def damaged(name, data, rng):
    """Return a file's bytes with a few bytes, words or JSON values changed, or cut short."""
    if name.endswith((".glb", ".png")) or name.startswith("binary") or rng.random() < 0.1:
        data = bytearray(data[: rng.choice([None, None, rng.randrange(1, len(data))])])
        for _ in range(rng.randrange(1, 4)):
            data[rng.randrange(len(data))] = rng.choice([0, 255, 128, 57, rng.randrange(256)])
        return bytes(data)
    if name.endswith((".fbx", ".ply", ".stl")) and rng.random() < 0.7:
        words = re.split(r"(?<=[\s,])(-?\d[\d.]*)", data.decode())
        for _ in range(rng.randrange(1, 5)):
            words[rng.randrange(1, len(words), 2)] = str(rng.choice(ODD_NUMBERS))
        return "".join(words).encode()
    if name.endswith((".obj", ".mtl", ".fbx", ".ply", ".stl")):
        words = re.split(r"([ /\n])", data.decode())
        for _ in range(rng.randrange(1, 4)):
            words[rng.randrange(len(words))] = rng.choice([*ODD_OBJ_WORDS, *rng.sample(words, 5)])
        return "".join(words).encode()
    document = json.loads(data)
    for _ in range(rng.randrange(1, 3)):
        owner, key = rng.choice(list(places_in(document)))
        if rng.random() < 0.2:
            del owner[key]
        else:
            owner[key] = copy.deepcopy(rng.choice(ODD_JSON_VALUES))
    return json.dumps(document).encode()


def places_in(value):
    """Yield the container and the key of every value in a JSON document."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places_in(value[key])


def try_damaged_file(folder, originals, seed):
    """Damage one file, load and draw it, and return whether it was accepted."""
    rng = random.Random(seed)
    name = rng.choice(list(originals))
    # A folder of its own, since files are cached by their path, size and time.
    place = folder / str(seed)
    place.mkdir()
    for file in filter(Path.is_file, folder.iterdir()):
        (place / file.name).write_bytes(file.read_bytes())
    (place / name).write_bytes(damaged(name, originals[name], rng))
    with App((32, 32), gl=MockGL(record=False)) as app, warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.simplefilter("ignore", GloamWarning)
        try:
            app.load(place / USERS.get(name, name))
        except GloamError:
            assert not list(esper.get_entities())
            return False
        try:
            app.step()
        except WorldError:
            if not name.endswith(".json"):
                raise
        else:
            app.step(0.1)
            return True
    assert_that_the_old_level_survives(place / name)
    return False


def assert_that_the_old_level_survives(scene):
    """Switch to a scene that must be refused, and assert that the running level goes on."""
    with App((32, 32), gl=MockGL(record=False)) as app, warnings.catch_warnings():
        warnings.simplefilter("ignore", GloamWarning)
        app.spawn("cube")
        app.step()
        before = list(esper.get_entities())
        app.switch_level(scene)
        with pytest.raises(WorldError):
            app.step()
        app.step()
        assert list(esper.get_entities()) == before


if __name__ == "__main__":
    count, first = (int(word) for word in [*sys.argv[1:], "0"][:2]) if sys.argv[1:] else (2000, 0)
    accepted = errors = 0
    with tempfile.TemporaryDirectory() as name:
        originals = write_originals(Path(name)) | write_other_formats(Path(name))
        originals |= write_extensions_and_skies(Path(name))
        for seed in range(first, first + count):
            try:
                accepted += try_damaged_file(Path(name), originals, seed)
            except Exception as error:
                errors += 1
                last = traceback.extract_tb(error.__traceback__)[-1]
                print(f"seed {seed}: {Path(last.filename).name}:{last.lineno}: {error!a:.150}")
    print(f"{count} files: {accepted} accepted, {errors} errors")
    sys.exit(bool(errors))
