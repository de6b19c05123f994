"""The glTF extensions for compression, instancing, materials and animation pointers."""

import json
import math
from unittest.mock import Mock

import esper
import meshopt
import numpy as np
import pytest
from PIL import Image

from engine import (
    Animator,
    Camera,
    GloamError,
    GloamWarning,
    LightComponent,
    Material,
    MeshRef,
    Morph,
    Transform,
)
from engine.cli.model_info import model_report
from engine.loaders.models import read_model
from engine.maths.color import to_working_space
from engine.resources.codecs import decoder_process, native
from frame_helpers import next_draws
from fuzzing import draco_model
from gltf_builder import CORNERS, QUARTER_TURN, Gltf, components_in, meshes_in, morphing_quad
from image_builder import uastc
from scene_helpers import component_of, spawn_camera

BASE = "/materials/0/pbrMetallicRoughness"
LIGHT = "/extensions/KHR_lights_punctual/lights/0"
OFFSET = f"{BASE}/baseColorTexture/extensions/KHR_texture_transform/offset"


def linear(color):
    return to_working_space(color, linear=True).tolist()


def material_of(file, path, **extensions):
    named = {f"KHR_materials_{name}": entry for name, entry in extensions.items()}
    file["extensionsUsed"] = file["extensionsRequired"] = list(named)
    file.node(mesh=file.quad(material=file.material(extensions=named)))
    return components_in(file.save(path / "model.glb"), Material)[0]


def compressed_quad(name="EXT"):
    file = Gltf(extensionsRequired=[f"{name}_meshopt_compression"])
    normals = meshopt.encode_filter_oct(np.float32([(0.6, 0, 0.8, 0)] * 4), 8, 16)
    attributes = {
        "POSITION": file.compress(
            file.accessor(0 * CORNERS),
            meshopt.encode_filter_exp(CORNERS, 15),
            name=name,
            filter="EXPONENTIAL",
        ),
        "NORMAL": file.compress(
            file.accessor(np.zeros((4, 3), np.int16), normalized=True),
            normals,
            name=name,
            filter="OCTAHEDRAL",
        ),
    }
    mesh = file.mesh(attributes, [0] * 6)
    indices = file["meshes"][mesh]["primitives"][0]["indices"]
    file.compress(indices, np.uint16([0, 1, 2, 0, 2, 3]), "TRIANGLES", name)
    file.node(mesh=mesh)
    return file


@pytest.mark.parametrize("name", ["EXT", "KHR"])
def test_meshopt_data_is_decoded_and_unfiltered(tmp_path, name):
    [mesh] = meshes_in(compressed_quad(name).save(tmp_path / "model.glb"))
    assert mesh.positions.tolist() == CORNERS.tolist()
    assert mesh.normals[2] == pytest.approx((0.6, 0, 0.8), abs=1e-3)
    assert [sorted(it) for it in mesh.indices.tolist()] == [[0, 1, 2], [0, 2, 3]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"count": 10**7}, "claims 120,000,000 bytes"),
        ({"count": 10**9}, "when it is decompressed"),
        ({"byteLength": 20}, r"bufferViews\[1\]: its meshopt data cannot be decoded"),
        ({"byteStride": 6}, "cannot be decoded"),
    ],
)
def test_wrong_meshopt_data_is_refused(tmp_path, change, message):
    file = compressed_quad()
    file["bufferViews"][1]["extensions"]["EXT_meshopt_compression"] |= change
    with pytest.raises(GloamError, match=message):
        read_model(file.save(tmp_path / "model.glb"))


@pytest.mark.parametrize("model", [compressed_quad, draco_model])
def test_compressed_meshes_take_one_round_trip_to_another_process(tmp_path, monkeypatch, model):
    path = model().save(tmp_path / "model.glb")
    monkeypatch.delattr(native, "decode")
    monkeypatch.setattr(
        decoder_process, "_exchange", trips := Mock(wraps=decoder_process._exchange)
    )
    assert meshes_in(path)
    [(_, _, jobs)] = [call.args for call in trips.call_args_list]
    assert len(jobs) > 1


@pytest.mark.parametrize(
    ("model", "library"), [(compressed_quad, "meshopt"), (draco_model, "DracoPy")]
)
def test_a_mesh_decoder_that_dies_gives_one_error(tmp_path, monkeypatch, model, library):
    path = model().save(tmp_path / "model.glb")
    (tmp_path / f"{library}.py").write_text("import os; os._exit(1)")
    decoder_process._process.stop()
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONPATH", str(tmp_path))
        with pytest.raises(GloamError, match="crashed or stalled its decoder"):
            read_model(path)
    assert meshes_in(path)


def test_damaged_meshopt_data_that_nothing_uses_is_no_error(tmp_path):
    file = compressed_quad()
    used = file["bufferViews"][1]
    for change in ({"byteLength": 20}, {"buffer": 9}):
        entry = used["extensions"]["EXT_meshopt_compression"] | change
        file["bufferViews"].append(used | {"extensions": {"EXT_meshopt_compression": entry}})
    assert meshes_in(file.save(tmp_path / "model.glb"))


def test_a_basis_texture_is_decoded(tmp_path):
    file = Gltf(extensionsRequired=["KHR_texture_basisu"])
    image = file.add("images", bufferView=file.view(uastc([[(200, 100, 50, 255)]])))
    texture = file.add("textures", extensions={"KHR_texture_basisu": {"source": image}})
    file.node(mesh=file.quad(material=file.material(emissiveTexture={"index": texture})))
    [material] = components_in(file.save(tmp_path / "model.glb"), Material)
    assert material.emissive_map.image.getpixel((3, 3)) == (200, 100, 50, 255)


def test_the_material_extensions_fill_their_fields(tmp_path):
    file = Gltf()
    use = [{"index": file.texture(Image.new("L", (1, 1), level))} for level in range(9)]
    material = material_of(
        file,
        tmp_path,
        transmission={"transmissionFactor": 0.9, "transmissionTexture": use[0]},
        ior={"ior": 1.33},
        volume={"thicknessFactor": 2, "thicknessTexture": use[1]}
        | {"attenuationColor": [0.5, 0.2, 1], "attenuationDistance": 3},
        specular={"specularFactor": 0.8, "specularTexture": use[2]}
        | {"specularColorFactor": [10, 1, 0.5], "specularColorTexture": use[3]},
        clearcoat={"clearcoatFactor": 0.7, "clearcoatTexture": use[4]}
        | {"clearcoatRoughnessFactor": 0.6, "clearcoatRoughnessTexture": use[5]}
        | {"clearcoatNormalTexture": use[6] | {"scale": 0.4}},
        sheen={"sheenColorFactor": [0.1, 0.2, 0.3], "sheenColorTexture": use[7]}
        | {"sheenRoughnessFactor": 0.3, "sheenRoughnessTexture": use[8]},
    )
    numbers = {"transmission": 0.9, "ior": 1.33, "thickness": 2, "attenuation_distance": 3}
    numbers |= {"specular_strength": 0.8, "clearcoat": 0.7, "clearcoat_roughness": 0.6}
    numbers |= {"clearcoat_normal_scale": 0.4, "sheen_roughness": 0.3}
    assert {name: getattr(material, name) for name in numbers} == numbers
    colors = *material.attenuation_color, *material.specular_color, *material.sheen
    assert linear(colors) == pytest.approx([0.5, 0.2, 1, 10, 1, 0.5, 0.1, 0.2, 0.3])
    maps = "transmission", "thickness", "specular_strength", "specular_color", "clearcoat"
    maps += "clearcoat_roughness", "clearcoat_normal", "sheen", "sheen_roughness"
    assert [getattr(material, f"{it}_map").image.getpixel((0, 0))[0] for it in maps] == [*range(9)]


def test_specular_glossiness_becomes_a_non_metal_that_reflects_its_specular_colour(tmp_path):
    file = Gltf()
    glossy = {
        "diffuseFactor": [0.5, 0.25, 0, 1],
        "specularFactor": [0.8, 0.4, 0.2],
        "glossinessFactor": 0.5,
        "specularGlossinessTexture": {
            "index": file.texture(Image.new("RGBA", (1, 1), (9, 8, 7, 102)))
        },
    }
    material = material_of(file, tmp_path, pbrSpecularGlossiness=glossy)
    reflectance = ((material.ior - 1) / (material.ior + 1)) ** 2
    assert (material.metallic, reflectance) == pytest.approx((0, 1), abs=1e-3)
    assert linear([*material.color, *material.specular_color]) == pytest.approx(
        [0.5, 0.25, 0, 0.8, 0.4, 0.2]
    )
    assert material.specular_color_map.image.getpixel((0, 0))[:3] == (9, 8, 7)
    green = material.metallic_roughness_map.image.getpixel((0, 0))[1]
    assert material.roughness * green / 255 == pytest.approx(1 - 0.5 * 0.4)


def instanced(file=None, **attributes):
    file = file or Gltf()
    named = {
        name: it if isinstance(it, int) else file.accessor(it) for name, it in attributes.items()
    }
    extensions = {"EXT_mesh_gpu_instancing": {"attributes": named}}
    file.node(
        name="grove", mesh=file.quad(), translation=[0, 0, -9], scale=[2] * 3, extensions=extensions
    )
    return file


def test_instances_are_placed_inside_their_node_and_drawn_at_once(app, gl, tmp_path):
    file = Gltf()
    turns = file.accessor(np.int16(32767 * np.array([(0, 0, 0, 1), QUARTER_TURN])), normalized=True)
    instanced(
        file, TRANSLATION=[(0, 0, 0), (2, 0, 0)], ROTATION=turns, SCALE=[(1, 1, 1), (3, 1, 1)]
    )
    report = model_report(read_model(path := file.save(tmp_path / "model.glb")))
    assert report["triangles"] == 4
    assert [*report["bbox"]["min"], *report["bbox"]["max"]] == pytest.approx([-2, -6, -9, 6, 6, -9])
    spawn_camera((0, 0, 9), (0, 0, 0))
    app.load(path)
    assert [draw.instances for draw in next_draws(app, gl, "lit.frag")] == [2]


def test_an_instance_may_have_a_colour(tmp_path):
    path = instanced(_COLOR_0=[(1, 0, 0), (0, 0, 1)]).save(tmp_path / "model.glb")
    assert [it.color for it in components_in(path, Material)] == [(1, 0, 0), (0, 0, 1)]


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ({"TRANSLATION": [(0, 0, 0)], "SCALE": [(1, 1, 1)] * 2}, "one count"),
        ({"ROTATION": [(0, 0, 0, 0)]}, "ROTATION: it must be finite"),
        ({"_ID": np.zeros(2**21 + 1, np.uint8)}, "2,097,153 entities"),
    ],
)
def test_wrong_instances_are_refused(tmp_path, attributes, message):
    with pytest.raises(GloamError, match=message):
        read_model(instanced(**attributes).save(tmp_path / "model.glb"))


def lamp_and_quads(channels, interpolation="LINEAR"):
    """Return two quads that share a material, and a lamp with a camera. "change" is the clip."""
    file = Gltf(extensionsRequired=["KHR_animation_pointer"])
    texture = {"index": file.texture(Image.new("RGB", (1, 1)))}
    paint = file.material(pbrMetallicRoughness={"baseColorTexture": texture}, alphaMode="BLEND")
    for name in ("one", "other"):
        file.node(name=name, mesh=file.quad(material=paint))
    file["extensions"] = {"KHR_lights_punctual": {"lights": [{"type": "spot"}]}}
    file.add("cameras", type="perspective", perspective={"yfov": 1, "znear": 0.1})
    file.node(name="lamp", camera=0, extensions={"KHR_lights_punctual": {"light": 0}})
    file.pointer_clip("change", channels, interpolation)
    return file


@pytest.fixture
def changing(tmp_path):
    channels = {
        f"{BASE}/baseColorFactor": [(0, 0, 0, 1), (1, 0.5, 0, 0)],
        OFFSET: [(0, 0), (1, 2)],
        "/materials/0/extensions/KHR_materials_clearcoat/clearcoatFactor": [0, 1],
        f"{LIGHT}/intensity": [0, 8 * math.pi],
        f"{LIGHT}/spot/outerConeAngle": [0, math.pi / 2],
        "/cameras/0/perspective/yfov": [0, math.pi / 2],
        "/nodes/2/translation": [(0, 0, 0), (4, 0, 0)],
    }
    return lamp_and_quads(channels).save(tmp_path / "model.glb")


def test_pointers_animate_each_instance_by_itself_and_return_to_rest(app, changing):
    playing, still = (app.spawn(MeshRef(changing), Animator(it)) for it in ("change", None))
    app.step(0.25)
    material = component_of(app.find("other", under=playing), Material)
    assert linear(material.color) == pytest.approx([0.25, 0.125, 0])
    assert (material.opacity, material.clearcoat, material.color_map.offset) == (
        0.75,
        0.25,
        (0.25, 0.5),
    )
    lamp = app.find("lamp", under=playing)
    light, camera = component_of(lamp, LightComponent), component_of(lamp, Camera)
    assert (light.intensity, light.outer_angle, camera.fov) == pytest.approx((2, 22.5, 22.5))
    assert component_of(lamp, Transform).position.x == 1
    untouched = component_of(app.find("one", under=still), Material)
    assert (untouched.color, untouched.color_map.offset) == ((1, 1, 1), (0, 0))

    component_of(playing, Animator).clip = None
    app.step(1)
    assert (material.color, material.color_map.offset) == ((1, 1, 1), (0, 0))
    assert camera.fov == pytest.approx(math.degrees(1))


def test_a_pointer_leaves_the_roots_material_alone(app, changing):
    app.spawn(MeshRef(changing), Animator("change"), own := Material(color=(0, 0, 1)))
    app.step(0.25)
    assert own.color == (0, 0, 1)


def test_what_pointers_wrote_is_not_saved_as_an_edit_and_goes_on(app, changing, tmp_path):
    app.spawn(MeshRef(changing), Animator("change"))
    app.step(0.25)
    app.save(scene := tmp_path / "level.json")
    assert '"Material"' not in scene.read_text()
    assert not json.loads(scene.read_text()).get("images")
    esper.clear_database()
    app.load(scene)
    app.step(0.25)
    assert component_of(app.find("one"), Material).color_map.offset == (0.5, 1)


def test_a_spline_that_overshoots_stays_in_the_fields_range(app, tmp_path):
    file = lamp_and_quads({f"{BASE}/metallicFactor": [0, 1, 9, -9, 1, 0]}, "CUBICSPLINE")
    app.spawn(MeshRef(file.save(tmp_path / "model.glb")), Animator("change"))
    app.step(0.5)
    assert component_of(app.find("one"), Material).metallic == 1


@pytest.mark.parametrize(
    ("channel", "weights"),
    [({"/meshes/0/weights": [0, 0, 1, 2]}, (0.5, 1)), ({"/nodes/0/weights/1": [0, 1]}, (0, 0.5))],
)
def test_pointers_animate_morph_weights(app, tmp_path, channel, weights):
    file = morphing_quad()
    file.pointer_clip("change", channel)
    app.spawn(MeshRef(file.save(tmp_path / "model.glb")), Animator("change"))
    app.step(0.5)
    assert component_of(app.find("quad"), Morph).weights == weights


def test_an_unknown_pointer_warns_and_a_broken_one_is_refused(tmp_path):
    with pytest.warns(GloamWarning, match="play without /materials/0/extras/glow"):
        read_model(lamp_and_quads({"/materials/0/extras/glow": [0, 1]}).save(tmp_path / "a.glb"))
    with pytest.raises(GloamError, match=r"animations\[0\]: it refers to materials\[7\]"):
        read_model(lamp_and_quads({"/materials/7/alphaCutoff": [0, 1]}).save(tmp_path / "b.glb"))
