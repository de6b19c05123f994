"""A model reads only under its own folder or the game's."""

import os
from urllib.parse import quote

import pytest
from PIL import Image

from engine import GloamError, GloamWarning, Material
from engine.loaders import models
from engine.loaders.confinement import Confinement, OutsideFolderError
from gltf_builder import Gltf, components_in, meshes_in
from host import make_link

TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"
MAPS = ["map_Kd", "map_Ks", "map_Ke", "map_d", "map_Pr", "map_Pm", "norm", "map_Bump", "bump"]


@pytest.fixture
def put(tmp_path):
    """Makes a file under tmp_path: a PNG by default."""

    def put(name, content=None):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            Image.new("RGB", (1, 1), "red").save(path, "PNG")
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return put


@pytest.fixture
def link(tmp_path):
    def link(name, target):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return make_link(path, tmp_path / target)

    return link


def quad(path, buffer=None, image=None):
    """Saves a glTF file that names this buffer or image, and returns the buffer's bytes."""
    file = Gltf()
    texture = {"index": file.add("textures", source=file.add("images", uri=image))}
    paint = file.material(pbrMetallicRoughness={"baseColorTexture": texture} if image else {})
    file.node(mesh=file.quad(material=paint))
    if buffer:
        file["buffers"] = [{"byteLength": len(file.data), "uri": buffer}]
    path.parent.mkdir(parents=True, exist_ok=True)
    file.save(path)
    return file.data


SPELLINGS = {
    "relative": lambda path: f"../private/{path.name}",
    "backslashes": lambda path: f"..\\private\\{path.name}",
    "escaped": lambda path: f"%2e%2e%2fprivate%2F{path.name}",
    "escaped backslashes": lambda path: f"..%5Cprivate%5C{path.name}",
    "other case": lambda path: f"../PRIVATE/{path.name.upper()}",
    "down and up": lambda path: f"a/../../private/{path.name}",
    "through textures": lambda path: f"../textures/../private/{path.name}",
    "absolute": str,
    "escaped absolute": lambda path: quote(str(path), safe=""),
    "file URI": lambda path: path.as_uri(),
    "two slashes": lambda path: "/" + path.as_posix(),
    "home": lambda path: f"~/private/{path.name}",
}


@pytest.fixture(params=SPELLINGS)
def spelt(request, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    return SPELLINGS[request.param]


def test_a_gltf_file_reads_no_private_buffer_or_image(tmp_path, put, spelt):
    model = tmp_path / "download/rock.gltf"
    diary, photo = put("private/diary.bin", quad(model)), put("private/photo.png")
    for named in ({"buffer": spelt(diary)}, {"image": spelt(photo)}):
        quad(model, **named)
        with pytest.raises(GloamError, match=r"leads outside|there is no \w+ at .*download"):
            meshes_in(model)


def test_an_obj_file_reads_no_private_mtl_or_map(put, spelt):
    secret, photo = put("private/a.mtl", "newmtl a\nKd 1 0 0"), put("private/photo.png")
    put("download/b.mtl", "newmtl b\n" + "".join(f"{key} {spelt(photo)}\n" for key in MAPS))
    text = f"mtllib {spelt(secret)}\nmtllib b.mtl\nusemtl a\n{TRIANGLE}usemtl b\nf 1 2 3"
    with pytest.warns(GloamWarning, match="leads outside|there is no .*download") as warnings:
        plain, unmapped = components_in(put("download/rock.obj", text), Material)
    assert (len(warnings), plain.color) == (2, pytest.approx((0.8, 0.8, 0.8)))
    assert "map" not in repr(unmapped)


@pytest.mark.parametrize(
    "name",
    [
        "C:\\Users\\me\\wood.png",
        "C:wood.png",
        "/home/me/wood.png",
        "file:///C:/My%20kit/w%6Fod.png",
        "file://studio/art/wood.png",
        "\\\\studio\\art\\wood.png",
        "//studio/art/wood.png",
        "\\\\?\\UNC\\studio\\art\\wood.png",
        "\\??\\UNC\\studio\\art\\wood.png",
        "../../../Users/me/wood.png",
        "~/art/wood.png",
    ],
)
def test_an_exporters_path_means_the_file_beside_the_model(tmp_path, put, monkeypatch, name):
    confinement, wood, asked = Confinement(put("kit/rock.obj", "")), put("kit/wood.png"), []
    assert confinement.find(name, image=True) == wood
    wood.unlink()

    def only_nearby(call):
        def guarded(path, *args, **options):
            text = os.fspath(path)
            if "studio" in text and not text.startswith(str(tmp_path)):
                asked.append(text)
                raise FileNotFoundError(text)
            return call(path, *args, **options)

        return guarded

    for module, call in ((os, "stat"), (os, "lstat"), (os.path, "isfile"), (os.path, "realpath")):
        monkeypatch.setattr(module, call, only_nearby(getattr(module, call)))
    if not name.startswith(".."):
        assert confinement.find(name, image=True).is_relative_to(tmp_path / "kit")
    assert asked == []


@pytest.mark.parametrize("name", ["../textures/wood.png", "..\\..\\Textures\\oak\\wood.png"])
def test_only_images_may_be_in_a_texture_folder_nearby(tmp_path, put, name):
    put("kit/models/textures/wood.png"), put("kit/textures/oak/wood.png")
    quad(model := tmp_path / "kit/models/gltf/rock.gltf", image=name)
    assert components_in(model, Material)[0].color_map is not None
    with pytest.raises(OutsideFolderError):
        Confinement(model).find(name)


@pytest.mark.parametrize("name", ["../photo.png", "../Pictures/photo.png", "../../Images/me.png"])
def test_other_images_nearby_are_private(tmp_path, put, monkeypatch, name):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    model = put("Downloads/rock/rock.obj", "")
    put(f"Downloads/rock/{name}")
    with pytest.raises(OutsideFolderError):
        Confinement(model).find(name, image=True)


def test_the_games_folder_counts_only_for_a_model_inside_it(tmp_path, put, monkeypatch):
    monkeypatch.setattr(models, "game_folder", lambda: tmp_path / "game")
    inside, outside = tmp_path / "game/models/rock.gltf", tmp_path / "download/rock.gltf"
    put("game/data/rock.bin", quad(inside, "../data/rock.bin"))
    quad(outside, "../game/data/rock.bin")
    assert len(meshes_in(inside)) == 1
    with pytest.raises(GloamError, match="leads outside"):
        meshes_in(outside)


@pytest.mark.parametrize("name", ["../.env", "../.git/config"])
def test_hidden_files_are_private_even_in_the_games_folder(tmp_path, put, name):
    model = put("game/models/rock.gltf", "")
    put(f"game/models/{name}", "a password")
    with pytest.raises(OutsideFolderError):
        Confinement(model, tmp_path / "game").find(name)


@pytest.mark.parametrize("name", ["wood.png", "maps/photo.png", "../textures/photo.png"])
@pytest.mark.parametrize("model", ["rock.obj", "linked.obj"])
def test_a_link_does_not_lead_out(tmp_path, put, link, model, name):
    put("private/photo.png"), put("kit/models/rock.obj", ""), put("kit/store/rock.obj", "")
    link("kit/models/linked.obj", "kit/store/rock.obj")
    link("kit/models/wood.png", "private/photo.png")
    link("kit/models/maps", "private"), link("kit/textures", "private")
    with pytest.raises(OutsideFolderError):
        Confinement(tmp_path / "kit/models" / model).find(name, image=True)


@pytest.mark.parametrize("store", ["blobs/{}", "kit/.git/annex/objects/{0}/{0}/{0}"])
def test_a_model_may_be_all_links_into_a_store(tmp_path, put, link, store):
    draft = tmp_path / "draft.gltf"
    data = quad(draft, "rock.bin", "maps/wood.png")
    files = {"rock.gltf": draft.read_bytes(), "rock.bin": data, "maps/wood.png": None}
    for number, (name, content) in enumerate(files.items()):
        link(f"kit/{name}", put(store.format(number), content))
    assert components_in(tmp_path / "kit/rock.gltf", Material)[0].color_map is not None


def test_a_link_to_a_model_or_to_its_folder_finds_its_files(tmp_path, put, link):
    put("kit/models/rock.bin", quad(tmp_path / "kit/models/rock.gltf", "rock.bin"))
    wood = put("kit/textures/wood.png")
    folder, file = link("game/art", "kit/models"), link("game/rock.gltf", "kit/models/rock.gltf")
    for model in (folder / "rock.gltf", file):
        assert len(meshes_in(model)) == 1
        assert Confinement(model).find("../textures/wood.png", image=True).samefile(wood)


def test_a_game_may_keep_its_art_in_a_linked_folder(tmp_path, put, link):
    put("drive/wood.png"), link("game/art", "drive")
    confinement = Confinement(put("game/models/rock.obj", ""), tmp_path / "game")
    assert confinement.find("../art/wood.png", image=True) == tmp_path / "game/art/wood.png"


def test_trusted_links_may_lead_out_but_names_may_not(tmp_path, put, link):
    put("drive/wood.png"), link("game/art", "drive")
    confinement = Confinement(put("game/level.json", ""), trust_links=True)
    assert confinement.find("art/wood.png") == tmp_path / "game/art/wood.png"
    with pytest.raises(OutsideFolderError):
        confinement.find("../drive/wood.png")
