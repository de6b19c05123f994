"""Reading FBX files, as Blender, Maya and 3ds Max write them."""

import struct

import esper
import numpy as np
import pytest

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
from engine.loaders.rest_pose import rest_matrices, rest_shapes
from engine.resources.mesh import face_normals
from engine.resources.texture_map import state_of
from fbx_builder import CUBIC, OLD_FBX, SQUARE, STEP, Z_UP, Fbx, full_model, layer, png
from gltf_builder import components_in, meshes_in


@pytest.fixture
def path(tmp_path):
    (tmp_path / "art.png").write_bytes(png("blue"))
    return tmp_path / "model.fbx"


def points(path):
    """Return the distinct positions of a model's vertices, at rest."""
    found = np.vstack([points for _, points in rest_shapes(read_model(path))])
    return np.unique(found.round(4), axis=0).tolist()


def summary(path):
    model = read_model(path)
    meshes = [np.hstack([it.normals, it.uvs]).tolist() for it in meshes_in(path)]
    return (
        points(path),
        meshes,
        model_report(model),
        texel(components_in(path, Material)[0].color_map),
    )


def texel(texture):
    return state_of(texture).binding.picture.pixels[0, 0].tolist()


def played(app, path, clip, seconds):
    """Load a model, hold a clip at a time, and return the parts."""
    parts = app.load(path)
    esper.add_component(parts[path.stem], Animator(clip, seconds, speed=0, loop=False, fade=0))
    app.step()
    return parts


def place(entity):
    return pytest.approx(
        list(esper.component_for_entity(entity, Transform).world_position), abs=2e-3
    )


@pytest.mark.parametrize(
    ("form", "rewritten"),
    [
        ("wide", bytes),
        ("text", bytes),
        ("text", lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")),
        ("text", lambda data: data.replace(b"\n", b"\r")),
        ("text", lambda data: data.replace(b"{\n", '{ ; "modèle }\n'.encode("latin-1"))),
    ],
)
def test_however_it_was_saved_it_is_the_same_model(path, form, rewritten):
    other = full_model().save(path.with_name("OTHER.FBX"), form)
    other.write_bytes(rewritten(other.read_bytes()))
    assert summary(other) == summary(full_model().save(path))


@pytest.mark.parametrize(
    ("settings", "corner"),
    [
        ({"UnitScaleFactor": 1.0}, [0.01, 0.02, 0.03]),
        ({"UnitScaleFactor": 2.54, **Z_UP}, [0.0254, 0.0762, -0.0508]),
        ({"FrontAxisSign": -1}, [1, 2, -3]),
    ],
)
def test_units_and_axes_become_metres_with_y_up(path, settings, corner):
    file = Fbx(**settings)
    file.square(parent=file.node(T=(0, 1, 0)), T=(0, 0, 3))
    assert corner in points(file.save(path))


@pytest.mark.parametrize("top_scale", [1, 100])
def test_a_bone_in_centimetres_has_no_scale_to_pass_on(path, top_scale):
    file = Fbx(UnitScaleFactor=1.0)
    file.node("hand", file.node(S=(top_scale,) * 3), T=(100 / top_scale, 0, 0))
    hand = rest_matrices(read_model(file.save(path)))[1]
    assert hand == pytest.approx(np.column_stack([np.eye(3), (1, 0, 0)]))


@pytest.mark.parametrize(
    ("props", "moved"),
    [
        ({"R": (0, 0, 90), "RotationPivot": (1, 1, 0)}, [2, 1, 0]),
        ({"S": (3, 1, 1), "ScalingPivot": (2, 0, 0), "ScalingOffset": (0, 0, 1)}, [-1, 0, 1]),
        ({"R": (90, 0, 90)}, [0, 1, 0]),
        ({"R": (90, 0, 90), "RotationActive": 1, "RotationOrder": 5}, [0, 0, 1]),
        ({"R": (0, 0, 90), "RotationActive": 1, "PreRotation": (90, 0, 0)}, [0, 0, 1]),
        ({"RotationActive": 1, "PostRotation": (0, 0, 90)}, [0, -1, 0]),
        ({"RotationActive": 0, "PreRotation": (0, 0, 90)}, [1, 0, 0]),
    ],
)
def test_pivots_and_rotations_apply_in_their_order(path, props, moved):
    file = Fbx()
    file.node("tip", file.node(**props), T=(1, 0, 0))
    assert rest_matrices(read_model(file.save(path)))[1, :, 3] == pytest.approx(moved, abs=1e-6)


@pytest.mark.parametrize(("inherit", "corner"), [(0, [1, 2, 0]), (1, [0, 1, 0]), (2, [1, 1, 0])])
def test_a_parents_scale_is_inherited_in_three_ways(path, inherit, corner):
    file = Fbx()
    file.square(parent=file.node(S=(2, 1, 1)), T=(1, 0, 0), R=(0, 0, 90), InheritType=inherit)
    assert points(file.save(path))[1] == corner


def test_a_geometric_transform_moves_the_mesh_and_not_the_children(path):
    file = Fbx()
    file.node("child", file.square(GeometricTranslation=(5, 0, 0), GeometricScaling=(-1, 1, 1)))
    [mesh] = meshes_in(file.save(path))
    assert (points(path)[0], rest_matrices(read_model(path))[1, 0, 3]) == ([4, 0, 0], 0)
    assert face_normals(mesh.positions, mesh.indices)[0].tolist() == mesh.normals[0].tolist()


@pytest.mark.parametrize(
    "colors",
    [
        layer("Color", [(1, 0, 0, 1)], "AllSame"),
        layer("Color", [(0, 1, 0, 1), (1, 0, 0, 1)], "ByPolygon", [1]),
        layer("Color", [(1, 0, 0, 1)] * 4, "ByVertice"),
        layer("Color", [(0, 1, 0, 1), (1, 0, 0, 1)], indices=[1] * 4),
    ],
)
def test_a_layer_may_be_mapped_in_any_way(path, colors):
    file = Fbx()
    file.geometry(file.node(), colors)
    assert meshes_in(file.save(path))[0].colors.tolist() == [[1, 0, 0]] * 4


def test_a_layer_that_does_not_fit_is_left_out_with_a_warning(path):
    file = Fbx()
    file.geometry(file.node(), layer("Normal", [(1, 0, 0)] * 2))
    with pytest.warns(GloamWarning, match="LayerElementNormal of Geometry .* does not fit"):
        assert meshes_in(file.save(path))[0].normals.tolist() == [[0, 0, 1]] * 4


def test_instances_share_a_mesh_and_each_material_has_a_piece(path):
    file = Fbx()
    nodes = file.node("a"), file.node("b")
    slots = layer("Material", [1, 0], "ByPolygon")
    file.connect(file.geometry(nodes[0], slots, polygons=[(0, 1, 2), (0, 2, 3)]), nodes[1])
    for color in (1, 0, 0), (0, 1, 0):
        file.connect(file.add("Material", to=nodes[0], props={"DiffuseColor": color}), nodes[1])
    meshes, materials = meshes_in(file.save(path)), components_in(path, Material)
    assert meshes[:2] == meshes[2:]
    assert ([0, 1, 0] in meshes[0].positions.tolist(), materials[0].color) == (True, (1, 0, 0))


def test_a_nurbs_surface_is_named_as_not_drawn(path):
    file = Fbx()
    file.node("vase", subtype="NurbsSurface")
    with pytest.warns(GloamWarning, match="convert these to polygons: vase"):
        assert meshes_in(file.save(path)) == []


def test_hidden_nodes_and_lower_levels_of_detail_are_not_drawn(path):
    file = Fbx()
    group = file.node(subtype="LodGroup")
    file.square(parent=group), file.square(parent=group), file.square(Visibility=0.0)
    assert [it.visible for it in components_in(file.save(path), MeshRef)] == [True, False, False]


@pytest.mark.parametrize(
    ("creator", "props", "expected"),
    [
        (
            "Blender",
            {"Shininess": 25.0, "ReflectionFactor": 1.0},
            {"roughness": 0.5, "metallic": 1},
        ),
        ("SDK", {"SpecularColor": (1, 1, 1), "Shininess": 30.0}, {"roughness": 0.5, "metallic": 0}),
        ("SDK", {"DiffuseColor": (1, 1, 1), "DiffuseFactor": 0.214}, {"color": (0.5,) * 3}),
        ("SDK", {"TransparentColor": (0.25,) * 3, "TransparencyFactor": 1.0}, {"opacity": 0.75}),
        ("SDK", {"TransparentColor": (1, 1, 1), "TransparencyFactor": 1.0}, {"opacity": 1}),
        ("SDK", {"EmissiveColor": (1, 0, 0), "EmissiveFactor": 5.0}, {"emissive_strength": 5}),
        ("SDK", {"Maya|baseColor": (1, 1, 1), "Maya|transmission": 1.0}, {"transmission": 1}),
        ("SDK", {"Maya|base_color": (0, 1, 0), "Maya|metallic": 1.0}, {"metallic": 1}),
        (
            "SDK",
            {
                "3dsMax|Parameters|base_color": (0, 1, 0, 1),
                "3dsMax|Parameters|roughness": 0.25,
                "3dsMax|Parameters|roughness_inv": 1,
            },
            {"color": (0, 1, 0), "roughness": 0.75},
        ),
        (
            "SDK",
            {
                "3dsMax|main|basecolor": (0, 0, 0, 1),
                "3dsMax|main|Specular": (1, 1, 0, 1),
                "3dsMax|main|specular_map": 0,
                "3dsMax|main|glossiness": 0.9,
                "3dsMax|main|useGlossiness": 1,
            },
            {"specular_color": (1, 1, 0), "ior": 1e4, "roughness": 0.1},
        ),
        (
            "SDK",
            {
                "3dsMax|main|baseColor": (1, 0, 0, 1),
                "3dsMax|main|roughness": 0.25,
                "3dsMax|extension|Specular": 1.0,
                "3dsMax|extension|specularMap": 0,
            },
            {"color": (1, 0, 0), "ior": 1.5, "roughness": 0.25},
        ),
    ],
)
def test_each_exporters_material_becomes_a_pbr_one(path, creator, props, expected):
    file = Fbx(creator)
    file.add("Material", to=file.square(), props=props)
    [material] = components_in(file.save(path), Material)
    for name, value in expected.items():
        assert getattr(material, name) == pytest.approx(value, abs=1e-3)


def textured(path, name, content=None, slot="DiffuseColor", creator="", **props):
    file = Fbx(creator)
    material = file.add("Material", to=file.square(), props={"DiffuseColor": (0, 1, 0)})
    file.texture(material, slot, name, content, **props)
    return components_in(file.save(path), Material)[0]


def test_an_embedded_texture_replaces_the_colour_and_any_file_of_its_name(path):
    material = textured(path, "art.png", png("red"))
    assert (texel(material.color_map), material.color) == ([255, 0, 0, 255], (1, 1, 1))


@pytest.mark.parametrize("place", ["wood.png", "model.fbm/wood.png", "Textures/Wood.png"])
@pytest.mark.parametrize("name", ["C:\\Users\\me\\wood.png", "..\\..\\..\\art\\wood.psd"])
def test_a_texture_is_found_where_packs_put_it(path, name, place):
    (path.parent / place).parent.mkdir(exist_ok=True)
    (path.parent / place).write_bytes(png("red"))
    assert texel(textured(path, name).color_map) == [255, 0, 0, 255]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("gone.png", None, r"there is no .*gone\.png"),
        ("../art.png", None, "leads outside"),
        ("inside.png", b"no image", "cannot be read as an image"),
    ],
)
def test_an_image_that_cannot_be_read_leaves_the_colour(path, name, content, message):
    (inner := path.parent / "downloads").mkdir()
    with pytest.warns(GloamWarning, match=message) as warnings:
        material = textured(inner / path.name, name, content)
    assert (len(warnings), material.color_map, material.color) == (1, None, (0, 1, 0))


def test_a_model_is_read_again_when_its_missing_texture_appears(path):
    with pytest.warns(GloamWarning):
        textured(path, "late.png"), (held := read_model(path))
    path.with_name("late.png").write_bytes(png("red"))
    assert read_model(path) is not held
    assert components_in(path, Material)[0].color_map is not None


def test_a_textures_transform_is_measured_from_the_bottom(path):
    material = textured(path, "art.png", Translation=(0.1, 0.2, 0), Scaling=(2, 3, 1))
    rows = np.reshape(state_of(material.color_map).binding.uv_transform.rows(), (2, 4))
    assert rows[:, :3] @ (1, 1 - 0.25, 1) == pytest.approx([2.1, 1 - 0.95])


@pytest.mark.parametrize(("creator", "roughness"), [("Blender", 200), ("SDK", 55)])
def test_a_shininess_map_is_roughness_only_from_blender(path, creator, roughness):
    material = textured(path, "a.png", png((200, 200, 200)), "ShininessExponent", creator)
    assert texel(material.metallic_roughness_map)[1] == roughness


def test_a_texture_reads_the_uv_set_that_it_names(path):
    file = Fbx()
    node = file.node()
    file.geometry(node, *(layer("UV", [(u, 1)], "AllSame", name=f"map{u}") for u in range(3)))
    file.texture(file.add("Material", to=node), "DiffuseColor", "art.png", UVSet="map2")
    assert meshes_in(file.save(path))[0].second_uvs[0].tolist() == [2, 0]
    assert components_in(path, Material)[0].color_map.uv_set == 1


def test_a_skin_follows_its_bones_and_a_vertex_with_none_follows_its_node(path):
    file = Fbx(UnitScaleFactor=10.0)
    geometry = file.geometry(file.node(T=(0, 0, 10)), points=np.multiply(SQUARE, 10))
    still, lifted = file.node(), file.node(T=(0, 30, 0))
    file.skin(geometry, (still, {1: 1, 2: 3}, (0, 0, 0)), (lifted, {2: 3, 3: 1}, (0, -10, 0)))
    assert points(file.save(path)) == [[0, 0, 1], [0, 3, 0], [1, 0, 0], [1, 2, 0]]


@pytest.mark.parametrize(("percent", "height"), [(0, 0), (25, 2), (50, 4), (75, 2.5), (100, 1)])
def test_a_blend_shape_passes_through_its_in_betweens(path, percent, height):
    file = Fbx()
    shapes = {50: {0: (0, 0, 4)}, 100: {0: (0, 0, 1)}}
    file.blend_shape(file.geometry(file.node()), "smile", shapes, percent)
    assert points(file.save(path))[0] == [0, 0, height]
    assert components_in(path, Morph)[0].names[-1] == "smile"


@pytest.mark.parametrize(
    ("options", "x"),
    [
        ({}, 1),
        ({"flags": STEP}, 0),
        ({"flags": STEP | 0x100}, 4),
        ({"flags": CUBIC}, 4 * 0.15625),
        ({"flags": CUBIC, "slopes": (2, 2)}, 1),
    ],
)
def test_a_clip_starts_at_zero_and_follows_its_keys(app, path, options, x):
    file = Fbx()
    take = file.take("slide", start=1, stop=3)
    file.animate(take, file.node(T=(9, 7, 0)), "Lcl Translation", "X", {1: 0, 3: 4}, **options)
    file.take("empty")
    assert MeshRef(file.save(path, "text")).clips == {"slide": 2}
    assert place(played(app, path, "slide", 0.5)["node"]) == [x, 7, 0]


def test_a_whole_turn_between_two_keys_goes_round_its_pivot(app, path):
    file = Fbx()
    door = file.node("door", RotationPivot=(1, 0, 0))
    file.animate(file.take(), door, "Lcl Rotation", "Z", {0: 0, 1: 360})
    assert place(played(app, file.save(path), "take", 0.5)["door"]) == [2, 0, 0]


def test_a_maya_joint_ignores_its_parents_animated_scale(app, path):
    file = Fbx()
    arm = file.node("arm")
    file.node("finger", file.node("hand", arm, T=(1, 0, 0), InheritType=2), T=(1, 0, 0))
    file.animate(file.take(), arm, "Lcl Scaling", "X", {0: 1, 1: 3})
    for seconds in (0.5, 1):
        finger = played(app, file.save(path), "take", seconds)["finger"]
        assert place(finger) == [2 + 2 * seconds, 0, 0]


def test_a_later_layer_adds_to_the_first(app, path):
    file = Fbx()
    node, first = file.node(), file.take()
    second = file.add("AnimationLayer", to=file.last_take, props={"Weight": 50.0})
    for animation_layer in (first, second):
        file.animate(animation_layer, node, "Lcl Translation", "X", {0: 0, 1: 2})
    assert place(played(app, file.save(path), "take", 1)["node"]) == [3, 0, 0]


def test_a_clip_moves_blend_shapes_and_warns_of_what_it_cannot_move(app, path):
    file = Fbx()
    face, take = file.node("face"), file.take()
    smile = file.blend_shape(file.geometry(face), "smile", {100: {0: (0, 0, 1)}})
    file.animate(take, smile, "DeformPercent", "DeformPercent", {0: 0, 1: 100})
    file.animate(take, face, "Visibility", "Visibility", {0: 1, 1: 0})
    with pytest.warns(GloamWarning, match="do not animate Visibility"):
        parts = played(app, file.save(path), "take", 0.25)
    assert esper.component_for_entity(parts["face"], Morph)["smile"] == pytest.approx(0.25)


@pytest.mark.parametrize("has_child", [False, True])
@pytest.mark.parametrize(("kind", "ahead"), [(LightComponent, [0, -1, 0]), (Camera, [1, 0, 0])])
def test_lights_and_cameras_point_as_in_fbx(path, kind, ahead, has_child):
    file = Fbx()
    node, props = file.node(), {"LightType": 2, "OuterAngle": 60.0, "FieldOfView": 30.0}
    file.add("NodeAttribute", "", kind.__name__.removesuffix("Component"), to=node, props=props)
    if has_child:
        file.node("child", node)
    model = read_model(file.save(path))
    [(found, matrix)] = [
        (part.get(kind), matrix)
        for part, matrix in zip(model.parts, rest_matrices(model), strict=True)
        if part.get(kind)
    ]
    assert -matrix[:, 2] == pytest.approx(ahead, abs=1e-6)
    assert (found.fov if kind is Camera else found.outer_angle) == 30


@pytest.mark.parametrize("kind", [Camera, LightComponent])
@pytest.mark.parametrize("has_child", [False, True])
def test_a_light_or_a_camera_faces_its_target(path, kind, has_child):
    file = Fbx(**Z_UP)
    node = file.node("aimed", file.node(R=(20, 30, 40), S=(1, 2, -3)), R=(5, 0, 9))
    file.add("NodeAttribute", "", kind.__name__.removesuffix("Component"), to=node)
    file.connect(target := file.node("target", T=(3, 0, 4)), node, "LookAtProperty")
    if has_child:
        file.node("child", node)
    file.animate(file.take(), target, "Lcl Translation", "X", {0: 3, 1: 5})
    with pytest.warns(GloamWarning, match="do not follow their targets: aimed"):
        model = read_model(file.save(path))
    [back] = rest_matrices(model)[[it.get(kind) is not None for it in model.parts], :, 2]
    assert -back / np.linalg.norm(back) == pytest.approx([0.6, 0.8, 0], abs=1e-5)


@pytest.mark.parametrize("slot", ["SpecularColor", "SpecularFactor"])
def test_a_specular_map_scales_the_reflectance_about_mid_grey(path, slot):
    material = textured(path, "art.png", slot=slot)
    assert texel(material.specular_color_map) == [0, 0, 255, 255]
    assert material.specular_color == pytest.approx([1.353] * 3, abs=1e-3)  # twice white


def test_a_saved_scene_keeps_an_edit_to_a_part(app, path):
    knee = app.load(full_model().save(path))["knee"]
    app.get(knee, Transform).position = 1, 2, 3
    app.save(scene := path.with_name("level.json"))
    app.switch_level(scene)
    app.step()
    assert list(app.get(app.find("knee"), Transform).position) == [1, 2, 3]


def test_fbx_6_has_meshes_textures_skins_shapes_and_takes(app, path):
    path.write_text(OLD_FBX)
    parts = played(app, path, "rise", 1.5)
    assert (sorted(parts), points(path)) == (
        ["bone", "flag", "model"],
        sorted(map(list, SQUARE[:2] + SQUARE[3:])),
    )
    assert place(parts["bone"]) == [0, 4, 0]
    assert esper.component_for_entity(parts["flag"], Morph)["wave"] == pytest.approx(0.75)
    assert texel(components_in(path, Material)[0].color_map) == [0, 0, 255, 255]


@pytest.mark.parametrize(
    ("form", "damaged", "message"),
    [
        ("binary", lambda data: data[: len(data) // 2], "cut short"),
        ("text", lambda data: data[: data.index(b"Connections")], "cut short"),
        ("text", lambda data: data[: data.index(b"Model:")], "cut short"),
        ("text", lambda data: b"<html>Not found</html>", "not an FBX file"),
        ("text", lambda data: data.decode().encode("utf-16"), "UTF-16"),
        ("text", lambda data: data.replace(b"a: 0.0,", b"a: 0,5,"), r"line \d+: it declares 12"),
        ("text", lambda data: data.replace(b"a: 0.0,", b"a: x,"), r"line \d+: 'x' is not a number"),
        ("text", lambda data: data.replace(b"2,-4", b"2,-9"), "'square'.* index is 8, of 4"),
        ("text", lambda data: data.replace(b"100, 0\n", b"100, 100\n"), "form a cycle"),
        ("text", lambda data: data.replace(b"*12", b"*999999999"), "limit is 67,108,864"),
        (
            "binary",
            lambda data: data.replace(b"d\x0c\0\0\0", b"d" + struct.pack("<I", 2**30)),
            "once unpacked",
        ),
    ],
)
def test_damage_is_named(path, form, damaged, message):
    file = Fbx()
    file.square()
    path.write_bytes(damaged(file.save(path, form).read_bytes()))
    with pytest.raises(GloamError, match=rf"model\.fbx: .*{message}"):
        MeshRef(path)
