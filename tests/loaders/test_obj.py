"""Reading OBJ and MTL files, as exporters really write them."""

import numpy as np
import pytest
from PIL import Image

from engine import GloamError, GloamWarning, Material, MeshRef, Name
from engine.resources.mesh import face_normals
from engine.resources.texture_map import state_of
from gltf_builder import components_in, meshes_in

SQUARE = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n"


@pytest.fixture
def saved(tmp_path):
    def saved(text, name="model.obj"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return saved


@pytest.fixture
def material(saved):
    def material(statements):
        saved(f"newmtl my paint\n{statements}\n", "my paints.mtl")
        return components_in(saved(f"mtllib my paints.mtl\nusemtl my paint\n{SQUARE}"), Material)[0]

    return material


def corners(path):
    [mesh] = meshes_in(path)
    return np.hstack([mesh.positions, mesh.normals, mesh.uvs])[mesh.indices].tolist()


def test_a_square_faces_its_way_with_v_counted_from_the_top(saved):
    first, second = corners(saved(SQUARE))
    assert first == [[0, 0, 0, 0, 0, 1, 0, 1], [1, 0, 0, 0, 0, 1, 1, 1], [1, 1, 0, 0, 0, 1, 1, 0]]
    assert [0, 1, 0, 0, 0, 1, 0, 0] in second


@pytest.mark.parametrize(
    "text",
    [
        SQUARE.replace("\n", "\r\n"),
        SQUARE.replace("\n", "\r"),
        "\ufeff" + SQUARE,
        SQUARE.replace(" ", "\t ").replace("\n", "  \n"),
        "# modèle\n".encode("latin-1") + SQUARE.encode(),
        SQUARE.rstrip(),
        SQUARE + "\x1a\0\0",
        SQUARE.replace("2/2 ", "2/2 \\\n"),
        SQUARE.replace("\n", " # a remark\n"),
        SQUARE.replace("1/1 2/2 3/3 4/4", "-4/-4 -3/-3 -2/-2 -1/-1") + "v 9 9 9\n",
    ],
)
def test_however_it_was_saved_it_is_the_same_mesh(saved, text):
    assert corners(saved(text)) == corners(saved(SQUARE, "clean.obj"))


@pytest.mark.parametrize(
    ("outline", "area"),
    [([(0, 0), (2, 1), (0, 2), (1, 1)], 1), ([(2, 0), (2, 1), (1, 1), (1, 2), (0, 2), (0, 0)], 3)],
)
def test_a_concave_face_covers_only_itself(saved, outline, area):
    text = "".join(f"v {x} {y} 0\n" for x, y in outline)
    [mesh] = meshes_in(saved(f"{text}f {' '.join(str(n + 1) for n in range(len(outline)))}"))
    areas = face_normals(mesh.positions, mesh.indices)[:, 2] / 2
    assert (areas.min() >= 0, areas.sum()) == (True, area)


@pytest.mark.parametrize(("group", "normals"), [("off", 2), ("1", 3)])
def test_smoothing_groups_decide_which_normals_are_shared(saved, group, normals):
    [mesh] = meshes_in(saved(f"v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\ns {group}\nf 1 2 3\nf 1 4 2"))
    assert len(np.unique(mesh.normals, axis=0)) == normals


def test_objects_lines_and_vertex_colours_are_read(saved):
    path = saved("v 0 0 0 1 0 0\nv 1 0 0 0 1 0\nv 0 1 0 0 0 1\no roof\nf 1 2 3\no wire\nl 1 2 3")
    roof, wire = meshes_in(path)
    assert [name.text for name in components_in(path, Name)] == ["roof", "wire"]
    assert (roof.colors[roof.indices[0]].tolist(), wire.indices.shape) == (
        np.eye(3).tolist(),
        (2, 2),
    )


def test_a_map_may_have_options_and_a_windows_path(material, tmp_path):
    (tmp_path / "maps").mkdir()
    Image.new("RGB", (1, 1), "red").save(tmp_path / "maps/my tex.png")
    read = material("map_Kd -s 2 2 1 maps\\my tex.PNG")
    assert (state_of(read.color_map).path, read.color) == (tmp_path / "maps/my tex.png", (1, 1, 1))
    assert state_of(read.color_map).binding.changed_options()["scale"] == (2, 2)


def test_phong_and_pbr_statements_become_material_fields(material):
    phong = material("Kd 1 0.5 0\nKs 0.25 0.25 0.25\nNs 80\nd 0.5")
    assert (phong.shading, phong.color, phong.specular) == ("phong", (1, 0.5, 0), (0.25,) * 3)
    assert (phong.shininess, phong.opacity) == (80, 0.5)
    pbr = material("Pr 0.25\nPm 1")
    assert (pbr.shading, pbr.roughness, pbr.metallic) == ("pbr", 0.25, 1)


def test_a_sheen_and_a_clear_coat_are_read_and_only_real_anisotropy_is_warned_of(material):
    read = material("Pr 0.5\nPs 0.25\nPc 1\nPcr 0.125\naniso 0.000000\nanisor 0.000000")
    assert (read.sheen, read.clearcoat, read.clearcoat_roughness) == ((0.25,) * 3, 1, 0.125)
    with pytest.warns(GloamWarning, match=r"without its aniso$"):
        material("Pr 0.5\naniso 0.5\nanisor 0")


def test_a_phong_material_stays_one_unless_it_has_some_sheen_or_clear_coat(material):
    read = material("Ks 0.5 0.5 0.5\nNs 80\nPs 0.0\nPc 0.0\nPcr 0.03")
    assert (read.shading, read.shininess) == ("phong", 80)
    assert [material(it).shading for it in ("Ps 0.5", "Pc 0.5")] == ["pbr", "pbr"]


def test_an_absent_mtl_gives_a_plain_material_and_one_warning(saved):
    with pytest.warns(GloamWarning, match=r"there is no .*gone\.mtl") as warnings:
        [read] = components_in(saved(f"mtllib gone.mtl\nusemtl paint\n{SQUARE}"), Material)
    assert (len(warnings), read.shading, read.color_map) == (1, "pbr", None)


@pytest.mark.parametrize(
    "line",
    [
        "f 1 2 9",
        "f 0 1 2",
        "f 1 2 -9",
        "f 1/9 2/9 3/9",
        "f a b c",
        "f 1.9 2 3",
        "v 1 2",
        "v 1 nan 2",
    ],
)
def test_an_error_is_named_with_its_line(saved, line):
    with pytest.raises(GloamError, match=r"model\.obj: line 10: "):
        MeshRef(saved(SQUARE + line))


def test_meshlabs_default_material_is_solid_and_matte(material):
    read = material("Kd 1 1 1\nKs 1 1 1\nTr 1.000000\nillum 2\nNs 0.000000")
    assert (read.opacity, read.specular) == (1, (0, 0, 0))


def test_an_opacity_map_that_is_the_colour_map_gives_its_alpha(material, tmp_path):
    Image.new("RGBA", (1, 1), (20, 120, 30, 255)).save(tmp_path / "leaf.png")
    assert material("map_Kd leaf.png\nmap_d leaf.png").alpha_mode == "opaque"


@pytest.mark.parametrize(("color", "normal"), [((150, 80, 50), 128), ((140, 128, 250), 140)])
def test_a_bump_map_is_heights_unless_it_is_pale_blue(material, tmp_path, color, normal):
    (tmp_path / "textures").mkdir()
    Image.new("RGB", (2, 2), color).save(tmp_path / "textures/brick.png")
    read = material("bump C:\\Users\\me\\kit\\textures\\brick.png -bm 0.5")
    assert (state_of(read.normal_map).binding.picture.pixels[0, 0, 0], read.normal_scale) == (
        normal,
        0.5,
    )


@pytest.mark.parametrize("normal", ["-nan -nan -nan", "-1.#IND00 -1.#IND00 -1.#IND00"])
def test_a_normal_that_is_no_number_is_worked_out(saved, normal):
    [mesh] = meshes_in(saved(f"v 0 0 0\nv 1 0 0\nv 0 1 0\nvn {normal}\nf 1//1 2//1 3//1"))
    assert mesh.normals.tolist() == [[0, 0, 1]] * 3


@pytest.mark.parametrize("face", ["1/ 2/ 3/", "1// 2// 3//", "1 2/1 3//"])
def test_corners_may_leave_their_slashes_in(saved, face):
    [mesh] = meshes_in(saved(f"v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf {face}"))
    assert mesh.positions[mesh.indices[0]].tolist() == [[0, 0, 0], [1, 0, 0], [0, 1, 0]]


def test_names_that_are_not_utf_8_stay_apart(saved):
    text = f"o Tür\n{SQUARE}o Tör\nf 1 2 3".encode("cp1252")
    with pytest.warns(GloamWarning, match=r"named T\\xfcr .*save the OBJ and MTL files as UTF-8"):
        assert len({name.text for name in components_in(saved(text), Name)}) == 2


@pytest.mark.parametrize(
    ("obj", "mtl"),
    [
        ("mtllib 나무.mtl".encode("cp949"), b""),
        (b"mtllib a.mtl\nusemtl a", "newmtl a\nmap_Kd 나무.png".encode("cp949")),
        ("mtllib a.mtl\nusemtl Tür".encode("cp1252"), "newmtl Tür".encode()),
        ("mtllib a.mtl\nusemtl Tür".encode(), "newmtl Tür".encode("cp1252")),
    ],
)
def test_what_is_lost_to_another_encoding_is_blamed_on_it(saved, obj, mtl):
    saved(mtl, "a.mtl")
    with pytest.warns(GloamWarning, match="a name is not UTF-8") as warnings:
        meshes_in(saved(obj + b"\n" + SQUARE.encode()))
    assert str(warnings[0].message).isprintable()


def test_a_material_that_both_files_spell_alike_needs_no_encoding(saved):
    saved("newmtl Tür\nKd 1 0 0".encode("cp1252"), "a.mtl")
    path = saved(f"mtllib a.mtl\nusemtl Tür\n{SQUARE}".encode("cp1252"))
    assert components_in(path, Material)[0].color == (1, 0, 0)


def test_a_material_name_may_be_composed_differently_in_the_two_files(saved):
    saved("newmtl gru\u0308n\u00a01\nKd 0 1 0", "a.mtl")
    path = saved(f"mtllib a.mtl\nusemtl gr\u00fcn 1\n{SQUARE}")
    assert components_in(path, Material)[0].color == (0, 1, 0)


def test_a_comment_may_follow_a_name(saved, tmp_path):
    Image.new("RGB", (1, 1)).save(tmp_path / "Map #1.png")
    saved("newmtl Material #1 # oak\nmap_Kd Map #1.png # grain\nnewmtl Material #2", "a.mtl")
    path = saved(f"mtllib a.mtl # woods\nusemtl Material #1\n{SQUARE}")
    assert components_in(path, Material)[0].color_map.image == tmp_path / "Map #1.png"


def test_a_decimal_comma_is_named(saved, material):
    with pytest.raises(GloamError, match=r"line 1: '0,5' .* decimal point"):
        meshes_in(saved("v 0,5 1 1"))
    with pytest.raises(GloamError, match=r"line 2: .* decimal point"):
        material("Kd 0,5 1 1")


def test_a_file_name_may_be_composed_as_on_another_system(material, tmp_path):
    Image.new("RGB", (1, 1)).save(tmp_path / "Tu\u0308r.png")
    assert material("map_Kd T\u00fcr.png").color_map is not None


@pytest.mark.parametrize(
    ("statements", "field", "value"),
    [
        ("Kd 128 64 25", "color", (128 / 255, 64 / 255, 25 / 255)),
        ("Kd 51", "color", (0.2, 0.2, 0.2)),
        ("Kd 2 1 0.5", "color", (1, 0.5, 0.25)),
        ("Kd 1000 500 0", "color", (1, 0.5, 0)),
        ("Kd -1 0.5 0", "color", (0, 0.5, 0)),
        ("Ks 255 51 0", "specular", (1, 0.2, 0)),
        ("Kd 255 0 0\nKe 51 0 0", "emissive", (0.2, 0, 0)),
        ("Ke -1 0 1", "emissive", (0, 0, 1)),
        ("d 50", "opacity", 1),
        ("Tr -1", "opacity", 1),
        ("Ns 1e9", "shininess", 1e4),
        ("Pr 80", "roughness", 1),
        ("Pm -1", "metallic", 0),
    ],
)
def test_a_value_out_of_range_is_named_with_how_it_is_read(material, statements, field, value):
    with pytest.warns(GloamWarning, match=r"paints\.mtl: line \d: \w+ .* is outside 0 to"):
        assert getattr(material(statements), field) == pytest.approx(value)


def test_bright_emission_and_rounding_errors_get_no_warning(material):
    read = material("Kd 1.000001 0 -0.000001\nKe 16 8 4")
    assert (read.color, read.emissive, read.emissive_strength) == ((1, 0, 0), (1, 0.5, 0.25), 16)


@pytest.mark.parametrize("white", [1, 255, 65535])
def test_vertex_colours_may_have_8_or_16_bits(saved, white):
    [mesh] = meshes_in(saved(f"v 0 0 0 {white} {white / 5} 0"))
    assert mesh.colors[0] == pytest.approx([1, 0.2, 0])


def test_a_number_too_large_for_a_gpu_is_refused(saved):
    with pytest.raises(GloamError, match="under 1e12"):
        MeshRef(saved(SQUARE.replace("v 1 1 0", "v 1e20 1 0")))
