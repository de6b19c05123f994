"""A scene file that a release saved opens whole in every later release."""

import json
import shutil

from engine import Animator, Material, RigidBody, Transform
from host import ROOT


def test_a_version_1_scene_opens_whole(app, tmp_path):
    folder = shutil.copytree(ROOT / "tests/scenes", tmp_path / "scenes")
    app.load(folder / "version-1.json")
    crate = app.find("crate")
    assert app.get(crate, RigidBody).mass == 3
    assert app.get(crate, Material).color_map.getpixel((0, 0)) == (0, 255, 0, 128)
    assert app.get(app.find("arm"), Animator).clip == "bend"
    assert app.get(app.get(app.find("ring"), Transform).parent, Transform).scale == (2, 2, 2)
    assert (app.settings.exposure, app.settings.gravity) == (1.5, (0, -5, 0))
    app.save(folder / "again.json")
    kept = ("settings", "entities", "meshes")  # not "images", since PNG encoders differ
    old, new = (
        json.loads((folder / name).read_bytes()) for name in ("version-1.json", "again.json")
    )
    assert [new[key] for key in kept] == [old[key] for key in kept]
    app.step()
    assert app.stats.lights == 3
