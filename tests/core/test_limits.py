"""Input past a stated limit is refused quickly, and the limit is named."""

import json
import struct
import tracemalloc
import zlib

import esper
import pytest

from engine import App, GloamError, HudText, LightComponent
from engine.core import limits
from engine.testing import MockGL
from gltf_builder import Gltf, skinned_arm


def png(width, height):
    """Only its header is true."""

    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", b"") + chunk(b"IEND", b"")


def many_vertices(folder):
    file = Gltf()
    zeros = file.add("accessors", componentType=5126, type="VEC3", count=3_000_000)
    file.node(mesh=file.add("meshes", primitives=[{"attributes": {"POSITION": zeros}}] * 100))
    return file.save(folder / "model.gltf")


def many_parts(folder):
    file = skinned_arm()
    file["meshes"][0]["primitives"] *= 1500
    for _ in range(1500):
        file.node(mesh=0)
    return file.save(folder / "model.gltf")


def many_models(folder):
    file = Gltf()
    for _ in range(1500):
        file.node()
    file.save(folder / "crowd.glb")
    return scene(folder, [{"MeshRef": {"mesh": "crowd.glb"}}] * 1500)


def textured(width, height):
    def make(folder):
        (folder / "art.png").write_bytes(png(width, height))
        return scene(folder, [{"Material": {"color_map": "art.png"}}])

    return make


def sparse(name, size):
    def make(folder):
        with (folder / name).open("wb") as file:
            file.truncate(size)
        return folder / name

    return make


def nested(folder):
    (folder / "deep.json").write_text("[" * 200_000)
    return folder / "deep.json"


def scene(folder, entities):
    (folder / "scene.json").write_text(json.dumps({"version": 1, "entities": entities}))
    return folder / "scene.json"


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (many_vertices, "300,000,000 vertices, and Gloam's limit is 67,108,864"),
        (many_parts, "entities, and Gloam's limit"),
        (many_models, "with its models, it has 2,251,500 entities"),
        (textured(20_000, 2), "20,000 pixels along a side"),
        (textured(9000, 9000), "81,000,000 pixels"),
        (textured(12_000, 12_000), "pixels: make it smaller"),
        (textured(60_000, 60_000), "pixels: make it smaller"),
        (sparse("huge.glb", 2**31 + 1), "bytes, and Gloam's limit"),
        (sparse("huge.obj", 2**29 + 1), "bytes of text"),
        (sparse("huge.json", 2**29 + 1), "bytes of text"),
        (nested, "nested too deeply"),
    ],
)
def test_a_file_past_a_limit_is_refused_before_the_memory_is_spent(app, tmp_path, make, message):
    path = make(tmp_path)
    tracemalloc.start()
    try:
        with pytest.raises(GloamError, match=message):
            app.load(path)
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()
        path.unlink()
    assert not list(esper.get_entities())


def test_too_many_lights_are_refused_in_a_file_and_in_a_world(app, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "LIGHTS", limits.LIGHTS._replace(most=2))
    with pytest.raises(GloamError, match="it has 3 lights"):
        app.load(scene(tmp_path, [{"LightComponent": {}}] * 3))
    for _ in range(3):
        app.spawn(LightComponent())
    with pytest.raises(GloamError, match="the world has 3 lights"):
        app.step()


def test_a_picture_or_a_text_past_the_limit_is_refused(app):
    with pytest.raises(GloamError, match="the picture has 100,000,000 pixels"):
        App((10_000, 10_000), gl=MockGL())
    app.spawn(HudText("wide " * 99, size=1000))
    with pytest.raises(GloamError, match=r"the HudText .* along a side"):
        app.step()
