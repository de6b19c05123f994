"""The Files panel lists the game's files, and what is dragged from it or the desktop lands."""

import json
import os
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from PIL import Image

from engine import Material, MeshRef, Sound, Transform
from engine.audio.mixer import Mixer
from engine.cli import thumbnails as child
from engine.core import paths
from engine.sandbox.files import thumbnails
from engine.sandbox.files.importing import copy_into
from engine.sandbox.files.listing import Listing, game_folder_of
from host import ROOT

TABLE = {
    "Name": {"text": "table"},
    "Transform": {"position": [0, 0.5, 0], "scale": [3, 1, 3]},
    "MeshRef": {},
}
WEDGE = "v 0 -1 0\nv 1 -1 0\nv 0 1 0\nv 0 -1 1\nf 1 2 3\nf 1 3 4\nf 2 4 3\nf 1 4 2\n"
LAMP = {"version": 2, "entities": [{"Transform": {}, "MeshRef": {}, "Flicker": {"rate": 2}}]}
ON_TABLE, IN_THE_AIR = (0.5, 1, 0.5), (600, 100)
REAL_ASK = thumbnails._Child.ask


@pytest.fixture
def asked(monkeypatch):
    """The names of the files whose thumbnails were asked for. No child process is started."""
    names = []

    def ask(_, request):
        names.append(os.path.basename(request["file"]))  # noqa: PTH119
        return {}

    monkeypatch.setattr(thumbnails._Child, "ask", ask)
    return names


@pytest.fixture
def ui(edit, tmp_path, asked):
    (tmp_path / "wedge.obj").write_text(WEDGE)
    (tmp_path / "lamp.json").write_text(json.dumps(LAMP))
    (tmp_path / "red.glsl").write_text("void material(inout Surface s) { s.color.r = 1.0; }")
    for name, size in (("wood", (4, 4)), ("wood_normal", (4, 4)), ("dusk", (8, 4))):
        Image.new("RGB", size, "red").save(tmp_path / f"{name}.png")
    soundfile.write(tmp_path / "hum.wav", np.full(8000, 0.5), 8000)
    ui = edit(TABLE)
    ui.press("6")
    until(ui, lambda: "wood.png" in ui.places)
    return ui


def until(ui, is_done):
    deadline = time.monotonic() + 100
    while not is_done():
        assert time.monotonic() < deadline
        ui.app.step(0.2)
        time.sleep(0.002)


def listed(root):
    listing = Listing(root)
    while not listing.count:
        listing.update(0)
    return {"/".join(at): [it.name for it in entries] for at, entries in listing.folders.items()}


def double_click(ui, label):
    ui.move(label)
    for _ in range(2):
        ui.app.tap("mouse_left")
        ui.settle(2)
    ui.app.step(0.5)
    ui.settle()


def drop(ui, path, target):
    ui.move(target)
    ui.app._runtime.controls.dropped_files.append(path)
    ui.settle()


def test_a_scene_with_no_name_has_the_working_folder_under_python_m(monkeypatch):
    monkeypatch.setattr(paths, "_calling_script", lambda: ROOT / "engine/__main__.py")
    monkeypatch.setattr(paths, "_game_folder", None)
    assert game_folder_of(None) == Path.cwd()


def test_a_listing_has_only_the_games_own_files_in_order(tmp_path):
    for name in (
        *("b10.PNG", "b9.png", "notes.txt", "art/deep/x.glb", "empty/a.py", ".git/y.png"),
        *("env/pyvenv.cfg", "env/lib/z.png", "node_modules/w.png", "dist/b9.png"),
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "package.json").write_text('{"version": "1.0"}')
    (tmp_path / "room.json").write_text(json.dumps(LAMP), "utf-16")
    if sys.platform != "win32":
        (tmp_path / "art/loop").symlink_to(tmp_path)
    assert listed(tmp_path) == {
        "": ["art", "b9.png", "b10.PNG", "room.json"],
        "art": ["deep"],
        "art/deep": ["x.glb"],
    }


def test_only_what_is_in_view_of_many_files_gets_a_tile_and_the_filter_finds_any(
    ui, tmp_path, asked
):
    (tmp_path / "many").mkdir()
    for number in range(1500):
        (tmp_path / f"many/Tile {number}.png").touch()
    until(ui, lambda: "many" in ui.places)
    double_click(ui, "many")
    assert 5 < sum(it.startswith("Tile") for it in ui.places) < 30
    ui.click(f"{tmp_path.name[:20]}##folder 0")
    ui.fill("##file filter", "1499 tile")
    until(ui, lambda: "Tile 1499.png" in asked)
    assert "wood.png" not in ui.places
    assert len(asked) < 50
    (tmp_path / "many/Tile 1499.png").unlink()
    until(ui, lambda: "No file matches" in ui.words)


@pytest.mark.parametrize("name", ["wedge.obj", "lamp.json", "hum.wav"])
def test_what_is_dragged_into_the_view_rests_there_as_one_step(ui, game, name):
    ui.drag(name, ON_TABLE)
    height = {"wedge.obj": 2, "lamp.json": 1.5, "hum.wav": 1.4}[name]
    assert game.get(ui.selected, Transform).position.y == pytest.approx(height)
    assert game.has(ui.selected, Sound if name == "hum.wav" else MeshRef)
    assert name in json.dumps(ui.saved())
    ui.press("lctrl", "z")
    assert ui.saved() == [TABLE]


@pytest.mark.parametrize(
    ("name", "field"),
    [("wood.png", "color_map"), ("wood_normal.png", "normal_map"), ("red.glsl", "shader")],
)
def test_a_texture_or_a_shader_goes_on_the_mesh_under_it_as_one_step(ui, name, field):
    ui.drag(name, ON_TABLE)
    assert ui.saved()[0]["Material"][field] == name
    ui.press("lctrl", "z")
    assert ui.saved() == [TABLE]


def test_only_a_panorama_becomes_the_sky_and_the_refusal_then_goes(ui, game, tmp_path):
    ui.drag("wood.png", IN_THE_AIR)
    assert game.settings.sky is None
    assert "wood.png: Drop a texture on a mesh" in ui.words
    ui.drag("dusk.png", IN_THE_AIR)
    assert game.settings.sky == tmp_path / "dusk.png"
    assert "wood.png:" not in ui.words
    ui.press("lctrl", "z")
    assert game.settings.sky is None


def test_a_field_takes_only_a_file_of_its_kind(ui, game, tmp_path):
    table = ui.select(game.find("table"))
    ui.drag("wood.png", "mesh")
    assert ui.editor.state.edits.history.undoable is None
    ui.drag("wedge.obj", "mesh")
    assert game.get(table, MeshRef).mesh == tmp_path / "wedge.obj"
    ui.press("lctrl", "z")
    assert ui.saved() == [TABLE]
    drop(ui, tmp_path / "wedge.obj", "mesh")
    assert game.get(table, MeshRef).mesh == tmp_path / "wedge.obj"


def test_escape_cancels_a_drag(ui):
    ui.move("wedge.obj")
    with ui.holding("mouse_left"):
        ui.move(ON_TABLE)
        assert "Place it here" in ui.words
        ui.press("escape")
    assert ui.saved() == [TABLE]


@pytest.mark.skipif(sys.platform != "linux", reason="others refuse such names")
def test_any_name_is_listed_and_can_be_used(ui, game, tmp_path):
    odd = tmp_path / os.fsdecode(b"## %s \xff\n.png")
    (tmp_path / "wood.png").rename(odd)
    until(ui, lambda: "## %s \ufffd\ufffd.png" in ui.places)
    ui.drag("## %s \ufffd\ufffd.png", ON_TABLE)
    assert game.get(game.find("table"), Material).color_map == odd
    assert ui.saved()[0]["Material"] == {"color_map": odd.name}


def test_a_double_click_opens_a_scene(ui, tmp_path):
    double_click(ui, "lamp.json")
    assert ui.editor.files.path == tmp_path / "lamp.json"
    assert "wood.png" in ui.places


def test_a_double_click_plays_a_sound_and_another_stops_it(ui):
    mixer = Mixer()
    object.__setattr__(ui.editor.state.host, "speakers", SimpleNamespace(mixer=lambda: mixer))
    double_click(ui, "hum.wav")
    assert mixer.read(4096).any()
    double_click(ui, "hum.wav")
    assert not mixer.read(8192)[-100:].any()
    assert ui.saved() == [TABLE]


@pytest.mark.parametrize("answer", ["Copy", "Use in place", "Cancel"])
def test_a_file_from_outside_is_offered_a_copy(ui, game, tmp_path, tmp_path_factory, answer):
    outside = tmp_path_factory.mktemp("downloads") / "wood.png"
    Image.new("RGB", (2, 2), "blue").save(outside)
    drop(ui, outside, ON_TABLE)
    ui.click(answer)
    table = game.find("table")
    used = game.get(table, Material).color_map if game.has(table, Material) else None
    assert used == {"Copy": tmp_path / "wood 2.png", "Use in place": outside}.get(answer)
    assert (tmp_path / "wood 2.png").exists() == (answer == "Copy")


def test_a_scene_from_the_desktop_is_opened_or_placed(ui, tmp_path):
    drop(ui, tmp_path / "lamp.json", ON_TABLE)
    ui.click("Place")
    assert ui.saved()[1]["MeshRef"] == {"mesh": "lamp.json"}
    drop(ui, tmp_path / "lamp.json", ON_TABLE)
    ui.click("Open")
    assert ui.editor.files.path == tmp_path / "lamp.json"


def test_a_model_is_copied_with_the_files_that_it_names_and_only_once(game, tmp_path):
    kit, home = tmp_path / "kit", tmp_path / "home"
    (kit / "textures").mkdir(parents=True)
    (kit / "wedge.obj").write_text(f"mtllib wedge.mtl\nusemtl paint\n{WEDGE}")
    (kit / "wedge.mtl").write_text("newmtl paint\nmap_Kd textures/paint.png\n")
    for name in ("paint", "unused"):
        Image.new("RGB", (2, 2)).save(kit / f"textures/{name}.png")
    assert {copy_into(home, kit / "wedge.obj") for _ in range(2)} == {home / "wedge/wedge.obj"}
    assert {it.name for it in home.rglob("*.*")} == {"wedge.obj", "wedge.mtl", "paint.png"}


def test_a_damaged_file_shows_its_error_until_it_is_mended(ui, tmp_path, monkeypatch):
    monkeypatch.setattr(thumbnails._Child, "ask", REAL_ASK)
    (tmp_path / "wood.png").write_bytes(b"not a picture")
    ui.move("wood.png")
    until(ui, lambda: "wood.png cannot be read as an image" in ui.words)
    ui.drag("wood.png", ON_TABLE)
    assert "cannot be read" in ui.editor.state.status
    assert ui.saved() == [TABLE]
    Image.new("RGB", (6, 5)).save(tmp_path / "wood.png")
    ui.move("wood.png")
    until(ui, lambda: "6 x 5 pixels" in ui.words)
    (tmp_path / "red.glsl").write_text('#include "glow.glsl"')
    ui.move("red.glsl")
    until(ui, lambda: "glow.glsl" in ui.words)
    (tmp_path / "glow.glsl").write_text("uniform float warmth;")
    until(ui, lambda: "glow.glsl" in ui.places)
    ui.move("red.glsl")
    until(ui, lambda: "warmth" in ui.words)


def test_a_scenes_thumbnail_shows_its_meshes_and_nothing_of_the_last(tmp_path):
    studio, seen = child.Studio(), []
    for color, x in (("#ff0000", 0), ("#0000ff", 500)):
        box = {"Transform": {"position": [x, 0, 0]}, "MeshRef": {}, "Material": {"color": color}}
        file = tmp_path / f"{x}.json"
        file.write_text(json.dumps({"version": 2, "entities": [box | {"Flicker": {}}]}))
        seen.append(studio.draw(file, tmp_path, 16))
    studio.close()
    assert [note for _, note in seen] == ["1 x 1 x 1 m"] * 2
    assert [np.argmax(it.getpixel((8, 8))[:3]) for it, _ in seen] == [0, 2]
    assert [seen[1][0].getpixel(it)[3] for it in ((0, 0), (8, 8))] == [0, 255]
