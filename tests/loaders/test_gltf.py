"""Reading glTF and GLB files."""

import json

import DracoPy
import numpy as np
import pytest
from PIL import Image

from engine import Camera, GloamError, GloamWarning, LightComponent, Material, MeshRef, Name
from engine.loaders.models import read_model
from engine.loaders.rest_pose import rest_matrices
from engine.resources.texture_map import state_of
from gltf_builder import CORNERS, UVS, Gltf, components_in, meshes_in, skinned_arm


@pytest.fixture
def file():
    return Gltf()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.glb"


@pytest.fixture
def loaded(file, path):
    """A mesh of the file's, as it loads."""

    def loaded(mesh):
        file.node(mesh=mesh)
        return meshes_in(file.save(path))[0]

    return loaded


def triangles(mesh):
    return mesh.positions[mesh.indices].tolist()


def test_text_and_binary_files_load_alike(tmp_path):
    [text], [binary] = (
        meshes_in(skinned_arm().save(tmp_path / name)) for name in ("a.gltf", "a.glb")
    )
    assert triangles(text) == triangles(binary)
    assert len(text.indices) == 4


def test_integers_may_be_written_with_a_point(tmp_path):
    path = skinned_arm().save(tmp_path / "arm.gltf")
    path.write_text(json.dumps(json.loads(path.read_text(), parse_int=float)))
    assert MeshRef(path).clips == {"bend": 1, "lift": 1}


def test_interleaved_attributes_are_read_by_their_stride(file, loaded):
    view = file.view(np.hstack([CORNERS, UVS]).tobytes(), byteStride=20)
    position, uv = (
        file.add(
            "accessors", bufferView=view, byteOffset=at, componentType=5126, count=4, type=kind
        )
        for at, kind in ((0, "VEC3"), (12, "VEC2"))
    )
    mesh = loaded(file.mesh({"POSITION": position, "TEXCOORD_0": uv}, mode=0))
    assert (mesh.positions.tolist(), mesh.uvs.tolist()) == (CORNERS.tolist(), UVS.tolist())


@pytest.mark.parametrize(
    ("stored", "normalized", "value"),
    [
        (np.int8(-128), True, -1),
        (np.int8(127), True, 1),
        (np.uint8(51), True, 0.2),
        (np.int16(-32768), True, -1),
        (np.uint16(13107), True, 0.2),
        (np.int16(-300), False, -300),
    ],
)
def test_quantised_numbers_are_converted_to_floats(file, loaded, stored, normalized, value):
    file["extensionsRequired"] = ["KHR_mesh_quantization"]
    position = file.accessor(np.full((1, 3), stored), normalized=normalized)
    assert loaded(file.mesh({"POSITION": position}, mode=0)).positions == pytest.approx(value)


@pytest.mark.parametrize("has_base", [True, False])
def test_sparse_values_replace_the_base_or_zeros(file, loaded, has_base):
    sparse = {
        "count": 1,
        "indices": {"bufferView": file.view(bytes([2])), "componentType": 5121},
        "values": {"bufferView": file.view(np.float32([7, 8, 9]).tobytes())},
    }
    position = file.accessor(CORNERS, sparse=sparse)
    if not has_base:
        del file["accessors"][position]["bufferView"]
    expected = CORNERS * has_base
    expected[2] = 7, 8, 9
    assert loaded(file.mesh({"POSITION": position}, mode=0)).positions.tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("mode", "elements"),
    [
        (0, [[0], [1], [2], [3]]),
        (1, [[0, 1], [2, 3]]),
        (2, [[0, 1], [1, 2], [2, 3], [3, 0]]),
        (3, [[0, 1], [1, 2], [2, 3]]),
        (5, [[0, 1, 2], [1, 3, 2]]),
        (6, [[1, 2, 0], [2, 3, 0]]),
    ],
)
def test_each_primitive_mode_loads_with_no_indices(file, loaded, mode, elements):
    assert (
        triangles(loaded(file.mesh({"POSITION": CORNERS}, mode=mode))) == CORNERS[elements].tolist()
    )


def test_with_no_normals_each_face_is_flat(file, loaded):
    fold = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]
    mesh = loaded(file.mesh({"POSITION": fold}, [0, 1, 2, 0, 3, 1]))
    assert mesh.normals[mesh.indices].tolist() == [[[0, 0, 1]] * 3, [[0, 1, 0]] * 3]


@pytest.mark.parametrize("metadata", [False, True])
def test_a_draco_mesh_is_decoded(file, loaded, metadata):
    faces = np.uint32([(0, 1, 2), (0, 2, 3)])
    data = DracoPy.encode(CORNERS, faces, preserve_order=True, create_metadata=metadata)
    assert np.allclose(triangles(loaded(file.draco(data, 4))), CORNERS[faces], atol=1e-3)


@pytest.mark.parametrize("metadata", [False, True])
@pytest.mark.parametrize("in_order", [False, True])
@pytest.mark.parametrize("faces", [np.arange(300).reshape(-1, 3), None], ids=["mesh", "points"])
def test_dracos_size_is_checked_before_it_is_decoded(
    file, loaded, monkeypatch, faces, in_order, metadata
):
    points = np.random.default_rng(1).random((300, 3))
    data = DracoPy.encode(points, faces, preserve_order=in_order, create_metadata=metadata)
    monkeypatch.delattr("engine.loaders.gltf.draco.decode_each")
    with pytest.raises(GloamError, match="claims 300 vertices, but its accessors only 4"):
        loaded(file.draco(data, 4))


def test_a_draco_attribute_of_the_wrong_width_is_named(file, loaded):
    data = DracoPy.encode(CORNERS, np.uint32([(0, 1, 2), (0, 2, 3)]), tex_coord=np.float64(UVS))
    assert DracoPy.decode(data).get_attribute_by_unique_id(0)["data"].shape == (4, 2)
    with pytest.raises(GloamError, match="POSITION: its Draco data is 2 wide, where VEC3 is"):
        loaded(file.draco(data, 4))


def test_a_materials_factors_become_its_fields(file, path):
    material = file.material(
        pbrMetallicRoughness={"baseColorFactor": [0.214041, 1, 0, 0.5], "roughnessFactor": 0.25},
        emissiveFactor=[1, 0, 0],
        alphaMode="MASK",
        alphaCutoff=0.3,
        doubleSided=True,
        extensions={"KHR_materials_emissive_strength": {"emissiveStrength": 8}},
    )
    file.node(mesh=file.quad(material=material))
    file.node(mesh=file.quad(material=file.material(extensions={"KHR_materials_unlit": {}})))
    read, unlit = components_in(file.save(path), Material)
    assert read.color == pytest.approx((0.5, 1, 0), abs=1e-5)
    assert (read.shading, read.metallic, read.roughness, unlit.shading) == ("pbr", 1, 0.25, "unlit")
    assert (read.opacity, read.alpha_mode, read.alpha_cutoff) == (0.5, "mask", 0.3)
    assert (read.emissive, read.emissive_strength, read.double_sided) == ((1, 0, 0), 8, True)


def test_a_factor_out_of_range_is_named_and_keeps_its_hue(file, path):
    factors = {"baseColorFactor": [255, 0, 51, 1], "roughnessFactor": 80}
    file.node(mesh=file.quad(material=file.material(pbrMetallicRoughness=factors)))
    with pytest.warns(GloamWarning, match=r"materials\[0\]: \w+Factor .* outside") as warnings:
        [read] = components_in(file.save(path), Material)
    assert (len(warnings), read.roughness) == (2, 1)
    assert read.color == pytest.approx((1, 0, 0.485), abs=0.001)


def test_a_textures_sampler_transform_and_webp_source_are_read(file, path):
    sampler = file.add("samplers", magFilter=9728, minFilter=9729, wrapS=33071, wrapT=33648)
    texture = file.texture(Image.new("RGB", (1, 1), (1, 2, 3)), "WEBP", sampler=sampler)
    entry = file["textures"][texture]
    entry["extensions"] = {"EXT_texture_webp": {"source": entry.pop("source")}}
    moved = {"KHR_texture_transform": {"offset": [0.5, 0], "rotation": np.pi / 2, "texCoord": 1}}
    material = file.material(emissiveTexture={"index": texture, "extensions": moved})
    file.node(mesh=file.quad({"TEXCOORD_1": UVS}, material=material))
    [read] = components_in(file.save(path), Material)
    assert state_of(read.emissive_map).binding.picture.pixels.tolist() == [[[1, 2, 3, 255]]]
    assert state_of(read.emissive_map).binding.changed_options() == {
        "uv_set": 1,
        "offset": (0.5, 0),
        "rotation": 90,
        "wrap": ("clamp", "mirror"),
        "magnify": "nearest",
        "mipmaps": None,
    }


def test_lights_and_cameras_become_components(file, path):
    spot = {"type": "spot", "intensity": np.pi, "range": 9, "spot": {"outerConeAngle": np.pi / 6}}
    file["extensions"] = {"KHR_lights_punctual": {"lights": [spot]}}
    lens = file.add("cameras", type="perspective", perspective={"yfov": np.pi / 2, "znear": 0.5})
    file.node(camera=lens, extensions={"KHR_lights_punctual": {"light": 0}})
    [light], [camera] = (components_in(file.save(path), kind) for kind in (LightComponent, Camera))
    assert (light.kind, light.intensity, light.attenuation, light.range) == (
        "spot",
        1,
        (0, 0, 1),
        9,
    )
    assert (light.inner_angle, light.outer_angle, light.cone_exponent) == pytest.approx((0, 30, 2))
    assert (camera.fov, camera.near, camera.active) == (90, 0.5, False)


@pytest.mark.parametrize(
    "linear", [np.diag([2, -3, 4]), [[1, 2, 0], [0, 1, 0], [0, 0, -1]], np.zeros((3, 3))]
)
def test_a_nodes_matrix_is_kept_whole(file, path, linear):
    matrix = np.eye(4)
    matrix[:3] = np.column_stack([linear, (5, 6, 7)])
    file.node(matrix=matrix.T.ravel().tolist())
    assert rest_matrices(read_model(file.save(path)))[-1] == pytest.approx(matrix[:3])


def test_only_the_default_scene_is_loaded(file, path):
    file.update(scene=1, scenes=[{"nodes": [file.node(name=name)]} for name in ("a", "b")])
    assert [name.text for name in components_in(file.save(path), Name)] == ["b"]


def test_percent_escapes_in_a_uri_are_decoded(file, tmp_path):
    file.node(mesh=file.quad())
    file["buffers"] = [{"byteLength": len(file.data), "uri": "my%20d%C3%A4ta.bin"}]
    (tmp_path / "my däta.bin").write_bytes(file.data)
    assert len(meshes_in(file.save(tmp_path / "model.gltf"))[0].indices) == 2


def test_an_optional_extension_gets_one_warning(path):
    file = skinned_arm()
    file["extensionsUsed"] = ["KHR_materials_iridescence", "KHR_materials_unlit"]
    with pytest.warns(GloamWarning, match="without KHR_materials_iridescence, which") as warnings:
        references = MeshRef(file.save(path)), MeshRef(path)
    assert (len(warnings), references[1].clips) == (1, {"bend": 1, "lift": 1})


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        ("extensionsRequired", ["EXT_texture_avif"], "requires EXT_texture_avif"),
        ("asset.version", "1.0", "it is glTF 1.0"),
        ("accessors.0.count", 2**40, r"accessors\[0\]: a count of 1099511627776 needs"),
        ("accessors.0.type", "VEC2", "it is VEC2, where VEC3 is needed"),
        ("accessors.3.bufferView", 0, "an index is 48768, but there are 6 vertices"),
        ("bufferViews.0.byteLength", 10**6, r"bufferViews\[0\] ends at byte"),
        ("nodes.0.children", [1], "form a cycle"),
        ("nodes.0.children", [0], "no cycle"),
        ("nodes.2.mesh", 7, r"nodes\[2\]: it refers to meshes\[7\]"),
        ("nodes.2.mesh", -1, r"\$.nodes\[2\].mesh"),
        ("nodes.0.rotation", [0, 0, 0, 0], r"nodes\[0\]: Transform.rotation"),
        ("skins.0.joints", [1], "follows joint 1, but it has 1"),
        ("animations.0.samplers.0.interpolation", "CUBICSPLINE", "its 2 times need 24"),
        ("buffers", [{"byteLength": 4, "uri": "https://example.invalid/a.bin"}], "fetches nothing"),
        ("buffers", [{"byteLength": 4, "uri": "gone.bin"}], "there is no buffer at"),
    ],
)
def test_an_error_is_named_with_its_place(path, place, value, message):
    file = inner = skinned_arm()
    *keys, last = (int(key) if key.isdigit() else key for key in place.split("."))
    for key in keys:
        inner = inner[key]
    inner[last] = value
    with pytest.raises(GloamError, match=rf"model\.glb: .*{message}"):
        MeshRef(file.save(path))


@pytest.mark.parametrize("name", ["arm.glb", "arm.gltf"])
def test_a_file_cut_anywhere_is_refused(tmp_path, name):
    whole = skinned_arm().save(tmp_path / name).read_bytes()
    for length in range(0, len(whole), 37):
        (tmp_path / name).write_bytes(whole[:length])
        with pytest.raises(GloamError, match=r"cut short|it is not glTF"):
            MeshRef(tmp_path / name)


def test_a_file_that_is_saved_again_is_read_again(tmp_path):
    path = skinned_arm().save(tmp_path / "arm.gltf")
    first, document = MeshRef(path), json.loads(path.read_text())
    path.write_text(json.dumps(document | {"animations": []}))
    assert (len(first.clips), MeshRef(path).clips) == (2, {})


def test_a_morph_or_a_bind_matrix_too_large_for_a_gpu_is_refused(file, path):
    file.node(mesh=file.quad(targets=[{"POSITION": file.accessor([(1e30, 0, 0)] * 4)}]))
    with pytest.raises(GloamError, match="4 finite items"):
        MeshRef(file.save(path))
    file = skinned_arm()
    file["skins"][0]["inverseBindMatrices"] = file.accessor(np.full((2, 16), 1e30, np.float32))
    with pytest.raises(GloamError, match="finite inverse bind matrices"):
        MeshRef(file.save(path))
