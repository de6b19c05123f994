"""What a stranger's scene, prefab or pasted text names outside its folder is not read."""

import json

import pytest
from PIL import Image

from engine import GloamError, MeshRef
from engine.sandbox import clipboard
from gltf_builder import skinned_arm

OUTSIDE = "../../../private"
NAMING = [
    {"MeshRef": {"mesh": f"{OUTSIDE}/kit.json"}},
    {"MeshRef": {"mesh": f"{OUTSIDE}/kit.json/"}},
    {"MeshRef": {"mesh": f"{OUTSIDE}/arm.glb/."}},
    {"Animator": {"library": [f"{OUTSIDE}/arm.glb"]}},
    {"Particles": {"image": f"{OUTSIDE}/photo.png"}},
    {"Sprite": {"image": f"{OUTSIDE}/photo.png"}},
]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (private := tmp_path / "private").mkdir()
    (private / "kit.json").write_text('{"version": 2}')
    skinned_arm().save(private / "arm.glb")
    Image.new("RGB", (1, 1)).save(private / "photo.png")
    (folder := tmp_path / "a/b/c").mkdir(parents=True)
    monkeypatch.chdir(folder)
    return folder


@pytest.mark.parametrize("entity", NAMING)
def test_a_scene_reads_nothing_outside_however_the_name_is_spelled(game, folder, entity):
    (folder / "a.json").write_text(json.dumps({"version": 2, "entities": [entity]}))
    with pytest.raises(GloamError, match="leads outside"):
        game.load(folder / "a.json")


def test_only_a_scene_that_is_opened_is_trusted_for_its_version_1_layout(ui, game, folder):
    text = '{\n  "version": 1,\n  "settings": {},\n  "entities": [\n    %s\n  ]\n}\n'
    (file := folder / "old.json").write_text(text := text % json.dumps(NAMING[0]))
    with pytest.raises(GloamError, match="leads outside"):
        clipboard.paste(ui.editor.state, folder, text)
    with pytest.raises(GloamError, match="leads outside"):
        MeshRef(file)
    game.load(file)
